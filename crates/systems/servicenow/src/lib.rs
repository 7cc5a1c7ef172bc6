//! ServiceNow: how its ACLs decide access to tables, and the rules that link its OAuth clients.
//!
//! This crate must not know how a graph is kept or searched.

mod caller;
mod escalation;
mod evaluator;
mod facts;
mod gaps;
mod instance;
mod keys;
mod matching;
mod profile;
mod rules;
mod shares;
mod shelves;

pub use keys::{LOGIN_USER_NAME, OAUTH_CLIENT_ID_LOWER, OIDC_CLIENT_USER_NAME};
pub use rules::RULES;
use selvage_authority::linking::Record;
use selvage_authority::{
    About, Address, Controls, Entrance, Evaluator, Holder, Permit, Profile, Reading, Relation, Scope, SourceSystem,
    Surroundings, System, Technique,
};

use crate::evaluator::AclEvaluator;
use crate::facts::{ALL_TABLES, Audience, Facts, Kind, OTHER_TABLES, facts};
use crate::instance::Instance;
use crate::shares::Holding;

pub static SYSTEM: ServiceNow = ServiceNow;

static ABOUT: About = About {
    name: "ServiceNow",
    source_systems: &[SourceSystem {
        id: "servicenow",
        name: "ServiceNow",
        colours: ["#47801f", "#93cf62"],
        sample: Some("curl -u USER https://INSTANCE.service-now.com/api/now/table/oauth_entity > oauth_entity.json"),
    }],
    with_accounts: &["servicenow"],
    probably_sensitive: &[("*sn_hr_*", "tables of HR records")],
    never_evaluated: "In ServiceNow, field ACLs, business rules, data filters, domain separation, what scripts do as \
                      the system, role delegation and agents that run as their caller are not evaluated.",
    ..About::PLAIN
};

pub struct ServiceNow;

impl System for ServiceNow {
    fn about(&self) -> &'static About {
        &ABOUT
    }

    fn read(&'static self, record: &Record<'_>) -> Option<Reading> {
        facts::read(self, record)
    }

    fn evaluator<'a>(&'static self, holder: Holder<'a>, around: &'a dyn Surroundings) -> Box<dyn Evaluator<'a> + 'a> {
        Box::new(AclEvaluator { holding: Holding::new(holder), around })
    }

    fn relate(&self, granted: &Address, asked: &Address, around: &dyn Surroundings) -> Relation {
        match granted.realm == asked.realm {
            false => Relation::Apart,
            true if granted.text == asked.text => Relation::Inside,
            true if granted.text == ALL_TABLES => Relation::Around,
            true => {
                let mut tiers = Instance::table_at(asked, around).into_iter().flat_map(|table| table.tiers());
                let tier = tiers.find(|tier| tier.table.address == granted);
                tier.map_or(Relation::Apart, |tier| tier.doubt.map_or(Relation::Around, Relation::Perhaps))
            }
        }
    }

    fn entrance(&self, asked: &Address, around: &dyn Surroundings) -> Entrance {
        let Some(instance) = asked.realm.as_deref() else { return Entrance::default() };
        let tiers = Instance::table_at(asked, around).map(|table| table.tiers()).unwrap_or_default();
        let above = tiers.iter().skip(1).map(|tier| tier.table.facts.name.as_str()).chain([ALL_TABLES]);
        let acls = || tiers.iter().flat_map(|tier| tier.table.acls()).map(|(_, acl)| acl);
        let is_open = |acl| Instance { name: instance, around }.requirement(acl).audience().is_some();
        // Past a deny-unless ACL that stops an audience, a user may need nothing but the role that it asks for.
        let admits_users =
            acls().any(|acl| acl.denies && !is_open(acl)) && acls().any(|acl| !acl.denies && is_open(acl));
        Entrance {
            needs: None,
            destinations: above
                .map(|name| shelves::table_named(instance, name))
                .chain([shelves::table_at(instance, &asked.text)])
                .collect(),
            callers: [shelves::audiences(instance)]
                .into_iter()
                .chain(admits_users.then(|| shelves::users(instance)))
                .collect(),
        }
    }

    fn entrance_to(&self, target: &Reading, _: &dyn Surroundings) -> Entrance {
        let Some(Facts { instance, kind: Kind::Audience(audience) }) = facts(target) else {
            return Entrance::default();
        };
        let narrower = (*audience == Audience::Anyone).then(|| shelves::audiences(instance));
        Entrance { callers: [shelves::users(instance)].into_iter().chain(narrower).collect(), ..Entrance::default() }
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

    fn scope(&self, address: &Address) -> Option<Scope> {
        (address.text == ALL_TABLES).then_some(Scope { admin_actions: &["*"], account_id: None })
    }

    fn whole(&self, address: &Address) -> String {
        match &address.realm {
            Some(instance) if self.is_wide(address) => format!("{instance}/{}", address.text),
            _ => address.text.clone(),
        }
    }

    fn is_wide(&self, address: &Address) -> bool {
        [ALL_TABLES, OTHER_TABLES].contains(&address.text.as_str())
    }

    fn enclosing(&self, address: &Address) -> Vec<String> {
        address.realm.iter().map(|instance| shelves::table_at(instance, &address.text)).collect()
    }

    fn gaps(&self, asked: &Address, action: Option<&str>, around: &dyn Surroundings) -> Vec<String> {
        Instance::table_at(asked, around).map(|table| gaps::of_table(table, action)).unwrap_or_default()
    }

    fn controls(&'static self, workload: &Record<'_>, around: &dyn Surroundings) -> Option<Controls> {
        profile::controls(workload, around)
    }

    fn profile(&self, record: &Record<'_>, profile: &mut Profile) {
        profile::fill(record, profile);
    }
}
