//! One holder's offers, each with the rules that it stands for.

use std::sync::LazyLock;

use selvage_authority::{Offer, Plain};
use serde::Deserialize as _;

use crate::facts::{Facts, facts};
use crate::request::Request;
use crate::roles::Binding;
use crate::rule::Rule;

pub(crate) struct Holding<'a> {
    pub plain: Plain<'a>,
    pub own: Option<&'a Facts>,
    pub held: Vec<Held<'a>>,
}

pub(crate) struct Held<'a> {
    /// Its position among the holder's.
    pub offer: usize,
    pub scope: Request<'a>,
    /// `None` for control of a scope, and for a Secret that is mounted.
    pub binding: Option<&'a Binding>,
    /// `None` when its role is not known.
    pub rules: Option<Vec<&'a Rule>>,
}

impl<'a> Holding<'a> {
    pub(crate) fn new(plain: Plain<'a>) -> Self {
        static EVERYTHING: LazyLock<Rule> = LazyLock::new(|| Rule::new("*", "*", "*"));
        static MOUNTED: LazyLock<Rule> = LazyLock::new(|| Rule::new("get", "core", "secrets"));
        let (holder, own) = (&plain.holder, plain.holder.reading.and_then(facts));
        let groups = holder.roles.iter().filter_map(|role| facts(role.reading));
        let subjects: Vec<_> = own.into_iter().chain(groups).filter_map(Facts::subject).collect();
        let held = |(offer, Offer { permit, address, .. }): (usize, &Offer<'a>)| {
            let scope = Request::of((*address)?)?;
            let binding = permit.compiled(|it| Binding::deserialize(it.conditions.as_ref()?).ok())?.as_ref();
            let rules = match binding {
                Some(binding) => {
                    let mut listed = binding.subjects.iter().flatten();
                    (binding.subjects.is_none() || listed.any(|it| subjects.contains(it))).then_some(())?;
                    binding.rules(scope.cluster, plain.around)
                }
                None if permit.actions.iter().any(|it| it == "*") => Some(vec![&*EVERYTHING]),
                None => Some(Vec::from_iter((scope.resource == "secrets").then(|| &*MOUNTED))),
            };
            Some(Held { offer, scope, binding, rules })
        };
        let held = holder.offers.iter().enumerate().filter_map(held).collect();
        Self { plain, own, held }
    }
}

impl<'a> Held<'a> {
    pub(crate) fn rules(&self) -> impl Iterator<Item = &'a Rule> {
        self.rules.iter().flatten().copied()
    }
}
