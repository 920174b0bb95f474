//! The files and folders that a note names.

use crate::text::measure::is_cjk;

const MAX_NAMED: usize = 16;
const MAX_EXTENSION_BYTES: usize = 10;
const BARE_NAMES: [&str; 6] = ["Makefile", "Dockerfile", "Jenkinsfile", "Gemfile", "Justfile", "Procfile"];
const NOT_EXTENSIONS: [&str; 8] = ["com", "org", "net", "io", "cn", "dev", "e", "g"];

/// As they are written, but for a leading `./`. A folder is known by a slash.
pub fn paths(text: &str) -> Vec<&str> {
    let is_apart = |letter: char| is_cjk(letter) || !(letter.is_alphanumeric() || "_-./*@:~".contains(letter));
    let words = text.split(is_apart).filter(|word| !word.contains("://"));
    let mut found: Vec<&str> = Vec::new();
    for word in words.filter_map(|word| word.split(':').next()) {
        let path = word.trim_start_matches("./").trim_end_matches('.');
        let has_name = path.contains(char::is_alphabetic);
        if has_name && (is_file(path) || is_folder(path)) && !found.contains(&path) && found.len() < MAX_NAMED {
            found.push(path);
        }
    }
    found
}

pub fn is_file(path: &str) -> bool {
    let name = file_name(path);
    let Some((stem, extension)) = name.rsplit_once('.') else { return BARE_NAMES.contains(&name) };
    // Node.js, Vue.js
    let is_product = name == path && extension == "js" && stem.starts_with(char::is_uppercase) && stem != "App";
    extension.starts_with(|letter: char| letter.is_ascii_lowercase())
        && extension.len() <= MAX_EXTENSION_BYTES
        && !(NOT_EXTENSIONS.contains(&extension) || is_product || path.contains('*'))
}

/// Not "CI/CD", nor "and/or".
fn is_folder(path: &str) -> bool {
    path.contains('/') && path.contains(char::is_lowercase) && !["and/or", "read/write"].contains(&path)
}

pub fn file_name(path: &str) -> &str {
    path.rsplit('/').next().unwrap_or(path)
}

/// Whether `text` names the file at `path`, in full or by its last parts.
pub fn names(text: &str, path: &str) -> bool {
    let is_end = |named: &&str| path.strip_suffix(named).is_some_and(|rest| rest.is_empty() || rest.ends_with('/'));
    paths(text).iter().any(is_end)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn paths_are_told_from_other_dotted_words() {
        let text =
            "不要改src/legacy/和 ./db.rs:12, `.env` or the Makefile, e.g. on Node.js 1.2 in CI/CD at https://a.b/c.md.";
        assert_eq!(paths(text), ["src/legacy/", "db.rs", ".env", "Makefile"]);
        assert!(names("pay/db.rs is generated", "/repo/src/pay/db.rs"));
        assert!(!names("pay/db.rs is generated", "/repo/src/repay/db.rs"));
    }
}
