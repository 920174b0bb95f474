//! The manual is true: its references are current, and its examples run.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use regex::Regex;

use crate::world::{BINARY, World, stderr};

fn root() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../..")
}

fn pages() -> Vec<(PathBuf, String)> {
    let files = [root(), root().join("docs")]
        .into_iter()
        .flat_map(|folder| fs::read_dir(folder).unwrap())
        .map(|entry| entry.unwrap().path());
    files
        .filter(|path| path.extension().is_some_and(|ending| ending == "md"))
        .map(|path| (path.clone(), fs::read_to_string(path).unwrap()))
        .collect()
}

fn blocks<'a>(page: &'a str, language: &str) -> Vec<&'a str> {
    page.split("```").skip(1).step_by(2).filter_map(|block| block.strip_prefix(language)?.strip_prefix('\n')).collect()
}

#[test]
fn the_references_are_current() {
    let world = World::without_model();
    world.text(&["manual", "--markdown", ".", "--man", "man"]);
    for name in ["commands.md", "settings.md"] {
        let [made, kept] =
            [world.folder.join(name), root().join("docs").join(name)].map(|path| fs::read_to_string(path).unwrap());
        assert!(made == kept, "docs/{name} is stale; run `cargo run -- manual --markdown docs`");
    }
    assert!(fs::read_to_string(world.folder.join("man/claude-mem-remember.1")).unwrap().contains("Store a note"));
    let complete = r#"source "$0"; COMP_WORDS=(claude-mem reme); COMP_CWORD=1; _claude__mem claude-mem reme claude-mem; echo $COMPREPLY"#;
    let script = world.write("completions.bash", world.text(&["completions", "bash"]));
    assert_eq!(Command::new("bash").args(["-c", complete, &script]).output().unwrap().stdout, b"remember\n");
}

/// Each page has a store of its own. `…` stands for anything, and so do ids and dates.
#[test]
fn each_session_that_is_shown_runs_so() {
    let varying = Regex::new(r"\b[0-9a-z]*\d[0-9a-z]*\b|\b[a-z]{10}\b").unwrap();
    let plain = |text: &str| {
        varying
            .replace_all(
                text,
                |word: &regex::Captures| if word[0].len() == 10 { "ID".into() } else { word[0].to_owned() },
            )
            .into_owned()
    };
    let date = Regex::new(r"\d{4}-\d\d-\d\d( \d\d:\d\d)?").unwrap();
    let masked = |text: &str| plain(&date.replace_all(text, "DATE")).split_whitespace().collect::<Vec<_>>().join(" ");
    let path = format!("{}:{}", Path::new(BINARY).parent().unwrap().display(), std::env::var("PATH").unwrap());
    let mut count = 0;
    for (name, page) in pages() {
        let (world, mut printed) = (World::new(), String::new());
        for line in blocks(&page, "console").into_iter().flat_map(str::lines) {
            if let Some(command) = line.strip_prefix("$ ") {
                let mut shell = Command::new("bash");
                world.lend_environment(shell.env_clear().env("PATH", &path)).current_dir(&world.folder);
                let output = shell.args(["-c", &format!("exec 2>&1; {command}")]).output().unwrap();
                (printed, count) = (masked(str::from_utf8(&output.stdout).unwrap()), count + 1);
                assert!(output.status.success(), "{name:?}: {command}: {printed}");
            } else {
                assert!(
                    masked(line).split('…').all(|part| printed.contains(part.trim())),
                    "{name:?}: {line}\nis not in\n{printed}"
                );
            }
        }
    }
    assert!(count >= 5);
}

/// These need a key, a server or the reader's own files, so only their verbs and flags are checked.
#[test]
fn each_other_command_exists() {
    let (world, mut count) = (World::without_model(), 0);
    for (name, page) in pages() {
        for line in
            blocks(&page, "sh").into_iter().flat_map(str::lines).filter_map(|line| line.strip_prefix("claude-mem "))
        {
            let words = shlex::split(line.trim_end_matches('\\')).unwrap();
            let words = words
                .iter()
                .map(String::as_str)
                .take_while(|word| !matches!(*word, "|" | ">" | ">>" | "<" | "&" | "&&"));
            let output = world.run(&words.chain(["--help"]).collect::<Vec<_>>());
            assert!(output.status.success(), "{name:?}: {line}: {}", stderr(&output));
            count += 1;
        }
    }
    assert!(count >= 20);
}

#[test]
fn each_link_leads_somewhere() {
    let link = Regex::new(r"\]\(([^):#]*)(?:#([^)]+))?\)").unwrap();
    let anchor = |heading: &str| {
        heading
            .trim_start_matches('#')
            .trim()
            .to_lowercase()
            .replace(' ', "-")
            .replace(|letter: char| !letter.is_alphanumeric() && !"-_".contains(letter), "")
    };
    for (name, page) in pages() {
        for found in link.captures_iter(&page) {
            let target = if found[1].is_empty() { name.clone() } else { name.parent().unwrap().join(&found[1]) };
            let has = |wanted: regex::Match| {
                fs::read_to_string(&target)
                    .unwrap()
                    .lines()
                    .any(|line| line.starts_with('#') && anchor(line) == wanted.as_str())
            };
            assert!(target.exists() && found.get(2).is_none_or(has), "{name:?}: {}", &found[0]);
        }
    }
}
