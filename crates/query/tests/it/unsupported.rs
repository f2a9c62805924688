//! A feature that is not there is refused by name, and changes nothing.

use model::error::ErrorKind;

use crate::client::{Client, refusal};

const SASI: &str = "'org.apache.cassandra.index.sasi.SASIIndex'";

#[test]
fn each_missing_feature_is_named() {
    let mut client = Client::new(&["CREATE TABLE t (k bigint PRIMARY KEY, v int, s text, l list<vector<float, 2>>)"]);
    let before = client.run("DESCRIBE SCHEMA").cells;
    let features: [(&str, &[&str]); _] = [
        ("CIDR groups", &["CREATE ROLE r WITH ACCESS FROM CIDRS {'office'}"]),
        ("identities", &["ADD IDENTITY 'spiffe://a/b' TO ROLE r", "DROP IDENTITY 'spiffe://a/b'"]),
        ("single MBeans", &["GRANT SELECT ON MBEAN 'org.apache.cassandra.db:type=Tables' TO r"]),
        (
            "user-defined functions and aggregates",
            &[
                "CREATE OR REPLACE FUNCTION f (a int) CALLED ON NULL INPUT RETURNS int LANGUAGE java AS 'return a;'",
                "CREATE AGGREGATE g (int) SFUNC f STYPE int",
                "DROP FUNCTION f",
            ],
        ),
        ("triggers", &["CREATE TRIGGER g ON t USING 'a.B'", "DROP TRIGGER g ON t"]),
        (
            "materialized view",
            &["CREATE MATERIALIZED VIEW w AS SELECT * FROM t WHERE k > to_unix_timestamp(now()) PRIMARY KEY (k)"],
        ),
        ("is_literal", &[&format!("CREATE INDEX ON t (v) USING {SASI} WITH options = {{'is_literal': true}}")]),
        (
            "stemming in the locale 'xx'",
            &[&format!(
                "CREATE INDEX ON t (s) USING {SASI} \
                 WITH options = {{'analyzed': true, 'tokenization_enable_stemming': true, 'tokenization_locale': 'xx'}}"
            )],
        ),
        ("vectors in a collection", &["CREATE INDEX ON t (l) USING 'sai'"]),
        ("custom types", &["CREATE TABLE u (k int PRIMARY KEY, v 'org.example.Type')"]),
        ("change data capture", &["CREATE TABLE u (k int PRIMARY KEY) WITH cdc = true"]),
        ("table extensions", &["ALTER TABLE t WITH extensions = {'a': '0x00'}"]),
    ];
    for (feature, statements) in features {
        for text in statements {
            let error = refusal(client.bind(text, &[]));
            assert_eq!(*error.kind(), ErrorKind::Invalid, "{text}");
            let named = error.message().strip_prefix("Helenus does not support ");
            assert!(named.is_some_and(|named| named.contains(feature)), "{text}: {error}");
        }
    }
    assert_eq!(client.run("DESCRIBE SCHEMA").cells, before);
}

#[test]
fn system_tables_take_no_writes() {
    let mut client = Client::new(&[]);
    for text in ["UPDATE system.local SET rack = 'r' WHERE key = 'local'", "TRUNCATE system_schema.tables"] {
        assert_eq!(*refusal(client.bind(text, &[])).kind(), ErrorKind::Unauthorized, "{text}");
    }
}
