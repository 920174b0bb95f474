//! Calls a team server.

use std::time::Duration;

use claude_mem_core::team::{Call, Problem};
use claude_mem_platform::http;
use claude_mem_store::Result;

const CONNECT_TIME: Duration = Duration::from_secs(5);
const MAX_ANSWER_BYTES: u64 = 64 << 20;
const WAITS_FOR_RATE: usize = 30;

pub struct TeamClient {
    agent: ureq::Agent,
    url: String,
    token: String,
    timeout: Duration,
}

impl TeamClient {
    /// `timeout` is for one whole call.
    pub fn new(url: &str, token: &str, timeout: Duration) -> Self {
        Self {
            agent: http::api_client(url, CONNECT_TIME, timeout),
            url: url.to_owned(),
            token: token.to_owned(),
            timeout,
        }
    }

    pub fn call<C: Call>(&self, call: &C) -> Result<C::Answer, Problem> {
        let pause = Duration::from_secs(1);
        for _ in 0..WAITS_FOR_RATE {
            match self.call_once(call) {
                Err(Problem { code, .. }) if code == "too_fast" && self.timeout > pause => std::thread::sleep(pause),
                answer => return answer,
            }
        }
        self.call_once(call)
    }

    /// Whatever is not the server's own refusal counts as no answer: a gateway's 401 must not erase anything.
    fn call_once<C: Call>(&self, call: &C) -> Result<C::Answer, Problem> {
        let unavailable = |cause: String| {
            let message = format!(
                "{} does not answer as a team server ({cause}{}); check the address, or try again later",
                self.url,
                http::route(&self.url)
            );
            Problem { code: "unavailable".into(), message }
        };
        let request = self.agent.post(format!("{}{}", self.url, C::PATH)).content_type("application/json");
        let sent =
            request.header("authorization", format!("Bearer {}", self.token)).send(serde_json::json!(call).to_string());
        let mut response = sent.map_err(|cause| unavailable(cause.to_string()))?;
        let body = response
            .body_mut()
            .with_config()
            .limit(MAX_ANSWER_BYTES)
            .read_to_vec()
            .map_err(|cause| unavailable(cause.to_string()))?;
        let unknown = |_| unavailable(response.status().to_string());
        match response.status().is_success() {
            true => serde_json::from_slice(&body).map_err(unknown),
            false => Err(serde_json::from_slice(&body).unwrap_or_else(unknown)),
        }
    }
}
