//! What a name, such as `DB_PASSWORD_STAGING` or `tokenUrl`, says about its value.

use crate::text::cues::is_among;

/// The weaker the name, the more its value must look like a secret.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Label {
    /// `key` or `auth`, which mostly name something else.
    Vague,
    Token,
    /// Its value may be a plain word.
    Password,
}

const MAX_BYTES: usize = 100;
/// Every label holds one of these, so most names need not be taken apart.
const HINTS: [&str; 19] = [
    "pass", "pw", "psw", "secret", "token", "key", "cred", "auth", "sess", "sid", "sig", "psk", "pin", "salt",
    "pepper", "jwt", "pat", "mnemonic", "bearer",
];
const PASSWORD_ENDINGS: &str = "password passwd passphrase passcode passwort requirepass storepass keypass masterauth sshpass \
    bindpw rootpw dbpass dbpwd userpass pwd secret";
const TOKEN_ENDINGS: &str = "token apikey appkey secretkey accesskey authkey privatekey privkey sessionid sessid \
    authorization";
const VAGUE: &str = "key keys auth cred creds credential credentials session sid sig signature salt pepper jwt pat bearer \
    secrets tokens";
const BEFORE_KEY: &str = "api app access secret private auth signing encryption license licence master account shared client \
    subscription service admin session hmac jwt aes crypto deploy write preshared unseal recovery consumer application";
/// Before the label, these make it a count, a switch or a harmless token.
const HARMLESS_BEFORE: &str = "max min num is has use uses need needs require requires required enable allow show hide forgot \
    existing public pub publishable primary foreign cache sort partition routing idempotency object storage row site host \
    page continuation cancellation cancel eos bos pad sep unk cls mask design color render hashed encrypted masked";
/// After the label, these describe the secret instead of holding it.
const DESCRIBING: &str = "file files filename path dir directory location name names id ids ref arn url uri endpoint host port \
    length len size min max minimum maximum limit count ttl timeout expiry expires expiration expire lifetime age days \
    seconds minutes hours ms at date time interval type types kind format mode method provider algorithm alg algo scheme \
    strategy policy rule rules pattern regex strength field fields label placeholder hint prompt text message msg error errors \
    title description help header param attribute attr column prefix suffix page route link form input button reset change \
    changed required enabled disabled visible valid invalid validator validation encoder hasher manager store storage service \
    class backend version env var command cmd stdin helper source issuer audience scope scopes usage index fingerprint digest \
    checksum hash rounds iterations authentication mgmt pair alias encryption cost sock mismatch zone status state rate";
const BEFORE_PASS: &str = "db database smtp imap mail email ftp sftp ssh redis mysql pg postgres mongo admin root user proxy \
    wifi mqtt ldap become sudo auth default key store login vnc";

/// In lower case, split at signs, digits and humps.
pub fn words(name: &str) -> Vec<String> {
    let (bytes, mut words) = (name.as_bytes(), Vec::<String>::new());
    for (at, byte) in bytes.iter().enumerate().filter(|(_, byte)| byte.is_ascii_alphabetic()) {
        let before = if at == 0 { b' ' } else { bytes[at - 1] };
        let is_hump = byte.is_ascii_uppercase()
            && (before.is_ascii_lowercase() || bytes.get(at + 1).is_some_and(u8::is_ascii_lowercase));
        match words.last_mut().filter(|_| before.is_ascii_alphabetic() && !is_hump) {
            Some(word) => word.push(byte.to_ascii_lowercase().into()),
            None => words.push(char::from(byte.to_ascii_lowercase()).into()),
        }
    }
    words
}

pub fn names_a_secret(text: &str) -> bool {
    let words = words(text);
    (0..words.len()).any(|at| of_word(&words, at) > Some(Label::Vague) || words[at] == "key")
}

impl Label {
    pub fn of(name: &str) -> Option<Self> {
        let lower = (name.len() <= MAX_BYTES).then(|| name.to_ascii_lowercase())?;
        if !HINTS.iter().any(|hint| lower.contains(hint)) {
            return None;
        }
        let words = words(name);
        let (at, label) = (0..words.len()).rev().find_map(|at| Some((at, of_word(&words, at)?)))?;
        let after = &words[at + 1..];
        let is_session_id = words[at] == "session" && after == ["id"];
        if at > 0 && is_among(&words[at - 1], HARMLESS_BEFORE)
            || words.starts_with(&["public".into(), "key".into()])
            || after.iter().any(|word| is_among(word, DESCRIBING))
                && (words[at].as_str(), &after[0][..]) != ("secret", "id")
            || is_session_id
        {
            return None;
        }
        // As in `PGPASS=`, where it cannot be a pass of a compiler.
        let is_variable = words[at] == "pass" && name == name.to_ascii_uppercase() && at > 0;
        Some(match after {
            [] if is_variable => Self::Password,
            [] => label,
            [id] if id == "id" => Self::Vague,
            [code] if code == "code" && words[at] == "pin" => label,
            _ if name == name.to_ascii_uppercase() => label,
            _ => label.min(Self::Token),
        })
    }
}

fn of_word(words: &[String], at: usize) -> Option<Label> {
    let (word, before) = (words[at].as_str(), at.checked_sub(1).map_or("", |at| &words[at]));
    let ends_with = |endings: &str| endings.split(' ').any(|ending| word.ends_with(ending));
    match word {
        "pass" if is_among(before, BEFORE_PASS) => Some(Label::Password),
        "pw" | "psw" | "pswd" | "pword" | "psk" | "pin" | "mnemonic" => Some(Label::Password),
        _ if word.strip_suffix("pass").is_some_and(|before| is_among(before, BEFORE_PASS)) => Some(Label::Password),
        "pass" | "passin" | "passout" => Some(Label::Token),
        "key" | "keys" if is_among(before, BEFORE_KEY) => Some(Label::Token),
        _ if ends_with(PASSWORD_ENDINGS) => Some(Label::Password),
        _ if ends_with(TOKEN_ENDINGS) => Some(Label::Token),
        _ => is_among(word, VAGUE).then_some(Label::Vague),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_is_judged_by_all_its_words() {
        for (name, label) in [
            ("DB_PASSWORD_STAGING", Some(Label::Password)),
            ("--dbPassword", Some(Label::Password)),
            ("X-API-Key", Some(Label::Token)),
            ("AZURE_OPENAI_KEY", Some(Label::Vague)),
            ("PASSWORD_MIN_LENGTH", None),
            ("max_token", None),
            ("author", None),
        ] {
            assert_eq!(Label::of(name), label, "{name}");
        }
    }
}
