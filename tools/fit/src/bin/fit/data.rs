//! The training texts, as `training/README.md` describes them, and their vectors.

use std::collections::{BTreeSet, HashMap};
use std::error::Error;
use std::fs;
use std::path::Path;

use claude_mem_core::memory::Kind;
use claude_mem_core::text::measure::is_chinese;
use claude_mem_core::vector::Vector;
use claude_mem_embed::Encoder;
use fastrand::Rng;

pub const FOLDS: usize = 4;
const QUERY_MARK: char = '\0';
const MAX_QUERY_TOKENS: usize = 80;

/// A memory and prompts that need it. Pairs are English, then Chinese.
pub struct Item {
    pub kind: Kind,
    pub memory: [String; 2],
    /// The memory amid other sentences, as it would stand in a passage of a long answer.
    pub buried: [String; 2],
    /// A few of the memory's own words. The written prompts avoid those, and real ones often do not.
    pub echo: [String; 2],
    pub prompts: Vec<String>,
}

/// Each field lists its sorts.
pub struct Data {
    /// Projects, people, then tastes. A group is the memories of one of them.
    pub groups: Vec<Vec<Vec<Item>>>,
    /// Prompts that need no memory. A line's texts are kept together, so that they fall in one fold.
    pub silent: Vec<Table>,
    /// Turns that no prompt needs.
    pub background: Vec<Table>,
}

/// The members of `fold`, or with `is_inside` false the others. No fold has no members.
pub fn in_fold<T>(all: &[T], fold: Option<usize>, is_inside: bool) -> impl Iterator<Item = &T> {
    all.iter().enumerate().filter(move |(at, _)| (Some(at % FOLDS) == fold) == is_inside).map(|(_, one)| one)
}

impl Data {
    pub fn read(folder: &Path, random: &mut Rng) -> Result<Self, Box<dyn Error>> {
        let mut groups = Vec::new();
        for sort in ["projects", "personal", "tastes"] {
            let tables = tables(&folder.join(sort))?;
            let rows = tables.concat();
            let group = |table: &Table| table.iter().map(|row| Item::of(row, &rows, random)).collect();
            groups.push(tables.iter().map(group).collect::<Result<_, _>>()?);
        }
        Ok(Self { groups, silent: tables(&folder.join("silent"))?, background: tables(&folder.join("background"))? })
    }

    pub fn texts(&self) -> BTreeSet<&String> {
        let of_items = self
            .groups
            .iter()
            .flatten()
            .flatten()
            .flat_map(|item| [&item.memory[..], &item.buried, &item.echo, &item.prompts]);
        of_items.flatten().chain(self.silent.iter().chain(&self.background).flatten().flatten()).collect()
    }
}

impl Item {
    fn of(row: &[String], all_rows: &Table, random: &mut Rng) -> Result<Self, strum::ParseError> {
        let mut stranger =
            |column: usize| all_rows[random.usize(..all_rows.len())][column].lines().last().unwrap_or_default();
        Ok(Self {
            kind: row[0].parse()?,
            memory: [1, 2].map(|column| row[column].clone()),
            buried: [1, 2].map(|column| format!("{} {} {}", stranger(column), row[column], stranger(column))),
            echo: [1, 2].map(|column| excerpt(&row[column], random)),
            prompts: row[3..].to_vec(),
        })
    }
}

pub type Table = Vec<Vec<String>>;

pub fn tables(folder: &Path) -> Result<Vec<Table>, Box<dyn Error>> {
    let files: BTreeSet<_> =
        fs::read_dir(folder)?.map(|entry| entry.map(|entry| entry.path())).collect::<Result<_, _>>()?;
    let rows = |text: String| {
        text.lines().map(|line| line.split('\t').map(|cell| cell.replace("\\n", "\n")).collect()).collect()
    };
    Ok(files.iter().map(|file| fs::read_to_string(file).map(rows)).collect::<Result<_, _>>()?)
}

fn excerpt(text: &str, random: &mut Rng) -> String {
    let (units, length): (Vec<&str>, _) = match is_chinese(text) {
        true => (text.split_inclusive(|letter: char| !letter.is_ascii_graphic()).collect(), random.usize(5..12)),
        false => (text.split_inclusive(' ').collect(), random.usize(3..7)),
    };
    units.iter().skip(random.usize(..=units.len().saturating_sub(length))).take(length).copied().collect()
}

/// A prompt is embedded by its ends, so it is marked apart from a memory with the same text.
pub fn as_query(text: &str) -> String {
    format!("{QUERY_MARK}{text}")
}

/// The model's raw vector of each text.
pub struct Vectors(pub HashMap<String, Vector>);

impl Vectors {
    pub fn of(texts: BTreeSet<&String>, cache: &Path) -> Result<Self, Box<dyn Error>> {
        let mut known: HashMap<String, Vector> =
            fs::read(cache).map_or_else(|_| Ok(HashMap::new()), |bytes| serde_json::from_slice(&bytes))?;

        let missing: Vec<String> = texts.into_iter().filter(|text| !known.contains_key(*text)).cloned().collect();
        if !missing.is_empty() {
            eprintln!("Embedding {} texts", missing.len());
            let encoder = Encoder::open(&claude_mem_embed::default_folder().ok_or("set CLAUDE_MEM_MODELS")?)?;
            let (queries, missing): (Vec<String>, Vec<String>) =
                missing.into_iter().partition(|text| text.starts_with(QUERY_MARK));
            for query in queries {
                let vector = encoder.embed_ends(&query[1..], MAX_QUERY_TOKENS)?;
                known.insert(query, vector);
            }
            let vectors = encoder.embed_all(&missing, 512, std::thread::available_parallelism()?.get())?;
            known.extend(missing.into_iter().zip(vectors));
            fs::write(cache, serde_json::to_vec(&known)?)?;
        }
        Ok(Self(known))
    }
}
