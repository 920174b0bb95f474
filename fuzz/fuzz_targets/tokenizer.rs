//! Any text, through the encoder's tokenizer and the word index's. It needs the model in `CLAUDE_MEM_MODELS`.

#![no_main]

use std::sync::LazyLock;

use claude_mem_core::text::words;
use claude_mem_embed::Encoder;

static ENCODER: LazyLock<Encoder> =
    LazyLock::new(|| Encoder::open(&claude_mem_embed::default_folder().unwrap()).unwrap());

libfuzzer_sys::fuzz_target!(|text: &str| {
    assert!(ENCODER.tokenize(text, 64).len() <= 64);
    assert!(words::terms(text).iter().all(|term| !term.is_empty() && !term.contains(' ')));
});
