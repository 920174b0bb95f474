//! Reads JSON or JSON Lines, in the format that its first telling record has.

use super::formats::{chatgpt, claude_ai, engram, home_made, knowledge_graph, mem0, memory_service, own, thedotmack};
use super::input::{Input, Misfit, advice_for};
use super::{Error, Result};
use super::{Fields, Format, Item, Owner, Position, Project, Reading, Sink, records};
use claude_mem_agents::claude_code::transcript::Parser;
use claude_mem_agents::json_lines;
use claude_mem_agents::transcript::Entry;
use claude_mem_platform::json;
use claude_mem_platform::lines::{Line, Lines};

/// A file in which none of this many records tells the format is refused.
const RECORDS_TO_TELL_FORMAT: usize = 100;

/// `list` is the one that the record is in.
pub fn format_of(list: &str, record: &Fields) -> Option<Format> {
    let is_transcript =
        record.has("type") && ["sessionid", "leafuuid", "messageid", "message"].iter().any(|name| record.has(name));
    Some(match () {
        () if is_transcript => Format::Transcript,
        () if claude_ai::is_record(record) => Format::ClaudeAi,
        () if chatgpt::is_record(record) => Format::Chatgpt,
        () if engram::is_record(list, record) => Format::Engram,
        () if thedotmack::LISTS.contains(&list) => Format::Thedotmack,
        () if knowledge_graph::is_record(record) => Format::McpMemory,
        () if mem0::is_record(record) => Format::Mem0,
        () if record.has(memory_service::MARK) && record.has("content") => Format::McpMemoryService,
        () if is_no_memory(record) => return None,
        () if list == records::ITEMS && record.has("content") => Format::Json,
        () if record.has("content") => Format::Jsonl,
        () => return None,
    })
}

/// The messages of a chat and the ratings in ChatGPT's export have a `content` too, which must not pass for the user's note.
fn is_no_memory(record: &Fields) -> bool {
    let is_message = matches!(&*record.text("role").to_lowercase(), "user" | "assistant" | "system" | "tool" | "human");
    !record.has("kind") && (is_message || record.has("rating") && record.has("conversation_id"))
}

/// Returns whether it was of a known format.
pub fn read(input: &Input, is_document: bool, reading: &Reading, sink: &mut Sink) -> Result<bool> {
    let misfit = input.misfit()?;
    if let Some(misfit) = misfit.as_ref().filter(|_| is_document) {
        return Err(Error::Unreadable(misfit.advice.clone()));
    }
    let mut file = JsonFile {
        input,
        reading,
        sink,
        misfit,
        position: if is_document { Position::Record } else { Position::Line },
        format: reading.format,
        opening: Vec::new(),
        transcript: Parser::default(),
        of_other_agent: None,
        owner: None,
        has_begun: false,
        has_used_any: false,
    };
    input.text(|text| match is_document {
        true => records::for_each(text, &mut |list, line| file.take(list, line)),
        false => Lines::new(text, 0).try_for_each(|line| file.take("", line.map_err(Error::at(&input.path))?)),
    })?;
    let last_turn = std::mem::take(&mut file.transcript)
        .finish(None)
        .or(file.of_other_agent.as_mut().and_then(json_lines::Parser::finish));
    file.turn(last_turn).into_iter().try_for_each(|item| (file.sink)(Position::Whole, item))?;
    match file.misfit {
        Some(misfit) if !file.has_used_any => Err(Error::Unreadable(misfit.advice)),
        _ => Ok(file.opening.is_empty()),
    }
}

struct JsonFile<'a, 's> {
    input: &'a Input,
    reading: &'a Reading,
    sink: &'a mut Sink<'s>,
    misfit: Option<Misfit>,
    position: fn(usize) -> Position,
    format: Option<Format>,
    /// The records before the one that told the format.
    opening: Vec<(String, Line)>,
    transcript: Parser,
    of_other_agent: Option<json_lines::Parser>,
    /// Of a transcript. Its first turn settles it, since later records follow the model's `cd`.
    owner: Option<Owner>,
    has_begun: bool,
    has_used_any: bool,
}

impl JsonFile<'_, '_> {
    fn take(&mut self, list: &str, line: Line) -> Result<()> {
        if !std::mem::replace(&mut self.has_begun, true) && matches!(self.format, None | Some(Format::Transcript)) {
            let record = line
                .bytes
                .as_ref()
                .and_then(|bytes| serde_json::from_str(&json::lenient_text(bytes)).ok())
                .unwrap_or_default();
            let dialect = claude_mem_agents::DIALECTS.into_iter().find(|dialect| (dialect.is_first_record)(&record));
            self.of_other_agent = dialect
                .filter(|_| record["messages"].is_null())
                .map(|dialect| json_lines::Parser::new(dialect, &self.input.path));
        }
        if let Some(parser) = &mut self.of_other_agent {
            let (entries, problem) = parser.read(&line);
            let items: Vec<Item> =
                entries.into_iter().filter_map(|entry| self.turn(Some(entry))).chain(problem.map(Item::Bad)).collect();
            self.has_used_any = true;
            return items.into_iter().try_for_each(|item| (self.sink)((self.position)(line.number), item));
        } else if list == records::OTHER {
            return (self.sink)((self.position)(line.number), Item::LeftOut("in a list that is not imported"));
        } else if self.format.is_none() && self.opening.len() < RECORDS_TO_TELL_FORMAT {
            let record = Fields::parse(&line).ok();
            if record.as_ref().is_some_and(|record| record.has("data_files")) {
                return Err(Error::Unreadable(
                    "this only lists the links of an export; download its zip files, and import those".into(),
                ));
            }
            self.format = record.and_then(|record| format_of(list, &record));
            if self.format.is_none() {
                self.opening.push((list.to_owned(), line));
                return Ok(());
            }
        }
        let Some(format) = self.format else { return Ok(()) };
        for (list, line) in std::mem::take(&mut self.opening).into_iter().chain([(list.to_owned(), line)]) {
            let (position, items) = ((self.position)(line.number), self.items(format, &list, line));
            self.has_used_any |= items.is_ok();
            items
                .unwrap_or_else(|problem| vec![Item::Bad(problem)])
                .into_iter()
                .try_for_each(|item| (self.sink)(position, item))?;
        }
        Ok(())
    }

    fn items(&mut self, format: Format, list: &str, line: Line) -> Result<Vec<Item>, String> {
        if format == Format::Transcript {
            let event = self.transcript.read(&line)?;
            return Ok(Vec::from_iter(self.turn(event)));
        }
        match (line.bytes.as_deref().filter(|bytes| !bytes.is_ascii()), &self.misfit) {
            (Some(bytes), Some(misfit)) if misfit.is_throughout || !self.input.is_sound(bytes) => {
                return Err(misfit.advice.clone());
            }
            (Some(bytes), None) if !self.input.is_sound(bytes) => return Err(advice_for(bytes)),
            _ => {}
        }
        let record = Fields::parse(&line)?;
        drop(line);
        match format {
            _ if record.is_deleted() => Ok(vec![Item::DELETED]),
            Format::Chatgpt => chatgpt::items(&record),
            Format::Engram => engram::item(list, &record).map(Vec::from_iter),
            Format::McpMemoryService => memory_service::item(&record).map(|item| vec![item]),
            Format::ClaudeAi => claude_ai::items(record),
            Format::McpMemory => knowledge_graph::items(&record),
            Format::Thedotmack => thedotmack::item(list, &record).map(Vec::from_iter),
            Format::Mem0 => mem0::item(&record, self.reading).map(|item| vec![item]),
            Format::Json => home_made::item(&record, self.reading).map(|item| vec![item]),
            _ => own::item(&record, self.reading).map(|item| vec![item]),
        }
    }

    fn turn(&mut self, event: Option<Entry>) -> Option<Item> {
        let Entry::Turn(turn) = event? else { return None };
        let project = turn.origin.folder.clone().map_or(Project::Unnamed, Project::Folder);
        Some(Item::Turn(self.owner.get_or_insert(Owner { project, user: None }).clone(), turn))
    }
}
