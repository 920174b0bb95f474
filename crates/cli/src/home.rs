//! Where our files and Claude Code's are.

use std::path::{self, PathBuf};

use anyhow::{Context, Result};
use claude_mem_engine::{Options, settings_file};
use etcetera::BaseStrategy;

pub const HOME_VARIABLE: &str = "CLAUDE_MEM_HOME";
pub const CLAUDE_VARIABLE: &str = "CLAUDE_CONFIG_DIR";

#[derive(Debug, Clone)]
pub struct Home {
    pub data: PathBuf,
    pub config_file: PathBuf,
}

impl Home {
    /// Never `~/.claude-mem`, which belongs to an unrelated project of the same name.
    pub fn locate() -> Result<Self> {
        if let Some(folder) = folder_in(HOME_VARIABLE) {
            return Ok(Self { config_file: folder.join(settings_file::NAME), data: folder });
        }
        let base = etcetera::base_strategy::choose_native_strategy()
            .context("there is no home folder; set CLAUDE_MEM_HOME")?;
        Ok(Self {
            data: base.data_dir().join("claude-mem"),
            config_file: configuration(&base).join("claude-mem").join(settings_file::NAME),
        })
    }

    pub fn options(&self) -> Result<Options> {
        Ok(Options::new(self.data.clone(), settings_file::read(&self.config_file)?))
    }

    /// It needs no readable settings.
    pub fn models(&self) -> PathBuf {
        Options::new(self.data.clone(), Default::default()).embedder.folder().to_owned()
    }

    pub fn is_temporary(&self) -> bool {
        [std::env::temp_dir(), "/tmp".into(), "/var/tmp".into(), "/dev/shm".into()]
            .iter()
            .any(|temporary| self.data.starts_with(temporary))
    }
}

/// On macOS the configuration folder is for property lists only.
pub fn configuration(base: &impl BaseStrategy) -> PathBuf {
    if cfg!(target_os = "macos") { base.data_dir() } else { base.config_dir() }
}

/// Apart from the store, even with `CLAUDE_MEM_HOME`, so that a copy of that folder does not carry its key.
pub fn key_folder() -> Result<PathBuf> {
    let base = etcetera::base_strategy::choose_native_strategy().context("there is no home folder; use --key-file")?;
    Ok(configuration(&base).join("claude-mem-keys"))
}

pub fn claude_folder() -> Result<PathBuf> {
    match folder_in(CLAUDE_VARIABLE) {
        Some(folder) => Ok(folder),
        None => Ok(etcetera::home_dir().context("there is no home folder; set CLAUDE_CONFIG_DIR")?.join(".claude")),
    }
}

pub fn has_claude_code() -> bool {
    folder_in(CLAUDE_VARIABLE).is_some()
        || claude_folder().is_ok_and(|folder| folder.is_dir())
        || which::which("claude").is_ok()
}

pub fn folder_in(variable: &str) -> Option<PathBuf> {
    path::absolute(std::env::var_os(variable)?).ok()
}
