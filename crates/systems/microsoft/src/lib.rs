//! Entra and Azure: their scopes, actions and limits, and the rules that link their objects.
//!
//! `evaluator` hands each offer to `rbac` or `directory`, and says what passes through a group.
//!
//! This crate must not know how a graph is kept or searched.

mod denials;
mod directory;
mod escalation;
mod evaluator;
mod facts;
mod foundry;
mod gaps;
mod keys;
mod levels;
mod patterns;
mod planes;
mod profile;
mod rbac;
mod reading;
mod rights;
mod rules;
mod scopes;
mod vaults;

pub use keys::{
    ENTRA_APP_ID_LOWER, ENTRA_APP_ROLE_AWS_PAIR, ENTRA_APPLICATION_OBJECT_ID, ENTRA_FEDERATED_AWS_SUBJECT,
    ENTRA_LISTED_APPLICATION_ID, ENTRA_SP_OBJECT_ID, ENV_ENTRA_CLIENT_ID,
};
pub use rules::{RULES, principals};
use selvage_authority::linking::Record;
use selvage_authority::{
    About, Address, Controls, Entrance, Evaluator, Holder, InvalidAddress, Permit, Plain, Profile, Reading, Relation,
    Scope, SourceSystem, Surroundings, System, Technique,
};
use url::Url;

use crate::evaluator::Principal;

pub static SYSTEM: Microsoft = Microsoft;

const AZURE_COLOURS: [&str; 2] = ["#0b7f96", "#4fc6dc"];

static ABOUT: About = About {
    name: "Entra and Azure",
    source_systems: &[
        SourceSystem {
            id: "entra_id",
            name: "Entra ID",
            colours: ["#2563c9", "#74a8ff"],
            sample: Some("az ad sp list --all > service-principals.json"),
        },
        SourceSystem {
            id: "azure",
            name: "Azure",
            colours: AZURE_COLOURS,
            sample: Some("az role assignment list --all --include-inherited > assignments.json"),
        },
        SourceSystem { id: "azure_foundry", name: "Azure AI Foundry", colours: AZURE_COLOURS, sample: None },
    ],
    address_property: Some("arm_id"),
    never_evaluated: "In Entra and Azure, Conditional Access, locks, Azure Policy, keys and tokens that were already \
                      handed out, Intune's devices and a blueprint's inheritable permissions are not evaluated. Deny \
                      assignments and eligible roles count only if they were imported.",
    own_hosts: &["login.microsoftonline.com", "graph.microsoft.com", "management.azure.com"],
    probably_sensitive: &[("*/providers/microsoft.keyvault/vaults/*", "key vaults")],
    directory: Some((10, "entra_id")),
    with_accounts: &["entra_id"],
    record_of: ("entra_id", &["principal_id", "app_id", "client_id"]),
    ..About::PLAIN
};

pub struct Microsoft;

impl System for Microsoft {
    fn about(&self) -> &'static About {
        &ABOUT
    }

    fn read(&'static self, record: &Record<'_>) -> Option<Reading> {
        reading::read(self, record)
    }

    fn evaluator<'a>(&'static self, holder: Holder<'a>, around: &'a dyn Surroundings) -> Box<dyn Evaluator<'a> + 'a> {
        Box::new(Principal(Plain { system: self, holder, around }))
    }

    fn parse(&'static self, text: &str, _: Option<&str>) -> Option<Result<Address, InvalidAddress>> {
        text.starts_with('/').then(|| Ok(Address { system: self, text: scopes::normalise(text), realm: None }))
    }

    fn relate(&self, granted: &Address, asked: &Address, around: &dyn Surroundings) -> Relation {
        match directory::has(granted) || directory::has(asked) {
            true => directory::relate(&granted.text, &asked.text),
            false => scopes::relate(granted, &asked.text, around),
        }
    }

    fn entrance(&self, asked: &Address, _: &dyn Surroundings) -> Entrance {
        let keys = if directory::has(asked) { directory::keys_above } else { scopes::keys_bearing_on };
        Entrance { destinations: keys(&asked.text), ..Entrance::default() }
    }

    fn entrance_to(&self, target: &Reading, around: &dyn Surroundings) -> Entrance {
        foundry::entrance_to(target, around)
    }

    fn controls(&'static self, workload: &Record<'_>, around: &dyn Surroundings) -> Option<Controls> {
        foundry::controls(workload, around).or_else(|| escalation::controls(&self.read(workload)?))
    }

    fn techniques(&self) -> Vec<&'static Technique> {
        escalation::techniques()
    }

    fn escalators(&self, target: &Reading, around: &dyn Surroundings) -> Vec<Entrance> {
        escalation::escalators(target, around)
    }

    fn control(&self, resource: &Reading) -> Option<&'static Permit> {
        escalation::control(resource)
    }

    fn enclosing(&self, address: &Address) -> Vec<String> {
        if directory::has(address) { directory::keys_above(&address.text) } else { scopes::keys_above(&address.text) }
    }

    fn scope(&self, address: &Address) -> Option<Scope> {
        let admin_actions: &[&str] = match () {
            () if directory::is_tenant(&address.text) => &[directory::ASSIGN_ROLE],
            () if scopes::is_top(&address.text) => &[scopes::ASSIGN_ROLE],
            () => return None,
        };
        Some(Scope { admin_actions, account_id: None })
    }

    fn fitting(&self, address: &Address) -> Vec<String> {
        scopes::fitting_actions(&address.text)
    }

    fn gaps(&self, asked: &Address, action: Option<&str>, around: &dyn Surroundings) -> Vec<String> {
        gaps::about_resource(asked, action, around)
    }

    fn profile(&self, record: &Record<'_>, profile: &mut Profile) {
        profile::fill(record, profile);
    }

    fn shared_site(&self, url: &Url) -> Option<String> {
        profile::logic_app(url)
    }
}
