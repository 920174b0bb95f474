//! Presents what `review` and `checkup` find. Every fix is a command line: a script reads it, and a key press runs it.

mod fixes;

use std::collections::HashSet;

use anyhow::Result;
use clap::Parser;
use claude_mem_engine::notes::Finding;
use console::{Key, Term};
use serde_json::json;

use super::command_line::Cli;
use crate::args::Common;
use crate::output::{self, FAINT, STRONG};
use fixes::Item;

pub fn present(
    find: impl Fn() -> claude_mem_store::Result<Vec<Finding>>,
    if_none: &str,
    common: &Common,
) -> Result<()> {
    let find = || Ok(find()?.into_iter().map(Item::of).collect());
    let items: Vec<Item> = find()?;
    if !items.is_empty() && !common.json && output::has_terminal() {
        return walk(items, find, common);
    }
    let listed = |item: &Item| {
        let fixes = item.fixes.iter().map(|fix| {
            format!("  {FAINT}{:<22}{FAINT:#} {}\n", fix.label, output::printable(&output::command(&fix.arguments)))
        });
        format!("{}{}\n", item.description, fixes.collect::<String>())
    };
    common.print(json!({"findings": items}), || {
        if items.is_empty() { if_none.to_owned() } else { items.iter().map(listed).collect() }
    })
}

/// One answer can settle other findings or raise new ones, so they are found again after each.
fn walk(mut items: Vec<Item>, find: impl Fn() -> Result<Vec<Item>>, common: &Common) -> Result<()> {
    let mut skipped = HashSet::new();
    while let Some(item) = items.iter().find(|item| !skipped.contains(&item.description)) {
        let keys = item.fixes.iter().map(|fix| (fix.key, fix.label.as_str())).chain([('s', "skip"), ('q', "quit")]);
        let keys: Vec<String> = keys.map(|(key, label)| format!("{STRONG}[{key}]{STRONG:#} {label}")).collect();
        let left = items.iter().filter(|item| !skipped.contains(&item.description)).count();
        output::note(format!("\n{FAINT}{left} left.{FAINT:#} {}{}", item.description, keys.join("  ")));
        let chosen = loop {
            match Term::stderr().read_key()? {
                Key::Char('q') | Key::Escape | Key::CtrlC => return Ok(()),
                Key::Char('s') => break None,
                Key::Char(key) if let Some(fix) = item.fixes.iter().find(|fix| fix.key == key) => break Some(fix),
                _ => {}
            }
        };
        let Some(fix) = chosen else {
            skipped.insert(item.description.clone());
            continue;
        };
        let words = ["claude-mem"].into_iter().chain(fix.arguments.iter().map(String::as_str));
        if let Err(error) = Cli::try_parse_from(words)?.verb.run(common.clone()) {
            output::error(format!("{error:#}"));
        }
        items = find()?;
    }
    output::note("\nThat is all.");
    Ok(())
}
