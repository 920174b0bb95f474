//! Calls a team server.

use std::time::Duration;

use claude_mem_core::team::{Call, Problem};
use ureq::tls::{RootCerts, TlsConfig};

use crate::{Error, Result};

const CONNECT_TIME: Duration = Duration::from_secs(5);
const MAX_ANSWER_BYTES: u64 = 64 << 20;
const WAITS_FOR_RATE: usize = 30;

pub struct TeamClient {
    agent: ureq::Agent,
    url: String,
    token: String,
    patience: Duration,
}

impl TeamClient {
    /// `patience` is for one whole call.
    pub fn new(url: &str, token: &str, patience: Duration) -> Self {
        let agent = ureq::Agent::config_builder()
            .tls_config(TlsConfig::builder().root_certs(RootCerts::PlatformVerifier).build())
            .http_status_as_error(false)
            .max_redirects(0)
            .timeout_connect(Some(CONNECT_TIME))
            .timeout_global(Some(patience));
        Self { agent: agent.build().into(), url: url.to_owned(), token: token.to_owned(), patience }
    }

    pub fn call<C: Call>(&self, call: &C) -> Result<C::Answer> {
        let pause = Duration::from_secs(1);
        for _ in 0..WAITS_FOR_RATE {
            match self.call_once(call) {
                Err(Error::Team(Problem { code, .. })) if code == "too_fast" && self.patience > pause => {
                    std::thread::sleep(pause)
                }
                answer => return answer,
            }
        }
        self.call_once(call)
    }

    /// Whatever is not the server's own refusal counts as no answer: a gateway's 401 must not erase anything.
    fn call_once<C: Call>(&self, call: &C) -> Result<C::Answer> {
        let unavailable = |cause: String| {
            let message = format!(
                "{} does not answer as a team server ({cause}); check the address, or try again later",
                self.url
            );
            Error::Team(Problem { code: "unavailable".into(), message })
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
            false => Err(serde_json::from_slice(&body).map_or_else(unknown, Error::Team)),
        }
    }
}
