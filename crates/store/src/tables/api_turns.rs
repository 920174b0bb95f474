//! The blocks that were put into requests to the Messages API.

use claude_mem_core::id::Digest;
use claude_mem_core::memory::{Key, Scope};
use claude_mem_core::recall::block;
use claude_mem_core::team::documents;
use jiff::Timestamp;
use rusqlite::{Params, params};

use crate::rows::{self, json_list};
use crate::{Result, Store};

/// Stands for the shared brief in a stored block. It reads as an entry with an empty id, so striking others keeps the block.
const BRIEF_LINE: &str = "- ()";
const OF_PROJECT: &str = "project IN (SELECT value FROM json_each(?1))";

/// How a user's message is known again. The migration describes each.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Fingerprints {
    pub said: Digest,
    pub history: Digest,
    pub reply: Option<ReplyFingerprints>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct ReplyFingerprints {
    pub content: Digest,
    pub signature: Option<Digest>,
}

/// The migration describes the fields.
#[derive(Debug, Clone)]
pub struct ApiTurn {
    /// `None` until it is stored.
    pub id: Option<i64>,
    pub previous: Option<i64>,
    pub conversation: String,
    pub at: Timestamp,
    pub fingerprints: Fingerprints,
    pub is_recorded: bool,
    pub has_brief: bool,
    pub shown: Vec<String>,
    pub given: Vec<String>,
    pub struck: Vec<(i64, String)>,
    pub block: String,
}

pub struct ApiTurns<'a> {
    pub(crate) store: &'a Store,
}

impl ApiTurns<'_> {
    pub fn get(&self, id: i64) -> Result<Option<ApiTurn>> {
        Ok(self.select_where("id = ?", [id])?.pop())
    }

    /// The turns that had this message and this answer, or this history and no whole answer, the likeliest first.
    /// Programs trim and compact their histories, so an equal history only decides between several.
    pub fn like(&self, project: &str, Fingerprints { said, history, reply }: &Fingerprints) -> Result<Vec<ApiTurn>> {
        let condition = format!(
            "id IN (SELECT id FROM api_turns WHERE said = ?2 AND reply = ?4
                UNION ALL SELECT id FROM api_turns WHERE signature = ?5 AND +said = ?2
                UNION ALL SELECT id FROM api_turns WHERE history = ?3 AND +reply IS NULL)
             AND {OF_PROJECT}
             ORDER BY history = ?3 DESC, reply IS ?4 DESC, signature IS ?5 DESC, id DESC LIMIT 100"
        );
        let (content, signature) = (reply.map(|reply| reply.content), reply.and_then(|reply| reply.signature));
        self.select_where(
            &condition,
            params![json_list(self.store.projects().names_of(project)?), said, history, content, signature],
        )
    }

    /// The turn that a retry repeats. An opening message may as well start a new conversation, so it counts only if it
    /// went unanswered after `since`.
    pub fn before_retry(&self, project: &str, turn: &ApiTurn, since: Timestamp) -> Result<Option<ApiTurn>> {
        let condition =
            format!("history = ?2 AND {OF_PROJECT} AND previous IS ?3 AND is_recorded = ?4 ORDER BY id DESC LIMIT 1");
        let values = params![
            json_list(self.store.projects().names_of(project)?),
            turn.fingerprints.history,
            turn.previous,
            turn.is_recorded
        ];
        let latest = self.select_where(&condition, values)?.pop();
        Ok(latest
            .filter(|latest| latest.previous.is_some() || latest.fingerprints.reply.is_none() && latest.at > since))
    }

    /// A memory that was erased since the block was chosen is struck from `turn` too.
    pub fn add(&self, scope: &Scope, turn: &mut ApiTurn) -> Result<()> {
        for id in block::ids_in(&turn.block) {
            if self.store.memories().key_of(&id)?.is_none() && documents::key_of(&id).is_none() {
                turn.block = block::without(&turn.block, |other| other == id);
            }
        }
        let (mut brief, mut rest, mut own_ids) = (None, turn.block.clone(), &turn.shown[..]);
        if let Some(text) = block::standing_part(&turn.block).filter(|_| turn.has_brief)
            && let ids = block::ids_in(&block::notice(text))
            && let Some(further) = turn.shown.strip_prefix(&ids[..])
        {
            brief = Some(self.store.api_briefs().find_or_add(text, &ids)?);
            (rest, own_ids) = (turn.block.replacen(text, BRIEF_LINE, 1), further);
        }
        let shown: Vec<Key> = block::ids_in(&rest)
            .iter()
            .filter_map(|id| self.store.memories().key_of(id).transpose())
            .collect::<Result<_>>()?;
        let Fingerprints { said, history, reply } = turn.fingerprints;
        let values = params![
            turn.previous,
            scope.project,
            turn.conversation,
            turn.at.as_microsecond(),
            said,
            history,
            reply.map(|reply| reply.content),
            reply.and_then(|reply| reply.signature),
            turn.is_recorded,
            turn.has_brief,
            json_list(own_ids),
            json_list(&turn.given),
            json_list(&turn.struck),
            rest,
            brief,
            scope.user,
        ];
        self.store
            .run("INSERT INTO api_turns VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)", values)?;
        turn.id = Some(self.store.connection.last_insert_rowid());
        let link = |key| self.store.run("INSERT OR IGNORE INTO api_turn_memories VALUES (?, ?)", params![key, turn.id]);
        shown.into_iter().try_for_each(|key| link(key).map(drop))
    }

    /// A second answer to one message gets a row of its own, since the caller may go on from either.
    pub fn set_answer(&self, scope: &Scope, turn: &ApiTurn, reply: ReplyFingerprints) -> Result<()> {
        let sql = "UPDATE api_turns SET reply = ?, signature = ?, struck = ? WHERE id = ? AND reply IS NULL";
        if self.store.run(sql, params![reply.content, reply.signature, json_list(&turn.struck), turn.id])? > 0 {
            return Ok(());
        }
        self.add(
            scope,
            &mut ApiTurn { fingerprints: Fingerprints { reply: Some(reply), ..turn.fingerprints }, ..turn.clone() },
        )
    }

    pub fn remove_unanswered(&self, id: i64) -> Result<()> {
        self.store.run("DELETE FROM api_turns WHERE id = ? AND reply IS NULL", [id]).map(drop)
    }

    pub fn remove_idle_since(&self, time: Timestamp) -> Result<()> {
        let sql = "DELETE FROM api_turns WHERE conversation IN
            (SELECT conversation FROM api_turns GROUP BY conversation HAVING max(at) < ?)";
        self.store.run(sql, [time.as_microsecond()])?;
        self.store.api_briefs().remove_unused()
    }

    pub fn strike_memory(&self, memory: Key, id: &str) -> Result<()> {
        self.strike(memory, id)?;
        self.strike_those_beside(memory)
    }

    /// The line for one exchange can quote others of its conversation.
    pub fn strike_those_beside(&self, memory: Key) -> Result<()> {
        let sql = "SELECT DISTINCT other.key, other.id FROM memories AS own
            CROSS JOIN memories AS other ON (other.shelf, other.conversation) = (own.shelf, own.conversation)
            
            WHERE own.key = ? AND other.key != own.key AND own.kind IN ('exchange', 'work', 'summary') AND other.kind = 'exchange'
                AND EXISTS (SELECT 1 FROM api_turns)
                AND (other.key IN (SELECT memory FROM api_turn_memories) OR other.key IN (SELECT memory FROM api_brief_memories))";
        self.store
            .all(sql, [memory], |row| <(Key, String)>::try_from(row))?
            .iter()
            .try_for_each(|(key, id)| self.strike(*key, id))
    }

    fn strike(&self, memory: Key, id: &str) -> Result<()> {
        let sql = "SELECT id, block FROM api_turn_memories JOIN api_turns ON id = turn WHERE memory = ?";
        for (turn, text) in self.store.all(sql, [memory], |row| <(i64, String)>::try_from(row))? {
            let rest = block::without(&text, |other| other == id);
            self.store.run("UPDATE api_turns SET block = ? WHERE id = ?", params![rest, turn])?;
        }
        self.store.api_briefs().strike(memory, id)
    }

    fn select_where(&self, condition: &str, params: impl Params) -> Result<Vec<ApiTurn>> {
        let sql = format!(
            "SELECT id, previous, conversation, at, said, history, reply, signature, is_recorded, has_brief, shown, given,
                struck, block,
                (SELECT text FROM api_briefs WHERE id = brief), coalesce((SELECT ids FROM api_briefs WHERE id = brief), '[]')
             FROM api_turns WHERE {condition}"
        );
        self.store.all(&sql, params, |row| {
            let signature = row.get(7)?;
            let reply = row.get::<_, Option<Digest>>(6)?.map(|content| ReplyFingerprints { content, signature });
            let (own, brief): (String, Option<String>) = (row.get(13)?, row.get(14)?);
            let block = match brief.as_deref() {
                None => own,
                Some("") => block::without(&own, |id| id.is_empty()),
                Some(brief) => own.replacen(BRIEF_LINE, brief, 1),
            };
            Ok(ApiTurn {
                id: row.get(0)?,
                previous: row.get(1)?,
                conversation: row.get(2)?,
                at: rows::time(row, 3)?,
                fingerprints: Fingerprints { said: row.get(4)?, history: row.get(5)?, reply },
                is_recorded: row.get(8)?,
                has_brief: row.get(9)?,
                shown: [rows::list(row, 15)?, rows::list(row, 10)?].concat(),
                given: rows::list(row, 11)?,
                struck: rows::list(row, 12)?,
                block,
            })
        })
    }
}
