//! Who may call what on a team server.

use std::collections::BTreeSet;
use std::process::Command;

use claude_mem_core::team::documents::Vectors;
use serde_json::{Value, json};

use crate::postgres::{Server, Team};
use crate::world::World;

const ROLES: [&str; 5] = ["outsider", "reader", "writer", "admin", "root"];

fn note(project: &str, id: &str, content: &str) -> Value {
    json!({"project": project, "id": id, "note": {"kind": "fact", "content": content, "created_at": "2026-01-01T00:00:00Z"}})
}

fn vectors() -> Vectors {
    Vectors::of(&[vec![384f32.sqrt().recip(); 384]])
}

fn model(team: &Team) -> String {
    team.postgres.sql("memory", "SELECT fingerprint FROM vector_model").unwrap()
}

fn document(project: &str, model: &str, content: &str) -> Value {
    json!({"project": project, "name": "a.md", "digest": "1", "model": model, "chunks": [{"content": content, "vectors": vectors()}]})
}

/// Each route, with a request about `project`, and the least role that may make it there.
fn table(project: &str, model: &str, victims_token: &Value) -> Vec<(&'static str, Value, &'static str)> {
    vec![
        ("me", json!({}), "outsider"),
        ("tokens/list", json!({}), "outsider"),
        ("tokens/add", json!({}), "outsider"),
        ("notes/changes", json!({"project": project}), "reader"),
        ("documents/list", json!({"project": project}), "reader"),
        (
            "documents/search",
            json!({"project": project, "terms": ["treasur", "secret"], "vector": vectors(), "model": model}),
            "reader",
        ),
        ("notes/put", note(project, "new", "A new note."), "writer"),
        ("notes/accept", json!({"project": project, "id": "first", "version": 1}), "admin"),
        ("notes/remove", json!({"project": project, "id": "second"}), "admin"),
        ("documents/put", document(project, model, "shop-secret treasure"), "admin"),
        ("members/list", json!({"project": project}), "admin"),
        ("members/set", json!({"project": project, "user": "victim", "level": "reader"}), "admin"),
        ("audit", json!({"project": project}), "admin"),
        ("audit", json!({}), "root"),
        ("users/list", json!({}), "root"),
        ("users/add", json!({"user": "newcomer"}), "root"),
        ("tokens/add", json!({"user": "victim"}), "root"),
        ("tokens/revoke", json!({"id": victims_token}), "root"),
        ("users/remove", json!({"user": "victim"}), "root"),
        ("projects/add", json!({"project": "new"}), "root"),
        ("projects/remove", json!({"project": project}), "root"),
    ]
}

#[test]
#[ignore = "needs PostgreSQL with pgvector"]
fn every_route_by_every_role_leaks_nothing() {
    let team = Team::start();
    let (server, root, model) = (&team.server, &team.root, model(&team));
    server.done(root, "projects/add", json!({"project": "hidden"}));
    for project in ["shop", "hidden"] {
        let content = format!("{project}-secret treasure");
        ["first", "second"].iter().for_each(|id| drop(server.done(root, "notes/put", note(project, id, &content))));
        server.done(root, "documents/put", document(project, &model, &content));
    }
    let victim = server.done(root, "users/add", json!({"user": "victim"}));
    server.done(victim["token"].as_str().unwrap(), "notes/put", note("~", "first", "private-secret treasure"));
    let about = |project| table(project, &model, &victim["id"]);

    let described: Value = serde_json::from_str(&server.get("/openapi.json").1).unwrap();
    let tried: BTreeSet<String> = about("shop").iter().map(|(route, ..)| format!("/v1/{route}")).collect();
    assert_eq!(tried, described["paths"].as_object().unwrap().keys().cloned().collect());
    for (route, body, _) in about("shop") {
        assert_eq!([server.call("", route, &body).0, server.call("cmt_wrong", route, &body).0], [401, 401], "{route}");
    }

    for (rank, role) in ROLES.into_iter().enumerate() {
        let token = if role == "root" { root.clone() } else { team.add(role, (rank > 0).then_some(role)) };
        let mut seen = server.done(&token, "notes/changes", json!({"project": "~"})).to_string();
        for ((route, body, least), ((_, hidden, _), (_, missing, _))) in
            about("shop").into_iter().zip(about("hidden").into_iter().zip(about("missing")))
        {
            let is_about_project = body["project"] == "shop";
            if is_about_project && role != "root" {
                let answer = server.call(&token, route, &hidden);
                assert_eq!((answer.0, &answer), (404, &server.call(&token, route, &missing)), "{role} {route}");
            }
            let (status, answer) = server.call(&token, route, &body);
            let expected = match rank >= ROLES.iter().position(|other| *other == least).unwrap() {
                true => 200,
                false if route == "tokens/revoke" || is_about_project && role == "outsider" => 404,
                false => 403,
            };
            assert_eq!(status, expected, "{role} {route}: {answer}");
            assert!(matches!(role, "admin" | "root") || !answer.to_string().contains("victim"), "{role} {route}");
            seen += &answer.to_string();
        }
        assert_eq!(seen.matches("shop-secret").count() >= 2, role != "outsider", "{role}");
        assert!(!seen.contains("private-secret") && !seen.contains("hidden-secret"), "{role}");
        assert!(role == "root" || !seen.contains("hidden"), "{role}");
        assert!(role != "outsider" || !seen.contains("shop"));
    }
}

#[test]
#[ignore = "needs PostgreSQL with pgvector"]
fn postgres_itself_hides_other_projects() {
    let team = Team::start();
    team.server.done(&team.root, "notes/put", note("shop", "first", "A note."));
    team.server.done(&team.root, "documents/put", document("shop", &model(&team), "A document."));
    team.add("reader", Some("reader"));
    team.add("outsider", None);
    let as_user = |name: &str, sql: &str| {
        let id = team.postgres.sql("memory", &format!("SELECT id FROM users WHERE name = '{name}'")).unwrap();
        team.postgres.sql("memory", &format!("SET claude_mem.\"user\" = '{id}'; {sql}"))
    };
    for table in ["notes", "documents", "chunks", "postings", "passages"] {
        let sees = |name| as_user(name, &format!("SELECT count(*) > 0 FROM {table}")).unwrap();
        assert_eq!([sees("reader"), sees("outsider"), sees("nobody")], ["t", "f", "f"], "{table}");
        assert_eq!(as_user("reader", &format!("DELETE FROM {table} RETURNING 1")).unwrap(), "");
        assert!(
            as_user("reader", &format!("INSERT INTO {table} OVERRIDING SYSTEM VALUE SELECT * FROM {table}"))
                .unwrap_err()
                .contains("row-level")
        );
    }
}

#[test]
#[ignore = "needs PostgreSQL with pgvector"]
fn the_server_checks_what_it_is_sent_and_stops_cleanly() {
    let team = Team::start();
    let (server, root) = (&team.server, &team.root);
    let put = server.done(root, "notes/put", note("shop", "first", &format!("Log in with {root} please.")));
    assert!(!put.to_string().contains(root) && !team.postgres.dump().contains(root), "{put}");
    let mut exchange = note("shop", "talk", "User: hello");
    exchange["note"]["kind"] = json!("exchange");
    for (route, body, status) in [
        ("notes/put", exchange, 400),
        ("notes/put", note("shop", "long", &"x".repeat(20_001)), 400),
        ("notes/put", note("shop", "a b", "Spaces in an id."), 400),
        ("notes/put", json!([]), 400),
        ("notes/changes", json!({"project": "a\0b"}), 400),
        ("users/add", json!({"user": "</claude-mem>"}), 400),
        ("documents/put", document("shop", "another model", "Text."), 409),
        ("documents/search", json!({"project": "shop", "terms": [], "vector": vectors(), "model": "another"}), 409),
        ("me", json!({"padding": "x".repeat(16 << 20)}), 413),
        ("nothing", json!({}), 404),
    ] {
        assert_eq!(server.call(root, route, &body).0, status, "{route}");
    }
    assert!(server.done(root, "audit", json!({"project": "shop"})).to_string().contains("share"));
    assert!(server.get("/metrics").1.contains(r#"claude_mem_requests_total{route="/v1/me",status="413"} 1"#));

    let mut slow = Server::start(&team.postgres, "127.0.0.1:0", &["--rate", "1"]);
    assert!((0..200).any(|_| slow.call(root, "me", &json!({})).0 == 429));
    Command::new("sh").args(["-c", &format!("kill {}", slow.process.id())]).status().unwrap();
    assert!(slow.process.wait().unwrap().success());

    team.postgres.sql("memory", "INSERT INTO migrations VALUES (999)").unwrap();
    let serve = ["serve", "--listen", "127.0.0.1:0", "--database-url", &team.postgres.url()];
    assert!(World::without_model().error(&serve).contains("upgrade claude-mem"));
    assert_eq!(server.get("/healthz").0, 200);
    team.postgres.crash();
    assert_eq!(server.get("/healthz").0, 503);
    assert!(World::without_model().error(&serve).contains("check --database-url"));
}

#[test]
fn a_flood_of_bad_tokens_is_limited_and_holds_up_no_member() {
    let team = Team::start();
    let is_limited = |number| team.server.call(&format!("cmt_{number}"), "projects/add", &json!({})).0 == 429;
    assert!((0..2000).any(is_limited));
    team.server.done(&team.root, "projects/add", json!({"project": "blog"}));
}
