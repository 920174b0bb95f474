//! Conversations for the page, with what the model was told in them.

use claude_mem_core::capture::exchange::{answerer, quotes};
use claude_mem_core::capture::small_talk::is_follow_up;
use claude_mem_core::memory::{Kind, Memory, Provenance};
use claude_mem_core::text::words::wording;
use claude_mem_core::work::overview::Overview;
use claude_mem_core::work::turns::{self, StoredTurn};
use claude_mem_store::{LogEntry, LoggedEvent};
use jiff::SignedDuration;
use serde_json::{Value, json};

use super::markdown::tree;
use super::place::Place;
use super::problem::Result;

/// The hook's clock and the transcript's differ by no more.
const SAME_MOMENT: SignedDuration = SignedDuration::from_secs(10);
const COMPARED_CHARACTERS: usize = 30;

pub fn glance(overview: &Overview) -> Value {
    let mut shown = json!(overview);
    shown["agent"] = answerer(&overview.memory).into();
    shown
}

/// The latest entries of the log. A subagent is only given the brief again, so those are left to its conversation.
pub fn timeline(place: &Place, limit: usize) -> Result<Value> {
    let mut entries = place.engine.sessions().log(place.scope, None, usize::MAX)?;
    entries.retain(|entry| entry.event != LoggedEvent::Subagent);
    let shown = (0..entries.len().min(limit)).map(|at| told(place, &entries[at..])).collect::<Result<Value>>()?;
    Ok(json!({"entries": shown, "has_more": entries.len() > limit}))
}

/// `mark` is a memory that was said in it.
pub fn whole(place: &Place, id: &str, mark: Option<&str>) -> Result<Value> {
    let Place { engine, scope, .. } = *place;
    let (overview, memories) = engine.history().read(scope, id)?;
    let (turns, log) = (turns::of(&memories), engine.sessions().log(scope, Some(&overview.id), usize::MAX)?);
    let mark = mark.and_then(|id| engine.lookup().get(scope, id).ok());
    let is_marked = |memory: &&Memory| mark.as_ref().is_some_and(|mark| mark.id == memory.id || quotes(memory, mark));

    // Each step has the place of a turn, and whether it is that turn or stands before it.
    let mut steps: Vec<((usize, bool), Value)> = Vec::new();
    for (at, turn) in turns.iter().enumerate() {
        let failures: Vec<_> = turn.work.failures.iter().map(|failure| &failure.command).collect();
        let shown = json!({
            "question": turn.question,
            "answer": tree(&turn.answer),
            "agent": turn.first().speaker.as_deref().unwrap_or(answerer(turn.first())),
            "id": turn.first().id,
            "files": turn.paths(),
            "commits": turn.work.commits,
            "failing": failures,
            "is_marked": turn.memories.iter().any(is_marked),
        });
        steps.push((
            (at, true),
            json!({"key": format!("turn {at}"), "at": turn.at(), "turn": shown, "told": [], "beside": []}),
        ));
    }
    let (mut next, mut running) = (0, None);
    for (at, entry) in log.iter().enumerate().rev() {
        match entry.event {
            LoggedEvent::Prompt => running = (next..turns.len()).find(|at| is_prompt_of(entry, &turns[*at])),
            LoggedEvent::SessionStart => running = None,
            _ => {}
        }
        next = running.map_or(next, |turn| turn + 1);
        let told = told(place, &log[at..])?;
        match running {
            Some(turn) => push(&mut steps[turn].1["told"], told),
            None => {
                let before = turns.partition_point(|turn| turn.at() + SAME_MOMENT < entry.at).max(next);
                steps.push((
                    (before, false),
                    json!({"key": entry.row.to_string(), "at": entry.at, "told": [told], "beside": []}),
                ));
            }
        }
    }
    let is_beside = |memory: &&Memory| match Provenance::of(memory) {
        Provenance::TITLE => false,
        source => source == Provenance::DECIDED || !matches!(memory.kind, Kind::Exchange | Kind::Work),
    };
    for memory in memories.iter().filter(is_beside) {
        let turn = turns.partition_point(|turn| turn.at() <= memory.created_at).saturating_sub(1);
        push(&mut steps[turn].1["beside"], json!(memory));
    }
    steps.sort_by_key(|(place, _)| *place);
    Ok(json!({"overview": glance(&overview), "steps": steps.into_iter().map(|(_, step)| step).collect::<Value>()}))
}

fn push(list: &mut Value, item: Value) {
    list.as_array_mut().into_iter().for_each(|list| list.push(item.clone()));
}

/// The log knows no turn's id. Short turns share a memory and its time, so the words count as well.
fn is_prompt_of(entry: &LogEntry, turn: &StoredTurn) -> bool {
    let last = turn.memories.iter().map(|memory| memory.updated_at).max().unwrap_or(turn.at());
    let is_then = turn.at().duration_since(entry.at) <= SAME_MOMENT && entry.at.duration_since(last) <= SAME_MOMENT;
    let is_said = |prompt: &str| {
        let start: String = wording(prompt).chars().take(COMPARED_CHARACTERS).collect();
        wording(&turn.question).contains(&start)
    };
    is_then && entry.prompt.as_deref().is_none_or(is_said)
}

/// The first of `entries`, which have the newest first.
fn told(&Place { engine, scope, .. }: &Place, entries: &[LogEntry]) -> Result<Value> {
    let (entry, text) = (&entries[0], engine.sessions().told(&entries[0])?);
    let is_earlier_prompt =
        |other: &&LogEntry| other.conversation == entry.conversation && other.event == LoggedEvent::Prompt;
    let mut prompts = entries.iter().filter(is_earlier_prompt).map(|entry| entry.prompt.as_deref());
    let asked = entry.prompt.as_ref().and_then(|_| prompts.find(|prompt| !prompt.is_some_and(is_follow_up))?);
    let given =
        |memory: Memory| Ok(json!({"is_outdated": engine.recall().is_marked_outdated(&memory)?, "memory": memory}));
    let memories = entry.memories.iter().filter_map(|id| engine.lookup().get(scope, id).ok());
    let mut shown = json!(entry);
    shown["memories"] = memories.map(given).collect::<Result<_>>()?;
    (shown["row"], shown["subject"], shown["text"], shown["asked"]) =
        (json!(entry.row), json!(entry.subject), json!(text), json!(asked));
    Ok(shown)
}
