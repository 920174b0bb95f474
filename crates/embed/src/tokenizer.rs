//! Byte-level BPE over memory-mapped tables. The `tokenizers` crate needs a second to load this vocabulary.

use std::collections::HashMap;

use fst::Map;
use memmap2::Mmap;
use regex_automata::dfa::{Automaton, StartKind, dense};
use regex_automata::{Anchored, Input};
use serde::Deserialize;

use crate::Error;
use crate::model::{END_TOKEN, Files, MERGES_FILE, SPLITTER_FILE, START_TOKEN, TOKENIZER, VOCABULARY_FILE};

/// Merging is quadratic in a word's length, so longer runs without a break are cut. Real words are far shorter.
const MAX_WORD_BYTES: usize = 1024;
/// The published pattern ends in this look-ahead, which a DFA cannot express.
const LOOK_AHEAD: &str = r"|\s+(?!\S)|\s+";
/// It is replaced by these, after "white space to the end". The first gives back its last character.
const SPACE_PATTERNS: [&str; 2] = [r"\s+\s", r"\s+"];
const GIVES_BACK_A_SPACE: usize = 1;

pub struct Tokenizer {
    vocabulary: Map<Mmap>,
    /// From a pair of ids to its rank (high half) and the merged id (low half).
    merges: Map<Mmap>,
    /// A serialised DFA whose checksum holds.
    splitter: Mmap,
}

impl Tokenizer {
    pub fn open(files: &Files) -> Result<Self, Error> {
        let table = |name| Map::new(files.map(name)?).map_err(Error::damaged(&files.path(name)));
        let splitter = files.map(SPLITTER_FILE)?;
        // The library's own validation of these 3 MB would take a tenth of a prompt's time.
        if splitter.split_last_chunk().is_none_or(|(table, sum)| crc32fast::hash(table).to_le_bytes() != *sum) {
            return Err(Error::Damaged(files.path(SPLITTER_FILE)));
        }
        // SAFETY: the checksum shows that these are the bytes which `derive_tables` had the library write.
        unsafe { dense::DFA::from_bytes_unchecked(&splitter) }.map_err(Error::damaged(&files.path(SPLITTER_FILE)))?;
        Ok(Self { vocabulary: table(VOCABULARY_FILE)?, merges: table(MERGES_FILE)?, splitter })
    }

    /// Special tokens that appear in `text` stay ordinary text.
    pub fn encode(&self, mut text: &str, max_tokens: usize) -> Vec<u32> {
        let room = max_tokens.max(2) - 1;
        // SAFETY: as in `open`.
        let (splitter, _) = unsafe { dense::DFA::from_bytes_unchecked(&self.splitter) }.expect("`open` has read it");
        let mut ids = vec![START_TOKEN];
        while !text.is_empty() && ids.len() < room {
            let (word, rest) = text.split_at(Self::word_length(&splitter, text));
            ids.extend(self.merge(word.as_bytes()));
            text = rest;
        }
        ids.truncate(room);
        ids.push(END_TOKEN);
        ids
    }

    fn word_length(splitter: &dense::DFA<&[u32]>, text: &str) -> usize {
        let text = &text[..text.floor_char_boundary(MAX_WORD_BYTES)];
        match splitter.try_search_fwd(&Input::new(text).anchored(Anchored::Yes)) {
            Ok(Some(found)) if found.pattern().as_usize() == GIVES_BACK_A_SPACE => {
                text.floor_char_boundary(found.offset() - 1)
            }
            Ok(Some(found)) => found.offset(),
            _ => text.ceil_char_boundary(1),
        }
    }

    fn merge(&self, word: &[u8]) -> Vec<u32> {
        if let Some(id) = self.vocabulary.get(word) {
            return vec![id as u32];
        }
        let mut ids: Vec<u32> = word.iter().filter_map(|byte| Some(self.vocabulary.get([*byte])? as u32)).collect();
        let lookup = |ids: &[u32], left: usize| self.merges.get(pair_key(ids[left], ids[left + 1]));
        let mut merges: Vec<Option<u64>> = (1..ids.len()).map(|right| lookup(&ids, right - 1)).collect();
        while let Some((merge, at)) = merges.iter().zip(0..).filter_map(|(merge, at)| Some(((*merge)?, at))).min() {
            ids[at] = merge as u32;
            ids.remove(at + 1);
            merges.remove(at);
            for left in at.saturating_sub(1)..merges.len().min(at + 1) {
                merges[left] = lookup(&ids, left);
            }
        }
        ids
    }
}

fn pair_key(left: u32, right: u32) -> [u8; 8] {
    (u64::from(left) << 32 | u64::from(right)).to_be_bytes()
}

#[derive(Deserialize)]
struct PublishedTokenizer {
    pre_tokenizer: serde_json::Value,
    model: PublishedTables,
}

#[derive(Deserialize)]
struct PublishedTables {
    vocab: HashMap<String, u32>,
    merges: Vec<(String, String)>,
}

/// The names and contents of the files that [`Tokenizer::open`] reads.
pub fn prepare(files: &Files) -> Result<[(&'static str, Vec<u8>); 3], Error> {
    let published = serde_json::from_slice(&files.map(TOKENIZER.name)?).ok();
    published.and_then(derive_tables).ok_or_else(|| Error::Damaged(files.path(TOKENIZER.name)))
}

fn derive_tables(published: PublishedTokenizer) -> Option<[(&'static str, Vec<u8>); 3]> {
    let PublishedTables { vocab, merges } = published.model;
    // The published alphabet writes each unprintable byte as a character from U+0100 on.
    let unprintable: Vec<u8> = (0..=32).chain(127..=160).chain([173]).collect();
    let byte = |letter: char| u8::try_from(letter).unwrap_or_else(|_| unprintable[letter as usize - 0x100]);
    let vocabulary = vocab.iter().map(|(token, id)| (token.chars().map(byte).collect(), u64::from(*id)));
    let merges = merges.iter().zip(0u64..).map(|((left, right), rank)| {
        let merged = vocab[&format!("{left}{right}")];
        (pair_key(vocab[left], vocab[right]).to_vec(), rank << 32 | u64::from(merged))
    });

    let pattern = published.pre_tokenizer.pointer("/pretokenizers/0/pattern/Regex")?.as_str()?;
    let words = format!(r"{}|\s+$", pattern.strip_suffix(LOOK_AHEAD)?);
    let config = dense::Config::new().start_kind(StartKind::Anchored);
    let patterns = [words.as_str(), SPACE_PATTERNS[0], SPACE_PATTERNS[1]];
    let (splitter, padding) =
        dense::Builder::new().configure(config).build_many(&patterns).ok()?.to_bytes_native_endian();
    Some([
        (VOCABULARY_FILE, table_bytes(vocabulary.collect())?),
        (MERGES_FILE, table_bytes(merges.collect())?),
        (SPLITTER_FILE, [&splitter[padding..], &crc32fast::hash(&splitter[padding..]).to_le_bytes()].concat()),
    ])
}

fn table_bytes(mut rows: Vec<(Vec<u8>, u64)>) -> Option<Vec<u8>> {
    rows.sort_unstable();
    Some(Map::from_iter(rows).ok()?.into_fst().into_inner())
}
