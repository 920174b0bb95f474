//! Clauses of real prompts, with their labels. The prompts are not part of this repository: see `training/README.md`.

use std::collections::{HashMap, HashSet};
use std::error::Error;
use std::fs;
use std::path::Path;

use claude_mem_core::capture::own_words;
use claude_mem_core::conversation::Markup;
use claude_mem_core::notes::extract;
use serde_json::Value;

/// Recall is measured on this history, so nothing is fitted on it.
const MEASURED_ON: &str = "newslook";
/// Of a clause's labels, the first of these counts.
const LASTING: [&str; 3] = ["stated", "rule", "decision"];

/// Each is a label and a text, but for the histories `without`.
pub fn clauses(prompts: &Path, labels: &Path, without: &[&str]) -> Result<Vec<(String, String)>, Box<dyn Error>> {
    let (own_labels, statements) = (fs::read_to_string(labels)?, rows(&prompts.join("statements.jsonl"))?);
    let own_labels: Vec<Vec<&str>> = own_labels.lines().map(|line| line.split('\t').collect()).collect();
    let mut files: Vec<_> =
        fs::read_dir(prompts.join("histories"))?.map(|entry| Ok(entry?.path())).collect::<std::io::Result<_>>()?;
    files.sort();
    let mut found = Vec::new();
    for file in files {
        let (history, mut seen) = (file.file_stem().and_then(|name| name.to_str()).unwrap_or_default(), HashSet::new());
        if history == MEASURED_ON || without.contains(&history) {
            continue;
        }
        for turn in rows(&file)? {
            let (prompt, mut spans) = (&turn["user"], Vec::new());
            for row in own_labels.iter().filter(|row| row[0] == history && row[1] == turn["id"]) {
                spans
                    .push((row[2], prompt.get(row[3].parse()?..row[4].parse()?).ok_or("a label is outside its turn")?));
            }
            let given = statements.iter().filter(|row| row["history"] == history && row["turn"] == turn["id"]);
            spans.extend(given.map(|row| (row["label"].as_str(), row["text"].as_str())));
            for sentence in own_words::sentences_and_arguments(prompt, &Markup::default()) {
                for text in extract::candidates(&sentence).into_iter().map(|part| &sentence[part]) {
                    let label = label(text, &spans).filter(|_| seen.insert(text.to_owned()));
                    found.extend(label.map(|label| (label.to_owned(), text.to_owned())));
                }
            }
        }
    }
    Ok(found)
}

/// `None` for a clause that is in doubt, or that is only partly a rule.
fn label<'a>(clause: &str, spans: &[(&'a str, &str)]) -> Option<&'a str> {
    let letters =
        |text: &str| text.to_lowercase().chars().filter(|letter| letter.is_alphanumeric()).collect::<String>();
    let clause = letters(clause);
    let mut touching: Vec<(&str, String)> = spans.iter().map(|(label, text)| (*label, letters(text))).collect();
    touching.retain(|(label, span)| *label != "task" && (span.contains(&clause) || clause.contains(span)));
    let is_most_of = |span: &String| {
        let [span, clause] = [span, &clause].map(|text| text.chars().count());
        2 * span >= clause && clause >= (span / 3).min(25)
    };
    let lasting =
        LASTING.into_iter().find(|wanted| touching.iter().any(|(label, span)| label == wanted && is_most_of(span)));
    lasting.or(touching.is_empty().then_some("none"))
}

/// The fields of each line that are text.
fn rows(path: &Path) -> Result<Vec<HashMap<String, String>>, Box<dyn Error>> {
    let texts = |row: HashMap<String, Value>| {
        row.into_iter().filter_map(|(name, value)| Some((name, value.as_str()?.to_owned()))).collect()
    };
    Ok(fs::read_to_string(path)?.lines().map(|line| serde_json::from_str(line).map(texts)).collect::<Result<_, _>>()?)
}
