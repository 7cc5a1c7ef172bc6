//! Databases for tests, on the server that `SELVAGE_TEST_MONGO` names.

use std::io::Write as _;
use std::sync::Once;
use std::sync::atomic::{AtomicU32, Ordering};
use std::time::{Duration, SystemTime, UNIX_EPOCH};
use std::{env, process, thread};

use mongodb::Client;

const VARIABLE: &str = "SELVAGE_TEST_MONGO";
const PREFIX: &str = "selvage_test_";
/// No test runs this long, so an older database has been left behind.
const STALE_AFTER: Duration = Duration::from_secs(30 * 60);

/// A database that no other test uses, and that is dropped with this value.
#[derive(Debug)]
pub struct TestDatabase {
    uri: String,
}

impl TestDatabase {
    /// `None`, with a note on standard error, when no server is named.
    ///
    /// # Panics
    ///
    /// If no server is named and `CI` is set.
    pub fn fresh() -> Option<Self> {
        fresh_database_uri().map(|uri| Self { uri })
    }

    pub fn uri(&self) -> &str {
        &self.uri
    }
}

impl Drop for TestDatabase {
    fn drop(&mut self) {
        clean_up(&self.uri, async |client| match client.default_database() {
            Some(database) => database.drop().await,
            None => Ok(()),
        });
    }
}

/// Like [`TestDatabase::fresh`], for a database that tests share. It stays until a later run finds it stale.
pub fn fresh_database_uri() -> Option<String> {
    static SWEEP: Once = Once::new();
    static COUNT: AtomicU32 = AtomicU32::new(0);

    let server = server_uri()?;
    SWEEP.call_once(|| clean_up(&server, drop_stale));
    let name = format!("{PREFIX}{}_{}_{}", now().as_secs(), process::id(), COUNT.fetch_add(1, Ordering::Relaxed));
    Some(with_database(&server, &name))
}

fn server_uri() -> Option<String> {
    let value = |name| env::var(name).ok().filter(|value| !value.is_empty());
    let uri = value(VARIABLE);
    if uri.is_none() {
        assert!(value("CI").is_none(), "{VARIABLE} is not set, and CI may not skip a test; run `cargo xtask test`");
        let test = thread::current().name().unwrap_or("a test").to_owned();
        // The test harness would hide what `eprintln!` prints.
        writeln!(std::io::stderr(), "SKIPPED {test} on MongoDB: {VARIABLE} is not set; run `cargo xtask test`").ok();
    }
    uri
}

/// A URI can list several hosts, so a URL parser cannot read it.
fn with_database(uri: &str, database: &str) -> String {
    let (address, options) = uri.split_at(uri.find('?').unwrap_or(uri.len()));
    let scheme_and_hosts: Vec<_> = address.split('/').take(3).collect();
    format!("{}/{database}{options}", scheme_and_hosts.join("/"))
}

async fn drop_stale(client: Client) -> mongodb::error::Result<()> {
    for name in client.list_database_names().await? {
        let created = name.strip_prefix(PREFIX).and_then(|rest| rest.split('_').next()?.parse().ok());
        if created.is_some_and(|seconds| now().saturating_sub(Duration::from_secs(seconds)) > STALE_AFTER) {
            client.database(&name).drop().await?;
        }
    }
    Ok(())
}

/// Runs on a thread of its own, because the caller may be inside a runtime. A failure only leaves litter.
fn clean_up(uri: &str, work: impl AsyncFnOnce(Client) -> mongodb::error::Result<()> + Send) {
    let run = move || {
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
        runtime.block_on(async { work(Client::with_uri_str(uri).await?).await })
    };
    if let Ok(Err(error)) = thread::scope(|scope| scope.spawn(run).join()) {
        eprintln!("cannot drop a test database: {}", error.kind);
    }
}

fn now() -> Duration {
    SystemTime::now().duration_since(UNIX_EPOCH).unwrap_or_default()
}
