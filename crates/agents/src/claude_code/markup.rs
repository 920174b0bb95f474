//! How Claude Code marks the text that the user did not type.

use std::sync::LazyLock;

use claude_mem_core::conversation::Markup;

pub(super) static MARKUP: LazyLock<Markup> = LazyLock::new(|| Markup {
    machine_openings: vec![
        "<task-notification>",
        "<local-command-",
        "<bash-input>",
        "<bash-stdout>",
        "<bash-stderr>",
        "<user-prompt-submit-hook>",
        "<session-start-hook>",
        "[Request interrupted by user",
        "Caveat: The messages below were generated",
        "<teammate-message",
        "Another Claude session sent a message",
        "Stop hook feedback:",
        "[Your previous response had no visible output",
        "Base directory for this skill:",
        "This session is being continued from a previous conversation",
    ],
    injected_elements: vec!["system-reminder", "ide_opened_file", "ide_selection", "ide_diagnostics"],
    paste_elements: vec!["pasted_content"],
});

/// A slash command as it was typed, from the form in which a transcript holds it.
pub fn slash_command(text: &str) -> Option<String> {
    let element =
        |name: &str| Some(text.split_once(&format!("<{name}>"))?.1.split_once(&format!("</{name}>"))?.0.trim());
    let typed =
        || format!("{} {}", element("command-name").unwrap_or_default(), element("command-args").unwrap_or_default());
    text.starts_with("<command-").then(|| typed().trim().to_owned())
}
