//! The way into the console for someone who has just started `serve` and has no key yet.

use std::io::{Write as _, stdout};

use anyhow::Result;
use selvage_domain::TenantId;
use selvage_pipeline::{ApiKey, Caller, KeyQuery, Limit, Role, Service};

/// `None` on a shared store, whose server's output is read by more people than its owner.
pub(crate) async fn link_token(service: &Service, store: &str, tenant: &TenantId) -> Result<Option<String>> {
    if store.contains("://") || has_admin_key(service, tenant).await? {
        return Ok(None);
    }
    Ok(Some(service.create_sign_in_link(tenant).await?))
}

/// It goes to stdout, so that it stays out of the log.
pub(crate) fn print_link(origin: &str, token: &str) -> Result<()> {
    let link = selvage_console::sign_in_link(origin, token);
    Ok(writeln!(stdout(), "Open the console with this link. It works once, within an hour.\n\n    {link}\n")?)
}

async fn has_admin_key(service: &Service, tenant: &TenantId) -> Result<bool> {
    let mut query = KeyQuery::default();
    query.limit = Some(Limit::MAX);
    let keys = service.keys(&Caller::local(tenant.clone(), "serve"), query).await?;
    let is_valid = |key: &ApiKey| key.revoked_at.is_none() && key.expires_at.is_none_or(|at| service.now() < at);
    Ok(keys.next_cursor.is_some() || keys.items.iter().any(|key| key.role.includes(Role::Admin) && is_valid(key)))
}
