//! The company in Entra and Azure: one tenant, and subscriptions under one management group.

mod directory;
pub(crate) mod roles;
mod subscription;

use anyhow::Result;
use serde_json::json;

use self::directory::Directory;
pub(crate) use self::directory::GLOBAL_ADMINISTRATOR;
use crate::company::Company;
use crate::dice::Dice;
use crate::{Estate, Options};

const MANAGEMENT_GROUPS: &str = "/providers/Microsoft.Management/managementGroups";

/// Where risks can be planted.
pub(crate) struct Sites {
    pub(crate) tenant: String,
    pub(crate) subscription: String,
    /// The growth team's group.
    pub(crate) growth: String,
}

/// Everything lies under `microsoft/TENANT`.
pub(crate) fn export(options: &Options, company: &Company, out: &mut Estate) -> Result<Option<Sites>> {
    if options.subscriptions == 0 {
        return Ok(None);
    }
    let dice = |part: &str| Dice::new(options.seed, &format!("microsoft/{part}"));
    let mut directory = Directory::new(&mut dice("plan"), company);
    let (folder, top) =
        (format!("microsoft/{}", directory.tenant), format!("{MANAGEMENT_GROUPS}/{}", directory.tenant));
    let (mut files, mut descendants, mut subscription) = (Vec::new(), Vec::new(), String::new());
    for number in 0..options.subscriptions {
        let dice = &mut dice(&format!("subscription/{number}"));
        let id = dice.uuid();
        let made = subscription::make(dice, company, &mut directory, &id, &top);
        files.extend(made.into_iter().map(|(name, reply)| (format!("{id}/{name}"), reply)));
        descendants.push(json!({"id": format!("/subscriptions/{id}"), "properties": {"parent": {"id": top}}}));
        subscription = id;
    }
    files.push(("descendants".to_owned(), json!({"value": descendants})));
    files.extend(directory.files(&mut dice("directory"), company));
    // Release 0.1 would refuse or misread these.
    let is_later = |name: &str| ["eligible", "deny", "key-vaults"].iter().any(|later| name.contains(later));
    files.retain(|(name, _)| !(options.identities_only && is_later(name)));
    files.into_iter().try_for_each(|(name, reply)| out.add(&format!("{folder}/{name}"), reply))?;
    Ok(Some(Sites { growth: directory.team("growth").to_owned(), tenant: directory.tenant, subscription }))
}
