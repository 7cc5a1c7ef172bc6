//! How a holder can gain rights in Entra and Azure. Each side has a table of ways, the keys of their targets, and the
//! code that holds one against a holder's offers.

macro_rules! techniques {
    ($($name:ident = $id:literal, $means:literal;)*) => {
        $(pub(super) static $name: Technique = Technique { id: $id, means: $means };)*
    };
}

mod azure;
mod azure_targets;
mod azure_ways;
mod entra;
mod entra_targets;
mod entra_ways;
mod guards;

use std::sync::LazyLock;

use itertools::Itertools;
use selvage_authority::{Address, Controls, Entrance, Escalation, Permit, Plain, Reading, Surroundings, Technique};

pub(crate) use self::azure_targets::keys as azure_keys;
pub(crate) use self::entra_targets::keys as entra_keys;
use crate::facts::{Subtype, UNNAMED, facts};
use crate::{SYSTEM, directory, scopes};

static TENANT: LazyLock<Permit> = LazyLock::new(|| {
    let mut permit = Permit::allowing(&["microsoft.directory/*"], None);
    permit.admin = true;
    permit
});
static SCOPE: LazyLock<Permit> = LazyLock::new(|| Permit::allowing(&["*"], Some(&["*"])));
/// A key or an access policy gives the data, and nothing through Resource Manager.
static STORAGE: LazyLock<Permit> =
    LazyLock::new(|| Permit::allowing(&[], Some(&["Microsoft.Storage/storageAccounts/*"])));
static VAULT: LazyLock<Permit> = LazyLock::new(|| Permit::allowing(&[], Some(&["Microsoft.KeyVault/vaults/*"])));

/// `offers` are the positions of those that the holder's groups do not keep from it.
pub(crate) fn escalations(plain: &Plain<'_>, offers: &[usize]) -> Vec<Escalation> {
    [entra::escalations(plain, offers), azure::escalations(plain, offers)].concat()
}

pub(crate) fn techniques() -> Vec<&'static Technique> {
    let entra = entra_ways::WAYS.iter().map(|way| way.technique).chain([&entra_ways::ADMINISTER, &entra_ways::ELEVATE]);
    entra.chain(azure_ways::WAYS.iter().map(|way| way.technique)).unique_by(|technique| technique.id).collect()
}

/// A workload is changed by the rights that would run other code in it.
pub(crate) fn controls(workload: &Reading) -> Option<Controls> {
    let scope = facts(workload)?.scope.clone()?;
    let kind = scopes::resource_type(&scope);
    let ways = azure_ways::WAYS.iter().filter(|way| way.kind == kind);
    let changing = ways.flat_map(|way| way.actions).copied().collect_vec();
    Some(Controls {
        address: Some(Address { system: &SYSTEM, text: scope, realm: None }),
        calling: Vec::new(),
        changing: if changing.is_empty() { vec!["*/write"] } else { changing },
        unseen: vec![
            "In Azure, only the Logic Apps and agents that call a workload's endpoint are seen as its callers.",
        ],
    })
}

pub(crate) fn control(resource: &Reading) -> Option<&'static Permit> {
    let address = resource.address.as_ref()?;
    if directory::has(address) {
        return directory::is_tenant(&address.text).then(|| &*TENANT);
    }
    let (kind, _) = address.text.rsplit_once('/')?;
    match () {
        () if kind.ends_with("/microsoft.storage/storageaccounts") => Some(&STORAGE),
        () if kind.ends_with("/microsoft.keyvault/vaults") => Some(&VAULT),
        // Its callers' routes lead through it, and they do not control it.
        () if scopes::is_logic_app(&address.text) || facts(resource)?.is_endpoint => None,
        () => Some(&SCOPE),
    }
}

pub(crate) fn escalators(target: &Reading, around: &dyn Surroundings) -> Vec<Entrance> {
    let Some(facts) = facts(target).filter(|_| !target.keys.is_empty()) else { return Vec::new() };
    let (tenant, mut entrances) = (directory::of_tenant(&facts.tenant), Vec::new());
    let holders_on = |text: String| {
        let realm = Some(facts.tenant.clone()).filter(|tenant| tenant != UNNAMED);
        Entrance { needs: Some((Address { system: &SYSTEM, text, realm }, Vec::new())), ..Entrance::default() }
    };
    if let Some(scope) = &facts.scope {
        // Nothing lies below this address, so only the grants on the scope and above it are loaded.
        let above = format!("{}/-", scope.trim_end_matches('/'));
        entrances.push(Entrance { callers: scopes::keys_bearing_on(&above), ..holders_on(above) });
    }
    entrances.push(Entrance { callers: directory::keys_above(&tenant), ..holders_on(tenant.clone()) });
    entrances.push(holders_on(directory::graph(&facts.tenant)));
    if let Some(object_id) = &facts.object_id {
        let can_be_in_unit = matches!(facts.subtype, Subtype::User | Subtype::Group);
        let bears =
            |part: &&Address| part.text.ends_with(object_id) || (can_be_in_unit && directory::is_unit(&part.text));
        let parts = around.under(&directory::parts(&tenant)).into_iter().filter_map(|it| it.reading.address.as_ref());
        entrances.extend(parts.filter(bears).map(|part| holders_on(part.text.clone())));
    }
    entrances
}
