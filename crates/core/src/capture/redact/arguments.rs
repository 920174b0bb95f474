//! Finds secrets that only their place tells: the arguments of well-known commands and calls.

use std::ops::Range;

use super::name::{Label, names_a_secret, words};
use super::nearby;
use super::value::{Look, Value, is_of_a_name, is_prose, within};
use crate::text::cues::is_among;

const COMMAND_BYTES: usize = 600;

/// Where a command takes its secret.
enum Place {
    /// After one of these words.
    After(&'static str),
    /// Joined to this flag.
    Joined(&'static str),
    /// After one of these flags, as the second half of `user:password`.
    WithUser(&'static str),
    /// So many words after one of these.
    Later(&'static str, usize),
    /// In any argument that looks like one.
    Anywhere,
}

const COMMANDS: [(&str, Place); 18] = [
    ("mysql mysqldump mysqladmin mysqlimport mysqlsh mariadb mariadb-dump 7z 7za 7zz rar unrar", Place::Joined("-p")),
    (
        "login sshpass mongo mongosh mongodump mongorestore mongoexport mongoimport twine cqlsh cypher-shell beeline nxc unlock-keychain create-keychain",
        Place::After("-p"),
    ),
    ("sqlcmd bcp osql isql zip unzip mosquitto_pub mosquitto_sub ipmitool", Place::After("-P")),
    ("redis-cli valkey-cli keydb-cli redis-benchmark", Place::After("-a AUTH auth")),
    ("ldapsearch ldapadd ldapmodify ldapdelete ldapwhoami ldappasswd add-generic-password", Place::After("-w")),
    ("signtool", Place::After("/p")),
    ("ssh-keygen", Place::After("-N -P")),
    ("enc", Place::After("-k -K")),
    ("ConvertTo-SecureString vault AUTH", Place::Anywhere),
    ("htpasswd mosquitto_passwd wpa_passphrase", Place::Anywhere),
    ("IDENTIFIED identified", Place::After("BY by")),
    ("curl http https xh wget lftp smbclient ab", Place::WithUser("-u --user -U --proxy-user -a --auth -A")),
    ("sqlplus expdp impdp", Place::WithUser("sqlplus expdp impdp -S -s")),
    ("rabbitmqctl", Place::Later("add_user change_password", 2)),
    ("snmp-server snmpwalk snmpget", Place::After("community -c")),
    ("nmcli", Place::After("password wifi-sec.psk")),
    ("net", Place::Later("user", 2)),
    ("mc", Place::Later("set", 4)),
];
const READERS_OF_SECRETS: [&str; 8] =
    ["-stdin", "chpasswd", "sudo -S", "--with-token", "secret ", "passwd", "kinit", "--passphrase-fd"];
/// The last word of a function's name.
const CALLS: &str = "login signin auth authenticate credential credentials connect connection pdo mysqli sign verify encode \
    decode hmac fernet bind password hashpw encrypt decrypt bearer spec token secret begin";

pub fn find(text: &str) -> Vec<Range<usize>> {
    let (bytes, mut found, mut at) = (text.as_bytes(), Vec::new(), 0);
    while at < bytes.len() {
        let end = at + bytes[at..].iter().take_while(|byte| is_of_a_name(**byte)).count();
        if end > at + 1 && end < bytes.len() {
            let (name, rest) = (&text[at..end], &text[end..]);
            if rest.starts_with('(') || rest.starts_with("=(") {
                found.extend(in_call(text, name, end));
            } else if rest.starts_with(' ') {
                let places = COMMANDS.iter().filter(|(names, _)| names.contains(name) && is_among(name, names));
                found.extend(places.filter_map(|(_, place)| in_command(text, at, place)));
                found.extend((name == "login").then(|| nearby::find(text, end, Label::Password)).flatten());
                found.extend(name.eq_ignore_ascii_case("insert").then(|| inserted(text, at)).flatten());
                found.extend(matches!(name, "echo" | "printf").then(|| piped(text, at)).flatten());
            }
        }
        at = end + 1;
    }
    found.into_iter().map(|value| value.range(text)).collect()
}

/// The words of the command that starts at `at`.
fn arguments(text: &str, mut at: usize) -> Vec<Value<'_>> {
    let (limit, mut found) = (at + within(text, at, COMMAND_BYTES).len(), Vec::new());
    while at < limit && !text[at..].starts_with(['\n', '|', ';', '&']) {
        let value = Value::at(text, at).filter(|value| value.end > at);
        let step = if text[at..].starts_with("\\\n") { 2 } else { 1 };
        at = value.as_ref().map_or(text.ceil_char_boundary(at + step), |value| value.end);
        found.extend(value);
    }
    found
}

fn in_command<'t>(text: &'t str, at: usize, place: &Place) -> Option<Value<'t>> {
    let arguments = arguments(text, at);
    let after = |flags: &str, distance: usize| {
        let flag = arguments.iter().rposition(|argument| is_among(argument.text, flags))?;
        arguments.get(flag + distance).cloned()
    };
    let value = match place {
        Place::After(flags) => after(flags, 1),
        Place::Joined(flag) => {
            let joined = arguments.iter().find(|argument| argument.text.starts_with(flag))?;
            Value::at(text, joined.start + flag.len())
        }
        Place::WithUser(flags) => {
            let both = after(flags, 1).filter(|both| !both.text.contains("://"))?;
            let password = both.without(both.text.find([':', '%', ',', '/'])? + 1);
            let password = if flags.starts_with('-') {
                password
            } else {
                Value::new(password.text.split('@').next()?, password.start, true)
            };

            Some(password)
        }
        Place::Later(words, distance) => after(words, *distance).filter(|value| value.look() >= Look::Mixed),
        Place::Anywhere => arguments.iter().skip(1).take(5).rfind(|value| is_telling(value)).cloned(),
    }?;
    let is_plain = value.look() == Look::Plain && value.text.len() >= 4 && !is_prose(value.text);
    let is_example = is_among(&value.text.to_ascii_lowercase(), "password pass passwd token secret");
    ((value.look() >= Look::Mixed || is_plain && !is_example) && !value.text.starts_with('-')).then_some(value)
}

/// `INSERT INTO users (name, password) VALUES ('eve', 'SECRET')`
fn inserted(text: &str, at: usize) -> Option<Value<'_>> {
    let statement = within(text, at, COMMAND_BYTES);
    let mut lists = statement.match_indices('(').map(|(open, _)| open + 1);
    let mut columns = statement[lists.next()?..].split(')').next()?.split(',');
    let (column, row) = (columns.position(|name| Label::of(name) > Some(Label::Vague))?, lists.next()?);
    let start = row + statement[row..].split(',').take(column).map(|value| value.len() + 1).sum::<usize>();
    let value = Value::at(text, at + statement.len() - statement.get(start..)?.trim_start().len())?;
    (value.is_quoted && value.look() > Look::Harmless && !names_a_secret(value.text) && !is_prose(value.text))
        .then_some(value)
}

/// `echo SECRET | docker login --password-stdin`
fn piped(text: &str, at: usize) -> Option<Value<'_>> {
    let said = arguments(text, at).pop()?;
    let reader = within(text, said.end, COMMAND_BYTES).lines().next()?.trim_start().strip_prefix('|')?;
    let value = said.without(said.text.find(':').filter(|_| reader.contains("chpasswd")).map_or(0, |colon| colon + 1));
    (READERS_OF_SECRETS.iter().any(|sign| reader.contains(sign)) && value.look() > Look::Harmless).then_some(value)
}

/// The last literal that looks like a secret. The first argument is mostly a user or a host.
fn in_call<'t>(text: &'t str, name: &str, open: usize) -> Option<Value<'t>> {
    words(name).pop().filter(|last| is_among(last, CALLS) || name == "hmac.new")?;
    let (mut at, mut depth, mut is_first, mut found) = (open, 0, true, None);
    let limit = open + within(text, open, COMMAND_BYTES / 2).len();
    while at < limit {
        match text.as_bytes()[at] {
            b'(' | b'{' | b'[' => depth += 1,
            b')' | b'}' | b']' if depth == 1 => break,
            b')' | b'}' | b']' => depth -= 1,
            b',' => is_first = false,
            b'"' | b'\'' => {
                let value = Value::at(text, at)?;
                let is_named = text[..at].trim_end().ends_with(['=', ':', '>']);
                let is_signing = !is_first
                    && (name.starts_with("jwt.") || name.ends_with(".login"))
                    && value.look() == Look::Plain
                    && !is_prose(value.text);
                at = value.end - 1;
                if depth == 1
                    && !is_named
                    && (value.look() == Look::Random || !is_first && is_telling(&value) || is_signing)
                {
                    found = Some(value);
                }
            }
            _ => {}
        }
        at += 1;
    }
    found
}

/// Where nothing names it, a slug such as `app-2` is more likely a name.
fn is_telling(value: &Value) -> bool {
    let text = value.text;
    value.look() == Look::Random
        || value.look() == Look::Mixed && text.len() >= 8 && !text.contains(['=', '/', ':']) && !text.starts_with('-')
}
