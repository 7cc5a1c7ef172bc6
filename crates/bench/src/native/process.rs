//! What one command costs, from a cold start. Only Linux reports processor time and memory this way.

use std::io::Read as _;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};

/// Linux gives processor time in hundredths of a second on every platform.
const TICK: Duration = Duration::from_millis(10);

#[derive(Debug, Clone, Default)]
pub(crate) struct Spent {
    pub(crate) processor: Duration,
    pub(crate) clock: Duration,
    pub(crate) peak_bytes: u64,
    /// It was stopped at the limit, so the figures are less than it would take.
    pub(crate) is_stopped: bool,
    pub(crate) output: String,
}

/// Exit code 3 is an answer too: a scan is held, or a gate trips.
pub(crate) fn run(command: &mut Command, limit: Duration) -> Result<Spent> {
    let [mut output, mut errors] = [tempfile::NamedTempFile::new()?, tempfile::NamedTempFile::new()?];
    let (before, started, mut spent) = (children_time()?, Instant::now(), Spent::default());
    let mut child = command.stdin(Stdio::null()).stdout(output.reopen()?).stderr(errors.reopen()?).spawn()?;
    let status = loop {
        if let Some(status) = child.try_wait()? {
            break status;
        }
        spent.peak_bytes = peak_memory(child.id()).unwrap_or(spent.peak_bytes);
        if started.elapsed() > limit {
            spent.is_stopped = true;
            child.kill()?;
        }
        std::thread::sleep(TICK / 2);
    };
    (spent.processor, spent.clock) = (children_time()? - before, started.elapsed());
    output.read_to_string(&mut spent.output)?;
    let complaint = std::io::read_to_string(&mut errors)?;
    ensure!(spent.is_stopped || matches!(status.code(), Some(0 | 3)), "{command:?} failed: {complaint}");
    Ok(spent)
}

/// The most resident memory that a running process has had, in bytes.
pub(crate) fn peak_memory(process: u32) -> Option<u64> {
    let status = std::fs::read_to_string(format!("/proc/{process}/status")).ok()?;
    let kib = status.lines().find_map(|line| line.strip_prefix("VmHWM:"))?.trim().strip_suffix(" kB")?;
    Some(kib.parse::<u64>().ok()? * 1024)
}

/// The user and system time of the children that have been waited for.
fn children_time() -> Result<Duration> {
    let stat = std::fs::read_to_string("/proc/self/stat").context("this part of the benchmark needs Linux")?;
    let fields = stat.rsplit_once(") ").map_or("", |(_, fields)| fields).split(' ');
    Ok(TICK * fields.skip(13).take(2).map(str::parse::<u32>).sum::<Result<u32, _>>()?)
}
