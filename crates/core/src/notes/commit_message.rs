//! Takes the messages of commits and pull requests out of a shell line. They speak of commands, and run none.

const PROGRAMS: [&str; 5] = ["git", "gh", "glab", "jj", "hg"];
const FLAGS: [&str; 7] = ["--message", "--title", "--body", "--description", "--notes", "-t", "-b"];

pub fn without_messages(line: &str) -> String {
    let (mut kept, mut rest, mut takes_messages) = (String::new(), line, false);
    while let Some(end) = rest.find([' ', '\t', '\n', '=', '"', '\'', ';', '|', '&', '<']) {
        let (word, after) = rest.split_at(end);
        kept += word;
        takes_messages |= PROGRAMS.contains(&word.rsplit(['/', '(']).next().unwrap_or(word));
        let is_flag = FLAGS.contains(&word) || word.starts_with('-') && !word.starts_with("--") && word.ends_with('m');
        let skipped = match () {
            () if !takes_messages => None,
            () if is_flag => after_quotes(after.trim_start_matches([' ', '='])),
            () => after.strip_prefix("<<").filter(|_| kept.trim_end().ends_with(" -")).and_then(after_document),
        };
        rest = skipped.unwrap_or_else(|| {
            kept += &after[..1];
            takes_messages &= !after.starts_with([';', '|', '&', '\n']) || word == "\\";
            &after[1..]
        });
    }
    kept + rest
}

/// `None` unless `text` starts with quotes in which no command runs.
fn after_quotes(text: &str) -> Option<&str> {
    if let Some(inner) = text.strip_prefix('\'') {
        return Some(inner.split_once('\'')?.1);
    }
    let inner = text.strip_prefix('"')?;
    if let Some(document) = inner.strip_prefix("$(cat").and_then(|rest| rest.trim_start().strip_prefix("<<")) {
        return after_document(document)?.trim_start().strip_prefix(")\"");
    }
    let mut marks = inner.match_indices(['"', '`', '$']).filter(|(at, _)| !inner[..*at].ends_with('\\'));
    let (at, mark) = marks.find(|(at, mark)| *mark != "$" || inner[at + 1..].starts_with('('))?;
    (mark == "\"").then(|| &inner[at + 1..])
}

/// What follows a here-document. `text` starts with its delimiter.
fn after_document(text: &str) -> Option<&str> {
    let (delimiter, body) = text.split_once('\n')?;
    let name = delimiter.trim_matches(['-', ' ', '\'', '"']);
    let (document, rest) = body.split_once(&format!("\n{name}"))?;
    (delimiter.contains(['\'', '"']) || !document.contains("$(") && !document.contains('`')).then_some(rest)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_what_runs_is_kept() {
        for (line, kept) in [
            (r#"git commit -am "Never \"git push --force\"; ok" && ls"#, "git commit -am && ls"),
            ("gh pr create --title='rm a' --body 'rm b'", "gh pr create --title --body"),
            ("git commit -m \"$(cat <<'EOF'\nSay \"rm a\"\nEOF\n)\"; ls", "git commit -m; ls"),
            ("git commit -F - <<'EOF'\nrm a\nEOF\nls", "git commit -F - \nls"),
        ] {
            assert_eq!(without_messages(line), kept);
        }
        for line in [r#"git commit -m "$(rm a)""#, "git log; ssh -t 'rm a'", "git commit -m 'open"] {
            assert_eq!(without_messages(line), line);
        }
    }
}
