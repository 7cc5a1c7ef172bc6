//! Looking up what was filed.

use selvage_authority::{Known, Reading, Surroundings};

use crate::facts::Facts;
use crate::{ABOUT, keys};

/// `None` for another system's entity.
pub(crate) fn facts(reading: &Reading) -> Option<&Facts> {
    std::ptr::eq(reading.system.about(), &ABOUT).then_some(())?;
    reading.detail(reading.system, |reading| {
        let facts = Facts::read(reading.entity_type, reading.properties.to_map());
        let is_full_access = reading.keys.contains(&keys::in_organizations("full access"));
        if is_full_access && !facts.policy.is_read() { facts.allowing_all() } else { facts }
    })
}

pub(crate) fn under<'a>(
    around: &'a dyn Surroundings,
    key: &str,
) -> impl Iterator<Item = (Known<'a>, &'a Facts)> + use<'a> {
    around.under(key).into_iter().filter_map(|known| Some((known, facts(known.reading)?)))
}
