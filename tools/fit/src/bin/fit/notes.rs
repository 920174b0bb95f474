//! The models that extract notes and relate them.

use std::error::Error;
use std::path::Path;

use claude_mem_core::notes::extract;
use claude_mem_core::notes::fitted::NoteModels;
use claude_mem_core::notes::relation::{Pair, Relation};
use claude_mem_core::recall::fitted::Space;
use claude_mem_core::vector::{self, dot};

use crate::data::{Data, FOLDS, Table, Vectors, in_fold, tables};
use crate::logistic::{self, Example};

const EXTRACTOR_PENALTY: f32 = 0.05;
/// The statements are dealt out to so many made-up projects.
const MIXED_PROJECTS: usize = 80;
const RELATION_PENALTY: f32 = 0.5;
/// The two sorts of "yes", then those of "no". The last are notes of one project, each with its nearest neighbour.
const LABELS: [&str; 4] = ["clash", "same", "both", "neighbours"];

pub struct NoteData {
    statements: Vec<Table>,
    passing: Vec<Table>,
    pairs: Table,
}

struct Labelled<'a> {
    label: &'a str,
    texts: [&'a String; 2],
    cosine: f32,
    is_in_one_language: bool,
}

impl NoteData {
    pub fn read(folder: &Path) -> Result<Self, Box<dyn Error>> {
        let read = |name| tables(&folder.join(name));
        Ok(Self { statements: read("statements")?, passing: read("passing")?, pairs: read("pairs")?.concat() })
    }

    pub fn texts(&self) -> impl Iterator<Item = &String> {
        self.statements
            .iter()
            .chain(&self.passing)
            .flatten()
            .flatten()
            .chain(self.pairs.iter().flat_map(|row| &row[1..]))
    }

    /// Prints cross-validated figures on the way.
    pub fn fit(&self, recall: &Data, vectors: &Vectors, space: &Space) -> NoteModels {
        let mut passing = self.passing.clone();
        passing.extend(recall.silent.iter().take(1).cloned());
        passing.push(recall.groups[0].iter().flatten().map(|item| item.prompts[2..].to_vec()).collect());
        let pairs = self.labelled(recall, vectors, space);
        let fit = |left_out| {
            let sentences = self.statements.iter().chain(&passing).flatten().flatten();
            let centre = vector::mean(sentences.clone().map(|text| &vectors.0[text]), sentences.count());
            let [extractor, extractor_by_words] = [true, false].map(|has_vectors| {
                let example = |text: &String| {
                    Example::of(&extract::inputs(text, has_vectors.then(|| &vectors.0[text][..]), &centre))
                };
                let examples = |lines: &Table| in_fold(lines, left_out, false).flatten().map(example).collect();
                let [yes, no] = [&self.statements, &passing].map(|sorts| sorts.iter().map(examples).collect());
                logistic::fit(yes, no, EXTRACTOR_PENALTY)
            });
            let [relation, relation_by_words] = [true, false].map(|has_vectors| {
                let [clash, same, both, neighbours] = LABELS.map(|label| {
                    let chosen = in_fold(&pairs, left_out, false).flatten().filter(|one| one.label == label);
                    chosen.map(|one| Example::of(&one.pair(has_vectors).inputs())).collect()
                });
                logistic::fit(vec![clash, same], vec![both, neighbours], RELATION_PENALTY)
            });
            NoteModels { centre, extractor, extractor_by_words, relation, relation_by_words }
        };
        let mut folds: Vec<NoteModels> = std::thread::scope(|threads| {
            let running: Vec<_> =
                (0..FOLDS).map(Some).chain([None]).map(|left_out| threads.spawn(move || fit(left_out))).collect();
            running.into_iter().map(|thread| thread.join().expect("fitting does not panic")).collect()
        });
        let whole = folds.remove(FOLDS);
        for has_vectors in [true, false] {
            println!("\nOn unseen folds, {} vectors, in percent:", if has_vectors { "with" } else { "without" });
            self.report_extraction(&folds, has_vectors.then_some(vectors));
            report_relations(&folds, &pairs, has_vectors);
        }
        whole
    }

    /// Pairs that share a text are kept together, so that they fall in one fold.
    fn labelled<'a>(&'a self, recall: &'a Data, vectors: &Vectors, space: &Space) -> Vec<Vec<Labelled<'a>>> {
        let projected = |text: &String| space.project(&vectors.0[text]);
        let labelled = |label, texts: [&'a String; 2], is_in_one_language| Labelled {
            label,
            texts,
            cosine: dot(&projected(texts[0]), &projected(texts[1])),
            is_in_one_language,
        };
        let written = self.pairs.iter().enumerate().map(|(at, row)| {
            let across = if at % 3 == 0 { [3, 2] } else { [1, 4] };
            let of = |(columns, is_in_one): ([usize; 2], bool)| {
                labelled(&row[0], columns.map(|column| &row[column]), is_in_one)
            };
            [([1, 2], true), ([3, 4], true), (across, false)]
                .into_iter()
                .take(if row.len() > 3 { 3 } else { 1 })
                .map(of)
                .collect()
        });
        let of_projects = recall.groups[0]
            .iter()
            .map(|items| items.iter().filter(|item| item.kind.is_note()).map(|item| &item.memory[..]).collect());
        let statements: Vec<&[String]> = self.statements.iter().flatten().map(Vec::as_slice).collect();
        let mixed =
            (0..MIXED_PROJECTS).map(|first| statements.iter().copied().skip(first).step_by(MIXED_PROJECTS).collect());
        let neighbours = |notes: Vec<&'a [String]>| {
            let with_nearest = |(at, [older, newer]): (usize, [usize; 2])| {
                let pairs = notes[..at]
                    .iter()
                    .map(|other| labelled(LABELS[3], [&other[older], &notes[at][newer]], older == newer));
                pairs.max_by(|left, right| left.cosine.total_cmp(&right.cosine))
            };
            (0..notes.len())
                .zip([[0, 0], [1, 1], [0, 1], [1, 0]].into_iter().cycle())
                .filter_map(with_nearest)
                .collect()
        };
        written.chain(of_projects.chain(mixed).map(neighbours)).collect()
    }

    fn report_extraction(&self, folds: &[NoteModels], vectors: Option<&Vectors>) {
        let kinds = |lines: &Table| -> Vec<_> {
            let of_fold = |(fold, models)| {
                in_fold(lines, Some(fold), true).flatten().map(move |text| {
                    extract::kind(models, text, vectors.map(|vectors| &vectors.0[text][..]))
                        .filter(|_| extract::is_candidate(text))
                })
            };
            folds.iter().enumerate().flat_map(of_fold).collect()
        };
        let real = self.statements.iter().zip(extract::KINDS);
        let real: Vec<_> = real
            .flat_map(|(lines, kind)| kinds(lines).into_iter().map(move |found| found.map(|found| found == kind)))
            .collect();
        println!(
            "extracted {}, of which the kind is right {}; look-alikes extracted {}",
            percent(real.iter().map(Option::is_some)),
            percent(real.iter().flatten().copied()),
            percent(self.passing.iter().flat_map(kinds).map(|kind| kind.is_some())),
        );
    }
}

impl Labelled<'_> {
    fn pair(&self, has_vectors: bool) -> Pair<'_> {
        Pair::new(self.texts[0], self.texts[1], has_vectors.then_some(self.cosine))
    }
}

fn report_relations(folds: &[NoteModels], pairs: &[Vec<Labelled>], has_vectors: bool) {
    for (label, is_in_one_language) in LABELS.map(|label| (label, true)).into_iter().chain([
        ("clash", false),
        ("same", false),
        ("both", false),
        ("neighbours", false),
    ]) {
        let of_fold = |(fold, models)| {
            let unseen = in_fold(pairs, Some(fold), true).flatten();
            let chosen = unseen.filter(|one| one.label == label && one.is_in_one_language == is_in_one_language);
            chosen.map(move |one| one.pair(has_vectors).relation(models))
        };
        let found: Vec<_> = folds.iter().enumerate().flat_map(of_fold).collect();
        let [clash, alike] = [Relation::Clash, Relation::Alike]
            .map(|relation| percent(found.iter().map(|found| *found == Some(relation))));
        let languages = if is_in_one_language { "one language" } else { "two languages" };
        println!("{label:<10} {languages:<13}  clash {clash:>4}  alike {alike:>4}  ");
    }
}

fn percent(outcomes: impl Iterator<Item = bool>) -> String {
    let (held, count) = outcomes.fold((0.0, 0.0), |(held, count), holds| (held + f32::from(holds), count + 1.0));
    format!("{:.1}", 100.0 * held / count)
}
