use axum::Json;
use selvage_domain::TenantId;
use selvage_pipeline::Role::Admin;
use selvage_pipeline::{
    Caller, CorrelationSettings, MomentQuery, SettingsSection, TenantFindingSettings, TenantSafetySettings,
};

use crate::endpoint::Endpoint;
use crate::endpoint::Verb::{Get, Put};
use crate::extract::{Body, Call, Id, Reply};
use crate::problem::Failure;
use crate::version::{IfMatch, Tagged};

pub(super) fn endpoints() -> Vec<Endpoint> {
    vec![
        Endpoint::new(
            Get,
            "/admin/tenants/{id}/correlation-settings",
            Admin,
            get_link_settings,
            "Get the rule settings",
        ),
        Endpoint::new(
            Put,
            "/admin/tenants/{id}/correlation-settings",
            Admin,
            put_link_settings,
            "Replace the rule settings",
        ),
        Endpoint::new(Get, "/admin/tenants/{id}/safety-settings", Admin, get_safety_settings, "Get the thresholds"),
        Endpoint::new(Put, "/admin/tenants/{id}/safety-settings", Admin, put_safety_settings, "Replace the thresholds"),
        Endpoint::new(
            Get,
            "/admin/tenants/{id}/finding-settings",
            Admin,
            get_finding_settings,
            "Get what is sensitive",
        ),
        Endpoint::new(Put, "/admin/tenants/{id}/finding-settings", Admin, put_finding_settings, "Replace it"),
    ]
}

async fn get_link_settings(
    call: Call<MomentQuery>,
    Id(tenant): Id<TenantId>,
) -> Result<Tagged<CorrelationSettings>, Failure> {
    require_own(&call.caller, &tenant)?;
    let version = match call.query.as_of {
        None => Some(call.service.show_settings(&call.caller, SettingsSection::Correlation).await?),
        Some(_) => None,
    };
    Ok(Tagged(version, call.service.correlation_settings(&tenant, call.query.as_of).await?))
}

#[derive(serde::Deserialize, schemars::JsonSchema)]
#[serde(deny_unknown_fields)]
struct ReasonQuery {
    /// Why, for the record.
    reason: Option<String>,
}

async fn put_link_settings(
    call: Call<ReasonQuery>,
    Id(tenant): Id<TenantId>,
    seen: IfMatch,
    Body(settings): Body<CorrelationSettings>,
) -> Reply<CorrelationSettings> {
    require_own(&call.caller, &tenant)?;
    let (version, reason) = (seen.or_updated_at(None), call.query.reason);
    let saved = call.service.replace_correlation_settings_because(&call.caller, settings, version, reason).await;
    saved.map(Json).map_err(|error| seen.refusal(error))
}

async fn get_safety_settings(call: Call, Id(tenant): Id<TenantId>) -> Result<Tagged<TenantSafetySettings>, Failure> {
    require_own(&call.caller, &tenant)?;
    let version = call.service.show_settings(&call.caller, SettingsSection::Safety).await?;
    Ok(Tagged(Some(version), call.service.safety_settings(&tenant).await?))
}

async fn put_safety_settings(
    call: Call,
    Id(tenant): Id<TenantId>,
    seen: IfMatch,
    Body(document): Body<TenantSafetySettings>,
) -> Reply<TenantSafetySettings> {
    require_own(&call.caller, &tenant)?;
    let saved = call
        .service
        .replace_safety_settings(&call.caller, document.settings, seen.or_updated_at(document.updated_at))
        .await;
    saved.map(Json).map_err(|error| seen.refusal(error))
}

async fn get_finding_settings(call: Call, Id(tenant): Id<TenantId>) -> Result<Tagged<TenantFindingSettings>, Failure> {
    require_own(&call.caller, &tenant)?;
    let version = call.service.show_settings(&call.caller, SettingsSection::Finding).await?;
    Ok(Tagged(Some(version), call.service.finding_settings(&tenant).await?))
}

async fn put_finding_settings(
    call: Call,
    Id(tenant): Id<TenantId>,
    seen: IfMatch,
    Body(document): Body<TenantFindingSettings>,
) -> Reply<TenantFindingSettings> {
    require_own(&call.caller, &tenant)?;
    let saved = call
        .service
        .replace_finding_settings(&call.caller, document.settings, seen.or_updated_at(document.updated_at))
        .await;
    saved.map(Json).map_err(|error| seen.refusal(error))
}

fn require_own(caller: &Caller, tenant: &TenantId) -> Result<(), Failure> {
    if *tenant == caller.tenant { Ok(()) } else { Err(Failure::not_found(format!("there is no tenant `{tenant}`"))) }
}
