//! The team's documents. The server has no model: clients embed, and rank what it finds.

use base64::prelude::{BASE64_STANDARD, Engine};
use jiff::Timestamp;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Done, calls};
use crate::memory::Key;
use crate::vector::{self, STORED_BYTES, Vector};

calls! {
    PutDocument: "documents/put" -> Done;
    ListDocuments: "documents/list" -> Documents;
    Search: "documents/search" -> Matches;
}

/// How the id of a chunk on the server starts.
pub const ID_PREFIX: &str = "team:";

/// What stands for such a chunk in ranking. The store's own keys are positive.
pub fn key_of(id: &str) -> Option<Key> {
    id.strip_prefix(ID_PREFIX)?.parse::<Key>().ok().filter(|number| *number > 0).map(|number| -1 - number)
}

/// Vectors in base 64, each as a little-endian f32 scale and 384 signed bytes.
#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
pub struct Vectors(String);

impl Vectors {
    pub fn of(vectors: &[Vector]) -> Self {
        Self::from_bytes(&vectors.iter().flat_map(|vector| vector::to_bytes(vector)).collect::<Vec<_>>())
    }

    pub fn from_bytes(bytes: &[u8]) -> Self {
        Self(BASE64_STANDARD.encode(bytes))
    }

    /// `None` unless they are whole, and each is about one long.
    pub fn read(&self) -> Option<Vec<Vector>> {
        let bytes = BASE64_STANDARD.decode(&self.0).ok().filter(|bytes| bytes.len() % STORED_BYTES == 0)?;
        Some(vector::from_bytes(&bytes))
            .filter(|all| all.iter().all(|one| (0.25..4.0).contains(&vector::dot(one, one))))
    }
}

/// Replaces a document's chunks; with none, it removes the document. For the project's admins.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct PutDocument {
    pub project: String,
    pub name: String,
    /// The caller's own, to tell later whether it has changed.
    pub digest: String,
    /// The fingerprint of the model that made the vectors. Any but the server's is refused.
    pub model: String,
    pub chunks: Vec<Chunk>,
}

#[derive(Serialize, Deserialize, JsonSchema)]
pub struct Chunk {
    pub content: String,
    /// One for each passage.
    pub vectors: Vectors,
}

/// Lists a project's documents.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct ListDocuments {
    pub project: String,
}

#[derive(Serialize, Deserialize, JsonSchema)]
pub struct Documents {
    /// The digest of each, by its name.
    pub documents: std::collections::BTreeMap<String, String>,
}

/// Finds candidates among a project's documents and the whole team's. The query is not kept.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct Search {
    pub project: String,
    /// Words of the query as the word index has them; at most 128.
    pub terms: Vec<String>,
    /// The query's own, or none.
    #[serde(default)]
    pub vector: Vectors,
    pub model: String,
}

#[derive(Default, Serialize, Deserialize, JsonSchema)]
pub struct Matches {
    pub chunks: Vec<Match>,
    /// How many chunks were searched.
    pub size: usize,
    /// For each term, in about how many of them it is.
    pub frequencies: Vec<usize>,
    /// Of some chunks that were picked by chance.
    pub sample: Vectors,
}

#[derive(Serialize, Deserialize, JsonSchema)]
pub struct Match {
    pub id: String,
    pub document: String,
    pub content: String,
    pub vectors: Vectors,
    /// The admin who imported it.
    pub author: String,
    #[schemars(with = "String")]
    pub imported_at: Timestamp,
}
