//! What holds in any system: the documented properties, people, endpoints and OIDC tokens.
//!
//! This crate must not know about any other system.

mod endpoint;
mod github;
mod people;
mod profile;
mod rules;
mod tokens;

pub use endpoint::ENDPOINT_URI_NORMALIZED;
pub use github::Repository;
pub use people::{EMAIL_LOWER, USER_EMAIL_TAG};
pub use rules::RULES;
use selvage_authority::linking::Record;
use selvage_authority::{About, Entrance, Evaluator, Holder, Plain, Profile, Reading, Surroundings, System};
pub use tokens::{subjects as subjects_key, token_of};

pub static SYSTEM: Generic = Generic;

static ABOUT: About = About {
    name: "Other systems",
    never_evaluated: "Only what a connector reports counts: not network rules or expired credentials.",
    ..About::PLAIN
};

pub struct Generic;

impl System for Generic {
    fn about(&self) -> &'static About {
        &ABOUT
    }

    fn read(&'static self, record: &Record<'_>) -> Option<Reading> {
        tokens::read(record)
    }

    fn evaluator<'a>(&'static self, holder: Holder<'a>, around: &'a dyn Surroundings) -> Box<dyn Evaluator<'a> + 'a> {
        Box::new(tokens::Bearer(Plain { system: self, holder, around }))
    }

    fn entrance_to(&self, target: &Reading, _: &dyn Surroundings) -> Entrance {
        Entrance { callers: tokens::narrower_keys(target), ..Entrance::default() }
    }

    fn profile(&self, record: &Record<'_>, profile: &mut Profile) {
        profile::fill(record, profile);
    }
}
