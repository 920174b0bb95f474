//! Builds every HTTP client. All use rustls with aws-lc, and trust the certificates that the system trusts.
//!
//! Hooks and the library use the blocking client, which needs no runtime. Only the proxy needs an asynchronous one: it
//! holds hundreds of streams, and must drop one as soon as its caller hangs up.

use std::time::Duration;

use ureq::config::ConfigBuilder;
use ureq::tls::{RootCerts, TlsConfig};
use ureq::typestate::AgentScope;

/// The statuses after which the official SDKs send the same request again.
pub fn is_retried(status: u16) -> bool {
    matches!(status, 408 | 409 | 429 | 500..)
}

/// For JSON APIs. `timeout` covers a whole call, and an error status is an answer like any other.
pub fn api_client(connect_timeout: Duration, timeout: Duration) -> ureq::Agent {
    let config = blocking(connect_timeout).http_status_as_error(false).timeout_global(Some(timeout));
    // A redirect would carry the key and the conversation to another host.
    config.max_redirects(0).build().into()
}

/// For large public files. It follows redirects.
pub fn download_client(connect_timeout: Duration, response_timeout: Duration, body_timeout: Duration) -> ureq::Agent {
    let config = blocking(connect_timeout).timeout_recv_response(Some(response_timeout));
    config.timeout_recv_body(Some(body_timeout)).build().into()
}

fn blocking(connect_timeout: Duration) -> ConfigBuilder<AgentScope> {
    ureq::Agent::config_builder()
        .tls_config(TlsConfig::builder().root_certs(RootCerts::PlatformVerifier).build())
        .timeout_connect(Some(connect_timeout))
}

/// For relaying to `upstream`. A redirect is left to the caller, since it would carry the key to another host.
#[cfg(feature = "async-http")]
pub fn relay_client(upstream: &reqwest::Url, connect_timeout: Duration) -> reqwest::Result<reqwest::Client> {
    let client = reqwest::Client::builder().redirect(reqwest::redirect::Policy::none());
    let is_local = matches!(upstream.host_str(), Some("localhost" | "127.0.0.1" | "[::1]"));
    if is_local { client.no_proxy() } else { client }.connect_timeout(connect_timeout).build()
}
