//! Puts back the blocks that earlier requests of a conversation were given. The prompt cache and the signatures of
//! thinking both rest on every earlier byte.

use std::collections::HashSet;

use claude_mem_core::recall::block;
use claude_mem_store::{self as store, ApiTurn, Fingerprints};

use super::Api;
use crate::messages::{Change, Request, UserTurn};

impl Api<'_> {
    /// What is stored for each of `turns`. The latest that is known leads to the ones before it, so two conversations
    /// that began alike each keep their own blocks.
    pub(super) fn recognise(&self, project: &str, turns: &[UserTurn]) -> store::Result<Vec<Option<ApiTurn>>> {
        let (mut stored, mut remaining) = (vec![None; turns.len()], turns.iter().enumerate().rev());
        let mut expected = None;
        for (at, turn) in remaining.by_ref() {
            if let Some(latest) = self.likeliest(project, turn, turns[..at].last())? {
                expected = self.before(stored[at].insert(latest))?;
                break;
            }
        }
        for (at, turn) in remaining {
            let earlier = match expected.take_if(|earlier| is_same(&earlier.fingerprints, &turn.fingerprints)) {
                None => self.edited_away(project, expected.as_ref(), turn)?,
                found => found,
            };
            if let Some(earlier) = earlier {
                expected = self.before(stored[at].insert(earlier))?;
            }
        }
        Ok(stored)
    }

    /// "Yes" and "Done." are said in many conversations, which the turn before tells apart.
    fn likeliest(&self, project: &str, turn: &UserTurn, before: Option<&UserTurn>) -> store::Result<Option<ApiTurn>> {
        let alike = self.store.api_turns().like(project, &turn.fingerprints)?;
        for stored in &alike {
            let follows =
                |earlier: ApiTurn| before.is_some_and(|before| is_same(&earlier.fingerprints, &before.fingerprints));
            if stored.fingerprints.history == turn.fingerprints.history || self.before(stored)?.is_some_and(follows) {
                return Ok(Some(stored.clone()));
            }
        }
        Ok(alike.into_iter().next())
    }

    fn before(&self, turn: &ApiTurn) -> store::Result<Option<ApiTurn>> {
        Ok(turn.previous.map(|id| self.store.api_turns().get(id)).transpose()?.flatten())
    }

    /// For a caller that has cut the `expected` turn out of the middle of its history.
    fn edited_away(
        &self,
        project: &str,
        expected: Option<&ApiTurn>,
        turn: &UserTurn,
    ) -> store::Result<Option<ApiTurn>> {
        let Some(expected) = expected else { return Ok(None) };
        Ok(self
            .store
            .api_turns()
            .like(project, &turn.fingerprints)?
            .into_iter()
            .find(|found| found.conversation == expected.conversation))
    }
}

fn is_same(stored: &Fingerprints, sent: &Fingerprints) -> bool {
    let has_same_reply = stored.reply.zip(sent.reply).is_some_and(|(stored, sent)| {
        stored.content == sent.content || stored.signature.is_some() && stored.signature == sent.signature
    });
    stored.history == sent.history || stored.said == sent.said && (has_same_reply || stored.reply.is_none())
}

pub(super) struct Replay {
    pub changes: Vec<(usize, Change)>,
    /// What the blocks lack now, as [`ApiTurn::struck`] keeps it.
    pub struck: Vec<(i64, String)>,
}

/// Puts the blocks back, less the `withheld` memories. Thinking that saw a block as it was before is dropped: the API
/// would refuse its signature, and it may repeat what was forgotten.
pub(super) fn replay(
    request: &Request<impl AsRef<[u8]>>,
    turns: &[UserTurn],
    stored: &[Option<ApiTurn>],
    withheld: &HashSet<String>,
) -> Replay {
    let (mut changes, mut struck, mut present, mut is_stale) = (Vec::new(), Vec::new(), HashSet::new(), false);
    for (turn, stored) in turns.iter().zip(stored) {
        if let Some(stored) = stored {
            let (text, at) = (block::without(&stored.block, |id| withheld.contains(id)), stored.at.as_microsecond());
            let left = block::ids_in(&text);
            struck.extend(stored.shown.iter().filter(|id| !left.contains(id)).map(|id| (at, id.clone())));
            present.insert(at);
            is_stale = !stored.struck.iter().filter(|(at, _)| present.contains(at)).eq(&struck);
            changes.extend((!text.is_empty()).then_some((turn.messages.start, Change::Insert(turn.position, text))));
        }
        if is_stale {
            changes.extend(request.messages_with_thinking(turn).map(|at| (at, Change::DropThinking)));
        }
    }
    Replay { changes, struck }
}
