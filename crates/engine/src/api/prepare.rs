//! Gives memory to a request on its way to the Messages API. No memory changes here: the API has yet to accept it.

use std::collections::HashSet;

use claude_mem_core::conversation::Turn;
use claude_mem_core::recall::block::Block;
use claude_mem_store::{self as store, ApiTurn};

use super::new_block::{Choice, Sent};
use super::replay::replay;
use super::turn::as_turn;
use super::{Api, Caller};
use crate::messages::{Part, Request};
use crate::sessions::Session;
use crate::switches::Switches;

#[derive(Default)]
pub struct Prepared {
    /// `None` if the request goes as it came.
    pub body: Option<Vec<u8>>,
    pub pending: Option<Pending>,
    /// Why it has its earlier blocks, but no new one.
    pub trouble: Option<store::Error>,
    /// One of its turns went out unknown to us, and so without the blocks that those before it have now.
    pub has_gap: bool,
}

impl Prepared {
    pub(super) fn without_memory(trouble: store::Error) -> Self {
        Self { trouble: Some(trouble), ..Self::default() }
    }
}

/// What is left to do once the API has answered or refused.
pub struct Pending {
    pub(super) session: Session,
    pub(super) client_session: Option<String>,
    pub(super) stored: ApiTurn,
    /// What the user's message has for an answer so far. `None` within a tool loop.
    pub(super) opening: Option<Vec<Part>>,
    /// The user's words, if the model sees them for the first time, and the memories that were chosen for them.
    pub(super) prompt: Option<(String, Block)>,
    /// To record if the answer ends the last of them.
    pub(super) turns: Vec<Turn>,
}

impl Api<'_> {
    /// As [`Api::prepare`], for a caller that gives a project's name as it knows it, and may have memory turned off.
    pub fn prepare_for(&self, request: &Request<impl AsRef<[u8]>>, mut caller: Caller) -> store::Result<Prepared> {
        caller.scope.project = self.store.projects().present_name(&caller.scope.project)?;
        let switches = Switches { store: self.store };
        caller.is_off |= switches.off_in(&caller.scope.project, None, caller.client_session.as_deref())?.is_some();
        self.prepare(request, &caller)
    }

    pub(super) fn prepare(&self, request: &Request<impl AsRef<[u8]>>, caller: &Caller) -> store::Result<Prepared> {
        self.store.relax_durability()?;
        let (scope, turns) = (&caller.scope, request.turns(&caller.scope));
        let Some(last) = turns.last() else { return Ok(Prepared::default()) };
        let opening = request.opening_of_reply(last);
        let answered = turns.len() - usize::from(last.fingerprints.reply.is_none() && opening.is_some());
        let (mut stored, mut withheld) = self.store.read(|| -> store::Result<_> {
            Ok((
                self.recognise(&scope.project, &turns[..answered])?,
                HashSet::from_iter(self.store.soft_deletes().ids()?),
            ))
        })?;
        // The turns of a user who has been erased are all unknown.
        let has_gap = stored.iter().skip_while(|turn| turn.is_none() && scope.user.is_none()).any(Option::is_none);
        stored.resize(turns.len(), None);

        let (mut prompt, mut trouble) = (None, None);
        // With no earlier block to put back, nothing need be known of the conversation.
        if caller.is_off && stored.iter().all(Option::is_none) {
            return Ok(Prepared::default());
        } else if opening.is_some() && stored[turns.len() - 1].is_none() {
            let sent = Sent { request, turns: &turns, stored: &stored };
            let blank = self.blank_choice(&sent, last, caller)?;
            let mut or_blank = |choice: store::Result<Choice>| {
                choice.map_err(|error| trouble = Some(error)).unwrap_or_else(|()| blank.clone())
            };
            let mut choice = or_blank(self.choose(&sent, caller, blank.clone()));
            withheld.extend(choice.withheld.drain(..));
            if !caller.is_dry_run {
                choice.turn.struck = replay(request, &turns, &stored, &withheld).struck;
                // A block that could not be put back next time must not go at all.
                let added = self.store.write(|| {
                    self.store.corrections().remove(&choice.turn.conversation, &choice.corrected)?;
                    self.store.api_turns().add(scope, &mut choice.turn)
                });
                choice = or_blank(added.map(|()| choice));
            }
            prompt = Some((last.words.clone(), choice.shown));
            stored[turns.len() - 1] = Some(choice.turn);
        }

        let replay = replay(request, &turns, &stored, &withheld);
        let pending = stored[turns.len() - 1].clone().filter(|_| !caller.is_dry_run).map(|mut own| {
            if prompt.is_some() {
                own.struck = replay.struck;
            }
            own.is_recorded &= !caller.is_off && !request.is_probe();
            // A turn that the user broke into gets no answer of its own.
            let first = turns.iter().rposition(|turn| !turn.is_interjection).unwrap_or(0);
            let unfinished = turns.iter().zip(&stored).skip(first).filter_map(|(turn, stored)| {
                let stored = stored.as_ref().filter(|stored| stored.is_recorded && own.is_recorded)?;
                Some(as_turn(turn, stored, request.answers(turn), caller.branch.clone()))
            });
            let (id, scope, branch) = (own.conversation.clone(), scope.clone(), caller.branch.clone());
            Pending {
                session: Session { id, scope, transcript: None, branch },
                client_session: caller.client_session.clone(),
                turns: unfinished.collect(),
                stored: own,
                opening,
                prompt,
            }
        });
        Ok(Prepared { body: request.changed(&replay.changes), pending, trouble, has_gap })
    }
}
