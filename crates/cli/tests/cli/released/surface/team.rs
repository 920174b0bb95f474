//! The team server's routes, and what the verbs that need it print with `--json`.

use serde_json::{Value, json};

use super::json::Terminal;
use super::{Direction, Surface};
use crate::postgres::{Postgres, Server};
use crate::world::World;

#[test]
#[ignore = "needs PostgreSQL with pgvector"]
fn the_routes_and_the_verbs_keep_their_fields() {
    let (postgres, mut terminal) = (Postgres::start(), Terminal::new(World::new()));
    terminal.variables.push(("CLAUDE_MEM_DATABASE_URL", postgres.url()));
    let token = terminal.run_with("team init lead", &[])["token"].as_str().unwrap().to_owned();
    terminal.variables.extend([("CLAUDE_MEM_TOKEN", token.clone()), ("CLAUDE_MEM_PROJECT", "shop".into())]);
    terminal.start("serve", &[]);

    let mut server = Server::start(&postgres, "127.0.0.1:0", &[]);
    describe_routes(&server, &token, &mut terminal.surface);

    terminal.world.import([json!({"id": "own", "content": "Refunds take a day.", "project": "shop"})]);
    terminal.world.write("project/handbook.md", "# Returns\n\nThey take four weeks.\n");
    terminal.run_with("team login", &[&server.url]);
    let writer = terminal.run_with("team user add writer", &[]);
    terminal.run(&["team project add", "team grant writer writer"]);
    let note = json!({"kind": "fact", "content": "Invoices go out on Mondays.", "created_at": "2026-01-01T00:00:00Z"});
    server.done(
        writer["token"].as_str().unwrap(),
        "notes/put",
        json!({"project": "shop", "id": "theirs", "note": note}),
    );
    terminal.run(&[
        "team sync",
        "team share own",
        "team share --kind decision",
        "team documents on",
        "team status",
        "team accept theirs",
        "team unshare own",
        "team import handbook.md",
        "team members",
        "team audit",
        "team user list",
        "team token add",
        "team token list",
    ]);
    terminal.run_with("team token revoke", &[&writer["id"].to_string()]);
    terminal.run(&["team revoke writer", "team user remove writer", "team project remove shop --yes"]);
    server.kill();
    // The status then has a problem.
    terminal.world.error(&["team", "sync"]);
    terminal.run(&["team", "team logout"]);
    terminal.surface.assert_holds("team.txt");
}

fn describe_routes(server: &Server, token: &str, surface: &mut Surface) {
    let api: Value = serde_json::from_str(&server.get("/openapi.json").1).unwrap();
    for (path, methods) in api["paths"].as_object().unwrap() {
        for (method, call) in methods.as_object().unwrap() {
            for (part, body, direction) in [
                ("request", &call["requestBody"], Direction::Request),
                ("answer", &call["responses"]["200"], Direction::Answer),
            ] {
                let schema = &body["content"]["application/json"]["schema"];
                surface.add_schema(&format!("{} {path} {part}", method.to_uppercase()), schema, &api, direction);
            }
        }
    }
    for path in ["/healthz", "/metrics"] {
        surface.add(&format!("GET {path}"), format!("status:{}", server.get(path).0));
    }
    for (case, token, route, body) in [
        ("a wrong token", "wrong", "me", json!({})),
        ("a wrong request", token, "notes/put", json!({})),
        ("an unknown project", token, "notes/changes", json!({"project": "none"})),
        ("a name that is taken", token, "users/add", json!({"user": "lead"})),
    ] {
        let ((status, problem), subject) = (server.call(token, route, &body), format!("refusal of {case}"));
        surface.add(&subject, format!("status:{status}"));
        surface.add_json(&subject, &problem);
    }
}
