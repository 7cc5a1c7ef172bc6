//! Keeps the demo's data apart from real data.

use selvage_domain::TenantId;
use selvage_pipeline::{ConnectorSync, List};

use super::estate;
use crate::client::{Client, Request, segment};
use crate::context::Context;
use crate::failure::{Failure, Result};
use crate::inputs::CheckedScan;
use crate::options::Target;
use crate::output::{Block, accent};

/// The selected tenant if it holds nothing but the demo. Failing that `demo`, unless the user chose the tenant.
pub(super) async fn choose<'a>(context: &Context<'a>, scans: &[CheckedScan]) -> Result<(Context<'a>, Client)> {
    let mut targets = vec![context.target.clone()];
    if context.target.server.is_none() && context.target.tenant.as_str() == "default" {
        targets.extend(named("demo").map(|tenant| context.target.with_tenant(tenant)));
    }
    for target in targets {
        let context = Context { target, screen: context.screen };
        let client = context.connect_or_create().await?;
        if !holds_other_data(&client, scans).await? {
            return Ok((context, client));
        }
    }
    let remedy = match context.target.server {
        Some(_) => "Run it without --server, or with the key of an empty tenant",
        None => "Name an empty one with --tenant",
    };
    Err(Failure::bad_input(format!("this tenant holds other data, and the demo must not mix with it. {remedy}")))
}

async fn holds_other_data(client: &Client, scans: &[CheckedScan]) -> Result<bool> {
    let mut pages = client.pages(Request::get("/syncs"), usize::MAX);
    while let Some(page) = pages.next::<List<ConnectorSync>>().await? {
        if page.items.iter().any(|sync| scans.iter().all(|scan| scan.connector_id != sync.connector_id)) {
            return Ok(true);
        }
    }
    Ok(false)
}

/// Warns when other data is about to join that of the demo.
pub(crate) async fn warn_if_mixing(context: &Context<'_>, client: &Client, incoming: &[CheckedScan]) -> Result<()> {
    let demo = estate::scans()?;
    let is_other = |scan: &CheckedScan| demo.iter().all(|own| own.connector_id != scan.connector_id);
    if let Some(first) = demo.first().filter(|_| incoming.iter().any(is_other))
        && client.send::<ConnectorSync>(Request::get(format!("/syncs/{}", segment(&first.sync_id)?))).await.is_ok()
    {
        let warning = "this tenant also holds the demo's made-up estate. To keep your data apart, use another --tenant";
        context.screen.warn(Block::of(warning));
    }
    Ok(())
}

pub(super) fn own_data(target: &Target) -> Block {
    let Some(tenant) = named("mine").filter(|tenant| target.server.is_none() && *tenant != target.tenant) else {
        return Block::default();
    };
    let mut block = Block::of(accent("aws iam get-account-authorization-details > iam.json"));
    block.line(accent(target.with_tenant(tenant).suggest("ingest iam.json")));
    block
}

fn named(tenant: &str) -> Option<TenantId> {
    tenant.parse().ok()
}
