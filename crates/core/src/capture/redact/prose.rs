//! Finds secrets that a sentence gives away, in English and Chinese.

use std::ops::Range;

use super::HIDDEN;
use super::name::{Label, words};
use super::nearby::{self, OTHER_SUBJECTS, is_unlike_an_id};
use super::value::{Look, Value, is_of_a_name, is_prose, within};
use crate::text::cues::is_among;

const CLAUSE_BYTES: usize = 90;
const MAX_WORDS: usize = 9;
const CHINESE: [(&str, Label); 17] = [
    ("密码", Label::Password),
    ("密碼", Label::Password),
    ("口令", Label::Password),
    ("密语", Label::Password),
    ("密語", Label::Password),
    ("授权码", Label::Password),
    ("授權碼", Label::Password),
    ("密钥", Label::Password),
    ("秘钥", Label::Password),
    ("密鑰", Label::Password),
    ("金鑰", Label::Password),
    ("私钥", Label::Token),
    ("私鑰", Label::Token),
    ("令牌", Label::Token),
    ("權杖", Label::Token),
    ("凭证", Label::Vague),
    ("憑證", Label::Vague),
];
/// The last word before a value that is stated.
const LINKS: &str = "is was to now be s are it still just";
const CHINESE_LINKS: [char; 9] = ['是', '为', '為', '成', '了', '用', '：', ':', '='];
const CHINESE_SUBJECTS: [&str; 14] =
    ["长度", "長度", "字段", "欄位", "算法", "文件", "提交", "分支", "函数", "接口", "变量", "有效期", "哈希", "规则"];

pub fn find(text: &str) -> Vec<Range<usize>> {
    let (bytes, mut labels, mut at) = (text.as_bytes(), Vec::new(), 0);
    while at < bytes.len() {
        let end = at + bytes[at..].iter().take_while(|byte| byte.is_ascii_alphanumeric() || **byte == b'_').count();
        let is_word = end > at && (at == 0 || !b"/.-$".contains(&bytes[at - 1]));
        labels.extend(is_word.then(|| Label::of(&text[at..end])).flatten().map(|label| (at..end, label)));
        at = end + 1;
    }
    for (word, label) in CHINESE.iter().filter(|_| !text.is_ascii()) {
        labels.extend(text.match_indices(word).map(|(at, _)| (at..at + word.len(), *label)));
    }
    let secret = |(name, label): (Range<usize>, Label)| {
        stated(text, &name, label)
            .or_else(|| used_as(text, name.start, label))
            .or_else(|| nearby::find(text, name.end, label).filter(|_| !text[name.clone()].is_ascii()))
    };
    labels.into_iter().filter_map(secret).map(|value| value.range(text)).collect()
}

/// "The password for staging is …"
fn stated<'t>(text: &'t str, name: &Range<usize>, label: Label) -> Option<Value<'t>> {
    let earlier = words(&text[text.ceil_char_boundary(name.start.saturating_sub(24))..name.start]);
    let follows = |list: &str, count: usize| earlier.iter().rev().take(count).any(|word| is_among(word, list));
    let is_glued = text[name.end..].starts_with(|sign: char| sign.is_ascii_punctuation() && !"',:?`*".contains(sign));
    let label = match earlier.last() {
        Some(word) if text[name.clone()].eq_ignore_ascii_case("key") => Label::of(&format!("{word} key"))?,
        _ => label,
    };
    // These are mostly verbs.
    let is_verb = is_among(&text[name.clone()].to_ascii_lowercase(), "pass pin");
    if follows("public gpg", 1) || is_glued && text[name.clone()].is_ascii() {
        return None;
    }
    let (limit, mut at) = (name.end + within(text, name.end, CLAUSE_BYTES).len(), name.end);
    at += if text[at..].starts_with("'s ") { 2 } else { 0 };
    for _ in 0..MAX_WORDS {
        at += text[at..limit.max(at)]
            .find(|letter: char| letter.is_ascii_alphanumeric() || "\"'`“「‘$<{[/~@#!".contains(letter))?;
        let (between, value) = (&text[name.end..at], Value::at(text, at)?);
        let (said, gap) = (words(between), between.trim_end_matches([' ', '*']));
        let is_over = between.contains(['\n', '。', '；', ';', '(', '{']) || between.contains(". ");
        if is_over
            || value.text.contains(HIDDEN)
            || said.iter().any(|word| is_among(word, OTHER_SUBJECTS) && !is_among(word, "user username test"))
            || CHINESE_SUBJECTS.iter().any(|word| between.contains(word))
        {
            return None;
        }
        let is_chinese = !gap.is_ascii() || !text[name.clone()].is_ascii();
        let is_linked = gap.ends_with(CHINESE_LINKS)
            && (is_chinese || !said.is_empty())
            && !between.contains(['，', ',', '不', '否'])
            || said.last().is_some_and(|word| is_among(word, LINKS)) && !gap.ends_with(',');
        let is_digits = value.text.bytes().all(|byte| byte.is_ascii_digit());
        let after = &text[value.end..];

        let ends_clause = !after.trim_start_matches(' ').starts_with(char::is_alphanumeric);
        let is_secret = match value.look() {
            _ if is_verb
                && !(is_linked
                    && value.text.is_ascii()
                    && (is_digits || value.look() >= Look::Mixed && said.len() <= 3)) =>
            {
                false
            }
            Look::Random => is_linked || gap.is_empty() && is_chinese || is_unlike_an_id(value.text),
            Look::Mixed if label == Label::Vague || value.text.contains(['=', '/']) => false,
            Look::Mixed if label == Label::Token && said.len() > 2 && said.last().is_some_and(|word| word == "to") => {
                false
            }
            Look::Mixed if is_chinese && gap.is_empty() => value.text.len() >= 6,
            Look::Mixed => is_linked && value.text.len() >= if label == Label::Password { 5 } else { 8 },
            Look::Plain if label != Label::Password || value.text.len() < 4 => false,
            Look::Plain if is_digits => {
                (is_linked || gap.is_empty() && value.text.len() >= 6) && (ends_clause || value.text.len() >= 6)
            }
            Look::Plain if !is_linked || is_prose(value.text) || Label::of(value.text).is_some() => false,
            Look::Plain if value.is_quoted => !text[..value.start].ends_with('`') || words(value.text).len() == 1,
            Look::Plain if is_chinese => ends_clause && words(value.text).len() == 1,
            Look::Plain => {
                let is_password = text[name.clone()].to_ascii_lowercase().starts_with("pass");
                let is_said = said.last().is_some_and(|word| word != "to" && word != "be") && said.len() <= 5;
                is_password && is_said && (ends_clause || follows("my our", 2)) && !is_adjective(value.text)
            }
            Look::Harmless => false,
        };
        if is_secret {
            return Some(value);
        }
        at = value.end.max(text.ceil_char_boundary(at + 1));
    }
    None
}

/// "Use … as the token", and "… is my password".
fn used_as(text: &str, name: usize, label: Label) -> Option<Value<'_>> {
    let from = text.ceil_char_boundary(name.saturating_sub(2 * CLAUSE_BYTES));
    let links = [
        " as the ",
        " as my ",
        " as your ",
        " for the ",
        " is my ",
        " is the ",
        " is our ",
        "作为",
        "作為",
        "这个",
        "這個",
        "是我的",
    ];
    let link =
        links.iter().find_map(|link| text[from..name].rfind(link).filter(|at| name - from - at <= link.len() + 12))?;
    let before = text[from..from + link].trim_end_matches([' ', '`', '"', '\'']);
    let length = before.bytes().rev().take_while(|byte| is_of_a_name(*byte) || b"!@#$%^&*+=/".contains(byte)).count();
    let value = Value::new(&before[before.len() - length..], from + before.len() - length, false);
    (value.look() == Look::Random || value.look() == Look::Mixed && label == Label::Password && length >= 6)
        .then_some(value)
}

fn is_adjective(word: &str) -> bool {
    ["able", "ible", "ive", "less", "ful", "ous", "ly", "al", "ary", "ent", "ten"]
        .iter()
        .any(|ending| word.ends_with(ending))
}
