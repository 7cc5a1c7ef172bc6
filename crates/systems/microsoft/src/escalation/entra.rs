//! The ways that a holder's directory roles and Graph permissions open, and where a tenant's administrator can go.

use std::collections::{BTreeMap, HashSet};

use itertools::Itertools;
use selvage_authority::{Escalation, Known, Plain, Question, Surroundings, Targets};

use super::azure_targets::{RESOURCE, in_tenant, tops};
use super::entra_targets::{APPLICATIONS, GROUPS, PERMISSION, ROLES, USERS, key};
use super::entra_ways::{ADMINISTER, ALL, Class, ELEVATE, Gives, OWN, WAYS, Way};
use super::guards::Guards;
use crate::facts::{Subtype, facts, subtype};
use crate::{directory, scopes};

const OUTSIDE_UNIT: &str = "depends on its being in the administrative unit, whose members have not been read";

/// One offer on a directory or on Microsoft Graph.
struct Grant<'a> {
    plain: &'a Plain<'a>,
    offer: usize,
    tenant: &'a str,
    /// The directory's address, or that of a unit or an object in it.
    place: String,
    /// The id of a directory role's definition.
    role: Option<&'a str>,
}

pub(super) fn escalations(plain: &Plain<'_>, offers: &[usize]) -> Vec<Escalation> {
    let mut found = Vec::new();
    for grant in offers.iter().filter_map(|&offer| Grant::of(plain, offer)) {
        if plain.holder.is_controlled() {
            return of_administrator(grant.tenant, plain.around);
        }
        for way in WAYS {
            let Some((right, doubt)) = grant.right(way) else { continue };
            let on_grounds = |escalation: Escalation| {
                let mut doubts = doubt.as_deref().into_iter().chain(way.doubt).chain(escalation.doubt.as_deref());
                let doubt = Some(doubts.join("; ")).filter(|doubts| !doubts.is_empty());
                Escalation { rights: vec![right.clone()], offers: vec![grant.offer], doubt, ..escalation }
            };
            let opened = grant.opened_by(way);
            let is_everything = way.gives == Gives::Tenant && way.doubt.is_none() && !opened.is_empty();
            found.extend(opened.into_iter().map(on_grounds));
            if is_everything {
                break;
            }
        }
    }
    found
}

fn of_administrator(tenant: &str, around: &dyn Surroundings) -> Vec<Escalation> {
    let scope = |known: &Known<'_>| facts(known.reading)?.scope.clone();
    let known: HashSet<_> = around.under(&tops(tenant)).iter().filter_map(scope).collect();
    let is_covered = |scope: String| scopes::enclosing(&scope).any(|outer| known.contains(outer));
    // A subscription is no entity until it has a role assignment or a management group.
    let resources = around.under(&in_tenant(tenant, RESOURCE)).into_iter();
    let strays = resources.filter(|resource| !scope(resource).is_some_and(is_covered)).map(|resource| resource.id);
    let azure = [Targets::Under(tops(tenant)), Targets::These(strays.collect())];
    let entra = [APPLICATIONS, GROUPS, USERS].map(|shelf| Targets::Under(key(shelf, tenant, ALL)));
    let azure = azure.map(|targets| Escalation::new(&ELEVATE, targets));
    azure.into_iter().chain(entra.map(|targets| Escalation::new(&ADMINISTER, targets))).collect()
}

impl<'a> Grant<'a> {
    fn of(plain: &'a Plain<'a>, offer: usize) -> Option<Self> {
        let made = &plain.holder.offers[offer];
        let (address, on) = (made.address.filter(|it| directory::has(it))?, facts(made.destination?)?);
        if on.subtype == Subtype::Api {
            // A delegated permission gives no more than its user has, and only an application can use any other.
            let is_person =
                matches!(subtype(plain.holder.reading), Subtype::User | Subtype::AgentUser | Subtype::Group);
            let grant = Self { plain, offer, tenant: &on.tenant, place: directory::of_tenant(&on.tenant), role: None };
            return (!is_person && made.condition.is_none()).then_some(grant);
        }
        let permissions = plain.around.under(&key(ROLES, &on.tenant, PERMISSION));
        let own = permissions.into_iter().find(|permission| permission.id == made.permission_id);
        let role = own.and_then(|permission| facts(permission.reading)?.definition_id.as_deref());
        // A block with a condition is about what the holder owns, and an owner has a step of its own.
        made.permit.condition.is_none().then(|| Self {
            plain,
            offer,
            tenant: &on.tenant,
            place: address.text.clone(),
            role,
        })
    }

    /// Its name, and what having it rests on.
    fn right(&self, way: &Way) -> Option<(String, Option<String>)> {
        let (made, around) = (&self.plain.holder.offers[self.offer], self.plain.around);
        let offered = self.plain.offered(self.offer, &Question::default())?;
        let is_on_graph = subtype(made.destination) == Subtype::Api;
        let has = |right: &&str| {
            let name = if is_on_graph { (*right).to_owned() } else { format!("microsoft.directory/{right}") };
            // No wildcard gives a permission of Graph's, or the use of a consent policy.
            if right.rsplit('/').next()?.contains('.') {
                let is_named = made.permit.actions.iter().any(|action| action.eq_ignore_ascii_case(&name));
                return is_named.then(|| (name, offered.doubt.clone()));
            }
            let question = Question { action: Some(&name), ..Question::default() };
            let shares = directory::shares(&offered, &self.place, &question, false, around).into_iter();
            let doubt = shares.map(|share| share.doubt).min().filter(|_| !is_on_graph)?;
            Some((name, doubt))
        };
        let role = way.roles.iter().find(|role| Some(role.0) == self.role);
        let role = role.map(|(_, name)| (format!("the role {name}"), offered.doubt.clone()));
        way.rights.iter().filter_map(has).chain(role).min_by_key(|(_, doubt)| doubt.is_some())
    }

    fn opened_by(&self, way: &Way) -> Vec<Escalation> {
        let (tenant, around, is_over_tenant) = (self.tenant, self.plain.around, directory::is_tenant(&self.place));
        let units = || Guards::default().restricted_units(tenant, &self.place, around);
        let (shelf, class, guards) = match way.gives {
            Gives::Tenant if is_over_tenant => return self.tenant_itself(way),
            Gives::Tenant => return Vec::new(),
            Gives::Applications(_) if directory::is_unit(&self.place) => return Vec::new(),
            Gives::Applications(class) => (APPLICATIONS, class, Guards::default()),
            Gives::Groups(class) => (GROUPS, class, units().groups_with_roles(tenant, around)),
            Gives::Users(class) => (USERS, class, units().administrators(tenant, self.role, is_over_tenant, around)),
            Gives::AnyGroup => (GROUPS, ALL, units()),
            Gives::AnyUser => (USERS, ALL, units()),
        };
        let (within, mut doubts) = (self.within(shelf, class), guards.doubts);
        doubts.extend((within.is_none() && !is_over_tenant).then_some(OUTSIDE_UNIT));
        let escalation = |(doubt, targets): (Option<&str>, _)| {
            let doubt = Some(doubts.iter().copied().chain(doubt).unique().join("; ")).filter(|it| !it.is_empty());
            Escalation { doubt, ..Escalation::new(way.technique, targets) }
        };
        if within.is_none() && guards.exceptions.is_empty() {
            return vec![escalation((None, Targets::Under(key(shelf, tenant, class))))];
        }
        let mut by_doubt = BTreeMap::<_, Vec<_>>::new();
        for target in within.unwrap_or_else(|| around.under(&key(shelf, tenant, class))) {
            match facts(target.reading).and_then(|it| guards.exceptions.get(it.object_id.as_deref()?)) {
                Some(None) => {}
                doubt => by_doubt.entry(doubt.copied().flatten()).or_default().push(target.id),
            }
        }
        by_doubt.into_iter().map(|(doubt, ids)| escalation((doubt, Targets::These(ids)))).collect()
    }

    /// The directory is no entity until its roles are imported. Until then the holder goes on from it by itself.
    fn tenant_itself(&self, way: &Way) -> Vec<Escalation> {
        match directory::look_up(&self.place, self.plain.around).pop() {
            Some(tenant) => vec![Escalation::new(way.technique, Targets::These(vec![tenant.id]))],
            None => of_administrator(self.tenant, self.plain.around),
        }
    }

    /// The targets that a role over a unit or an object covers. `None` where it may cover any.
    fn within(&self, shelf: &str, class: Class) -> Option<Vec<Known<'a>>> {
        let on = facts(self.plain.holder.offers[self.offer].destination?)?;
        let ids = match self.place.rsplit('/').next() {
            _ if directory::is_tenant(&self.place) => return None,
            _ if directory::is_unit(&self.place) => {
                on.members_listed.then(|| on.members.iter().map(String::as_str).collect())?
            }
            id => Vec::from_iter(id),
        };
        let of_class = key(shelf, self.tenant, class);
        let fits = |it: &Known<'_>| {
            it.reading.keys.contains(&of_class) || (class == OWN && subtype(Some(it.reading)) == Subtype::Application)
        };
        Some(
            ids.into_iter().flat_map(|id| self.plain.around.under(&key(shelf, self.tenant, id))).filter(fits).collect(),
        )
    }
}
