//! The key of an encrypted store, and where it is kept.

use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use crate::{Error, Result, platform};

pub const KEY_VARIABLE: &str = "CLAUDE_MEM_KEY";
const KEY_FILE_VARIABLE: &str = "CLAUDE_MEM_KEY_FILE";
/// Says where the key is, and so that the store is encrypted. It holds no secret.
const KEEPER_FILE: &str = "encryption.json";
const KEYRING_SERVICE: &str = "claude-mem";

/// 256 random bits, used as they are: deriving a key from a passphrase would take longer than a whole hook.
#[derive(Clone, PartialEq, Eq)]
pub struct Key(pub(crate) [u8; 32]);

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Keeper {
    /// The user sets the variable, and we keep no copy.
    Environment,
    /// With the name of the entry.
    Keyring(String),
    File(PathBuf),
}

impl Key {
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
            (None, Some(path)) => Keeper::File(path.into()).key().map(Some),
            (None, None) => Ok(None),
        }
    }

    /// `None` if the store in `folder` is not said to be encrypted, and the environment has no key either.
    pub fn find(folder: &Path) -> Result<Option<Self>> {
        match Self::from_environment()? {
            Some(key) => Ok(Some(key)),
            None => Keeper::of(folder).map(|keeper| keeper.key()).transpose(),
        }
    }
}

impl Keeper {
    pub fn of(folder: &Path) -> Option<Self> {
        let said = fs::read(folder.join(KEEPER_FILE)).ok()?;
        Some(serde_json::from_slice(&said).unwrap_or(Self::Environment))
    }

    pub fn key(&self) -> Result<Key> {
        match self {
            Self::Environment => Err(Error::NoKey(format!("{KEY_VARIABLE} is not set"))),
            Self::Keyring(name) => {
                let kept = platform::secret(KEYRING_SERVICE, name);
                Key::parse(
                    &kept.map_err(|cause| Error::NoKey(format!("the keyring does not give it ({cause})")))?,
                    "the keyring",
                )
            }
            Self::File(path) => {
                let text = fs::File::open(path).and_then(|file| io::read_to_string(crate::import::decoded(file, None)));
                let text =
                    text.map_err(|cause| Error::NoKey(format!("{} cannot be read ({cause})", path.display())))?;
                Key::parse(&text, &path.display().to_string())
            }
        }
    }

    /// It is read back, since a store must never depend on a key that was not kept.
    pub fn keep(&self, key: &Key) -> Result<()> {
        match self {
            Self::Environment => return Ok(()),
            Self::Keyring(name) => keyring::Entry::new(KEYRING_SERVICE, name)
                .and_then(|entry| entry.set_password(&key.hex()))
                .map_err(|cause| Error::Invalid(format!("the system keyring cannot be used ({cause})")))?,
            Self::File(path) if path.exists() => {}
            Self::File(path) => write_whole(path, &format!("{}\n", key.hex())).map_err(Error::at(path))?,
        }
        match self.key() {
            Ok(kept) if kept == *key => Ok(()),
            _ => {
                Err(Error::Invalid(format!("{self} holds something other than this store's key; choose another place")))
            }
        }
    }

    pub(crate) fn note_in(&self, folder: &Path) -> Result<()> {
        let path = folder.join(KEEPER_FILE);
        let text = serde_json::to_string(self).map_err(io::Error::other);
        text.and_then(|text| write_whole(&path, &text)).map_err(Error::at(&path))
    }

    pub(crate) fn remove_from(folder: &Path) -> Result<()> {
        platform::remove_if_there(&folder.join(KEEPER_FILE)).map_err(Error::at(folder))
    }
}

impl std::fmt::Display for Keeper {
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
    path.parent().map(platform::create_private_folder).transpose()?;
    platform::fresh_private_file(&draft)?.write_all(text.as_bytes())?;
    platform::put_in_place(&draft, path)
}
