//! The `claude-mem` command. It owns the terminal, the environment and the home folder, and leaves the rest to the
//! engine.

mod args;
mod context;
mod diagnostics;
mod home;
mod hook;
mod mcp;
mod output;
mod serving;
mod settings;
mod trouble;
mod verbs;
mod worker;

use std::io;
use std::process::ExitCode;

use verbs::command_line;

fn main() -> ExitCode {
    let cli = match command_line::parse() {
        Ok(cli) => cli,
        // A usage error exits with 2, which makes an agent block the prompt.
        Err(error) if error.use_stderr() && command_line::is_hook_call() => {
            hook::run(None, hook::Args::default());
            return ExitCode::SUCCESS;
        }
        Err(error) => error.exit(),
    };
    diagnostics::start(cli.verb.logs_by_default());
    match cli.verb.run(cli.common) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) if is_closed_pipe(&error) => ExitCode::SUCCESS,
        Err(error) => {
            output::error(format!("{error:#}"));
            ExitCode::FAILURE
        }
    }
}

/// As in `claude-mem list | head`: the reader has all that it wants.
fn is_closed_pipe(error: &anyhow::Error) -> bool {
    error.downcast_ref::<io::Error>().is_some_and(|error| error.kind() == io::ErrorKind::BrokenPipe)
}
