//! The proxy's own errors, in the API's form, so that SDKs raise their usual exceptions.

use axum::Json;
use axum::http::StatusCode;
use axum::response::{IntoResponse, Response};
use serde_json::json;

pub struct Refusal(pub StatusCode, pub String);

impl Refusal {
    pub fn invalid(message: impl Into<String>) -> Self {
        Self(StatusCode::BAD_REQUEST, message.into())
    }
}

/// The SDK's tool runner answers this by sending whole conversations, which memory needs.
pub fn no_threads() -> Response {
    let (message, code) = ("claude-mem proxy: send the whole conversation", "thread_unsupported_request");
    let error = json!({"type": "invalid_request_error", "message": message, "details": {"error_code": code}});
    (StatusCode::BAD_REQUEST, Json(json!({"type": "error", "error": error}))).into_response()
}

impl IntoResponse for Refusal {
    fn into_response(self) -> Response {
        let kind = match self.0 {
            StatusCode::BAD_REQUEST => "invalid_request_error",
            StatusCode::UNAUTHORIZED => "authentication_error",
            StatusCode::FORBIDDEN => "permission_error",
            StatusCode::PAYLOAD_TOO_LARGE => "request_too_large",
            _ => "api_error",
        };
        let error = json!({"type": kind, "message": format!("claude-mem proxy: {}", self.1)});
        (self.0, Json(json!({"type": "error", "error": error}))).into_response()
    }
}
