//! Finds values that stand behind a telling name, in code, settings, headers, flags and markup.

use std::ops::Range;

use super::name::{Label, names_a_secret, words};
use super::nearby;
use super::value::{Look, Value, is_of_a_name, is_prose, within};
use crate::text::cues::is_among;

const NEAR_BYTES: usize = 160;
const SCHEMES: [&str; 10] =
    ["bearer ", "basic ", "token ", "apikey ", "api-key ", "bot ", "ssws ", "base64:", "pass:", "<![cdata["];
/// The name of the field that holds the value, where another holds the name.
const VALUE_FIELDS: &str = "value default body string val";
const FALLBACKS: [&str; 6] = ["||", "??", " or ", "?:", "unwrap_or(", "orElse("];

/// What stands between a name and its value.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Link {
    /// `NAME=value`, or the content of an element, which is never code.
    Literal,
    /// `name = value` or `name: value`.
    Assignment,
    /// A space, a comma or a line break, which may be no link at all.
    Loose,
}

pub fn find(text: &str) -> Vec<Range<usize>> {
    let (bytes, mut found, mut at) = (text.as_bytes(), Vec::new(), 0);
    while at < bytes.len() {
        let end = at + bytes[at..].iter().take_while(|byte| is_of_a_name(**byte)).count();
        let secret = (end > at).then(|| Named::new(text, at..end)).flatten().and_then(|named| named.secret());
        at = secret.as_ref().map_or(end + 1, |secret| secret.end);
        found.extend(secret);
    }
    found
}

struct Named<'t> {
    text: &'t str,
    name: &'t str,
    /// The rest of its line before it.
    before: &'t str,
    end: usize,
    label: Label,
}

impl<'t> Named<'t> {
    fn new(text: &'t str, at: Range<usize>) -> Option<Self> {
        // Logs fill the room up to a value with dots.
        let name = text[at.clone()].split("..").next()?;
        let at = at.start..at.start + name.len();
        let mut label = Label::of(name).filter(|_| !name.ends_with('.'))?;
        let before =
            text[text.ceil_char_boundary(at.start.saturating_sub(NEAR_BYTES))..at.start].rsplit('\n').next()?;
        // As in "API key: …" and "public key: …".
        if let Some(word) = before.strip_suffix(' ').and_then(|before| before.rsplit(' ').next())
            && (name.eq_ignore_ascii_case("key")
                || name.eq_ignore_ascii_case("token") && is_among(&word.to_ascii_lowercase(), "design color page"))
        {
            label = Label::of(&format!("{word} {name}"))?;
        }
        (!before.ends_with('/') || label > Label::Vague).then_some(Self { text, name, before, end: at.end, label })
    }

    fn secret(&self) -> Option<Range<usize>> {
        let closed = self.skip(self.end, "\\\"'`]*");
        let mut at = self.skip(closed, " \t");
        // An element's attributes, or the number of one key among several.
        let near = self.line_from(at);
        let attributes = near.find('>').filter(|end| {
            self.before.rsplit(' ').next().is_some_and(|tag| tag.contains('<')) && near[..*end].ends_with('"')
        });
        at += attributes.or(near.find(':').filter(|end| near[..*end].parse::<u8>().is_ok())).unwrap_or(0);
        // The default that a program offers when it asks.
        if let Some((offer, _)) = within(self.text, at, 24).split_once([']', ')']).filter(|(offer, rest)| {
            offer.starts_with(['[', '(']) && rest.trim_start().starts_with([':', '=']) && !offer.contains(['"', '\''])
        }) {
            at = self.skip(at + offer.len() + 1, " ");
        }
        let rest = within(self.text, at, NEAR_BYTES);
        let signs =
            [":=", "=>", "===", "!==", "==", "!=", "?=", "||=", "::", ":-", "=", ":", "：", "＝", "|", ",", "(", ">"];
        let sign = signs.into_iter().find(|sign| rest.starts_with(sign)).unwrap_or_default();
        let start = self.skip(at + sign.len(), " \t");
        let direct = match sign {
            "::" => None,
            "=" if start == self.end + 1 && !self.before.contains('(') => self.assigned(start, Link::Literal),
            ":-" => self.take(start, Link::Literal),
            ":" | "：" => self.typed(start).or_else(|| self.assigned(self.after_bold(start), Link::Assignment)),
            "=" | "＝" | ":=" | "=>" | "?=" | "||=" => self.assigned(start, Link::Assignment),
            ">" if self.before.contains('<') => self
                .take(self.skip(start, " \t\r\n"), Link::Literal)
                .filter(|found| self.text[found.end..].trim_start().starts_with(['<', ']'])),
            "|" if self.before.contains('|') => self.take(start, Link::Loose).or_else(|| self.in_column(at)),
            "" if start > closed => {
                self.typed(start).or_else(|| self.after_space(start)).or_else(|| self.under_heading(start))
            }
            "" | "|" | ">" => None,
            "," if closed == self.end => None,
            _ => self.quoted(start, Link::Loose),
        };
        let is_label = self.label > Label::Vague || self.name.to_ascii_lowercase().contains("cred");
        let near = || nearby::find(self.text, self.end, self.label_nearby()).filter(|_| is_label);
        direct.or_else(|| self.in_next_field(closed)).or_else(|| near().map(|value| value.range(self.text)))
    }

    fn label_nearby(&self) -> Label {
        let name = self.name.to_ascii_lowercase();
        if name.contains("cred") || name.ends_with("pass") { Label::Password } else { self.label }
    }

    fn skip(&self, at: usize, signs: &str) -> usize {
        at + within(self.text, at, NEAR_BYTES).bytes().take_while(|byte| signs.as_bytes().contains(byte)).count()
    }

    fn after_bold(&self, at: usize) -> usize {
        if self.before.contains("**") && self.text[at..].starts_with("** ") { self.skip(at + 2, " ") } else { at }
    }

    fn line_from(&self, at: usize) -> &'t str {
        within(self.text, at, NEAR_BYTES).split(['\r', '\n']).next().unwrap_or_default()
    }

    /// `password: str = "…"`, and Go's `password string = "…"`.
    fn typed(&self, at: usize) -> Option<Range<usize>> {
        let (kind, _) = self.line_from(at).split_once('=')?;
        let is_property = kind.starts_with("{ get");
        let is_type = is_property
            || kind.len() < 32 && kind.split_whitespace().count() <= 3 && !kind.contains([',', ';', '"', ')', '{']);
        self.quoted(self.skip(at + kind.len() + 1, " "), Link::Assignment).filter(|_| is_type && kind.ends_with(' '))
    }

    fn assigned(&self, at: usize, link: Link) -> Option<Range<usize>> {
        let line = self.line_from(at);
        if line.trim_matches(['>', '|', '-', '*', '\\', ' ', '(', '[', '"']).is_empty() {
            return self.on_next_line(at + line.len());
        }
        // Braces hold a value in JSX, C++ and ODBC.
        let braced = line
            .strip_prefix('{')
            .and_then(|rest| rest.split_once('}'))
            .map(|(inner, _)| Value::new(inner, at + 1, true));
        if let Some(inner) = braced.filter(|inner| link == Link::Literal && nearby::is_made_up(inner.text)) {
            return Some(inner.range(self.text));
        }
        self.take(at, link).or_else(|| {
            // A default, or a literal in a wrapper such as `SecretStr("…")`.
            let fallback = FALLBACKS.iter().find_map(|sign| Some(line.find(sign)? + sign.len()));
            let is_wrapper = |(callee, _): &(&str, &str)| {
                words(callee)
                    .last()
                    .is_some_and(|last| is_among(last, "str string from new byte bytes of some secret encode"))
            };
            let wrapped = line.split_once('(').filter(is_wrapper).map(|(callee, _)| callee.len() + 1);
            self.quoted(self.skip(at + fallback.or(wrapped)?, " "), Link::Loose)
        })
    }

    fn on_next_line(&self, at: usize) -> Option<Range<usize>> {
        let mut at = self.skip(at, " \t\r\n");
        if self.text[at..].starts_with("```") {
            at = self.skip(at + self.line_from(at).len(), " \t\r\n");
        }
        at += if self.text[at..].starts_with("- ") { 2 } else { 0 };
        let value = Value::at(self.text, at)?;
        let is_field = value.text.trim_end_matches('=').contains(['=', ':'])
            || value.text.ends_with('=') && value.look() < Look::Random;
        let is_alone = self.line_from(value.end).trim_matches([' ', ',', ';']).is_empty();
        self.take(at, Link::Loose).filter(|_| is_alone && !is_field)
    }

    /// In the first row of a Markdown table, below the heading that ends at `at`.
    fn in_column(&self, at: usize) -> Option<Range<usize>> {
        let row = within(self.text, at, 4 * NEAR_BYTES).match_indices('\n').nth(1)?.0 + at + 1;
        let (cell, _) = self.line_from(row).match_indices('|').nth(self.before.matches('|').count() - 1)?;
        self.take(self.skip(row + cell + 1, " "), Link::Loose).filter(|_| self.text[at..row].contains("--"))
    }

    /// "Password for the admin:", with the value on the next line.
    fn under_heading(&self, at: usize) -> Option<Range<usize>> {
        let line = self.line_from(at);
        self.on_next_line(at + line.len())
            .filter(|_| self.label > Label::Vague && line.trim_end().ends_with([':', '：']))
    }

    fn after_space(&self, at: usize) -> Option<Range<usize>> {
        let is_flag = self.name.starts_with('-');
        let is_setting = self.before.trim().is_empty() && self.name.len() > "password".len()
            || ["ENV ", "#define ", "set ", "setx ", "setenv "].iter().any(|word| self.before.ends_with(word));
        let value = Value::at(self.text, at)?;
        let is_last = self.line_from(value.end).trim_matches([' ', ';']).is_empty();
        match () {
            () if value.text.starts_with(['-', ':'])
                || value.text.starts_with("id=")
                || self.name.ends_with("keys")
                || self.before.ends_with(['$', '/']) =>
            {
                None
            }
            () if is_flag || is_setting && is_last || self.name == "PASSWORD" && value.is_quoted => {
                self.take(at, Link::Assignment)
            }
            // As in `kubectl get secret shop-db2`, or a sentence.
            () if value.look() < Look::Random
                && !words(self.name).iter().any(|word| word.contains("pass") || word.contains("pw")) =>
            {
                None
            }
            () if self.name == "auth" && value.text.contains(':') => self.take(at, Link::Assignment),
            () if self.label == Label::Vague || self.label == Label::Token && value.look() < Look::Random => None,
            () if value.look() < Look::Random && value.text.contains('=') => None,
            () => self.take(at, Link::Loose),
        }
    }

    /// `name: DB_PASSWORD` with `value: …`, and the like in XML, JSON and flags.
    fn in_next_field(&self, at: usize) -> Option<Range<usize>> {
        let mut at = at;
        for _ in 0..4 {
            let near = within(self.text, at, NEAR_BYTES / 2);
            let start = at + near.find(|letter: char| letter.is_alphanumeric())?;
            let length = within(self.text, start, 32).bytes().take_while(u8::is_ascii_alphabetic).count();
            let field = words(&self.text[start..start + length]).pop()?;
            let is_type = self.text[at..start].trim() == "=";
            at = start + length;
            if is_among(&field, VALUE_FIELDS) && !is_type {
                let sign = self.skip(self.skip(at, "\\\"'"), " ");
                let is_flag = self.text[..start].ends_with('-');
                let is_linked = self.text[sign..].starts_with([':', '=', '>']);
                let link = if field == "value" { Link::Assignment } else { Link::Loose };
                return self.take(self.skip(sign + usize::from(is_linked), " "), link).filter(|_| is_linked || is_flag);
            } else if !is_type && !is_among(&field, "key name type") {
                return None;
            }
        }
        None
    }

    fn quoted(&self, at: usize, link: Link) -> Option<Range<usize>> {
        Value::at(self.text, at)
            .filter(|value| value.is_quoted && !self.text[at..].starts_with('`'))
            .and_then(|_| self.take(at, link))
    }

    fn take(&self, at: usize, link: Link) -> Option<Range<usize>> {
        let mut value = Value::at(self.text, at)?;
        let start = within(self.text, value.start, 12).to_ascii_lowercase();
        let scheme = SCHEMES.iter().find(|scheme| start.starts_with(**scheme));
        if let Some(scheme) = scheme {
            value = Value::at(self.text, value.start + scheme.len())?;
        }
        let length = value.text.len();
        let is_secret = match (value.look(), self.label) {
            (Look::Harmless, _) => false,
            (Look::Random, Label::Vague) => !is_uuid(value.text) || words(self.name).len() > 1,
            (Look::Random, _) => true,
            (Look::Mixed, Label::Vague) => link != Link::Loose && length >= 8 && self.is_sure_of_mixed(&value),
            (Look::Mixed, Label::Token) => length >= if link == Link::Loose { 8 } else { 6 },
            (Look::Mixed, Label::Password) => length >= if link == Link::Loose { 6 } else { 3 },
            (Look::Plain, _) if link == Link::Loose || scheme.is_some() => {
                self.label == Label::Password && length >= 6 && value.text.bytes().all(|byte| byte.is_ascii_digit())
            }
            (Look::Plain, Label::Password) => self.is_password(&value, link),
            (Look::Plain, Label::Token) => {
                length >= 16 && value.text.bytes().all(|byte| byte.is_ascii_lowercase() || byte.is_ascii_digit())
            }
            (Look::Plain, Label::Vague) => false,
        };
        is_secret.then(|| value.range(self.text))
    }

    /// `AUTH=user:Pass1` and `MAPS_KEY=a8Xk20dLq`, but not `key=user42`.
    fn is_sure_of_mixed(&self, value: &Value) -> bool {
        let has_both_cases = nearby::has_both_cases(value.text);
        let is_key = words(self.name).last().is_some_and(|last| last.starts_with("key") || last.starts_with("s"));
        nearby::is_made_up(value.text) && value.text.contains(['!', '@', '#'])
            || !is_key && (has_both_cases || value.text.contains(':'))
            || (has_both_cases || self.name.ends_with("_KEY"))
                && words(self.name).len() > 1
                && !value.text.contains([':', '/', '.', '_', '-'])
    }

    /// Whether plain words are the password, rather than a variable, a type or a sentence about it.
    fn is_password(&self, value: &Value, link: Link) -> bool {
        let (text, after) = (value.text, self.line_from(value.end).trim());
        let is_variable = self.name == self.name.to_ascii_uppercase();
        if text.bytes().all(|byte| byte.is_ascii_digit()) {
            return text.len() >= 4;
        }
        // A pin is mostly a chip's or a version's, and a secret of Kubernetes has a name.
        if text.len() < 4 || is_prose(text) || words(self.name).contains(&"pin".into()) {
            return false;
        }
        let names_itself = names_a_secret(text)
            && !(is_variable && words(text).len() <= 2 && text != text.to_ascii_uppercase() && text != "password");
        if value.is_quoted {
            let is_message = text.starts_with(char::is_uppercase) && !text.contains(char::is_numeric)
                || text.split(' ').filter(|word| is_prose(word)).count() * 3 > text.split(' ').count();
            let is_sentence =
                text.contains(' ') && is_message && !is_variable && !self.name.to_ascii_lowercase().ends_with("phrase");
            return !names_itself && !is_sentence && text.is_ascii();
        }
        let is_word = words(text).len() == 1 && !text.contains('_')
            || text.contains('-') && !self.name.to_ascii_lowercase().ends_with("secret");
        let is_code = after.starts_with([')', '}', '(', '=', '|', '?', '+'])
            || matches!(after, "," | ";")
            || self.before.contains(['(', '{', '.']) && after.starts_with(',');
        match link {
            _ if names_itself => false,
            Link::Literal => is_variable || !is_code || after == ";" || after.starts_with('}'),
            _ => {
                is_word
                    && !is_code
                    && (after.is_empty()
                        || after.starts_with(['#', '-', '.', ',', '/', '"', '\''])
                        || self.name.starts_with('-'))
            }
        }
    }
}

fn is_uuid(text: &str) -> bool {
    text.split('-').map(str::len).eq([8, 4, 4, 4, 12])
}
