//! Times the encoder on one core with each set of instructions. Each line on stdin is a text.
//! Usage: `cargo run --release -p claude-mem-embed --example speed <TEXTS`, after `claude-mem setup --model-only`.

use std::time::Instant;

use claude_mem_embed::{Encoder, Instructions, default_folder};

const MAX_TOKENS: usize = 384;
const ROUNDS: usize = 5;
/// For one token, in the matrices of 12 layers. The last layer needs only its keys and values.
const PRODUCTS: f64 = (11 * 16 + 2) as f64 * 384.0 * 384.0;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let texts: Vec<String> = std::io::stdin().lines().collect::<Result<_, _>>()?;
    for instructions in Instructions::available() {
        let encoder = Encoder::open_with(&default_folder().ok_or("there is no cache folder")?, instructions)?;
        let tokens = texts.iter().map(|text| encoder.tokenize(text, MAX_TOKENS).len()).sum::<usize>() as f64;
        let mut best = f64::MAX;
        for _ in 0..if instructions.name() == "portable" { 1 } else { ROUNDS } {
            let started = Instant::now();
            encoder.embed_all(&texts, MAX_TOKENS, 1)?;
            best = best.min(started.elapsed().as_secs_f64());
        }
        let (name, rate) = (instructions.name(), tokens / best);
        println!("{name:14}{rate:8.0} tokens a second{:8.0} G products a second", rate * PRODUCTS / 1e9);
    }
    Ok(())
}
