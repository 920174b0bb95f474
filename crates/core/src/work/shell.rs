//! Reads a command line far enough to tell what it runs. It need not be exact: a misreading costs a fix at worst.

use crate::notes::named_files::file_name;
use crate::text::cues::is_among;

/// These only look, so they neither fix anything nor fail in a way that is worth keeping.
const LOOKING: &str = "ls cat head tail grep rg find fd wc pwd cd which type echo printf tree stat file diff sort uniq awk jq \
    sed less du df ps env printenv date sleep test [ true set cut tr tee lsof whoami nl";
const GIT_LOOKING: &str = "status diff log show blame grep ls-files rev-parse reflog";
const CHECKS: &str = "test tests check clippy build lint typecheck type-check vet pytest tsc jest vitest mypy ruff eslint make \
    ctest mvn gradle gradlew rspec phpunit tox nextest unittest gcc g++ clang";
/// An error that one of these prints is its own. Another program may be showing a log.
const RUNNERS: [&str; 13] =
    ["git", "cargo", "go", "node", "npm", "npx", "pnpm", "yarn", "bun", "python", "python3", "pip", "uv"];
/// Far above what is stored, so that redaction sees a secret whole.
const MAX_LINE_BYTES: usize = 4000;

/// The line without the scripts and files that are written inside it.
pub fn without_contents(line: &str) -> String {
    let joined = line.trim().replace("\\\n", " ");
    let mut end = joined.find("<<").unwrap_or(joined.len());
    // A line break inside quotes starts a text. Any other only starts the next command.
    let is_in_quotes = |at: &usize| ['"', '\''].iter().any(|quote| joined[..*at].matches(*quote).count() % 2 == 1);
    end = joined[..joined.floor_char_boundary(end.min(MAX_LINE_BYTES))]
        .match_indices('\n')
        .map(|(at, _)| at)
        .find(is_in_quotes)
        .unwrap_or(end);
    if end > MAX_LINE_BYTES {
        end = joined[..joined.floor_char_boundary(MAX_LINE_BYTES)].rfind(' ').unwrap_or(0);
    }
    let lines = joined[..end].lines().map(str::trim).filter(|line| !line.is_empty() && !line.starts_with('#'));
    lines.collect::<Vec<_>>().join("; ") + if end < joined.len() { " …" } else { "" }
}

/// The words of each command of the line that does something, without its redirections.
fn commands(line: &str) -> Vec<Vec<&str>> {
    line.split("&&").flat_map(|part| part.split([';', '|'])).filter_map(acting).collect()
}

fn acting(command: &str) -> Option<Vec<&str>> {
    let is_redirection = |word: &&str| word.contains(">&") || word.ends_with("/dev/null") || word.starts_with("2>");
    let words: Vec<&str> = command.split_whitespace().filter(|word| !is_redirection(word)).collect();
    let writes = words.iter().any(|word| word.starts_with('>'))
        || words.starts_with(&["sed", "-i"])
        || words.contains(&"-delete");
    let looks = match words[..] {
        [] => true,
        ["git", verb, ..] => is_among(verb, GIT_LOOKING),
        [program, ..] => {
            is_among(file_name(program), LOOKING) || words.contains(&"--version") || words.contains(&"--help")
        }
    };
    (writes || !looks).then_some(words)
}

pub fn only_looks(line: &str) -> bool {
    commands(line).is_empty()
}

/// Whether it builds, tests or lints.
pub fn is_check(line: &str) -> bool {
    let names_one = |word: &&str| {
        let name = file_name(word).split([':', '.']).next().unwrap_or_default();
        is_among(name, CHECKS)
    };
    let is_other = |words: &[&str]| {
        ["git", "mkdir", "rm", "cp", "mv", "gh"].contains(&words[0])
            || words.contains(&"install")
            || words.contains(&"add")
    };
    commands(line).iter().any(|words| !is_other(words) && words.iter().take(4).any(names_one))
}

/// Whether it builds or runs something, and its exit status is that of a filter, as in `cargo test | tail`.
pub fn hides_status(line: &str) -> bool {
    let is_runner = |words: &Vec<&str>| RUNNERS.contains(&file_name(words[0]));
    line.rsplit_once(['|', ';']).is_some_and(|(_, last)| only_looks(last))
        && (is_check(line) || commands(line).iter().any(is_runner))
}

#[derive(Debug, PartialEq)]
pub enum Rerun {
    Same,
    /// With other commands, variables or flags, which may be what made it pass.
    Changed,
}

/// Whether `line` runs the last command of `earlier` again.
pub fn reruns(line: &str, earlier: &str) -> Option<Rerun> {
    let (now, before) = (commands(line), commands(earlier));
    let wanted = before.last()?;
    let is_option = |word: &&&str| word.starts_with('-') || word.contains('=');
    let plain = |words: &[&str]| words.iter().filter(|word| !is_option(word)).copied().collect::<Vec<_>>().join(" ");
    // The words of a compiler's line stay the same when only a library is added.
    let is_again = |words: &Vec<&str>| plain(words) == plain(wanted) || words.starts_with(wanted) && wanted[0] == "git";
    let is_noise = |word: &&&str| ["-q", "-v", "-vv", "-x", "--quiet", "--verbose"].contains(word);
    let essence =
        |all: &[Vec<&str>]| all.concat().iter().filter(|word| !is_noise(word)).copied().collect::<Vec<_>>().join(" ");
    let is_same = essence(&now) == essence(&before) || essence(&now) == essence(std::slice::from_ref(wanted));
    now.iter().any(is_again).then_some(if is_same { Rerun::Same } else { Rerun::Changed })
}

/// The hash, if git printed it, and the subject of the commit that a command made.
pub fn commit(line: &str, output: &str) -> Option<String> {
    let (_, options) = line.split_once("git ")?.1.split_once("commit")?;
    let printed = output.lines().find_map(|line| {
        let (head, subject) = line.strip_prefix('[')?.split_once("] ")?;
        let hash = head.rsplit_once(' ')?.1;
        (hash.len() >= 7 && hash.bytes().all(|byte| byte.is_ascii_hexdigit())).then(|| format!("{hash} {subject}"))
    });
    let given = || {
        let message =
            options.split_once("m ").filter(|(flags, _)| flags.contains("q") && flags.trim_start().starts_with('-'))?.1;
        let quote = message.chars().next().filter(|quote| "\"'".contains(*quote))?;
        let subject = message[1..].lines().find(|line| !line.contains("<<"))?.split(quote).next()?;
        Some(subject.trim().to_owned())
    };
    printed.or_else(given)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_command_is_the_same_wherever_its_output_goes() {
        assert_eq!(reruns("cd app && cargo test -q 2>&1 | tail -5", "cargo test"), Some(Rerun::Same));
        for changed in ["npm i zod && npm test", "CI=1 npm test", "npm test --legacy"] {
            assert_eq!(reruns(changed, "npm test"), Some(Rerun::Changed), "{changed}");
        }
        assert_eq!(reruns("cargo test one_test", "cargo test"), None);
    }

    #[test]
    fn what_a_line_writes_is_left_out() {
        assert_eq!(without_contents("cat > a.py <<'EOF'\nimport os\nEOF"), "cat > a.py …");
        assert_eq!(without_contents("python -c \"\nimport os\""), "python -c \" …");
        assert_eq!(without_contents("# why\nmake\nmake test"), "make; make test");
        assert!(only_looks("cd a && git log | head") && !only_looks("echo 1 > a"));
    }

    #[test]
    fn a_commit_is_known_by_gits_words_or_else_its_message() {
        assert_eq!(commit("git commit -m x", "[main (root-commit) f62d409] First\n 1 file").unwrap(), "f62d409 First");
        assert_eq!(commit("git commit -qm 'Add refunds'", "").unwrap(), "Add refunds");
        assert_eq!(commit("git log", "[main f62d409] First"), None);
    }
}
