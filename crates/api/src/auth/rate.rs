//! How often one credential may call, counted in this process.

use std::num::NonZeroU32;
use std::sync::atomic::{AtomicUsize, Ordering};

use axum::http::StatusCode;
use governor::clock::Clock as _;
use governor::{DefaultKeyedRateLimiter, Quota, RateLimiter};
use selvage_domain::TenantId;
use selvage_pipeline::Caller;

use crate::problem::Failure;

const REQUESTS_BETWEEN_SWEEPS: usize = 4096;

pub(super) struct RateLimit {
    per_minute: NonZeroU32,
    /// By principal, so that a workload gains nothing by fetching a new JWT.
    limiter: DefaultKeyedRateLimiter<(TenantId, String)>,
    requests: AtomicUsize,
}

impl RateLimit {
    pub(super) fn new(per_minute: NonZeroU32) -> Self {
        Self { per_minute, limiter: RateLimiter::keyed(Quota::per_minute(per_minute)), requests: AtomicUsize::new(0) }
    }

    pub(super) fn check(&self, caller: &Caller) -> Result<(), Failure> {
        if self.requests.fetch_add(1, Ordering::Relaxed).is_multiple_of(REQUESTS_BETWEEN_SWEEPS) {
            self.limiter.retain_recent();
        }
        self.limiter.check_key(&(caller.tenant.clone(), caller.principal.principal_id.clone())).map_err(|refusal| {
            let detail = format!("this credential is over the limit of {} requests a minute", self.per_minute);
            Failure::new(StatusCode::TOO_MANY_REQUESTS, "rate_limited", detail)
                .retry_after(refusal.wait_time_from(self.limiter.clock().now()))
        })
    }
}
