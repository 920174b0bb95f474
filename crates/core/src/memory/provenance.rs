//! Who said a memory, and by which way it came. It is stored and exported as a string such as `user:remember`.

use std::fmt;

use super::Memory;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Provenance<'a> {
    /// The user stored it on purpose.
    User(&'a str),
    /// A language model wrote it.
    Model(&'a str),
    /// We guessed that the user meant it as a note.
    Inferred(&'a str),
    /// It was recorded from a conversation in this agent or tool.
    Conversation(&'a str),
    Document(&'a str),
    /// It came from a team server. Only an admin's acceptance lets it be injected.
    Teammate {
        name: &'a str,
        is_accepted: bool,
    },
    /// An import can bring any string.
    Other(&'a str),
}

impl<'a> Provenance<'a> {
    pub const REMEMBERED: Self = Self::User("remember");
    pub const SAID_IN_CHAT: Self = Self::User("chat");
    pub const IMPORTED: Self = Self::User("import");
    pub const MARKDOWN: Self = Self::User("markdown");
    /// The user's own note, back from a team server.
    pub const SYNCED: Self = Self::User("team");
    /// The user's edit of a shared note, which the server refused.
    pub const EDITED: Self = Self::User("edit");
    pub const EXTRACTED: Self = Self::Inferred("spotting");
    /// The user stated it as a rule.
    pub const STATED: Self = Self::Inferred("stated");
    /// The user said it in several conversations.
    pub const REPEATED: Self = Self::Inferred("repeated");
    /// A model worded it, and its quote from the user was checked.
    pub const QUOTED: Self = Self::User("quoted");
    /// The user's answer in a dialog, a plan that they approved, or the option that they chose.
    pub const DECIDED: Self = Self::User("decision");
    pub const TITLE: Self = Self::Model("title");
    pub const COMPACTION: Self = Self::Model("compaction");
    pub const SUBAGENT: Self = Self::Model("subagent");
    pub const MCP_TOOL: Self = Self::Model("mcp");
    /// A file that a model keeps with Anthropic's memory tool.
    pub const MEMORY_FILE: Self = Self::Model("memory-tool");
    pub const SUMMARY: Self = Self::Model("summary");
    /// A summary of one day's summaries.
    pub const DIGEST: Self = Self::Model("digest");
    pub const API: Self = Self::Conversation("api");
    pub const IMPORTED_DOCUMENT: Self = Self::Document("import");

    pub fn of(memory: &'a Memory) -> Self {
        Self::parse(&memory.source)
    }

    pub fn parse(source: &'a str) -> Self {
        match source.split_once(':') {
            Some(("user", way)) => Self::User(way),
            Some(("model", way)) => Self::Model(way),
            Some(("inferred", way)) => Self::Inferred(way),
            Some(("conversation", agent)) => Self::Conversation(agent),
            Some(("document", way)) => Self::Document(way),
            Some(("team", name)) => Self::Teammate { name, is_accepted: true },
            Some(("team-unaccepted", name)) => Self::Teammate { name, is_accepted: false },
            _ => Self::Other(source),
        }
    }

    /// Whether an agent had a model write it for its own use.
    pub fn is_report(self) -> bool {
        [Self::TITLE, Self::COMPACTION, Self::SUBAGENT].contains(&self)
    }

    pub fn is_model(self) -> bool {
        matches!(self, Self::Model(_))
    }
}

impl fmt::Display for Provenance<'_> {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::User(way) => write!(formatter, "user:{way}"),
            Self::Model(way) => write!(formatter, "model:{way}"),
            Self::Inferred(way) => write!(formatter, "inferred:{way}"),
            Self::Conversation(agent) => write!(formatter, "conversation:{agent}"),
            Self::Document(way) => write!(formatter, "document:{way}"),
            Self::Teammate { name, is_accepted: true } => write!(formatter, "team:{name}"),
            Self::Teammate { name, is_accepted: false } => write!(formatter, "team-unaccepted:{name}"),
            Self::Other(source) => formatter.write_str(source),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_stored_strings_are_those_of_the_first_release() {
        for (provenance, stored) in [
            (Provenance::REMEMBERED, "user:remember"),
            (Provenance::SAID_IN_CHAT, "user:chat"),
            (Provenance::IMPORTED, "user:import"),
            (Provenance::MARKDOWN, "user:markdown"),
            (Provenance::SYNCED, "user:team"),
            (Provenance::EDITED, "user:edit"),
            (Provenance::EXTRACTED, "inferred:spotting"),
            (Provenance::MCP_TOOL, "model:mcp"),
            (Provenance::SUMMARY, "model:summary"),
            (Provenance::DIGEST, "model:digest"),
            (Provenance::API, "conversation:api"),
            (Provenance::IMPORTED_DOCUMENT, "document:import"),
            (Provenance::Teammate { name: "a:b", is_accepted: true }, "team:a:b"),
            (Provenance::Teammate { name: "写手", is_accepted: false }, "team-unaccepted:写手"),
        ] {
            assert_eq!((provenance.to_string().as_str(), Provenance::parse(stored)), (stored, provenance));
        }
    }

    #[test]
    fn any_string_comes_back_as_it_was() {
        proptest::proptest!(crate::seeded(), |(source in "(user|model|team|team-unaccepted|Team|:|\\PC){0,4}")| {
            assert_eq!(Provenance::parse(&source).to_string(), source);
        });
    }
}
