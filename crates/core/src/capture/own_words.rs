//! The sentences that the user typed. Only these can ask to remember or forget, or be extracted as a note.
//!
//! An agent marks large pastes. Small ones are known by their shape, or by the words that introduce them.

use crate::conversation::Markup;
use crate::text::cues::has_any;
use crate::text::measure::width;

/// Nobody types more, so the rest was pasted.
const MAX_TYPED_BYTES: usize = 6000;
const QUOTES: [(char, char); 5] = [('"', '"'), ('“', '”'), ('「', '」'), ('『', '』'), ('`', '`')];
const ABBREVIATIONS: [&str; 11] =
    ["e.g.", "i.e.", " vs.", " cf.", "approx.", "Dr.", "Mr.", "Mrs.", "Ms.", " St.", " Apt."];
/// Before a colon, these announce somebody else's words.
const SOURCES: &str = "says|said|saying|wrote|writes|reads|states|prints|printed|shows|shown|error|warning|output|log|\
    readme|docs|message|email|ticket|comment|quote|pasted|snippet|excerpt|translate|proofread|rewrite|rephrase|\
    summarize|summarise|text|sentence|example|title|label|\
    写着|写的|写道|里说|他说|她说|们说|报错|提示|输出|日志|文档|邮件|工单|评论|原文|原话|翻译|润色|改写|这段|这句|文案|标题|例句";
/// A line that ends in a colon announces a paste, unless it has one of these.
const OWN_LISTS: &str = "remember|in mind|rule|rules|convention|conventions|constraints|requirements|preferences|\
    decided|decisions|status|update|progress|context|background|fyi|things|i want|i need|i would like|i'd like|\
    记住|记一下|记下|规则|规矩|规范|约定|要求|偏好|习惯|决定|进度|背景|注意|几点|几件事";
const LOG_LEVELS: [&str; 9] = ["ERROR", "WARN", "WARNING", "INFO", "DEBUG", "FATAL", "TRACE", "Traceback", "ERR"];

pub fn sentences(prompt: &str, markup: &Markup) -> Vec<String> {
    if markup.is_machine_made(prompt) || slash_command(prompt).is_some() {
        return Vec::new();
    }
    let typed = markup.with_pastes_cut(&markup.without_injected(prompt), 0);
    let (mut found, mut is_in_code) = (Vec::new(), false);
    let is_cut = typed.len() > MAX_TYPED_BYTES;
    for line in typed[..typed.floor_char_boundary(MAX_TYPED_BYTES)].trim().lines() {
        let bare = without_images(line.trim());
        let is_fence = bare.starts_with("```") || bare.starts_with("~~~") || bare == "\"\"\"";
        is_in_code ^= is_fence;
        if is_fence || is_in_code || line.starts_with(['\t']) || line.starts_with("    ") || is_machine_line(bare) {
            continue;
        } else if bare.starts_with('#') && bare.trim_start_matches('#').starts_with(' ') || bare.starts_with("---") {
            return found;
        }
        for sentence in in_line(without_bullet(bare)) {
            if hands_over(sentence) {
                return found;
            }
            found.push(sentence.to_owned());
        }
    }
    found.truncate(found.len().saturating_sub(usize::from(is_cut)));
    found
}

/// As [`sentences`], but what the user typed after a slash command counts too, unless the command is ours.
pub fn sentences_and_arguments(prompt: &str, markup: &Markup) -> Vec<String> {
    let name = slash_command(prompt).filter(|name| !name.starts_with("mem:"));
    sentences(name.map_or(prompt, |name| &prompt[1 + name.len()..]), markup)
}

fn slash_command(prompt: &str) -> Option<&str> {
    prompt.strip_prefix('/')?.split(char::is_whitespace).next().filter(|name| !name.contains(['/', '.']))
}

/// An attached picture leaves a placeholder, which would make the line look like a log's.
fn without_images(mut line: &str) -> &str {
    while let Some((_, rest)) = line.strip_prefix("[Image").and_then(|rest| rest.split_once(']')) {
        line = rest.trim_start();
    }
    line
}

/// The sentences of one line. A quotation is never cut.
pub fn in_line(line: &str) -> Vec<&str> {
    let (mut found, mut start) = (Vec::new(), 0);
    for (at, letter) in unquoted(line) {
        let end = at + letter.len_utf8();
        let (text, next) = (&line[start..end], line[end..].chars().next());
        let is_end = match letter {
            '。' | '！' | '？' => !next.is_some_and(|next| "。！？）".contains(next)),
            '.' | '!' | '?' => next == Some(' ') && !ABBREVIATIONS.iter().any(|short| text.ends_with(short)),
            _ => false,
        };
        if is_end {
            found.push(text.trim());
            start = end;
        }
    }
    found.extend(Some(line[start..].trim()).filter(|rest| !rest.is_empty()));
    found
}

/// Names in quotes are common in a user's own sentences, but more than this is a quotation with a frame.
pub fn is_mostly_quoted(sentence: &str) -> bool {
    let own: String = unquoted(&sentence.replace('`', "")).map(|(_, letter)| letter).collect();
    2 * width(&own) < width(sentence)
}

pub(super) fn unquoted(text: &str) -> impl Iterator<Item = (usize, char)> {
    let mut closing = None;
    text.char_indices().filter(move |(_, letter)| {
        let was_quoted = closing.is_some();
        closing = match closing {
            Some(closing) => Some(closing).filter(|closing| closing != letter),
            None => QUOTES.iter().find(|(opening, _)| opening == letter).map(|(_, closing)| *closing),
        };
        !was_quoted && closing.is_none()
    })
}

/// Whether what follows a colon in this sentence is somebody else's.
fn hands_over(sentence: &str) -> bool {
    let is_colon = |(at, letter): &(usize, char)| {
        *letter == '：' || *letter == ':' && !sentence[at + 1..].starts_with(|next: char| next.is_ascii_graphic())
    };
    unquoted(sentence).find(is_colon).is_some_and(|(at, colon)| {
        let (lead, is_last) = (&sentence[..at], at + colon.len_utf8() == sentence.len());
        has_any(lead, SOURCES) || is_last && !has_any(lead, OWN_LISTS)
    })
}

fn is_machine_line(line: &str) -> bool {
    let mut opening = line.split(|letter: char| !letter.is_ascii_alphabetic()).filter(|word| !word.is_empty()).take(4);
    let stamp = line.chars().take_while(|letter| letter.is_ascii_digit() || "-:/T. ".contains(*letter)).count();
    let is_symbol = |letter: &char| "{}[]<>=;|\\".contains(*letter);
    line.starts_with(['>', '$', '[', '{', '<', '|', '+'])
        || ["//", "/*", "-- ", "at "].iter().any(|start| line.starts_with(start) && line.contains(['/', '(', '-']))
        || line.ends_with(['{', '}', ';'])
        || stamp >= 8 && line[..stamp].contains(':')
        || opening.any(|word| LOG_LEVELS.contains(&word) || word.len() > 5 && word.ends_with("Error"))
        || 8 * line.chars().filter(is_symbol).count() > line.len()
}

fn without_bullet(line: &str) -> &str {
    let unnumbered = line.trim_start_matches(|letter: char| letter.is_ascii_digit());
    let marks: &[&str] =
        if unnumbered.len() < line.len() { &[". ", ") ", "、", "）"] } else { &["- ", "* ", "• "] };
    marks.iter().find_map(|mark| unnumbered.strip_prefix(mark)).unwrap_or(line)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn sentences(prompt: &str) -> Vec<String> {
        super::sentences(prompt, &Markup::sample())
    }

    #[test]
    fn typed_text_comes_back_as_whole_sentences() {
        let prompt = "Use v1.2, e.g. in CI. 不要改“确定。”按钮！好吗？\r\nTwo rules:\n- no tabs\n2. no `a. b` calls";
        let expected =
            ["Use v1.2, e.g. in CI.", "不要改“确定。”按钮！", "好吗？", "Two rules:", "no tabs", "no `a. b` calls"];
        assert_eq!(sentences(prompt), expected);
    }

    #[test]
    fn other_peoples_words_are_left_out() {
        for foreign in [
            "<paste id=\"1\">You must log in.</paste id=\"1\">",
            "```\nYou must log in.\n```",
            "> You must log in.",
            "2026-02-10 12:00:01 you must log in",
            "ValueError: you must log in",
            "# Guide\nYou must log in.",
            "Here is what I got:\nYou must log in.",
            "The README says: you must log in. Never log out.",
            "帮我翻译：记住，必须先登录。",
        ] {
            assert_eq!(sentences(&format!("Look.\n{foreign}")), ["Look."], "{foreign}");
        }
        assert!(sentences("<notice>You must log in.").is_empty() && sentences("/plan never rebase").is_empty());
        assert!(
            is_mostly_quoted("It says \"you must always log in first\"") && !is_mostly_quoted("Never say \"simply\".")
        );
    }
}
