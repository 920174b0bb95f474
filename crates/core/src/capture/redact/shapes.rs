//! Secrets and personal numbers that their shape gives away. The `leakguard` crate knows the major providers; the rules here add what it lacks.
//!
//! Word boundaries are ASCII ones throughout, because Chinese puts no space around a key.

use std::ops::Range;
use std::sync::{LazyLock, OnceLock};

use leakguard::Kind as Leak;
use regex::{Captures, Regex};

use super::name::words;
use super::value::{Look, Value};
use crate::text::cues::{has_any, is_among, starts_with_any};

static PROVIDERS: LazyLock<leakguard::Redactor> = LazyLock::new(|| {
    leakguard::Redactor::only(&[
        Leak::AwsAccessKey,
        Leak::DiscordToken,
        Leak::GitHubToken,
        Leak::GoogleApiKey,
        Leak::Jwt,
        Leak::OpenAiKey,
        Leak::SlackToken,
        Leak::StripeKey,
        Leak::TelegramToken,
    ])
});

struct Rule {
    /// Compiling a pattern costs more than the rest of redaction, so it waits for text that holds one of these.
    hints: &'static [&'static str],
    /// Its last group that matches is the secret, or else all of it.
    pattern: &'static str,
    confirm: fn(&str, &Captures) -> bool,
    #[cfg_attr(not(test), expect(dead_code, reason = "a test walks the samples, so no rule arrives untested"))]
    sample: (&'static str, &'static str),
}

const CREDENTIALS: [Rule; 9] = [
    Rule {
        hints: &["<private>"],
        pattern: r"(?s)(?i-u:<private>).*?(?:(?i-u:</private>)|$)",
        confirm: is_marked_private,
        sample: ("a <private>b\nc</private> d <PRIVATE>e", "a [REDACTED] d [REDACTED]"),
    },
    Rule {
        hints: &["private key"],
        pattern: concat!(
            r"-----BEGIN [A-Z0-9 ]*PRIVATE KEY[A-Z ]*-----(?:(?s:[^-]|-[^-])*-----END [A-Z0-9 ]*-----",
            r#"|(?:(?:[ \t\r\n>"',+]|\\[nr]|[A-Za-z-]+: .*)*[A-Za-z0-9+/=]{16,})+)"#
        ),
        confirm: |_, groups| {
            groups[0].contains("MII")
                || groups[0].split(|sign: char| !sign.is_ascii_alphanumeric()).any(|run| run.len() >= 16)
        },
        sample: ("x -----BEGIN RSA PRIVATE KEY-----\nMIIE\n-----END RSA PRIVATE KEY----- y", "x [REDACTED] y"),
    },
    Rule {
        hints: &["://"],
        pattern: r"://((?:[!-.0-9;-~]*:(?:[!-.0->@-~]+|[!-.:-?A-~][!#-&(-+\--?A-~]*))|[A-Za-z0-9_-]{20,})@",
        confirm: is_filled_in,
        sample: ("连postgres://app:p@ss@db:5432/x", "连postgres://[REDACTED]@db:5432/x"),
    },
    Rule {
        hints: &[
            "cmt_",
            "sk-ant",
            "glpat",
            "hf_",
            "npm_",
            "pypi-",
            "ltai",
            "akid",
            "sg.",
            "shp",
            "dop_",
            "gsk_",
            "xai-",
            "pplx",
            "whsec",
            "ya29",
            "gocspx",
            "hvs.",
            "xapp",
            "glrt-",
            "glsa_",
            "dckr_pat",
            "lin_api",
            "ntn_",
            "r8_",
            "sbp_",
            "tvly-",
            "dapi",
            "pmak-",
            "age-secret",
            "sntry",
            "tskey-",
            "dp.pt",
            "dp.st",
            "atatt",
            "figd_",
            "nvapi-",
            "sq0",
            "rubygems_",
            "pscale_",
            "nrak-",
            "lsv2_",
            "pcsk_",
        ],
        pattern: concat!(
            r"(?-u:\b)(?:(?:cmt_|sk-ant-|glpat-|pypi-|xai-|pplx-|GOCSPX-|xapp-|glrt-|glsa_|dckr_pat_|tvly-|PMAK-|AGE-SECRET-KEY-|sntry[su]_|tskey-|dp\.[ps]t\.|ATATT|figd_|",
            r"nvapi-|sq0[a-z]{3}-|pscale_|NRAK-|lsv2_|pcsk_|ya29\.|hvs\.|SG\.[A-Za-z0-9_-]{16,}\.)[A-Za-z0-9_-]{16,}",
            r"|(?:hf_|npm_|lin_api_|ntn_|r8_|sbp_|dapi|rubygems_|gsk_|whsec_|dop_v1_|shp[a-z]{2}_)[A-Za-z0-9]{24,}|(?:LTAI|AKID)[A-Za-z0-9]{12,})"
        ),
        confirm: is_no_example,
        sample: (concat!("用LTAI", "5tExample0Example1登录"), "用[REDACTED]登录"),
    },
    Rule {
        hints: &["hooks.slack", "/webhook", "robot/send", "/hook/"],
        pattern: r"(?:hooks\.slack\.com/services/|/api/webhooks/|/robot/send\?access_token=|/webhook/send\?key=|/bot/v2/hook/)([A-Za-z0-9/_-]{16,})",
        confirm: always,
        sample: (
            "https://chat.example/bot/v2/hook/0123456789abcdef0123",
            "https://chat.example/bot/v2/hook/[REDACTED]",
        ),
    },
    Rule {
        hints: &["bearer ", "basic "],
        pattern: r"(?i-u:authorization[!-~]?: *[!-~]?basic|\bbearer) +([A-Za-z0-9._~+/-]{8,}=*)",
        confirm: |_, groups| Value::new(value(groups), 0, true).look() >= Look::Mixed,
        sample: ("Authorization: Bearer a1b2c3d4e5f6", "Authorization: Bearer [REDACTED]"),
    },
    Rule {
        hints: &["@tcp(", "@unix("],
        pattern: r"[A-Za-z0-9_]:([!-?A-~]+)@(?:tcp|unix)\(",
        confirm: is_filled_in,
        sample: ("app:s3cret@tcp(db:3306)/x", "app:[REDACTED]@tcp(db:3306)/x"),
    },
    Rule {
        hints: &[":5432:", ":*:"],
        pattern: r"(?m)^[A-Za-z0-9.*_-]+:(?:[0-9]{4,5}|\*):[A-Za-z0-9*_-]+:[A-Za-z0-9*_-]+:([!-~]+)",
        confirm: is_filled_in,
        sample: ("db:5432:shop:app:s3cret", "db:5432:shop:app:[REDACTED]"),
    },
    // The token of our own proxy is the start of its address's path.
    Rule {
        hints: &["127.0.0.1:", "localhost:"],
        pattern: r"(?:127\.0\.0\.1|localhost):[0-9]+/([0-9a-f]{32,})(?-u:\b)",
        confirm: always,
        sample: ("http://localhost:7741/0123456789abcdef0123456789abcdef/u/1", "http://localhost:7741/[REDACTED]/u/1"),
    },
];

const DIGITS: &[&str] = &["0", "1", "2", "3", "4", "5", "6", "7", "8", "9"];
/// No personal number has fewer digits.
const MIN_DIGITS: usize = 8;

const PHONE_NUMBERS: [Rule; 2] = [
    Rule {
        hints: &["1"],
        pattern: r"(?-u:\b)(?:(?:00)?86[ -]?)?1[3-9][0-9][ -]?[0-9]{4}[ -]?[0-9]{4}(?-u:\b)",
        confirm: is_phone_number,
        sample: ("电话13800138000找我", "电话[REDACTED]找我"),
    },
    Rule {
        hints: &["+"],
        pattern: r"\+[1-9](?:[ -]?\(?[0-9]\)?){7,14}(?-u:\b)",
        confirm: stands_alone,
        sample: ("call +1 (415) 555-0132 now", "call [REDACTED] now"),
    },
];

const ID_AND_CARD_NUMBERS: [Rule; 2] = [
    Rule {
        hints: DIGITS,
        pattern: r"(?-u:\b)[1-9][0-9]{5}(?:19|20)[0-9]{2}[01][0-9][0-3][0-9]{4}[0-9Xx](?-u:\b)",
        confirm: |_, groups| has_identity_check_digit(&groups[0]),
        sample: ("身份证11010519491231002X。", "身份证[REDACTED]。"),
    },
    Rule {
        hints: DIGITS,
        // Unix times in milliseconds and finer start with 1; no card does.
        pattern: r"(?-u:\b)[2-6](?:[0-9]{13,18}|[0-9]{3}(?:[ -][0-9]{4}){3}(?:[ -][0-9]{3})??|[0-9]{3}[ -][0-9]{6}[ -][0-9]{5})(?-u:\b)",
        confirm: |text, groups| stands_alone(text, groups) && is_card_number(&groups[0]),
        sample: ("card 4111 1111 1111 1111 expires", "card [REDACTED] expires"),
    },
];

pub fn credentials(text: &str) -> Vec<Range<usize>> {
    static COMPILED: [OnceLock<Regex>; CREDENTIALS.len()] = [const { OnceLock::new() }; CREDENTIALS.len()];
    let mut found = apply(&CREDENTIALS, &COMPILED, text);
    found.extend(
        PROVIDERS.find(text).iter().map(|leak| leak.start..leak.end).filter(|at| !is_example(&text[at.clone()])),
    );
    found
}

pub fn personal_numbers(text: &str, with_phones: bool) -> Vec<Range<usize>> {
    static COMPILED: [[OnceLock<Regex>; 2]; 2] = [const { [const { OnceLock::new() }; 2] }; 2];
    if text.bytes().filter(u8::is_ascii_digit).nth(MIN_DIGITS - 1).is_none() {
        return Vec::new();
    }
    let phones = if with_phones { apply(&PHONE_NUMBERS, &COMPILED[0], text) } else { Vec::new() };
    [phones, apply(&ID_AND_CARD_NUMBERS, &COMPILED[1], text)].concat()
}

pub fn without_private_tags(secret: &str) -> &str {
    secret.trim_start_matches("<private>").trim_end_matches("</private>").trim()
}

fn apply(rules: &[Rule], compiled: &[OnceLock<Regex>], text: &str) -> Vec<Range<usize>> {
    let lower = text.to_ascii_lowercase();
    let mut found = Vec::new();
    for (rule, pattern) in rules.iter().zip(compiled) {
        if rule.hints.iter().any(|hint| lower.contains(hint)) {
            let pattern = pattern.get_or_init(|| Regex::new(rule.pattern).expect("a test compiles every rule"));
            let confirmed = pattern.captures_iter(text).filter(|groups| (rule.confirm)(text, groups));
            found.extend(confirmed.map(|groups| secret(&groups).range()));
        }
    }
    found
}

fn secret<'t>(groups: &Captures<'t>) -> regex::Match<'t> {
    groups.iter().flatten().last().unwrap_or(groups.get_match())
}

fn value<'t>(groups: &Captures<'t>) -> &'t str {
    secret(groups).as_str()
}

fn is_example(key: &str) -> bool {
    let lower = key.to_ascii_lowercase();
    lower.contains("xxxxxx") || lower.contains("your-") || lower.contains("your_")
}

fn is_no_example(_: &str, groups: &Captures) -> bool {
    !is_example(&groups[0])
}

fn always(_: &str, _: &Captures) -> bool {
    true
}

fn is_filled_in(_: &str, groups: &Captures) -> bool {
    let password = value(groups).split_once(':').map_or(value(groups), |(_, password)| password);
    Value::new(password, 0, true).look() > Look::Harmless
        && !is_among(&password.to_ascii_lowercase(), "password pass passwd pwd secret token")
}

/// A tag that is only spoken of has no end, and stands in quotes or in the middle of a sentence.
fn is_marked_private(text: &str, groups: &Captures) -> bool {
    let (before, marked) = (&text[..groups.get_match().start()], &groups[0]["<private>".len()..]);
    let is_quoted = before.ends_with(['`', '"', '\'', '“']) && marked.starts_with(['`', '"', '\'', '”']);
    let is_closed = marked.to_ascii_lowercase().ends_with("</private>");
    let starts_line =
        before.trim_end_matches(' ').is_empty() || before.trim_end_matches(' ').ends_with(['\n', ':', '：']);
    let is_named = starts_with_any(marked.trim_start(), "tag|tags|block|blocks|element|marker|标签|标记");
    is_closed
        || !is_quoted
            && !is_named
            && (starts_line || marked.starts_with(|letter: char| letter.is_ascii_alphanumeric() || letter == '\n'))
}

/// Ids of runs and sizes in bytes have as many digits, so a bare number needs a word that announces it.
fn is_phone_number(text: &str, groups: &Captures) -> bool {
    let found = groups.get_match();
    let before = &text[text.ceil_char_boundary(found.start().saturating_sub(60))..found.start()];
    let near = &text[found.start() - before.len()..text.floor_char_boundary(found.end() + 30)];
    let is_announced = has_any(
        &words(near).join(" "),
        "phone|mobile|tel|call|cell|sms|contact|wechat|whatsapp|reach|text me|my number",
    );
    let is_amount = has_any(near, "bytes|字节|订单号|单号|编号|时间戳") || before.ends_with(['/', '#']);
    stands_alone(text, groups) && (is_announced || !is_amount && (!near.is_ascii() || groups[0].contains([' ', '-'])))
}

/// Not a piece of a version, a decimal, a UUID or a sum.
fn stands_alone(text: &str, groups: &Captures) -> bool {
    let is_glued = |mut outward: &mut dyn Iterator<Item = char>| match (&mut outward).next() {
        Some('.') => outward.next().is_some_and(|letter| letter.is_ascii_digit()),
        Some('-') => outward.take(4).filter(char::is_ascii_hexdigit).count() == 4,
        other => other.is_some_and(|letter| letter.is_ascii_alphanumeric()),
    };
    let found = groups.get_match();
    !is_glued(&mut text[..found.start()].chars().rev()) && !is_glued(&mut text[found.end()..].chars())
}

/// GB 11643: ISO 7064 MOD 11-2.
fn has_identity_check_digit(number: &str) -> bool {
    number.chars().fold(0, |sum, digit| (sum * 2 + digit.to_digit(10).unwrap_or(10)) % 11) == 1
}

fn is_card_number(number: &str) -> bool {
    let digits = number.chars().rev().filter_map(|digit| digit.to_digit(10));
    let luhn: u32 =
        digits.enumerate().map(|(at, digit)| if at % 2 == 1 { digit * 2 % 10 + digit / 5 } else { digit }).sum();
    // Numbers that start with 20 are dates, as in the names of migrations.
    luhn.is_multiple_of(10) && !number.starts_with("20")
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::capture::redact::Redactor;

    fn hide(text: &str) -> String {
        Redactor::new(&Default::default()).unwrap().hide(text).into_inner()
    }

    #[test]
    fn every_rule_hides_its_sample_and_only_once() {
        for Rule { sample: (text, expected), .. } in
            CREDENTIALS.iter().chain(&PHONE_NUMBERS).chain(&ID_AND_CARD_NUMBERS)
        {
            assert_eq!(hide(text), *expected);
            assert_eq!(hide(expected), *expected);
        }
    }

    #[test]
    fn provider_keys_are_found_between_chinese_characters() {
        let filler = "a1B2c3D4e5F6g7H8i9J0k1L2m3N4o5P6q7R8";
        let shaped = ["sk-ant-api03-", "sk-proj-", "sk-", "ghp_", "github_pat_", "xoxb-", "sk_live_", "glpat-", "hf_"];
        let mut keys: Vec<String> = shaped.iter().map(|prefix| format!("{prefix}{filler}")).collect();
        keys.push(format!("AIza{}", &filler[..35]));
        keys.push(format!("AKIA{}", filler[..16].to_uppercase()));
        keys.push(format!("eyJhbGciOiJIUzI1NiJ9.eyJzdWIiOiIxIn0.{filler}"));
        for key in keys {
            assert_eq!(hide(&format!("请用{key}调用")), "请用[REDACTED]调用");
        }
    }
}
