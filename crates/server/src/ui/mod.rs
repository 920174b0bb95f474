//! Serves the page in `page/`, and the routes that it calls. Both are private to each other.

mod actions;
mod calls;
mod conversations;
mod markdown;
mod place;
mod problem;

use std::io;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use axum::extract::rejection::JsonRejection;
use axum::extract::{Path, Request, State};
use axum::http::header::{self, HeaderName};
use axum::http::{HeaderValue, StatusCode};
use axum::middleware::{self, Next};
use axum::response::{IntoResponse, Redirect, Response};
use axum::routing::{get, post};
use axum::{Json, Router};
use claude_mem_core::id;
use claude_mem_core::memory::Scope;
use claude_mem_engine::{Options, Pool, git};
use claude_mem_store::STORE_FILE;
use include_dir::{Dir, include_dir};
use serde_json::{Value, json};

use crate::engines::watched_pool;
use crate::{Guard, Host, Listener};
use calls::Envelope;
use place::Place;
use problem::Problem;

static PAGE: Dir = include_dir!("$CARGO_MANIFEST_DIR/page");
const CLOCK_GRAIN: Duration = Duration::from_secs(2);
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
    /// The checkout of that project.
    pub repository: Option<PathBuf>,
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
        .route("/{token}/revision", get(revision))
        .route("/{token}/{*name}", get(|Path((_, name)): Path<(String, String)>| async move { file(&name) }))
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

/// It differs whenever the store or the settings may have changed, and costs no more than a look at their files.
async fn revision(State(ui): State<Arc<Ui>>) -> Json<Value> {
    let (options, broken) = ui.host.options();
    let files = ["db", "db-wal"].map(|ending| {
        let file = options.folder.join(STORE_FILE).with_extension(ending).metadata().ok()?;
        let time = file.modified().ok()?;
        // A second write within the grain of the file's clock would go unnoticed.
        Some((file.len(), time, time.elapsed().is_ok_and(|age| age < CLOCK_GRAIN)))
    });
    Json(json!({"answer": id::derive(&[&format!("{files:?} {:?} {broken:?}", options.settings)])}))
}

/// A refusal is an answer too, which the page shows where it belongs.
async fn answer(State(ui): State<Arc<Ui>>, request: Result<Json<Envelope>, JsonRejection>) -> Json<Value> {
    let answered = match request {
        Ok(Json(envelope)) => {
            tokio::task::spawn_blocking(move || ui.answer(envelope)).await.unwrap_or_else(|_| Err(Problem::bug()))
        }
        Err(rejection) => Err(Problem::of_request(&rejection.body_text())),
    };
    Json(answered.map_or_else(|problem| json!({"error": problem}), |answer| json!({"answer": answer})))
}

impl Ui {
    fn answer(&self, Envelope { project, role, call }: Envelope) -> problem::Result<Value> {
        let Config { scope: own, repository, .. } = &self.config;
        let options = || match self.host.options() {
            (options, None) => Ok(options),
            (_, Some(cause)) => Err(Problem::of_settings(&cause)),
        };
        let scope = project.map_or_else(|| own.clone(), |project| Scope { project, role, user: own.user.clone() });
        let folder = match repository.clone().filter(|_| scope.project == own.project) {
            None => self
                .engines
                .lend(options()?, |engine| problem::Result::Ok(engine.browse().folder_of(&scope.project)?))?,
            own => own,
        };
        // The user may have switched branches since the server started.
        let (repository, branch) =
            folder.map(|folder| git::locate(&folder)).map(|found| (found.root, found.branch)).unwrap_or_default();
        let options = Options { repository, branch: branch.clone(), has_tools: true, ..options()? };
        self.engines.lend(options, |engine| {
            call.answer(&Place { engine, scope: &scope, own, branch: branch.as_deref(), host: &*self.host })
        })
    }
}
