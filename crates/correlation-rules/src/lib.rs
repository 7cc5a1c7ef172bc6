//! Links entities across systems by deterministic rules: the registry, collisions, classes and the canonical view.
//!
//! This crate must not know about a store, the clock, edges or paths.

mod assumption;
mod blocklist;
mod buckets;
mod canonical;
mod changes;
mod classes;
mod collisions;
mod explain;
mod ledger;
mod linker;
mod lookups;
mod manual;
mod matched;
mod prefix_join;
mod registry;
mod rule;
mod setback;
mod settings;
mod survivorship;

pub use canonical::{CanonicalView, Contribution, PropertyLineage};
pub use changes::{Change, LinkChanges};
pub use classes::MAX_CLASS_SIZE;
pub use explain::{Concluded, RuleExplanation, SideKeys, Verdict, explain, looked_up_by};
pub use linker::Linker;
pub use matched::MANUAL_RULE_ID;
pub use registry::{RULES, rule_set_hash};
pub use rule::{CollisionPolicy, Rule, Side};
pub use setback::{Cause, Setback, SetbackId};
pub use settings::{BlockedPair, CorrelationSettings, ManualLink, RuleParams, RuleSwitch};
pub use survivorship::{SURVIVORSHIP_VERSION, Survivorship};
