//! Okta: who may sign in to an application, what its administrators may do, and its links to AWS.
//!
//! This crate must not know how a graph is kept or searched.

mod administrator;
mod assignment;
mod escalation;
mod evaluator;
mod facts;
mod linking;
mod permissions;
mod shelves;

pub use linking::RULES;
use selvage_authority::linking::Record;
use selvage_authority::{
    About, Address, Editing, Entrance, Evaluator, Holder, Levels, People, Permit, Plain, Profile, Reading, Scope,
    SourceSystem, Surroundings, System, Technique,
};

use crate::administrator::Administrator;

pub static SYSTEM: Okta = Okta;

const SOURCE: &str = "okta";
/// What an assignment to an application gives.
const SIGN_IN: &str = "sign_in";

static ABOUT: About = About {
    name: "Okta",
    source_systems: &[SourceSystem {
        id: SOURCE,
        name: "Okta",
        colours: ["#0f7c86", "#5cc8d2"],
        sample: Some("curl -H \"Authorization: SSWS $OKTA_API_TOKEN\" https://ORG.okta.com/api/v1/users > users.json"),
    }],
    directory: Some((30, SOURCE)),
    with_accounts: &[SOURCE],
    only_use: &[SIGN_IN],
    never_evaluated: "In Okta, sign-on policies, group rules, API tokens, identity providers, Workflows, and what a user \
                      may do inside an application are not evaluated.",
    ..About::PLAIN
};

pub struct Okta;

impl System for Okta {
    fn about(&self) -> &'static About {
        &ABOUT
    }

    fn read(&'static self, record: &Record<'_>) -> Option<Reading> {
        facts::read(self, record)
    }

    fn evaluator<'a>(&'static self, holder: Holder<'a>, around: &'a dyn Surroundings) -> Box<dyn Evaluator<'a> + 'a> {
        Box::new(Administrator::new(Plain { system: self, holder, around }))
    }

    fn entrance(&self, asked: &Address, _: &dyn Surroundings) -> Entrance {
        Entrance { destinations: self.enclosing(asked), ..Entrance::default() }
    }

    fn techniques(&self) -> Vec<&'static Technique> {
        escalation::TECHNIQUES.to_vec()
    }

    fn escalators(&self, target: &Reading, _: &dyn Surroundings) -> Vec<Entrance> {
        let org = facts::facts(target).filter(|it| it.can_be_taken()).map(|it| it.org_address());
        Vec::from_iter(org.map(|org| Entrance { needs: Some((org, Vec::new())), ..Entrance::default() }))
    }

    fn control(&self, resource: &Reading) -> Option<&'static Permit> {
        escalation::control(resource)
    }

    fn enclosing(&self, address: &Address) -> Vec<String> {
        vec![shelves::at(&address.text)]
    }

    fn scope(&self, address: &Address) -> Option<Scope> {
        (!address.text.contains("/apps/")).then_some(Scope { admin_actions: &["*"], account_id: None })
    }

    fn levels(&self, action: &str) -> Levels {
        permissions::levels(action)
    }

    fn profile(&self, record: &Record<'_>, profile: &mut Profile) {
        match (record.entity.source_system == SOURCE).then(|| record.text("subtype")).flatten().as_deref() {
            Some("aws_role") => profile.people = Some(People::Group),
            Some("admin_role" | "app_assignment") => profile.editing = Editing::Fixed,
            _ => {}
        }
    }
}
