use anyhow::Result;
use std::collections::BTreeMap;

use indicatif::DecimalBytes;

use crate::args::Common;
use crate::context::Context;
use crate::output;

pub fn run(common: &Common) -> Result<()> {
    let context = Context::here(common)?;
    let stats = context.engine.maintenance().stats(&context.scope)?;
    common.print(&stats, || {
        let listed = |counts: &BTreeMap<String, usize>| {
            counts.iter().map(|(name, count)| format!("{count} {name}")).collect::<Vec<_>>().join(", ")
        };
        let lines = [
            ("project", stats.project.clone()),
            ("memories", stats.counts.memories.to_string()),
            ("by kind", listed(&stats.counts.by_kind)),
            ("by status", listed(&stats.counts.by_status)),
            ("recording", if stats.paused { "paused" } else { "on" }.to_owned()),
            ("whole store", format!("{} in {}", DecimalBytes(stats.store_bytes), context.engine.folder().display())),
            (
                "no vector yet",
                if stats.awaiting_vectors > 0 { output::memories(stats.awaiting_vectors) } else { String::new() },
            ),
        ];
        output::table(lines.into_iter().filter(|(_, value)| !value.is_empty()))
    })
}
