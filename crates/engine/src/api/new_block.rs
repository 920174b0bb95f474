//! Chooses the block for a new message of the user.

use std::collections::HashSet;

use claude_mem_agents::markup;
use claude_mem_core::capture::command::{self, Command};
use claude_mem_core::capture::small_talk::{is_follow_up, is_small_talk};
use claude_mem_core::id;
use claude_mem_core::memory::{Key, Scope};
use claude_mem_core::recall::block::{Block, ids_in, notice};
use claude_mem_store::{self as store, ApiTurn, Fingerprints};
use jiff::SignedDuration;

use super::turn::as_turn;
use super::{Api, Caller};
use crate::error::LogFailure;
use crate::messages::{Request, UserTurn};
use crate::recall::Known;

/// An opening message that comes again after this long is no retry.
const RETRY_WITHIN: SignedDuration = SignedDuration::from_mins(15);
/// The prompt hook runs just before the request, but a subagent may start long after it.
const HOOKED_WITHIN: SignedDuration = SignedDuration::from_hours(6);

#[derive(Clone, Copy, PartialEq, Eq)]
enum Service {
    None,
    /// A subagent's prompt is not the user's words.
    Brief,
    Full,
}

/// `turns` and `stored` run parallel, and the last turn is the new one.
pub(super) struct Sent<'a, Bytes> {
    pub request: &'a Request<Bytes>,
    pub turns: &'a [UserTurn],
    pub stored: &'a [Option<ApiTurn>],
}

#[derive(Clone)]
pub(super) struct Choice {
    service: Service,
    pub turn: ApiTurn,
    pub shown: Block,
    /// The message asks to forget these.
    pub withheld: Vec<String>,
    /// The ids of the notes whose change the block tells of.
    pub corrected: Vec<String>,
}

impl Api<'_> {
    /// One with no block.
    pub(super) fn blank_choice(
        &self,
        sent: &Sent<impl AsRef<[u8]>>,
        new: &UserTurn,
        caller: &Caller,
    ) -> store::Result<Choice> {
        let service = match &caller.client_session {
            _ if caller.is_off => Service::None,
            None => Service::Full,
            Some(_) if sent.request.is_aside(&new.words) => Service::None,
            Some(session) if self.store.sessions().is_hooked(session, self.clock.now() - HOOKED_WITHIN)? => {
                Service::None
            }
            Some(_) if caller.is_subagent => Service::Brief,
            Some(_) => Service::Full,
        };
        let (previous, at) = (sent.stored.iter().flatten().last(), self.clock.now());
        let fresh = || format!("api-{}", id::derive(&[&at.to_string(), &fastrand::u64(..).to_string()]));
        let turn = ApiTurn {
            id: None,
            previous: previous.and_then(|previous| previous.id),
            conversation: previous.map_or_else(fresh, |previous| previous.conversation.clone()),
            at,
            fingerprints: Fingerprints { reply: None, ..new.fingerprints },
            is_recorded: service == Service::Full,
            has_brief: false,
            shown: Vec::new(),
            given: Vec::new(),
            struck: Vec::new(),
            block: String::new(),
        };
        Ok(Choice { service, turn, shown: Block::default(), withheld: Vec::new(), corrected: Vec::new() })
    }

    pub(super) fn choose(
        &self,
        sent: &Sent<impl AsRef<[u8]>>,
        caller: &Caller,
        mut choice: Choice,
    ) -> store::Result<Choice> {
        if choice.service == Service::None {
            return Ok(choice);
        }
        let (scope, words) = (&caller.scope, sent.turns.last().map_or("", |turn| &turn.words));
        if choice.service == Service::Full
            && let Some(asked) = command::asks_to_forget_all(words, markup())
        {
            choice.turn.block = notice(match scope.user {
                Some(_) if asked == command::ForgetAll::Doubtful => {
                    "Nothing has been erased from long-term memory. If the user wants all of it erased, ask them to send only the words: Forget everything about me."
                }
                Some(_) => {
                    "All that long-term memory holds about this user is being erased, as they ask. The service's other records are not affected."
                }
                None => "Long-term memory does not know who this user is, so it cannot erase what it holds about them.",
            });
            return Ok(choice);
        }
        let asked = command::in_prompt(words, markup()).filter(|_| choice.service == Service::Full);
        let told = asked.as_ref().map(|asked| self.foretell(scope, words, asked, &mut choice.withheld));
        match self.store.api_turns().before_retry(&scope.project, &choice.turn, self.clock.now() - RETRY_WITHIN)? {
            Some(earlier) => {
                let visible = self.store.scope_filter(scope)?;
                let found = self.lookup.load(&visible, self.lookup.keys_of(&earlier.shown)?)?;
                choice.shown.memories = found.into_iter().map(|stored| stored.memory).collect();
                // It gets a row of its own, since the caller may yet go on from the answer that broke off.
                let ApiTurn { has_brief, shown, given, block, .. } = earlier;
                choice.turn = ApiTurn { has_brief, shown, given, block, ..choice.turn };
            }
            None => {
                let is_searched = choice.service == Service::Full && !matches!(asked, Some(Command::Forget(_)));
                let corrections = self.recall.corrections(scope, &choice.turn.conversation)?;
                (choice.corrected, choice.turn.given) = (corrections.notes, corrections.given);
                let blocks =
                    self.blocks(sent, caller, question_behind(sent.turns).filter(|_| is_searched), &mut choice)?;
                let texts = blocks.iter().map(|block| block.text.clone());
                let texts = [corrections.text].into_iter().chain(texts).chain(told).filter(|text| !text.is_empty());
                choice.turn.block = texts.collect::<Vec<_>>().join("\n");
                choice.turn.shown = ids_in(&choice.turn.block);
                choice.shown.memories = blocks.into_iter().flat_map(|block| block.memories).collect();
            }
        }
        choice.shown.text.clone_from(&choice.turn.block);
        Ok(choice)
    }

    /// The brief, unless an earlier turn of this request has it, and what bears on `query`.
    fn blocks(
        &self,
        sent: &Sent<impl AsRef<[u8]>>,
        Caller { scope, branch, .. }: &Caller,
        query: Option<&str>,
        Choice { turn, withheld, .. }: &mut Choice,
    ) -> store::Result<Vec<Block>> {
        query.inspect(|query| self.embedder.expect(query));
        let (mut context, mut blocks) = (self.context_of(sent, scope, &turn.conversation)?, Vec::new());
        context.extend(self.lookup.keys_of(&[&withheld[..], &turn.given].concat())?);
        if !sent.stored.iter().flatten().any(|earlier| earlier.has_brief) {
            let brief = self.recall.brief_for(
                scope,
                branch.as_deref(),
                Some(&turn.conversation),
                &Known { seen: context.clone(), ..Known::default() },
            )?;
            context.extend(self.lookup.keys_of(&brief.whole)?);
            turn.has_brief = true;
            turn.given.extend(brief.whole);
            blocks.push(brief.block);
        }
        if let Some(query) = query {
            self.embedding.embed_urgent(scope, || Ok(context.clone())).or_log("embed the latest memories");
            let block =
                self.recall
                    .trace_in_context(scope, query, Some(&turn.conversation), &context, true, |trace| trace.block)?;
            turn.given.extend(ids_in(&block.text));
            blocks.push(block);
        }
        Ok(blocks)
    }

    /// Tells the model what will come of a request, or it would guess.
    fn foretell(&self, scope: &Scope, words: &str, asked: &Command, withheld: &mut Vec<String>) -> String {
        notice(match asked {
            Command::Remember(_) => match self.commands.texts_to_remember(scope, words) {
                Ok(_) => "What the user asks to remember is being saved in long-term memory.",
                Err(_) => "What the user asks to remember cannot be saved in long-term memory.",
            },
            Command::Forget(subject) => match self.forget.ids_about(scope, subject).map(|ids| *withheld = ids) {
                Ok(()) if withheld.is_empty() => "What the user asks to forget matches no long-term memory.",
                Ok(()) => "What the user asks to forget is being taken out of long-term memory.",
                Err(_) => "What the user asks to forget cannot be taken out of long-term memory.",
            },
        })
    }

    /// The request itself shows what the model has in front of it, whatever was trimmed or forked.
    fn context_of(
        &self,
        sent: &Sent<impl AsRef<[u8]>>,
        scope: &Scope,
        conversation: &str,
    ) -> store::Result<HashSet<Key>> {
        let (mut ids, mut keys) = (sent.request.ids_shown(), Vec::new());
        for (turn, stored) in sent.turns.iter().zip(sent.stored) {
            let Some(stored) = stored else { continue };
            ids.extend(ids_in(&stored.block).into_iter().filter(|id| stored.given.contains(id)));
            keys.extend(self.store.turns().memories_of(&as_turn(turn, stored, Vec::new(), None).key)?);
        }
        let is_still_said =
            |note: &str| sent.turns.iter().any(|turn| turn.words.contains(note.trim_end_matches(['.', '。'])));
        let notes = self.store.notes().said_in(&self.store.scope_filter(scope)?, conversation)?;
        keys.extend(notes.iter().filter(|note| is_still_said(&note.memory.content)).map(|note| note.key));
        Ok(keys.into_iter().chain(self.lookup.keys_of(&ids)?).collect())
    }
}

/// The last turn's words or, for a follow-up such as "go on", the last real question.
fn question_behind(turns: &[UserTurn]) -> Option<&str> {
    let mut asked = turns.iter().rev().map(|turn| turn.words.as_str());
    let last = asked.next().filter(|words| !words.is_empty())?;
    let earlier = asked.find(|words| !is_small_talk(words)).filter(|_| is_follow_up(last));
    Some(earlier.filter(|words| command::in_prompt(words, markup()).is_none()).unwrap_or(last))
}
