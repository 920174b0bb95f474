//! Vectors as they are stored and compared.

/// Sums in this many lanes, which lets the compiler use vector instructions.
const LANES: usize = 16;

pub const DIMENSION: usize = 384;
/// Of one vector from [`to_bytes`].
pub const STORED_BYTES: usize = size_of::<f32>() + DIMENSION;

pub type Vector = Vec<f32>;

pub fn dot(left: &[f32], right: &[f32]) -> f32 {
    let ((left_lanes, left_rest), (right_lanes, right_rest)) = (left.as_chunks::<LANES>(), right.as_chunks::<LANES>());
    let mut sums = [0.0; LANES];
    for (left, right) in left_lanes.iter().zip(right_lanes) {
        for lane in 0..LANES {
            sums[lane] += left[lane] * right[lane];
        }
    }
    sums.iter().sum::<f32>() + left_rest.iter().zip(right_rest).map(|(left, right)| left * right).sum::<f32>()
}

pub fn minus(left: &[f32], right: &[f32]) -> Vector {
    left.iter().zip(right).map(|(left, right)| left - right).collect()
}

pub fn unit(mut vector: Vector) -> Vector {
    let scale = dot(&vector, &vector).sqrt().max(f32::EPSILON).recip();
    vector.iter_mut().for_each(|value| *value *= scale);
    vector
}

/// The sum of `vectors`, divided by `count`.
pub fn mean<'a>(vectors: impl IntoIterator<Item = &'a Vector>, count: usize) -> Vector {
    let mut sum = vec![0.0; DIMENSION];
    for vector in vectors {
        sum.iter_mut().zip(vector).for_each(|(sum, value)| *sum += value);
    }
    sum.iter().map(|sum| sum / count.max(1) as f32).collect()
}

/// A scale, then one signed byte a dimension: a quarter of the size, at a cosine above 0.9999 to the original.
pub fn to_bytes(vector: &[f32]) -> Vec<u8> {
    let scale = vector.iter().fold(f32::EPSILON, |largest, value| largest.max(value.abs())) / f32::from(i8::MAX);
    scale.to_le_bytes().into_iter().chain(vector.iter().map(|value| (value / scale).round() as i8 as u8)).collect()
}

/// Reads back vectors that [`to_bytes`] wrote one after another.
pub fn from_bytes(bytes: &[u8]) -> Vec<Vector> {
    let stored = bytes.chunks_exact(STORED_BYTES).filter_map(<[u8]>::split_first_chunk);
    stored
        .map(|(scale, values)| {
            values.iter().map(|value| f32::from(*value as i8) * f32::from_le_bytes(*scale)).collect()
        })
        .collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn storing_barely_turns_a_vector() {
        let vector = unit((0..DIMENSION).map(|at| (at as f32).sin()).collect());
        let [stored] = &from_bytes(&to_bytes(&vector))[..] else { panic!("not one vector") };
        assert!(dot(&vector, &unit(stored.clone())) > 0.9999);
    }
}
