use claude_mem_engine::llm::Llm;

use crate::{Error, Memories};

/// How to reach the Claude API.
pub struct Claude {
    llm: Llm,
    model: Option<String>,
}

impl Claude {
    /// With the key in `ANTHROPIC_API_KEY`, at `ANTHROPIC_BASE_URL` if that is set.
    ///
    /// # Errors
    /// [`Invalid`](crate::ErrorKind::Invalid) if there is no key, or it is a subscription login.
    pub fn from_env() -> Result<Self, Error> {
        Ok(Self { llm: Llm::claude_from_environment().map_err(Error::new)?, model: None })
    }

    /// With this key, at Anthropic's own address unless `base_url` gives another.
    ///
    /// # Errors
    /// [`Invalid`](crate::ErrorKind::Invalid) if the key is a subscription login.
    pub fn new(key: &str, base_url: Option<&str>) -> Result<Self, Error> {
        Ok(Self { llm: Llm::claude(key, base_url).map_err(Error::new)?, model: None })
    }

    /// Uses this model instead of the setting `ask.model`.
    #[must_use]
    pub fn with_model(self, model: &str) -> Self {
        Self { model: Some(model.to_owned()), ..self }
    }
}

/// A conversation with Claude, which has the memories and adds to them.
pub struct Chat<'a> {
    memories: &'a Memories,
    claude: &'a Claude,
    history: claude_mem_engine::api::Chat,
}

/// What Claude said.
#[derive(Debug)]
#[non_exhaustive]
pub struct Answer {
    /// The whole text.
    pub text: String,
    /// As the API gives it, such as `end_turn` or `max_tokens`.
    pub stop_reason: String,
    /// The memories that the question was given.
    pub memory_ids: Vec<String>,
    /// Why memories could not be recalled or stored. The answer stands.
    pub memory_error: Option<Error>,
}

impl<'a> Chat<'a> {
    pub(crate) fn new(memories: &'a Memories, claude: &'a Claude) -> Self {
        let history = claude_mem_engine::api::Chat::new(memories.scope.clone(), None, claude.model.clone());
        Self { memories, claude, history }
    }

    /// One more turn. `on_text` gets the answer piece by piece, as it arrives.
    ///
    /// # Errors
    /// As for [`Memories::ask`]. The chat is then as it was before.
    pub fn ask(&mut self, question: &str, mut on_text: impl FnMut(&str)) -> Result<Answer, Error> {
        let answer = self
            .memories
            .engine
            .api()
            .ask(&self.claude.llm, &mut self.history, question, &mut on_text)
            .map_err(Error::new)?;
        self.memories.engine.jobs().keep_up();
        let failed_request = answer.command.and_then(claude_mem_engine::commands::CommandResult::into_error);
        Ok(Answer {
            text: answer.text,
            stop_reason: answer.stop_reason,
            memory_ids: answer.memories,
            memory_error: answer.trouble.map(Error::new).or(failed_request.map(Error::new)),
        })
    }
}
