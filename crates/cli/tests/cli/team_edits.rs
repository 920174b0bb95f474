//! Many edits at once, while parts fail.

use std::collections::BTreeSet;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use crate::postgres::{Server, Team, machine};
use crate::world::World;

const EDITS: usize = 1000;

fn notes(world: &World) -> Vec<(String, String)> {
    let text = |value: &serde_json::Value| value.as_str().unwrap().to_owned();
    let mut notes: Vec<_> = world.everything().iter().map(|note| (text(&note["id"]), text(&note["content"]))).collect();
    notes.sort();
    notes
}

/// Each edit appends a word of its own to what its machine sees, so one that is overwritten unseen goes missing.
fn edit_at_random(world: &World, seed: u64, count: &AtomicUsize) -> (Vec<String>, usize) {
    let (mut random, mut words, mut failed_syncs) = (fastrand::Rng::with_seed(seed), Vec::new(), 0);
    while count.fetch_add(1, Ordering::SeqCst) < EDITS {
        let (known, word) = (notes(world), format!("w{seed}x{}", words.len()));
        // Most edits go to a few notes, so that they meet.
        let (id, content) = &known[random.usize(..known.len()) % if random.bool() { 3 } else { known.len() }];
        world.text(&["edit", id, &format!("{content} {word}")]);
        words.push(word);
        if random.u8(..4) == 0 {
            failed_syncs += usize::from(!world.run(&["team", "sync"]).status.success());
        }
    }
    (words, failed_syncs)
}

#[test]
#[ignore = "needs PostgreSQL with pgvector"]
fn three_clients_converge_and_lose_no_edit() {
    let team = Team::start();
    let mut second = Server::start(&team.postgres, "127.0.0.1:0", &[]);
    let worlds = [("one", &team.server), ("two", &second), ("three", &second)]
        .map(|(name, server)| machine(World::without_model(), server, &team.add(name, Some("writer"))));
    for subject in ["Invoices", "Avatars", "Coupons", "Webhooks", "Sitemaps"] {
        worlds[0].text(&["team", "share", &worlds[0].remember(&[&format!("{subject} matter.")])]);
    }
    let sync_all = || worlds.iter().for_each(|world| drop(world.text(&["team", "sync"])));
    sync_all();

    let count = &AtomicUsize::new(0);
    let outcomes: Vec<_> = std::thread::scope(|scope| {
        let clients: Vec<_> = worlds
            .iter()
            .zip(1..)
            .map(|(world, seed)| scope.spawn(move || edit_at_random(world, seed, count)))
            .collect();
        let wait_for = |edits| {
            while count.load(Ordering::SeqCst) < edits && !clients.iter().all(|client| client.is_finished()) {
                std::thread::sleep(Duration::from_millis(1));
            }
        };
        wait_for(250);
        second.kill();
        wait_for(350);
        second = Server::start(&team.postgres, second.address(), &[]);
        wait_for(600);
        team.postgres.crash();
        wait_for(650);
        team.postgres.control(&["start"]);
        clients.into_iter().map(|client| client.join().unwrap()).collect()
    });
    sync_all();
    sync_all();

    let settled = notes(&worlds[0]);
    assert!(worlds.iter().all(|world| notes(world) == settled && world.json(&["team"])["team"]["queued"] == 0));
    let kept: BTreeSet<&str> = settled.iter().flat_map(|(_, content)| content.split(' ')).collect();
    let written: Vec<&String> = outcomes.iter().flat_map(|(words, _)| words).collect();
    assert_eq!(written.len(), EDITS);
    assert_eq!(written.iter().filter(|word| !kept.contains(word.as_str())).collect::<Vec<_>>(), Vec::<&&String>::new());
    assert!(
        settled.len() > 20 && outcomes.iter().all(|(_, failed_syncs)| *failed_syncs > 0),
        "edits must meet, and syncs fail"
    );
}
