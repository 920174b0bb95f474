//! Why a call was not carried out.

use axum::Json;
use axum::http::StatusCode;
use axum::http::header::{RETRY_AFTER, WWW_AUTHENTICATE};
use axum::response::{IntoResponse, Response};
use claude_mem_core::team::Problem;

pub type Result<T> = std::result::Result<T, Refusal>;

#[derive(Debug)]
pub struct Refusal(pub StatusCode, pub String);

impl Refusal {
    pub fn invalid(message: impl Into<String>) -> Self {
        Self(StatusCode::BAD_REQUEST, message.into())
    }

    pub fn forbidden(message: impl Into<String>) -> Self {
        Self(StatusCode::FORBIDDEN, message.into())
    }

    pub fn not_found(what: &str) -> Self {
        Self(
            StatusCode::NOT_FOUND,
            format!("there is no such {what}, or you may not see it; check the name, or ask an admin"),
        )
    }

    /// For an admin of the team, who sees every project.
    pub fn no_project_yet() -> Self {
        Self(
            StatusCode::NOT_FOUND,
            "there is no such project; check the name, or add it with `claude-mem team project add`".into(),
        )
    }

    pub fn conflict(message: impl Into<String>) -> Self {
        Self(StatusCode::CONFLICT, message.into())
    }

    fn unavailable(cause: &str) -> Self {
        tracing::error!(cause, "the database failed");
        Self(StatusCode::SERVICE_UNAVAILABLE, "the server's database is not answering; try again later".into())
    }
}

impl From<tokio_postgres::Error> for Refusal {
    fn from(error: tokio_postgres::Error) -> Self {
        // Its details can quote a row.
        match error.as_db_error() {
            Some(cause) if cause.code().code().starts_with("22") => {
                Self::invalid("a text holds a NUL, or a value is out of range; take it out")
            }
            Some(cause) => Self::unavailable(cause.message()),
            None => Self::unavailable(&error.to_string()),
        }
    }
}

impl From<deadpool_postgres::PoolError> for Refusal {
    fn from(error: deadpool_postgres::PoolError) -> Self {
        Self::unavailable(&error.to_string())
    }
}

impl IntoResponse for Refusal {
    fn into_response(self) -> Response {
        let (code, header) = match self.0 {
            StatusCode::UNAUTHORIZED => ("unauthorised", Some((WWW_AUTHENTICATE, "Bearer"))),
            StatusCode::FORBIDDEN => ("forbidden", None),
            StatusCode::NOT_FOUND => ("not_found", None),
            StatusCode::CONFLICT => ("conflict", None),
            StatusCode::PAYLOAD_TOO_LARGE => ("too_large", None),
            StatusCode::TOO_MANY_REQUESTS => ("too_fast", Some((RETRY_AFTER, "1"))),
            StatusCode::SERVICE_UNAVAILABLE => ("unavailable", Some((RETRY_AFTER, "5"))),
            _ => ("invalid", None),
        };
        (self.0, header.map(|header| [header]), Json(Problem { code: code.into(), message: self.1 })).into_response()
    }
}
