//! Cuts a JSON document into its records as it streams by, so that its size does not matter.

use std::cell::Cell;
use std::io::{self, BufReader, Read};

use serde::de::{DeserializeSeed, Deserializer, IgnoredAny, MapAccess, SeqAccess, Visitor};
use serde_json::value::RawValue;

use super::formats::{knowledge_graph, mem0, thedotmack};
use super::{Error, Result};
use claude_mem_platform::lines::{Line, MAX_LINE_BYTES};

/// Of `claude_memory.json`.
pub const ITEMS: &str = "items";

/// Stands for the name of a list that no format has, beside one that is read.
pub const OTHER: &str = "other";
/// Around the records, in the output of a command or an API.
const ENVELOPES: [&str; 4] = ["data", "result", "records", "graph"];

/// Gets each record, with the name of the list that it is in. That is empty for a list at the top, or none.
pub type Visit<'a> = dyn FnMut(&str, Line) -> Result<()> + 'a;

/// Whether `head` opens one document, such as a list, rather than JSON Lines.
pub fn is_document(head: &[u8]) -> bool {
    let head = head.trim_ascii_start();
    let first_line = head.split(|byte| *byte == b'\n').next().unwrap_or_default();
    let goes_on = |text| {
        serde_json::from_str::<IgnoredAny>(&String::from_utf8_lossy(text))
            .map_or_else(|error| error.is_eof() || error.line() > 2, |_| true)
    };
    let is_cut_short =
        serde_json::from_str::<IgnoredAny>(&String::from_utf8_lossy(first_line)).is_err_and(|error| error.is_eof());
    let has_list = Cell::new(false);
    let mut walk =
        Walk { visit: &mut |_, _| Ok(()), has_list: &has_list, bytes: &Cell::new(0), count: 0, failure: None };
    let _only_its_start =
        (&mut walk).deserialize(&mut serde_json::Deserializer::from_str(&String::from_utf8_lossy(first_line)));
    let has_old_line_ends = first_line.len() == head.len() && head.trim_ascii_end().contains(&b'\r');
    has_list.get()
        || has_old_line_ends
        || first_line.trim_ascii_end() == b"{"
        || is_cut_short && first_line.len() < head.len() && goes_on(head)
}

pub fn for_each(text: &mut dyn Read, visit: &mut Visit) -> Result<()> {
    let (bytes, has_list) = (Cell::new(0), Cell::new(false));
    let mut json = serde_json::Deserializer::from_reader(BufReader::new(Metered { text, bytes: &bytes }));
    let mut walk = Walk { visit, has_list: &has_list, bytes: &bytes, count: 0, failure: None };
    while json.end().is_err() {
        if let Err(error) = (&mut walk).deserialize(&mut json) {
            let kept = if walk.count > 0 { "; the records before it were read" } else { "" };
            return Err(walk.failure.unwrap_or_else(|| match error.is_data() {
                true => Error::Unreadable(format!("neither a JSON object nor a list at line {}{kept}", error.line())),
                false => Error::Unreadable(format!("not valid JSON: {error}{kept}. Mend the file, or export it again")),
            }));
        }
    }
    Ok(())
}

/// Fails once too much has been read since the count was last reset.
struct Metered<'a> {
    text: &'a mut dyn Read,
    bytes: &'a Cell<u64>,
}

impl Read for Metered<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if self.bytes.get() > MAX_LINE_BYTES {
            return Err(io::Error::other(format!("one record is over the limit of {} MB", MAX_LINE_BYTES >> 20)));
        }
        self.text.read(buffer).inspect(|read| self.bytes.set(self.bytes.get() + *read as u64))
    }
}

struct Walk<'a, 'v> {
    visit: &'a mut Visit<'v>,
    has_list: &'a Cell<bool>,
    bytes: &'a Cell<u64>,
    count: usize,
    failure: Option<Error>,
}

impl Walk<'_, '_> {
    fn emit<E: serde::de::Error>(&mut self, list: &str, record: String) -> Result<(), E> {
        self.bytes.set(0);
        self.count += 1;
        let visited = (self.visit)(list, Line { number: self.count, offset: 0, bytes: Some(record.into_bytes()) });
        visited.map_err(|failure| E::custom(self.failure.insert(failure)))
    }
}

impl<'de> DeserializeSeed<'de> for &mut Walk<'_, '_> {
    type Value = ();

    fn deserialize<D: Deserializer<'de>>(self, json: D) -> Result<(), D::Error> {
        json.deserialize_any(self)
    }
}

impl<'de> Visitor<'de> for &mut Walk<'_, '_> {
    type Value = ();

    fn expecting(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        formatter.write_str("an object or a list")
    }

    fn visit_seq<A: SeqAccess<'de>>(self, records: A) -> Result<(), A::Error> {
        List("", self).visit_seq(records)
    }

    /// An object either holds lists of records, or is one.
    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<(), A::Error> {
        let (mut is_event, mut other_lists) = (false, Vec::new());
        let (mut own, mut is_export, mut is_record, mut has_list) = (Vec::new(), false, false, false);
        while let Some(name) = map.next_key::<String>()? {
            let key = name.to_lowercase();
            is_export |= key.replace('_', "").starts_with("exportedat");
            is_record |= key == "content";
            let is_list = [ITEMS, "memories", "conversations", mem0::LIST]
                .iter()
                .chain(&knowledge_graph::LISTS)
                .any(|list| *list == key)
                || is_export && thedotmack::LISTS.contains(&&*key)
                || ENVELOPES.contains(&&*key) && !is_event;
            // A line of a transcript can have such a key too.
            is_event |= matches!(&*key, "type" | "id" | "uuid" | "parentuuid");
            if is_list && !is_record {
                has_list = true;
                map.next_value_seed(List(&key, self))?;
            } else {
                let value = map.next_value::<Box<RawValue>>()?;
                own.push(format!("{}:{value}", serde_json::json!(name)));
                other_lists.extend(
                    value
                        .get()
                        .strip_prefix('[')
                        .is_some_and(|items| items.trim_start().starts_with('{'))
                        .then_some(value),
                );
            }
        }
        if has_list {
            other_lists
                .iter()
                .flat_map(|list| serde_json::from_str::<Vec<IgnoredAny>>(list.get()).unwrap_or_default())
                .try_for_each(|_| self.emit(OTHER, String::new()))
        } else {
            self.emit("", format!("{{{}}}", own.join(",")))
        }
    }
}

struct List<'w, 'a, 'v>(&'w str, &'w mut Walk<'a, 'v>);

impl<'de> DeserializeSeed<'de> for List<'_, '_, '_> {
    type Value = ();

    fn deserialize<D: Deserializer<'de>>(self, json: D) -> Result<(), D::Error> {
        json.deserialize_any(self)
    }
}

impl<'de> Visitor<'de> for List<'_, '_, '_> {
    type Value = ();

    fn expecting(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        formatter.write_str("a list")
    }

    fn visit_unit<E>(self) -> Result<(), E> {
        Ok(())
    }

    fn visit_map<A: MapAccess<'de>>(self, map: A) -> Result<(), A::Error> {
        self.1.visit_map(map)
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut records: A) -> Result<(), A::Error> {
        self.1.has_list.set(true);
        while let Some(record) = records.next_element::<Box<RawValue>>()? {
            self.1.emit(self.0, Box::<str>::from(record).into_string())?;
        }
        Ok(())
    }
}
