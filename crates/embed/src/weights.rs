//! The model's numbers as bytes, with each matrix laid out in the order in which the kernels read it.

use std::path::PathBuf;
use std::sync::atomic::{AtomicUsize, Ordering};

use memmap2::Mmap;
use positioned_io::{RandomAccessFile, ReadAt};
use safetensors::{SafeTensorError, SafeTensors};

use crate::kernel::{self, PANEL, Row, Square, widen};
use crate::model::{DIMENSION, Files, LAYER_FILE, LAYERS, MLP_WIDTH, TENSORS, TOKEN_FILE};
use crate::{Error, quantise};

const TOKEN_TABLE: &str = "embeddings.tok_embeddings.weight";
/// The matrices of a layer: name, outputs, inputs.
pub const MATRICES: [(&str, usize, usize); 4] = [
    ("attn.Wqkv", 3 * DIMENSION, DIMENSION),
    ("attn.Wo", DIMENSION, DIMENSION),
    ("mlp.Wi", 2 * MLP_WIDTH, DIMENSION),
    ("mlp.Wo", DIMENSION, MLP_WIDTH),
];
pub const MLP_PARTS: usize = MLP_WIDTH / DIMENSION;
const SQUARES: usize = 4 + 3 * MLP_PARTS;
/// Two gains a layer, and the last norm's. Layer 0 has no attention norm, so its slot holds the embeddings'.
const GAINS: usize = 2 * LAYERS + 1;
const GAINS_AT: usize = LAYERS * SQUARES * size_of::<Square>();
/// The squares again, with what rounding took from them. Only the classifiers read these.
const REMAINDERS_AT: usize = GAINS_AT + GAINS * DIMENSION * 2;
const FILE_BYTES: usize = REMAINDERS_AT + GAINS_AT;
/// A byte for each number, and their scale.
const TOKEN_BYTES: usize = DIMENSION + 4;
/// Most processes are hooks, which embed a prompt and at most a few passages. Only a longer job keeps the layers in memory.
const HOOK_PASSES: usize = 6;

/// One square of a layer's matrices.
#[derive(Clone, Copy, PartialEq)]
pub enum Part {
    Key,
    Value,
    Query,
    AttentionOut,
    MlpIn(usize),
    Gate(usize),
    MlpOut(usize),
}

impl Part {
    /// In the order of their use, which is that of the file.
    fn all() -> impl Iterator<Item = Self> {
        let mlp = (0..MLP_PARTS).flat_map(|at| [Self::MlpIn(at), Self::Gate(at), Self::MlpOut(at)]);
        [Self::Key, Self::Value, Self::Query, Self::AttentionOut].into_iter().chain(mlp)
    }

    fn index(self, layer: usize) -> usize {
        layer * SQUARES + Self::all().take_while(|earlier| *earlier != self).count()
    }

    /// Which of the [`MATRICES`] it is of, and its first output and input there.
    pub fn place(self) -> (usize, usize, usize) {
        match self {
            Self::Query => (0, 0, 0),
            Self::Key => (0, DIMENSION, 0),
            Self::Value => (0, 2 * DIMENSION, 0),
            Self::AttentionOut => (1, 0, 0),
            Self::MlpIn(at) => (2, at * DIMENSION, 0),
            Self::Gate(at) => (2, MLP_WIDTH + at * DIMENSION, 0),
            Self::MlpOut(at) => (3, 0, at * DIMENSION),
        }
    }
}

pub struct Weights {
    layers: Mmap,
    tokens: RandomAccessFile,
    tokens_path: PathBuf,
    passes: AtomicUsize,
}

impl Weights {
    pub fn open(files: &Files) -> Result<Self, Error> {
        let layers = files.map(LAYER_FILE)?;
        if layers.len() != FILE_BYTES {
            return Err(Error::Damaged(files.path(LAYER_FILE)));
        }
        #[cfg(target_os = "linux")]
        let _only_advice = layers.advise(memmap2::Advice::HugePage);
        let tokens_path = files.path(TOKEN_FILE);
        let tokens = RandomAccessFile::open(&tokens_path).map_err(Error::at(&tokens_path))?;
        Ok(Self { layers, tokens, tokens_path, passes: AtomicUsize::new(0) })
    }

    /// Counts a pass through the layers, and says whether it should release them as it goes.
    pub fn begin_pass(&self) -> bool {
        self.passes.fetch_add(1, Ordering::Relaxed) < HOOK_PASSES
    }

    /// Takes the layers up to this one out of the process's memory. They stay in the page cache.
    #[cfg_attr(not(unix), expect(unused_variables))]
    pub fn release_through(&self, layer: usize) {
        #[cfg(unix)]
        {
            const HUGE_PAGE: usize = 2 << 20;
            let length = (layer + 1) * SQUARES * size_of::<Square>() / HUGE_PAGE * HUGE_PAGE;
            // SAFETY: the map is of a file and read-only, so the same bytes come back if they are read again.
            let _only_advice =
                unsafe { self.layers.unchecked_advise_range(memmap2::UncheckedAdvice::DontNeed, 0, length) };
        }
    }

    /// Read rather than mapped: touching one row of a map can make 2 MB of the table resident.
    pub fn token_row(&self, id: u32) -> Result<Row, Error> {
        let mut row = [0; TOKEN_BYTES];
        self.tokens
            .read_exact_at(u64::from(id) * TOKEN_BYTES as u64, &mut row)
            .map_err(Error::at(&self.tokens_path))?;
        let scale: f32 = bytemuck::pod_read_unaligned(&row[DIMENSION..]);
        Ok(std::array::from_fn(|at| f32::from(row[at] as i8) * scale))
    }

    pub fn square(&self, layer: usize, part: Part) -> &Square {
        let squares: &[Square] = bytemuck::cast_slice(&self.layers[..GAINS_AT]);
        &squares[part.index(layer)]
    }

    pub fn remainder(&self, layer: usize, part: Part) -> &Square {
        let squares: &[Square] = bytemuck::cast_slice(&self.layers[REMAINDERS_AT..]);
        &squares[part.index(layer)]
    }

    pub fn embedding_gain(&self) -> &[u16; DIMENSION] {
        self.gain(0)
    }

    pub fn attention_gain(&self, layer: usize) -> &[u16; DIMENSION] {
        self.gain(2 * layer)
    }

    pub fn mlp_gain(&self, layer: usize) -> &[u16; DIMENSION] {
        self.gain(2 * layer + 1)
    }

    pub fn final_gain(&self) -> &[u16; DIMENSION] {
        self.gain(GAINS - 1)
    }

    fn gain(&self, index: usize) -> &[u16; DIMENSION] {
        &bytemuck::cast_slice(&self.layers[GAINS_AT..REMAINDERS_AT])[index]
    }
}

/// The names and contents of the files that [`Weights::open`] reads.
pub fn prepare(files: &Files) -> Result<[(&'static str, Vec<u8>); 2], Error> {
    let published = files.map(TENSORS.name)?;
    let derive = |tensors| Ok([(LAYER_FILE, layers(&tensors)?), (TOKEN_FILE, tokens(&tensors)?)]);
    SafeTensors::deserialize(&published).and_then(derive).map_err(Error::damaged(&files.path(TENSORS.name)))
}

fn row_at(bf16: &[u8], first: usize) -> Row {
    let numbers = bf16[2 * first..][..2 * DIMENSION].as_chunks().0;
    std::array::from_fn(|at| widen(u16::from_le_bytes(numbers[at])))
}

fn layers(tensors: &SafeTensors) -> Result<Vec<u8>, SafeTensorError> {
    let (data, mut content) =
        (|name: &str| tensors.tensor(name).map(|tensor| tensor.data()), Vec::with_capacity(FILE_BYTES));
    let mut remainders: Vec<u8> = Vec::with_capacity(GAINS_AT);
    for (layer, part) in (0..LAYERS).flat_map(|layer| Part::all().map(move |part| (layer, part))) {
        let (matrix, first_output, first_input) = part.place();
        let (name, _, inputs) = MATRICES[matrix];
        let numbers = data(&format!("layers.{layer}.{name}.weight"))?;
        let quantised = |output| quantise::weights(&row_at(numbers, (first_output + output) * inputs + first_input));
        for outputs in (0..DIMENSION).map(quantised).collect::<Vec<_>>().chunks(PANEL) {
            let (rounded, lost): (Vec<_>, Vec<_>) = outputs.iter().map(|[rounded, lost]| (*rounded, *lost)).unzip();
            content.extend(bytemuck::bytes_of(&kernel::panel(&rounded)));
            remainders.extend(bytemuck::bytes_of(&kernel::panel(&lost)));
        }
    }
    for layer in 0..LAYERS {
        let first = if layer == 0 { "embeddings.norm".to_owned() } else { format!("layers.{layer}.attn_norm") };
        content.extend(data(&format!("{first}.weight"))?);
        content.extend(data(&format!("layers.{layer}.mlp_norm.weight"))?);
    }
    content.extend(data("final_norm.weight")?);
    content.extend(remainders);
    Ok(content)
}

fn tokens(tensors: &SafeTensors) -> Result<Vec<u8>, SafeTensorError> {
    let table = tensors.tensor(TOKEN_TABLE)?.data();
    let mut content = Vec::with_capacity(table.len() / (2 * DIMENSION) * TOKEN_BYTES);
    for first in (0..table.len() / 2).step_by(DIMENSION) {
        let mut bytes = [0; DIMENSION];
        let scale = quantise::to_bytes(&mut bytes, &row_at(table, first), 0);
        content.extend(bytes);
        content.extend(scale.to_ne_bytes());
    }
    Ok(content)
}
