//! Kills at seeded random points, and a full disk.

use std::fs;
use std::process::{Child, Command};
use std::sync::LazyLock;
use std::time::{Duration, Instant};

use serde_json::{Value, json};

use crate::released::put_store;
use crate::world::{BINARY, STORE_KEY, World, stderr};

/// For each test. `CLAUDE_MEM_TEST_KILLS` asks for more.
static KILLS: LazyLock<usize> =
    LazyLock::new(|| std::env::var("CLAUDE_MEM_TEST_KILLS").map_or(40, |count| count.parse().unwrap()));

/// Each round starts the step, and kills it somewhere within the time that it takes. `check` follows each, and is told
/// whether the step had ended by itself.
fn kill_repeatedly(seed: u64, mut start: impl FnMut(usize) -> Child, mut check: impl FnMut(usize, bool)) {
    let (mut chance, mut duration, mut kills) = (fastrand::Rng::with_seed(seed), None, 0);
    for round in 0..20 * *KILLS {
        let mut step = start(round);
        let started = Instant::now();
        if let Some(duration) = duration {
            std::thread::sleep(Duration::mul_f64(duration, chance.f64()));
            step.kill().unwrap();
        }
        let output = step.wait_with_output().unwrap();
        match output.status.code() {
            Some(0) => duration = Some(started.elapsed()),
            Some(_) => panic!("{}", stderr(&output)),
            None => kills += 1,
        }
        check(round, output.status.success());
        if kills == *KILLS {
            return;
        }
    }
    panic!("only {kills} kills came in time");
}

/// It opens, passes SQLite's and FTS5's checks, and has all of `acknowledged`.
fn assert_whole(world: &World, acknowledged: &[Value]) {
    let report: Value = serde_json::from_slice(&world.run(&["doctor", "--json"]).stdout).unwrap();
    let has_failed = |check: &Value| check["status"] == "failed" && check["name"] != "model";
    assert!(!report["checks"].as_array().unwrap().iter().any(has_failed), "{report}");
    let stored = world.everything();
    assert!(acknowledged.iter().all(|memory| stored.contains(memory)));
}

fn filled() -> (World, Vec<Value>) {
    let world = World::without_model();
    world.fill(100);
    let memories = world.everything();
    (world, memories)
}

#[test]
fn a_killed_capture_loses_nothing_and_records_nothing_twice() {
    let (world, before) = filled();
    let (chat, mut rounds) = (world.chat("chat"), 0);
    let start = |round| {
        for turn in 0..10 {
            chat.user(&format!("parcel{round}x{turn}, find it"));
            chat.assistant("In the hold.");
        }
        world.start_hook(&[], &chat.payload("Stop", json!({})))
    };
    kill_repeatedly(1, start, |round, has_ended| {
        rounds = round + 1;
        assert_whole(&world, &before);
        assert!(!has_ended || world.text(&["export"]).matches("User: parcel").count() == 10 * rounds);
    });
    // On a busy machine, one hook may not get through all of the backlog.
    let is_all_recorded = || {
        chat.stop("");
        world.text(&["export"]).matches("User: parcel").count() == 10 * rounds
    };
    assert!(std::iter::repeat_with(is_all_recorded).take(20).any(|is_done| is_done));
}

#[test]
fn a_killed_import_is_finished_by_the_next() {
    let (world, before) = filled();
    let items: Vec<Value> = (0..1200).map(|at| json!({"id": at, "memory": format!("Crate {at} is red.")})).collect();
    let (file, backup) =
        (world.write("mem0.json", json!({"results": items}).to_string()), world.write("backup.db", ""));
    world.text(&["backup", &backup]);
    let start = |_| {
        fs::remove_dir_all(world.data()).unwrap();
        world.write("data/memory.db", fs::read(&backup).unwrap());
        world.command(&["import", &file]).spawn().unwrap()
    };
    kill_repeatedly(2, start, |_, _| {
        assert_whole(&world, &before);
        world.text(&["import", &file]);
        assert_eq!(world.json(&["stats"])["memories"], 1300);
    });
}

#[test]
fn a_killed_encryption_or_decryption_leaves_one_whole_store() {
    let (mut world, before) = filled();
    world.key = Some(STORE_KEY);
    let verb = || if world.data_holds("Lighthouse") { "encrypt" } else { "decrypt" };
    kill_repeatedly(3, |_| world.command(&[verb()]).spawn().unwrap(), |_, _| assert_whole(&world, &before));
    world.text(&["encrypt"]);
    assert!(!world.data_holds("Lighthouse"));
}

#[test]
fn a_killed_reindex_leaves_a_store_that_finds_its_memories() {
    let world = World::new();
    world.fill(8);
    let before = world.everything();
    kill_repeatedly(
        4,
        |_| world.command(&["reindex"]).spawn().unwrap(),
        |_, _| {
            let mut without_model = world.command(&["search", "lighthouse", "--json"]);
            let found = without_model.env("CLAUDE_MEM_MODELS", world.home.join("none")).output().unwrap().stdout;
            assert_eq!(String::from_utf8(found).unwrap().matches("Lighthouse").count(), 8);
            assert_eq!(world.everything(), before);
        },
    );
    assert_whole(&world, &before);
}

#[test]
fn a_killed_migration_is_finished_by_the_next_command() {
    let world = World::without_model();
    let expected = put_store(&world, "format-1.db");
    let start = |_| {
        fs::remove_dir_all(world.data()).unwrap();
        put_store(&world, "format-1.db");
        world.command(&["stats"]).spawn().unwrap()
    };
    kill_repeatedly(5, start, |_, _| assert_whole(&world, &expected));
}

#[test]
#[ignore = "needs Linux, and the right to mount in a namespace"]
fn a_full_disk_loses_nothing() {
    let (mut world, before) = filled();
    world.key = Some(STORE_KEY);
    let chat = world.chat("chat");
    chat.user("Where is the parcel?");
    chat.assistant(&"In the hold. ".repeat(9000));
    world.write("project/stop.json", chat.payload("Stop", json!({})));
    world.write("project/large.md", (0..9000).map(|at| format!("Crate {at} is red.\n\n")).collect::<String>());
    // The store moves to a small disk, which is filled to the last byte or to a little short of it, and then back.
    let script = r#"set -e; mkdir small; mount -t tmpfs -o size=4m none small; cp -a "$CLAUDE_MEM_HOME" small/data
        home=$CLAUDE_MEM_HOME; export CLAUDE_MEM_HOME=$PWD/small/data
        for free in 0 40 100; do
            cat /dev/zero > small/filler || truncate -s "-${free}K" small/filler
            "$0" hook < stop.json
            "$0" remember "Said with $free free." --json || true
            for step in "import large.md" encrypt reindex "backup small/copy.db"; do
                if "$0" $step >&2; then echo "$step had room" >&2; exit 1; fi
            done
        done
        rm -r "$home"; cp -a small/data "$home""#;
    let mut shell = Command::new("unshare");
    world.lend_environment(shell.env_clear()).env("PATH", "/usr/sbin:/usr/bin:/bin").current_dir(&world.folder);
    let output = shell.args(["--map-root-user", "--mount", "sh", "-c", script, BINARY]).output().unwrap();
    assert!(output.status.success() && stderr(&output).matches("free space").count() >= 12, "{}", stderr(&output));

    let said = String::from_utf8(output.stdout).unwrap();
    let acknowledged: Vec<Value> =
        said.lines().map(|line| serde_json::from_str::<Value>(line).unwrap()["memory"].take()).collect();
    assert_whole(&world, &[before, acknowledged].concat());
    chat.stop("");
    assert!(world.text(&["export"]).contains("Where is the parcel?"));
}
