//! What members of a team see of each other.

use std::fs;
use std::net::TcpListener;

use serde_json::json;

use crate::postgres::{Server, Team, machine};
use crate::world::{World, soon};

const NOTE: &str = "Refunds go through the ledger service.";
const QUESTION: &str = "Which service do refunds go through?";
const RULE: &str = "Never edit src/legacy/.";

fn sync(worlds: &[&World]) {
    worlds.iter().for_each(|world| drop(world.text(&["team", "sync"])));
}

fn shared(world: &World, args: &[&str]) -> String {
    let id = world.remember(args);
    assert_eq!(world.json(&["team", "share", &id])["sent"], true);
    id
}

#[test]
#[ignore = "needs PostgreSQL with pgvector"]
fn a_note_is_injected_only_once_accepted_and_names_its_author() {
    let team = Team::start();
    let [author, admin, reader] =
        [("writer", "writer"), ("lead", "admin"), ("reader", "reader")].map(|(name, level)| team.member(name, level));
    author.chat("private").turn("What is the codeword for the launch?", "It is marzipan.");
    author.remember(&["I take my coffee with cardamom."]);
    let (note, rule) = (shared(&author, &[NOTE]), shared(&author, &[RULE, "--guard-path", "src/legacy/"]));
    let exchange = &author.field(&["list", "--kind", "exchange"], "id")[0];
    assert!(author.error(&["team", "share", exchange]).contains("never leave"));
    let stored = team.postgres.dump();
    assert!(
        stored.contains(NOTE)
            && !stored.contains("marzipan")
            && !stored.contains("cardamom")
            && !stored.contains(&team.root)
    );

    sync(&[&reader]);
    let edit = json!({"tool_name": "Edit", "tool_input": {"file_path": reader.folder.join("src/legacy/a.rs")}});
    let early = reader.chat("early");
    assert_eq!((early.start("startup"), early.prompt(QUESTION)), (String::new(), String::new()));
    assert!(early.event("PreToolUse", edit.clone()).is_null());
    assert!(reader.text(&["search", QUESTION]).contains("[by writer, not accepted]"));
    let found = reader.tool("search", json!({"query": QUESTION})).unwrap().to_string();
    assert!(found.contains(r#""from_teammate":"writer""#) && found.contains("unconfirmed"), "{found}");
    assert!(author.error(&["team", "accept", &note]).contains("needs admin"));

    admin.text(&["team", "accept", &note, &rule]);
    // No command is needed: the start of a session syncs in the background.
    fs::remove_file(reader.data().join("team.attempt")).unwrap();
    reader.chat("trigger").start("startup");
    assert!(soon(|| reader.text(&["recall", QUESTION]).contains(NOTE)));
    sync(&[&reader]);
    let chat = reader.chat("later");
    assert!(chat.start("startup").contains(&format!("(from teammate writer) {RULE}")));
    assert!(chat.prompt(QUESTION).contains(&format!("(from teammate writer) {NOTE}")));
    assert!(chat.event("PreToolUse", edit).to_string().contains("ask"));

    sync(&[&author]);
    author.text(&["edit", &note, "Refunds go through the wallet service."]);
    sync(&[&author, &reader]);
    assert_eq!(reader.chat("edited").prompt(QUESTION), "");
}

#[test]
#[ignore = "needs PostgreSQL with pgvector"]
fn concurrent_edits_are_both_kept_as_a_clash() {
    let team = Team::start();
    let (one, other) = (team.member("one", "writer"), team.member("other", "writer"));
    let id = shared(&one, &[NOTE]);
    sync(&[&other]);
    one.text(&["edit", &id, "Refunds take three days."]);
    other.text(&["edit", &id, "退款需要人工审核。"]);
    sync(&[&one]);
    assert_eq!(other.json(&["team", "sync"])["clashes"], 1);
    sync(&[&one]);
    for world in [&one, &other] {
        let findings = json!(world.findings("review")).to_string();
        assert!(["clash", "three days", "人工审核"].iter().all(|part| findings.contains(part)), "{findings}");
    }
    one.text(&["archive", &id]);
    sync(&[&one, &other]);
    assert_eq!((other.findings("review").len(), other.contents(&["list"])), (0, vec!["退款需要人工审核。".to_owned()]));
}

#[test]
#[ignore = "needs PostgreSQL with pgvector"]
fn a_removal_reaches_everyone_and_a_stale_edit_does_not_undo_it() {
    let team = Team::start();
    let (author, stale) = (team.member("author", "writer"), team.member("stale", "writer"));
    let [forgotten, unshared, _] =
        ["The vault is behind the painting.", NOTE, RULE].map(|text| shared(&author, &[text]));
    let own = shared(&stale, &["Invoices are sent on Mondays."]);
    stale.text(&["edit", &forgotten, "The vault is behind the large painting."]);
    author.text(&["forget", &forgotten, "--yes"]);
    author.text(&["team", "unshare", &unshared]);
    sync(&[&stale, &author]);
    assert!(
        !stale.data_holds("painting") && !author.data_holds("painting") && !team.postgres.dump().contains("painting")
    );
    assert!(author.data_holds(NOTE) && !stale.data_holds(NOTE) && stale.data_holds(RULE));

    author.text(&["team", "share", &unshared]);
    sync(&[&stale]);
    assert!(stale.data_holds(NOTE));
    team.server.done(&team.root, "members/set", json!({"project": "shop", "user": "stale", "level": null}));
    sync(&[&stale]);
    assert_eq!(stale.field(&["list"], "id"), [own]);
    assert!(!stale.data_holds(RULE));

    team.server.done(&team.root, "users/remove", json!({"user": "author"}));
    assert!(author.error(&["team", "sync"]).contains("revoked") && !author.data_holds("Mondays"));
}

#[test]
#[ignore = "needs PostgreSQL with pgvector"]
fn a_readers_edit_stays_as_a_note_of_their_own() {
    let team = Team::start();
    let (author, reader) = (team.member("author", "writer"), team.member("reader", "reader"));
    let id = shared(&author, &[NOTE]);
    sync(&[&reader]);
    reader.text(&["edit", &id, "Refunds take three days."]);
    assert_eq!(reader.json(&["team", "sync"])["refused"].as_array().unwrap().len(), 1);
    sync(&[&reader, &author]);
    assert_eq!((author.contents(&["list"]), reader.contents(&["list"]).len()), (vec![NOTE.to_owned()], 2));
}

#[test]
#[ignore = "needs PostgreSQL with pgvector"]
fn rules_share_a_kind_and_private_notes_reach_only_the_users_machines() {
    let mut team = Team::start();
    let token = team.add("owner", Some("writer"));
    let [laptop, desktop, admin] = [&token, &token, &team.root].map(|token| machine(World::new(), &team.server, token));
    laptop.text(&["team", "share", "--kind", "constraint"]);
    laptop.text(&["team", "share", "--all", "--private"]);
    team.server.kill();
    laptop.remember(&[RULE]);
    laptop.remember(&[NOTE]);
    assert!(laptop.error(&["team", "sync"]).contains("does not answer"));
    team.server = Server::start(&team.postgres, team.server.address(), &[]);
    sync(&[&laptop, &desktop, &admin]);
    assert_eq!(admin.contents(&["list"]), [RULE]);
    assert!(desktop.chat("chat").prompt(QUESTION).contains(&format!("- {NOTE}")));
    admin.text(&["team", "logout"]);
    assert!(!admin.data_holds(RULE) && !admin.data_holds(&team.root));
}

#[test]
#[ignore = "needs PostgreSQL with pgvector"]
fn documents_are_searched_only_where_chosen_and_a_dead_server_is_asked_once() {
    let mut team = Team::start();
    let (admin, reader) = (team.member("lead", "admin"), team.member("reader", "reader"));
    admin.write("handbook/refunds.md", format!("# Refunds\n\n{NOTE} The password = hunter2hunter2 is for staging.\n"));
    admin.write("handbook/发布.md", "# 发布\n\n每周四下午发布新版本，周五不发布。\n");
    let old = admin.write("handbook/old.md", "# Parking\n\nVisitors park behind the bakery.\n");
    let folder = admin.home.join("handbook");
    let import = ["team", "import", folder.to_str().unwrap()];
    assert!(reader.error(&import).contains("needs admin"));
    assert_eq!(admin.json(&import)["imported"], 3);
    fs::remove_file(old).unwrap();
    assert_eq!(admin.json(&import), json!({"imported": 0, "unchanged": 2, "removed": 1, "problems": []}));
    assert!(!team.postgres.dump().contains("hunter2") && !team.postgres.dump().contains("bakery"));

    assert_eq!(reader.chat("off").prompt(QUESTION), "");
    assert!(!team.server.get("/metrics").1.contains("documents/search"));
    reader.text(&["team", "documents", "on"]);
    // A busy machine can miss the deadline; a sync trusts the server again.
    let is_given = |prompt: &str, wanted: &str| {
        (0..40).map(|attempt| format!("{wanted}{attempt}")).find(|chat| {
            sync(&[&reader]);
            reader.chat(chat).prompt(prompt).contains(wanted)
        })
    };
    let chat = is_given(QUESTION, "(team document, imported by lead)").unwrap();
    assert_eq!(reader.chat(&chat).prompt("Remind me, which service handles refunds?"), "");
    assert!(is_given("每周哪天发布新版本？", "每周四").is_some());
    assert_eq!(reader.chat("other").prompt("What is the capital of Peru?"), "");

    sync(&[&reader]);
    reader.remember(&["Invoices are sent on Mondays."]);
    team.server.kill();
    let silent = TcpListener::bind(team.server.address()).unwrap();
    for chat in ["first", "second", "third"] {
        assert!(reader.chat(chat).prompt("On which day are invoices sent?").contains("Mondays"));
    }
    silent.set_nonblocking(true).unwrap();
    assert_eq!(silent.incoming().map_while(Result::ok).count(), 1);
}

#[test]
#[ignore = "needs PostgreSQL with pgvector"]
fn a_prompt_does_not_erase_a_shared_note_and_a_restored_database_gets_it_again() {
    let team = Team::start();
    let (author, other) = (team.member("author", "writer"), team.member("other", "writer"));
    shared(&author, &[NOTE]);
    team.postgres.sql("postgres", "DELETE FROM notes; UPDATE projects SET revision = 0").unwrap();
    author.chat("chat").request("Forget about the ledger service.");
    assert!(author.contents(&["list"]).is_empty());
    author.let_days_pass(2);
    author.text(&["tidy"]);
    sync(&[&author, &other]);
    assert_eq!(other.contents(&["list"]), [NOTE]);
    assert!(!other.text(&["export", "--format", "markdown"]).contains(NOTE));
}

#[test]
#[ignore = "needs PostgreSQL with pgvector"]
fn a_teammates_note_gives_way_only_to_a_shared_one() {
    let team = Team::start();
    let (author, other) = (team.member("author", "writer"), team.member("other", "writer"));
    let (old, text) = (shared(&author, &[NOTE]), "Refunds go through the wallet service.");
    sync(&[&other]);
    let new = other.remember(&[text, "--replaces", &old]);
    team.server.done(&team.root, "notes/accept", json!({"project": "shop", "id": old, "version": 1}));
    sync(&[&other, &author]);
    assert_eq!([author.contents(&["list"]), other.contents(&["list"])], [[NOTE], [text]]);
    assert!(author.text(&["show", &old]).contains("and accepted") && author.text(&["doctor"]).contains("logged in"));
    other.text(&["team", "share", &new]);
    sync(&[&author]);
    assert_eq!(author.contents(&["list"]), [text]);
    assert!(author.error(&["show", "team:1"]).contains("stays on the server"));
}
