//! OAuth clients in both directions, and the REST messages that call out with them.

use selvage_connector_kit::{Record, endpoint_uri, ids};
use selvage_domain::EdgeType;
use selvage_domain::EntityType::{Connection, Credential, Identity};

use super::people::user;
use super::row::Row;
use crate::endpoint;
use crate::import::Draft;

/// A REST message by the name that scripts call it.
pub(super) fn named_message(instance: &str, name: &str) -> Record {
    ids::servicenow_row(Connection, instance, "rest-messages", name)
}

/// An OIDC client is a kind of OAuth entity, and shows in both tables under one `sys_id`.
fn claim_client(draft: &mut Draft, row: &Row<'_>, direction: &str) -> Record {
    let record = row.other(Identity, "oauth_entity", row.text("sys_id"));
    let node = draft.scan.claim(&record).name(row.text("name")).set("subtype", "oauth_client");
    node.set("client_id", row.text("client_id")).set("direction", direction).set("enabled", row.flag("active"));
    record
}

pub(super) fn read_oauth_client(row: &Row<'_>, draft: &mut Draft) {
    let token_url = endpoint_uri(row.text("token_url"));
    // Of the other types, only one that calls out needs a token URL.
    let calls_out = match row.text("type").to_lowercase().as_str() {
        "oauth_provider" => true,
        "client" => false,
        _ => token_url.is_some(),
    };
    let is_outbound = calls_out && row.text("sys_class_name") != "oauth_oidc_entity";
    let record = claim_client(draft, row, if is_outbound { "outbound" } else { "inbound" });
    draft.scan.claim(&record).set("token_url", token_url.map(String::from));
    if let Some(user) = user(row, "user").filter(|_| !is_outbound) {
        draft.scan.edge(&record, EdgeType::AUTHENTICATES_AS, &user);
    }
    draft.take("OAuth clients");
}

/// A correlation rule leads on from a client to its user, by what its provider says.
pub(super) fn read_oidc_client(row: &Row<'_>, draft: &mut Draft) {
    let record = claim_client(draft, row, "inbound");
    let provider = row.other(Credential, "oidc_provider_configuration", row.text("oidc_provider_configuration"));
    draft.scan.claim(&record).set("instance", row.instance).set("oidc_provider", provider.source_id());
    draft.take("OIDC clients");
}

pub(super) fn read_oidc_provider(row: &Row<'_>, draft: &mut Draft) {
    let (claim, field) = (row.text("user_claim"), row.text("user_field"));
    let node = draft.scan.claim(&row.record(Credential)).name(row.text("name")).set("subtype", "oidc_provider");
    node.set("user_claim", claim).set("user_field", field);
    if !matches!((claim, field), ("aud" | "appid" | "azp", "user_name")) {
        draft.warn("an OIDC provider maps each caller to a user of its own, whose rights are not followed");
    }
    draft.take("OIDC providers");
}

pub(super) fn read_profile(row: &Row<'_>, draft: &mut Draft) {
    let record = row.record(Credential);
    draft.scan.claim(&record).name(row.text("name")).set("subtype", "oauth_profile");
    let client = row.target("oauth_entity", Identity, "oauth_entity");
    draft.join("OAuth profiles", Some(record), EdgeType::AUTHENTICATES_AS, client);
}

/// Scripts know a message by its name and its methods know it by its `sys_id`, so it is two records: the name, and
/// the address.
pub(super) fn read_rest_message(row: &Row<'_>, draft: &mut Draft) {
    let address = claim_address(draft, row, &format!("{} (endpoint)", row.text("name")), "rest_endpoint");
    let named = named_message(row.instance, row.text("name"));
    draft.scan.claim(&named).name(row.text("name")).set("subtype", "rest_message");
    draft.scan.edge(&named, EdgeType::USES, &address);
    draft.take("REST messages");
}

pub(super) fn read_rest_method(row: &Row<'_>, draft: &mut Draft) {
    let name = row.first(&["function_name", "http_method"]).unwrap_or_default();
    let method = claim_address(draft, row, name, "rest_method");
    draft.scan.claim(&method).set("method", row.text("http_method").to_uppercase());
    let message = row.target("rest_message", Connection, "sys_rest_message");
    draft.join("REST methods", message, EdgeType::USES, Some(method));
}

fn claim_address(draft: &mut Draft, row: &Row<'_>, name: &str, subtype: &str) -> Record {
    let record = row.record(Connection);
    let node = draft.scan.claim(&record).name(name).set("subtype", subtype);
    node.set("endpoint_uri", endpoint::fixed_part(row.text("rest_endpoint"), "${").map(String::from));
    node.set("authentication_type", row.text("authentication_type"));
    // The column keeps its value when the message moves to another kind of authentication.
    let uses_oauth = matches!(row.text("authentication_type"), "" | "oauth2");
    if let Some(profile) = row.target("oauth2_profile", Credential, "oauth_entity_profile").filter(|_| uses_oauth) {
        draft.scan.edge(&record, EdgeType::AUTHENTICATES_VIA, &profile);
    }
    record
}
