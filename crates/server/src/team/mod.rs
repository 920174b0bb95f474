//! The team server. All of its state is in Postgres, so any number of them can run.

mod database;
mod documents;
mod notes;
mod people;
mod refusal;
mod routes;
mod search;
mod session;
mod strangers;

use std::num::NonZeroU32;
use std::sync::Arc;
use std::time::Instant;

use axum::extract::{MatchedPath, Request, State};
use axum::http::header::CONTENT_TYPE;
use axum::middleware::{self, Next};
use axum::response::Response;
use axum::routing::get;
use axum::{Json, Router};
use claude_mem_core::capture::redact::Redactor;
use deadpool_postgres::Pool;
use governor::{DefaultKeyedRateLimiter, Quota, RateLimiter};
use prometheus_client::metrics::counter::Counter;
use prometheus_client::metrics::family::Family;
use prometheus_client::metrics::histogram::{Histogram, exponential_buckets};
use prometheus_client::registry::Registry;
use tracing::Instrument;

use crate::Listener;
pub use people::make_admin;
use refusal::Refusal;
use strangers::Strangers;

/// A client that was offline for a week sends its edits at once.
const BURST_SECONDS: NonZeroU32 = NonZeroU32::new(20).unwrap();

pub struct Config {
    pub database_url: String,
    pub redactor: Redactor,
    /// The fingerprint that a new database is set to.
    pub model: String,
    pub requests_per_second: NonZeroU32,
}

type Labels = [(&'static str, String); 2];

pub struct Server {
    pool: Pool,
    redactor: Redactor,
    model: String,
    rates: DefaultKeyedRateLimiter<i64>,
    strangers: Strangers,
    requests: Family<Labels, Counter>,
    seconds: Histogram,
    /// A superuser is not bound by row-level security.
    pub bypasses_policies: bool,
}

impl Server {
    /// Brings the database up to date. An error names the cause and a next step.
    pub fn connect(listener: &Listener, config: Config) -> Result<Self, String> {
        let database = listener.block_on(database::open(&config.database_url, &config.model))?;
        let rate = config.requests_per_second;
        Ok(Self {
            pool: database.pool,
            redactor: config.redactor,
            model: database.model,
            rates: RateLimiter::keyed(Quota::per_second(rate).allow_burst(rate.saturating_mul(BURST_SECONDS))),
            strangers: Strangers::new(),
            requests: Family::default(),
            seconds: Histogram::new(exponential_buckets(0.001, 2.0, 14)),
            bypasses_policies: database.bypasses_policies,
        })
    }

    pub fn serve(self, listener: Listener) -> std::io::Result<()> {
        let mut registry = Registry::with_prefix("claude_mem");
        registry.register("requests", "Requests, by route and status", self.requests.clone());
        registry.register("request_seconds", "The time to answer one", self.seconds.clone());
        let (server, registry, (api, description)) = (Arc::new(self), Arc::new(registry), routes::all());
        let metrics = move || async move {
            let mut text = String::new();
            if prometheus_client::encoding::text::encode(&mut text, &registry).is_err() {
                tracing::error!("the metrics cannot be encoded");
            }
            ([(CONTENT_TYPE, "application/openmetrics-text; version=1.0.0; charset=utf-8")], text)
        };
        let router = Router::new()
            .route("/openapi.json", get(|| async { Json(description) }))
            .route("/healthz", get(health))
            .route("/metrics", get(metrics))
            .merge(api.layer(middleware::from_fn_with_state(server.clone(), session::authenticate)));
        listener.serve(router.layer(middleware::from_fn_with_state(server.clone(), measure)).with_state(server))
    }
}

async fn health(State(server): State<Arc<Server>>) -> Result<&'static str, Refusal> {
    server.pool.get().await?.simple_query("SELECT 1").await?;
    Ok("ok")
}

/// Counts and logs each request. No label names a user or a project, so the figures need no token.
async fn measure(State(server): State<Arc<Server>>, request: Request, next: Next) -> Response {
    let route = request.extensions().get::<MatchedPath>().map_or("other", MatchedPath::as_str).to_owned();
    let span = tracing::info_span!("request", route, user = tracing::field::Empty);
    let (started, response) = (Instant::now(), next.run(request).instrument(span.clone()).await);
    let (status, milliseconds) = (response.status().as_u16(), started.elapsed().as_millis() as u64);
    // Load balancers and Prometheus ask every few seconds.
    if route.starts_with("/v1/") || !response.status().is_success() {
        tracing::info!(parent: &span, status, milliseconds);
    }
    server.seconds.observe(started.elapsed().as_secs_f64());
    server.requests.get_or_create(&[("route", route), ("status", response.status().as_str().to_owned())]).inc();
    response
}
