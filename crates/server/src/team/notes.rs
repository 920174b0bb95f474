//! Shared notes: no edit is lost, and none brings back what was removed.

use claude_mem_core::id::{self, spelling};
use claude_mem_core::memory::{MAX_NOTE_CHARACTERS, Provenance, Scope};
use claude_mem_core::team::PRIVATE;
use claude_mem_core::team::notes::*;
use claude_mem_core::team::people::{Level, Project};
use serde_json::json;
use tokio_postgres::Row;
use tokio_postgres::types::Json;

use super::refusal::{Refusal, Result};
use super::routes::Handle;
use super::session::Session;

const SELECT: &str = "SELECT notes.id, version, note, name, is_accepted, updated_at, creator_id, author_id, unshared_by
    FROM notes JOIN users ON users.id = author_id WHERE project_id = $1";
/// Of a note as JSON, with its labels.
const MAX_NOTE_BYTES: usize = 128 << 10;

struct Stored {
    version: Version,
    creator: i64,
    author: i64,
    unshared_by: Option<i64>,
}

fn stored(row: &Row) -> Stored {
    let note = row.get::<_, Option<Json<SharedNote>>>(2).map(|note| note.0);
    let version = Version {
        id: row.get(0),
        version: row.get(1),
        note,
        author: row.get(3),
        is_accepted: row.get(4),
        updated_at: row.get(5),
    };
    Stored { version, creator: row.get(6), author: row.get(7), unshared_by: row.get(8) }
}

struct Change<'a> {
    action: &'a str,
    note: Option<&'a SharedNote>,
    author: i64,
    is_accepted: bool,
    unshared_by: Option<i64>,
}

impl Session<'_> {
    async fn note(&self, project: &Project, id: &str) -> Result<Option<Stored>> {
        Ok(self.one(&format!("{SELECT} AND notes.id = $2"), &[&project.id, &id]).await?.as_ref().map(stored))
    }

    async fn write(&self, project: &Project, id: &str, change: Change<'_>) -> Result<Version> {
        let sql = "WITH next AS (UPDATE projects SET revision = revision + 1 WHERE id = $1 RETURNING revision)
            INSERT INTO notes SELECT $1, $2, revision, $3, $4, $4, $5, $6 FROM next
            ON CONFLICT (project_id, id) DO UPDATE
            SET version = excluded.version, note = $3, author_id = $4, is_accepted = $5, unshared_by = $6, updated_at = now()";
        let Change { action, note, author, is_accepted, unshared_by } = change;
        self.run(sql, &[&project.id, &id, &note.map(Json), &author, &is_accepted, &unshared_by]).await?;
        self.audit(Some(project), action, id).await?;
        Ok(self.note(project, id).await?.ok_or_else(|| Refusal::not_found("note"))?.version)
    }

    /// The client may be old, or not ours.
    fn checked(&self, project: &Project, note: SharedNote) -> Result<SharedNote> {
        if !note.kind.is_note() {
            return Err(Refusal::invalid("only notes can be shared; conversations never leave a machine"));
        } else if note.content.trim().is_empty()
            || note.content.chars().count() > MAX_NOTE_CHARACTERS
            || json!(note).to_string().len() > MAX_NOTE_BYTES
        {
            return Err(Refusal::invalid(format!(
                "a note has 1 to {MAX_NOTE_CHARACTERS} characters, and 128 KB with its labels; split it"
            )));
        }
        let role = note.role.as_ref().map(|role| self.server.redactor.hide(role).into_inner());
        let mut memory = Scope { project: String::new(), user: None, role }.memory(
            String::new(),
            note.kind,
            String::new(),
            Provenance::Other(""),
            note.created_at,
        );
        note.apply_to(&mut memory);
        let (project, conflicts_with) =
            (note.project.filter(|_| project.name == PRIVATE), note.conflicts_with.filter(|other| id::is_valid(other)));
        Ok(SharedNote { project, conflicts_with, ..SharedNote::of(&self.server.redactor.stored_memory(memory)) })
    }
}

impl Handle for ListChanges {
    async fn handle(self, session: &Session<'_>) -> Result<Changes> {
        let project = session.project(&self.project, Level::Reader).await?;
        let rows = session
            .all(&format!("{SELECT} AND version > $2 ORDER BY version LIMIT 200"), &[&project.id, &self.since])
            .await?;
        Ok(Changes { changes: rows.iter().map(|row| stored(row).version).collect() })
    }
}

impl Handle for PutNote {
    async fn handle(self, session: &Session<'_>) -> Result<Put> {
        let project = session.project_to_change(&self.project, Level::Writer).await?;
        if !id::is_valid(&self.id) {
            return Err(Refusal::invalid(format!("an id has up to {} letters, digits and -_.:", id::MAX_LENGTH)));
        }
        let (note, me, alone) =
            (session.checked(&project, self.note)?, session.user.id, |current| Put { current, kept_beside: None });
        let is_accepted = project.level == Level::Admin && project.name != PRIVATE;
        let fresh = |action, note| Change { action, note: Some(note), author: me, is_accepted, unshared_by: None };
        let Some(Stored { version: current, author, unshared_by, .. }) = session.note(&project, &self.id).await? else {
            return session.write(&project, &self.id, fresh("share", &note)).await.map(alone);
        };
        let is_based_on_current = self.base == Some(current.version);
        let change = match &current.note {
            None if is_based_on_current && unshared_by == Some(me) => fresh("share", &note),
            None => return Ok(alone(current)),
            Some(old)
                if says_the_same(old, &note)
                    && (*old == note || !is_based_on_current)
                    && (old.is_archived || !note.is_archived) =>
            {
                return Ok(alone(current));
            }
            // Only new words have a new author, and need to be accepted again.
            Some(old)
                if old.content == note.content && (is_based_on_current || note.is_archived || !old.is_archived) =>
            {
                Change { author, is_accepted: current.is_accepted, ..fresh("edit", &note) }
            }
            Some(_) if is_based_on_current => fresh("edit", &note),
            Some(_) => {
                let copy = SharedNote { conflicts_with: Some(self.id.clone()), ..note.clone() };
                let id = id::derive(&[
                    &self.id,
                    &format!("{me}/{}", spelling::optional(self.base)),
                    &json!(copy).to_string(),
                ]);
                let kept = match session.note(&project, &id).await? {
                    Some(sent_before) => sent_before.version,
                    None => session.write(&project, &id, fresh("edit beside", &copy)).await?,
                };
                return Ok(Put { current, kept_beside: Some(kept) });
            }
        };
        session.write(&project, &self.id, change).await.map(alone)
    }
}

fn says_the_same(one: &SharedNote, other: &SharedNote) -> bool {
    *one == SharedNote { is_archived: one.is_archived, conflicts_with: one.conflicts_with.clone(), ..other.clone() }
}

impl Handle for AcceptNote {
    async fn handle(self, session: &Session<'_>) -> Result<Version> {
        let project = session.project_to_change(&self.project, Level::Admin).await?;
        let found = session.note(&project, &self.id).await?.filter(|found| found.version.note.is_some());
        let Stored { version: current, author, .. } = found.ok_or_else(|| Refusal::not_found("note"))?;
        if current.is_accepted {
            return Ok(current);
        } else if current.version != self.version {
            return Err(Refusal::conflict(
                "the note has changed since you saw it; run `claude-mem team sync`, and read it again",
            ));
        }
        let change =
            Change { action: "accept", note: current.note.as_ref(), author, is_accepted: true, unshared_by: None };
        session.write(&project, &self.id, change).await
    }
}

impl Handle for RemoveNote {
    async fn handle(self, session: &Session<'_>) -> Result<Version> {
        let (project, me) = (session.project_to_change(&self.project, Level::Writer).await?, session.user.id);
        let found = session.note(&project, &self.id).await?.ok_or_else(|| Refusal::not_found("note"))?;
        if found.version.note.is_none() {
            return Ok(found.version);
        } else if project.level < Level::Admin && found.creator != me {
            return Err(Refusal::forbidden(
                "only whoever first shared it and the project's admins may remove a note; ask one of them",
            ));
        }
        let (action, unshared_by) = if self.is_unshared { ("unshare", Some(me)) } else { ("forget", None) };
        session
            .write(&project, &self.id, Change { action, note: None, author: me, is_accepted: false, unshared_by })
            .await
    }
}
