//! The release's team database, and the old store as its client.

use serde_json::json;

use super::{assert_kept, fixture, json_of, store};
use crate::postgres::{Postgres, Server, machine};
use crate::world::World;

#[test]
fn the_login_and_the_rules_hold_and_no_note_counts_as_edited() {
    let rules = json!([{"rule": "decision", "target": "shop"}, {"rule": "documents", "target": "shop"}]);
    let expected = json!({"user": "writer", "rules": rules, "shared": 8, "queued": 0});
    assert_kept(&expected, &store::open(World::without_model(), "").json(&["team"])["team"]);
}

/// One test, since each would pay for a PostgreSQL of its own.
#[test]
#[ignore = "needs PostgreSQL with pgvector"]
fn the_old_database_is_served_as_it_was() {
    let (postgres, old) = (Postgres::start(), json_of("team.json"));
    postgres.restore(&fixture("team.sql"));
    let server = Server::start(&postgres, "127.0.0.1:0", &[]);
    let token = |user: &str| old["tokens"][user].as_str().unwrap();
    let changes = || server.done(token("reader"), "notes/changes", json!({"project": "shop"}))["changes"].take();

    for (user, level) in [("lead", "admin"), ("writer", "writer"), ("reader", "reader")] {
        let me = server.done(token(user), "me", json!({}));
        let shop = me["projects"].as_array().unwrap().iter().find(|project| project["name"] == "shop").unwrap();
        assert_eq!([&me["user"], &shop["level"]], [user, level]);
    }
    assert_eq!(server.call(token("revoked"), "me", &json!({})).0, 401);
    assert_kept(&old["changes"], &changes());

    let writer = store::open(World::without_model(), &format!("UPDATE team SET url = '{}'", server.url));
    let before = writer.everything();
    assert_kept(&json!({"sent": 0, "received": 0, "removed": 0, "refused": []}), &writer.json(&["team", "sync"]));
    assert_eq!(writer.everything(), before);

    // One names the version that it was based on, and the other none.
    for edit in [&old["stale_edits"][0], &old["stale_edits"][1]] {
        assert_eq!(
            server.done(token("writer"), "notes/put", edit["request"].clone())["kept_beside"]["id"],
            edit["copy"]
        );
    }
    assert_kept(&old["changes"], &changes());

    writer.remember(&["We chose Redis for the baskets.", "--kind", "decision"]);
    assert_eq!(writer.json(&["team", "sync"])["sent"], 1);

    let model = postgres.sql("memory", "SELECT fingerprint FROM vector_model").unwrap();
    let search = json!({"project": "shop", "terms": ["complaint"], "model": model});
    assert_eq!(server.done(token("reader"), "documents/search", search)["chunks"][0]["document"], "handbook.md");
    let lead = machine(World::new(), &server, token("lead"));
    // The new one is refused unless this version's vectors are of the database's model.
    let (known, new) = (fixture("handbook.md"), lead.write("returns.md", "# Returns\n\nThey take four weeks.\n"));
    let imported = lead.json(&["team", "import", known.to_str().unwrap(), &new]);
    assert_kept(&json!({"unchanged": 1, "imported": 1}), &imported);
}
