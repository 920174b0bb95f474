//! Asks the language model that the user configured. Apart from the model download, no other code makes a request.

mod wire;

use std::hash::{BuildHasher, RandomState};
use std::time::Duration;

use claude_mem_core::settings::{Provider, SummarySettings};
use claude_mem_core::upkeep::summary::Prompt;
use serde_json::Value;
use ureq::tls::{RootCerts, TlsConfig};

use crate::{Error, Result};
pub use wire::Completion;

const ATTEMPTS: u32 = 4;
const FIRST_WAIT: Duration = Duration::from_millis(500);
/// If the server asks for a longer one, the next run does the work.
const MAX_WAIT: Duration = Duration::from_secs(120);
const CONNECT_TIME: Duration = Duration::from_secs(15);
/// A local model on a CPU is slow.
const REPLY_TIME: Duration = Duration::from_secs(600);
const MAX_BODY_BYTES: u64 = 4 << 20;
const SUBSCRIPTION_TOKEN: &str = "sk-ant-oat";

pub struct Llm<'a> {
    settings: &'a SummarySettings,
    agent: ureq::Agent,
    url: String,
    key: Option<String>,
}

pub struct Failure {
    /// It may quote the server, and has not been redacted.
    pub message: String,
    /// Only this request was at fault, so others may succeed.
    pub is_of_request: bool,
    /// No answer says that the model did not run.
    pub may_have_cost: bool,
}

impl<'a> Llm<'a> {
    pub fn new(settings: &'a SummarySettings) -> Result<Self> {
        let api = wire::api(settings.provider);
        let or_default = |given: &'a str, default| if given.is_empty() { default } else { given };
        let variable = or_default(&settings.key_variable, api.key_variable);
        let key = std::env::var(variable).ok().map(|key| key.trim().to_owned()).filter(|key| !key.is_empty());
        if key.as_ref().is_some_and(|key| key.starts_with(SUBSCRIPTION_TOKEN)) {
            return Err(Error::Invalid(format!(
                "{variable} holds a subscription login, which we never use; give an API key"
            )));
        } else if key.is_none() && settings.base_url.is_empty() {
            return Err(Error::Invalid(format!("there is no API key; put it in {variable}, or set summary.base_url")));
        }
        let base = or_default(&settings.base_url, api.base_url).trim_end_matches('/');
        let is_bare_host = base.split_once("://").is_some_and(|(_, rest)| !rest.contains('/'));
        let lacks_version = is_bare_host || settings.provider == Provider::Anthropic && !base.ends_with("/v1");
        let agent = ureq::Agent::config_builder()
            .tls_config(TlsConfig::builder().root_certs(RootCerts::PlatformVerifier).build())
            .http_status_as_error(false)
            // A redirect would carry the key and the conversation to another host.
            .max_redirects(0)
            .timeout_connect(Some(CONNECT_TIME))
            .timeout_global(Some(REPLY_TIME));
        let url = format!("{base}{}{}", if lacks_version { "/v1" } else { "" }, api.path);
        Ok(Self { settings, agent: agent.build().into(), url, key })
    }

    pub fn complete(&self, prompt: &Prompt) -> Result<Completion, Failure> {
        let mut request = wire::request(self.settings.provider, &self.settings.model, prompt);
        let mut attempt = 0;
        loop {
            attempt += 1;
            let jitter = 1.0 + f64::from(RandomState::new().hash_one(attempt) as u8) / 1024.0;
            let backoff = (FIRST_WAIT * (1 << (attempt - 1))).mul_f64(jitter);
            let (failure, wait) = match self.send(&request.to_string()) {
                Ok((200, _, body)) => return Ok(wire::completion(self.settings.provider, &body)),
                Ok((status, retry_after, body)) => {
                    if wire::drop_refused_schema(&mut request, status, &body) {
                        continue;
                    }
                    let said =
                        body["error"]["message"].as_str().or(body["error"].as_str()).unwrap_or("no reason given");
                    let said = self.key.iter().fold(said.to_owned(), |said, key| said.replace(key, "the key"));
                    let message = format!("{} answered {status}: {said}", self.url);
                    let failure = Failure { message, is_of_request: matches!(status, 400 | 413), may_have_cost: false };
                    (failure, wire::is_passing(status, &body).then(|| retry_after.unwrap_or_default().max(backoff)))
                }
                Err(cause) => {
                    let is_timeout = matches!(cause, ureq::Error::Timeout(ureq::Timeout::Global));
                    let message = format!("cannot reach {} ({cause}); check summary.base_url", self.url);
                    (
                        Failure { message, is_of_request: false, may_have_cost: is_timeout },
                        (!is_timeout).then_some(backoff),
                    )
                }
            };
            match wait.filter(|wait| attempt < ATTEMPTS && *wait <= MAX_WAIT) {
                Some(wait) => std::thread::sleep(wait),
                None => return Err(failure),
            }
        }
    }

    /// The status, `retry-after`, and the body, which is null if it is not JSON.
    fn send(&self, request: &str) -> Result<(u16, Option<Duration>, Value), ureq::Error> {
        let headers = wire::headers(self.settings.provider, self.key.as_ref());
        let mut response = headers
            .into_iter()
            .fold(self.agent.post(&self.url), |call, (name, value)| call.header(name, value))
            .send(request)?;
        let seconds = response.headers().get("retry-after").and_then(|value| value.to_str().ok()?.parse().ok());
        let body = response.body_mut().with_config().limit(MAX_BODY_BYTES).read_to_vec()?;
        let retry_after = seconds.and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
        Ok((response.status().as_u16(), retry_after, serde_json::from_slice(&body).unwrap_or_default()))
    }
}
