use std::path::{self, PathBuf};

use anyhow::{Result, ensure};
use claude_mem_store::key::{KEY_VARIABLE, KeyLocation, StoreKey};
use claude_mem_store::replace::LockedStore;
use serde_json::json;

use crate::args::Common;
use crate::home::{self, Home};
use crate::output::{self, STRONG};
use crate::trouble;

#[derive(clap::Args)]
pub struct Args {
    /// Keep the key in this file, such as on a removable drive, and not in the system keyring
    #[arg(long, value_name = "FILE")]
    key_file: Option<PathBuf>,
    /// Put the key that CLAUDE_MEM_KEY holds in the system keyring
    #[arg(long, conflicts_with = "key_file")]
    keyring: bool,
}

pub fn encrypt(args: Args, common: &Common) -> Result<()> {
    let (home, key_file) = (Home::locate()?, args.key_file.map(path::absolute).transpose()?);
    let store = LockedStore::lock(&home.data)?;
    let (present, given) = (store.key()?, StoreKey::from_environment()?);
    let in_file =
        key_file.clone().filter(|path| path.exists()).map(|path| KeyLocation::File(path).key()).transpose()?;
    let known = present.clone().or(given.clone()).or(in_file);
    let key = known.clone().map_or_else(StoreKey::generate, Ok)?;
    let chosen = key_file.map(KeyLocation::File).or(args.keyring.then(|| KeyLocation::Keyring(key.name())));
    let earlier = KeyLocation::of(&home.data).filter(|_| present.is_some());
    let location = match chosen.or(earlier).or(given.map(|_| KeyLocation::Environment)) {
        Some(location) => location.keep(&key).map(|()| location)?,
        None => keep_somewhere(&key)?,
    };
    if known.is_none() && !common.json {
        // Before the work, so that no interruption keeps it from the user.
        output::note(
            "This is your key. It is shown only now; put it in a password manager. Without it, the memories and",
        );
        output::note("their backups are lost.");
        common.print((), || format!("{STRONG}{}{STRONG:#}", key.hex()))?;
    }
    store.encrypt(&key, &location)?;
    trouble::take(&home);
    let left = store.encrypt_set_aside(&key)?;

    if location == KeyLocation::Environment {
        output::note(format!(
            "We keep no copy of the key. Claude Code needs the same {KEY_VARIABLE} in its environment."
        ));
    }
    let result = json!({"encrypted": true, "key": known.is_none().then(|| key.hex()), "kept_in": location.to_string()});
    let state = if present.is_some() { "was encrypted already" } else { "is encrypted" };
    common.print(result, || format!("The store {state}. Its key is in {location}."))?;
    let left: Vec<String> = left.iter().map(|path| path.display().to_string()).collect();
    ensure!(
        left.is_empty(),
        "these are too damaged to encrypt, and still plain text; move or delete them: {}",
        left.join(", ")
    );
    Ok(())
}

fn keep_somewhere(key: &StoreKey) -> Result<KeyLocation> {
    let keyring = KeyLocation::Keyring(key.name());
    let Err(why) = keyring.keep(key) else { return Ok(keyring) };
    let file = KeyLocation::File(home::key_folder()?.join(key.name()).with_extension("key"));
    file.keep(key)?;
    output::warning(format!(
        "{why}, so the key goes in a file, which whoever has this disk can read. `claude-mem encrypt --key-file FILE` \
         copies it to a safer place; then delete {file}"
    ));
    Ok(file)
}

pub fn decrypt(common: &Common) -> Result<()> {
    let was_encrypted = LockedStore::lock(&Home::locate()?.data)?.decrypt()?;
    common.print(json!({"encrypted": false}), || match was_encrypted {
        true => "The store is decrypted. Its key stays where it was, since earlier backups need it.".into(),
        false => "The store was not encrypted.".into(),
    })
}
