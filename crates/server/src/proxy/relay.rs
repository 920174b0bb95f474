//! Passes a request on and its answer back. Dropping either future closes the connection to the upstream.

use std::sync::Arc;
use std::time::Duration;

use axum::body::{Body, Bytes};
use axum::http::header::{self, HeaderName};
use axum::http::{HeaderMap, Method, StatusCode};
use axum::response::Response;
use claude_mem_engine::api::Pending;
use claude_mem_engine::messages::{self, ReplyReader};
use claude_mem_platform::http;
use futures_util::stream;
use reqwest::Url;

use super::address::OWN_HEADER;
use super::memory::Memory;
use super::refusal::Refusal;

const CONNECT_TIME: Duration = Duration::from_secs(15);
/// The last bytes of an answer wait so long for it to be stored, so that the caller's next step finds it.
const STORING_TIME: Duration = Duration::from_secs(1);

const HOP_BY_HOP: [&str; 9] = [
    "connection",
    "keep-alive",
    "proxy-authenticate",
    "proxy-authorization",
    "proxy-connection",
    "te",
    "trailer",
    "transfer-encoding",
    "upgrade",
];

pub struct Upstream {
    client: reqwest::Client,
    base: String,
}

impl Upstream {
    /// An error says what is wrong with the URL.
    pub fn new(base: &str) -> Result<Self, String> {
        let url = Url::parse(base).ok().filter(|url| matches!(url.scheme(), "http" | "https") && url.query().is_none());
        let url = url.ok_or("the upstream must be a URL such as https://api.anthropic.com")?;
        let client = http::relay_client(&url, CONNECT_TIME).map_err(|error| causes(&error))?;
        Ok(Self { client, base: url.as_str().trim_end_matches('/').trim_end_matches("/v1").to_owned() })
    }

    /// The API refuses thinking whose history has changed, as it has if our blocks could not be put back. If we `may_be_at_fault`,
    /// the request goes again without its thinking, so that the conversation can go on.
    pub async fn send_messages(
        &self,
        target: &str,
        headers: HeaderMap,
        body: Bytes,
        may_be_at_fault: bool,
    ) -> Result<reqwest::Response, Refusal> {
        let send = |body: Bytes| {
            let mut headers = headers.clone();
            headers.insert(header::CONTENT_LENGTH, body.len().into());
            self.send(Method::POST, target, headers, Some(body.into()))
        };
        let answer = send(body.clone()).await?;
        if answer.status() != StatusCode::BAD_REQUEST || !may_be_at_fault {
            return Ok(answer);
        }
        let mut refusal = axum::http::Response::new(Bytes::new());
        (*refusal.status_mut(), *refusal.headers_mut()) = (answer.status(), answer.headers().clone());
        *refusal.body_mut() = answer.bytes().await.map_err(|error| self.no_answer(error))?;
        match messages::retry_without_thinking(&body, refusal.body()) {
            Some(plain) => send(plain.into()).await,
            None => Ok(refusal.into()),
        }
    }

    /// `target` is the path and the query.
    pub async fn send(
        &self,
        method: Method,
        target: &str,
        mut headers: HeaderMap,
        body: Option<reqwest::Body>,
    ) -> Result<reqwest::Response, Refusal> {
        let is_own =
            |name: &HeaderName| name.as_str().starts_with(OWN_HEADER) || name == header::HOST || name == header::EXPECT;
        remove_where(&mut headers, is_own);
        let mut request = self.client.request(method, format!("{}{target}", self.base)).headers(headers);
        if let Some(body) = body {
            request = request.body(body);
        }
        request.send().await.map_err(|error| self.no_answer(error))
    }

    fn no_answer(&self, error: reqwest::Error) -> Refusal {
        let (cause, route) = (causes(&error.without_url()), http::route(&self.base));
        Refusal(StatusCode::BAD_GATEWAY, format!("the upstream did not answer ({cause}{route}); check --upstream"))
    }
}

fn causes(error: &(dyn std::error::Error + 'static)) -> String {
    std::iter::successors(Some(error), |error| error.source()).map(ToString::to_string).collect::<Vec<_>>().join(": ")
}

/// With the headers that concern one connection alone.
fn remove_where(headers: &mut HeaderMap, is_unwanted: impl Fn(&HeaderName) -> bool) {
    let listed =
        headers.get(header::CONNECTION).and_then(|names| names.to_str().ok()).unwrap_or_default().to_lowercase();
    let is_of_hop = |name: &str| HOP_BY_HOP.contains(&name) || listed.split(',').any(|other| other.trim() == name);
    let unwanted: Vec<_> =
        headers.keys().filter(|name| is_unwanted(name) || is_of_hop(name.as_str())).cloned().collect();
    unwanted.iter().for_each(|name| drop(headers.remove(name)));
}

fn respond(answer: reqwest::Response, body: impl FnOnce(reqwest::Response) -> Body) -> Response {
    let (status, mut headers) = (answer.status(), answer.headers().clone());
    remove_where(&mut headers, |_| false);
    let mut response = Response::new(body(answer));
    (*response.status_mut(), *response.headers_mut()) = (status, headers);
    response
}

pub fn unread(answer: reqwest::Response) -> Response {
    respond(answer, |answer| Body::from_stream(answer.bytes_stream()))
}

/// The same bytes as they come, and the turn is finished if they make a whole answer.
pub fn recorded(answer: reqwest::Response, pending: Pending, memory: Arc<Memory>) -> Response {
    let content_type = answer.headers().get(header::CONTENT_TYPE).and_then(|value| value.to_str().ok());
    let (reader, bytes_left) = (ReplyReader::new(content_type.unwrap_or_default()), answer.content_length());
    respond(answer, |answer| {
        let tap = Tap { answer, bytes_left, reading: Some((reader, pending)), memory };
        Body::from_stream(stream::try_unfold(tap, Tap::next))
    })
}

struct Tap {
    answer: reqwest::Response,
    /// With a length, the caller does not wait for the end of the stream.
    bytes_left: Option<u64>,
    reading: Option<(ReplyReader, Pending)>,
    memory: Arc<Memory>,
}

impl Tap {
    async fn next(mut self) -> reqwest::Result<Option<(Bytes, Self)>> {
        let chunk = self.answer.chunk().await?;
        if let (Some(bytes), Some((reader, _))) = (&chunk, &mut self.reading) {
            reader.read(bytes, &mut |_| ());
            self.bytes_left = self.bytes_left.map(|left| left.saturating_sub(bytes.len() as u64));
        }
        let has_ended = chunk.is_none() || self.bytes_left == Some(0);
        if let Some((reader, pending)) = self.reading.take_if(|(reader, _)| has_ended || reader.has_stopped())
            && let Ok(reply) = reader.finish()
            && pending.needs(&reply)
        {
            await_briefly(self.memory.clone().complete(pending, reply)).await;
        }
        Ok(chunk.map(|bytes| (bytes, self)))
    }
}

/// If it takes longer, or the caller hangs up, it goes on by itself.
pub async fn await_briefly(storing: impl Future<Output = ()> + Send + 'static) {
    if tokio::time::timeout(STORING_TIME, tokio::spawn(storing)).await.is_err() {
        tracing::warn!("an answer is passed on before its turn has been stored");
    }
}
