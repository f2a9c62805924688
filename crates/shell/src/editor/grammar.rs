//! What may come next in a statement. It goes by the first word and the last few, so it copes with any mistake between.

/// A rule has the first words of the statements that it is for, or none if it is for all; the ways in which the text
/// may end; and what can then follow. The first rule that fits holds.
///
/// Choices are separated by `|`. In an ending, `^` is the start of the statement and `_` any one token. In what
/// follows, `<…>` stands for the names of that kind.
const RULES: &[(&str, &str, &str)] = &[
    (
        "",
        "^",
        "<command>|ALTER|BEGIN|CREATE|DELETE|DROP|EXPLAIN|GRANT|INSERT INTO|LIST|REVOKE|SELECT|TRUNCATE|UPDATE|USE",
    ),
    ("explain", "^ _", "ANALYZE|SELECT|INSERT INTO|UPDATE|DELETE"),
    ("explain", "analyze", "SELECT"),
    ("consistency", "^ _", "<level>"),
    ("serial", "^ _", "CONSISTENCY"),
    ("serial", "consistency", "SERIAL|LOCAL_SERIAL"),
    ("expand|paging|tracing", "^ _", "ON|OFF"),
    ("capture", "^ _", "OFF"),
    ("show", "^ _", "HOST|REPLICAS|SESSION|VERSION"),
    ("show", "replicas _", "<keyspace>"),
    ("help|?", "_", "<topic>"),
    ("use", "^ _", "<keyspace>"),
    (
        "desc|describe",
        "^ _",
        "AGGREGATES|CLUSTER|FULL SCHEMA|FUNCTIONS|INDEX|KEYSPACE|KEYSPACES|MATERIALIZED VIEW|\
                              SCHEMA|TABLE|TABLES|TYPE|TYPES|<table>|<keyspace>",
    ),
    ("create|drop", "^ _", "INDEX|KEYSPACE|MATERIALIZED VIEW|ROLE|TABLE|TYPE"),
    ("alter", "^ _", "KEYSPACE|MATERIALIZED VIEW|ROLE|TABLE|TYPE"),
    ("", "materialized", "VIEW"),
    ("", "allow", "FILTERING"),
    ("", "primary", "KEY"),
    ("", "order|group", "BY"),
    ("", "if not", "EXISTS"),
    ("create", "^ _ _|^ _ materialized view", "IF NOT EXISTS"),
    ("create", "if", "NOT EXISTS"),
    ("create", "index _|index if not exists _", "ON"),
    ("create", "on|from", "<table>"),
    ("create", "on _ (|on _ . _ (|keys (|entries (|full (|by (", "<column>"),
    ("create|alter", "keyspace _|keyspace if not exists _", "WITH"),
    ("create|alter", "keyspace _ with|keyspace if not exists _ with", "replication = {'class':|durable_writes ="),
    ("create|alter", "'class' :", "'NetworkTopologyStrategy',|'SimpleStrategy', 'replication_factor':"),
    ("create|alter", "role _ with|role if not exists _ with|true and|false and", "LOGIN =|PASSWORD =|SUPERUSER ="),
    (
        "create|alter",
        "with|and",
        "CLUSTERING ORDER BY (|caching =|comment =|compaction =|compression =|\
                                  default_time_to_live =|gc_grace_seconds =",
    ),
    ("create|alter", "( _|, _|<|< _ ,|add _", "<native type>|<type>"),
    ("create", ",", "PRIMARY KEY ("),
    ("create", "( _ _|, _ _", "PRIMARY KEY|STATIC"),
    ("create", ")", "WITH|USING"),
    ("drop", "if", "EXISTS"),
    ("alter|desc|describe|drop|grant|list|revoke", "keyspace|keyspace if exists", "<keyspace>"),
    ("alter|desc|describe|drop|grant|list|revoke|truncate", "table|table if exists", "<table>"),
    ("alter|desc|describe|drop", "view|view if exists", "<view>"),
    ("alter|desc|describe|drop", "index|index if exists", "<index>"),
    ("alter|desc|describe|drop", "type|type if exists", "<type>"),
    ("alter", "drop|rename", "<column>"),
    ("alter", "table _|table _ . _", "ADD|DROP|RENAME|WITH"),
    ("truncate|copy|update", "^ _", "<table>"),
    ("copy", "(|,", "<column>"),
    ("copy", "from", "STDIN"),
    ("copy", "to", "STDOUT"),
    ("copy", "from _|to _", "WITH"),
    ("copy", "with|and", "<option>"),
    ("copy", "^ _ _|. _|)", "FROM|TO"),
    ("list", "^ _", "ALL PERMISSIONS|ROLES|USERS"),
    ("grant|revoke", "^ _", "ALL|ALTER|AUTHORIZE|CREATE|DESCRIBE|DROP|MODIFY|SELECT|SELECT_MASKED|UNMASK"),
    ("grant|revoke", "^ _ _", "ON"),
    ("grant|list|revoke", "on", "ALL KEYSPACES|ALL ROLES|KEYSPACE|ROLE|TABLE"),
    ("grant", "on _ _|. _", "TO"),
    ("revoke", "on _ _|. _", "FROM"),
    ("begin", "^ _", "BATCH|COUNTER BATCH|UNLOGGED BATCH"),
    ("begin", "batch", "DELETE|INSERT INTO|UPDATE|USING TIMESTAMP"),
    ("", "apply", "BATCH"),
    ("", ";", "APPLY BATCH|DELETE|INSERT INTO|UPDATE"),
    ("insert|update|delete", "using|ttl _ and|timestamp _ and", "TIMESTAMP|TTL"),
    ("insert", "^ _", "INTO"),
    ("insert", "into", "<table>"),
    ("insert", "into _|into _ . _", "(|JSON"),
    ("insert", "(|,", "<column>"),
    ("insert", "if", "NOT EXISTS"),
    ("insert", ")", "VALUES (|IF NOT EXISTS|USING"),
    ("select", "from", "<table>|<view>"),
    ("delete", "from", "<table>"),
    ("select", "^ _", "<column>|*|COUNT(*)|DISTINCT|JSON"),
    ("delete", "^ _", "<column>|FROM"),
    ("update|delete", "if", "<column>|EXISTS"),
    ("select|update|delete", "where|and|by|set|distinct|json|,|(", "<column>"),
    ("select|update|delete", "where _|and _", "=|IN|CONTAINS"),
    ("select|update|delete", "=|<|>|<=|>=|limit|ttl|timestamp", ""),
    ("select", "from _|from _ . _", "WHERE|ALLOW FILTERING|GROUP BY|LIMIT|ORDER BY|PER PARTITION LIMIT"),
    ("select", "by _", "ANN OF|ASC|DESC|LIMIT"),
    ("select", "^ _ _|, _|as _|count ( * )", "FROM|AS"),
    ("select", "_", "AND|ALLOW FILTERING|FROM|GROUP BY|LIMIT|ORDER BY|PER PARTITION LIMIT"),
    ("update", "^ _ _|^ _ _ . _|ttl _|timestamp _", "SET|USING"),
    ("delete", "from _|from _ . _", "WHERE|USING"),
    ("update|delete", "_", "AND|FROM|IF|WHERE"),
];

/// What can follow `words`, which are in lower case.
pub fn choices(words: &[&str]) -> impl Iterator<Item = &'static str> + use<> {
    let words = [&["^"], innermost(words)].concat();
    let ends_in = |ending: &str| {
        let mut last = words.iter().rev();
        ending.rsplit(' ').all(|wanted| last.next().is_some_and(|&word| word == wanted || wanted == "_" && word != "^"))
    };
    let is_for = |firsts: &str| firsts.is_empty() || firsts.split('|').any(|first| words.get(1) == Some(&first));
    let rule = RULES.iter().find(|(firsts, endings, _)| is_for(firsts) && endings.split('|').any(ends_in));
    rule.map_or("", |rule| rule.2).split_terminator('|')
}

/// The statement that is being written within a batch or an EXPLAIN, or else all the words.
pub fn innermost<'a, 'w>(words: &'a [&'w str]) -> &'a [&'w str] {
    let last = words.iter().rposition(|word| matches!(*word, "select" | "insert" | "update" | "delete"));
    match (words.first(), last) {
        (Some(&"begin" | &"explain"), Some(start)) => &words[start..],
        _ => words,
    }
}
