//! Links entities across systems by deterministic rules: the registry, collisions, classes and the canonical view.
//!
//! This crate must not know about a store, the clock, edges, paths or any one system.

mod blocklist;
mod buckets;
mod canonical;
mod changes;
mod classes;
mod collisions;
mod decisions;
mod explain;
mod ledger;
mod linker;
mod lookups;
mod manual;
mod matched;
mod meshes;
mod prefix_join;
mod registry;
mod rulings;

mod setback;
mod settings;
mod survivorship;

pub use canonical::{CanonicalView, Contribution, PropertyLineage};
pub use changes::{Change, LinkChanges};
pub use classes::MAX_CLASS_SIZE;
pub use explain::{Concluded, RuleExplanation, SideKeys, Verdict, explain, looked_up_by};
pub use linker::Linker;
pub use matched::MANUAL_RULE_ID;
pub use registry::rule_set_hash;
pub use selvage_authority::linking::{CollisionPolicy, Rule, Side};
pub use selvage_systems::RULES;
pub use setback::{Cause, Setback, SetbackId};
pub use settings::{BlockedPair, CorrelationSettings, ManualLink, RuleParams, RuleSwitch};
pub use survivorship::{SURVIVORSHIP_VERSION, Survivorship};
