//! `backup` and `doctor --repair`.

use std::fs;

use crate::world::{STORE_KEY, World};

#[test]
fn a_backup_leaves_out_an_unfinished_write_and_restoring_sets_the_store_aside() {
    let world = World::without_model();
    world.fill(20);
    let (before, writer) = (world.everything(), world.database());
    writer.execute_batch("BEGIN IMMEDIATE; UPDATE memories SET content = 'half done'").unwrap();
    for _again in 0..2 {
        assert_eq!(world.json(&["backup", "copy #1?.db"])["memories"], 20);
    }
    drop(writer);

    world.remember(&["Said after the backup."]);
    let set_aside = world.json(&["backup", "--restore", "copy #1?.db"])["set_aside"].take();
    assert!(world.everything() == before && world.contents(&["search", "lighthouse 7"])[0].contains("Lighthouse 7"));
    assert_eq!(fs::read_dir(&world.folder).unwrap().count(), 1);
    world.text(&["backup", "--restore", set_aside.as_str().unwrap()]);
    assert_eq!(world.everything().len(), 21);
}

#[test]
fn an_encrypted_store_has_encrypted_backups_and_stays_encrypted() {
    let (mut world, mut elsewhere) = (World::without_model(), World::without_model());
    world.fill(5);
    let [plain, sealed] = ["plain.db", "sealed.db"].map(|name| world.write(name, ""));
    world.text(&["backup", &plain]);
    world.key = Some(STORE_KEY);
    world.text(&["encrypt"]);
    world.text(&["backup", &sealed]);
    assert!(!String::from_utf8_lossy(&fs::read(&sealed).unwrap()).contains("Lighthouse"));
    world.text(&["backup", "--restore", &plain]);
    assert!(!world.data_holds("Lighthouse"));

    assert!(elsewhere.error(&["backup", "--restore", &sealed]).contains("CLAUDE_MEM_KEY"));
    elsewhere.key = Some(STORE_KEY);
    elsewhere.text(&["backup", "--restore", &sealed]);
    assert!(elsewhere.everything() == world.everything() && !elsewhere.data_holds("Lighthouse"));
}

#[test]
fn no_other_file_is_overwritten_and_no_bad_backup_restored() {
    let world = World::without_model();
    assert!(world.error(&["backup", "copy.db"]).contains("there is no store"));
    world.fill(200);
    let (thesis, store) = (world.write("thesis.md", "Years of work."), world.data().join("memory.db"));
    assert!(
        world.error(&["backup", &thesis]).contains("no earlier backup")
            && fs::read(&thesis).unwrap() == b"Years of work."
    );
    assert!(world.error(&["backup", store.to_str().unwrap()]).contains("own files"));

    world.text(&["backup", "copy.db"]);
    let whole = fs::read(world.folder.join("copy.db")).unwrap();
    for bad in [thesis, world.write("empty.db", ""), world.write("half.db", &whole[..whole.len() / 2])] {
        assert!(world.error(&["backup", "--restore", &bad]).contains("left as it is"), "{bad}");
    }
    let foreign = world.write("home-made.db", "");
    let schema = "CREATE TABLE memories (content); INSERT INTO memories VALUES ('mine'); PRAGMA user_version = 1";
    rusqlite::Connection::open(&foreign).unwrap().execute_batch(schema).unwrap();
    assert!(world.error(&["backup", &foreign]).contains("no earlier backup"));
    assert!(world.error(&["backup", "--restore", &foreign]).contains("left as it is"));
    assert_eq!(world.everything().len(), 200);

    fs::write(&store, "").unwrap();
    assert!(world.error(&["backup", "copy.db"]).contains("the store has none"));
}

#[test]
fn repair_rescues_what_it_can_and_keeps_the_original() {
    type Damage = fn(&mut Vec<u8>);
    let damages: [(Damage, usize); 3] = [
        (|file| file[..4096].fill(0x55), 300),
        (|file| file.chunks_mut(4096).skip(60).step_by(20).for_each(|page| page.fill(0)), 250),
        (|file| file.truncate(file.len() * 3 / 4 + 7), 150),
    ];
    for ((damage, at_least), key) in damages.into_iter().flat_map(|damage| [(damage, None), (damage, Some(STORE_KEY))])
    {
        let mut world = World::without_model();
        world.fill(300);
        world.key = key;
        key.inspect(|_| drop(world.text(&["encrypt"])));
        let (before, path) = (world.everything(), world.data().join("memory.db"));
        let mut file = fs::read(&path).unwrap();
        damage(&mut file);
        fs::write(&path, &file).unwrap();

        let report = String::from_utf8(world.run(&["doctor", "--repair"]).stdout).unwrap();
        assert!(report.contains("rescued") && !report.contains("✗ store"), "{report}");
        let after = world.everything();
        assert!(after.len() >= at_least && after.iter().all(|memory| before.contains(memory)), "{report}");
        assert!(
            !world.contents(&["search", "lighthouse"]).is_empty() && world.data_holds("Lighthouse") == key.is_none()
        );
        let original = fs::read_dir(world.data().join("set-aside")).unwrap().next().unwrap().unwrap().path();
        assert!(fs::read(original).unwrap() == file);
        world.remember(&["It takes new notes."]);
    }
}

#[test]
fn repair_rebuilds_words_and_vectors() {
    let world = World::new();
    world.remember(&["Refunds go through the ledger service."]);
    world
        .database()
        .execute_batch("DELETE FROM vectors; DELETE FROM sketches; INSERT INTO words (words) VALUES ('delete-all')")
        .unwrap();
    assert!(world.contents(&["search", "ledger"]).is_empty());
    world.text(&["doctor", "--repair"]);
    assert_eq!([world.contents(&["search", "ledger"]).len(), world.contents(&["search", "钱怎么退"]).len()], [1, 1]);
}
