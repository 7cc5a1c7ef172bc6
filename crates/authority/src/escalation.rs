//! Gaining rights by using them.
//!
//! An escalation is a step of a route. It leads to a principal or workload that the holder can come to act as, or to a
//! resource or scope that it can take control of. That entity then holds [`System::control`] on itself, and its own
//! evaluator says where its controller can go on to.
//!
//! A system takes part by [`Evaluator::escalations`] for the steps, [`System::techniques`] for their words, and
//! [`System::escalators`] so that a search from the far end knows what to load.
//!
//! [`Evaluator::escalations`]: crate::Evaluator::escalations
//! [`System::control`]: crate::System::control
//! [`System::techniques`]: crate::System::techniques
//! [`System::escalators`]: crate::System::escalators

use selvage_domain::EntityId;
use serde::{Deserialize, Serialize};

/// A step to more entities than this is power over a crowd. It is searched, but not stored for each of them.
pub const CROWD: usize = 25;

#[derive(Debug, PartialEq, Eq)]
pub struct Technique {
    /// Stored, and unique among all systems.
    pub id: &'static str,
    /// Ends the sentence "It can …". It tells an owner what is exposed, and gives no command.
    pub means: &'static str,
}

/// One technique as one holder can use it, on all the targets for which it rests on the same things.
#[derive(Debug, Clone)]
pub struct Escalation {
    pub technique: &'static Technique,
    pub targets: Targets,
    /// The holder administers the targets' account already, so only those with a step to another system count.
    pub only_leaving: bool,
    /// The actions or roles that it takes, as the vendor names them.
    pub rights: Vec<String>,
    /// The holder's offers that give those, by position. The one to take away comes first.
    pub offers: Vec<usize>,
    /// The limits that bear on it, and any other entity that it rests on.
    pub rests_on: Vec<EntityId>,
    /// Whole sentences, such as "depends on …".
    pub doubt: Option<String>,
}

/// Holders with the same targets share one list of them, so a right on everything does not cost holders times targets.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub enum Targets {
    /// All that is filed under a key. The evaluator need not list them.
    Under(String),
    These(Vec<EntityId>),
}

impl Escalation {
    pub fn new(technique: &'static Technique, targets: Targets) -> Self {
        let (rights, offers, rests_on) = Default::default();
        Self { technique, targets, only_leaving: false, rights, offers, rests_on, doubt: None }
    }
}
