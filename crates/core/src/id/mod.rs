//! Memory ids. Those of recorded and imported memories derive from their source, so a replay adds nothing.

pub mod spelling;

use sha2::{Digest as _, Sha256};

pub type Digest = [u8; 16];

/// Crockford's base 32, which has no letters that look like digits.
const ALPHABET: &[u8; 32] = b"0123456789abcdefghjkmnpqrstvwxyz";
/// 50 bits: among 100,000 memories, the chance of any collision is 4 in a million.
const LENGTH: usize = 10;
pub const MAX_LENGTH: usize = 64;

pub fn digest(parts: &[&str]) -> Digest {
    let mut hasher = Sha256::new();
    for part in parts {
        hasher.update((part.len() as u64).to_le_bytes());
        hasher.update(part);
    }
    let full = hasher.finalize();
    std::array::from_fn(|at| full[at])
}

/// The digest of a sequence, from that of its start and that of one more item.
pub fn chain(earlier: &Digest, next: &Digest) -> Digest {
    let full = Sha256::new().chain_update(earlier).chain_update(next).finalize();
    std::array::from_fn(|at| full[at])
}

pub fn derive(parts: &[&str]) -> String {
    digest(parts)[..LENGTH].iter().map(|byte| char::from(ALPHABET[usize::from(byte % 32)])).collect()
}

/// Imports may bring their own ids. These are typed as arguments and shown in the block, so they stay plain.
pub fn is_valid(id: &str) -> bool {
    (1..=MAX_LENGTH).contains(&id.len())
        && !id.starts_with('-')
        && id.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_.:".contains(&byte))
}
