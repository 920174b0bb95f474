use anyhow::Result;
use std::collections::BTreeMap;

use claude_mem_engine::maintenance::Week;
use indicatif::DecimalBytes;

use crate::args::Common;
use crate::context::Context;
use crate::output::{self, counted};

pub fn run(common: &Common) -> Result<()> {
    let context = Context::for_reading(common)?;
    let stats = context.engine.maintenance().stats(&context.scope)?;
    let progress = super::reindex::progress(&context.engine)?;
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
            ("this week", week(&stats.this_week)),
            ("whole store", format!("{} in {}", DecimalBytes(stats.store_bytes), context.engine.folder().display())),
            ("no vector yet", progress.unwrap_or_default()),
        ];
        output::table(lines.into_iter().filter(|(_, value)| !value.is_empty()))
    })
}

fn week(week: &Week) -> String {
    let Week { conversations_briefed, prompts, prompts_given_memories, rules_told, rules_kept, rules_replaced } = *week;
    let parts = [
        (rules_kept, format!("kept {}", counted(rules_kept, "new rule", "new rules"))),
        (rules_replaced, format!("replaced {rules_replaced}")),
        (conversations_briefed, format!("briefed {}", counted(conversations_briefed, "conversation", "conversations"))),
        (rules_told, format!("told Claude a rule {}", counted(rules_told, "time", "times"))),
        (
            prompts,
            format!("recalled something for {prompts_given_memories} of {}", counted(prompts, "prompt", "prompts")),
        ),
    ];
    parts.into_iter().filter(|(count, _)| *count > 0).map(|(_, part)| part).collect::<Vec<_>>().join(", ")
}
