//! What users can change in `config.toml`. The fields' doc comments become `docs/settings.md`.

use std::num::NonZeroU32;

use schemars::JsonSchema;
use serde::de::{DeserializeOwned, IntoDeserializer};
use serde::{Deserialize, Deserializer, Serialize};

use crate::memory::{Kind, ORDINARY_IMPORTANCE};

/// With the token estimate, this keeps a block far below the 10,000 UTF-16 units at which agents cut a hook's text.
pub const MAX_BLOCK_TOKENS: usize = 1500;
const MIN_BLOCK_TOKENS: usize = 100;

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Settings {
    pub capture: CaptureSettings,
    pub brief: BriefSettings,
    pub recall: RecallSettings,
    pub aging: AgingSettings,
    pub notes: NoteSettings,
    pub tidy: TidySettings,
    pub summary: SummarySettings,
    pub ask: AskSettings,
    pub redaction: RedactionSettings,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct CaptureSettings {
    /// Record [the work](work.md) as well as what was said: errors, fixes, files, commits, to-do lists and reports.
    pub work: bool,
}

impl Default for CaptureSettings {
    fn default() -> Self {
        Self { work: true }
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct BriefSettings {
    /// The size of the brief, from 100 to 1,500.
    pub tokens: Budget,
}

impl Default for BriefSettings {
    fn default() -> Self {
        Self { tokens: Budget(800) }
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct RecallSettings {
    /// The most that one prompt is given, from 100 to 1,500.
    pub tokens: Budget,
    /// Groups of your own jargon, such as `[["orion", "billing service", "计费"]]`.
    pub synonyms: Vec<Vec<String>>,
    /// Claude's tools `search` and `get` reach your other projects too. Nothing of those is injected unasked.
    pub tools_reach_all_projects: bool,
}

impl Default for RecallSettings {
    fn default() -> Self {
        Self { tokens: Budget(500), synonyms: Vec::new(), tools_reach_all_projects: false }
    }
}

/// A new memory of this kind ranks a little higher. After so many days, a third of that bonus is left.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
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
            Kind::Fact | Kind::Fix => self.fact,
            Kind::Progress => self.progress,
            Kind::Summary => self.summary,
            Kind::Exchange | Kind::Work => self.exchange,
            Kind::Document => self.document,
        };
        days.get()
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct NoteSettings {
    /// Whatever you have not stored or accepted yourself waits for review, and Claude is not told it.
    pub strict: bool,
    /// What Claude stores through its tools is active at once.
    pub auto_accept: bool,
    /// A proposal that is neither repeated nor confirmed for so long is no longer told or queued; 0 for never.
    pub unconfirmed_days: u16,
    /// A note that nobody has confirmed for so long may be outdated; 0 for never.
    pub stale_days: u16,
    /// The same for a note of progress.
    pub stale_progress_days: u16,
}

impl Default for NoteSettings {
    fn default() -> Self {
        Self { strict: false, auto_accept: false, unconfirmed_days: 42, stale_days: 90, stale_progress_days: 14 }
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct TidySettings {
    /// Tidy in the background.
    pub daily: bool,
    /// An exchange is tidied away once it has gone unused for so long.
    pub unused_days: u16,
    /// And only if it is less important than this.
    pub below_importance: Importance,
}

impl Default for TidySettings {
    fn default() -> Self {
        Self { daily: true, unused_days: 90, below_importance: Importance(ORDINARY_IMPORTANCE) }
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct SummarySettings {
    /// While it is empty, nothing is summarised and no request is made.
    pub model: String,
    /// `"anthropic"`, or `"openai"` for any endpoint that speaks its chat completions.
    #[serde(deserialize_with = "in_any_case")]
    pub provider: Provider,
    /// Where the requests go.
    pub base_url: String,
    /// The environment variable that holds the API key.
    pub key_variable: String,
    /// Summarise in the background.
    pub daily: bool,
    /// No request is sent that could take the day's total past this.
    pub daily_tokens: u32,
    /// The most of a conversation that one request holds.
    pub part_tokens: NonZeroU32,
    /// Of a million tokens sent, for the estimate of a dry run.
    pub input_price: f64,
    /// Of a million tokens written.
    pub output_price: f64,
    /// Summarised exchanges are erased at this age; 0 for never.
    pub short_term_days: u16,
}

impl Default for SummarySettings {
    fn default() -> Self {
        Self {
            model: String::new(),
            provider: Provider::Anthropic,
            base_url: String::new(),
            key_variable: String::new(),
            daily: false,
            daily_tokens: 200_000,
            part_tokens: const { NonZeroU32::new(6000).unwrap() },
            input_price: 0.0,
            output_price: 0.0,
            short_term_days: 0,
        }
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct AskSettings {
    /// For [`ask`](api-programs.md#ask) and the library.
    pub model: String,
    /// The longest answer.
    pub max_tokens: NonZeroU32,
}

impl Default for AskSettings {
    fn default() -> Self {
        Self { model: "claude-sonnet-5-5".into(), max_tokens: const { NonZeroU32::new(16_000).unwrap() } }
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Provider {
    Anthropic,
    /// Any endpoint that speaks its chat completions.
    OpenAi,
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(try_from = "f64")]
pub struct Importance(pub f64);

impl TryFrom<f64> for Importance {
    type Error = &'static str;

    fn try_from(value: f64) -> Result<Self, Self::Error> {
        (0.0..=1.0).contains(&value).then_some(Self(value)).ok_or("importance is a number from 0 to 1")
    }
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct RedactionSettings {
    /// `"skip"` keeps nothing of a message that holds a secret.
    #[serde(deserialize_with = "in_any_case")]
    pub mode: RedactionMode,
    /// Regular expressions to hide. If one has a group, only the first group is hidden.
    pub patterns: Vec<String>,
    /// Phone numbers are stored as they are, as a program for customers may need.
    pub keep_phone_numbers: bool,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum RedactionMode {
    /// Keep the message and hide the value.
    #[default]
    Hide,
    /// Keep nothing of a message that holds a secret.
    Skip,
}

/// People write "OpenAI" and "Skip", and a file that is refused stops all recording.
fn in_any_case<'de, D: Deserializer<'de>, Choice: DeserializeOwned>(name: D) -> Result<Choice, D::Error> {
    Choice::deserialize(String::deserialize(name)?.to_lowercase().into_deserializer())
}

/// The size of a block in tokens.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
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
