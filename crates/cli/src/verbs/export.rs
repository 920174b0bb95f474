use std::collections::BTreeMap;
use std::io::{self, BufWriter, Write};

use anyhow::Result;
use claude_mem_core::memory::Status;
use claude_mem_core::memory::{Kind, Memory};
use claude_mem_core::recall::markdown;
use claude_mem_engine::recall::Outlet;
use serde::Serialize;
use serde_json::json;

use crate::args::Common;
use crate::context::Context;
use crate::output;

#[derive(clap::Args)]
pub struct Args {
    /// Every project's, and every user's and role's unless one is named
    #[arg(long)]
    all: bool,
    #[arg(long, default_value = "jsonl", ignore_case = true)]
    format: Format,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum Format {
    /// One memory a line, with every field
    Jsonl,
    /// claude_memory.json, with every field
    Json,
    /// A CONTEXT.md of the active notes, to paste anywhere
    #[value(alias = "md")]
    Markdown,
}

/// Of `claude_memory.json`, whose readers call the kind `type`.
#[derive(Serialize)]
struct Item<'a> {
    r#type: Kind,
    #[serde(flatten)]
    memory: &'a Memory,
}

pub fn run(args: Args, common: &Common) -> Result<()> {
    let context = Context::for_reading(common)?;
    let [opening, separator, ending, closing] = match args.format {
        Format::Markdown => {
            return pages(&context, args.all)
                .and_then(|text| common.print(json!({"text": text}), || output::printable(&text)));
        }
        Format::Json => ["{\"items\":[\n", ",\n", "", "\n]}\n"],
        Format::Jsonl if common.json => ["{\"memories\":[", ",", "", "]}\n"],
        Format::Jsonl => ["", "", "\n", ""],
    };
    let (mut out, mut before) = (BufWriter::new(io::stdout().lock()), "");
    write!(out, "{opening}")?;
    context.engine.lookup().export(&context.scope, args.all, |memory| -> Result<()> {
        let record = match args.format {
            Format::Json => serde_json::to_string(&Item { r#type: memory.kind, memory }),
            _ => serde_json::to_string(memory),
        };
        Ok(write!(out, "{}{}{ending}", std::mem::replace(&mut before, separator), output::printable_json(record?))?)
    })?;
    write!(out, "{closing}")?;
    Ok(out.flush()?)
}

fn pages(Context { engine, scope, .. }: &Context, everything: bool) -> Result<String> {
    let mut by_owner: BTreeMap<String, Vec<Memory>> = BTreeMap::new();
    engine.lookup().export(scope, everything, |memory| -> Result<()> {
        if memory.kind.is_note() && memory.status == Status::Active && engine.recall().may_tell(memory, Outlet::Brief) {
            let names = [memory.project.as_deref().or(Some("global")), memory.user.as_deref(), memory.role.as_deref()];
            let owner = if everything {
                names.into_iter().flatten().collect::<Vec<_>>().join(", ")
            } else {
                scope.project.clone()
            };
            by_owner.entry(owner).or_default().push(memory.clone());
        }
        Ok(())
    })?;
    Ok(by_owner.iter().map(|(owner, notes)| markdown::page(owner, notes)).collect::<Vec<_>>().join("\n"))
}
