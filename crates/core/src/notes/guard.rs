//! Whether a tool call touches what a constraint guards. It reminds; a determined model can get around it.

use std::collections::BTreeSet;
use std::path::PathBuf;

use gix_glob::pattern::Case;
use gix_glob::wildmatch::Mode;
use gix_glob::{Pattern, wildmatch};

use super::named_files;
use crate::memory::{Kind, Memory};

const SEPARATORS: [char; 7] = [';', '|', '&', '\n', '(', ')', '`'];
const MAX_PATHS: usize = 1000;
const MAX_FOLDER_BYTES: usize = 4096;
const WRITERS: [&str; 10] = ["rm", "mv", "cp", "tee", "touch", "truncate", "chmod", "patch", "rmdir", "-i"];

/// As in `.gitignore`: a folder covers what is in it, and a pattern with no slash matches at any depth. To change a
/// folder above it is to change it too.
pub fn covers_path(pattern: &str, path: &str) -> bool {
    let pattern = pattern.trim_start_matches("./").trim_end_matches('/');
    let (plain, path) = (pattern.trim_start_matches('/'), path.trim_start_matches('/'));
    let is_above = !path.is_empty() && plain.strip_prefix(path).is_some_and(|rest| rest.starts_with('/'));
    // `folder/**` covers the folder itself, which can be moved or deleted.
    let line = pattern
        .strip_suffix("/**")
        .map_or_else(|| pattern.to_owned(), |_| format!("/{}", plain.trim_end_matches("/**")));
    let Some(line) = Pattern::from_bytes_without_negation(line.as_bytes()) else { return false };
    let matches = |path: &str| {
        let name_start = path.rfind('/').map(|slash| slash + 1);
        line.matches_repo_relative_path(path.into(), name_start, None, Case::Sensitive, Mode::NO_MATCH_SLASH_LITERAL)
    };
    is_above || path.match_indices('/').map(|(at, _)| &path[..at]).chain([path]).any(matches)
}

/// Whether one of the line's commands has the pattern's words in that order, whatever stands between them.
pub fn covers_command(pattern: &str, line: &str) -> bool {
    let holds = |command: &str| {
        let mut given = words(command);
        words(pattern).filter(|word| *word != "*").all(|wanted| {
            let is_match = |word: &str| wildmatch(wanted.into(), word.into(), Mode::IGNORE_CASE);
            given.any(|word| is_match(word) || is_match(named_files::file_name(word)) || clusters(word, wanted))
        })
    };
    let line = line.replace("\\\n", " ");
    if pattern.contains(SEPARATORS) { holds(&line) } else { line.split(SEPARATORS).any(holds) }
}

/// As `-uf` holds `-f`.
fn clusters(word: &str, flag: &str) -> bool {
    let letters = [word, flag]
        .map(|word| word.strip_prefix('-').filter(|rest| rest.bytes().all(|letter| letter.is_ascii_alphabetic())));
    matches!(letters, [Some(given), Some(wanted)] if !wanted.is_empty() && wanted.chars().all(|letter| given.contains(letter)))
}

/// The words of a shell line that may be paths which it changes, from where the line starts. It is read both as a shell
/// reads it, for paths with spaces, and through its quotes.
pub fn written_by(line: &str) -> BTreeSet<PathBuf> {
    let by_shell = written(line, |text| shlex::split(text).unwrap_or_default());
    by_shell.into_iter().chain(written(line, |text| words(text).map(str::to_owned).collect())).collect()
}

fn written(line: &str, split: fn(&str) -> Vec<String>) -> Vec<PathBuf> {
    let (mut paths, mut folder) = (Vec::new(), PathBuf::new());
    for command in line.split(SEPARATORS) {
        let (mut parts, mut written) = (command.split('>'), Vec::new());
        let call = split(parts.next().unwrap_or_default());
        let is_search = call.iter().any(|word| ["grep", "rg", "diff"].contains(&word.as_str()));
        match call.iter().map(String::as_str).find(|word| WRITERS.contains(word) && !is_search) {
            Some("cp") => written.extend(call.last().cloned()),
            Some(_) => {
                written.extend(call.iter().skip(1).filter(|word| !word.is_empty() && !word.starts_with('-')).cloned())
            }
            None => {}
        }
        written.extend(parts.filter_map(|target| split(target).into_iter().next()));
        paths.extend(written.into_iter().take(MAX_PATHS - paths.len()).map(|path| folder.join(path)));
        if let [verb, target, ..] = &call[..]
            && verb == "cd"
            && folder.as_os_str().len() + target.len() < MAX_FOLDER_BYTES
        {
            folder.push(target);
        }
    }
    paths
}

/// It also splits inside quotes, which a shell would not: they may hold a command for `sh -c`, `ssh` or `psql`.
fn words(command: &str) -> impl Iterator<Item = &str> {
    let is_apart = |letter: char| letter.is_whitespace() || "\"'".contains(letter) || SEPARATORS.contains(&letter);
    command.split(is_apart).filter(|word| !word.is_empty())
}

/// The patterns that would guard the paths which a constraint names, if it guards none yet.
pub fn suggested(note: &Memory) -> Vec<String> {
    let pattern = |path: &str| match named_files::is_file(path) || path.contains('*') {
        true => path.to_owned(),
        false => format!("{}/**", path.trim_end_matches('/')),
    };
    let is_unguarded = note.kind == Kind::Constraint && note.guard_paths.is_empty();
    named_files::paths(&note.content).into_iter().filter(|_| is_unguarded).map(pattern).collect()
}

/// The patterns for a rule whose new text names one path in the place of another.
pub fn following(patterns: &[String], old_text: &str, new_text: &str) -> Vec<String> {
    let [old, new] = [old_text, new_text].map(named_files::paths);
    let only_in = |paths: &[&str], others: &[&str]| -> Vec<String> {
        let own = paths.iter().filter(|path| !others.contains(path));
        own.map(|path| path.trim_end_matches(['/', '*']).to_owned()).collect()
    };
    let ([left], [taken]) = (&only_in(&old, &new)[..], &only_in(&new, &old)[..]) else { return patterns.to_vec() };
    let follow = |pattern: &String| match pattern.strip_prefix(left) {
        Some(rest) if rest.is_empty() || rest.starts_with('/') => format!("{taken}{rest}"),
        _ => pattern.clone(),
    };
    patterns.iter().map(follow).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn paths_match_as_in_gitignore() {
        for pattern in ["src/legacy/**", "./src/legacy/", "/src/legacy", "legacy", "*.rs", "src/**/old.rs"] {
            assert!(covers_path(pattern, "src/legacy/pay/old.rs"), "{pattern}");
        }
        for path in ["src/legacy2/old.rs", "docs/src/legacy/old.rs", "src/new.rs"] {
            assert!(!covers_path("src/legacy/**", path), "{path}");
        }
        assert!(covers_path("src/legacy/**", "src") && !covers_path("src/legacy/**", "sr"));
    }

    #[test]
    fn a_command_matches_with_other_words_between_and_inside_quotes() {
        for (pattern, line) in [
            ("git push --force*", "cd a && /usr/bin/git push origin main --force"),
            ("git push --force*", "sh -c 'git push \\\n --force-with-lease'"),
            ("git push --force*", r#"CMD="git push --force"; $CMD"#),
            ("git push -f", "git push -uf origin"),
            ("drop table", r#"psql --command="DROP TABLE users""#),
            ("curl * | sh", "# install it\ncurl x | sh"),
            ("*", "ls"),
        ] {
            assert!(covers_command(pattern, line), "{line}");
        }
        for (pattern, line) in [
            ("git push --force*", "git push; rm --force a"),
            ("git push -f", "git push --follow-tags"),
            (r"rm \*", "rm a"),
        ] {
            assert!(!covers_command(pattern, line), "{line}");
        }
    }

    #[test]
    fn a_line_writes_the_paths_that_its_writers_name() {
        let paths = |paths: &[&str]| paths.iter().map(PathBuf::from).collect::<BTreeSet<_>>();
        assert_eq!(written_by("cat a > b; sed -i s/x/y/ c | grep -i x d; cp e f"), paths(&["b", "s/x/y/", "c", "f"]));
        assert_eq!(written_by("cd src && cd legacy && rm a.rs"), paths(&["src/legacy/a.rs"]));
        for (line, path) in [
            (r#"cd "my app" && rm old\ one.rs"#, "my app/old one.rs"),
            ("sh -c 'rm src/a'", "src/a"),
            (r#"patch --output="src/a""#, "src/a"),
        ] {
            assert!(written_by(line).contains(&PathBuf::from(path)), "{line}");
        }
    }
}
