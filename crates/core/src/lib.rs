//! The rules of claude-mem: what is kept, what is found, and how it is worded. No I/O and no clock.

pub mod capture;
pub mod classifier;
pub mod conversation;
pub mod id;
pub mod memory;
pub mod notes;
pub mod recall;
pub mod settings;
pub mod sketch;
pub mod team;
pub mod text;
pub mod vector;
pub mod work;

#[cfg(test)]
fn seeded() -> proptest::test_runner::Config {
    let rng_seed = proptest::test_runner::RngSeed::Fixed(1);
    proptest::test_runner::Config { rng_seed, failure_persistence: None, ..Default::default() }
}
