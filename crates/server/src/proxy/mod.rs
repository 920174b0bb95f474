//! Serves the Messages API with memory, a program's own calls, and every other route as the upstream does.

mod address;
mod calls;
mod memory;
mod refusal;
mod relay;

use std::io;
use std::sync::Arc;

use axum::Router;
use axum::body::{Body, Bytes, HttpBody};
use axum::extract::{Request, State};
use axum::http::header::ACCEPT_ENCODING;
use axum::http::{HeaderMap, HeaderValue, Method, StatusCode};
use axum::response::Response;
use claude_mem_agents::claude_code::api_requests::{SESSION_HEADER, SUBAGENT_HEADER, device_in};
use claude_mem_core::memory::Scope;
use claude_mem_engine::api::{Caller, Prepared};
use claude_mem_engine::messages;
use claude_mem_platform::http;
use http_body_util::{BodyExt, LengthLimitError, Limited};

use crate::{Guard, Host, Listener};
use address::Address;
use memory::Memory;
use refusal::Refusal;
pub use relay::Upstream;

/// The API's own limit. Other routes are streamed, and their limits are left to it.
const MAX_BODY_BYTES: usize = 32 << 20;
const MESSAGES: &str = "/v1/messages";
const COUNT_TOKENS: &str = "/v1/messages/count_tokens";

const CLOUD_ROUTES: [&str; 6] =
    ["/invoke", "/invoke-with-response-stream", "/converse", "/converse-stream", ":rawPredict", ":streamRawPredict"];

pub struct Config {
    pub guard: Guard,
    pub upstream: Upstream,
    /// For what a request leaves open.
    pub scope: Scope,
    /// `metadata.user_id` names the user, and a request that names none has no memory.
    pub takes_user_from_metadata: bool,
}

struct Proxy {
    config: Config,
    memory: Arc<Memory>,
}

pub fn serve(listener: Listener, config: Config, host: impl Host) -> io::Result<()> {
    let proxy = Arc::new(Proxy { config, memory: Memory::start(host) });
    listener.serve(Router::new().fallback(handle).with_state(proxy))
}

async fn handle(State(proxy): State<Arc<Proxy>>, request: Request) -> Result<Response, Refusal> {
    let (Config { guard, upstream, .. }, (head, body)) = (&proxy.config, request.into_parts());
    let mut headers = head.headers;
    guard.check_source(&headers).map_err(|problem| Refusal(StatusCode::FORBIDDEN, problem.into()))?;
    let path = head.uri.path().trim_start_matches('/');
    let (token, path) = path.split_at(path.find('/').unwrap_or(path.len()));
    if !guard.is_token(token) {
        return Err(Refusal(StatusCode::UNAUTHORIZED, "use the whole base URL that `claude-mem proxy` prints".into()));
    }
    address::refuse_subscriptions(&headers)?;
    let (address, route) = Address::read(path, &headers)?;
    if let Some(name) = route.strip_prefix(calls::PREFIX) {
        return Ok(proxy.answer_call(&head.method, name, address, body).await);
    }
    let target = head.uri.query().map_or_else(|| route.to_owned(), |query| format!("{route}?{query}"));
    if head.method != Method::POST || ![MESSAGES, COUNT_TOKENS].contains(&route) {
        if CLOUD_ROUTES.iter().any(|ending| route.ends_with(ending)) {
            proxy
                .memory
                .report("the routes of Bedrock and Vertex are passed on without memory; only /v1/messages has it");
        }
        let body = (!body.is_end_stream()).then(|| reqwest::Body::wrap_stream(body.into_data_stream()));
        return upstream.send(head.method, &target, headers, body).await.map(relay::unread);
    }

    let bytes = whole(body).await?;
    let is_tool_runner = |helpers: &HeaderValue| helpers.to_str().is_ok_and(|names| names.contains("BetaToolRunner"));
    if headers.get_all("x-stainless-helper").iter().any(is_tool_runner)
        && messages::Request::parse(&bytes).is_some_and(|request| request.has_thread())
    {
        return Ok(refusal::no_threads());
    }
    let prepared = proxy.prepare(bytes.clone(), address, route, &headers).await?;
    let may_differ_from_before = prepared.as_ref().is_none_or(|prepared| prepared.has_gap);
    let Prepared { body, pending, .. } = prepared.unwrap_or_default();
    let body = body.map_or(bytes, Bytes::from);
    if pending.is_some() || may_differ_from_before {
        // The answer is read on its way back.
        headers.insert(ACCEPT_ENCODING, HeaderValue::from_static("identity"));
    }
    let answer = upstream.send_messages(&target, headers, body, may_differ_from_before).await?;
    match pending {
        Some(pending) if answer.status().is_success() => {
            return Ok(relay::recorded(answer, pending, proxy.memory.clone()));
        }
        // SDKs send the same request again after these, and it must get the same block.
        Some(_) if http::is_retried(answer.status().as_u16()) => {}
        Some(pending) => relay::await_briefly(proxy.memory.clone().discard(pending)).await,
        None => {}
    }
    Ok(relay::unread(answer))
}

async fn whole(body: Body) -> Result<Bytes, Refusal> {
    let too_large = || {
        let limit = MAX_BODY_BYTES >> 20;
        Refusal(StatusCode::PAYLOAD_TOO_LARGE, format!("the API takes at most {limit} MB; use its Files API"))
    };
    if body.size_hint().lower() > MAX_BODY_BYTES as u64 {
        return Err(too_large());
    }
    match Limited::new(body, MAX_BODY_BYTES).collect().await {
        Ok(collected) => Ok(collected.to_bytes()),
        Err(error) if error.is::<LengthLimitError>() => Err(too_large()),
        Err(_) => Err(Refusal::invalid("the request broke off; send it again")),
    }
}

impl Proxy {
    async fn prepare(
        &self,
        bytes: Bytes,
        address: Address,
        route: &str,
        headers: &HeaderMap,
    ) -> Result<Option<Prepared>, Refusal> {
        let Some(request) = messages::Request::parse(bytes) else { return Ok(Some(Prepared::default())) };
        let Config { scope, takes_user_from_metadata, .. } = &self.config;
        let client_session = headers.get(SESSION_HEADER).and_then(|id| Some(id.to_str().ok()?.to_owned()));
        let device = request.end_user().filter(|_| client_session.is_some()).and_then(device_in);
        let user = match (address.user, takes_user_from_metadata) {
            (Some(user), _) => Some(user),
            (None, false) => scope.user.clone(),
            (None, true) => match device.as_deref().or(request.end_user()).filter(|user| !user.is_empty()) {
                Some(user) => Some(address::checked("metadata.user_id", user.as_bytes())?),
                None => return Ok(Some(Prepared::default())),
            },
        };
        let project = address.project.unwrap_or_else(|| scope.project.clone());
        let caller = Caller {
            scope: Scope { project, user, role: address.role.or_else(|| scope.role.clone()) },
            branch: None,
            is_off: address.is_off,
            is_dry_run: route == COUNT_TOKENS,
            client_session,
            is_subagent: headers.contains_key(SUBAGENT_HEADER),
        };
        Ok(self.memory.prepare(request, caller).await)
    }
}
