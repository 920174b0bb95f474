//! Hides secrets. The store accepts only [`Redacted`] values, and only this module can make one.

mod arguments;
mod known;
mod labelled;
mod name;
mod nearby;
mod prose;
mod shapes;
mod value;

use std::ops::{Deref, Range};
use std::sync::{PoisonError, RwLock};

use regex::Regex;
use serde_json::Value;

use crate::memory::Memory;
use crate::settings::{RedactionMode, RedactionSettings};
use known::Known;
pub use known::{Fingerprint, Secret};

/// What stands in place of a secret.
pub const HIDDEN: &str = "[REDACTED]";
/// A shorter value would also match innocent text when it is looked for in an answer.
const MIN_ECHO_BYTES: usize = 5;
const MAX_ECHOES: usize = 64;
const START_BYTES: usize = 8192;

/// A value that has been through redaction.
#[derive(Debug, Clone, PartialEq)]
pub struct Redacted<T>(T);

impl<T> Deref for Redacted<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.0
    }
}

impl<T> Redacted<T> {
    pub fn into_inner(self) -> T {
        self.0
    }
}

impl Redacted<Memory> {
    /// For an id that derives from the redacted text, and so gives no handle on the secret.
    pub fn identify(&mut self, id: String) {
        self.0.id = id;
    }
}

impl Redacted<String> {
    /// Clipping comes after redaction, because a secret that is cut in two is no longer recognised.
    pub fn clipped(&self, width: usize) -> Self {
        Self(crate::text::measure::clip(&self.0, width))
    }
}

#[derive(Debug, thiserror::Error)]
#[error("the redaction pattern `{pattern}` is not a valid regular expression: {cause}")]
pub struct BadPattern {
    pattern: String,
    cause: regex::Error,
}

pub struct Redactor {
    mode: RedactionMode,
    keeps_phone_numbers: bool,
    own_patterns: Vec<Regex>,
    known: RwLock<Known>,
}

impl Redactor {
    pub fn new(settings: &RedactionSettings) -> Result<Self, BadPattern> {
        let compile =
            |pattern: &String| Regex::new(pattern).map_err(|cause| BadPattern { pattern: pattern.clone(), cause });
        Ok(Self {
            mode: settings.mode,
            keeps_phone_numbers: settings.keep_phone_numbers,
            own_patterns: settings.patterns.iter().map(compile).collect::<Result<_, _>>()?,
            known: RwLock::default(),
        })
    }

    /// From now on, these secrets are hidden wherever they stand.
    pub fn know(&self, secrets: impl IntoIterator<Item = Fingerprint>) {
        *self.known.write().unwrap_or_else(PoisonError::into_inner) = Known::of(secrets);
    }

    /// Those that are worth knowing again.
    pub fn secrets_in(&self, text: &str) -> Vec<Secret> {
        let secret = |at: Range<usize>| {
            let secret = shapes::without_private_tags(&text[at.clone()]);
            let is_in_url = text[..at.start].ends_with("://");
            Secret::of(secret.split_once(':').filter(|_| is_in_url).map_or(secret, |(_, password)| password), text)
        };
        credentials(text).into_iter().take(MAX_ECHOES).filter_map(secret).collect()
    }

    /// Hides secrets whatever the mode: for text that is not a message, such as an error.
    pub fn hide(&self, text: &str) -> Redacted<String> {
        Redacted(replace(text, self.secrets(text)))
    }

    /// `None` if the message holds a secret and the user wants such messages skipped.
    pub fn message(&self, text: &str) -> Option<Redacted<String>> {
        self.apply(text, self.secrets(text))
    }

    /// As [`Redactor::message`], but a long message is cut, which keeps this quick.
    pub fn message_start(&self, text: &str) -> Option<Redacted<String>> {
        if self.mode == RedactionMode::Skip || text.len() <= START_BYTES {
            return self.message(text);
        }
        // The cut may have broken a secret, so the last word goes too.
        let start = &text[..text.floor_char_boundary(START_BYTES)];
        self.message(start.trim_end_matches(|letter: char| letter.is_ascii_graphic()))
    }

    /// As [`Redactor::message`], and it also hides the question's secrets where the answer repeats them bare.
    pub fn answer(&self, text: &str, question: &str) -> Option<Redacted<String>> {
        let mut secrets = self.secrets(text);
        let known = self.secrets(question).into_iter().map(|secret| shapes::without_private_tags(&question[secret]));
        for value in known.filter(|value| value.len() >= MIN_ECHO_BYTES).take(MAX_ECHOES) {
            secrets.extend(text.match_indices(value).map(|(at, _)| at..at + value.len()));
        }
        self.apply(text, secrets)
    }

    /// As [`Redactor::message`], for a memory's content and its labels.
    pub fn memory(&self, mut memory: Memory) -> Option<Redacted<Memory>> {
        memory.content = self.message(&memory.content)?.0;
        Some(self.labels_hidden(memory))
    }

    /// As [`Redactor::hide`]: for a memory that is stored already, and must not vanish when it is changed.
    pub fn stored_memory(&self, mut memory: Memory) -> Redacted<Memory> {
        memory.content = self.hide(&memory.content).0;
        self.labels_hidden(memory)
    }

    fn labels_hidden(&self, mut memory: Memory) -> Redacted<Memory> {
        // A tag is in lower case by now, and the user's pattern may not be.
        memory.tags.retain(|tag| {
            !self.own_patterns.iter().any(|pattern| !pattern.is_match(tag) && pattern.is_match(&tag.to_uppercase()))
        });
        let optional =
            [&mut memory.quote, &mut memory.speaker, &mut memory.topic, &mut memory.branch].into_iter().flatten();
        let lists = [&mut memory.tags, &mut memory.paths, &mut memory.guard_paths, &mut memory.guard_commands];
        for label in optional.chain(lists.into_iter().flatten()).chain([&mut memory.source]) {
            *label = self.hide(label).0;
        }
        // These are keys, which must come back as they were given even if they look like a phone number.
        for key in [&mut memory.reference, &mut memory.conversation].into_iter().flatten() {
            *key = replace(key, credentials(key));
        }
        memory.metadata.iter_mut().for_each(|(name, value)| self.hide_in_metadata(name, value));
        Redacted(memory)
    }

    /// A program filters on these values, so only credentials and the user's own patterns are hidden in them.
    fn hide_in_metadata(&self, name: &str, value: &mut Value) {
        match value {
            Value::String(text) => {
                // The name may be all that shows the value to be a secret.
                let (line, start) = (format!("{name}: {text}"), name.len() + 2);
                let found = credentials(&line).into_iter().filter(|secret| secret.end > start);
                let found = found.map(|secret| secret.start.saturating_sub(start)..secret.end - start);
                *text = replace(text, found.chain(self.own_matches(text)).collect());
            }
            Value::Array(items) => items.iter_mut().for_each(|item| self.hide_in_metadata(name, item)),
            Value::Object(fields) => fields.iter_mut().for_each(|(name, field)| self.hide_in_metadata(name, field)),
            _ => {}
        }
    }

    fn own_matches(&self, text: &str) -> Vec<Range<usize>> {
        let matches = self.own_patterns.iter().flat_map(|pattern| pattern.captures_iter(text));
        matches.map(|groups| groups.get(1).unwrap_or(groups.get_match()).range()).filter(|at| !at.is_empty()).collect()
    }

    fn apply(&self, text: &str, secrets: Vec<Range<usize>>) -> Option<Redacted<String>> {
        (secrets.is_empty() || self.mode == RedactionMode::Hide).then(|| Redacted(replace(text, secrets)))
    }

    fn secrets(&self, text: &str) -> Vec<Range<usize>> {
        let mut found = credentials(text);
        found.extend(shapes::personal_numbers(text, !self.keeps_phone_numbers));
        found.extend(self.known.read().unwrap_or_else(PoisonError::into_inner).find(text));
        found.extend(self.own_matches(text));
        // What is hidden already is no secret, so redacting twice changes nothing.
        let hidden: Vec<usize> = text.match_indices(HIDDEN).map(|(at, _)| at).collect();
        found.retain(|secret| {
            let last_before = hidden[..hidden.partition_point(|at| *at <= secret.start)].last();
            !secret.is_empty() && last_before.is_none_or(|at| secret.end > at + HIDDEN.len())
        });
        found
    }
}

fn credentials(text: &str) -> Vec<Range<usize>> {
    [shapes::credentials, labelled::find, arguments::find, prose::find].iter().flat_map(|find| find(text)).collect()
}

fn replace(text: &str, mut secrets: Vec<Range<usize>>) -> String {
    secrets.sort_by_key(|secret| secret.start);
    let (mut result, mut copied) = (String::with_capacity(text.len()), 0);
    for secret in secrets {
        if secret.start > copied || result.is_empty() {
            result.push_str(&text[copied..secret.start]);
            result.push_str(HIDDEN);
        }
        copied = copied.max(secret.end);
    }
    result + &text[copied..]
}

#[cfg(test)]
mod tests {
    use super::*;

    fn redactor(mode: RedactionMode, patterns: &[&str]) -> Redactor {
        Redactor::new(&RedactionSettings {
            mode,
            patterns: patterns.iter().map(|p| p.to_string()).collect(),
            ..Default::default()
        })
        .unwrap()
    }

    #[test]
    fn skip_mode_drops_only_messages_with_a_secret() {
        let redactor = redactor(RedactionMode::Skip, &[]);
        assert_eq!(redactor.message("password=hunter2"), None);
        assert!(redactor.message("password=[REDACTED] is old news").is_some());
    }

    #[test]
    fn own_patterns_hide_their_group_or_their_match() {
        let redactor = redactor(RedactionMode::Hide, &[r"ACME-\d+", r"badge (\w+)", "x*"]);
        assert_eq!(*redactor.hide("ACME-42 has badge Q7"), "[REDACTED] has badge [REDACTED]");
    }

    #[test]
    fn an_answer_cannot_repeat_the_secret() {
        let question = "my password is hunter2 and <private>Project Orion</private>";
        let answer = redactor(RedactionMode::Hide, &[]).answer("Trying hunter2 for Project Orion.", question);
        assert_eq!(*answer.unwrap(), "Trying [REDACTED] for [REDACTED].");
    }

    #[test]
    fn a_key_is_hidden_in_any_prose_and_hiding_twice_changes_nothing() {
        let (redactor, prose) =
            (redactor(RedactionMode::Hide, &[]), "([a-z]{1,8}|[密码是好，。]|[ \n=:\"(]|password){0,20}");
        proptest::proptest!(crate::seeded(), |(before in prose, secret in "[A-Za-z0-9]{36}", gap in "[ 好\n\"]", after in prose)| {
            let hidden = redactor.hide(&format!("{before}{gap}ghp_{secret}{gap}{after}"));
            assert!(!hidden.contains(&secret), "{}", *hidden);
            assert_eq!(redactor.hide(&hidden), hidden);
        });
    }

    fn hide(text: &str) -> String {
        redactor(RedactionMode::Hide, &[]).hide(text).into_inner()
    }

    #[test]
    fn a_value_is_hidden_in_each_everyday_syntax() {
        for form in [
            "SECRET_KEY_BASE=§",
            "DB_PW=§",
            "AccountName=a;AccountKey=§;EndpointSuffix=b",
            "export CLAUDE_MEM_KEY=§",
            "DB_PASSWORD=Xk(§",
            "DB_PASSWORD: ${DB_PASSWORD:-§}",
            "Staging password:\n§",
            "**Password:** §",
            "- name: DB_PASSWORD\n  value: §",
            r#""{\"password\":\"§\"}""#,
            "<password>§</password>",
            "define('DB_PASSWORD', '§');",
            r#"const apiKey: string = "§";"#,
            "ENV API_TOKEN §",
            "postgres://app:ab/§@db.example:5432/x",
            "curl -u admin:§ x",
            "curl -H 'Authorization: Token §' x",
            "Cookie: sessionid=§",
            "mysql -u root -p§ app",
            "tool --api-key §",
            "AWS Secret Access Key [None]: §",
            "CREATE USER bob IDENTIFIED BY '§';",
            "echo § | docker login --password-stdin",
            r#"smtp.login("bob", "§")"#,
            "Use § as the password",
            "初始密码（§）",
        ] {
            for secret in ["tr0ub4dor77", "5baf3e2f034fe5ab920e2f12eaabcbb1"] {
                assert!(!hide(&form.replace('§', secret)).contains(secret), "{form}");
            }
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
            "https://example.com/o/r/actions/runs/13524687912/job/1 stops at 17179869184 bytes",
            "docker run -v $PWD:/app img; const token = tokens[0]; connect(user=user, password=password)",
            "PASSWORD_MIN_LENGTH=12 JWT_SECRET_FILE=/run/secrets/jwt render_pass: RenderPass,",
            "grep -- '-----BEGIN PRIVATE KEY-----' . and then explain the ledger",
            "fn check(password: &str); design token: color-primary-500. The password is argon2id-hashed before storage.",
            "How does the <private> tag work? And what does `<private>` hide?",
        ] {
            assert_eq!(hide(text), text);
        }
    }
}
