//! What findings need to know about ServiceNow's entities.

use selvage_authority::linking::Record;
use selvage_authority::{Editing, Exposure, Outsider, People, Profile, site};
use selvage_domain::EntityType;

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
        "ai_user" => profile.exposure = Exposure::Agent,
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
