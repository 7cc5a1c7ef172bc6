//! Service principal sign-ins: Entra's own word that an identity was used.

use selvage_connector_kit::ids;
use serde::Deserialize;

use super::{ENTRA, lists};
use crate::guid::Guid;
use crate::import::{Draft, Extent, Format, ImportError, Listing, Shape};

pub(crate) static SIGN_INS: Format = Format {
    system: &ENTRA,
    id: "sign-ins",
    command: "Graph /beta/auditLogs/signIns?$filter=signInEventTypes/any(t: t eq 'servicePrincipal')",
    shape: Shape::Test(|it| lists(it, &["signIns"], &[&["servicePrincipalId", "status"], &["signInEventTypes"]])),
    extent: Extent::Log,
    instance: super::tenant,
    read,
};

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct SignIn {
    id: String,
    created_date_time: Option<String>,
    #[serde(default)]
    service_principal_id: String,
    #[serde(default)]
    user_id: String,
    resource_display_name: Option<String>,
    resource_id: Option<String>,
    status: Status,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Status {
    error_code: i64,
}

fn read(listing: &Listing<'_>, draft: &mut Draft) -> Result<(), ImportError> {
    let mut times = Vec::new();
    for sign_in in listing.rows::<SignIn>()? {
        let is_real = |id: &Guid| id.as_str().contains(|digit| !matches!(digit, '0' | '-'));
        let by_person = Guid::parse(&sign_in.user_id).is_some_and(|id| is_real(&id));
        let Some(principal) = Guid::parse(&sign_in.service_principal_id).filter(|id| is_real(id) && !by_person) else {
            draft.skip("sign-ins by people");
            continue;
        };
        times.extend(sign_in.created_date_time.as_deref().and_then(|time| time.parse::<selvage_domain::Time>().ok()));
        if sign_in.status.error_code != 0 {
            draft.skip("sign-ins that failed");
            continue;
        }
        let row = draft.scan.evidence(&ids::entra_principal(principal.as_str()), "sign_in", &sign_in.id);
        row.occurred_at = sign_in.created_date_time;
        let target = [("resource", sign_in.resource_display_name), ("resource_id", sign_in.resource_id)];
        row.properties = target.into_iter().filter_map(|(key, value)| Some((key, value?.into()))).collect();
        draft.take("sign-ins");
    }
    draft.cover(listing, "sign_in", times.into_iter());
    Ok(())
}
