//! The figures of `docs/benchmarks.md`, on sets that no model was fitted on. `--nocapture` prints them.

use std::path::Path;

use serde_json::{Value, json};

use crate::world::World;

fn rows(name: &str) -> Vec<(String, Vec<String>)> {
    let text =
        std::fs::read_to_string(Path::new(env!("CARGO_MANIFEST_DIR")).join("../../training/held-out").join(name))
            .unwrap();
    let cells = |line: &str| line.split('\t').map(|cell| cell.replace("\\n", "\n")).collect();
    text.lines().enumerate().map(|(at, line)| (at.to_string(), cells(line))).collect()
}

fn percent(what: &str, outcomes: impl Iterator<Item = bool>) -> f32 {
    let outcomes: Vec<bool> = outcomes.collect();
    let held = outcomes.iter().filter(|holds| **holds).count();
    println!("{what}: {held} of {}", outcomes.len());
    100.0 * held as f32 / outcomes.len() as f32
}

#[test]
fn spotting() {
    let (world, mut results) = (World::new(), Vec::new());
    for (name, row) in rows("spotting.tsv") {
        let chat = world.chat(&name);
        chat.user(&row[1]);
        world.hook(&["--project", &name], &chat.payload("Stop", json!({"last_assistant_message": "OK."})));
        results.push((row[0].clone(), world.field(&["list", "--status", "proposed", "--project", &name], "kind")));
    }
    // Progress is not guessed from prompts, so it counts among what must be left alone.
    let (look_alikes, real): (Vec<_>, Vec<_>) =
        results.iter().partition(|(label, _)| label == "none" || label == "progress");
    let spotted = percent("real ones spotted", real.iter().map(|(_, kinds)| !kinds.is_empty()));
    let right = percent(
        "right kind",
        real.iter().filter(|(_, kinds)| !kinds.is_empty()).map(|(label, kinds)| kinds.contains(label)),
    );
    let mistaken = percent("look-alikes spotted", look_alikes.iter().map(|(_, kinds)| !kinds.is_empty()));
    assert!(spotted >= 80.0 && right >= 80.0 && mistaken <= 10.0);
}

#[test]
fn clashes() {
    let (world, mut results) = (World::new(), Vec::new());
    for file in ["pairs.tsv", "rewordings.tsv"] {
        for (name, row) in rows(file) {
            let project = format!("{file} {name}");
            world.remember(&[&row[1], "--project", &project]);
            results.push((row[0].clone(), world.json(&["remember", &row[2], "--project", &project]), file));
        }
    }
    let flagged = |label: &str, file: &str| {
        let chosen = results.iter().filter(|result| result.0 == label && result.2 == file);
        percent(&format!("{file}: {label} flagged"), chosen.map(|(_, reply, _)| reply["clashes"] != json!([])))
    };
    let [found, mistaken] = ["clash", "both"].map(|label| flagged(label, "pairs.tsv"));
    let [found_too, mistaken_too, reworded] = ["clash", "both", "same"].map(|label| flagged(label, "rewordings.tsv"));
    let different = results.iter().filter(|result| result.0 != "same");
    let merged = percent("pairs taken for one note", different.map(|(_, reply, _)| reply["outcome"] == "reinforced"));
    assert!(found.min(found_too) >= 80.0 && mistaken.max(mistaken_too) <= 20.0 && reworded <= 20.0 && merged == 0.0);
}

#[test]
fn requests() {
    let (world, mut results) = (World::without_model(), Vec::new());
    for (file, (name, row)) in ["requests.tsv", "forgetting.tsv"]
        .into_iter()
        .flat_map(|file| rows(file).into_iter().map(move |row| (file, row)))
    {
        let name = format!("{file} {name}");
        let reply = world
            .hook(&["--project", &name], &world.chat(&name).payload("UserPromptSubmit", json!({"prompt": row[1]})));
        let told = |verb: &&str| {
            reply["hookSpecificOutput"]["additionalContext"].to_string().contains(&format!("asked to {verb}"))
        };
        let label = if file == "forgetting.tsv" { format!("{} (second set)", row[0]) } else { row[0].clone() };
        let is_reminded = reply.to_string().contains("search and forget");
        results.push((
            label,
            Value::from(["remember", "forget"].into_iter().find(told).or(is_reminded.then_some("doubtful"))),
        ));
    }
    let taken = |label: &'static str, verb: &'static str| {
        percent(
            &format!("{label} taken as {verb}"),
            results.iter().filter(|result| result.0 == label).map(|result| result.1 == verb),
        )
    };
    let [remembered, forgotten, _] =
        [taken("remember", "remember"), taken("forget", "forget"), taken("none", "remember")];
    assert!(taken("none", "doubtful").max(taken("none (second set)", "doubtful")) <= 25.0);
    let [second, second_mistaken] = ["forget (second set)", "none (second set)"].map(|label| taken(label, "forget"));
    assert!(taken("none", "forget") + taken("remember", "forget") == 0.0 && remembered >= 70.0 && forgotten >= 90.0);
    assert!(second >= 40.0 && second + taken("forget (second set)", "doubtful") >= 60.0 && second_mistaken == 0.0);
}
