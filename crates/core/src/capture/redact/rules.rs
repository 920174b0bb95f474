//! What counts as a secret. The `leakguard` crate knows the major providers; the rules here add what it lacks.
//!
//! Word boundaries are ASCII ones throughout, because Chinese puts no space around a key.

use std::ops::Range;
use std::sync::{LazyLock, OnceLock};

use leakguard::Kind as Leak;
use regex::{Captures, Regex};

static PROVIDERS: LazyLock<leakguard::Redactor> = LazyLock::new(|| {
    leakguard::Redactor::only(&[
        Leak::AwsAccessKey,
        Leak::AzureConnectionString,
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

/// A value after a label: in quotes, or up to the next space or delimiter.
macro_rules! labelled {
    ($($label:literal),+) => {
        concat!($($label,)+ r#"(?:"([^"\n]+)"|'([^'\n]+)'|`([^`\n]+)`|[“「‘]([^”」’\n]+)[”」’]|([!#-&(-_a-~]*[!#-&(*+\-/-9<-\\^_a-|~]))"#)
    };
}

const CREDENTIALS: [Rule; 11] = [
    Rule {
        hints: &["<private>"],
        pattern: r"(?s)(?i-u:<private>).*?(?:(?i-u:</private>)|$)",
        confirm: always,
        sample: ("a <private>b\nc</private> d <PRIVATE>e", "a [REDACTED] d [REDACTED]"),
    },
    Rule {
        hints: &["private key"],
        pattern: r"(?s)-----BEGIN [A-Z0-9 ]*PRIVATE KEY[A-Z ]*-----.*?(?:-----END [A-Z0-9 ]*-----|$)",
        confirm: always,
        sample: ("x -----BEGIN RSA PRIVATE KEY-----\nMIIE\n-----END RSA PRIVATE KEY----- y", "x [REDACTED] y"),
    },
    Rule {
        hints: &["://"],
        pattern: r"://((?:[!-.0-9;-~]*:[!-.0->@-~]+)|[A-Za-z0-9_-]{20,})@",
        confirm: always,
        sample: ("连postgres://app:p@ss@db:5432/x", "连postgres://[REDACTED]@db:5432/x"),
    },
    Rule {
        hints: &[
            "cmt_", "sk-ant", "glpat", "hf_", "npm_", "pypi-", "ltai", "akid", "sg.", "shp", "dop_", "gsk_", "xai-",
            "pplx", "whsec", "ya29", "gocspx", "hvs.", "xapp",
        ],
        pattern: concat!(
            r"(?-u:\b)(?:(?:cmt_|sk-ant-|glpat-|pypi-|xai-|pplx-|GOCSPX-|xapp-|ya29\.|hvs\.|SG\.[A-Za-z0-9_-]{16,}\.)[A-Za-z0-9_-]{16,}",
            r"|(?:hf_|npm_|gsk_|whsec_|dop_v1_|shp[a-z]{2}_)[A-Za-z0-9]{24,}|(?:LTAI|AKID)[A-Za-z0-9]{12,})"
        ),
        confirm: always,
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
        confirm: |_, groups| is_unlike_a_word(value(groups)) && !is_reference(value(groups)),
        sample: ("Authorization: Bearer a1b2c3d4e5f6", "Authorization: Bearer [REDACTED]"),
    },
    Rule {
        hints: &["pass", "pwd"],
        pattern: labelled!(r#"(?i-u:pass(?:word|wd|phrase)|[_.]pass|pwd)["']? *(?::=|=>|[:=：]) *"#),
        confirm: |_, groups| !is_reference(value(groups)) && (is_assigned(groups) || !is_prose(value(groups))),
        sample: ("DB_PASSWORD=swordfish, next", "DB_PASSWORD=[REDACTED], next"),
    },
    Rule {
        hints: &["secret", "token", "key", "credential"],
        pattern: labelled!(
            r"(?i-u:secret|token|credentials?|(?:api|app|access|secret|private|auth|signing|encryption|license|master)[ _-]?key)",
            r#"["']? *(?::=|=>|[:=：]| is | 是|是) *"#
        ),
        confirm: |_, groups| {
            value(groups).len() >= 6 && is_unlike_a_word(value(groups)) && !is_reference(value(groups))
        },
        sample: (r#"{"client_secret": "9f8e7d6c5b4a"}"#, r#"{"client_secret": "[REDACTED]"}"#),
    },
    Rule {
        hints: &["pass"],
        pattern: labelled!(
            r"(?i-u:\b(?:password|passphrase|passcode)(?: (?:for|of|to|on)(?: [a-z0-9_.@-]+){1,4}?)?",
            r" (?:is|was|to)(?: now)?:?) +"
        ),
        confirm: |text, groups| !is_reference(value(groups)) && is_spoken_password(text, groups),
        sample: ("my password is swordfish.", "my password is [REDACTED]."),
    },
    Rule {
        hints: &["password "],
        pattern: labelled!(r"(?i-u:\bpassword) +"),
        confirm: |_, groups| value(groups).contains(|letter: char| letter.is_ascii_digit()) && value(groups).len() >= 6,
        sample: ("mysql --password hunter22 app", "mysql --password [REDACTED] app"),
    },
    Rule {
        hints: &["密码", "密钥", "秘钥", "口令", "令牌", "私钥"],
        pattern: labelled!(r"(?:密码|密钥|秘钥|口令|令牌|私钥) *(?:就?是|为|[改换设][成为]了?|设置[成为])? *[:：=]? *"),
        confirm: |_, groups| is_chinese_secret(groups),
        sample: ("数据库密码是Tr0ub4dor，别外传", "数据库密码是[REDACTED]，别外传"),
    },
];

const DIGITS: &[&str] = &["0", "1", "2", "3", "4", "5", "6", "7", "8", "9"];
/// No personal number has fewer digits.
const MIN_DIGITS: usize = 8;

const PERSONAL_NUMBERS: [Rule; 4] = [
    Rule {
        hints: &["1"],
        pattern: r"(?-u:\b)(?:(?:00)?86[ -]?)?1[3-9][0-9][ -]?[0-9]{4}[ -]?[0-9]{4}(?-u:\b)",
        confirm: stands_alone,
        sample: ("电话13800138000找我", "电话[REDACTED]找我"),
    },
    Rule {
        hints: &["+"],
        pattern: r"\+[1-9](?:[ -]?\(?[0-9]\)?){7,14}(?-u:\b)",
        confirm: stands_alone,
        sample: ("call +1 (415) 555-0132 now", "call [REDACTED] now"),
    },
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
    found.extend(PROVIDERS.find(text).iter().map(|leak| leak.start..leak.end));
    found
}

pub fn personal_numbers(text: &str) -> Vec<Range<usize>> {
    static COMPILED: [OnceLock<Regex>; PERSONAL_NUMBERS.len()] = [const { OnceLock::new() }; PERSONAL_NUMBERS.len()];
    let has_enough_digits = text.bytes().filter(u8::is_ascii_digit).nth(MIN_DIGITS - 1).is_some();
    if has_enough_digits { apply(&PERSONAL_NUMBERS, &COMPILED, text) } else { Vec::new() }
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

/// What stands before the value in the match.
fn label<'t>(groups: &Captures<'t>) -> &'t str {
    &groups.get_match().as_str()[..secret(groups).start() - groups.get_match().start()]
}

fn always(_: &str, _: &Captures) -> bool {
    true
}

fn is_quoted(groups: &Captures) -> bool {
    secret(groups).end() < groups.get_match().end()
}

fn is_assigned(groups: &Captures) -> bool {
    is_quoted(groups) || label(groups).ends_with('=')
}

fn is_unlike_a_word(value: &str) -> bool {
    let has_digit_or_sign = value.contains(|letter: char| letter.is_ascii_digit() || "!@#$%^&*+=".contains(letter));
    let capitals = value.bytes().skip(1).filter(u8::is_ascii_uppercase).count();
    has_digit_or_sign || (value.len() >= 16 && !value.contains([' ', '_', '-']) && (capitals == 0 || capitals >= 4))
}

/// Code that names a secret without holding it: a variable, a call, a type or a placeholder.
fn is_reference(value: &str) -> bool {
    const PREFIXES: &[&str] = &[
        "${",
        "$(",
        "{",
        "<",
        "=",
        "***",
        "[REDACTED",
        "process.env",
        "os.",
        "env.",
        "env(",
        "ENV[",
        "import.meta",
        "self.",
        "this.",
        "config.",
        "settings.",
        "secrets.",
        "var.",
        "req.",
        "request.",
        "args.",
        "user.",
        "form.",
        "Option<",
        "&str",
    ];
    let is_name = |name: &str| name.bytes().all(|byte| byte.is_ascii_alphabetic() || b"_.:".contains(&byte));
    let is_constant = |name: &str| is_name(name) && name == name.to_ascii_uppercase();
    PREFIXES.iter().any(|prefix| value.starts_with(prefix))
        || value.strip_prefix('$').is_some_and(is_name)
        || (value.contains('_') && is_constant(value))
        || value.split_once('(').is_some_and(|(callee, _)| is_name(callee))
}

/// Words that follow "password is" or "password:" when the talk is about passwords.
fn is_prose(value: &str) -> bool {
    const WORDS: &str = "a an the not no in on at it its too so very also only still now just being always never be that \
        this what same different wrong right correct incorrect invalid valid empty blank missing optional mandatory weak \
        strong long short old new secure insecure safe unknown visible hidden sent set reset kept shown given fine ok ready \
        required must should at least minimum min max string str text varchar null none nil true false password yes plain \
        plaintext bcrypt argon2 argon2id scrypt pbkdf2 md5 sha1 sha256 aes rsa jwt base64 hash login log access unlock \
        connect continue default secret necessary available";
    let word = value.trim_end_matches(['!', '?']).to_ascii_lowercase();
    let is_participle =
        word.bytes().all(|byte| byte.is_ascii_lowercase()) && (word.ends_with("ed") || word.ends_with("ing"));
    is_participle || WORDS.split_whitespace().any(|known| known == word.replace('-', ""))
}

fn is_spoken_password(text: &str, groups: &Captures) -> bool {
    let before = text[..groups.get_match().start()].trim_end();
    let is_owned =
        before.rsplit(' ').take(2).any(|word| word.eq_ignore_ascii_case("my") || word.eq_ignore_ascii_case("our"));
    let ends_clause = !text[groups.get_match().end()..].starts_with(' ');
    let is_stated = !label(groups).trim_end().ends_with(" to") && (is_owned || ends_clause);
    is_quoted(groups) || (!is_prose(value(groups)) && (is_unlike_a_word(value(groups)) || is_stated))
}

fn is_chinese_secret(groups: &Captures) -> bool {
    let value = value(groups);
    let is_stated = label(groups).contains(['是', '为', '成', ':', '：', '=']);
    let is_plausible = if is_stated { value.len() >= 4 } else { value.len() >= 6 && is_unlike_a_word(value) };
    is_plausible && !is_prose(value) && !is_reference(value)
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
        for Rule { sample: (text, expected), .. } in CREDENTIALS.iter().chain(&PERSONAL_NUMBERS) {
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

    #[test]
    fn values_are_hidden_however_they_are_introduced() {
        for (text, secret) in [
            ("password: swordfish", "swordfish"),
            ("password = 'two words'", "words"),
            ("The password for the staging db is Xk9#mP2v, keep it safe", "Xk9"),
            ("I changed the password to S3cret!", "S3cret"),
            ("the wifi password is swordfish", "swordfish"),
            ("AWS_SECRET_ACCESS_KEY=wJalrXUtnFEMI/K7MDENG/bPxRfiCY", "K7MDENG"),
            ("my api key is 4f9a8b7c6d", "4f9a"),
            ("密钥：abcdefgh", "abcdefgh"),
            ("账号 admin 密码 123456", "123456"),
            ("密码是“芝麻开门”", "芝麻"),
            ("redis://:s3cret@cache", "s3cret"),
            ("+86 138 0013 8000", "0013"),
            ("卡号6212345678901232", "6212"),
        ] {
            assert!(!hide(text).contains(secret), "{}", hide(text));
        }
    }

    #[test]
    fn look_alikes_are_kept() {
        for text in [
            "commit 3f786850e387550fdab836ed7e6dc881de23001b",
            "550e8400-e29b-41d4-a716-13800138000a 550e8400-e29b-41d4-a716-446655440000",
            "at 1798211158 or 1798211158105 or 1798211158105123, v1.13800138000",
            "version 10.15.7 on http://localhost:8080/a@b and git@example.com:a/b.git",
            "2026-02-10T12:00:00+08:00 20260210120005_add_users",
            "apiKey = process.env.API_KEY; password=${DB_PASSWORD}; token: string; password: String",
            "the password field; the password is hashed with bcrypt; the password is required.",
            "max_tokens=100000, the token is expired, a bearer token, password = get_password()",
            "密码必须加盐，密码是 bcrypt 加密的，密码是必填项，令牌是 JWT，密码 8 位以上",
            "order 4111111111111112 and 110105194912310021",
            "the task-scheduler-with-a-long-name-for-jobs",
        ] {
            assert_eq!(hide(text), text);
        }
    }
}
