//! What findings need to know about ServiceNow's entities.

use selvage_authority::linking::Record;
use selvage_authority::{Agent, Controls, Editing, Exposure, Outsider, People, Profile, Surroundings, site};
use selvage_domain::EntityType;

use crate::shelves;

const CALLERS: &str = "Who may start a ServiceNow agent is not read.";
const EDITORS: &str = "Who can change a ServiceNow agent is seen only once the ACLs of sn_aia_agent are imported.";

/// An agent is changed by writing its row.
pub(crate) fn controls(agent: &Record<'_>, around: &dyn Surroundings) -> Option<Controls> {
    (agent.text("subtype")? == "servicenow_agent").then_some(())?;
    let (instance, _) = agent.entity.source_id.split_once('/')?;
    let tables = around.under(&shelves::table_named(instance, "sn_aia_agent"));
    let address = tables.first().and_then(|table| table.reading.address.clone());
    let unseen = [CALLERS].into_iter().chain(address.is_none().then_some(EDITORS)).collect();
    Some(Controls { address, calling: Vec::new(), changing: vec!["write"], unseen })
}

pub(crate) fn fill(record: &Record<'_>, profile: &mut Profile) {
    let entity = record.entity;
    if entity.source_system != "servicenow" {
        return;
    }
    // An instance is the `acme` of `acme.service-now.com`, or else a whole host name.
    if let Some(instance) = record.text("instance") {
        let domain = if instance.contains('.') { "" } else { ".service-now.com" };
        profile.places.push(site(&format!("{instance}{domain}")));
    }
    match record.text("subtype").unwrap_or_default().as_str() {
        "ai_user" | "servicenow_agent" => {
            (profile.exposure, profile.agent) = (Exposure::Agent, Some(Agent::on("ServiceNow")));
        }
        "audience" if entity.source_id.ends_with("/anyone") => {
            (profile.exposure, profile.outsider) = (Exposure::Public, Some(Outsider::default()));
        }
        "audience" => (profile.exposure, profile.people) = (Exposure::Broad, Some(People::Everyone)),
        _ if entity.entity_type != EntityType::Role => {}
        "acl" => profile.editing = Editing::Shared,
        _ if record.has("role_name") => profile.editing = Editing::Fixed,
        _ => {}
    }
}
