//! Fits the models on `training/`, and writes the two `fitted.bin` files of `crates/core`.
//!
//!     cargo run --release --manifest-path tools/fit/Cargo.toml -- gate turns notes
//!
//! `turns` and `notes` need the folder of real prompts in `REAL_PROMPTS`. For `notes`, `WITHOUT` may name histories to
//! leave out, with commas between them. `turns` reads the probe that `gate` fits, so it must follow that.
//!
//! Only the parts that are named are fitted. `space` fits the gate too, and outdates every stored vector.
//!
//! The gate must learn how far the space and the probes can be trusted on text that they have not seen. So its
//! examples come from folds: each is judged with a space and probes that were fitted on the other folds.

mod data;
mod forgetting;
mod histories;
mod logistic;
mod notes;
mod probes;
mod real;
mod space;
mod store;
mod trials;

use std::error::Error;
use std::path::Path;

use claude_mem_core::recall::fitted::{Fitted, Space};
use claude_mem_core::recall::gate::{EVIDENCE, THRESHOLD};
use claude_mem_core::vector::minus;

use data::{Data, FOLDS, Vectors};
use notes::NoteData;
use trials::{Need, Trial};

fn main() -> Result<(), Box<dyn Error>> {
    let parts: Vec<String> = std::env::args().skip(1).collect();
    if parts.is_empty() || !parts.iter().all(|part| ["space", "gate", "turns", "notes"].contains(&part.as_str())) {
        return Err("name the parts to fit: gate, turns, notes or space".into());
    }
    let is_wanted = |part: &str| parts.iter().any(|named| named == part);
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("../..");
    let mut random = fastrand::Rng::with_seed(1);
    let data = Data::read(&root.join("training"), &mut random)?;
    let notes = NoteData::read(&root.join("training"))?;
    let prompts = std::env::var("REAL_PROMPTS").map_err(|_| "set REAL_PROMPTS; training/README.md says how");
    let histories = if is_wanted("turns") {
        histories::read(Path::new(&prompts.clone()?), &root.join("training/real-recall.tsv"))?
    } else {
        Vec::new()
    };
    let real_texts = histories::texts(&histories);
    let texts = data.texts().into_iter().chain(notes.texts()).chain(&real_texts).collect();
    let vectors = Vectors::of(texts, &root.join("target/fit-vectors.json"))?;
    let mut fitted = Fitted::shipped().clone();
    if is_wanted("space") || is_wanted("gate") {
        fitted = fit_recall(&data, &vectors, (!is_wanted("space")).then_some(fitted.space), &mut random);
    }
    if is_wanted("turns") {
        fitted = histories::fit(fitted, &histories, &data, &vectors, &mut fastrand::Rng::with_seed(1));
    }
    std::fs::write(root.join("crates/core/src/recall/fitted.bin"), fitted.to_bytes())?;
    if is_wanted("notes") {
        let without = std::env::var("WITHOUT").unwrap_or_default();
        let labels = root.join("training/real-prompts.tsv");
        let real = real::clauses(Path::new(&prompts?), &labels, &Vec::from_iter(without.split(',')))?;
        let models = notes.fit(&real, &data, (&vectors, &fitted.space), &root.join("target/examples"))?;
        std::fs::write(root.join("crates/core/src/notes/fitted.bin"), models.to_bytes())?;
        let models =
            forgetting::fit(&root.join("training"), &Vec::from_iter(real.iter().map(|(_, text)| text.as_str())))?;
        std::fs::write(root.join("crates/core/src/capture/command/fitted.bin"), models.to_bytes())?;
    }
    Ok(())
}

fn fit_recall(data: &Data, vectors: &Vectors, kept: Option<Space>, random: &mut fastrand::Rng) -> Fitted {
    let mut trials = Vec::new();
    for fold in 0..FOLDS {
        let fitted = probes::space_and_probes(data, vectors, Some(fold), None);
        trials.extend(trials::run(data, vectors, &fitted, fold, random));
    }
    // Where the wanted memory was not ranked high, another may well have been relevant, so that teaches nothing.
    let evidence = |holds: fn(&Trial) -> bool| {
        vec![trials.iter().filter(|trial| holds(trial)).map(|trial| logistic::Example::of(&trial.evidence)).collect()]
    };
    let gate = logistic::fit(evidence(|trial| trial.is_found), evidence(|trial| trial.need != Need::Stored), 1.0);
    let Fitted { space, prompt_probe, memory_probe, .. } = probes::space_and_probes(data, vectors, None, kept);
    let fitted = Fitted { space, prompt_probe, memory_probe, gate, ..Fitted::shipped().clone() };
    report(&fitted, &trials);
    fitted
}

fn report(fitted: &Fitted, trials: &[Trial]) {
    for (name, weight) in EVIDENCE.iter().zip(minus(&fitted.gate.yes[0], &fitted.gate.no[0])) {
        println!("{weight:>7.2}  {name}");
    }
    let opens = |trial: &Trial| fitted.gate.chance(&trial.evidence) >= THRESHOLD;
    println!("\nOn folds that the space and the probes had not seen, in percent:");
    println!("store size   in top 3   and passed   silent: no need   silent: not stored");
    for sizes in [1..10, 10..100, 100..1000, 1000..10_000] {
        let percent = |need, holds: &dyn Fn(&Trial) -> bool| {
            let chosen: Vec<&Trial> =
                trials.iter().filter(|trial| trial.need == need && sizes.contains(&trial.store_size)).collect();
            100 * chosen.iter().filter(|trial| holds(trial)).count() / chosen.len().max(1)
        };
        let (found, passed) = (
            percent(Need::Stored, &|trial| trial.is_found),
            percent(Need::Stored, &|trial| trial.is_found && opens(trial)),
        );
        let [no_need, not_stored] = [Need::Nothing, Need::NotStored].map(|need| percent(need, &|trial| !opens(trial)));
        println!("{:<12} {found:>8} {passed:>12} {no_need:>17} {not_stored:>20}", format!("{sizes:?}"));
    }
}
