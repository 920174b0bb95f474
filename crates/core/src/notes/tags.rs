//! A short list of tags for each project keeps one subject from scattering over several spellings.

use crate::text::synonyms;
use crate::text::words::terms;

pub const STARTERS: [&str; 12] = [
    "api",
    "architecture",
    "auth",
    "backend",
    "database",
    "deploy",
    "docs",
    "frontend",
    "performance",
    "security",
    "style",
    "testing",
];
const MIN_LIKENESS: f64 = 0.8;

/// A synonym, in either language, or else the likest spelling.
pub fn nearest<'a>(tag: &str, listed: &'a [String], own_synonyms: &[Vec<String>]) -> Option<&'a String> {
    let own = terms(tag);
    let phrases = synonyms::for_terms(&own, own_synonyms).concat();
    let likeness = |other: &String| match terms(other) {
        theirs if !theirs.is_empty() && (theirs == own || phrases.contains(&theirs)) => 1.0,
        _ => strsim::jaro_winkler(tag, other),
    };
    let judged = listed.iter().filter(|other| *other != tag).map(|other| (likeness(other), other));
    let best = judged.max_by(|left, right| left.0.total_cmp(&right.0));
    best.filter(|(likeness, _)| *likeness >= MIN_LIKENESS).map(|(_, other)| other)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_nearest_is_a_synonym_or_a_likely_spelling() {
        let listed = STARTERS.map(String::from);
        let found =
            ["databse", "db", "前端", "tests", "zebra"].map(|tag| nearest(tag, &listed, &[]).map(String::as_str));
        assert_eq!(found, [Some("database"), Some("database"), Some("frontend"), Some("testing"), None]);
    }
}
