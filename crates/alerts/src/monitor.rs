//! The regular look at a tenant, for whatever only the passing of time reveals.

use std::collections::BTreeSet;
use std::time::Duration;

use futures::future::BoxFuture;
use selvage_domain::TenantId;
use selvage_revisions::boxed;
use selvage_revisions::database::Read;
use selvage_revisions::error::Result;
use selvage_rows::stored::{Database, put};
use selvage_storage::Expect;
use tokio_util::sync::CancellationToken;

use crate::monitor_state::stalled;
use crate::raising::opening;
use crate::webhooks::outbox;
use crate::{digest, escalation, monitor_state, pulse, resolution, symptoms};

const INTERVAL: Duration = Duration::from_secs(30);

/// One look at a tenant: [`monitor`], and whatever needs the graph.
pub type Look<'a> = dyn Fn(TenantId) -> BoxFuture<'a, Result<()>> + Sync + 'a;

#[boxed]
pub async fn keep_monitoring(db: &Database, look: &Look<'_>, shutdown: &CancellationToken) {
    while !shutdown.is_cancelled() {
        if let Err(error) = monitor_tenants(db, look, shutdown).await {
            tracing::error!(%error, "could not list the tenants to monitor");
        }
        shutdown.run_until_cancelled(tokio::time::sleep(INTERVAL)).await;
    }
}

#[boxed]
pub async fn monitor(db: &Database, tenant: &TenantId) -> Result<()> {
    resolution::resolve_alerts(db, tenant).await?;
    raise_symptoms(db, tenant).await?;
    escalation::escalate_alerts(db, tenant).await?;
    digest::close_the_day(db, tenant).await
}

async fn monitor_tenants(db: &Database, look: &Look<'_>, shutdown: &CancellationToken) -> Result<()> {
    for tenant in db.store.tenants().await?.iter().take_while(|_| !shutdown.is_cancelled()) {
        if let Err(error) = monitor_if_due(db, look, tenant).await {
            tracing::error!(%tenant, %error, "could not monitor a tenant");
        }
    }
    Ok(())
}

async fn monitor_if_due(db: &Database, look: &Look<'_>, tenant: &TenantId) -> Result<()> {
    match monitor_state::monitor_state(db, tenant).await?.record.checked_at {
        Some(checked_at) if db.now().since(checked_at) < INTERVAL => Ok(()),
        _ => look(tenant.clone()).await,
    }
}

async fn raise_symptoms(db: &Database, tenant: &TenantId) -> Result<()> {
    let Read { record: mut state, unchanged } = monitor_state::monitor_state(db, tenant).await?;
    let situation = resolution::situation(db, tenant).await?;
    let (jobs, now) = (&situation.jobs, situation.now);
    state.observe(jobs, now);
    db.commit_unless_beaten(tenant, &[put(&state, unchanged)?]).await?;

    let pulses = pulse::pulses(db, &situation.snapshot, jobs).await?;
    let mut alerts: Vec<_> = pulses.iter().filter_map(|pulse| symptoms::silence(pulse, now)).collect();
    alerts.extend(stalled(&state, jobs, now).into_iter().chain(symptoms::backlog(jobs, now)));

    let unresolved = resolution::unresolved_alerts(db, tenant).await?;
    let standing: BTreeSet<_> = unresolved.iter().map(|it| it.record.cause_key()).collect();
    let outbox = outbox::outbox(db, tenant).await?;
    for alert in alerts.into_iter().filter(|alert| !standing.contains(&alert.cause_key())) {
        db.commit_unless_beaten(tenant, &opening(alert, Expect::Absent, &outbox)?).await?;
    }
    Ok(())
}
