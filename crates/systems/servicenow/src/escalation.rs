//! How a holder can gain rights on an instance: by a role that administers a part of it, or by writing to the tables
//! that such a role would.

use std::collections::HashSet;
use std::sync::LazyLock;

use itertools::Itertools;
use selvage_authority::{Address, Entrance, Escalation, Permit, Reading, Surroundings, Targets, Technique};

use crate::facts::{ADMINISTRATION, ALL_TABLES, Facts, Kind, facts};
use crate::instance::Instance;
use crate::shares::Holding;
use crate::{SYSTEM, shelves};

struct Way {
    technique: Technique,
    /// The action on the instance's administration that gives it.
    power: &'static str,
    /// Creating or changing a row of one of these does too.
    tables: &'static [&'static str],
    gives: Gives,
}

#[derive(Clone, Copy, PartialEq)]
enum Gives {
    Instance,
    /// The same, to one who may also edit script fields.
    InstanceToScriptWriter,
    /// The same, by way of a role that gives it. Only an administrator may grant `admin` itself.
    InstanceByRole,
    UsersButAdministrators,
}

/// From the Zurich release on, editing any script field takes it.
const SCRIPT_WRITER: &str = "snc_required_script_writer_permission";
/// Stock roles that give the instance, and that need no `admin` to grant.
const GRANTABLE: [&str; 3] = ["business_rule_admin", "import_scheduler", "script_include_admin"];

static WAYS: [Way; 5] = [
    Way {
        technique: Technique { id: "servicenow-run-script", means: "run a script as the system" },
        power: "run_scripts",
        tables: &[],
        gives: Gives::Instance,
    },
    Way {
        technique: Technique { id: "servicenow-edit-script", means: "change a script that runs as the system" },
        power: "edit_scripts",
        tables: &["sys_script", "sys_script_include", "sys_ui_action", "sys_ws_operation", "sysauto_script"],
        gives: Gives::InstanceToScriptWriter,
    },
    Way {
        technique: Technique { id: "servicenow-edit-acl", means: "change the ACLs of any table" },
        power: "edit_acls",
        tables: &[],
        gives: Gives::Instance,
    },
    Way {
        technique: Technique {
            id: "servicenow-grant-role",
            means: "give itself any role but admin, among them those that run scripts as the system",
        },
        power: "grant_roles",
        tables: &["sys_group_has_role", "sys_user_grmember", "sys_user_has_role", "sys_user_role_contains"],
        gives: Gives::InstanceByRole,
    },
    Way {
        technique: Technique { id: "servicenow-impersonate", means: "impersonate the user" },
        power: "impersonate",
        tables: &[],
        gives: Gives::UsersButAdministrators,
    },
];
static CALL_OUT: Technique = Technique {
    id: "servicenow-use-connection",
    means: "have a script call out with the credentials that the instance keeps",
};

static CONTROL: LazyLock<Permit> = LazyLock::new(|| {
    let mut permit = Permit::allowing(&["*"], None);
    permit.admin = true;
    permit
});

/// One of a holder's rights.
struct Right {
    name: String,
    offer: Option<usize>,
    doubts: Vec<String>,
}

pub(crate) fn techniques() -> Vec<&'static Technique> {
    WAYS.iter().map(|way| &way.technique).chain([&CALL_OUT]).collect()
}

pub(crate) fn control(resource: &Reading) -> Option<&'static Permit> {
    matches!(facts(resource)?.kind, Kind::AllTables).then(|| &*CONTROL)
}

pub(crate) fn escalators(target: &Reading, around: &dyn Surroundings) -> Vec<Entrance> {
    let Some(Facts { instance, kind }) = facts(target) else { return Vec::new() };
    let holders_on = |text: &str| {
        let address = Address { system: &SYSTEM, text: text.to_owned(), realm: Some(instance.clone()) };
        Entrance { needs: Some((address, Vec::new())), ..Entrance::default() }
    };
    match kind {
        Kind::User => vec![holders_on(ADMINISTRATION)],
        Kind::Outbound => {
            vec![Entrance { callers: vec![shelves::table_at(instance, ALL_TABLES)], ..holders_on(ALL_TABLES) }]
        }
        Kind::AllTables => {
            let names = WAYS.iter().flat_map(|way| way.tables);
            let tables = names.filter_map(|name| Instance { name: instance, around }.table_named(name));
            tables.map(|table| holders_on(&table.address.text)).chain([holders_on(ADMINISTRATION)]).collect()
        }
        _ => Vec::new(),
    }
}

pub(crate) fn escalations(holding: &Holding<'_>, instance: Instance<'_>) -> Vec<Escalation> {
    let offers = holding.holder.offers.iter().enumerate();
    let overriding = offers.filter(|(_, offer)| offer.permit.admin).min_by_key(|(_, offer)| offer.doubt.is_some());
    let mut found = Vec::from_iter(overriding.map(|(index, offer)| Escalation {
        rights: Vec::from_iter((!holding.holder.is_controlled()).then(|| "the role admin".to_owned())),
        offers: vec![index],
        doubt: offer.doubt.map(str::to_owned),
        ..Escalation::new(&CALL_OUT, Targets::Under(shelves::outbound(instance.name)))
    }));
    // An administrator has nothing more to gain here.
    if overriding.is_some_and(|(_, offer)| offer.doubt.is_none()) {
        return found;
    }
    for way in &WAYS {
        let Some(Right { name, offer, doubts }) = rights(way, holding, instance).min_by_key(|it| !it.doubts.is_empty())
        else {
            continue;
        };
        let Some((targets, doubt)) = opened_by(way, holding, instance) else { continue };
        found.push(Escalation {
            rights: vec![name],
            offers: Vec::from_iter(offer),
            doubt: Some(doubts.iter().map(String::as_str).chain(doubt).unique().join("; ")).filter(|it| !it.is_empty()),
            ..Escalation::new(&way.technique, targets)
        });
    }
    found
}

/// Only an ACL on the table itself counts: every instance has those, so one that is missing was not imported.
fn rights<'a>(way: &'a Way, holding: &'a Holding<'_>, instance: Instance<'a>) -> impl Iterator<Item = Right> + 'a {
    let offers = holding.holder.offers.iter().enumerate();
    let powers = offers.filter(|(_, offer)| {
        offer.address.is_some_and(|it| it.text == ADMINISTRATION)
            && offer.permit.actions.iter().any(|it| it == way.power)
    });
    let powers = powers.map(|(index, offer)| Right {
        name: format!("a role that may {}", way.power.replace('_', " ")),
        offer: Some(index),
        doubts: Vec::from_iter(offer.doubt.map(str::to_owned)),
    });
    let tables = way.tables.iter().filter(|name| holding.caller.is_audience() || holding.has_offer_on(name));
    let writes = tables.filter_map(move |name| instance.table_named(name)).flat_map(move |table| {
        holding.on(table, false).shares.into_iter().filter_map(move |mut share| {
            let operation = share.permit.actions.iter().find(|it| ["create", "write"].contains(&it.as_str()))?;
            let condition = share.offer.and_then(|index| holding.holder.offers[index].condition);
            share.doubts.extend(condition.map(|condition| format!("depends on {condition}")));
            // A stock ACL with no role asks in its script for one.
            let counts = share.destination_id == table.known.id && (share.offer.is_some() || share.doubts.is_empty());
            let name = format!("{operation} on {}", table.facts.name);
            counts.then_some(Right { name, offer: share.offer, doubts: share.doubts })
        })
    });
    powers.chain(writes)
}

/// With what it rests on besides the right.
fn opened_by(way: &Way, holding: &Holding<'_>, instance: Instance<'_>) -> Option<(Targets, Option<&'static str>)> {
    let everything = Targets::Under(shelves::table_at(instance.name, ALL_TABLES));
    let doubt = match way.gives {
        Gives::Instance => None,
        Gives::InstanceByRole => GRANTABLE
            .iter()
            .all(|role| instance.role_named(role).is_none())
            .then_some("depends on the instance having its stock roles for scripts, which were not imported"),
        Gives::InstanceToScriptWriter => match instance.role_named(SCRIPT_WRITER) {
            Some(role) if !holding.holder.roles.iter().any(|own| own.id == role.id) => {
                let is_user = holding.caller.own.is_some_and(|own| matches!(own.kind, Kind::User));
                (!is_user || holding.holder.has_unclaimed_roles).then_some(())?;
                Some("depends on its being among the script writers")
            }
            _ => None,
        },
        Gives::UsersButAdministrators => return Some(impersonated(instance)),
    };
    Some((everything, doubt))
}

fn impersonated(instance: Instance<'_>) -> (Targets, Option<&'static str>) {
    let users = shelves::users(instance.name);
    let Some(admin) = instance.role_named("admin") else { return (Targets::Under(users), None) };
    let roster = admin.reading.properties.to_map();
    let rows = roster.keys().filter_map(|name| name.strip_prefix("has_member:"));
    let admins: HashSet<_> =
        rows.flat_map(|row| instance.around.under(&shelves::user(instance.name, row))).map(|user| user.id).collect();
    let others = instance.around.under(&users).into_iter().map(|user| user.id).filter(|id| !admins.contains(id));
    let doubt = (admin.reading.properties.flag("members_listed") != Some(true))
        .then_some("depends on the user being no administrator, which importing users' roles again would show");
    (Targets::These(others.collect()), doubt)
}
