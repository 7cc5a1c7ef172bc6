use tracing_subscriber::EnvFilter;
use tracing_subscriber::filter::LevelFilter;

/// Sends logs to standard error, one JSON object a line, filtered by `SELVAGE_LOG`. It does nothing if the process
/// has set up its logs already.
pub(crate) fn init_json_logs() {
    let filter = EnvFilter::builder().with_env_var("SELVAGE_LOG").with_default_directive(LevelFilter::INFO.into());
    let logs = tracing_subscriber::fmt().json().flatten_event(true).with_span_list(false);
    if logs.with_env_filter(filter.from_env_lossy()).with_writer(std::io::stderr).try_init().is_ok() {
        std::panic::set_hook(Box::new(|panic| tracing::error!(%panic, "a thread panicked")));
    }
}
