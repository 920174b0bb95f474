//! Whether a tool call touches what a constraint guards. It reminds; a determined model can get around it.

use std::path::PathBuf;

use gix_glob::wildmatch;
use gix_glob::wildmatch::Mode;

use super::files;
use crate::memory::{Kind, Memory};

const SEPARATORS: [char; 7] = [';', '|', '&', '\n', '(', ')', '`'];
const MAX_PATHS: usize = 1000;
const MAX_FOLDER_BYTES: usize = 4096;
const WRITERS: [&str; 10] = ["rm", "mv", "cp", "tee", "touch", "truncate", "chmod", "patch", "rmdir", "-i"];

/// As in `.gitignore`: a folder covers what is in it, and a pattern with no slash matches at any depth. To change a
/// folder above it is to change it too.
pub fn covers_path(pattern: &str, path: &str) -> bool {
    let pattern = pattern.trim_start_matches("./").trim_end_matches('/');
    let ancestors = path.match_indices('/').map(|(at, _)| &path[..at]);
    let is_above = pattern.trim_start_matches('/').strip_prefix(path).is_some_and(|rest| rest.starts_with('/'));
    is_above && !path.is_empty()
        || ancestors.chain([path]).any(|path| match pattern.contains('/') {
            true => {
                let matches = |pattern: &str| wildmatch(pattern.into(), path.into(), Mode::NO_MATCH_SLASH_LITERAL);
                matches(pattern.trim_end_matches("/**")) || pattern.strip_prefix('/').is_some_and(matches)
            }
            false => wildmatch(pattern.into(), files::file_name(path).into(), Mode::empty()),
        })
}

/// Whether one of the line's commands has the pattern's words in that order, whatever stands between them.
pub fn covers_command(pattern: &str, line: &str) -> bool {
    let holds = |command: &str| {
        let mut given = words(command);
        words(pattern).filter(|word| *word != "*").all(|wanted| {
            let is_match = |word: &str| wildmatch(wanted.into(), word.into(), Mode::IGNORE_CASE);
            given.any(|word| is_match(word) || is_match(files::file_name(word)) || clusters(word, wanted))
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

/// The words of a shell line that may be paths which it changes, from where the line starts.
pub fn written_by(line: &str) -> Vec<PathBuf> {
    let (mut paths, mut folder) = (Vec::new(), PathBuf::new());
    for command in line.split(SEPARATORS) {
        let (mut parts, mut written) = (command.split('>'), Vec::new());
        let call = parts.next().unwrap_or_default();
        let is_search = words(call).any(|word| ["grep", "rg", "diff"].contains(&word));
        match words(call).find(|word| WRITERS.contains(word) && !is_search) {
            Some("cp") => written.extend(words(call).last()),
            Some(_) => written.extend(words(call).skip(1).filter(|word| !word.starts_with('-'))),
            None => {}
        }
        written.extend(parts.filter_map(|target| words(target).next()));
        paths.extend(written.into_iter().take(MAX_PATHS - paths.len()).map(|path| folder.join(path)));
        if let ["cd", target] = words(call).collect::<Vec<_>>()[..]
            && folder.as_os_str().len() + target.len() < MAX_FOLDER_BYTES
        {
            folder.push(target);
        }
    }
    paths
}

fn words(command: &str) -> impl Iterator<Item = &str> {
    let is_apart = |letter: char| letter.is_whitespace() || "\"'".contains(letter) || SEPARATORS.contains(&letter);
    command.split(is_apart).filter(|word| !word.is_empty())
}

/// The patterns that would guard the paths which a constraint names, if it guards none yet.
pub fn suggested(note: &Memory) -> Vec<String> {
    let pattern = |path: &str| match files::is_file(path) || path.contains('*') {
        true => path.to_owned(),
        false => format!("{}/**", path.trim_end_matches('/')),
    };
    let is_unguarded = note.kind == Kind::Constraint && note.guard_paths.is_empty();
    files::paths(&note.content).into_iter().filter(|_| is_unguarded).map(pattern).collect()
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
    }

    #[test]
    fn a_command_matches_with_other_words_between() {
        for line in ["cd a && /usr/bin/git push origin main --force", "sh -c 'git push \\\n --force-with-lease'"] {
            assert!(covers_command("git push --force*", line), "{line}");
        }
        assert!(!covers_command("git push --force*", "git push; rm --force a"));
        assert_eq!(
            written_by("cat a > b; sed -i s/x/y/ c | grep -i x d; cp e f"),
            ["b", "s/x/y/", "c", "f"].map(PathBuf::from)
        );
        assert_eq!(written_by("cd src && cd legacy && rm a.rs"), [PathBuf::from("src/legacy/a.rs")]);
        assert!(
            covers_command("git push -f", "git push -uf origin")
                && !covers_command("git push -f", "git push --follow-tags")
        );
        assert!(covers_path("src/legacy/**", "src") && !covers_path("src/legacy/**", "sr"));
    }
}
