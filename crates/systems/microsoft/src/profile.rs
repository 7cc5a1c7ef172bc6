//! The tenants and hosts that an entity shows to be part of the estate, who can make it act, and the log that would
//! show its use.

use selvage_authority::linking::Record;
use selvage_authority::{Agent, Editing, Exposure, Profile, Setup, SetupRights, site};
use selvage_domain::EntityType;
use selvage_system_aws::entra_tenant_place;
use url::Url;

/// Azure resources whose name is the first label of their hosts.
const HOSTS: [(&str, &[&str]); 5] = [
    (
        "microsoft.cognitiveservices/accounts",
        &["cognitiveservices.azure.com", "openai.azure.com", "services.ai.azure.com"],
    ),
    ("microsoft.keyvault/vaults", &["vault.azure.net"]),
    ("microsoft.search/searchservices", &["search.windows.net"]),
    ("microsoft.storage/storageaccounts", &["blob.core.windows.net", "dfs.core.windows.net", "queue.core.windows.net"]),
    ("microsoft.web/sites", &["azurewebsites.net"]),
];

/// The tenants that publish Microsoft's own applications.
const OWN_PUBLISHERS: [&str; 2] = ["f8cdef31-a31e-4b4a-93e4-5f571e91255a", "72f988bf-86f1-41af-91ab-2d7cd011db47"];

pub(crate) fn fill(record: &Record<'_>, profile: &mut Profile) {
    profile.places.extend(record.text("arm_id").into_iter().flat_map(|arm_id| sites(&arm_id)));
    let source_system = record.entity.source_system.as_str();
    // A role here is an assignment, and what it allows is in a definition that is most often built in.
    if record.entity.entity_type == EntityType::Role && matches!(source_system, "entra_id" | "azure") {
        profile.editing = Editing::Fixed;
    }
    if source_system == "azure_foundry" && record.text("subtype").as_deref() == Some("foundry_agent") {
        profile.agent = Some(Agent::on("Foundry"));
    }
    if source_system != "entra_id" {
        return;
    }
    let tenant = record.text("tenant_id").map(|id| id.to_lowercase());
    let is_principal = || ["principal_id", "object_id", "app_id"].iter().any(|key| record.text(key).is_some());
    if record.entity.entity_type == EntityType::Identity && is_principal() {
        profile.places.push(entra_tenant_place(tenant.as_deref()));
    }
    if record.text("subtype").is_some_and(|subtype| matches!(subtype.as_str(), "agent_identity" | "agent_user")) {
        (profile.exposure, profile.agent) = (Exposure::Agent, Some(Agent::on("Entra Agent ID")));
    }
    if record.text("user_type").is_some_and(|kind| kind.eq_ignore_ascii_case("guest")) {
        profile.exposure = Exposure::External;
    }
    match record.text("publisher_tenant_id") {
        Some(publisher) if OWN_PUBLISHERS.contains(&publisher.as_str()) => {
            profile.setup =
                Some(Setup { name: "Microsoft's applications", rights: SetupRights::Limited, manager: None });
        }
        // Its publisher holds the credentials.
        Some(publisher) if tenant.as_ref().is_some_and(|own| *own != publisher) => {
            profile.exposure = Exposure::External
        }
        _ => {}
    }
    // The log of service principals' sign-ins leaves managed identities out.
    let is_application = record.text("service_principal_type").is_some_and(|it| it.eq_ignore_ascii_case("application"));
    if let Some(tenant) = tenant.filter(|_| is_application && record.flag("usage_tracked") != Some(true)) {
        profile.watchers = Some(format!("entra-{tenant}-sign-ins").parse().into_iter().collect());
    }
}

/// Logic Apps share hosts, so a site is a host and a workflow.
pub(crate) fn logic_app(url: &Url) -> Option<String> {
    let host = url.host_str().filter(|host| host.contains(".logic.azure."))?.trim_end_matches('.');
    Some(site(&format!("{host}/{}", url.path_segments()?.nth(1)?)))
}

fn sites(arm_id: &str) -> Vec<String> {
    let arm_id = arm_id.to_lowercase();
    let Some((parent, name)) = arm_id.rsplit_once('/') else { return Vec::new() };
    let domains = HOSTS.iter().filter(|(kind, _)| parent.ends_with(kind)).flat_map(|(_, domains)| *domains);
    domains.map(|domain| site(&format!("{name}.{domain}"))).collect()
}
