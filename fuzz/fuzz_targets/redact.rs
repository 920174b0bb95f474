//! Any text, with its own secrets known. A key that is added to it never comes through.
#![no_main]

use claude_mem_core::capture::redact::Redactor;

const KEY: &str = concat!("ghp_", "a1B2c3D4e5F6g7H8i9J0k1L2m3N4o5P6q7R8");

libfuzzer_sys::fuzz_target!(|text: &str| {
    let redactor = Redactor::new(&Default::default()).unwrap();
    redactor.know(redactor.secrets_in(text).iter().map(|secret| secret.fingerprint));
    assert!(redactor.answer(&format!("{text} {KEY}"), text).is_some_and(|hidden| !hidden.ends_with(KEY)));
});
