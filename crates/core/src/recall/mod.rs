//! From a prompt to the block that Claude is given.
//!
//! A [`query::Query`] goes to a store, which answers with a [`pool::Pool`] of candidates. [`rank`] orders them,
//! [`gate`] judges whether each bears on the prompt, and [`pack`] fits those that do into a [`block::Block`].
//! Each step leaves its reasons in its result, and `why` prints just those.

pub mod applying;
pub mod block;
pub mod brief;
pub mod duplicate;
pub mod excerpt;
pub mod fitted;
pub mod gate;
pub mod markdown;
pub mod pack;
pub mod passage;
pub mod period;
pub mod pool;
pub mod query;
pub mod rank;
pub mod refine;
pub mod staleness;
pub mod turn_gate;
