//! Sends an HTTP request again while the server is busy or unreachable.

use std::time::{Duration, SystemTime};

use backon::{BackoffBuilder, ExponentialBuilder};
use reqwest::header::{HeaderMap, RETRY_AFTER};
use reqwest::{RequestBuilder, Response, StatusCode};

/// The most that a server's `Retry-After` can make us wait at a time.
const LONGEST_WAIT: Duration = Duration::from_secs(300);

/// When to repeat a request that is safe to repeat.
#[derive(Debug, Clone, Copy)]
pub struct Retry(ExponentialBuilder);

impl Default for Retry {
    fn default() -> Self {
        Self::new(5, Duration::from_millis(500))
    }
}

impl Retry {
    /// Up to `repeats` more tries. The wait starts at `first_wait` and doubles, unless the server names one.
    pub fn new(repeats: usize, first_wait: Duration) -> Self {
        Self(ExponentialBuilder::new().with_max_times(repeats).with_min_delay(first_wait).with_jitter())
    }

    /// Repeats after a 429, a 5xx or a network failure, and gives the last outcome when the tries run out.
    pub async fn send(&self, request: impl Fn() -> RequestBuilder) -> reqwest::Result<Response> {
        let mut waits = self.0.build();
        loop {
            let outcome = request().send().await;
            let is_transient = match &outcome {
                Ok(reply) => reply.status() == StatusCode::TOO_MANY_REQUESTS || reply.status().is_server_error(),
                Err(error) => !error.is_builder(),
            };
            let Some(wait) = waits.next().filter(|_| is_transient) else { return outcome };
            tokio::time::sleep(outcome.ok().as_ref().and_then(retry_after).unwrap_or(wait)).await;
        }
    }
}

fn retry_after(reply: &Response) -> Option<Duration> {
    let until_reset = || rate_limit_wait(reply.headers()).filter(|_| reply.status() == StatusCode::TOO_MANY_REQUESTS);
    number(reply.headers(), RETRY_AFTER.as_str())
        .map(|it| Duration::from_secs(it).min(LONGEST_WAIT))
        .or_else(until_reset)
}

/// The time until a rate limit starts again, if `X-Rate-Limit-*` headers say that under a tenth of it is left.
#[doc(hidden)]
pub fn rate_limit_wait(headers: &HeaderMap) -> Option<Duration> {
    let [limit, left, reset] =
        ["limit", "remaining", "reset"].map(|name| number(headers, &format!("x-rate-limit-{name}")));
    let is_low = left.unwrap_or(0).saturating_mul(10) < limit.unwrap_or(0).max(1);
    let wait = Duration::from_secs(reset?.saturating_add(1)).saturating_sub(SystemTime::UNIX_EPOCH.elapsed().ok()?);
    is_low.then(|| wait.min(LONGEST_WAIT))
}

fn number(headers: &HeaderMap, name: &str) -> Option<u64> {
    headers.get(name)?.to_str().ok()?.trim().parse().ok()
}
