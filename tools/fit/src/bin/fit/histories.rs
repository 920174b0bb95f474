//! Fits the gate for turns on real histories, which are not part of this repository: see `training/README.md`.

use std::collections::{BTreeSet, HashMap};
use std::error::Error;
use std::fs;
use std::path::Path;

use claude_mem_core::capture::chunk::{Said, chunk};
use claude_mem_core::capture::redact::Redactor;
use claude_mem_core::capture::small_talk::is_small_talk;
use claude_mem_core::classifier::Classifier;
use claude_mem_core::conversation::Markup;
use claude_mem_core::memory::{Kind, Memory, Provenance, Scope};
use claude_mem_core::recall::fitted::Fitted;
use claude_mem_core::recall::gate::Gate;
use claude_mem_core::recall::passage::texts_to_embed;
use claude_mem_core::recall::query::{Query, Situation, essence};
use claude_mem_core::recall::turn_gate::{EVIDENCE, Prompt};
use claude_mem_core::text::phrasing::phrasing;
use claude_mem_core::vector::minus;
use jiff::Timestamp;
use jiff::tz::TimeZone;
use serde_json::Value;

use crate::data::{Data, FOLDS, Vectors, as_query};
use crate::logistic::{self, Example};
use crate::store::Store;

/// Each history is also asked so many prompts that have nothing to do with it.
const UNRELATED: usize = 10;

pub struct History {
    turns: Vec<Turn>,
    labels: Vec<Label>,
}

struct Turn {
    conversation: String,
    at: Timestamp,
    files: Vec<String>,
    memories: Vec<Memory>,
}

struct Label {
    prompt: Prompt,
    /// The index of the turn that it is, or of the last turn before it.
    turn: usize,
    text: String,
    evidence: Vec<String>,
}

struct Trial {
    fold: usize,
    is_needed: bool,
    is_found: bool,
    prompt: Prompt,
    evidence: [f32; EVIDENCE.len()],
}

pub fn read(prompts: &Path, labels: &Path) -> Result<Vec<History>, Box<dyn Error>> {
    let text = fs::read_to_string(labels)?;
    let rows: Vec<Vec<&str>> = text.lines().map(|line| line.split('\t').collect()).collect();
    let history = |rows: &[Vec<&str>]| -> Result<History, Box<dyn Error>> {
        let lines = fs::read_to_string(prompts.join(format!("histories/{}.jsonl", rows[0][0])))?;
        let said: Vec<Value> = lines.lines().map(serde_json::from_str).collect::<Result<_, _>>()?;
        let mut labels = Vec::new();
        for row in rows {
            let turn = said.iter().position(|turn| turn["id"] == row[1]).ok_or("a label names no turn")?;
            let (prompt, text) = if row[3].is_empty() {
                (Prompt::Task, text_of(&said[turn]["user"]))
            } else {
                (Prompt::QuestionAboutThePast, row[3])
            };
            let evidence = row[2].split_whitespace().map(str::to_owned).collect();
            labels.push(Label { prompt, turn, text: essence(text, &Markup::default()), evidence });
        }
        labels.retain(|label| !is_small_talk(&label.text));
        let last = labels.iter().map(|label| label.turn).max().unwrap_or_default();
        Ok(History { turns: said[..=last].iter().enumerate().map(turn).collect::<Result<_, _>>()?, labels })
    };
    rows.chunk_by(|one, next| one[0] == next[0]).map(history).collect()
}

fn text_of(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

fn turn((index, said): (usize, &Value)) -> Result<Turn, Box<dyn Error>> {
    let (conversation, files): (_, Vec<String>) =
        (text_of(&said["session"]).to_owned(), serde_json::from_value(said["files"].clone())?);
    // Turns are told apart by their times.
    let at = text_of(&said["at"]).parse::<Timestamp>()? + jiff::SignedDuration::from_micros(index as i64);
    let answers = [text_of(&said["assistant"]).to_owned()];
    let turn = Said {
        question: text_of(&said["user"]),
        answers: &answers,
        is_interjection: false,
        is_continuation: false,
        may_merge: false,
    };
    let memory = |content| {
        let scope = Scope { project: String::new(), user: None, role: None };
        let mut memory = scope.memory(
            text_of(&said["id"]).to_owned(),
            Kind::Exchange,
            content,
            Provenance::Conversation("claude-code"),
            at,
        );
        (memory.conversation, memory.paths) = (Some(conversation.clone()), files.clone());
        memory
    };
    let chunks = chunk(&turn, None, &Markup::default(), &Redactor::new(&Default::default())?).added;
    let memories = chunks.into_iter().map(|chunk| memory(chunk.content)).collect();
    Ok(Turn { conversation, at, files, memories })
}

pub fn texts(histories: &[History]) -> BTreeSet<String> {
    let memories = histories.iter().flat_map(|history| &history.turns).flat_map(|turn| &turn.memories);
    let labels = histories.iter().flat_map(|history| &history.labels);
    memories.flat_map(texts_to_embed).chain(labels.map(|label| as_query(&label.text))).collect()
}

pub fn fit(
    mut fitted: Fitted,
    histories: &[History],
    data: &Data,
    vectors: &Vectors,
    random: &mut fastrand::Rng,
) -> Fitted {
    let silent: Vec<&String> = data.silent.iter().flatten().flatten().filter(|prompt| !is_small_talk(prompt)).collect();
    let mut trials = Vec::new();
    for fold in 0..FOLDS {
        // The probe must send prompts to each gate as it would those that it has not seen.
        let others = histories.iter().enumerate().filter(|(at, _)| at % FOLDS != fold).map(|(_, history)| history);
        fitted.question_probe = question_probe(others, data);
        for history in histories.iter().skip(fold).step_by(FOLDS) {
            trials.extend(run(
                history,
                &fitted,
                vectors,
                &random.choose_multiple(silent.iter().copied(), UNRELATED),
                fold,
            ));
        }
    }
    fitted.question_probe = question_probe(histories.iter(), data);
    [fitted.task_gate, fitted.question_gate] = [Prompt::Task, Prompt::QuestionAboutThePast].map(|prompt| {
        let trials: Vec<&Trial> = trials.iter().filter(|trial| trial.prompt == prompt).collect();
        report(prompt, &trials);
        gate(&trials)
    });
    fitted
}

fn question_probe<'a>(histories: impl Iterator<Item = &'a History>, data: &Data) -> Classifier {
    let (questions, tasks): (Vec<&Label>, Vec<&Label>) =
        histories.flat_map(|history| &history.labels).partition(|label| label.prompt != Prompt::Task);
    let examples =
        |texts: &mut dyn Iterator<Item = &String>| texts.map(|text| Example::of(&phrasing(text))).collect::<Vec<_>>();
    // A written memory's first two prompts ask about it.
    let written = data.groups[0].iter().flatten().flat_map(|item| &item.prompts[..2]);
    let yes = vec![examples(&mut questions.iter().map(|label| &label.text)), examples(&mut written.into_iter())];
    let no = vec![
        examples(&mut tasks.iter().map(|label| &label.text)),
        examples(&mut data.silent.iter().flatten().flatten()),
    ];
    logistic::fit(yes, no, 0.1)
}

fn run(history: &History, fitted: &Fitted, vectors: &Vectors, unrelated: &[&String], fold: usize) -> Vec<Trial> {
    let (mut store, mut trials, mut situations) = (Store::default(), Vec::new(), HashMap::<&str, Situation>::new());
    let project = |text: &String| fitted.space.project(&vectors.0[text]);
    for (index, turn) in history.turns.iter().enumerate() {
        let mut ask = |store: &Store, text: &String, key: &String, situation: Option<&Situation>, wanted: &[String]| {
            let mut query = Query::new(text.clone(), &[], &turn.at.to_zoned_datetime(TimeZone::UTC));
            query.situation = situation.cloned().unwrap_or_default();
            store.ask(&query, &project(key), turn.at, |pool, ranked| {
                let is_other =
                    |memory: &Memory| situation.is_none() || memory.conversation.as_ref() != Some(&turn.conversation);
                let gate = Gate::new(fitted, &query, pool, ranked);
                let turns = gate.turns(&Vec::from_iter(ranked.iter().map(|ranked| is_other(&ranked.candidate.memory))));
                let is_found = turns
                    .iter()
                    .take(gate.prompt.allowance().turns)
                    .any(|turn| wanted.contains(&turn.candidate.memory.id));
                let trial =
                    |evidence| Trial { fold, is_needed: !wanted.is_empty(), is_found, prompt: gate.prompt, evidence };
                trials.extend(gate.evidence_of_turns(&turns).map(trial));
            });
        };
        let labels = |prompt| history.labels.iter().filter(move |label| label.turn == index && label.prompt == prompt);
        let situation = situations.entry(&turn.conversation).or_default();
        labels(Prompt::Task)
            .for_each(|label| ask(&store, &label.text, &as_query(&label.text), Some(situation), &label.evidence));
        situation.has_earlier_prompt = true;
        situation.files.extend(turn.files.clone());
        for memory in &turn.memories {
            store.add(memory.clone(), texts_to_embed(memory).iter().map(project).collect());
        }
        labels(Prompt::QuestionAboutThePast)
            .for_each(|label| ask(&store, &label.text, &as_query(&label.text), None, &label.evidence));
        if let Some(prompt) = unrelated
            .get(index * UNRELATED / history.turns.len())
            .filter(|_| index % (history.turns.len() / UNRELATED).max(1) == 0)
        {
            ask(&store, prompt, prompt, None, &[]);
        }
    }
    trials
}

/// Where the wanted turn was not ranked high, another may well have helped, so that teaches nothing.
fn gate(trials: &[&Trial]) -> Classifier {
    let examples = |holds: fn(&Trial) -> bool| {
        Vec::from_iter(trials.iter().filter(|trial| holds(trial)).map(|trial| trial.evidence.to_vec()))
    };
    logistic::fit_scaled(&examples(|trial| trial.is_found), &examples(|trial| !trial.is_needed), 10.0)
}

fn report(prompt: Prompt, trials: &[&Trial]) {
    let whole = gate(trials);
    println!("\n{prompt:?}");
    for (name, weight) in EVIDENCE.iter().zip(minus(&whole.yes[0], &whole.no[0])) {
        println!("{weight:>7.2}  {name}");
    }
    let mut judged = Vec::new();
    for fold in 0..FOLDS {
        let (own, others): (Vec<&Trial>, Vec<&Trial>) = trials.iter().partition(|trial| trial.fold == fold);
        let gate = gate(&others);
        judged.extend(own.into_iter().map(|trial| (trial, gate.chance(&trial.evidence))));
    }
    let (needed, needless): (Vec<_>, Vec<_>) = judged.into_iter().partition(|(trial, _)| trial.is_needed);
    println!(
        "On histories that the gate had not seen, in percent of {} and {}:\nthreshold   hit   silent",
        needed.len(),
        needless.len()
    );
    for threshold in [0.0, 0.15, 0.2, 0.25, 0.3, 0.35, 0.4, 0.45, 0.5] {
        let hits = needed.iter().filter(|(trial, chance)| trial.is_found && *chance >= threshold).count();
        let silent = needless.iter().filter(|(_, chance)| *chance < threshold).count();
        println!("{threshold:<9} {:>5} {:>8}", 100 * hits / needed.len(), 100 * silent / needless.len());
    }
}
