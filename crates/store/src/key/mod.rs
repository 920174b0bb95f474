//! The key of an encrypted store, and where it is kept.

mod keyring;

use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use claude_mem_platform::files;
use claude_mem_platform::text::decoded;
use serde::{Deserialize, Serialize};

use crate::{Error, Result};

pub const KEY_VARIABLE: &str = "CLAUDE_MEM_KEY";
const KEY_FILE_VARIABLE: &str = "CLAUDE_MEM_KEY_FILE";
/// Says where the key is, and so that the store is encrypted. It holds no secret.
const LOCATION_FILE: &str = "encryption.json";

/// 256 random bits, used as they are: deriving a key from a passphrase would take longer than a whole hook.
#[derive(Clone, PartialEq, Eq)]
pub struct StoreKey(pub(crate) [u8; 32]);

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum KeyLocation {
    /// The user sets the variable, and we keep no copy.
    Environment,
    /// With the name of the entry.
    Keyring(String),
    File(PathBuf),
}

impl StoreKey {
    pub fn generate() -> Result<Self> {
        let mut bytes = [0; 32];
        getrandom::fill(&mut bytes)
            .map_err(|cause| Error::NoKey(format!("the system gives no random numbers ({cause})")))?;
        Ok(Self(bytes))
    }

    pub fn hex(&self) -> String {
        hex::encode(self.0)
    }

    /// Tells keys apart, and reveals nothing of them.
    pub fn name(&self) -> String {
        format!("store-{}", claude_mem_core::id::derive(&["name of a key", &self.hex()]))
    }

    fn parse(text: &str, place: &str) -> Result<Self> {
        let mut bytes = [0; 32];
        hex::decode_to_slice(text.trim(), &mut bytes)
            .map_err(|_| Error::NoKey(format!("{place} does not hold 64 hex digits")))?;
        Ok(Self(bytes))
    }

    pub fn from_environment() -> Result<Option<Self>> {
        let set = |name| std::env::var_os(name).filter(|value| !value.is_empty());
        match (set(KEY_VARIABLE), set(KEY_FILE_VARIABLE)) {
            (Some(key), _) => Self::parse(&key.to_string_lossy(), KEY_VARIABLE).map(Some),
            (None, Some(path)) => KeyLocation::File(path.into()).key().map(Some),
            (None, None) => Ok(None),
        }
    }

    /// `None` if the store in `folder` is not said to be encrypted, and the environment has no key either.
    pub fn find(folder: &Path) -> Result<Option<Self>> {
        match Self::from_environment()? {
            Some(key) => Ok(Some(key)),
            None => KeyLocation::of(folder).map(|location| location.key()).transpose(),
        }
    }
}

impl KeyLocation {
    pub fn of(folder: &Path) -> Option<Self> {
        let said = fs::read(folder.join(LOCATION_FILE)).ok()?;
        Some(serde_json::from_slice(&said).unwrap_or(Self::Environment))
    }

    pub fn key(&self) -> Result<StoreKey> {
        match self {
            Self::Environment => Err(Error::NoKey(format!("{KEY_VARIABLE} is not set"))),
            Self::Keyring(name) => StoreKey::parse(&keyring::read(name)?, "the keyring"),
            Self::File(path) => {
                let text = fs::File::open(path).and_then(|file| io::read_to_string(decoded(file, None)));
                let text =
                    text.map_err(|cause| Error::NoKey(format!("{} cannot be read ({cause})", path.display())))?;
                StoreKey::parse(&text, &path.display().to_string())
            }
        }
    }

    /// It is read back, since a store must never depend on a key that was not kept.
    pub fn keep(&self, key: &StoreKey) -> Result<()> {
        match self {
            Self::Environment => return Ok(()),
            Self::Keyring(name) => keyring::write(name, &key.hex())?,
            Self::File(path) if path.exists() => {}
            Self::File(path) => write_whole(path, &format!("{}\n", key.hex())).map_err(Error::at(path))?,
        }
        match self.key() {
            Ok(kept) if kept == *key => Ok(()),
            _ => Err(Error::KeyNotKept(self.to_string())),
        }
    }

    pub(crate) fn save_in(&self, folder: &Path) -> Result<()> {
        let path = folder.join(LOCATION_FILE);
        let text = serde_json::to_string(self).map_err(io::Error::other);
        text.and_then(|text| write_whole(&path, &text)).map_err(Error::at(&path))
    }

    pub(crate) fn remove_from(folder: &Path) -> Result<()> {
        files::remove_if_there(&folder.join(LOCATION_FILE)).map_err(Error::at(folder))
    }
}

impl std::fmt::Display for KeyLocation {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        match self {
            Self::Environment => formatter.write_str(KEY_VARIABLE),
            Self::Keyring(_) => formatter.write_str("the system keyring"),
            Self::File(path) => path.display().fmt(formatter),
        }
    }
}

fn write_whole(path: &Path, text: &str) -> io::Result<()> {
    let draft = path.with_added_extension("new");
    path.parent().map(files::create_private_folder).transpose()?;
    files::fresh_private_file(&draft)?.write_all(text.as_bytes())?;
    files::put_in_place(&draft, path)
}
