//! Whether a tool call touches what a constraint guards. It reminds; a determined model can get around it.

use std::path::{MAIN_SEPARATOR, PathBuf};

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
    let is_single = |word: &String| !word.is_empty() && !word.contains(' ');
    let wanted: Vec<String> = words(pattern).into_iter().filter(|word| is_single(word) && word != "*").collect();
    let holds = |command: &str| {
        let mut given = words(command).into_iter().filter(is_single);
        wanted.iter().all(|wanted| {
            let is_match = |word: &str| wildmatch(wanted.as_str().into(), word.into(), Mode::IGNORE_CASE);
            given.any(|word| is_match(&word) || is_match(named_files::file_name(&word)) || clusters(&word, wanted))
        })
    };
    let line = line.replace("\\\n", " ");
    (!wanted.is_empty() || pattern.contains('*'))
        && if pattern.contains(SEPARATORS) { holds(&line) } else { line.split(SEPARATORS).any(holds) }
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
        let call = words(parts.next().unwrap_or_default());
        let is_search = call.iter().any(|word| ["grep", "rg", "diff"].contains(&word.as_str()));
        match call.iter().map(String::as_str).find(|word| WRITERS.contains(word) && !is_search) {
            Some("cp") => written.extend(call.last().cloned()),
            Some(_) => {
                written.extend(call.iter().skip(1).filter(|word| !word.is_empty() && !word.starts_with('-')).cloned())
            }
            None => {}
        }
        written.extend(parts.filter_map(|target| words(target).into_iter().next()));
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

/// As a shell splits them. A word that holds spaces is followed by its own words, since it may be a command for
/// `sh -c` or `ssh`.
fn words(command: &str) -> Vec<String> {
    let plain = command.replace(|letter: char| letter.is_whitespace() || SEPARATORS.contains(&letter), " ");
    let plain = plain.replace(MAIN_SEPARATOR, "/");
    // Cutting a line into commands can leave a quote open.
    let split = shlex::split(&plain).or_else(|| shlex::split(&plain.replace(['"', '\'', '\\'], " ")));
    let with_inner = |word: String| {
        let inner = if word.contains(' ') { words(&word) } else { Vec::new() };
        [word].into_iter().chain(inner)
    };
    split.into_iter().flatten().flat_map(with_inner).collect()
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
        assert!(covers_command("*", "ls") && !covers_command("#", "ls"));
        assert_eq!(
            written_by("cat a > b; sed -i s/x/y/ c | grep -i x d; cp e f"),
            ["b", "s/x/y/", "c", "f"].map(PathBuf::from)
        );
        assert_eq!(written_by("cd src && cd legacy && rm a.rs"), [PathBuf::from("src/legacy/a.rs")]);
        assert!(
            covers_command("git push -f", "git push -uf origin")
                && !covers_command("git push -f", "git push --follow-tags")
        );
        assert_eq!(written_by(r#"cd "my app" && rm old\ one.rs"#)[0], PathBuf::from("my app/old one.rs"));
        assert!(covers_command("drop table", r#"ssh db "psql -c 'DROP TABLE users'""#));
        assert!(covers_command("git push -f", "git commit -m \"it's done; really\" && git push -f"));
        assert!(covers_path("src/legacy/**", "src") && !covers_path("src/legacy/**", "sr"));
    }
}
