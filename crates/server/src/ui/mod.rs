//! Serves the page in `page/`, and the one route that it calls. Both are private to each other.

mod actions;
mod calls;
mod markdown;

use std::io;
use std::path::PathBuf;
use std::sync::Arc;

use axum::extract::{Path, Request, State};
use axum::http::header::{self, HeaderName};
use axum::http::{HeaderValue, StatusCode};
use axum::middleware::{self, Next};
use axum::response::{IntoResponse, Redirect, Response};
use axum::routing::{get, post};
use axum::{Json, Router};
use claude_mem_core::memory::Scope;
use claude_mem_engine::Options;
use claude_mem_engine::Pool;
use include_dir::{Dir, include_dir};
use serde_json::{Value, json};

use crate::engines::watched_pool;
use crate::{Guard, Host, Listener};
use calls::Envelope;

static PAGE: Dir = include_dir!("$CARGO_MANIFEST_DIR/page");
const HEADERS: [(HeaderName, &str); 4] = [
    (
        header::CONTENT_SECURITY_POLICY,
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; base-uri 'none'; \
         form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'; trusted-types 'none'",
    ),
    // The address holds the token.
    (header::REFERRER_POLICY, "no-referrer"),
    (header::CACHE_CONTROL, "no-store"),
    (header::X_CONTENT_TYPE_OPTIONS, "nosniff"),
];

pub struct Config {
    pub guard: Guard,
    /// What the page opens on. Its user cannot be changed there.
    pub scope: Scope,
    /// The checkout of that project, and its branch.
    pub repository: Option<PathBuf>,
    pub branch: Option<String>,
}

struct Ui {
    config: Config,
    host: Box<dyn Host>,
    engines: Arc<Pool>,
}

pub fn serve(listener: Listener, config: Config, host: impl Host) -> io::Result<()> {
    let ui = Arc::new(Ui { config, host: Box::new(host), engines: watched_pool() });
    let router = Router::new()
        .route("/{token}", get(|Path(token): Path<String>| async move { Redirect::to(&format!("/{token}/")) }))
        .route("/{token}/", get(|| async { file("index.html") }))
        .route("/{token}/api", post(answer))
        .route("/{token}/{name}", get(|Path((_, name)): Path<(String, String)>| async move { file(&name) }))
        .fallback(|| async { StatusCode::NOT_FOUND });
    listener.serve(router.layer(middleware::from_fn_with_state(ui.clone(), admit)).with_state(ui))
}

async fn admit(State(ui): State<Arc<Ui>>, request: Request, next: Next) -> Response {
    let (guard, token) = (&ui.config.guard, request.uri().path().split('/').nth(1).unwrap_or_default());
    let mut response = match guard.check_source(request.headers()) {
        Err(problem) => (StatusCode::FORBIDDEN, problem).into_response(),
        Ok(()) if guard.is_token(token) => next.run(request).await,
        Ok(()) => {
            let advice = "Open the whole link that `claude-mem ui` printed.\n请打开 `claude-mem ui` 打印出的完整链接。";
            (StatusCode::UNAUTHORIZED, advice).into_response()
        }
    };
    response.headers_mut().extend(HEADERS.map(|(name, value)| (name, HeaderValue::from_static(value))));
    response
}

fn file(name: &str) -> Response {
    let content_type = match name.rsplit('.').next() {
        Some("html") => "text/html; charset=utf-8",
        Some("js") => "text/javascript; charset=utf-8",
        Some("css") => "text/css; charset=utf-8",
        Some("svg") => "image/svg+xml",
        _ => "text/plain; charset=utf-8",
    };
    match PAGE.get_file(name) {
        Some(file) => ([(header::CONTENT_TYPE, content_type)], file.contents()).into_response(),
        None => StatusCode::NOT_FOUND.into_response(),
    }
}

/// A refusal is an answer too, which the page shows where it belongs.
async fn answer(State(ui): State<Arc<Ui>>, Json(Envelope { project, role, call }): Json<Envelope>) -> Json<Value> {
    let answered = tokio::task::spawn_blocking(move || {
        let (Config { scope: own, repository, branch, .. }, (options, broken)) = (&ui.config, ui.host.options());
        broken.map_or(Ok(()), Err)?;
        let scope = project.map_or_else(|| own.clone(), |project| Scope { project, role, user: own.user.clone() });
        let is_here = scope.project == own.project;
        let options = Options {
            repository: repository.clone().filter(|_| is_here),
            branch: branch.clone().filter(|_| is_here),
            has_tools: true,
            ..options
        };
        let branch = branch.as_deref().filter(|_| is_here);
        ui.engines
            .lend(options, |engine| call.answer(&calls::Place { engine, scope: &scope, own, branch, host: &*ui.host }))
    });
    Json(match answered.await {
        Ok(Ok(answer)) => json!({"answer": answer}),
        Ok(Err(error)) => json!({"error": error.to_string()}),
        Err(_) => json!({"error": "it hit a bug in claude-mem; please report it"}),
    })
}
