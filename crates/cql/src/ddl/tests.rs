//! Cassandra's answers to DDL are in tests/cases. These tests cover what its answers cannot show.

use model::schema::{Change, Codec, Level, Schema, SchemaCommand, SchemaObject, Strategy, Tiers};
use uuid::Uuid;

use super::{Context, plan};
use crate::Catalog;
use crate::describe::{Description, describe};
use crate::syntax::ast::{DescribeTarget, Statement};
use crate::syntax::{MAX_DEPTH, parse};

/// A schema with a keyspace `ks`, and what the last statement did to it.
#[derive(Default)]
struct Fixture {
    schema: Schema,
    warnings: Vec<String>,
    events: Vec<(Change, SchemaObject)>,
}

impl Fixture {
    fn new(statements: &[&str]) -> Self {
        let mut fixture = Self::default();
        fixture.run("CREATE KEYSPACE ks WITH replication = {'class': 'SimpleStrategy'}").unwrap();
        statements.iter().for_each(|statement| fixture.run(statement).unwrap());
        fixture
    }

    /// Applies each command as it reads back from the schema log.
    fn run(&mut self, text: &str) -> Result<(), String> {
        let Statement::Ddl(statement) = parse(text).unwrap().statement else { panic!("not DDL: {text}") };
        let context = Context {
            partitioner: model::key::Partitioner::Murmur3,
            catalog: Catalog::new(&self.schema, &self.schema),
            current: Some("ks"),
            data_centers: &[("datacenter1".into(), 1)].into(),
            table_uuid: Uuid::from_u128(self.schema.epoch.into()),
            now_micros: 1000,
        };
        self.warnings.clear();
        if let Some(command) = plan(&statement, &context, &mut self.warnings).map_err(|error| error.to_string())? {
            let logged: SchemaCommand = serde_json::from_str(&serde_json::to_string(&command).unwrap()).unwrap();
            assert_eq!(logged, command);
            self.events = logged.events(&self.schema).into_iter().map(|event| (event.change, event.object)).collect();
            self.schema = self.schema.apply(&logged);
        }
        Ok(())
    }

    fn described(&self) -> String {
        let catalog = Catalog::new(&self.schema, &self.schema);
        let target = DescribeTarget::Keyspace { name: None, only: false };
        let Ok(Description::Statements(items)) = describe(&target, &catalog, Some("ks")) else {
            panic!("no statements")
        };
        items.iter().map(|item| item.create_statement(true)).collect()
    }
}

#[test]
fn ids_of_tables_are_never_reused_and_those_of_columns_only_by_the_same_name() {
    let create = "CREATE TABLE t (k int PRIMARY KEY, z text)";
    let first = Fixture::new(&[create]).schema.table("ks", "t").unwrap().clone();
    let fixture =
        Fixture::new(&[create, "DROP TABLE t", create, "ALTER TABLE t DROP z", "ALTER TABLE t ADD (a int, z blob)"]);
    let table = fixture.schema.table("ks", "t").unwrap();
    let z = first.column("z").unwrap().id;
    assert!(table.id > first.id);
    assert_eq!(table.column("z").unwrap().id, z);
    assert!(table.column("a").unwrap().id > z);
    assert_eq!(table.storage_settings(model::key::Partitioner::Murmur3).dropped, [(z, 1000)]);
}

#[test]
fn storage_gets_the_options_that_it_honours() {
    let fixture = Fixture::new(&["CREATE TABLE t (k int PRIMARY KEY) WITH gc_grace_seconds = 5 \
         AND compression = {'class': 'ZstdCompressor', 'compression_level': 7} \
         AND compaction = {'class': 'LeveledCompactionStrategy', 'enabled': false, 'min_threshold': 2}"]);
    let settings = fixture.schema.table("ks", "t").unwrap().storage_settings(model::key::Partitioner::Murmur3);
    assert_eq!(
        (settings.codec, settings.gc_grace_seconds, settings.bloom_filter_fp_chance),
        (Codec::Zstd { level: 7 }, 5, 0.1)
    );
    assert_eq!((settings.compaction.enabled, settings.compaction.max_runs), (false, 32));
}

#[test]
fn each_compaction_class_becomes_its_policy() {
    let policy = |options: &str| {
        let fixture = Fixture::new(&[&format!("CREATE TABLE t (k int PRIMARY KEY) WITH compaction = {{{options}}}")]);
        let policy =
            fixture.schema.table("ks", "t").unwrap().storage_settings(model::key::Partitioner::Murmur3).compaction;
        (policy.strategy, policy.file_bytes >> 20, policy.max_runs)
    };
    let levels = |levels: &[(u32, usize)], base_bytes| {
        let levels = levels.iter().map(|&(fanout, min_runs)| Level { fanout, min_runs }).collect();
        Strategy::Levels { levels, base_bytes }
    };
    let tiers = Tiers { min_runs: 3, small_bytes: 9, low: 0.5, high: 2.0 };
    let tiered = "'min_threshold': 3, 'max_threshold': 7, 'min_sstable_size': 9, 'bucket_high': 2";
    assert_eq!(
        policy(&format!("'class': 'SizeTieredCompactionStrategy', {tiered}")),
        (Strategy::SizeTiered(tiers), 160, 7)
    );
    let hours = "'compaction_window_unit': 'HOURS', 'compaction_window_size': 2, 'timestamp_resolution': 'SECONDS'";
    assert_eq!(
        policy(&format!("'class': 'TimeWindowCompactionStrategy', {tiered}, {hours}")),
        (Strategy::TimeWindow { window: 7200, newest: tiers }, 160, 7)
    );
    assert_eq!(
        policy("'class': 'LeveledCompactionStrategy', 'sstable_size_in_mb': 5, 'fanout_size': 8"),
        (levels(&[(4, 4), (4, 4), (4, 4), (4, 4), (8, 2)], Some(20 << 10)), 5, 32)
    );
    let unified =
        "'scaling_parameters': 'T4, L10, N, -1, 3', 'target_sstable_size': '2GiB', 'max_sstables_to_compact': 9";
    assert_eq!(
        policy(&format!("'class': 'UnifiedCompactionStrategy', {unified}")),
        (levels(&[(4, 4), (10, 2), (2, 2), (3, 2), (5, 5)], None), 2048, 9)
    );
}

#[test]
fn retired_options_load_with_a_warning_each_and_cdc_is_refused() {
    let mut fixture = Fixture::new(&["CREATE TABLE t (k int PRIMARY KEY) WITH read_repair_chance = 0.0 \
         AND dclocal_read_repair_chance = 0.1 AND compression = {'sstable_compression': 'SnappyCompressor'} \
         AND compaction = {'class': 'DateTieredCompactionStrategy', 'base_time_seconds': 60}"]);
    assert_eq!(fixture.warnings.iter().filter(|warning| warning.contains("retired")).count(), 4);
    assert_eq!(fixture.schema.table("ks", "t").unwrap().options.compression.codec, Codec::Snappy);
    assert!(fixture.run("ALTER TABLE t WITH cdc = true").unwrap_err().contains("does not support change data capture"));
}

#[test]
fn altering_a_type_announces_all_that_contain_it() {
    let fixture = Fixture::new(&[
        "CREATE TYPE z (n int)",
        "CREATE TYPE a (z frozen<z>)",
        "CREATE TABLE t (k int PRIMARY KEY, v list<frozen<a>>)",
        "CREATE TABLE bystander (k int PRIMARY KEY)",
        "ALTER TYPE z ADD m int",
    ]);
    let objects = [SchemaObject::Type("z".into()), SchemaObject::Type("a".into()), SchemaObject::Table("t".into())];
    assert_eq!(fixture.events, objects.map(|object| (Change::Updated, object)));
}

#[test]
fn a_description_replays_to_itself() {
    let described = Fixture::new(&[
        "CREATE TYPE z (\"select\" int)",
        "CREATE TYPE \"A\" (z map<int, frozen<z>>)",
        "CREATE TABLE \"T\" (a int, b int, c date, s int STATIC, u frozen<\"A\">, v text, PRIMARY KEY ((a, b), c)) \
         WITH CLUSTERING ORDER BY (c DESC) AND comment = 'it''s' AND bloom_filter_fp_chance = 0.0001",
        "ALTER TABLE \"T\" DROP (s, v)",
        "ALTER TABLE \"T\" ADD v blob",
        "CREATE TABLE m (k text, c frozen<z>, \"M\" map<text, int>, PRIMARY KEY (k, c))",
        "CREATE INDEX ON m (keys(\"M\"))",
        "CREATE INDEX \"I\" ON m (c) USING 'sai'",
        "CREATE MATERIALIZED VIEW a AS SELECT * FROM m WHERE k > 'it''s' AND c = (frozen<z>) {\"select\": -(1 + 2)} \
         PRIMARY KEY (c, k) WITH CLUSTERING ORDER BY (k DESC)",
        "ALTER TABLE m RENAME k TO \"from\"",
    ])
    .described();
    let statements: Vec<_> = described.split_inclusive(';').skip(1).collect();
    assert_eq!(Fixture::new(&statements).described(), described);
}

const VIEWS: [&str; 4] = [
    "CREATE TABLE t (k int PRIMARY KEY, v text, w vector<float, 2>)",
    "CREATE MATERIALIZED VIEW a AS SELECT * FROM t WHERE v IS NOT NULL AND k > 0 PRIMARY KEY (v, k)",
    "CREATE MATERIALIZED VIEW z AS SELECT k FROM t WHERE k IS NOT NULL PRIMARY KEY (k)",
    "CREATE INDEX i ON t (v)",
];

#[test]
fn a_change_announces_the_views_that_follow_it_and_experiments_are_warned_of() {
    let mut fixture = Fixture::new(&VIEWS);
    for (statement, tables, warning) in [
        ("ALTER TABLE t ADD x int", &["t", "a"][..], None),
        ("ALTER TABLE t RENAME k TO p", &["t", "a", "z"], None),
        ("ALTER TABLE t WITH comment = 'c'", &["t"], None),
        ("DROP INDEX i", &["t"], None),
        ("CREATE INDEX ON t (v) USING 'sai'", &["t"], None),
        ("CREATE INDEX ON t (w) USING 'sai'", &["t"], Some("SAI ANN indexes")),
        ("CREATE INDEX ON t (x) USING 'org.apache.cassandra.index.sasi.SASIIndex'", &["t"], Some("SASI indexes")),
        (
            "CREATE MATERIALIZED VIEW b AS SELECT p FROM t WHERE p = 1 PRIMARY KEY (p)",
            &["b"],
            Some("Materialized views"),
        ),
    ] {
        fixture.run(statement).unwrap();
        let announced = Vec::from_iter(fixture.events.drain(..).map(|(_, object)| object));
        assert_eq!(
            announced,
            Vec::from_iter(tables.iter().map(|&name| SchemaObject::Table(name.into()))),
            "{statement}"
        );
        assert_eq!(fixture.warnings.len(), usize::from(warning.is_some()), "{statement}");
        assert!(fixture.warnings.iter().zip(warning).all(|(given, start)| given.starts_with(start)), "{statement}");
    }
}

#[test]
fn a_node_that_catches_up_or_loads_an_image_knows_the_same_views() {
    let mut fixture = Fixture::new(&VIEWS);
    let earlier = fixture.schema.clone();
    for statement in [
        "DROP MATERIALIZED VIEW a",
        "CREATE TABLE a (k int PRIMARY KEY)",
        "DROP MATERIALIZED VIEW z",
        "CREATE MATERIALIZED VIEW z AS SELECT * FROM a WHERE k < 0 PRIMARY KEY (k)",
        "CREATE MATERIALIZED VIEW b AS SELECT * FROM t WHERE k IN (1, 2) PRIMARY KEY (k)",
        "ALTER KEYSPACE ks WITH durable_writes = false",
        "DROP INDEX i",
    ] {
        fixture.run(statement).unwrap();
    }
    let caught_up = fixture.schema.commands_since(&earlier).iter().fold(earlier, |schema, it| schema.apply(it));
    let loaded = serde_json::from_str(&serde_json::to_string(&fixture.schema).unwrap()).unwrap();
    for schema in [caught_up, loaded] {
        assert!(schema.tables().eq(fixture.schema.tables()));
        let views = |base| Vec::from_iter(schema.keyspace("ks").unwrap().views_of(base).map(|view| &*view.name));
        assert_eq!([views("t"), views("a")], [["b"], ["z"]]);
    }
}

#[test]
fn types_built_from_user_types_are_bounded_in_depth_and_size() {
    let longest_chain = |fields: &str| {
        let mut fixture = Fixture::new(&["CREATE TYPE t0 (a int)"]);
        let create = |n: usize| format!("CREATE TYPE t{n} ({})", fields.replace('#', &(n - 1).to_string()));
        (1..1000).take_while(|&n| fixture.run(&create(n)).is_ok()).count()
    };
    assert_eq!(longest_chain("a frozen<t#>"), MAX_DEPTH - 2);
    assert_eq!(longest_chain("a frozen<t#>, b frozen<t#>"), 16);
}
