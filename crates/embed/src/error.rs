use std::io;
use std::path::{Path, PathBuf};

/// Why the model could not be installed or used.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("the embedding model is not in {0}; run `claude-mem setup --model-only`")]
    Missing(PathBuf),
    #[error("the model file {0} is damaged; run `claude-mem setup --model-only` to replace it")]
    Damaged(PathBuf),
    #[error(
        "could not download {url}: {cause}. Run the command again to resume, set HF_ENDPOINT to a mirror, \
         or give a folder that holds the model with --model-from"
    )]
    Download { url: String, cause: String },
    #[error("{origin} is not the expected file: its checksum differs. Try again, or use another source")]
    Checksum { origin: String },
    #[error("cannot use {path}: {cause}")]
    Io { path: PathBuf, cause: io::Error },
}

impl Error {
    pub(crate) fn at(path: &Path) -> impl Fn(io::Error) -> Self {
        move |cause| Self::Io { path: path.to_owned(), cause }
    }

    pub(crate) fn damaged<Cause>(path: &Path) -> impl Fn(Cause) -> Self {
        move |_| Self::Damaged(path.to_owned())
    }
}
