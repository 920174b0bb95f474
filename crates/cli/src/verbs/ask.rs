use std::io::{self, IsTerminal, Write};

use anyhow::{Result, ensure};
use claude_mem_engine::Engine;
use claude_mem_engine::api::{Answer, Chat};
use claude_mem_engine::llm::Llm;
use serde_json::{Value, json};

use crate::args::Common;
use crate::context::Context;
use crate::home::Home;
use crate::output::{self, FAINT, STRONG};
use crate::worker;

#[derive(clap::Args)]
pub struct Args {
    /// Without it, each line of stdin is a turn of one chat
    question: Vec<String>,
    /// Use this model instead of the setting ask.model
    #[arg(long)]
    model: Option<String>,
}

pub fn run(args: Args, common: &Common) -> Result<()> {
    let claude = Llm::claude_from_environment()?;
    let Context { scope, branch, .. } =
        Context::here(common).and_then(|context| context.mind_vectors().map(|()| context))?;
    let mut chat = Chat::new(scope, branch, args.model);
    let mut ask = |question: &str| turn(&claude, &mut chat, question, common);
    if !args.question.is_empty() {
        let answer = ask(&args.question.join(" "))?;
        return if common.json { common.print(answer, String::new) } else { Ok(()) };
    }

    let (is_typed, mut answers, mut lines) = (output::has_terminal(), Vec::new(), io::stdin().lines());
    if is_typed {
        output::note(format!("{FAINT}Claude has your memories. Ctrl-D or \"exit\" ends the chat.{FAINT:#}"));
    }
    loop {
        if is_typed {
            write!(anstream::stderr(), "\n{STRONG}>{STRONG:#} ")?;
        }
        let Some(line) = lines.next().transpose()? else { break };
        match line.trim_start_matches('\u{feff}').trim() {
            "" => {}
            "exit" | "quit" | "/exit" | "/quit" | "退出" => break,
            question => match ask(question) {
                Err(error) if is_typed => output::error(format!("{error:#}")),
                answer => answers.push(answer?),
            },
        }
    }
    ensure!(is_typed || !answers.is_empty(), "there is no question; give one as an argument, or on stdin");
    if common.json { common.print(json!({"answers": answers}), String::new) } else { Ok(()) }
}

/// The store is opened for each turn, so that a chat that was left open holds no lock.
fn turn(claude: &Llm, chat: &mut Chat, question: &str, common: &Common) -> Result<Value> {
    let (engine, mut stdout, mut has_begun) = (Engine::open(Home::locate()?.options()?)?, io::stdout(), false);
    let answer = engine.api().ask(claude, chat, question, &mut |piece| {
        if !common.json {
            has_begun = true;
            let piece = if stdout.is_terminal() { output::printable(piece) } else { piece.to_owned() };
            // If the reader has gone, the turn is still recorded.
            write!(stdout, "{piece}").and_then(|()| stdout.flush()).ok();
        }
    });
    if has_begun {
        writeln!(stdout)?;
    }
    let Answer { text, stop_reason, memories, command, trouble } = answer?;
    command.iter().flat_map(|command| command.notices(question)).for_each(output::note);
    trouble.iter().for_each(|trouble| output::warning(format!("memory failed for this turn: {trouble}")));
    match stop_reason.as_str() {
        "max_tokens" => output::warning("the answer was cut off; raise the setting ask.max_tokens"),
        "refusal" => output::warning("Claude declined to answer"),
        _ if text.trim().is_empty() => output::warning("Claude's answer was empty; ask in other words"),
        _ => {}
    }
    worker::start_if_due(&engine).unwrap_or_else(output::warning);
    Ok(json!({"answer": text, "stop_reason": stop_reason, "memory_ids": memories}))
}
