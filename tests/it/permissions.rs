//! What `tests/cases/{roles,permissions,masks}.cql` cannot show, since Cassandra has no such thing or is one node there.

use std::process::Command;

use crate::client::*;
use crate::login::{create_user, guarded};
use crate::node::{HELENUS, Node};

/// The verbs for which SELECT is enough.
const REPORTS: &str = "buildstatus compactionstats describecluster getendpoints gossipinfo info listsnapshots netstats \
    ring status tablehistograms tablestats tpstats version viewbuildstatus";

fn with_table(node: &Node) -> Client {
    let mut client = node.connect().in_new_keyspace();
    client.run("CREATE TABLE t (k int PRIMARY KEY, v text MASKED WITH DEFAULT)");
    client
}

#[test]
fn every_admin_verb_needs_its_right() {
    let node = guarded();
    let (mut root, mut app) = (node.connect(), create_user(&node, "app"));
    root.run("GRANT ALL ON ALL KEYSPACES TO app");
    root.run("GRANT ALL ON ALL ROLES TO app");
    // The node's own list, so that a new verb is tested too. With --help a verb that is let through does nothing.
    let help = root.rows("ADMIN '--help'");
    let listed = help.iter().skip_while(|line| !line.contains("Commands:")).skip(1).take_while(|line| *line != "''");
    let verbs =
        Vec::from_iter(listed.filter_map(|line| line[1..].split_whitespace().next()).filter(|it| *it != "help"));
    assert!(verbs.contains(&"status") && verbs.contains(&"restore"), "{help:?}");

    for granted in [None, Some("SELECT"), Some("EXECUTE")] {
        root.run("REVOKE ALL ON ALL MBEANS FROM app");
        granted.inspect(|permission| root.run(&format!("GRANT {permission} ON ALL MBEANS TO app")));
        for verb in &verbs {
            let needed = if REPORTS.split(' ').any(|report| report == *verb) { "SELECT" } else { "EXECUTE" };
            let refusal = format!("User app has no {needed} permission on <all mbeans> or any of its parents");
            let expected = (granted != Some(needed) && granted != Some("EXECUTE")).then_some((UNAUTHORIZED, &*refusal));
            assert_eq!(app.query(&format!("ADMIN {verb} '--help'")).error(), expected, "{verb} with {granted:?}");
        }
        assert_eq!(app.query("ADMIN '--json' flush").error().is_none(), granted == Some("EXECUTE"));
    }
}

#[test]
fn each_statement_of_a_batch_message_is_checked() {
    let node = guarded();
    let (mut root, mut app) = (with_table(&node), create_user(&node, "app"));
    root.run("CREATE TABLE mine (k int PRIMARY KEY)");
    root.run("GRANT MODIFY ON mine TO app");
    let forbidden = "INSERT INTO test.t (k) VALUES (1)";
    let text = |statement| [&[0][..], &bytes(statement), &[0, 0]].concat();
    for second in [text(forbidden), [&[1][..], &app.prepare(forbidden), &[0, 0]].concat()] {
        let batch = [&[1, 0, 2][..], &text("INSERT INTO test.mine (k) VALUES (1)"), &second, &app.parameters(0, &[])];
        assert_eq!(app.request(BATCH, &batch.concat()).error_code(), Some(UNAUTHORIZED));
    }
    assert!(root.rows("SELECT * FROM t").is_empty() && root.rows("SELECT * FROM mine").is_empty());
}

#[test]
fn a_dropped_roles_sessions_do_not_pass_for_its_successors() {
    let node = guarded();
    let mut old = create_user(&node, "app");
    node.connect().run("DROP ROLE app");
    node.connect().run("CREATE USER app WITH PASSWORD 'app' SUPERUSER");
    assert_eq!(old.query("CREATE ROLE more").error_code(), Some(UNAUTHORIZED));
    Client::connect_as(node.address, "app").run("CREATE ROLE more");
}

#[test]
fn what_is_left_after_a_revocation_ends_with_its_table_too() {
    let node = guarded();
    let (mut root, role) = (with_table(&node), "'it''s\n<b>'");
    root.run(&format!("CREATE ROLE {role}"));
    root.run(&format!("GRANT SELECT, MODIFY ON t TO {role}"));
    root.run(&format!("REVOKE SELECT ON t FROM {role}"));
    let shown = r#""it's\n<b>""#;
    assert_eq!(root.rows(&format!("LIST ALL OF {role}")), [format!("{shown} | {shown} | '<table test.t>' | 'MODIFY'")]);
    root.run("DROP TABLE t");
    root.run("CREATE TABLE t (k int PRIMARY KEY)");
    assert_eq!(root.rows("SELECT * FROM system_auth.role_permissions WHERE role = 'it''s\n<b>'"), [""; 0]);
}

#[test]
fn a_described_mask_is_text_and_can_be_run_again() {
    let node = Node::ephemeral();
    let mut client = node.connect().in_new_keyspace();
    client.run("CREATE TYPE u (\"A \"\"b\" text)");
    client.run(
        "CREATE TABLE t (k int PRIMARY KEY, \"x'); <i>\n\" text MASKED WITH mask_replace('it''s\n'');--'), \
         v frozen<u> MASKED WITH mask_replace({\"A \"\"b\": 'a''b'}))",
    );
    let describe = |client: &mut Client| {
        let reply = client.query("DESCRIBE TABLE t");
        let start = reply.body.windows(12).position(|bytes| bytes == b"CREATE TABLE").unwrap();
        String::from_utf8(reply.body[start..].to_vec()).unwrap()
    };
    let described = describe(&mut client);
    assert!(described.contains("system.mask_replace('it''s\n'');--')"), "{described}");
    client.run("DROP TABLE t");
    client.run(&described);
    assert_eq!(describe(&mut client), described);
    for bad in ["mask_inner(1, 1, 'ab')", "mask_replace(to_json(now()))"] {
        assert_eq!(client.query(&format!("ALTER TABLE t ADD w text MASKED WITH {bad}")).error_code(), Some(INVALID));
    }
}

#[test]
fn no_text_ends_the_comment_that_a_compact_table_is_described_in() {
    let node = Node::ephemeral();
    let mut client = node.connect().in_new_keyspace();
    client
        .run("CREATE TABLE t (\"*/\" int PRIMARY KEY, v int) WITH COMPACT STORAGE AND comment = '**/ DROP ROLE r; /*'");
    let described = client.rows("DESCRIBE TABLE t").remove(0);
    assert_eq!(described.find("*/"), Some(described.len() - 3), "{described}");
}

#[test]
fn system_tables_and_odd_statements() {
    let node = guarded();
    let (mut root, mut app) = (node.connect(), create_user(&node, "app"));
    root.run("GRANT ALL ON ALL KEYSPACES TO app");
    assert_eq!(app.query("SELECT * FROM system_views.clients").error_code(), Some(UNAUTHORIZED));
    root.run("GRANT SELECT ON KEYSPACE system_views TO app");
    assert!(app.rows("SELECT username FROM system_views.clients").contains(&"'app'".into()));
    assert_eq!(
        root.query("UPDATE system_auth.roles SET is_superuser = true WHERE role = 'app'").error_code(),
        Some(UNAUTHORIZED)
    );

    let raise = "ALTER KEYSPACE system_auth WITH replication = {'class': 'SimpleStrategy', 'replication_factor': 3}";
    assert!(root.query(raise).warnings[0].starts_with("Nothing has changed"));
    assert_eq!(
        root.query("REVOKE DROP ON ALL ROLES FROM app").warnings,
        ["Role 'app' was not granted DROP on <all roles>"]
    );
    for (verb, length, code) in
        [("CREATE", 65_529, None), ("CREATE", 65_530, Some(INVALID)), ("DROP", 70_000, Some(INVALID))]
    {
        assert_eq!(root.query(&format!("{verb} ROLE {}", "r".repeat(length))).error_code(), code);
    }
    for table in ["roles", "role_permissions", "resource_role_permissons_index"] {
        root.run(&format!("SELECT * FROM system_auth.{table}"));
    }
}

#[test]
fn without_an_authorizer_a_login_is_enough_for_all_but_making_superusers_and_running_the_node() {
    let folder = tempfile::TempDir::new().unwrap();
    let config = folder.path().join("cassandra.yaml");
    std::fs::write(&config, "authenticator: PasswordAuthenticator\nauthorizer: AllowAllAuthorizer\n").unwrap();
    let node = crate::node::ring(1, |_| vec![format!("--config={}", config.display())]).remove(0);
    with_table(&node).run("INSERT INTO t (k, v) VALUES (1, 'clear')");
    let mut app = create_user(&node, "app");
    assert_eq!(app.rows("SELECT v FROM test.t"), ["'clear'"]);
    app.run("ADMIN STATUS");
    for verb in ["FLUSH", "STOPDAEMON", "DECOMMISSION", "RESTORE monday"] {
        assert_eq!(app.query(&format!("ADMIN {verb}")).error_code(), Some(UNAUTHORIZED), "{verb}");
    }
    node.connect().run("ADMIN FLUSH");
    assert_eq!(app.query("CREATE USER great SUPERUSER").error_code(), Some(UNAUTHORIZED));
    let refusal = "GRANT operation is not supported by AllowAllAuthorizer";
    assert_eq!(app.query("GRANT SELECT ON test.t TO app").error(), Some((INVALID, refusal)));
}

#[cfg(target_os = "linux")]
#[test]
fn grants_and_revocations_hold_at_once_on_every_node_for_prepared_statements_too() {
    let nodes = crate::node::ring(3, |at| vec!["--auth".into(), format!("--dc=dc{}", at / 2)]);
    with_table(&nodes[0]).run("INSERT INTO t (k, v) VALUES (1, 'secret')");
    create_user(&nodes[1], "app");
    let select = "SELECT v FROM test.t WHERE k = 1";
    let mut apps = Vec::from_iter(nodes.iter().map(|node| Client::connect_as(node.address, "app")));
    let prepared = Vec::from_iter(apps.iter_mut().map(|app| app.prepare(select)));
    let (masked, clear) = (Some("'****'"), Some("'secret'"));
    let steps = [
        ("CREATE ROLE staff", [None; 3]),
        ("GRANT SELECT ON test.t TO app", [masked; 3]),
        ("GRANT UNMASK ON KEYSPACE test TO staff", [masked; 3]),
        ("GRANT staff TO app", [clear; 3]),
        ("ALTER ROLE app WITH ACCESS TO DATACENTERS {'dc1'}", [None, None, clear]),
        ("ALTER ROLE app WITH ACCESS TO ALL DATACENTERS", [clear; 3]),
        ("REVOKE staff FROM app", [masked; 3]),
        ("REVOKE SELECT ON test.t FROM app", [None; 3]),
        ("ALTER ROLE app WITH SUPERUSER = true", [clear; 3]),
        ("DROP ROLE app", [None; 3]),
    ];
    for ((change, expected), coordinator) in steps.into_iter().zip(nodes.iter().cycle()) {
        coordinator.connect().run(change);
        for ((app, prepared), expected) in apps.iter_mut().zip(&prepared).zip(expected) {
            for reply in [app.execute(prepared, &[]), app.query(select)] {
                match expected {
                    Some(value) => assert_eq!(reply.page().rows, [value], "{change}"),
                    None => assert_eq!(reply.error_code(), Some(UNAUTHORIZED), "{change}"),
                }
            }
        }
    }
}

#[cfg(target_os = "linux")]
#[test]
fn a_node_that_was_away_gets_the_roles_whole_and_keeps_them() {
    let mut nodes = crate::node::ring(3, |_| vec!["--auth".into()]);
    create_user(&nodes[0], "gone");
    let (folder, seed) = (tempfile::TempDir::new().unwrap(), nodes[0].seed());
    let start = || {
        let flags = ["serve", "--auth", "--listen=127.0.0.4", "--seeds", &seed, "--data"];
        Node::start(Command::new(HELENUS).args(flags).arg(folder.path()))
    };
    let away = start();
    Client::connect_as(away.address, "gone");
    away.stop();

    // More changes than Raft keeps in its log.
    let mut root = nodes[0].connect();
    root.run("DROP ROLE gone");
    for at in 0..40 {
        root.run(&format!("CREATE ROLE r{at}"));
        root.run(&format!("GRANT SELECT ON ALL KEYSPACES TO r{at}"));
    }
    let expected = (root.rows("SELECT * FROM system_auth.roles"), root.rows("LIST ALL"));
    let has = |node: &Node| (node.connect().rows("SELECT * FROM system_auth.roles"), node.connect().rows("LIST ALL"));
    let back = start();
    crate::node::eventually("it has caught up", || (has(&back) == expected).then_some(()));
    drop(back);
    nodes.clear();
    assert_eq!(has(&start()), expected);
}
