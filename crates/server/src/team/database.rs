//! Connects to Postgres, and brings it up to this version's format.

use std::time::Duration;

use deadpool_postgres::{Manager, Pool, Runtime};
use percent_encoding::percent_decode_str;
use rustls::pki_types::CertificateDer;
use rustls::pki_types::pem::PemObject;
use rustls_platform_verifier::ConfigVerifierExt;
use tokio_postgres::config::SslMode;
use tokio_postgres::{Client, NoTls};
use tokio_postgres_rustls::MakeRustlsConnect;

/// Only ever appended to.
const MIGRATIONS: &[&str] = &[
    include_str!("../../migrations/0001_first.sql"),
    include_str!("../../migrations/0002_postings_of_removed_users.sql"),
];
const CONNECTIONS: usize = 16;
const TIMEOUT: Duration = Duration::from_secs(5);
/// Any number that other programs in the database are unlikely to lock.
const MIGRATION_LOCK: i64 = 0x636c_6175_6465;

pub struct Database {
    pub pool: Pool,
    pub model: String,
    pub bypasses_policies: bool,
}

fn explained(error: &(dyn std::error::Error + 'static)) -> String {
    let root = std::iter::successors(Some(error), |error| error.source()).last().unwrap_or(error);
    format!("the database cannot be used ({root}); check --database-url")
}

/// The driver lacks libpq's `sslrootcert`, which is returned, and its `verify-…` modes. With `require` we verify in full anyway.
fn without_tls_options(url: &str) -> (String, Option<String>) {
    let (mut kept, mut root_file) = (String::new(), None);
    for option in url.split_inclusive(['?', '&', ' ']) {
        match option.strip_prefix("sslrootcert=") {
            Some(file) => {
                root_file =
                    Some(percent_decode_str(file.trim_matches(['&', ' ', '\''])).decode_utf8_lossy().into_owned())
            }
            None => {
                kept += &option
                    .replace("sslmode=verify-full", "sslmode=require")
                    .replace("sslmode=verify-ca", "sslmode=require")
            }
        }
    }
    (kept.trim_end_matches(['?', '&']).to_owned(), root_file)
}

fn trusting(file: &str) -> Result<rustls::ClientConfig, Box<dyn std::error::Error>> {
    let mut roots = rustls::RootCertStore::empty();
    for certificate in CertificateDer::pem_file_iter(file)? {
        roots.add(certificate?)?;
    }
    let builder = rustls::ClientConfig::builder_with_provider(rustls::crypto::aws_lc_rs::default_provider().into());
    Ok(builder.with_safe_default_protocol_versions()?.with_root_certificates(roots).with_no_client_auth())
}

pub async fn open(url: &str, model: &str) -> Result<Database, String> {
    let (url, root_file) = without_tls_options(url);
    let mut config: tokio_postgres::Config = url.parse().map_err(|error| explained(&error))?;
    config.connect_timeout(TIMEOUT);
    if root_file.is_some() && config.get_ssl_mode() == SslMode::Prefer {
        config.ssl_mode(SslMode::Require);
    }
    let manager = match config.get_ssl_mode() {
        SslMode::Require => {
            let tls = match root_file.filter(|file| file != "system") {
                Some(file) => {
                    trusting(&file).map_err(|error| format!("sslrootcert cannot be read ({error}); give a PEM file"))?
                }
                None => rustls::ClientConfig::with_platform_verifier().map_err(|error| explained(&error))?,
            };
            Manager::new(config, MakeRustlsConnect::new(tls))
        }
        _ => Manager::new(config, NoTls),
    };
    let pool = Pool::builder(manager).max_size(CONNECTIONS).wait_timeout(Some(TIMEOUT)).create_timeout(Some(TIMEOUT));
    let pool = pool.runtime(Runtime::Tokio1).build().map_err(|error| explained(&error))?;
    let mut client = pool.get().await.map_err(|error| explained(&error))?;
    let (format, model, bypasses_policies) = migrate(&mut client, model)
        .await
        .map_err(|error| explained(&error) + ", and that its role owns a database with pgvector 0.8 or later")?;
    if format > MIGRATIONS.len() {
        return Err(format!(
            "the database has format {format}, but this claude-mem knows formats up to {}; upgrade claude-mem",
            MIGRATIONS.len()
        ));
    }
    Ok(Database { pool, model, bypasses_policies })
}

/// All in one transaction, which other servers that are starting wait for.
async fn migrate(client: &mut Client, model: &str) -> Result<(usize, String, bool), tokio_postgres::Error> {
    let transaction = client.transaction().await?;
    let preparation = format!(
        "SELECT pg_advisory_xact_lock({MIGRATION_LOCK}); CREATE EXTENSION IF NOT EXISTS vector;
         SELECT '[1]'::vector, current_setting('hnsw.iterative_scan');
         CREATE TABLE IF NOT EXISTS migrations (number int PRIMARY KEY, applied_at timestamptz NOT NULL DEFAULT now())"
    );
    transaction.batch_execute(&preparation).await?;
    let format = transaction.query_one("SELECT count(*) FROM migrations", &[]).await?.get::<_, i64>(0) as usize;
    for (done, migration) in MIGRATIONS.iter().enumerate().skip(format) {
        tracing::info!(format = done + 1, "migrating the database");
        transaction.batch_execute(migration).await?;
        transaction.execute("INSERT INTO migrations VALUES ($1)", &[&(done as i32 + 1)]).await?;
    }
    transaction
        .execute("INSERT INTO vector_model SELECT $1 WHERE NOT EXISTS (SELECT FROM vector_model)", &[&model])
        .await?;
    let sql = "SELECT fingerprint, rolsuper OR rolbypassrls FROM vector_model, pg_roles WHERE rolname = current_user";
    let row = transaction.query_one(sql, &[]).await?;
    transaction.commit().await.map(|()| (format, row.get(0), row.get(1)))
}
