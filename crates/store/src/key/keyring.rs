//! The system's keyring.

use crate::{Error, Result};

#[cfg(feature = "encryption")]
const SERVICE: &str = "claude-mem";

#[cfg(feature = "encryption")]
pub fn read(name: &str) -> Result<String> {
    // The usual way agrees on a cipher first, which takes 10 ms and hides nothing on a bus that only this user can read.
    #[cfg(target_os = "linux")]
    if let Ok(bus) = secret_service::blocking::SecretService::connect(secret_service::EncryptionType::Plain)
        && let Ok(found) = bus.search_items([("service", SERVICE), ("username", name)].into())
        && let Some(Ok(secret)) = found.unlocked.first().map(|item| item.get_secret())
    {
        return Ok(String::from_utf8_lossy(&secret).into_owned());
    }
    keyring::Entry::new(SERVICE, name)
        .and_then(|entry| entry.get_password())
        .map_err(|cause| Error::NoKey(format!("the keyring does not give it ({cause})")))
}

#[cfg(feature = "encryption")]
pub fn write(name: &str, secret: &str) -> Result<()> {
    keyring::Entry::new(SERVICE, name)
        .and_then(|entry| entry.set_password(secret))
        .map_err(|cause| Error::Keyring(cause.to_string()))
}

#[cfg(not(feature = "encryption"))]
pub fn read(_name: &str) -> Result<String> {
    Err(Error::NoEncryption)
}

#[cfg(not(feature = "encryption"))]
pub fn write(_name: &str, _secret: &str) -> Result<()> {
    Err(Error::NoEncryption)
}
