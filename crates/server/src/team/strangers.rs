//! Limits the requests whose token has not been seen to work, since each costs a query. A flood of bad tokens thus
//! holds up no member, even from the same address.

use std::collections::HashSet;
use std::net::IpAddr;
use std::num::NonZeroU32;
use std::sync::{Mutex, MutexGuard, PoisonError};

use claude_mem_core::id::{self, Digest};
use governor::{DefaultKeyedRateLimiter, Quota, RateLimiter};

const PER_SECOND: NonZeroU32 = NonZeroU32::new(5).unwrap();
const BURST: NonZeroU32 = NonZeroU32::new(60).unwrap();
const MAX_ADDRESSES: usize = 10_000;

pub struct Strangers {
    rates: DefaultKeyedRateLimiter<IpAddr>,
    good_tokens: Mutex<HashSet<Digest>>,
}

impl Strangers {
    pub fn new() -> Self {
        Self {
            rates: RateLimiter::keyed(Quota::per_second(PER_SECOND).allow_burst(BURST)),
            good_tokens: Mutex::default(),
        }
    }

    pub fn may_try(&self, token: &str, from: IpAddr) -> bool {
        if self.rates.len() > MAX_ADDRESSES {
            self.rates.retain_recent();
        }
        self.good().contains(&id::digest(&[token])) || self.rates.check_key(&from).is_ok()
    }

    pub fn record(&self, token: &str, is_good: bool) {
        let digest = id::digest(&[token]);
        if is_good {
            self.good().insert(digest)
        } else {
            self.good().remove(&digest)
        };
    }

    fn good(&self) -> MutexGuard<'_, HashSet<Digest>> {
        self.good_tokens.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
