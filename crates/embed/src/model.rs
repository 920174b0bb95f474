//! The facts of the one supported model. They come from its `config.json`, and hold because the files are pinned.

use std::fs::File;
use std::path::{Path, PathBuf};

use etcetera::BaseStrategy;
use memmap2::Mmap;

use crate::Error;

/// The model's name on the Hugging Face hub.
pub const NAME: &str = "ibm-granite/granite-embedding-97m-multilingual-r2";
/// The commit that has the files which we expect.
pub const REVISION: &str = "835ad14087e140460703cf0fae09f97d469d65c2";
/// Tells this model's vectors from any other's: a short name and the start of the weights' checksum.
pub const FINGERPRINT: &str = "granite-97m-r2:f3ea88b2";
/// The length of a vector.
pub const DIMENSION: usize = 384;

pub const LAYERS: usize = 12;
pub const HEAD_WIDTH: usize = 32;
pub const MLP_WIDTH: usize = 1536;
/// Every third layer attends to the whole text; the others to `LOCAL_REACH` tokens on each side.
pub const GLOBAL_EVERY: usize = 3;
pub const LOCAL_REACH: usize = 64;
pub const GLOBAL_ROPE_THETA: f32 = 150_000.0;
pub const LOCAL_ROPE_THETA: f32 = 160_000.0;
pub const NORM_EPSILON: f32 = 1e-5;
pub const START_TOKEN: u32 = 179_934;
pub const END_TOKEN: u32 = 179_938;

/// A file as its makers publish it.
pub struct Published {
    pub name: &'static str,
    pub bytes: u64,
    pub sha256: &'static str,
}

pub const TENSORS: Published = Published {
    name: "model.safetensors",
    bytes: 194_889_568,
    sha256: "f3ea88b230492811046145513710e76b4cc8c2ad49e8708da0e7247e548903be",
};

pub const TOKENIZER: Published = Published {
    name: "tokenizer.json",
    bytes: 25_301_672,
    sha256: "4f2842d568e2724370aec203652a42ac783c7937f8347a1a2cc7506d71f1582f",
};

/// Where models live: `CLAUDE_MEM_MODELS`, else the platform's cache folder.
pub fn default_folder() -> Option<PathBuf> {
    let chosen = std::env::var_os("CLAUDE_MEM_MODELS").filter(|folder| !folder.is_empty());
    let cache = || etcetera::base_strategy::choose_native_strategy().ok().map(|base| base.cache_dir());
    chosen.map(PathBuf::from).or_else(|| Some(cache()?.join("claude-mem").join("models")))
}

/// The model's folder.
pub struct Files {
    pub folder: PathBuf,
}

pub const LAYER_FILE: &str = "layers-v2.bin";
pub const TOKEN_FILE: &str = "tokens-v2.bin";
pub const VOCABULARY_FILE: &str = "vocabulary-v1.fst";
pub const MERGES_FILE: &str = "merges-v1.fst";
pub const SPLITTER_FILE: &str = "splitter-v1.dfa";
pub const PREPARED: [&str; 5] = [LAYER_FILE, TOKEN_FILE, VOCABULARY_FILE, MERGES_FILE, SPLITTER_FILE];
/// Written last; it lists the size and checksum of every other file.
pub const MANIFEST_FILE: &str = "manifest-v2.json";
/// The first layout kept the published files too.
pub const FIRST_MANIFEST_FILE: &str = "manifest-v1.json";
pub const FIRST_LAYER_FILE: &str = "layers-v1.bin";

impl Files {
    pub fn under(models: &Path) -> Self {
        Self { folder: models.join("granite-embedding-97m-multilingual-r2") }
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.folder.join(name)
    }

    pub fn map(&self, name: &str) -> Result<Mmap, Error> {
        let path = self.path(name);
        let file = File::open(&path).map_err(Error::at(&path))?;
        // SAFETY: these files are only ever replaced by renaming, never changed in place.
        unsafe { Mmap::map(&file) }.map_err(Error::at(&path))
    }
}
