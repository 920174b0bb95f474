//! What must not be lost or change hands in a team.

use serde_json::json;

use crate::postgres::{Team, machine};
use crate::world::World;

fn members<const N: usize>(team: &Team, members: [(&str, &str); N]) -> [World; N] {
    members.map(|(name, level)| machine(World::without_model(), &team.server, &team.add(name, Some(level))))
}

fn sync(worlds: &[&World]) {
    worlds.iter().for_each(|world| drop(world.text(&["team", "sync"])));
}

fn shared(world: &World, args: &[&str]) -> String {
    let id = world.remember(args);
    world.text(&["team", "share", &id]);
    id
}

fn notes(world: &World) -> Vec<String> {
    let mut notes = world.contents(&["list"]);
    notes.sort();
    notes
}

#[test]
#[ignore = "needs PostgreSQL with pgvector"]
fn an_admins_share_holds_and_only_new_words_change_that() {
    let team = Team::start();
    let [admin, writer] = members(&team, [("lead", "admin"), ("writer", "writer")]);
    let rule = shared(&admin, &["Never edit src/legacy/.", "--tag", "api"]);
    let waiting = shared(&writer, &["Always squash merges.", "--tag", "api"]);
    assert!(writer.text(&["brief"]).contains("(from teammate lead) Never edit"));

    writer.text(&["tag", "rename", "api", "interface"]);
    assert_eq!(writer.json(&["show", &rule])["memory"]["tags"], json!(["api"]));
    writer.text(&["edit", &rule, "--tag", "legacy"]);
    sync(&[&writer, &admin]);
    assert_eq!(writer.json(&["show", &rule])["memory"]["source"], "team:lead");
    assert_eq!(admin.json(&["show", &rule])["memory"]["tags"], json!(["legacy"]));

    let for_admin = |world: &World| {
        Vec::from_iter(world.findings("review").into_iter().filter(|found| found["finding"] == "awaiting_admin"))
    };
    assert!(for_admin(&writer).is_empty() && for_admin(&admin)[0]["memory"]["id"] == waiting);
    admin.fix(&for_admin(&admin)[0], "accept for the team");
    assert!(for_admin(&admin).is_empty() && admin.text(&["brief"]).contains("Always squash"));
}

#[test]
#[ignore = "needs PostgreSQL with pgvector"]
fn every_note_returns_after_a_restore_or_a_removal_in_any_order() {
    for (is_removal, order) in [(false, [0, 1]), (false, [1, 0]), (true, [1, 0])] {
        let team = Team::start();
        let both = members(&team, [("first", "writer"), ("second", "writer")]);
        shared(&both[1], &["Invoices are rendered by Typst."]);
        shared(&both[0], &["The pager rotates weekly."]);
        shared(&both[0], &["Refunds go through the ledger."]);
        sync(&[&both[1]]);
        let before = notes(&both[0]);
        if is_removal {
            team.server.done(&team.root, "projects/remove", json!({"project": "shop"}));
            team.server.done(&team.root, "projects/add", json!({"project": "shop"}));
            for user in ["first", "second"] {
                team.server.done(
                    &team.root,
                    "members/set",
                    json!({"project": "shop", "user": user, "level": "writer"}),
                );
            }
        } else {
            team.postgres.sql("postgres", "DELETE FROM notes; UPDATE projects SET revision = 0").unwrap();
        }
        let [early, late] = order.map(|at| &both[at]);
        sync(&[early]);
        assert!(is_removal || !early.text(&["team", "status"]).contains("in sync"));
        sync(&[late, early]);
        let [newcomer] = members(&team, [("third", "reader")]);
        assert!([early, late, &newcomer].iter().all(|member| notes(member) == before), "{order:?}");
        assert!(both.iter().all(|member| member.text(&["team", "status"]).contains("3 in sync, 0 changes")));
    }
}

#[test]
#[ignore = "needs PostgreSQL with pgvector"]
fn an_admin_is_told_the_next_step_and_a_removed_user_leaves_no_words() {
    let team = Team::start();
    team.add("leaver", None);
    let (_, refusal) =
        team.server.call(&team.root, "members/set", &json!({"project": "new", "user": "leaver", "level": "reader"}));
    assert!(refusal.to_string().contains("team project add"), "{refusal}");

    let plant = "INSERT INTO postings SELECT projects.id, 'marzipan', 1 FROM projects JOIN users ON users.id = owner_id WHERE users.name = 'leaver'";
    team.postgres.sql("postgres", plant).unwrap();
    assert!(team.postgres.dump().contains("marzipan"));
    team.server.done(&team.root, "users/remove", json!({"user": "leaver"}));
    assert!(!team.postgres.dump().contains("marzipan"));
}
