//! How an administrator can come to act as a user, a group's member or an application.

use std::collections::HashSet;
use std::sync::LazyLock;

use itertools::Itertools;
use selvage_authority::{Escalation, Permit, Reading, Targets, Technique};

use crate::administrator::Administrator;
use crate::assignment::Assignment;
use crate::facts::{APP, CLIENT, Facts, GROUP, USER, facts, under};
use crate::{SIGN_IN, shelves};

static RESET: Technique = Technique { id: "okta-reset-credentials", means: "reset the user's password or factors" };
static JOIN: Technique = Technique { id: "okta-change-group", means: "add a user of its own to the group" };
static ASSIGN: Technique = Technique { id: "okta-assign-app", means: "assign the application, with any of its roles" };
static REKEY: Technique = Technique { id: "okta-client-key", means: "give the service application a key of its own" };

pub(crate) static TECHNIQUES: [&Technique; 4] = [&RESET, &JOIN, &ASSIGN, &REKEY];

/// One way to one kind of target.
struct Way {
    technique: &'static Technique,
    kind: &'static str,
    /// Each after `okta.`, with what the way rests on when the role lacks it. With `None` it is needed.
    permissions: &'static [(&'static str, Option<&'static str>)],
}

static WAYS: [Way; 4] = [
    Way {
        technique: &RESET,
        kind: USER,
        permissions: &[
            ("users.credentials.resetPassword", Some("depends on its knowing the user's password")),
            ("users.credentials.resetFactors", Some("depends on no other factor being asked for")),
        ],
    },
    Way {
        technique: &JOIN,
        kind: GROUP,
        permissions: &[
            ("groups.members.manage", None),
            ("users.groupMembership.manage", Some("depends on another role letting it change some user's groups")),
        ],
    },
    Way {
        technique: &ASSIGN,
        kind: APP,
        permissions: &[
            ("apps.assignment.manage", None),
            ("users.appAssignment.manage", Some("depends on another role letting it assign applications to some user")),
        ],
    },
    Way { technique: &REKEY, kind: CLIENT, permissions: &[("apps.manage", None)] },
];

pub(crate) fn control(resource: &Reading) -> Option<&'static Permit> {
    static ASSIGNED: LazyLock<Permit> = LazyLock::new(|| Permit::allowing(&[SIGN_IN], None));
    (facts(resource)?.subtype == APP).then(|| &*ASSIGNED)
}

pub(crate) fn escalations(holder: &Administrator<'_>) -> Vec<Escalation> {
    let pairs = holder.assignments.iter().cartesian_product(&WAYS);
    pairs.filter_map(|(assignment, way)| by(holder, assignment, way)).flatten().collect()
}

fn by(holder: &Administrator<'_>, assignment: &Assignment<'_>, way: &Way) -> Option<Vec<Escalation>> {
    let (offer, around) = (&holder.plain.holder.offers[assignment.offer], holder.plain.around);
    let (mut rights, mut doubts) = (Vec::new(), assignment.doubts.iter().copied().chain(offer.doubt).collect_vec());
    for (permission, otherwise) in way.permissions {
        match assignment.having(&format!("okta.{permission}")) {
            Some(right) => rights.push(right.to_owned()),
            None => doubts.push((*otherwise)?),
        }
    }
    let org = offer.address?.realm.as_ref().filter(|_| !rights.is_empty())?;
    let groups_that = |is: fn(&Facts) -> bool| -> HashSet<_> {
        under(&shelves::all(org, GROUP), around).filter(|(_, it)| is(it)).map(|(_, it)| it.id.as_str()).collect()
    };
    let (admins, super_admins) = (groups_that(|it| it.is_admin), groups_that(|it| it.is_super_admin));
    // `None` for a target that is out of its reach, and otherwise whether that is in doubt.
    let is_doubtful = |target: &Facts| {
        let is_super = target.is_super_admin || target.groups().any(|it| super_admins.contains(it));
        let is_admin = target.is_admin || target.groups().any(|it| admins.contains(it));
        match way.kind {
            // The members of other groups come from a directory, or are everyone.
            GROUP if target.kind.as_ref().is_some_and(|kind| kind != "OKTA_GROUP") => None,
            _ if assignment.is_super() || !is_admin => Some(false),
            GROUP => None,
            USER if is_super => None,
            _ => Some(true),
        }
    };
    let targets = under(&shelves::all(org, way.kind), around).filter(|(_, it)| assignment.covers(it));
    let targets = targets.filter_map(|(known, it)| Some((is_doubtful(it)?, known.id))).into_group_map();
    let escalation = |(is_doubtful, ids): (bool, _)| {
        let own = is_doubtful.then_some("depends on Okta letting it manage another administrator");
        Escalation {
            rights: rights.iter().unique().cloned().collect(),
            offers: vec![assignment.offer],
            doubt: Some(doubts.iter().copied().chain(own).join("; ")).filter(|doubts| !doubts.is_empty()),
            ..Escalation::new(way.technique, Targets::These(ids))
        }
    };
    Some(targets.into_iter().sorted().map(escalation).collect())
}
