//! Two helpers of `benchmarks/run.py` that need the inside of a store.
//!
//!     vectors fill STORE REAL_STORE    gives every memory a vector that is mixed from three of REAL_STORE's
//!     vectors scan STORE QUERIES       prints the share of the exact top 10 that the sketches shortlist

use std::error::Error;
use std::path::Path;

use claude_mem_core::memory::Key;
use claude_mem_core::recall::fitted::Fitted;
use claude_mem_core::recall::rank::Meaning;
use claude_mem_core::sketch::{self, SLOT_BITS, Scan};
use claude_mem_core::vector::{self, Vector};
use claude_mem_embed::Encoder;
use rusqlite::{Connection, params};

type Result<T> = std::result::Result<T, Box<dyn Error>>;

const TOP: usize = 10;

fn main() -> Result<()> {
    match &std::env::args().skip(1).collect::<Vec<_>>()[..] {
        [task, store, real] if task == "fill" => fill(&Connection::open(store)?, &Connection::open(real)?),
        [task, store, queries] if task == "scan" => scan(&Connection::open(store)?, Path::new(queries)),
        _ => Err("usage: vectors fill STORE REAL_STORE, or vectors scan STORE QUERIES".into()),
    }
}

fn rows<T: rusqlite::types::FromSql>(store: &Connection, sql: &str) -> Result<Vec<(Key, T)>> {
    Ok(store.prepare(sql)?.query_map([], |row| row.try_into())?.collect::<rusqlite::Result<_>>()?)
}

fn vectors(store: &Connection) -> Result<Vec<(Key, Vector)>> {
    let stored = rows::<Vec<u8>>(store, "SELECT key, data FROM vectors")?;
    Ok(stored
        .iter()
        .flat_map(|(key, data)| vector::from_bytes(data).into_iter().map(|vector| (*key, vector)))
        .collect())
}

fn fill(store: &Connection, real: &Connection) -> Result<()> {
    let (real_vectors, mut random) = (vectors(real)?, fastrand::Rng::with_seed(1));
    let fingerprint: String = real.query_row("SELECT fingerprint FROM vector_model", [], |row| row.get(0))?;
    let transaction = store.unchecked_transaction()?;
    let waiting = rows::<i64>(store, "SELECT key, ticket FROM unembedded ORDER BY key")?;
    for block in waiting.chunk_by(|one, next| one.0 >> SLOT_BITS == next.0 >> SLOT_BITS) {
        let mut mixed =
            || vector::unit(vector::mean([(); 3].map(|()| &real_vectors[random.usize(..real_vectors.len())].1), 3));
        let members: Vec<(Key, Vector)> = block.iter().map(|(key, _)| (*key, mixed())).collect();
        for (key, vector) in &members {
            store
                .prepare_cached("INSERT INTO vectors VALUES (?, ?)")?
                .execute(params![key, vector::to_bytes(vector)])?;
        }
        store
            .execute("INSERT INTO sketches VALUES (?, ?)", params![block[0].0 >> SLOT_BITS, sketch::build(&members)])?;
    }
    store.execute("DELETE FROM unembedded", [])?;
    store.execute("INSERT INTO vector_model VALUES (?)", [fingerprint])?;
    Ok(transaction.commit()?)
}

fn scan(store: &Connection, queries: &Path) -> Result<()> {
    let encoder = Encoder::open(&claude_mem_embed::default_folder().ok_or("set CLAUDE_MEM_MODELS")?)?;
    let (all, sketches) = (vectors(store)?, rows::<Vec<u8>>(store, "SELECT block, data FROM sketches")?);
    let sample: Vec<Vector> = all.iter().step_by(all.len().div_ceil(200)).map(|(_, vector)| vector.clone()).collect();
    let (queries, mut kept) = (std::fs::read_to_string(queries)?, 0);
    for query in queries.lines() {
        let meaning = Meaning::new(&Fitted::shipped().space.project(&encoder.embed(query, 128)?), &sample);
        let mut exact: Vec<(f32, Key)> = all.iter().map(|(key, vector)| (meaning.deviations(vector), *key)).collect();
        exact.select_nth_unstable_by(TOP, |left, right| right.0.total_cmp(&left.0));
        let mut scan = Scan::new(&meaning, sketch::shortlist(all.len()));
        sketches.iter().for_each(|(block, data)| scan.add(*block, data));
        let shortlist = scan.finish();
        kept += exact[..TOP].iter().filter(|(_, key)| shortlist.contains(key)).count();
    }
    println!("{:.1}", 100.0 * kept as f32 / (TOP * queries.lines().count()) as f32);
    Ok(())
}
