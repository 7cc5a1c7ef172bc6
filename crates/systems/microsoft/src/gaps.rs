//! What an answer could not take into account.

use selvage_authority::{Address, Holder, Surroundings};
use selvage_wildcards::has_wildcard;

use crate::facts::facts;
use crate::planes::{self, Plane};
use crate::{directory, scopes, vaults};

const UNDIVIDED: &str = "Some role definitions were imported by a release that mixed their data actions with the \
                         others. What rests on telling them apart is conditional until they are imported again.";
const VAULT_UNREAD: &str = "The vault's settings have not been read. If it uses access policies, they admit others, \
                            and no role gives its data.";
const PARTLY_LISTED: &str = "Some role assignments here are from AzureHound, which keeps only a few roles and drops \
                             their conditions.";

pub(crate) fn about_resource(asked: &Address, action: Option<&str>, around: &dyn Surroundings) -> Vec<String> {
    if directory::has(asked) {
        let has_parts = around.has_any(&directory::parts(&asked.text));
        let note = "Roles over one administrative unit or application are listed only when you ask about that.";
        return Vec::from_iter(has_parts.then(|| note.to_owned()));
    }
    let about_action = action.and_then(|action| match has_wildcard(action) {
        true => (planes::of_pattern(action) == Plane::Unknown)
            .then_some("The wildcard may match both data actions and others. Ask about one action to tell them apart."),
        false => match planes::of_action(action, around) {
            Plane::Data => Some(
                "This is a data action. Whoever may list the resource's keys can get to the data too. That is shown \
                 only as an escalation, and only for a storage account that has been imported.",
            ),
            Plane::Unknown => Some("Neither Selvage nor any role definition says whether this is a data action."),
            _ => None,
        },
    });
    let is_undivided = around.has_any(planes::UNDIVIDED);
    let undefined = (action.is_some() && !is_undivided && !around.has_any(planes::DEFINITIONS)).then_some(
        "No Azure role definition has been read. Without one, only assignments of Owner, Contributor, Reader and \
         User Access Administrator have actions.",
    );
    let notes = [about_action, undefined, is_undivided.then_some(UNDIVIDED)].into_iter().flatten();
    notes.chain(about_scope(&asked.text, around)).map(str::to_owned).collect()
}

pub(crate) fn about_holder(holder: &Holder<'_>, around: &dyn Surroundings) -> Vec<String> {
    let mut notes = Vec::new();
    for (permit, address) in holder.offers.iter().filter_map(|offer| Some((offer.permit, offer.address?))) {
        notes.extend(permit.is_unstated().then_some("The definitions of some roles have not been read."));
        if !directory::has(address) {
            notes.extend((permit.is_block && permit.data.is_none()).then_some(UNDIVIDED));
            notes.extend(about_scope(&address.text, around));
        }
    }
    notes.into_iter().map(str::to_owned).collect()
}

fn about_scope(scope: &str, around: &dyn Surroundings) -> impl Iterator<Item = &'static str> + use<> {
    let is_unread = vaults::enclosing(scope).is_some_and(|vault| vaults::model(vault, around).is_none());
    let mut outer = scopes::enclosing(scope).flat_map(|outer| scopes::look_up(outer, around));
    let is_partial = outer.any(|known| facts(known.reading).is_some_and(|facts| facts.roles_partly_listed));
    [is_unread.then_some(VAULT_UNREAD), is_partial.then_some(PARTLY_LISTED)].into_iter().flatten()
}
