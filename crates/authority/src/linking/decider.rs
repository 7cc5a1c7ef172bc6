//! Pairs that no equal key gives, because a system decides them by its own rules.

use std::any::Any;
use std::fmt::Debug;

use super::record::Record;

#[derive(Debug)]
pub struct Decider {
    /// `None` for an entity that can be on neither side.
    pub read: fn(&Record<'_>) -> Option<Box<dyn Candidate>>,
    /// What B does to A, as in "cannot assume".
    pub verb: &'static str,
}

/// What a decision needs to know about one entity.
pub trait Candidate: Any + Debug + Send + Sync {
    /// Its part in two joins, which give the pairs worth deciding. In the first an A seeks a B, and in the second a B
    /// seeks an A.
    fn terms(&self) -> [Terms; 2];

    /// The meshes that it is in as a B, and as an A. Where one has a [crowd](crate::CROWD) on both sides, its pairs get
    /// no links, and the evaluator gives [their steps](crate::Evaluator::crowds).
    fn meshes(&self) -> [&[String]; 2] {
        [&[], &[]]
    }

    fn is_same(&self, other: &dyn Candidate) -> bool;

    /// How this B gets into `target`, or why it does not.
    fn enter(&self, target: &dyn Candidate) -> Result<Admitted, String>;
}

/// One entity's part in a join, which pairs whoever seeks a prefix with whoever offers an address that starts with it.
#[derive(Debug, Default)]
pub struct Terms {
    pub offers: Vec<String>,
    pub seeks: Vec<String>,
}

pub struct Admitted {
    pub key: String,
    /// Ends the rule's own reason.
    pub how: String,
    pub doubt: Option<String>,
}

impl dyn Candidate {
    pub fn downcast<T: Any>(&self) -> Option<&T> {
        (self as &dyn Any).downcast_ref()
    }
}
