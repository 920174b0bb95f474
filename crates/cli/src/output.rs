//! Results go to stdout, as JSON or for people. Warnings, questions and progress go to stderr.

use std::fmt::Display;
use std::io::{self, IsTerminal, Write};

use anstyle::{AnsiColor, Style};
use anyhow::Result;
use claude_mem_core::capture::exchange::credited;
use claude_mem_core::memory::{Confidence, Memory, Status};
use claude_mem_core::text::measure::{clip, one_line};
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use jiff::Timestamp;
use jiff::tz::TimeZone;
use serde::Serialize;

use crate::args::Common;
pub use claude_mem_core::text::measure::counted;

pub const STRONG: Style = Style::new().bold();
pub const FAINT: Style = Style::new().dimmed();
pub const GOOD: Style = AnsiColor::Green.on_default();
pub const CAUTION: Style = AnsiColor::Yellow.on_default();
pub const BAD: Style = AnsiColor::Red.on_default().bold();
const ID: Style = AnsiColor::Cyan.on_default();
const ROW_WIDTH: usize = 160;

impl Common {
    pub fn print(&self, json: impl Serialize, for_people: impl FnOnce() -> String) -> Result<()> {
        match self.json {
            true => writeln!(io::stdout(), "{}", printable_json(serde_json::to_string(&json)?))?,
            false => writeln!(anstream::stdout(), "{}", for_people().trim_end())?,
        }
        Ok(())
    }
}

pub fn note(message: impl Display) {
    // If stderr is closed, there is nowhere to say so.
    writeln!(anstream::stderr(), "{message}").ok();
}

pub fn warning(message: impl Display) {
    note(format!("{CAUTION}warning:{CAUTION:#} {message}"));
}

pub fn error(message: impl Display) {
    note(format!("{BAD}error:{BAD:#} {message}"));
}

pub fn has_terminal() -> bool {
    io::stdin().is_terminal() && io::stderr().is_terminal()
}

/// With no terminal there is no question, and the answer is no.
pub fn confirm(question: &str, default: bool) -> Result<bool> {
    Ok(has_terminal() && dialoguer::Confirm::new().with_prompt(question).default(default).interact()?)
}

/// `counts` is a template such as `{pos}/{len}`. Nothing is drawn without a terminal.
pub fn progress_bar(title: &str, counts: &str, length: usize) -> ProgressBar {
    let style = ProgressStyle::with_template(&format!("{title} {{wide_bar}} {counts}, {{eta}} left"));
    ProgressBar::new(length as u64)
        .with_style(style.unwrap_or_else(|_| ProgressStyle::default_bar()))
        .with_finish(ProgressFinish::AndClear)
}

pub fn memories(count: usize) -> String {
    counted(count, "memory", "memories")
}

pub fn local_time(time: Timestamp) -> String {
    TimeZone::system().to_datetime(time).strftime("%Y-%m-%d %H:%M").to_string()
}

/// One of our commands, as it would be typed in a shell.
pub fn command(words: &[impl AsRef<str>]) -> String {
    format!("claude-mem {}", shlex::try_join(words.iter().map(AsRef::as_ref)).unwrap_or_default())
}

/// Stored text must not drive the terminal.
pub fn printable(text: &str) -> String {
    text.chars().filter(|letter| !letter.is_control() || matches!(letter, '\n' | '\t')).collect()
}

/// The same JSON. Its writer escapes only the control characters below the space.
pub fn printable_json(json: String) -> String {
    let escaped =
        |letter: char| if letter.is_control() { format!("\\u{:04x}", u32::from(letter)) } else { letter.into() };
    if json.contains(char::is_control) { json.chars().map(escaped).collect() } else { json }
}

/// A memory on one line, with `text` standing for its content.
pub fn row(memory: &Memory, text: &str) -> String {
    whole_row(memory, &clip(&credited(memory, text), ROW_WIDTH))
}

/// `text` must be one printable line.
fn whole_row(memory: &Memory, text: &str) -> String {
    let status = (memory.status != Status::Active).then(|| memory.status.to_string());
    let unsure = (memory.confidence == Confidence::Low).then(|| "unsure".to_owned());
    let global = memory.project.is_none().then(|| "global".to_owned());
    let waiting = if memory.is_injectable() { "" } else { ", not accepted" };
    let author = memory.teammate().map(|name| format!("by {}{waiting}", clip(name, ROW_WIDTH)));
    let marks: String =
        status.into_iter().chain(unsure).chain(global).chain(author).map(|mark| format!("[{mark}] ")).collect();
    let tags: String = memory.tags.iter().map(|tag| format!(" #{}", clip(tag, ROW_WIDTH))).collect();
    let (id, day, kind) =
        (&memory.id, TimeZone::system().to_datetime(memory.created_at).date(), memory.kind.to_string());
    format!(
        "{ID}{id}{ID:#}  {FAINT}{day}  {kind:<10}{FAINT:#}  {CAUTION}{marks}{CAUTION:#}{text}{FAINT}{tags}{FAINT:#}"
    )
}

/// For a note that the user is about to vouch for.
pub fn note_in_full(note: &Memory) -> String {
    let guards = note.guard_paths.iter().chain(&note.guard_commands).map(|guard| format!(" [guards {guard}]"));
    whole_row(note, &one_line(&(note.content.clone() + &guards.collect::<String>()))) + "\n"
}

pub fn rows<'a>(memories: impl IntoIterator<Item = &'a Memory>) -> String {
    memories.into_iter().map(|memory| row(memory, &memory.content) + "\n").collect()
}

/// Labels and values in two columns.
pub fn table<'a>(lines: impl IntoIterator<Item = (&'a str, String)>) -> String {
    lines.into_iter().map(|(label, value)| format!("{FAINT}{label:<13}{FAINT:#} {}\n", printable(&value))).collect()
}
