//! Every route under `/v1`, and their description, made from one list.

use std::sync::Arc;

use axum::body::Bytes;
use axum::extract::rejection::BytesRejection;
use axum::extract::{DefaultBodyLimit, State};
use axum::routing::post;
use axum::{Extension, Json, Router};
use claude_mem_core::team::{Call, Problem, documents, notes, people};
use schemars::SchemaGenerator;
use schemars::generate::SchemaSettings;
use serde_json::{Map, Value, json};

use super::Server;
use super::refusal::{Refusal, Result};
use super::session::{Session, User};

const MAX_BODY_BYTES: usize = 16 << 20;

pub trait Handle: Call<Answer: Send> + Send + 'static {
    fn handle(self, session: &Session) -> impl Future<Output = Result<Self::Answer>> + Send;
}

struct Routes {
    router: Router<Arc<Server>>,
    paths: Map<String, Value>,
    schemas: SchemaGenerator,
}

pub fn all() -> (Router<Arc<Server>>, Value) {
    let settings =
        SchemaSettings::draft2020_12().with(|settings| settings.definitions_path = "/components/schemas".into());
    let Routes { router, paths, mut schemas } =
        Routes { router: Router::new(), paths: Map::new(), schemas: settings.into_generator() }
            .with::<people::WhoAmI>()
            .with::<people::AddUser>()
            .with::<people::ListUsers>()
            .with::<people::RemoveUser>()
            .with::<people::AddToken>()
            .with::<people::ListTokens>()
            .with::<people::RevokeToken>()
            .with::<people::AddProject>()
            .with::<people::RemoveProject>()
            .with::<people::SetMember>()
            .with::<people::ListMembers>()
            .with::<people::ReadAudit>()
            .with::<notes::ListChanges>()
            .with::<notes::PutNote>()
            .with::<notes::AcceptNote>()
            .with::<notes::RemoveNote>()
            .with::<documents::PutDocument>()
            .with::<documents::ListDocuments>()
            .with::<documents::Search>();
    let description = json!({
        "openapi": "3.1.0",
        "info": {"title": "claude-mem team server", "version": env!("CARGO_PKG_VERSION")},
        "security": [{"token": []}],
        "paths": paths,
        "components": {"securitySchemes": {"token": {"type": "http", "scheme": "bearer"}}, "schemas": schemas.take_definitions(true)},
    });
    let router = router.route("/v1/{*unknown}", axum::routing::any(|| async { Refusal::not_found("route") }));
    (router.layer(DefaultBodyLimit::max(MAX_BODY_BYTES)), description)
}

impl Routes {
    fn with<C: Handle>(mut self) -> Self {
        let content = |schema| json!({"application/json": {"schema": schema}});
        let operation = json!({
            "operationId": C::schema_name(),
            "description": C::json_schema(&mut self.schemas).get("description"),
            "requestBody": {"required": true, "content": content(self.schemas.subschema_for::<C>())},
            "responses": {
                "200": {"description": "It was done.", "content": content(self.schemas.subschema_for::<C::Answer>())},
                "default": {"description": "It was refused.", "content": content(self.schemas.subschema_for::<Problem>())},
            },
        });
        self.paths.insert(C::PATH.into(), json!({"post": operation}));
        Self { router: self.router.route(C::PATH, post(answer::<C>)), ..self }
    }
}

async fn answer<C: Handle>(
    State(server): State<Arc<Server>>,
    Extension(user): Extension<User>,
    body: std::result::Result<Bytes, BytesRejection>,
) -> Result<Json<C::Answer>> {
    let body = body.map_err(|cause| {
        Refusal(cause.status(), format!("the request broke off, or is over {} MB; split it", MAX_BODY_BYTES >> 20))
    })?;
    let call: C = serde_json::from_slice(if body.is_empty() { b"{}" } else { &body })
        .map_err(|error| Refusal::invalid(format!("the request is not as /openapi.json describes it: {error}")))?;
    let mut client = server.pool.get().await?;
    let session = Session::begin(&server, &mut client, user).await?;
    let answer = call.handle(&session).await?;
    session.transaction.commit().await?;
    Ok(Json(answer))
}
