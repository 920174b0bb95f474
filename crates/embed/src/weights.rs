//! The model's numbers, still in bf16, with each matrix laid out in the order in which the kernels read it.

use std::path::PathBuf;

use memmap2::Mmap;
use positioned_io::{RandomAccessFile, ReadAt};
use safetensors::SafeTensors;

use crate::Error;
use crate::kernel::{PANEL, PairRow, widen};
use crate::model::{DIMENSION, Files, LAYER_FILE, LAYERS, MLP_WIDTH, TENSORS};

const TOKEN_TABLE: &str = "embeddings.tok_embeddings.weight";
/// The matrices of a layer in file order: name, outputs, inputs.
pub const MATRICES: [(&str, usize, usize); 4] = [
    ("attn.Wqkv", 3 * DIMENSION, DIMENSION),
    ("attn.Wo", DIMENSION, DIMENSION),
    ("mlp.Wi", 2 * MLP_WIDTH, DIMENSION),
    ("mlp.Wo", DIMENSION, MLP_WIDTH),
];
const LAYER_BYTES: usize = 2 * DIMENSION * (4 * DIMENSION + 3 * MLP_WIDTH);
/// Two gains a layer, and the last norm's. Layer 0 has no attention norm, so its slot holds the embeddings'.
const GAINS: usize = 2 * LAYERS + 1;
const GAINS_AT: usize = LAYERS * LAYER_BYTES;
/// The file ends with the place of the token table in the published file.
const TABLE_OFFSET_AT: usize = GAINS_AT + GAINS * DIMENSION * 2;

pub struct Weights {
    layers: Mmap,
    published: RandomAccessFile,
    published_path: PathBuf,
    token_table_at: u64,
}

pub struct Layer<'a> {
    pub attention_gain: &'a [u16],
    pub query_key_value: &'a [PairRow],
    pub attention_out: &'a [PairRow],
    pub mlp_gain: &'a [u16],
    pub mlp_in: &'a [PairRow],
    pub mlp_out: &'a [PairRow],
}

impl Weights {
    pub fn open(files: &Files) -> Result<Self, Error> {
        let layers = files.map(LAYER_FILE)?;
        let offset = layers.get(TABLE_OFFSET_AT..).and_then(|tail| tail.try_into().ok());
        let token_table_at = u64::from_le_bytes(offset.ok_or_else(|| Error::Damaged(files.path(LAYER_FILE)))?);
        #[cfg(target_os = "linux")]
        let _only_advice = layers.advise(memmap2::Advice::HugePage);
        let published_path = files.path(TENSORS.name);
        let published = RandomAccessFile::open(&published_path).map_err(Error::at(&published_path))?;
        Ok(Self { layers, published, published_path, token_table_at })
    }

    /// Read rather than mapped: touching one row of a map can make 2 MB of the table resident.
    pub fn token_rows(&self, ids: &[u32]) -> Result<Vec<f32>, Error> {
        let (mut rows, mut row) = (Vec::with_capacity(ids.len() * DIMENSION), [0u16; DIMENSION]);
        for id in ids {
            let at = self.token_table_at + u64::from(*id) * size_of_val(&row) as u64;
            let read = self.published.read_exact_at(at, bytemuck::cast_slice_mut(&mut row));
            read.map_err(Error::at(&self.published_path))?;
            rows.extend(row.iter().copied().map(widen));
        }
        Ok(rows)
    }

    pub fn layer(&self, index: usize) -> Layer<'_> {
        let mut rest: &[PairRow] = bytemuck::cast_slice(&self.layers[index * LAYER_BYTES..][..LAYER_BYTES]);
        let [query_key_value, attention_out, mlp_in, mlp_out] = MATRICES.map(|(_, outputs, inputs)| {
            let matrix;
            (matrix, rest) = rest.split_at(outputs / PANEL * inputs / 2);
            matrix
        });
        let (attention_gain, mlp_gain) = (self.gain(2 * index), self.gain(2 * index + 1));
        Layer { attention_gain, query_key_value, attention_out, mlp_gain, mlp_in, mlp_out }
    }

    pub fn embedding_gain(&self) -> &[u16] {
        self.gain(0)
    }

    pub fn final_gain(&self) -> &[u16] {
        self.gain(GAINS - 1)
    }

    fn gain(&self, index: usize) -> &[u16] {
        bytemuck::cast_slice(&self.layers[GAINS_AT + index * DIMENSION * 2..][..DIMENSION * 2])
    }
}

/// The name and content of the file that [`Weights::open`] maps.
pub fn prepare(files: &Files) -> Result<(&'static str, Vec<u8>), Error> {
    let content = lay_out(&files.map(TENSORS.name)?).map_err(Error::damaged(&files.path(TENSORS.name)))?;
    Ok((LAYER_FILE, content))
}

fn lay_out(published: &[u8]) -> Result<Vec<u8>, safetensors::SafeTensorError> {
    let tensors = SafeTensors::deserialize(published)?;
    let data = |name: &str| tensors.tensor(name).map(|tensor| tensor.data());
    let mut content = Vec::with_capacity(TABLE_OFFSET_AT + 8);
    for layer in 0..LAYERS {
        for (name, _, inputs) in MATRICES {
            // From [output][input] to [panel][pair of inputs][output within the panel].
            let (pairs, _) = data(&format!("layers.{layer}.{name}.weight"))?.as_chunks::<4>();
            for panel in pairs.chunks(PANEL * inputs / 2) {
                content.extend((0..panel.len()).flat_map(|at| panel[at % PANEL * inputs / 2 + at / PANEL]));
            }
        }
    }
    for layer in 0..LAYERS {
        let first = if layer == 0 { "embeddings.norm".to_owned() } else { format!("layers.{layer}.attn_norm") };
        content.extend(data(&format!("{first}.weight"))?);
        content.extend(data(&format!("layers.{layer}.mlp_norm.weight"))?);
    }
    content.extend(data("final_norm.weight")?);
    let token_table_at = data(TOKEN_TABLE)?.as_ptr().addr() - published.as_ptr().addr();
    content.extend((token_table_at as u64).to_le_bytes());
    Ok(content)
}
