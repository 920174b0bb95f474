//! Whose memory a request asks for, in its path and its headers.

use axum::http::{HeaderMap, StatusCode};
use claude_mem_core::memory::{MAX_NAME_BYTES, is_valid_name};
use claude_mem_engine::llm::SUBSCRIPTION_TOKEN;
use percent_encoding::percent_decode_str;

use super::refusal::Refusal;

/// Every header of ours starts with this, and none is forwarded.
pub const OWN_HEADER: &str = "x-claude-mem";

#[derive(Debug, Default, PartialEq)]
pub struct Address {
    pub project: Option<String>,
    pub user: Option<String>,
    pub role: Option<String>,
    pub is_off: bool,
}

impl Address {
    /// `path` is what follows the token. Returns the rest of it, which is the API's own.
    ///
    /// Whatever is unclear is refused: read as "no user", it would put one person's words in another's memory.
    pub fn read<'a>(mut path: &'a str, headers: &HeaderMap) -> Result<(Self, &'a str), Refusal> {
        let mut address = Self::default();
        while let Some((field, rest)) = path.trim_start_matches('/').split_once('/')
            && let Some(place) = address.field(field)
        {
            let (name, rest) = rest.split_at(rest.find('/').unwrap_or(rest.len()));
            if place.replace(checked(field, &percent_decode_str(name).collect::<Vec<_>>())?).is_some() {
                return Err(Refusal::invalid(format!(
                    "the base URL names the {field} twice; percent-encode each name"
                )));
            }
            path = rest;
        }
        // Clients collapse the slashes around an empty name, which leaves the API's version in its place.
        if [&address.project, &address.user, &address.role].into_iter().flatten().any(|name| name == "v1")
            && !path.contains("/v1/")
        {
            return Err(Refusal::invalid("a name in the base URL is empty"));
        }
        for header in headers.keys().map(|header| header.as_str()).filter(|header| header.starts_with(OWN_HEADER)) {
            let mut values = headers.get_all(header).iter().map(|value| value.as_bytes());
            let (Some(value), None) = (values.next(), values.next()) else {
                return Err(Refusal::invalid(format!("the header {header} is given twice; give it once")));
            };
            let field = header[OWN_HEADER.len()..].trim_start_matches('-');
            match (field, address.field(field)) {
                (_, Some(place)) => *place = Some(checked(field, value)?),
                ("", _) if value.eq_ignore_ascii_case(b"off") => address.is_off = true,
                ("", _) if value.eq_ignore_ascii_case(b"on") => {}
                _ => {
                    return Err(Refusal::invalid(format!(
                        "the header {header} is not understood; there are {OWN_HEADER}-project, {OWN_HEADER}-user, \
                         {OWN_HEADER}-role, and \"{OWN_HEADER}: off\""
                    )));
                }
            }
        }
        // A base URL that ends in a slash doubles it in some clients.
        Ok((address, path.strip_prefix('/').filter(|rest| rest.starts_with('/')).unwrap_or(path)))
    }

    fn field(&mut self, name: &str) -> Option<&mut Option<String>> {
        match name {
            "project" => Some(&mut self.project),
            "user" => Some(&mut self.user),
            "role" => Some(&mut self.role),
            _ => None,
        }
    }
}

pub fn checked(field: &str, name: &[u8]) -> Result<String, Refusal> {
    match str::from_utf8(name) {
        Ok(name) if is_valid_name(name) => Ok(name.to_owned()),
        _ => Err(Refusal::invalid(format!("the {field} must be a name of 1 to {MAX_NAME_BYTES} bytes of UTF-8"))),
    }
}

pub fn refuse_subscriptions(headers: &HeaderMap) -> Result<(), Refusal> {
    let holds = |header, part| {
        headers.get_all(header).iter().any(|value| value.to_str().is_ok_and(|value| value.contains(part)))
    };
    // The SDKs send an API key as a bearer token too.
    let has_key = headers.contains_key("x-api-key") || holds("authorization", "sk-ant-api");
    let is_login = holds("anthropic-beta", "oauth-") && !has_key;
    if is_login || holds("authorization", SUBSCRIPTION_TOKEN) || holds("x-api-key", SUBSCRIPTION_TOKEN) {
        let advice = "this is for API keys, not subscription logins; in Claude Code, use `claude-mem setup` instead";
        return Err(Refusal(StatusCode::FORBIDDEN, advice.into()));
    }
    Ok(())
}
