//! A holder with the admin roles that it is assigned.

use selvage_authority::{Offer, Plain};
use serde::Deserialize as _;

use crate::assignment::{Assignment, Written};
use crate::facts::{CLIENT, Facts, facts};

pub(crate) struct Administrator<'a> {
    pub plain: Plain<'a>,
    pub own: Option<&'a Facts>,
    pub assignments: Vec<Assignment<'a>>,
}

impl<'a> Administrator<'a> {
    pub(crate) fn new(plain: Plain<'a>) -> Self {
        let own = plain.holder.reading.and_then(facts);
        let assignment = |(index, Offer { permit, address, .. }): (usize, &Offer<'a>)| {
            let written = permit.compiled(|it| Written::deserialize(it.conditions.as_ref()?).ok())?.as_ref()?;
            let mut assignment = Assignment::new(index, written, (*address)?.realm.as_ref()?, plain.around);
            if let Some(client) = own.filter(|own| own.subtype == CLIENT) {
                assignment.narrow_to(client.scopes.as_deref());
            }
            Some(assignment)
        };
        let assignments = plain.holder.offers.iter().enumerate().filter_map(assignment).collect();
        Self { plain, own, assignments }
    }
}
