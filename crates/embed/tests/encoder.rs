//! The real model against its reference implementation. The first run downloads it.

use std::path::PathBuf;
use std::sync::LazyLock;

use claude_mem_embed::{Encoder, Error, Instructions, Source, Task, download, install, verify};
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

static MODELS: LazyLock<PathBuf> = LazyLock::new(|| {
    let models = PathBuf::from(env!("CARGO_TARGET_TMPDIR")).join("models");
    install(&models, &Source::hub(), &mut |_| ()).unwrap();
    models
});

const NAME: &str = "granite-embedding-97m-multilingual-r2";

fn published() -> PathBuf {
    static FOLDER: LazyLock<PathBuf> = LazyLock::new(|| {
        let folder = PathBuf::from(env!("CARGO_TARGET_TMPDIR")).join("published");
        download(&folder, &Source::hub(), &mut |_| ()).unwrap();
        folder
    });
    FOLDER.clone()
}

/// From Hugging Face transformers in f32.
#[derive(serde::Deserialize)]
struct Reference {
    text: String,
    ids: Vec<u32>,
    vector: Vec<f32>,
}

fn references() -> Vec<Reference> {
    include_str!("fixtures/encoder-reference.jsonl").lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

#[test]
fn every_instruction_set_matches_the_reference() {
    for instructions in Instructions::available() {
        let encoder = Encoder::open_with(&MODELS, instructions).unwrap();
        let mut lowest = 1.0f32;
        for reference in references() {
            assert_eq!(encoder.tokenize(&reference.text, 4096), reference.ids, "{}", reference.text);
            let vector = encoder.embed(&reference.text, 4096).unwrap();
            let cosine: f32 = vector.iter().zip(&reference.vector).map(|(ours, theirs)| ours * theirs).sum();
            assert!(cosine >= 0.999, "{}: {cosine} for {}", instructions.name(), reference.text);
            lowest = lowest.min(cosine);
        }
        println!("{}: lowest cosine {lowest}", instructions.name());
    }
}

#[test]
fn instruction_sets_agree_at_every_height_of_tile() {
    let open = |instructions| Encoder::open_with(&MODELS, instructions).unwrap();
    let encoders: Vec<_> = Instructions::available().into_iter().map(open).collect();
    let text =
        "Refunds go through the ledger service, which retries each of them twice before it gives up for the day.";
    for tokens in 2..=17 {
        let vectors: Vec<_> = encoders.iter().map(|encoder| encoder.embed(text, tokens).unwrap()).collect();
        for vector in &vectors {
            let cosine: f32 = vector.iter().zip(&vectors[0]).map(|(ours, portable)| ours * portable).sum();
            assert!(cosine >= 0.999, "{cosine} at {tokens} tokens");
        }
    }
}

#[test]
fn threads_keep_the_order() {
    let encoder = Encoder::open(&MODELS).unwrap();
    let texts: Vec<String> = references().into_iter().map(|reference| reference.text).collect();
    let singly: Vec<_> = texts.iter().map(|text| encoder.embed(text, 32).unwrap()).collect();
    assert_eq!(encoder.embed_all(&texts, 32, 3).unwrap(), singly);
}

#[test]
fn tokens_equal_those_of_the_tokenizers_crate() {
    let ours = Encoder::open(&MODELS).unwrap();
    let theirs = tokenizers::Tokenizer::from_file(published().join("tokenizer.json")).unwrap();
    let pieces = r"([a-zA-Z]{1,8}|[0-9]{1,5}|[ \t\r\n\u{3000}]{1,4}|[一-鿿]{1,6}|'[sStTdD]|[!-/:-@，。]{1,3}|[à-ӿ]|[😀-🙏]){0,30}";
    let config = Config { cases: 2000, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() };
    proptest!(config, |(text in pieces)| {
        let expected = theirs.encode(text.as_str(), true).unwrap();
        prop_assert_eq!(ours.tokenize(&text, 4096), expected.get_ids());
    });
}

#[test]
fn special_tokens_stay_text_and_long_runs_are_cut() {
    let encoder = Encoder::open(&MODELS).unwrap();
    let ids = encoder.tokenize("<|return|><|startoftext|>", 64);
    assert!(ids[1..ids.len() - 1].iter().all(|id| *id < ids[0]));
    assert_eq!(encoder.tokenize(&"a".repeat(20_000_000), 128).len(), 128);
}

#[test]
fn a_folder_serves_as_the_source_and_damage_is_mended() {
    let models = tempfile::tempdir().unwrap();
    assert!(matches!(Encoder::open(models.path()), Err(Error::Missing(_))));
    install(models.path(), &Source::Folder(published()), &mut |_| ()).unwrap();

    let files = std::fs::read_dir(models.path().join(NAME)).unwrap();
    assert!(files.map(|file| file.unwrap().metadata().unwrap().len()).sum::<u64>() < 145_000_000);

    std::fs::write(models.path().join(NAME).join("layers-v2.bin"), "cut short").unwrap();
    assert!(matches!(Encoder::open(models.path()), Err(Error::Damaged(_))));
    assert!(install(models.path(), &Source::Folder(MODELS.join(NAME)), &mut |_| ()).unwrap());
    verify(models.path()).unwrap();
}

#[test]
fn a_folder_of_the_first_layout_opens_with_no_download() {
    let models = tempfile::tempdir().unwrap();
    let folder = models.path().join(NAME);
    download(&folder, &Source::Folder(published()), &mut |_| ()).unwrap();
    for name in ["vocabulary-v1.fst", "merges-v1.fst", "splitter-v1.dfa"] {
        std::fs::copy(MODELS.join(NAME).join(name), folder.join(name)).unwrap();
    }
    std::fs::write(folder.join("manifest-v1.json"), "[]").unwrap();
    let vector = |models: &std::path::Path| Encoder::open(models).unwrap().embed("退款", 8).unwrap();
    assert_eq!(vector(models.path()), vector(&MODELS));
    assert!(folder.join("model.safetensors").exists());
    assert!(!install(models.path(), &Source::Folder("not needed".into()), &mut |_| ()).unwrap());
    assert!(!folder.join("model.safetensors").exists());
}

/// The expected chances are those of the network that `tools/fit/adapters.py` trained.
#[test]
fn every_instruction_set_classifies_as_the_trained_adapters_do() {
    for (task, fixture) in
        [(Task::Clause, include_str!("fixtures/clauses.json")), (Task::Pair, include_str!("fixtures/pairs.json"))]
    {
        for (texts, expected) in serde_json::from_str::<Vec<(Vec<String>, Vec<f32>)>>(fixture).unwrap() {
            for instructions in Instructions::available() {
                let texts: Vec<&str> = texts.iter().map(String::as_str).collect();
                let chances = Encoder::open_with(&MODELS, instructions).unwrap().classify(task, &texts, 80).unwrap();
                assert_eq!(chances.len(), expected.len());
                let is_close = chances.iter().zip(&expected).all(|(ours, theirs)| (ours / theirs).ln().abs() < 0.2);
                assert!(is_close, "{}: {chances:?} for {texts:?}", instructions.name());
            }
        }
    }
}
