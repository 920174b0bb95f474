//! Who is calling, and one transaction on their behalf.

use std::net::SocketAddr;
use std::sync::Arc;

use axum::extract::{ConnectInfo, Request, State};
use axum::http::StatusCode;
use axum::http::header::AUTHORIZATION;
use axum::middleware::Next;
use axum::response::Response;
use claude_mem_core::team::people::{Level, Project};
use deadpool_postgres::{Object, Transaction};
use tokio_postgres::Row;
use tokio_postgres::types::ToSql;

use super::Server;
use super::refusal::{Refusal, Result};

pub type Values<'a> = &'a [&'a (dyn ToSql + Sync)];
pub const PROJECT_COLUMNS: &str = "SELECT name, id, level, revision FROM access";

#[derive(Clone)]
pub struct User {
    pub id: i64,
    pub name: String,
    pub is_admin: bool,
}

/// It comes before the body is read.
pub async fn authenticate(
    State(server): State<Arc<Server>>,
    ConnectInfo(peer): ConnectInfo<SocketAddr>,
    mut request: Request,
    next: Next,
) -> Result<Response> {
    let unknown = || {
        Refusal(
            StatusCode::UNAUTHORIZED,
            "the token is missing, wrong or revoked; ask an admin for one, and run `claude-mem team login`".into(),
        )
    };
    let header = request.headers().get(AUTHORIZATION).and_then(|value| value.to_str().ok()?.split_once(' '));
    let (_, token) = header.filter(|(scheme, _)| scheme.eq_ignore_ascii_case("bearer")).ok_or_else(unknown)?;
    if !server.strangers.may_try(token, peer.ip()) {
        return Err(Refusal(
            StatusCode::TOO_MANY_REQUESTS,
            "too many unknown tokens came from your address; wait a second".into(),
        ));
    }
    let client = server.pool.get().await?;
    let sql = "SELECT users.id, name, is_admin FROM tokens JOIN users ON users.id = user_id WHERE hash = sha256($1)";
    let row = client.query_opt(&client.prepare_cached(sql).await?, &[&token.trim().as_bytes()]).await?;
    drop(client);
    server.strangers.record(token, row.is_some());
    let row = row.ok_or_else(unknown)?;
    let user = User { id: row.get(0), name: row.get(1), is_admin: row.get(2) };
    let too_fast =
        |_| Refusal(StatusCode::TOO_MANY_REQUESTS, "you are over the server's limit of requests; wait a second".into());
    tracing::Span::current().record("user", user.id);
    server.rates.check_key(&user.id).map_err(too_fast)?;
    request.extensions_mut().insert(user);
    Ok(next.run(request).await)
}

pub struct Session<'a> {
    pub user: User,
    pub server: &'a Server,
    pub transaction: Transaction<'a>,
}

pub fn level(number: i16) -> Level {
    match number {
        3 => Level::Admin,
        2 => Level::Writer,
        _ => Level::Reader,
    }
}

pub fn project(row: &Row) -> Project {
    Project { name: row.get(0), id: row.get(1), level: level(row.get(2)), revision: row.get(3) }
}

impl<'a> Session<'a> {
    /// From here on, Postgres shows only what this user may see.
    pub async fn begin(server: &'a Server, client: &'a mut Object, user: User) -> Result<Self> {
        let session = Self { user, server, transaction: client.transaction().await? };
        session.act_as(session.user.id).await?;
        Ok(session)
    }

    pub async fn act_as(&self, user: i64) -> Result<()> {
        self.run("SELECT set_config('claude_mem.user', $1::bigint::text, true)", &[&user]).await.map(drop)
    }

    pub async fn all(&self, sql: &str, values: Values<'_>) -> Result<Vec<Row>> {
        Ok(self.transaction.query(&self.transaction.prepare_cached(sql).await?, values).await?)
    }

    pub async fn one(&self, sql: &str, values: Values<'_>) -> Result<Option<Row>> {
        Ok(self.all(sql, values).await?.pop())
    }

    pub async fn run(&self, sql: &str, values: Values<'_>) -> Result<u64> {
        Ok(self.transaction.execute(&self.transaction.prepare_cached(sql).await?, values).await?)
    }

    /// One that the user may not read is not found.
    pub async fn project(&self, name: &str, needed: Level) -> Result<Project> {
        match self.one(&format!("{PROJECT_COLUMNS} WHERE name = $1"), &[&name]).await?.as_ref().map(project) {
            None if self.user.is_admin => Err(Refusal::no_project_yet()),
            None => Err(Refusal::not_found("project")),
            Some(found) if found.level < needed => Err(Refusal::forbidden(format!(
                "your level in this project is {}, and this needs {needed}; ask one of its admins",
                found.level
            ))),
            Some(found) => Ok(found),
        }
    }

    /// As [`Session::project`], and no other change to it runs until this one ends.
    pub async fn project_to_change(&self, name: &str, needed: Level) -> Result<Project> {
        let project = self.project(name, needed).await?;
        self.run("SELECT FROM projects WHERE id = $1 FOR NO KEY UPDATE", &[&project.id]).await.map(|_| project)
    }

    pub fn as_team_admin(&self) -> Result<()> {
        self.user
            .is_admin
            .then_some(())
            .ok_or_else(|| Refusal::forbidden("only an admin of the team may do this; ask one"))
    }

    pub fn check_model(&self, model: &str) -> Result<()> {
        let own = &self.server.model;
        let refusal = || {
            Refusal::conflict(format!(
                "these vectors are of another model than the server's, {own}; use the team's version of claude-mem"
            ))
        };
        (model == own).then_some(()).ok_or_else(refusal)
    }

    pub async fn audit(&self, project: Option<&Project>, action: &str, subject: &str) -> Result<()> {
        let sql = "INSERT INTO audit (project_id, user_id, action, subject) VALUES ($1, $2, $3, $4)";
        self.run(sql, &[&project.map(|project| project.id), &self.user.id, &action, &subject]).await.map(drop)
    }
}
