//! Users, tokens, projects, members and the audit log.

use claude_mem_core::team::people::*;
use claude_mem_core::team::{Done, PRIVATE, WHOLE_TEAM};
use deadpool_postgres::Transaction;

use super::database;
use super::refusal::{Refusal, Result};
use super::routes::Handle;
use super::session::{PROJECT_COLUMNS, Session, level, project};

const MAX_USER_CHARACTERS: usize = 40;
const MAX_PROJECT_BYTES: usize = 512;
const MAX_TOKENS: i64 = 100;

/// For whoever has the database itself: makes a user an admin, adding them if need be. An error names a next step.
pub fn make_admin(database_url: &str, model: &str, name: &str) -> std::result::Result<NewToken, String> {
    let runtime =
        tokio::runtime::Builder::new_current_thread().enable_all().build().map_err(|error| error.to_string())?;
    runtime.block_on(async {
        let pool = database::open(database_url, model).await?.pool;
        let made = async {
            let mut client = pool.get().await?;
            let transaction = client.transaction().await?;
            transaction.execute("UPDATE users SET is_removed = true WHERE name = $1", &[&name]).await?;
            let user = add_user(&transaction, name, true).await?;
            let token = add_token(&transaction, user).await?;
            transaction
                .execute("INSERT INTO audit (user_id, action, subject) VALUES ($1, 'init', $2)", &[&user, &name])
                .await?;
            Ok(transaction.commit().await.map(|()| token)?)
        };
        made.await.map_err(|Refusal(_, message)| message)
    })
}

/// One who was removed comes back.
async fn add_user(transaction: &Transaction<'_>, name: &str, is_admin: bool) -> Result<i64> {
    // The name goes into other people's prompts.
    let is_plain = name.chars().all(|letter| letter.is_alphanumeric() || "._-@".contains(letter));
    if !is_plain || !(1..=MAX_USER_CHARACTERS).contains(&name.chars().count()) {
        return Err(Refusal::invalid(format!(
            "a user's name has up to {MAX_USER_CHARACTERS} letters, digits and ._-@"
        )));
    }
    let sql = "INSERT INTO users (name, is_admin) VALUES ($1, $2)
        ON CONFLICT (lower(name)) DO UPDATE SET is_removed = false, is_admin = $2 WHERE users.is_removed RETURNING id";
    let taken = || Refusal::conflict("there is such a user already; `claude-mem team token add` makes them a token");
    let id = transaction.query_opt(sql, &[&name, &is_admin]).await?.ok_or_else(taken)?.get(0);
    transaction
        .execute("INSERT INTO projects (name, owner_id) VALUES ($1, $2) ON CONFLICT DO NOTHING", &[&PRIVATE, &id])
        .await?;
    Ok(id)
}

async fn add_token(transaction: &Transaction<'_>, user: i64) -> Result<NewToken> {
    let token = format!("cmt_{}", crate::guard::new_token().map_err(|error| Refusal::invalid(error.to_string()))?);
    let sql = "INSERT INTO tokens (user_id, hash) SELECT $1, sha256($2) WHERE (SELECT count(*) FROM tokens WHERE user_id = $1) < $3 RETURNING id";
    let row = transaction.query_opt(sql, &[&user, &token.as_bytes(), &MAX_TOKENS]).await?;
    Ok(NewToken {
        id: row
            .ok_or_else(|| Refusal::conflict(format!("a user has at most {MAX_TOKENS} tokens; revoke some")))?
            .get(0),
        token,
    })
}

impl Session<'_> {
    async fn user_called(&self, name: &str) -> Result<i64> {
        let row = self.one("SELECT id FROM users WHERE lower(name) = lower($1) AND NOT is_removed", &[&name]).await?;
        Ok(row.ok_or_else(|| Refusal::not_found("user"))?.get(0))
    }
}

impl Handle for WhoAmI {
    async fn handle(self, session: &Session<'_>) -> Result<Me> {
        let projects =
            session.all(&format!("{PROJECT_COLUMNS} ORDER BY name"), &[]).await?.iter().map(project).collect();
        Ok(Me { user: session.user.name.clone(), is_admin: session.user.is_admin, projects })
    }
}

impl Handle for AddUser {
    async fn handle(self, session: &Session<'_>) -> Result<NewToken> {
        session.as_team_admin()?;
        let user = add_user(&session.transaction, &self.user, self.is_admin).await?;
        session.audit(None, if self.is_admin { "add admin" } else { "add user" }, &self.user).await?;
        add_token(&session.transaction, user).await
    }
}

impl Handle for ListUsers {
    async fn handle(self, session: &Session<'_>) -> Result<Users> {
        session.as_team_admin()?;
        let rows = session.all("SELECT name, is_admin FROM users WHERE NOT is_removed ORDER BY name", &[]).await?;
        Ok(Users { users: rows.iter().map(|row| AddUser { user: row.get(0), is_admin: row.get(1) }).collect() })
    }
}

impl Handle for RemoveUser {
    async fn handle(self, session: &Session<'_>) -> Result<Done> {
        session.as_team_admin()?;
        let user = session.user_called(&self.user).await?;
        if user == session.user.id {
            return Err(Refusal::conflict("you cannot remove yourself; have another admin do it"));
        }
        // Nobody else may touch their private project, and its postings do not go with it by themselves.
        session.act_as(user).await?;
        session
            .run("DELETE FROM postings WHERE project_id IN (SELECT id FROM projects WHERE owner_id = $1)", &[&user])
            .await?;
        session.act_as(session.user.id).await?;
        let sql = "WITH tokens AS (DELETE FROM tokens WHERE user_id = $1), members AS (DELETE FROM members WHERE user_id = $1),
            own AS (DELETE FROM projects WHERE owner_id = $1) UPDATE users SET is_removed = true WHERE id = $1";
        session.run(sql, &[&user]).await?;
        session.audit(None, "remove user", &self.user).await.map(|()| Done {})
    }
}

impl Handle for AddToken {
    async fn handle(self, session: &Session<'_>) -> Result<NewToken> {
        let name = self.user.as_ref().unwrap_or(&session.user.name);
        if *name != session.user.name {
            session.as_team_admin()?;
        }
        let token = add_token(&session.transaction, session.user_called(name).await?).await?;
        session.audit(None, "add token", &format!("{} of {name}", token.id)).await.map(|()| token)
    }
}

impl Handle for ListTokens {
    async fn handle(self, session: &Session<'_>) -> Result<Tokens> {
        let sql = "SELECT tokens.id, name, created_at FROM tokens JOIN users ON users.id = user_id WHERE user_id = $1 OR $2 ORDER BY 1";
        let rows = session.all(sql, &[&session.user.id, &session.user.is_admin]).await?;
        Ok(Tokens {
            tokens: rows.iter().map(|row| Token { id: row.get(0), user: row.get(1), created_at: row.get(2) }).collect(),
        })
    }
}

impl Handle for RevokeToken {
    async fn handle(self, session: &Session<'_>) -> Result<Done> {
        let sql = "DELETE FROM tokens WHERE id = $1 AND (user_id = $2 OR $3)";
        if session.run(sql, &[&self.id, &session.user.id, &session.user.is_admin]).await? == 0 {
            return Err(Refusal::not_found("token"));
        }
        session.audit(None, "revoke token", &self.id.to_string()).await.map(|()| Done {})
    }
}

impl Handle for AddProject {
    async fn handle(self, session: &Session<'_>) -> Result<Done> {
        session.as_team_admin()?;
        let name = &self.project;
        if name.is_empty()
            || name.trim() != name
            || name.len() > MAX_PROJECT_BYTES
            || name.contains(char::is_control)
            || name == PRIVATE
        {
            return Err(Refusal::invalid(format!(
                "a project's name has 1 to {MAX_PROJECT_BYTES} bytes, and is not {PRIVATE}"
            )));
        } else if session.run("INSERT INTO projects (name) VALUES ($1) ON CONFLICT DO NOTHING", &[name]).await? > 0 {
            session.audit(None, "add project", name).await?;
        }
        Ok(Done {})
    }
}

impl Handle for RemoveProject {
    async fn handle(self, session: &Session<'_>) -> Result<Done> {
        let project = session.project_to_change(&self.project, Level::Admin).await?;
        session.as_team_admin()?;
        if [PRIVATE, WHOLE_TEAM].contains(&&*project.name) {
            return Err(Refusal::invalid("that project always exists; remove its notes and documents instead"));
        }
        session.run("DELETE FROM postings WHERE project_id = $1", &[&project.id]).await?;
        session.run("DELETE FROM projects WHERE id = $1", &[&project.id]).await?;
        session.audit(None, "remove project", &project.name).await.map(|()| Done {})
    }
}

impl Handle for SetMember {
    async fn handle(self, session: &Session<'_>) -> Result<Done> {
        let project = session.project_to_change(&self.project, Level::Admin).await?;
        if project.name == PRIVATE {
            return Err(Refusal::invalid("your private notes have no members; share a note with a project instead"));
        }
        let user = session.user_called(&self.user).await?;
        session.run("DELETE FROM members WHERE user_id = $1 AND project_id = $2", &[&user, &project.id]).await?;
        if let Some(level) = self.level {
            session.run("INSERT INTO members VALUES ($1, $2, $3)", &[&user, &project.id, &(level as i16)]).await?;
        }
        let action = self.level.map_or_else(|| "remove member".to_owned(), |level| format!("make {level}"));
        session.audit(Some(&project), &action, &self.user).await.map(|()| Done {})
    }
}

impl Handle for ListMembers {
    async fn handle(self, session: &Session<'_>) -> Result<Members> {
        let project = session.project(&self.project, Level::Admin).await?;
        let sql = "SELECT name, level FROM members JOIN users ON id = user_id WHERE project_id = $1 ORDER BY name";
        let member = |row: &tokio_postgres::Row| SetMember {
            project: self.project.clone(),
            user: row.get(0),
            level: Some(level(row.get(1))),
        };
        Ok(Members { members: session.all(sql, &[&project.id]).await?.iter().map(member).collect() })
    }
}

impl Handle for ReadAudit {
    async fn handle(self, session: &Session<'_>) -> Result<Audit> {
        let project = match &self.project {
            Some(name) => Some(session.project(name, Level::Admin).await?.id),
            None => session.as_team_admin().map(|()| None)?,
        };
        let sql = "SELECT audit.id, at, name, action, subject FROM audit JOIN users ON users.id = user_id
            WHERE (project_id = $1 OR project_id IS NULL AND $1 IS NULL) AND audit.id < $2 ORDER BY 1 DESC LIMIT 200";
        let rows = session.all(sql, &[&project, &self.before.unwrap_or(i64::MAX)]).await?;
        let entry = |row: &tokio_postgres::Row| AuditEntry {
            id: row.get(0),
            at: row.get(1),
            user: row.get(2),
            action: row.get(3),
            subject: row.get(4),
        };
        Ok(Audit { entries: rows.iter().map(entry).collect() })
    }
}
