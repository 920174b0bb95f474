//! Builds every HTTP client. All use rustls with aws-lc, and trust the certificates that the system trusts.
//!
//! Hooks and the library use the blocking client, which needs no runtime. Only the proxy needs an asynchronous one: it
//! holds hundreds of streams, and must drop one as soon as its caller hangs up.

use std::net::IpAddr;
use std::time::Duration;

use ureq::Proxy;
use ureq::config::ConfigBuilder;
use ureq::http::Uri;
use ureq::tls::{RootCerts, TlsConfig};
use ureq::typestate::AgentScope;

/// The statuses after which the official SDKs send the same request again.
pub fn is_retried(status: u16) -> bool {
    matches!(status, 408 | 409 | 429 | 500..)
}

/// For JSON APIs. `timeout` covers a whole call, and an error status is an answer like any other.
pub fn api_client(url: &str, connect_timeout: Duration, timeout: Duration) -> ureq::Agent {
    let config = blocking(url, connect_timeout).http_status_as_error(false).timeout_global(Some(timeout));
    // A redirect would carry the key and the conversation to another host.
    config.max_redirects(0).build().into()
}

/// For large public files. It follows redirects.
pub fn download_client(
    url: &str,
    connect_timeout: Duration,
    response_timeout: Duration,
    body_timeout: Duration,
) -> ureq::Agent {
    let config = blocking(url, connect_timeout).timeout_recv_response(Some(response_timeout));
    config.timeout_recv_body(Some(body_timeout)).build().into()
}

/// For an error: the proxy through which `url` is reached, if there is one.
pub fn route(url: &str) -> String {
    proxy_for(url).map(|proxy| format!(", through the proxy {}:{}", proxy.host(), proxy.port())).unwrap_or_default()
}

/// As curl chooses it: ureq's own choice puts `all_proxy` first, and sends even loopback through it.
fn proxy_for(url: &str) -> Option<Proxy> {
    let target: Uri = url.parse().ok()?;
    let own = format!("{}_proxy", target.scheme_str()?);
    let names = [own.clone(), own.to_uppercase(), "all_proxy".into(), "ALL_PROXY".into()];
    let is_exempt = is_loopback(target.host()?) || Proxy::try_from_env()?.is_no_proxy(&target);
    names.iter().filter(|_| !is_exempt).find_map(|name| Proxy::new(&std::env::var(name).ok()?).ok())
}

fn is_loopback(host: &str) -> bool {
    host == "localhost" || host.trim_matches(['[', ']']).parse().is_ok_and(|address: IpAddr| address.is_loopback())
}

fn blocking(url: &str, connect_timeout: Duration) -> ConfigBuilder<AgentScope> {
    ureq::Agent::config_builder()
        .proxy(proxy_for(url))
        .tls_config(TlsConfig::builder().root_certs(RootCerts::PlatformVerifier).build())
        .timeout_connect(Some(connect_timeout))
}

/// For relaying to `upstream`. A redirect is left to the caller, since it would carry the key to another host.
#[cfg(feature = "async-http")]
pub fn relay_client(upstream: &reqwest::Url, connect_timeout: Duration) -> reqwest::Result<reqwest::Client> {
    let client = reqwest::Client::builder().redirect(reqwest::redirect::Policy::none());
    let is_local = upstream.host_str().is_some_and(is_loopback);
    if is_local { client.no_proxy() } else { client }.connect_timeout(connect_timeout).build()
}
