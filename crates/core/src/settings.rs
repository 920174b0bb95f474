//! What users can change in `config.toml`. `docs/settings.md` describes each setting.

use std::num::NonZeroU32;

use serde::{Deserialize, Serialize};

use crate::memory::Kind;

/// With the token estimate, this keeps a block far below Claude Code's cap of 10,000 UTF-16 units.
const MAX_BLOCK_TOKENS: usize = 1500;
const MIN_BLOCK_TOKENS: usize = 100;

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Settings {
    pub brief: BriefSettings,
    pub recall: RecallSettings,
    pub aging: AgingSettings,
    pub redaction: RedactionSettings,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct BriefSettings {
    pub tokens: Budget,
}

impl Default for BriefSettings {
    fn default() -> Self {
        Self { tokens: Budget(800) }
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct RecallSettings {
    pub tokens: Budget,
    /// Groups of words or phrases that mean the same, beside the built-in ones.
    pub synonyms: Vec<Vec<String>>,
}

impl Default for RecallSettings {
    fn default() -> Self {
        Self { tokens: Budget(500), synonyms: Vec::new() }
    }
}

/// For each kind, the days in which the advantage of being new falls to about a third.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct AgingSettings {
    constraint: NonZeroU32,
    preference: NonZeroU32,
    decision: NonZeroU32,
    fact: NonZeroU32,
    progress: NonZeroU32,
    summary: NonZeroU32,
    exchange: NonZeroU32,
    document: NonZeroU32,
}

impl Default for AgingSettings {
    fn default() -> Self {
        const SLOW: NonZeroU32 = NonZeroU32::new(90).unwrap();
        const FAST: NonZeroU32 = NonZeroU32::new(30).unwrap();
        let (constraint, preference, decision, fact, progress) = (SLOW, SLOW, SLOW, SLOW, SLOW);
        Self { constraint, preference, decision, fact, progress, summary: SLOW, exchange: FAST, document: SLOW }
    }
}

impl AgingSettings {
    pub fn days(&self, kind: Kind) -> u32 {
        let days = match kind {
            Kind::Constraint => self.constraint,
            Kind::Preference => self.preference,
            Kind::Decision => self.decision,
            Kind::Fact => self.fact,
            Kind::Progress => self.progress,
            Kind::Summary => self.summary,
            Kind::Exchange => self.exchange,
            Kind::Document => self.document,
        };
        days.get()
    }
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct RedactionSettings {
    pub mode: RedactionMode,
    /// Regular expressions. If one has a group, only the first group is hidden.
    pub patterns: Vec<String>,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum RedactionMode {
    /// Keep the message and hide the value.
    #[default]
    Hide,
    /// Keep nothing of a message that holds a secret.
    Skip,
}

/// The size of a block in tokens.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "usize")]
pub struct Budget(usize);

impl Budget {
    pub fn get(self) -> usize {
        self.0
    }
}

impl TryFrom<usize> for Budget {
    type Error = String;

    fn try_from(tokens: usize) -> Result<Self, String> {
        let allowed = (MIN_BLOCK_TOKENS..=MAX_BLOCK_TOKENS).contains(&tokens);
        allowed
            .then_some(Self(tokens))
            .ok_or(format!("a budget is from {MIN_BLOCK_TOKENS} to {MAX_BLOCK_TOKENS} tokens"))
    }
}
