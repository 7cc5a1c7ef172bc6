//! Says what is wrong in a graph, and keeps that up to date as the graph changes.
//!
//! This crate must not know about a store, the clock, or whether a finding was open before or has been accepted.

mod agents;
mod assertions;
mod assessor;
mod assets;
mod bundles;
mod cause;
mod conclusions;
mod coverage;
mod dormancy;
mod exits;
mod grounds;
mod groups;
mod guesses;
mod holding;
mod incidental;
mod joins;
mod kind;
mod marks;
mod memo;
mod observation;
mod observe;
mod profile;
mod remedies;
mod resume;
mod risks;
mod roster;
mod selector;
mod settings;
mod starts;
mod tags;
mod territory;
mod traits;
mod trusts;
mod vendors;
mod ways;
mod wording;

pub use assertions::{Assertion, AssertionMatches, Exception, SelectorMatches};
pub use assessor::{Assessor, Change};
pub use dormancy::{Dormancy, Period};
pub use kind::{FindingType, Sensitivity, Severity};
pub use observation::{Detail, Escalation, Excuse, FindingId, Observation, Witness};
pub use roster::AccountState;
pub use selector::{Selector, Traits};
pub use selvage_authority::{Exposure, Level, Levels, Party};
pub use settings::FindingSettings;
pub use territory::host_of;
pub use wording::{Name, Wording};
#[doc(hidden)]
pub use {
    bundles::without_regrouping,
    cause::{Cause, Edit, EditKind, RiskId},
    coverage::Coverage,
    guesses::{Guess, Marked, Survey},
    holding::administration,
    marks::Marker,
    observation::{Part, Parts, Presumption, Vendor},
    resume::FindingIndexes,
    risks::{Fold, Risk, group_into_risks},
    roster::{ACTING, Accounts, KnownAgent, Owner, Roster},
    traits::Units,
    wording::{Label, Labels},
};

/// Raise it when the same graph would give other findings. Each tenant's next stitch run then looks at everything.
pub const VERSION: u32 = 3;
