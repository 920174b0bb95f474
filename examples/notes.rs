//! `cargo run --example notes`: stores, recalls, searches and forgets, in a temporary store. It needs no key.

use claude_mem::{ErrorKind, Memories};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let folder = tempfile::tempdir()?;
    let memories = Memories::open(&folder, "shop")?;
    let note = memories.remember("Refunds go through the ledger service.")?;
    memories.remember("结账页面用 Svelte 写。")?;

    println!("{}", memories.recall("Which service do refunds go through?")?.text);
    for found in memories.search("Svelte", 5)? {
        println!("{:.2} {}", found.score, found.memory.content);
    }

    memories.forget(&note.id)?;
    match memories.forget(&note.id) {
        Err(error) if error.kind() == ErrorKind::NotFound => println!("It is gone."),
        other => other?,
    }
    Ok(())
}
