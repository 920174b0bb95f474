//! The commands of a team's and a project's admins.

use std::path::PathBuf;

use anyhow::{Result, ensure};
use clap::Subcommand;
use claude_mem_core::team::people::*;
use claude_mem_core::team::{Call, WHOLE_TEAM};
use claude_mem_engine::team::Published;
use serde_json::json;

use crate::args::{Common, choice};
use crate::context::Context;
#[cfg(feature = "team-server")]
use crate::home::Home;
use crate::output::{self, counted};
#[cfg(feature = "team-server")]
use crate::verbs::serve::Database;

#[derive(Subcommand)]
pub enum Action {
    /// Let shared notes into everyone's brief and recall
    Accept {
        /// As `team status` shows them
        #[arg(value_name = "ID", required = true)]
        ids: Vec<String>,
    },
    /// Send folders of Markdown to the server, in place of their earlier versions
    Import {
        /// Folders or files
        #[arg(value_name = "PATH", required = true)]
        paths: Vec<PathBuf>,
        #[command(flatten)]
        reach: Reach,
    },
    /// Give a user a level in this project
    Grant {
        /// The user
        name: String,
        #[arg(value_parser = choice::<Level>(), ignore_case = true)]
        level: Level,
        #[command(flatten)]
        reach: Reach,
    },
    /// Take a user out of this project
    Revoke {
        /// The user
        name: String,
        #[command(flatten)]
        reach: Reach,
    },
    /// List this project's members
    Members(Reach),
    /// Show the latest changes in this project
    Audit {
        #[command(flatten)]
        reach: Reach,
        /// Instead, those to users, tokens and projects
        #[arg(long, conflicts_with = "global")]
        server: bool,
        /// Only entries with a lower id
        #[arg(long, value_name = "ID")]
        before: Option<i64>,
    },
    /// Add, list and remove users
    #[command(subcommand)]
    User(UserAction),
    /// Make, list and revoke tokens
    #[command(subcommand)]
    Token(TokenAction),
    /// Add and remove the server's projects
    #[command(subcommand)]
    Project(ProjectAction),
    /// Make an admin through the database itself, and print their token
    #[cfg(feature = "team-server")]
    Init {
        /// A new user, or one who has lost their token
        name: String,
        #[command(flatten)]
        database: Database,
    },
}

#[derive(clap::Args)]
pub struct Reach {
    /// For the whole team, instead of this project
    #[arg(long)]
    global: bool,
}

#[derive(Subcommand)]
pub enum UserAction {
    /// Add a user, and print their token
    Add {
        /// Teammates see it beside each note of theirs
        name: String,
        /// Make them an admin of the team and of every project
        #[arg(long)]
        admin: bool,
    },
    /// List the users
    List,
    /// Remove a user, with their tokens and private notes
    Remove {
        /// The user
        name: String,
    },
}

#[derive(Subcommand)]
pub enum TokenAction {
    /// Print a new token, such as for another machine
    Add {
        /// Whose; your own by default
        name: Option<String>,
    },
    /// List your tokens or, for an admin, everyone's
    List,
    /// Revoke a token
    Revoke {
        /// As `team token list` shows it
        id: i64,
    },
}

#[derive(Subcommand)]
pub enum ProjectAction {
    /// Add a project
    Add {
        /// By default this folder's, so that teammates' clones match it by themselves
        name: Option<String>,
    },
    /// Erase a project, with its notes and documents
    Remove {
        /// As `team status` shows it
        name: String,
        /// Do not ask first
        #[arg(long, short)]
        yes: bool,
    },
}

pub fn run(action: Action, common: &Common) -> Result<()> {
    #[cfg(feature = "team-server")]
    if let Action::Init { name, database } = &action {
        let model = Home::locate()?.options()?.embedder.fingerprint();
        let token =
            claude_mem_server::team::make_admin(&database.database_url, &model, name).map_err(anyhow::Error::msg)?;
        return common.print(&token, || shown_once(&token));
    }
    let context = Context::here(common)?;
    let (Context { engine, scope, .. }, server) = (&context, Server { context: &context, common });
    let project = |reach: &Reach| -> Result<String> {
        let found = if reach.global {
            Some(WHOLE_TEAM.into())
        } else {
            engine.team().project_for(Some(&scope.project))?.map(|found| found.name)
        };
        Ok(found.unwrap_or_else(|| scope.project.clone()))
    };
    let lines = |lines: Vec<String>| output::printable(&lines.join("\n"));
    match action {
        Action::Accept { ids } => {
            if ids.iter().any(|id| engine.lookup().get(scope, id).is_err()) {
                super::sync(engine)?;
            }
            // A sync in the background may have brought a newer text than the one that the admin has read.
            if output::has_terminal() && !common.json {
                let notes: String = ids
                    .iter()
                    .map(|id| Ok(output::note_in_full(&engine.lookup().get(scope, id)?)))
                    .collect::<Result<_>>()?;
                output::note(notes.trim_end());
                ensure!(output::confirm("Tell everyone's Claude this?", true)?, "nothing was accepted");
            }
            ids.iter().try_for_each(|id| engine.team().accept(scope, id))?;
            super::sync(engine)?;
            let memories: Vec<_> = ids.iter().map(|id| engine.lookup().get(scope, id)).collect::<Result<_, _>>()?;
            common.print(json!({"memories": memories}), || {
                format!("Accepted for the team:\n{}", memories.iter().map(output::note_in_full).collect::<String>())
            })
        }
        Action::Import { paths, reach } => import(&context, &project(&reach)?, &paths, common),
        Action::Grant { name, level, reach } => {
            server.change(SetMember { project: project(&reach)?, user: name, level: Some(level) })
        }
        Action::Revoke { name, reach } => {
            server.change(SetMember { project: project(&reach)?, user: name, level: None })
        }
        Action::Members(reach) => server.call(ListMembers { project: project(&reach)? }, |Members { members }| {
            lines(members.iter().flat_map(|member| Some(format!("{:<6}  {}", member.level?, member.user))).collect())
        }),
        Action::Audit { reach, server: is_of_server, before } => server.call(
            ReadAudit { project: (!is_of_server).then(|| project(&reach)).transpose()?, before },
            |Audit { entries }| {
                let line = |AuditEntry { id, at, user, action, subject }: &_| {
                    format!("{id:>6}  {}  {user}: {action} {subject}", output::local_time(*at))
                };
                lines(entries.iter().map(line).collect())
            },
        ),
        Action::User(UserAction::Add { name, admin }) => {
            server.call(AddUser { user: name, is_admin: admin }, shown_once)
        }
        Action::User(UserAction::List) => server.call(ListUsers {}, |Users { users }| {
            lines(
                users
                    .iter()
                    .map(|user| format!("{}{}", user.user, if user.is_admin { " (admin)" } else { "" }))
                    .collect(),
            )
        }),
        Action::User(UserAction::Remove { name }) => server.change(RemoveUser { user: name }),
        Action::Token(TokenAction::Add { name }) => server.call(AddToken { user: name }, shown_once),
        Action::Token(TokenAction::List) => server.call(ListTokens {}, |Tokens { tokens }| {
            lines(
                tokens
                    .iter()
                    .map(|token| format!("{:>6}  {}  {}", token.id, output::local_time(token.created_at), token.user))
                    .collect(),
            )
        }),
        Action::Token(TokenAction::Revoke { id }) => server.change(RevokeToken { id }),
        Action::Project(ProjectAction::Add { name }) => {
            server.change(AddProject { project: name.unwrap_or_else(|| scope.project.clone()) })
        }
        Action::Project(ProjectAction::Remove { name, yes }) => {
            ensure!(
                yes || output::confirm(&format!("Erase {name} for the whole team?"), false)?,
                "nothing was erased; add --yes to erase it"
            );
            server.change(RemoveProject { project: name })
        }
        #[cfg(feature = "team-server")]
        Action::Init { .. } => Ok(()),
    }
}

struct Server<'a> {
    context: &'a Context,
    common: &'a Common,
}

impl Server<'_> {
    fn call<C: Call>(&self, call: C, for_people: impl FnOnce(&C::Answer) -> String) -> Result<()> {
        let answer = self.context.engine.team().client()?.call(&call)?;
        self.common.print(&answer, || for_people(&answer))
    }

    fn change(&self, call: impl Call) -> Result<()> {
        self.call(call, |_| "Done.".into())?;
        // The change is made. This only lets `team status` show it.
        if super::sync(&self.context.engine).is_err() {
            tracing::warn!("could not sync after a change");
        }
        Ok(())
    }
}

/// Stdout has the token alone.
fn shown_once(NewToken { token, .. }: &NewToken) -> String {
    output::note("This token is shown only now. It is for `claude-mem team login URL`.");
    token.clone()
}

fn import(Context { engine, scope, .. }: &Context, project: &str, paths: &[PathBuf], common: &Common) -> Result<()> {
    let (bar, mut published) = (output::progress_bar("Sending", "{pos}/{len} files", 0), Published::default());
    for path in paths {
        engine.team().publish(scope, project, path, &mut published, &mut |done, total| {
            bar.set_length(total as u64);
            bar.set_position(done as u64);
        })?;
    }
    drop(bar);
    published.problems.iter().for_each(|problem| output::warning(output::printable(problem)));
    let Published { imported, unchanged, removed, problems } = &published;
    common.print(&published, || {
        format!("Imported {imported} and removed {removed}; {unchanged} had not changed. Members search them after `claude-mem team documents on`.")
    })?;
    ensure!(problems.is_empty(), "{} could not be sent, as said above", counted(problems.len(), "file", "files"));
    Ok(())
}
