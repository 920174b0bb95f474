//! Where our files are.

use std::path::PathBuf;

use anyhow::{Context, Result};
use claude_mem_engine::{Options, settings_file};
use claude_mem_platform::files::{config_folder, path_in};
use etcetera::BaseStrategy;

pub const HOME_VARIABLE: &str = "CLAUDE_MEM_HOME";
pub const MODELS_VARIABLE: &str = "CLAUDE_MEM_MODELS";

#[derive(Debug, Clone)]
pub struct Home {
    pub data: PathBuf,
    pub config_file: PathBuf,
}

impl Home {
    /// Never `~/.claude-mem`, which belongs to an unrelated project of the same name.
    pub fn locate() -> Result<Self> {
        if let Some(folder) = path_in(HOME_VARIABLE) {
            return Ok(Self { config_file: folder.join(settings_file::NAME), data: folder });
        }
        let base = etcetera::base_strategy::choose_native_strategy().ok();
        let (base, configs) = base.zip(config_folder()).context("there is no home folder; set CLAUDE_MEM_HOME")?;
        Ok(Self {
            data: base.data_dir().join("claude-mem"),
            config_file: configs.join("claude-mem").join(settings_file::NAME),
        })
    }

    pub fn options(&self) -> Result<Options> {
        Ok(Options::new(self.data.clone(), settings_file::read(&self.config_file)?))
    }

    /// With a broken config.toml the defaults serve, and nothing is written: the user's own patterns of redaction are unknown.
    pub fn options_for_reading(&self) -> Options {
        self.options().unwrap_or_else(|error| Options {
            read_only: Some(format!("{error:#}")),
            ..Options::new(self.data.clone(), Default::default())
        })
    }

    /// It needs no readable settings.
    pub fn models(&self) -> PathBuf {
        claude_mem_engine::models_folder(&self.data)
    }

    pub fn is_temporary(&self) -> bool {
        [std::env::temp_dir(), "/tmp".into(), "/var/tmp".into(), "/dev/shm".into()]
            .iter()
            .any(|temporary| self.data.starts_with(temporary))
    }
}

/// Apart from the store, even with `CLAUDE_MEM_HOME`, so that a copy of that folder does not carry its key.
#[cfg(feature = "encryption")]
pub fn key_folder() -> Result<PathBuf> {
    Ok(config_folder().context("there is no home folder; use --key-file")?.join("claude-mem-keys"))
}
