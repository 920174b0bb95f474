//! An engine for tests of logic: a real store in a throw-away folder, a clock that the test moves, and a stand-in for
//! the model.

use std::ops::Deref;
use std::sync::{Arc, Mutex};

use claude_mem_core::id;
use claude_mem_core::memory::{Kind, Memory, Scope, Status};
use claude_mem_core::settings::Settings;
use claude_mem_core::text::words::terms;
use claude_mem_core::vector::{DIMENSION, Vector, unit};
use claude_mem_store::ListFilter;
use jiff::tz::TimeZone;
use jiff::{SignedDuration, Timestamp};
use tempfile::TempDir;

use crate::embedding::{Embedder, Encode};
use crate::notes::Note;
use crate::{Clock, Engine, Options};

/// Each reading is a little later than the one before, as with a real clock.
struct TestClock(Mutex<Timestamp>);

impl Clock for TestClock {
    fn now(&self) -> Timestamp {
        let mut now = self.0.lock().unwrap();
        *now += SignedDuration::from_micros(1);
        *now
    }

    fn zone(&self) -> TimeZone {
        TimeZone::UTC
    }
}

/// Texts are close if they share words.
struct BagOfWords;

impl Encode for BagOfWords {
    fn check(&self) -> Result<(), claude_mem_embed::Error> {
        Ok(())
    }

    fn query(&self, text: &str) -> Result<Vector, claude_mem_embed::Error> {
        let mut vector = vec![0.0; DIMENSION];
        for term in terms(text) {
            let [high, low, ..] = id::digest(&[&term]);
            vector[usize::from(u16::from_be_bytes([high, low])) % DIMENSION] += 1.0;
        }
        Ok(unit(vector))
    }

    fn passages(&self, texts: &[String], _threads: usize) -> Result<Vec<Vector>, claude_mem_embed::Error> {
        texts.iter().map(|text| self.query(text)).collect()
    }
}

pub struct TestEngine {
    engine: Engine,
    clock: Arc<TestClock>,
    pub scope: Scope,
    _folder: TempDir,
}

impl Deref for TestEngine {
    type Target = Engine;

    fn deref(&self) -> &Engine {
        &self.engine
    }
}

impl TestEngine {
    pub fn new() -> Self {
        Self::with(|_| ())
    }

    pub fn with(change: impl FnOnce(&mut Settings)) -> Self {
        let (folder, mut settings) = (tempfile::tempdir().unwrap(), Settings::default());
        change(&mut settings);
        let clock = Arc::new(TestClock(Mutex::new("2026-02-10T12:00:00Z".parse().unwrap())));
        let options = Options::new(folder.path().to_owned(), settings);
        let engine = Engine::open(Options { embedder: Embedder::new(BagOfWords), clock: clock.clone(), ..options });
        let scope = Scope { project: "demo".into(), user: None, role: None };
        Self { engine: engine.unwrap(), clock, scope, _folder: folder }
    }

    pub fn let_days_pass(&self, days: i64) {
        *self.clock.0.lock().unwrap() += SignedDuration::from_hours(24 * days);
    }

    pub fn remember(&self, kind: Kind, text: &str) -> Memory {
        self.notes().remember(&self.scope, note(kind, text)).unwrap().memory
    }

    /// Stores it as it is, without comparing it with other notes.
    pub fn insert(&self, kind: Kind, text: &str, change: impl FnOnce(&mut Memory)) -> Memory {
        let source = claude_mem_core::memory::Provenance::IMPORTED;
        let mut memory = self.scope.memory(id::derive(&[text]), kind, text.to_owned(), source, self.clock.now());
        change(&mut memory);
        let changes = self.changes();
        changes.store.write(|| changes.add(&changes.redactor.stored_memory(memory.clone()))).unwrap();
        memory
    }

    /// As it is now.
    pub fn reread(&self, memory: &Memory) -> Memory {
        self.lookup().get(&self.scope, &memory.id).unwrap()
    }

    /// The newest first.
    pub fn texts(&self, status: Status) -> Vec<String> {
        let filter = ListFilter { statuses: vec![status], ..ListFilter::default() };
        self.lookup().list(&self.scope, &filter).unwrap().into_iter().map(|memory| memory.content).collect()
    }

    pub fn brief(&self) -> String {
        self.recall().brief(&self.scope, None).unwrap().text
    }
}

pub fn note(kind: Kind, text: &str) -> Note {
    Note { text: text.to_owned(), kind: Some(kind), ..Note::default() }
}
