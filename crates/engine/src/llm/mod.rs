//! Asks a language model, for summaries and for `ask`.

mod wire;

use std::io::{BufRead, BufReader};
use std::time::Duration;

use claude_mem_core::notes::summary::Prompt;
use claude_mem_core::settings::{Provider, SummarySettings};
use claude_mem_platform::http;
use serde_json::Value;

use crate::error::{Cause, Failure};
use crate::messages::{Reply, ReplyReader};
pub use wire::{ANTHROPIC_URL, Completion};

const ATTEMPTS: u32 = 4;
const FIRST_WAIT: Duration = Duration::from_millis(500);
/// If the server asks for a longer one, the next run does the work.
const MAX_WAIT: Duration = Duration::from_secs(120);
const CONNECT_TIME: Duration = Duration::from_secs(15);
/// A local model on a CPU is slow.
const REPLY_TIME: Duration = Duration::from_secs(600);
const URL_VARIABLE: &str = "ANTHROPIC_BASE_URL";
/// Gateways take it as a bearer token.
const TOKEN_VARIABLE: &str = "ANTHROPIC_AUTH_TOKEN";
const MAX_BODY_BYTES: u64 = 4 << 20;
/// How the token of a Pro or Max login starts. Anthropic forbids other programs to use or pass on one.
pub const SUBSCRIPTION_TOKEN: &str = "sk-ant-oat";

/// Why there is no model to ask.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("there is no API key; put it in {0}, or set summary.base_url")]
    NoKey(String),
    #[error(
        "there is no API key; make one at https://platform.claude.com/settings/keys and put it in {0}. Without a key, \
         `claude-mem recall` gives the memories to paste into any chat"
    )]
    NoAnthropicKey(&'static str),
    #[error("{0} holds a subscription login, which we never use; give an API key")]
    SubscriptionLogin(String),
}

impl Failure for Error {
    fn root_cause(&self) -> Cause<'_> {
        Cause::Invalid
    }
}

pub struct Llm {
    provider: Provider,
    agent: ureq::Agent,
    url: String,
    /// Where the user can change the URL.
    url_setting: &'static str,
    key: Option<String>,
    key_setting: String,
}

pub struct CallFailure {
    /// It may quote the server, and has not been redacted.
    pub message: String,
    /// Only this request was at fault, so others may succeed.
    pub is_of_request: bool,
    /// No answer says that the model did not run.
    pub may_have_cost: bool,
}

fn variable(name: &str) -> Option<String> {
    std::env::var(name).ok().map(|value| value.trim().to_owned()).filter(|value| !value.is_empty())
}

impl Llm {
    pub(crate) fn for_summaries(settings: &SummarySettings) -> Result<Self, Error> {
        let given = |setting: &String| Some(setting.clone()).filter(|setting| !setting.is_empty());
        let name = given(&settings.key_variable).unwrap_or_else(|| wire::api(settings.provider).key_variable.into());
        let key = variable(&name);
        if key.is_none() && settings.base_url.is_empty() {
            return Err(Error::NoKey(name));
        }
        Self::new(settings.provider, given(&settings.base_url), "summary.base_url", key, &name)
    }

    /// Claude, by the variables that Anthropic's SDKs read.
    pub fn claude_from_environment() -> Result<Self, Error> {
        let name = wire::api(Provider::Anthropic).key_variable;
        let found = [name, TOKEN_VARIABLE].into_iter().find_map(|name| Some((name, variable(name)?)));
        let (name, key) = found.ok_or(Error::NoAnthropicKey(name))?;
        Self::new(Provider::Anthropic, variable(URL_VARIABLE), URL_VARIABLE, Some(key), name)
    }

    pub fn claude(key: &str, base_url: Option<&str>) -> Result<Self, Error> {
        Self::new(Provider::Anthropic, base_url.map(str::to_owned), "the base URL", Some(key.into()), "the key")
    }

    fn new(
        provider: Provider,
        base_url: Option<String>,
        url_setting: &'static str,
        key: Option<String>,
        key_setting: &str,
    ) -> Result<Self, Error> {
        if key.as_ref().is_some_and(|key| key.starts_with(SUBSCRIPTION_TOKEN)) {
            return Err(Error::SubscriptionLogin(key_setting.to_owned()));
        }
        let api = wire::api(provider);
        let base = base_url.as_deref().unwrap_or(api.base_url).trim_end_matches('/');
        let is_bare_host = base.split_once("://").is_some_and(|(_, rest)| !rest.contains('/'));
        let lacks_version = is_bare_host || provider == Provider::Anthropic && !base.ends_with("/v1");
        let url = format!("{base}{}{}", if lacks_version { "/v1" } else { "" }, api.path);
        Ok(Self {
            provider,
            agent: http::api_client(&url, CONNECT_TIME, REPLY_TIME),
            url,
            url_setting,
            key,
            key_setting: key_setting.to_owned(),
        })
    }

    /// `room` is the most tokens that a model which thinks may take for that and its reply.
    pub(crate) fn complete(&self, model: &str, prompt: &Prompt, room: u32) -> Result<Completion, CallFailure> {
        let mut request = wire::request(self.provider, model, prompt, room);
        let body = self.post(&mut request, &[], json_in).or_else(|failure| {
            if wire::allow_reasoning(&mut request, &failure.message, room) {
                self.post(&mut request, &[], json_in)
            } else {
                Err(failure)
            }
        })?;
        Ok(wire::completion(self.provider, &body))
    }

    /// `request` is one for a stream, in the Messages API. Nothing is tried again once the answer has begun.
    pub(crate) fn stream(&self, mut request: Value, on_text: &mut dyn FnMut(&str)) -> Result<Reply, String> {
        // The base URL may be that of our own proxy.
        let headers = if self.url.starts_with(ANTHROPIC_URL) { &[][..] } else { &[("x-claude-mem", "off")] };
        let body = self.post(&mut request, headers, Ok).map_err(|failure| failure.message)?;
        let mut reply = ReplyReader::new(body.mime_type().unwrap_or_default());
        let mut stream = BufReader::new(body.into_reader());
        while let Ok(bytes @ [_, ..]) = stream.fill_buf() {
            let length = bytes.len();
            reply.read(bytes, on_text);
            stream.consume(length);
        }
        reply.finish().map_err(|problem| format!("{}; try again", self.without_key(&problem)))
    }

    fn post<T>(
        &self,
        request: &mut Value,
        headers: &[(&'static str, &str)],
        read: impl Fn(ureq::Body) -> Result<T, ureq::Error>,
    ) -> Result<T, CallFailure> {
        let mut attempt = 0;
        loop {
            attempt += 1;
            let jitter = 1.0 + fastrand::f64() / 4.0;
            let backoff = (FIRST_WAIT * (1 << (attempt - 1))).mul_f64(jitter);
            let (failure, wait) = match self.send(&request.to_string(), headers, &read) {
                Ok(Ok(answer)) => return Ok(answer),
                Ok(Err(Refusal { status, retry_after, body })) => {
                    if wire::drop_refused_schema(request, status, &body) {
                        continue;
                    }
                    let said =
                        body["error"]["message"].as_str().or(body["error"].as_str()).unwrap_or("no reason given");
                    let message = format!("{} answered {status}: {}", self.url, self.without_key(said));
                    let message =
                        if status == 401 { format!("{message}; check {}", self.key_setting) } else { message };
                    let failure =
                        CallFailure { message, is_of_request: matches!(status, 400 | 413), may_have_cost: false };
                    (
                        failure,
                        wire::is_worth_retrying(status, &body).then(|| retry_after.unwrap_or_default().max(backoff)),
                    )
                }
                Err(cause) => {
                    let is_timeout = matches!(cause, ureq::Error::Timeout(ureq::Timeout::Global));
                    let message = format!(
                        "cannot reach {} ({cause}{}); check {}",
                        self.url,
                        http::route(&self.url),
                        self.url_setting
                    );
                    (
                        CallFailure { message, is_of_request: false, may_have_cost: is_timeout },
                        (!is_timeout).then_some(backoff),
                    )
                }
            };
            match wait.filter(|wait| attempt < ATTEMPTS && *wait <= MAX_WAIT) {
                Some(wait) => {
                    tracing::warn!(attempt, ?wait, "a request to the model failed, and is sent again");
                    std::thread::sleep(wait);
                }
                None => return Err(failure),
            }
        }
    }

    fn send<T>(
        &self,
        request: &str,
        headers: &[(&'static str, &str)],
        read: impl Fn(ureq::Body) -> Result<T, ureq::Error>,
    ) -> Result<Result<T, Refusal>, ureq::Error> {
        let usual = wire::headers(self.provider, self.key.as_ref(), self.key_setting == TOKEN_VARIABLE);

        let headers = usual.iter().map(|(name, value)| (*name, value.as_str())).chain(headers.iter().copied());
        let call = headers.fold(self.agent.post(&self.url), |call, (name, value)| call.header(name, value));
        let (head, body) = call.send(request)?.into_parts();
        if head.status == 200 {
            return read(body).map(Ok);
        }
        let seconds = head.headers.get("retry-after").and_then(|value| value.to_str().ok()?.parse().ok());
        let retry_after = seconds.and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
        Ok(Err(Refusal { status: head.status.as_u16(), retry_after, body: json_in(body)? }))
    }

    fn without_key(&self, said: &str) -> String {
        self.key.iter().filter(|key| !key.is_empty()).fold(said.to_owned(), |said, key| said.replace(key, "the key"))
    }
}

struct Refusal {
    status: u16,
    retry_after: Option<Duration>,
    body: Value,
}

/// Null if it is not JSON.
fn json_in(body: ureq::Body) -> Result<Value, ureq::Error> {
    Ok(serde_json::from_slice(&body.into_with_config().limit(MAX_BODY_BYTES).read_to_vec()?).unwrap_or_default())
}
