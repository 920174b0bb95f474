//! What Claude Code's own requests to the Messages API look like, for when they pass through the proxy.

pub const SESSION_HEADER: &str = "x-claude-code-session-id";
pub const SUBAGENT_HEADER: &str = "x-claude-code-agent-id";
/// Claude Code's own questions to the model, at the end of the user's conversation, start with these.
const ASIDES: [&str; 2] = ["CRITICAL: Respond with TEXT ONLY", "[SUGGESTION MODE"];
const MID_TURN: &str = "The user sent a new message while you were working:\n";

/// Whether it asks for a title, a summary or the like, and not on the user's behalf. `texts` are those of all messages.
pub fn is_aside<'a>(words: &str, has_system_message: bool, mut texts: impl Iterator<Item = &'a str>) -> bool {
    let has_client_notes = has_system_message || texts.any(|text| text.starts_with("<system-reminder>"));
    !has_client_notes || ASIDES.iter().any(|opening| words.starts_with(opening))
}

/// `text` without the wrapping that a message gets when it is typed in the middle of a turn.
pub fn unwrap_mid_turn(text: &str) -> &str {
    text.strip_prefix(MID_TURN).map_or(text, |wrapped| wrapped.lines().next().unwrap_or_default())
}

/// Claude Code packs a JSON object into `metadata.user_id`, in which only the device outlasts the session.
pub fn device_in(user_id: &str) -> Option<String> {
    Some(serde_json::from_str::<serde_json::Value>(user_id).ok()?["device_id"].as_str()?.to_owned())
}
