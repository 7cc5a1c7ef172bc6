//! One administrator's role: its permissions, and the users, groups and applications that they are on.

use selvage_authority::Surroundings;
use serde::Deserialize;

use crate::facts::{APP, CLIENT, CUSTOM_ROLE, Facts, GROUP, RESOURCE_SET, SetResource, USER, under};
use crate::{permissions, shelves};

const UNLIMITED: &str = "depends on the role not being limited to other groups or applications, which was not read";

/// An assignment's permission has this as its `conditions`.
#[derive(Debug, Default, Deserialize)]
#[serde(default)]
pub(crate) struct Written {
    /// A standard role's type, or a custom role's id.
    pub role: String,
    label: String,
    resource_set: Option<String>,
    /// A standard role's, as the ends of ORNs. Empty for all, and `None` when they were not read.
    targets: Option<Vec<String>>,
}

pub(crate) struct Assignment<'a> {
    /// Its position among the holder's offers.
    pub offer: usize,
    pub written: &'a Written,
    pub permissions: Vec<String>,
    /// `None` for all.
    resources: Option<Vec<(&'a str, &'a [String])>>,
    pub doubts: Vec<&'static str>,
    /// A whole sentence about what was not read of it.
    pub gap: Option<String>,
}

impl<'a> Assignment<'a> {
    pub(crate) fn new(offer: usize, written: &'a Written, org: &str, around: &'a dyn Surroundings) -> Self {
        let find = |kind, id| under(&shelves::one(org, kind, id), around).next().map(|(_, facts)| facts);
        let (permissions, resources, is_unsure) = match (permissions::of_standard(&written.role), &written.resource_set)
        {
            (Some((permissions, can_be_limited)), _) => {
                let targets = written.targets.as_ref().filter(|targets| !targets.is_empty());
                let resources = targets.map(|targets| targets.iter().map(|it| (it.as_str(), &[][..])).collect());
                (Some(permissions), resources, can_be_limited && written.targets.is_none())
            }
            (None, set) => {
                let listed = set.as_ref().and_then(|id| find(RESOURCE_SET, id)?.resources.as_ref());
                let each = |it: &'a SetResource| (it.name.as_str(), it.except.as_slice());
                let permissions = find(CUSTOM_ROLE, &written.role).and_then(|role| role.okta_permissions.clone());
                (permissions, listed.map(|all| all.iter().map(each).collect()), listed.is_none())
            }
        };
        let gap =
            permissions.is_none().then(|| format!("The permissions of the Okta role {} were not read.", written.label));
        let doubts = Vec::from_iter(is_unsure.then_some(UNLIMITED));
        Self { offer, written, permissions: permissions.unwrap_or_default(), resources, doubts, gap }
    }

    /// For a service application.
    pub(crate) fn narrow_to(&mut self, scopes: Option<&[String]>) {
        match scopes {
            Some(scopes) => {
                self.permissions = self.permissions.iter().flat_map(|it| permissions::within(it, scopes)).collect()
            }
            None => self.doubts.push("depends on the application's scopes, which were not read"),
        }
    }

    /// The permission by which it has another.
    pub(crate) fn having(&self, wanted: &str) -> Option<&str> {
        let held = self.permissions.iter().find(|held| permissions::includes(held, wanted))?;
        Some(if held == "*" { "the super administrator's role" } else { held })
    }

    pub(crate) fn is_super(&self) -> bool {
        self.written.role == permissions::SUPER_ADMIN
    }

    pub(crate) fn parts(&self) -> impl Iterator<Item = &str> {
        self.resources.iter().flatten().map(|(name, _)| *name)
    }

    pub(crate) fn covers(&self, target: &Facts) -> bool {
        let covers =
            |(name, except): &(&str, &[String])| names(name, target) && !except.iter().any(|it| names(it, target));
        self.resources.as_ref().is_none_or(|all| all.iter().any(covers))
    }
}

fn names(resource: &str, target: &Facts) -> bool {
    match (target.subtype.as_str(), &resource.split(':').collect::<Vec<_>>()[..]) {
        (USER, ["users"]) | (GROUP, ["groups"]) | (APP | CLIENT, ["apps"]) => true,
        (USER, ["groups", id, "contained_resources"]) => target.groups().any(|own| own == *id),
        (USER, ["users", id]) | (GROUP, ["groups", id]) | (APP | CLIENT, ["apps", _, id]) => *id == target.id,
        (APP | CLIENT, ["apps", name]) => *name == target.id || target.kind.as_deref() == Some(name),
        _ => false,
    }
}
