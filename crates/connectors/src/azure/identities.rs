//! The federated credentials of user-assigned managed identities, which Resource Manager lists by resource id.

use std::collections::BTreeMap;

use selvage_connector_kit::{Record, ids};
use selvage_domain::{EdgeType, EntityType};
use serde_json::Value;

use super::arm::{self, Flat};
use super::{AZURE, RESOURCES};
use crate::entra::{self, FederatedCredential};
use crate::guid::Guid;
use crate::import::{Batch, Document, Draft, Extent, Format, ImportError, Listing, Shape};

pub(super) static IDENTITY_CREDENTIALS: Format = Format {
    system: &AZURE,
    id: "identity-credentials",
    command: "az identity federated-credential list --identity-name NAME --resource-group GROUP",
    shape: Shape::Test(lists_credentials),
    extent: Extent::Unknown,
    instance: arm::subscription,
    read,
};

/// A file that is named for the identity's service principal is Entra's listing of them.
fn lists_credentials(document: &Document) -> bool {
    let name = document.file_name();
    let names_principal = Guid::last_in(&name).is_some() && name.split(['-', '_', '.']).any(|word| word == "sp");
    !names_principal && document.texts("/id").any(|id| identity_of(id).is_some())
}

fn identity_of(credential_id: &str) -> Option<&str> {
    Some(arm::parent(credential_id, "federatedIdentityCredentials")?.0)
}

fn read(listing: &Listing<'_>, draft: &mut Draft) -> Result<(), ImportError> {
    let mut by_identity = BTreeMap::<_, Vec<_>>::new();
    for page in &listing.pages {
        for (index, row) in page.document.rows.iter().enumerate() {
            let Flat::<FederatedCredential>(credential) = page.read(index, row)?;
            match row["id"].as_str().and_then(identity_of) {
                Some(identity) => by_identity.entry(identity.to_lowercase()).or_default().push(credential),
                None => draft.skip("federated credentials whose id names no identity"),
            }
        }
    }
    let principals = principals(&listing.batch);
    for (identity, credentials) in by_identity {
        let principal = principals.get(&identity).map(|id| ids::entra_principal(id.as_str()));
        let holder = principal.unwrap_or_else(|| {
            draft.warn(
                "some credentials lead to no identity until `az identity list` is imported, before or after this",
            );
            claim_holder(draft, &identity)
        });
        entra::federate(draft, &holder, &credentials);
    }
    Ok(())
}

/// For a row of `az identity list`, leads the credentials that another import has on to the identity.
pub(super) fn link(draft: &mut Draft, row: &Value) {
    if let Some((identity, principal)) = own_principal(row) {
        let (holder, record) = (claim_holder(draft, identity), arm::claim_identity(draft, &principal, Some(identity)));
        draft.scan.edge(&holder, EdgeType::AUTHENTICATES_AS, &record);
    }
}

/// Stands between the credentials and the identity, as an application does.
fn claim_holder(draft: &mut Draft, identity: &str) -> Record {
    let holder = ids::azure_scope(identity).part(EntityType::Credential, "federation");
    let name = identity.rsplit('/').next().unwrap_or_default().to_lowercase();
    draft.scan.claim(&holder).name(format!("{name} (federation)")).set("subtype", "identity_federation");
    holder
}

fn own_principal(row: &Value) -> Option<(&str, Guid)> {
    let id = row["id"].as_str().filter(|id| arm::parent(id, "userAssignedIdentities").is_some())?;
    Some((id, Guid::parse(row["principalId"].as_str().or(row["properties"]["principalId"].as_str())?)?))
}

/// Each identity's object id by its resource id in lower case, from any listing of the import that has both.
fn principals(batch: &Batch<'_>) -> BTreeMap<String, Guid> {
    let rows = |format| batch.pages_of(format).flat_map(|page| &page.document.rows);
    let in_use = rows(&RESOURCES).filter_map(|row| row["identity"]["userAssignedIdentities"].as_object()).flatten();
    let in_use =
        in_use.filter_map(|(id, identity)| Some((id.as_str(), Guid::parse(identity["principalId"].as_str()?)?)));
    let in_entra = rows(&entra::SERVICE_PRINCIPALS).filter_map(|row| {
        let mut names = row["alternativeNames"].as_array()?.iter().filter_map(Value::as_str);
        Some((names.find(|name| name.starts_with('/'))?, Guid::parse(row["id"].as_str()?)?))
    });
    let all = in_use.chain(in_entra).chain(rows(&RESOURCES).filter_map(own_principal));
    all.map(|(id, principal)| (id.to_lowercase(), principal)).collect()
}
