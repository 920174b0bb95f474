//! Fits the vector space and the gate on `training/`, and writes `crates/core/src/recall/fitted.bin`.
//!
//!     cargo run --release --example fit
//!
//! The gate must learn how far the space and the probes can be trusted on text that they have not seen. So its
//! examples come from folds: each is judged with a space and probes that were fitted on the other folds.

mod data;
mod logistic;
mod probes;
mod space;
mod trials;

use std::error::Error;
use std::path::Path;

use claude_mem_core::recall::fitted::Fitted;
use claude_mem_core::recall::gate::{EVIDENCE, THRESHOLD};
use claude_mem_core::vector::minus;

use data::{Data, FOLDS, Vectors};
use trials::{Need, Trial};

fn main() -> Result<(), Box<dyn Error>> {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("../..");
    let mut random = fastrand::Rng::with_seed(1);
    let data = Data::read(&root.join("training"), &mut random)?;
    let vectors = Vectors::of(data.texts(), &root.join("target/fit-vectors.json"))?;

    let mut trials = Vec::new();
    for fold in 0..FOLDS {
        let fitted = probes::space_and_probes(&data, &vectors, Some(fold));
        trials.extend(trials::run(&data, &vectors, &fitted, fold, &mut random));
    }
    // Where the wanted memory was not ranked high, another may well have been relevant, so that teaches nothing.
    let evidence = |holds: fn(&Trial) -> bool| {
        vec![trials.iter().filter(|trial| holds(trial)).map(|trial| logistic::Example::of(&trial.evidence)).collect()]
    };
    let gate = logistic::fit(evidence(|trial| trial.is_found), evidence(|trial| trial.need != Need::Stored), 1.0);
    let fitted = Fitted { gate, ..probes::space_and_probes(&data, &vectors, None) };
    std::fs::write(root.join("crates/core/src/recall/fitted.bin"), fitted.to_bytes())?;
    report(&fitted, &trials);
    Ok(())
}

fn report(fitted: &Fitted, trials: &[Trial]) {
    for (name, weight) in EVIDENCE.iter().zip(minus(&fitted.gate.yes[0], &fitted.gate.no[0])) {
        println!("{weight:>7.2}  {name}");
    }
    let opens = |trial: &Trial| fitted.gate.log_odds(&trial.evidence) >= (THRESHOLD / (1.0 - THRESHOLD)).ln();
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
