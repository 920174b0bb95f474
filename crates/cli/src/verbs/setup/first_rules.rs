//! Offers the rules that the user repeated most in past conversations, to keep with a key each.

use anyhow::Result;
use claude_mem_core::text::measure::one_line;
use claude_mem_engine::rules::Suggestion;
use console::{Key, Term};

use crate::context::Context;
use crate::output::{self, FAINT, GOOD, STRONG, counted};

const OFFERED: usize = 10;

pub fn find(context: &Context) -> Result<Vec<Suggestion>> {
    Ok(context.engine.rules().most_repeated(&context.scope, OFFERED)?)
}

/// Unless it `asks`, it only lists them. Returns whether there were any.
pub fn offer(context: &Context, asks: bool) -> Result<bool> {
    output::note("Looking for the rules that you have had to repeat…");
    let suggestions = find(context)?;
    if suggestions.is_empty() {
        return Ok(false);
    }
    output::note(format!(
        "\n{STRONG}You have told Claude these before.{STRONG:#} A rule that you keep is known in every new conversation."
    ));
    if !asks {
        suggestions.iter().for_each(|suggestion| output::note(describe(suggestion)));
        output::note("None was kept. In a terminal, `claude-mem rules --suggest` keeps each with a key.\n");
        return Ok(true);
    }
    output::note(format!(
        "{STRONG}[y]{STRONG:#} keep  {STRONG}[g]{STRONG:#} keep for every project  {STRONG}[n]{STRONG:#} skip  {STRONG}[q]{STRONG:#} skip the rest"
    ));
    let mut kept = 0;
    'all: for mut suggestion in suggestions {
        output::note(format!("\n{}", describe(&suggestion)));
        loop {
            match Term::stderr().read_key()? {
                Key::Char('y' | 'Y' | 'a') | Key::Enter => break,
                Key::Char('g' | 'G') => break suggestion.project = None,
                Key::Char('n' | 'N' | 's') => continue 'all,
                Key::Char('q' | 'Q') | Key::Escape | Key::CtrlC => break 'all,
                _ => {}
            }
        }
        context.engine.rules().accept(&context.scope, &suggestion)?;
        output::note(format!("  {GOOD}✓{GOOD:#} Kept"));
        kept += 1;
    }
    output::note(format!("\nKept {}. `claude-mem rules` lists a project's rules.", counted(kept, "rule", "rules")));
    Ok(true)
}

fn describe(Suggestion { text, project, conversations, .. }: &Suggestion) -> String {
    let (place, times) =
        (project.as_deref().unwrap_or("several projects"), counted(*conversations, "conversation", "conversations"));
    format!("  “{}”\n    {FAINT}said in {times} in {}{FAINT:#}", one_line(text), one_line(place))
}
