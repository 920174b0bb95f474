//! The models that judge notes by their words, and the same examples for `adapters.py`.

use std::error::Error;
use std::path::Path;

use claude_mem_core::capture::classify::kind_by_cues;
use claude_mem_core::classifier::Classifier;
use claude_mem_core::memory::Kind;
use claude_mem_core::notes::fitted::NoteModels;
use claude_mem_core::notes::relation::Pair;
use claude_mem_core::notes::{extract, instruction, relation};
use claude_mem_core::recall::fitted::Space;
use claude_mem_core::text::phrasing::phrasing;
use claude_mem_core::vector::dot;
use serde_json::json;

use crate::data::{Data, Table, Vectors, tables};
use crate::logistic::{self, Example};

const CLAUSE_PENALTY: f32 = 1.5;
const INSTRUCTION_PENALTY: f32 = 0.05;
const RELATION_PENALTY: f32 = 0.5;
/// Real rules are few, so each counts so many times.
const REAL_RULE_WEIGHT: usize = 3;
/// To the model of words, which cannot read some examples last as an adapter does.
const LAST_WEIGHT: usize = 3;
/// The statements are dealt out to so many made-up projects.
const MIXED_PROJECTS: usize = 80;
/// The files of `statements`, in order.
const STATEMENTS: [&str; 4] = ["constraint", "decision", "preference", "report"];
/// Each model's sorts of "no". `neighbours` are notes of one project, each with the nearest other.
const NO_CLAUSE: [&str; 1] = ["none"];
const NO_INSTRUCTION: [&str; 3] = ["fact", "decision", "status"];
const NO_RELATION: [&str; 2] = ["both", "neighbours"];

pub struct NoteData {
    statements: Vec<Table>,
    passing: Table,
    clauses: Table,
    instructions: Table,
    pairs: Table,
    everyday_pairs: Table,
}

#[derive(Clone)]
struct Labelled<'a> {
    label: &'a str,
    texts: Vec<&'a str>,
    /// It is most like what users type.
    comes_last: bool,
}

fn written<'a>(label: &'a str, texts: &[&'a String]) -> Labelled<'a> {
    Labelled { label, texts: texts.iter().map(|text| text.as_str()).collect(), comes_last: false }
}

impl NoteData {
    pub fn read(folder: &Path) -> Result<Self, Box<dyn Error>> {
        let read = |name| tables(&folder.join(name));
        Ok(Self {
            statements: read("statements")?,
            passing: read("passing")?.concat(),
            clauses: read("clauses")?.concat(),
            instructions: read("instructions")?.concat(),
            pairs: read("pairs")?.concat(),
            everyday_pairs: read("everyday-pairs")?.concat(),
        })
    }

    /// Those that need a vector.
    pub fn texts(&self) -> impl Iterator<Item = &String> {
        self.statements.iter().flatten().flatten()
    }

    /// Writes the examples for the adapters to the folder `examples` on the way.
    pub fn fit(
        &self,
        real: &[(String, String)],
        recall: &Data,
        (vectors, space): (&Vectors, &Space),
        examples: &Path,
    ) -> std::io::Result<NoteModels> {
        let (clauses, pairs) = (self.clauses(real, recall), self.pairs(recall, vectors, space));
        std::fs::create_dir_all(examples)?;
        std::fs::write(examples.join("clauses.jsonl"), lines(&clauses, &extract::CLASSES))?;
        std::fs::write(examples.join("pairs.jsonl"), lines(&pairs, &relation::CLASSES))?;
        let instructions: Vec<Labelled> =
            self.instructions.iter().flat_map(|row| row[1..].iter().map(|text| written(&row[0], &[text]))).collect();
        Ok(NoteModels {
            clause: fit(&clauses, [&extract::CLASSES, &NO_CLAUSE], CLAUSE_PENALTY),
            instruction: fit(&instructions, [&instruction::WORDINGS, &NO_INSTRUCTION], INSTRUCTION_PENALTY),
            relation: fit(&pairs, [&relation::CLASSES, &NO_RELATION], RELATION_PENALTY),
        })
    }

    fn clauses<'a>(&'a self, real: &'a [(String, String)], recall: &'a Data) -> Vec<Labelled<'a>> {
        let class = |label: &'a str, text: &str| match label {
            "stated" if kind_by_cues(text) == Kind::Preference => "preference",
            "stated" => "constraint",
            "rule" => "instruction",
            "task" | "report" | "chat" => "none",
            other => other,
        };
        let mut all: Vec<Labelled> =
            self.clauses.iter().map(|row| written(class(&row[0], &row[1]), &[&row[1]])).collect();
        let look_alikes = [(&self.passing, "task"), (&recall.silent[0], "task")];
        for (table, label) in self.statements.iter().zip(STATEMENTS).chain(look_alikes) {
            all.extend(table.iter().flatten().map(|text| written(class(label, text), &[text])));
        }
        for (label, text) in real {
            let copies = if ["stated", "rule"].contains(&label.as_str()) { REAL_RULE_WEIGHT } else { 1 };
            all.extend(vec![Labelled { comes_last: true, ..written(class(label, text), &[text]) }; copies]);
        }
        all
    }

    fn pairs<'a>(&'a self, recall: &'a Data, vectors: &Vectors, space: &Space) -> Vec<Labelled<'a>> {
        let mut all = Vec::new();
        for (at, row) in self.pairs.iter().enumerate() {
            let across = [[3, 2], [1, 4]].get(at % 5);
            for [older, newer] in [[1, 2], [3, 4]]
                .iter()
                .chain(across)
                .filter(|_| row.len() > 3)
                .chain((row.len() == 3).then_some(&[1, 2]))
            {
                // Only a clash has a direction.
                let (older, newer) =
                    if row[0] != "clash" && (at + older) % 4 == 0 { (newer, older) } else { (older, newer) };
                all.push(written(&row[0], &[&row[*older], &row[*newer]]));
            }
        }
        let everyday = |row: &'a Vec<String>| Labelled { comes_last: true, ..written(&row[0], &[&row[1], &row[2]]) };
        all.extend(self.everyday_pairs.iter().map(everyday));
        let of_projects = recall.groups[0]
            .iter()
            .map(|items| items.iter().filter(|item| item.kind.is_note()).map(|item| &item.memory[..]).collect());
        let statements: Vec<&[String]> = self.statements.iter().flatten().map(Vec::as_slice).collect();
        let mixed =
            (0..MIXED_PROJECTS).map(|first| statements.iter().copied().skip(first).step_by(MIXED_PROJECTS).collect());
        let cosine =
            |texts: &[&String; 2]| dot(&space.project(&vectors.0[texts[0]]), &space.project(&vectors.0[texts[1]]));
        for notes in of_projects.chain(mixed).collect::<Vec<Vec<&[String]>>>() {
            for (at, [older, newer]) in
                (0..notes.len()).zip([[0, 0], [1, 1], [0, 0], [1, 1], [0, 1]].into_iter().cycle())
            {
                let pairs = notes[..at].iter().map(|other| [&other[older], &notes[at][newer]]);
                let nearest = pairs.map(|pair| (cosine(&pair), pair)).max_by(|left, right| left.0.total_cmp(&right.0));
                all.extend(nearest.map(|(_, pair)| written("neighbours", &pair)));
            }
        }
        all
    }
}

fn fit(examples: &[Labelled], [yes, no]: [&[&str]; 2], penalty: f32) -> Classifier {
    let inputs = |one: &Labelled| match one.texts[..] {
        [older, newer] => Example::of(&Pair::new(older, newer).inputs()),
        _ => Example::of(&phrasing(one.texts[0])),
    };
    let copies = |one: &Labelled| vec![inputs(one); if one.comes_last { LAST_WEIGHT } else { 1 }];
    let of_sort = |sort: &&str| examples.iter().filter(|one| one.label == *sort).flat_map(copies).collect();
    logistic::fit(yes.iter().map(of_sort).collect(), no.iter().map(of_sort).collect(), penalty)
}

/// To an adapter, all sorts of "no" are one last class.
fn lines(examples: &[Labelled], classes: &[&str]) -> String {
    let line = |one: &Labelled| {
        let label = classes.iter().position(|class| *class == one.label).unwrap_or(classes.len());
        json!({"texts": one.texts, "label": label, "comes_last": one.comes_last}).to_string()
    };
    examples.iter().map(line).collect::<Vec<_>>().join("\n")
}
