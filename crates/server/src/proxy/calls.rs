//! The HTTP API for programs: the engine's calls under `/memories/`, and their OpenAPI description.

use axum::Json;
use axum::body::Body;
use axum::http::{Method, StatusCode};
use axum::response::{IntoResponse, Response};
use claude_mem_core::memory::Scope;
use claude_mem_engine::AnyError;
use claude_mem_engine::programs::{self, Call, Users, Visitor};
use schemars::generate::SchemaSettings;
use schemars::{JsonSchema, SchemaGenerator};
use serde::Serialize;
use serde_json::{Map, Value, json};

use super::address::Address;
use super::{Proxy, whole};

pub const PREFIX: &str = "/memories/";
const DESCRIPTION: &str = "openapi.json";
const OWNERS: [(&str, &str); 3] = [
    ("project", "The proxy's own project if it is not given."),
    ("user", "Whose memories these are. Without it they are the store's owner's."),
    ("role", "A role sees its own memories, and those with no role."),
];

/// Why a call failed.
#[derive(Serialize, JsonSchema)]
pub struct Problem {
    /// `invalid_request_error`, `not_found_error`, `overloaded_error` (try again) or `api_error`. A request that never
    /// reaches a call may get another of the Claude API's types.
    r#type: &'static str,
    /// The cause, and a next step.
    message: String,
    #[serde(skip)]
    status: StatusCode,
}

impl Problem {
    pub fn new(code: &str, message: impl Into<String>) -> Self {
        let (status, r#type) = match code {
            "invalid" => (StatusCode::BAD_REQUEST, "invalid_request_error"),
            "not_found" => (StatusCode::NOT_FOUND, "not_found_error"),
            "busy" => (StatusCode::SERVICE_UNAVAILABLE, "overloaded_error"),
            _ => (StatusCode::INTERNAL_SERVER_ERROR, "api_error"),
        };
        Self { r#type, message: message.into(), status }
    }
}

impl From<AnyError> for Problem {
    fn from(error: AnyError) -> Self {
        Self::new(error.root_cause().code(), error.to_string())
    }
}

impl IntoResponse for Problem {
    fn into_response(self) -> Response {
        (self.status, Json(json!({"type": "error", "error": self}))).into_response()
    }
}

impl Proxy {
    pub(super) async fn answer_call(&self, method: &Method, name: &str, address: Address, body: Body) -> Response {
        match (method, name) {
            (&Method::GET, DESCRIPTION) => Json(description()).into_response(),
            (&Method::POST, _) => match whole(body).await {
                Ok(bytes) => self.call(name, address, &bytes).await.map(Json).into_response(),
                Err(refusal) => refusal.into_response(),
            },
            _ => Problem::new("not_found", format!("each call is a POST; {PREFIX}{DESCRIPTION} lists them"))
                .into_response(),
        }
    }

    async fn call(&self, name: &str, address: Address, body: &[u8]) -> Result<Value, Problem> {
        let invalid = |message: String| Problem::new("invalid", message);
        let mut arguments: Map<String, Value> = serde_json::from_slice(if body.is_empty() { b"{}" } else { body })
            .map_err(|error| {
                invalid(format!("the body must be a JSON object; see line {}, column {}", error.line(), error.column()))
            })?;
        // Whatever is unclear is refused: read as "no user", it would put one person's words in another's memory.
        let mut name_of = |field: &str, addressed: Option<String>| match (arguments.remove(field), addressed) {
            (None, addressed) => Ok(addressed),
            (Some(Value::String(name)), addressed) if addressed.as_ref().is_none_or(|other| *other == name) => {
                Ok(Some(name))
            }
            (Some(Value::String(_)), _) => {
                Err(invalid(format!("the body and the URL or a header differ in the {field}; name it once")))
            }
            (Some(_), _) => Err(invalid(format!("`{field}` must be a string"))),
        };
        let own = &self.config.scope;
        let scope = Scope {
            project: name_of("project", address.project)?.unwrap_or_else(|| own.project.clone()),
            user: name_of("user", address.user)?.or_else(|| own.user.clone()),
            role: name_of("role", address.role)?.or_else(|| own.role.clone()),
        };
        if self.config.takes_user_from_metadata && scope.user.is_none() && name != Users::NAME {
            return Err(invalid("this proxy serves several users; name one in `user`".into()));
        }
        self.memory.call(scope, name.to_owned(), arguments.into()).await
    }
}

struct Description {
    paths: Map<String, Value>,
    requests: SchemaGenerator,
    answers: SchemaGenerator,
}

impl Visitor for Description {
    fn visit<C: Call>(&mut self) {
        let content = |schema: Value| json!({"application/json": {"schema": schema}});
        let mut request = C::json_schema(&mut self.requests).to_value();
        for (field, description) in OWNERS {
            request["properties"][field] = json!({"type": "string", "minLength": 1, "description": description});
        }
        let failure = json!({"type": "object", "required": ["error"], "properties": {"error": self.answers.subschema_for::<Problem>()}});
        let operation = json!({
            "operationId": C::NAME,
            "description": request["description"],
            "requestBody": {"required": true, "content": content(request.clone())},
            "responses": {
                "200": {"description": "It was done.", "content": content(self.answers.subschema_for::<C::Answer>().into())},
                "default": {"description": "It failed.", "content": content(failure)},
            },
        });
        self.paths.insert(format!("/{}", C::NAME), json!({"post": operation}));
    }
}

fn description() -> Value {
    let settings =
        SchemaSettings::draft2020_12().with(|settings| settings.definitions_path = "/components/schemas".into());
    let (requests, answers) = (settings.clone().into_generator(), settings.for_serialize().into_generator());
    let mut description = Description { paths: Map::new(), requests, answers };
    programs::visit_all(&mut description);
    let mut schemas = description.requests.take_definitions(true);
    schemas.extend(description.answers.take_definitions(true));
    json!({
        "openapi": "3.1.0",
        "info": {"title": "claude-mem", "version": env!("CARGO_PKG_VERSION"), "description": "The token is part of the base URL."},
        "servers": [{"url": ".", "description": "The URL that `claude-mem proxy` prints, and then /memories"}],
        "paths": description.paths,
        "components": {"schemas": schemas},
    })
}
