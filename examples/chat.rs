//! `cargo run --example chat -- FOLDER`: two conversations, of which the second knows what the first was told.
//! It needs `ANTHROPIC_API_KEY`.

use claude_mem::{Claude, Memories};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let folder = std::env::args().nth(1).ok_or("name a folder for the store")?;
    let (memories, claude) = (Memories::open(folder, "shop")?, Claude::from_env()?);
    memories.ask(&claude, "Remember that refunds go through the ledger service.")?;

    let answer = memories.chat(&claude).ask("Which service do refunds go through?", |piece| print!("{piece}"))?;
    println!("\nIt was given the memories {:?}.", answer.memory_ids);
    Ok(())
}
