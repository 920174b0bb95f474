//! The space, and the gate's two probes in it.

use claude_mem_core::recall::fitted::{Fitted, Space};
use claude_mem_core::recall::gate::probe_inputs;
use claude_mem_core::vector::{self, Vector};

use crate::data::{Data, Item, Vectors, in_fold};
use crate::logistic::{self, Example};

const PENALTY: f32 = 0.15;

/// Fitted on everything outside the fold `left_out`, in the space `kept` if there is one. The gate is left empty.
pub fn space_and_probes(data: &Data, vectors: &Vectors, left_out: Option<usize>, kept: Option<Space>) -> Fitted {
    let items: Vec<Vec<&Item>> =
        data.groups.iter().map(|groups| in_fold(groups, left_out, false).flatten().collect()).collect();
    let of_items = |texts: fn(&Item) -> &[String]| -> Vec<Vec<&String>> {
        items.iter().map(|sort| sort.iter().flat_map(|item| texts(item)).collect()).collect()
    };
    let [prompts, memories] = [of_items(|item| &item.prompts), of_items(|item| &item.memory)];
    let [silent, background] = [&data.silent, &data.background].map(|sorts| {
        sorts.iter().map(|lines| in_fold(lines, left_out, false).flatten().collect()).collect::<Vec<Vec<_>>>()
    });

    let everything = [&prompts[..], &memories, &silent, &background].concat().concat();
    let centre = vector::mean(everything.iter().map(|text| &vectors.0[*text]), everything.len());
    // The shipped space has not seen the tastes, so no fold's may.
    let groups: Vec<&Vec<Item>> = data.groups[..2].iter().flat_map(|groups| in_fold(groups, left_out, false)).collect();
    let space = kept.unwrap_or_else(|| crate::space::fit(centre, &groups, vectors));
    let inputs = |sorts: &[Vec<&String>], of: fn(&str, &[f32]) -> Vector| -> Vec<Vec<Example>> {
        let example = |text: &&String| Example::of(&of(text, &space.project(&vectors.0[*text])));
        sorts.iter().map(|sort| sort.iter().map(example).collect()).collect()
    };
    let prompt_probe = logistic::fit(inputs(&prompts, probe_inputs), inputs(&silent, probe_inputs), PENALTY);
    let [memories, background] = [&memories, &background].map(|sorts| inputs(sorts, |_, vector| vector.to_vec()));
    Fitted { memory_probe: logistic::fit(memories, background, PENALTY), space, prompt_probe, ..Fitted::default() }
}
