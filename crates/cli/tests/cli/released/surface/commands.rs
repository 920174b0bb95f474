//! The verbs, their flags and the values of those.

use crate::released::text_of;
use crate::world::{World, stderr};

const COMMON: [&str; 4] = ["--json", "--project=x", "--user=x", "--role=x"];

/// The words before `--help` are parsed, but nothing runs. Unlike a reading of the help, this reaches what is hidden.
#[test]
fn every_command_line_is_still_understood() {
    let (world, released) = (World::without_model(), text_of("surface/commands.txt"));
    // `hook` exits with 0 whatever it is given, so only the help tells.
    let refusal = |words: &[&str]| {
        let output = world.run(words);
        let has_helped = String::from_utf8_lossy(&output.stdout).contains("Usage: claude-mem");
        (!has_helped).then(|| format!("{}: {}\n", words.join(" "), stderr(&output)))
    };
    let lines = released.lines().map(|line| line.split(' ').chain(COMMON).chain(["--help"]).collect::<Vec<_>>());
    let others = [vec!["-h"], vec!["help", "list"], [&COMMON[..], &["list", "-h"]].concat()];
    let refused: String = lines.chain(others).filter_map(|words| refusal(&words)).collect();
    assert!(refused.is_empty(), "{refused}");

    for wrong in [["list", "--no-such-flag"], ["list", "--kind=none"], ["team", "none"], ["hook", "--none"]] {
        assert!(refusal(&[&wrong[..], &["--help"]].concat()).is_some(), "--help hides the mistake in {wrong:?}");
    }
    for flag in ["-V", "--version"] {
        assert!(world.text(&[flag]).starts_with("claude-mem "));
    }
}
