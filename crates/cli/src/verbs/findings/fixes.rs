//! What each finding means, and what can be done about it.

use claude_mem_core::memory::{Memory, Provenance};
use claude_mem_core::notes::standing::is_own_words;
use claude_mem_core::settings::MAX_BLOCK_TOKENS;
use claude_mem_core::text::measure::one_line;
use claude_mem_engine::notes::Finding;
use serde::Serialize;

use crate::output::{self, STRONG};

#[derive(Serialize)]
pub struct Item {
    #[serde(flatten)]
    finding: Finding,
    #[serde(skip)]
    pub description: String,
    pub fixes: Vec<Fix>,
}

#[derive(Serialize)]
pub struct Fix {
    #[serde(skip)]
    pub key: char,
    pub label: String,
    /// Of `claude-mem`.
    pub arguments: Vec<String>,
}

impl Item {
    pub fn of(finding: Finding) -> Self {
        let (title, memories) = describe(&finding);
        let row = |memory: &Memory| match memory.kind.is_note() {
            true => output::note_in_full(memory),
            false => output::rows([memory]),
        };
        let description =
            format!("{STRONG}{}{STRONG:#}\n{}", one_line(&title), memories.into_iter().map(row).collect::<String>());
        Self { description, fixes: fixes(&finding), finding }
    }
}

fn describe(finding: &Finding) -> (String, Vec<&Memory>) {
    match finding {
        Finding::Proposal { memory, conversations, would_replace, suggested_guards } => {
            let repeats =
                if *conversations > 1 { format!(", in {conversations} conversations") } else { String::new() };
            let guards: String =
                suggested_guards.iter().map(|pattern| format!(" It could then guard {pattern}.")).collect();
            let origin = match () {
                () if Provenance::of(memory).is_model() => "Written by a model",
                () if is_own_words(memory) => "In the brief for now as your own words",
                () => "Said in passing",
            };
            let replacing: String = would_replace.iter().map(|old| format!(" It would replace {}.", old.id)).collect();
            (
                format!("{origin}{repeats}. Keep it?{replacing}{guards}"),
                [memory].into_iter().chain(would_replace).collect(),
            )
        }
        Finding::SoftDeleted { memories } => {
            ("This was forgotten on request. Erase it for good?".into(), memories.iter().collect())
        }
        Finding::Unguarded { memory, suggested_guards } => {
            (format!("Should Claude Code ask before it edits {}?", suggested_guards.join(" or ")), vec![memory])
        }
        Finding::Clash { older, newer } => {
            ("The newer note, below, may contradict the older.".into(), vec![older, newer])
        }
        Finding::Duplicate { older, newer } => {
            ("The newer note, below, seems to repeat the older.".into(), vec![older, newer])
        }
        Finding::AwaitingAdmin { memory } => {
            ("This was shared with the team. Should it hold for everyone?".into(), vec![memory])
        }
        Finding::Finished { memory } => ("This work is finished.".into(), vec![memory]),
        Finding::Stale { memory } => (
            format!("This may be outdated. It was last confirmed on {}.", output::local_time(memory.updated_at)),
            vec![memory],
        ),
        Finding::MissingFile { memory, path } => (format!("The repository no longer has {path}."), vec![memory]),
        Finding::RareTag { tag, uses, .. } => {
            (format!("The tag `{tag}` is on {}.", output::memories(*uses)), Vec::new())
        }
        Finding::BriefOverBudget { left_out, tokens } => {
            let count = output::counted(left_out.len(), "note", "notes");
            (
                format!("The brief's budget of {tokens} tokens leaves out {count}. The last in line is:"),
                Vec::from_iter(left_out.last()),
            )
        }
    }
}

fn fixes(finding: &Finding) -> Vec<Fix> {
    let fix = |key, label: &str, arguments: &[&str]| Fix {
        key,
        label: label.to_owned(),
        arguments: arguments.iter().map(|word| word.to_string()).collect(),
    };
    let with_each = |mut fix: Fix, more: &mut dyn Iterator<Item = String>| {
        fix.arguments.extend(more);
        fix
    };
    match finding {
        Finding::Proposal { memory: Memory { id, .. }, .. } => vec![
            fix('a', "accept", &["review", "--accept", id]),
            fix('e', "edit and accept", &["review", "--edit", id]),
            fix('r', "reject", &["review", "--reject", id]),
        ],
        Finding::Clash { older, newer } | Finding::Duplicate { older, newer } => vec![
            fix('n', "keep the newer", &["review", "--keep", &newer.id, "--over", &older.id]),
            fix('o', "keep the older", &["review", "--keep", &older.id, "--over", &newer.id]),
            fix('b', "keep both", &["review", "--keep-both", &older.id, &newer.id]),
        ],
        Finding::SoftDeleted { memories } => {
            let ids = || memories.iter().map(|memory| memory.id.clone());
            vec![
                with_each(fix('x', "erase for good", &["forget"]), &mut ids()),
                with_each(fix('k', "keep", &["forget", "--undo"]), &mut ids()),
            ]
        }
        Finding::Unguarded { memory: Memory { id, .. }, suggested_guards } => vec![
            with_each(
                fix('g', "guard", &["edit", id]),
                &mut suggested_guards.iter().map(|pattern| format!("--guard-path={pattern}")),
            ),
            fix('n', "no guard", &["review", "--no-guard", id]),
        ],
        Finding::AwaitingAdmin { memory } => vec![fix('a', "accept for the team", &["team", "accept", &memory.id])],
        Finding::Finished { memory } => vec![fix('x', "archive", &["archive", &memory.id])],
        Finding::Stale { memory: Memory { id, .. } } | Finding::MissingFile { memory: Memory { id, .. }, .. } => vec![
            fix('k', "it still holds", &["review", "--accept", id]),
            fix('e', "edit", &["edit", id]),
            fix('x', "archive", &["archive", id]),
        ],
        Finding::RareTag { tag, nearest, .. } => {
            let merge = nearest
                .iter()
                .map(|near| fix('m', &format!("merge into {}", one_line(near)), &["tag", "merge", "--", tag, near]));
            merge.chain([fix('x', "remove", &["tag", "remove", "--", tag])]).collect()
        }
        Finding::BriefOverBudget { left_out, tokens } => {
            let raise = fix('r', "raise the budget", &["config", "set", "brief.tokens", &MAX_BLOCK_TOKENS.to_string()]);
            let archive = left_out.last().map(|last| fix('x', "archive this one", &["archive", &last.id]));
            (*tokens < MAX_BLOCK_TOKENS).then_some(raise).into_iter().chain(archive).collect()
        }
    }
}
