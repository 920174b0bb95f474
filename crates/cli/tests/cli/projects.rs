use std::fs;
use std::io::Write;
use std::process::Stdio;

use serde_json::json;

use crate::world::{World, git, repository};

fn go(world: &mut World, folder: &str) {
    world.folder = world.home.join(folder);
    fs::create_dir_all(&world.folder).unwrap();
}

fn clone_at(world: &mut World, folder: &str, remote: Option<&str>) {
    go(world, folder);
    repository(&world.folder, remote);
}

fn mark(world: &World, marker: &str) {
    world.remember(&[&format!("Never drop the marker {marker}.")]);
}

/// Every read path must show just these markers.
fn assert_sees(world: &World, expected: &[&str]) {
    let reads = [&["list"][..], &["search", "marker"], &["brief"], &["export"], &["why", "marker"]]
        .map(|read| world.text(read));
    for text in reads.iter().chain([&world.chat("a").start("startup")]) {
        let seen: Vec<&str> = ["alpha", "beta"].into_iter().filter(|marker| text.contains(marker)).collect();
        assert_eq!(seen, expected, "in {}: {text}", world.folder.display());
    }
    for marker in ["alpha", "beta"] {
        let prompt = format!("drop marker {marker}");
        for text in
            [world.text(&["recall", &prompt]), world.chat(&format!("{marker}{:?}", world.folder)).prompt(&prompt)]
        {
            assert!(expected.contains(&marker) || !text.contains(marker), "{text}");
        }
    }
}

#[test]
fn clones_worktrees_and_subfolders_agree_and_namesakes_do_not() {
    let mut world = World::without_model();
    clone_at(&mut world, "a/api", Some("git@example.com:a/api.git"));
    mark(&world, "alpha");
    git(&world.folder, &["worktree", "add", "../../tree"]);
    clone_at(&mut world, "b/api", Some("git@example.com:b/api.git"));
    mark(&world, "beta");
    assert_sees(&world, &["beta"]);
    clone_at(&mut world, "https", Some("https://bot:s3cretvalue@example.com/a/api"));
    for folder in ["https", "a/api", "a/api/packages/web", "tree"] {
        go(&mut world, folder);
        assert_sees(&world, &["alpha"]);
    }
    assert_eq!(world.json(&["project"])["project"], "example.com/a/api");
    assert!(!world.data_holds("s3cretvalue"));
}

#[test]
fn memories_follow_git_init_a_move_and_changes_of_remote() {
    let mut world = World::without_model();
    mark(&world, "alpha");
    repository(&world.folder, None);
    assert_sees(&world, &["alpha"]);

    fs::rename(&world.folder, world.home.join("moved")).unwrap();
    go(&mut world, "moved");
    assert_sees(&world, &["alpha"]);
    for change in [
        &["add", "origin", "git@example.com:a/one"][..],
        &["set-url", "origin", "git@example.com:a/two"],
        &["remove", "origin"],
    ] {
        git(&world.folder, &[&["remote"], change].concat());
        assert_sees(&world, &["alpha"]);
    }
    clone_at(&mut world, "old-clone", Some("git@example.com:a/one"));
    assert_sees(&world, &["alpha"]);
    go(&mut world, "project");
    assert_sees(&world, &[]);
}

#[test]
fn another_repository_at_the_same_path_starts_empty() {
    let mut world = World::without_model();
    clone_at(&mut world, "api", Some("git@example.com:a/api"));
    mark(&world, "alpha");
    fs::remove_dir_all(&world.folder).unwrap();
    clone_at(&mut world, "api", Some("git@example.com:b/api"));
    assert_sees(&world, &[]);
}

#[test]
fn a_link_joins_repositories_until_it_is_undone() {
    let mut world = World::without_model();
    for (folder, marker) in [("web", "alpha"), ("api", "beta")] {
        clone_at(&mut world, folder, Some(&format!("git@example.com:shop/{folder}")));
        mark(&world, marker);
        assert_eq!(world.json(&["project", "link", "shop"])["project"], "shop");
    }
    assert_sees(&world, &["alpha", "beta"]);
    assert_eq!(git(&world.folder, &["status", "--porcelain"]), "");
    world.text(&["project", "link", "example.com/shop/api", "--project", "shop"]);
    world.text(&["project", "unlink"]);
    assert_sees(&world, &["beta"]);
}

#[test]
fn a_hook_starts_from_the_project_folder_and_global_notes_go_everywhere() {
    let mut world = World::without_model();
    let start = world.folder.clone();
    mark(&world, "alpha");
    go(&mut world, "elsewhere");
    world.remember(&["Never drop the marker beta.", "--global"]);
    let mut hook = world.command(&["hook"]).env("CLAUDE_PROJECT_DIR", start).stdin(Stdio::piped()).spawn().unwrap();
    hook.stdin.take().unwrap().write_all(&world.chat("a").payload("SessionStart", json!({}))).unwrap();
    let brief = String::from_utf8(hook.wait_with_output().unwrap().stdout).unwrap();
    assert!(brief.contains("alpha") && brief.contains("beta"), "{brief}");
}
