//! Shows what `forget` or `edit` takes away.

use anyhow::{Result, ensure};
use claude_mem_engine::forget::{Erasure, Target};
use serde_json::{Value, json};

use crate::context::Context;
use crate::output;

/// Runs `erase` once the user has seen what goes, and only if that is still so.
pub fn with_consent<T>(context: &Context, target: Target, erase: impl FnOnce() -> Result<T>) -> Result<T> {
    let preview = || context.engine.forget().preview(&context.scope, target);
    let shown = preview()?;
    let named = match target {
        Target::Ids(ids) => ids,
        _ => &[],
    };
    if shown.shortened.is_empty() && shown.erased.iter().all(|memory| named.contains(&memory.id)) {
        return erase();
    }
    output::note(
        describe(&shown, "This goes whole", "These sentences go, and the rest of each memory stays").trim_end(),
    );
    ensure!(
        output::confirm("Erase that for good?", false)?,
        "nothing was erased; add --yes to erase what is listed above"
    );
    context.engine.together(|| {
        ensure!(preview()? == shown, "the memories have changed meanwhile, so nothing was erased; run it again");
        erase()
    })
}

/// `json` with the ids of what was erased and of what was shortened, where there are any.
pub fn with_ids(mut json: Value, Erasure { erased, shortened }: &Erasure) -> Value {
    let shortened: Vec<&String> = shortened.iter().map(|cut| &cut.memory.id).collect();
    for (key, ids) in [("forgotten", erased.iter().map(|memory| &memory.id).collect()), ("shortened", shortened)] {
        if !ids.is_empty() {
            json[key] = json!(ids);
        }
    }
    json
}

/// What else it took, beside the memories `named`.
pub fn report(mut erasure: Erasure, named: &[String]) -> String {
    erasure.erased.retain(|memory| !named.contains(&memory.id));
    describe(&erasure, "Erased with it, since they held the same words", "Taken out of memories that otherwise stay")
}

fn describe(Erasure { erased, shortened }: &Erasure, of_erased: &str, of_shortened: &str) -> String {
    let cuts: String = shortened.iter().map(|cut| output::row(&cut.memory, &cut.sentences.join(" ")) + "\n").collect();
    let sections = [(of_erased, output::rows(erased)), (of_shortened, cuts)].into_iter();
    sections.filter(|(_, rows)| !rows.is_empty()).map(|(title, rows)| format!("{title}:\n{rows}")).collect()
}
