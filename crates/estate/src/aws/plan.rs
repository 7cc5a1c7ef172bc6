//! Names the accounts, principals and resources, and says who is meant to use what.

use super::kind::Kind;
use super::model::{Account, HOME_REGION, Organization, Position, Principal, Purpose, Resource, Unit};
use crate::Options;
use crate::company::{Application, Company};
use crate::dice::Dice;

/// Each unit's name, its parent, and the stage of the accounts in it.
const UNITS: [(&str, Option<usize>, &str); 8] = [
    ("Root", None, "management"),
    ("Workloads", Some(0), "shared"),
    ("Production", Some(1), "prod"),
    ("Regulated", Some(2), "prod"),
    ("NonProduction", Some(1), "dev"),
    ("Security", Some(0), "security"),
    ("Infrastructure", Some(0), "shared"),
    ("Sandbox", Some(0), "sandbox"),
];
/// About how many roles AWS's own services add to an account.
const AWS_ROLES: usize = 20;

pub(super) fn organization(dice: &mut Dice, company: &Company, options: &Options) -> Organization {
    let id = format!("o-{}", dice.lower(10));
    let mut org = Organization {
        company: company.name,
        units: units(dice, &id),
        id,
        accounts: (0..options.accounts).map(|number| account(dice, company, number, options.roles)).collect(),
        vendors: (0..3).map(|_| format!("9{}", dice.digits(11))).collect(),
        is_careful: company.is_careful,
    };
    for account in 0..org.accounts.len() {
        for index in 0..org.accounts[account].principals.len() {
            connect(dice, &mut org, Position { account, index });
        }
    }
    org
}

fn units(dice: &mut Dice, org: &str) -> Vec<Unit> {
    let (root, mut units) = (dice.lower(4), Vec::<Unit>::new());
    for (name, parent, _) in UNITS {
        let (id, above) = match parent {
            None => (format!("r-{root}"), format!("{org}/")),
            Some(parent) => (format!("ou-{root}-{}", dice.lower(8)), units[parent].path.clone()),
        };
        units.push(Unit { path: format!("{above}{id}/"), id, name, parent });
    }
    units
}

fn account(dice: &mut Dice, company: &Company, number: usize, roles: usize) -> Account {
    let unit = match number {
        0 => 0,
        1..=3 if company.is_careful => [2, 4, 5][number - 1],
        1 => dice.between(2, 3),
        _ => *dice.pick(&[2, 2, 3, 4, 4, 4, 5, 6, 7]),
    };
    let (stage, own_roles) = (UNITS[unit].2, roles.saturating_sub(AWS_ROLES).max(10));
    let applications = dice.some(&company.applications, 3 + own_roles / 12);
    let mut account = Account {
        id: format!("{}{}", dice.between(1, 8), dice.digits(11)),
        name: if number == 0 { stage.into() } else { format!("{}-{stage}-{number}", applications[0].team) },
        stage,
        is_guarded: company.is_careful && ["management", "prod", "security"].contains(&stage),
        unit,
        regions: [HOME_REGION, dice.word(&["eu-west-1", "eu-west-1", "ap-southeast-2"])],
        principals: Vec::new(),
        resources: Vec::new(),
    };
    let (roles, users) = (dice.between(own_roles * 9 / 10, own_roles * 11 / 10), 3 + own_roles / 50);
    for number in 0..roles + users {
        let purpose = if number < roles { purpose(dice, number) } else { Purpose::User };
        let application = *dice.pick(&applications);
        let mut principal = principal(dice, &account, purpose, application, number);
        let person = dice.pick(&company.people);
        if purpose == Purpose::User && dice.percent(70) && account.principals.iter().all(|it| it.name != person.login) {
            principal.name.clone_from(&person.login);
        }
        if purpose == Purpose::Function {
            let function = resource(dice, &account, Kind::Function, application, principal.region, &principal.name);
            account.resources.push(function);
        }
        account.principals.push(principal);
    }
    use Kind::{Bucket, Key, Queue, Repository, Secret, Table, Topic};
    let kinds = [Bucket, Key, Queue, Secret, Bucket, Topic, Table, Repository, Bucket].into_iter().cycle();
    for (number, kind) in kinds.take(18.max(own_roles / 4)).enumerate() {
        let (application, region) = (*dice.pick(&applications), account.regions[usize::from(dice.percent(30))]);
        let content = dice.word(&["data", "events", "archive", "config", "uploads", "records"]);
        let name = format!("{}-{content}-{number}", application.name);
        let mut resource = resource(dice, &account, kind, application, region, &name);
        resource.tags.retain(|&(key, _)| key != "sensitivity" || stage == "prod" || !company.is_careful);
        account.resources.push(resource);
    }
    account
}

/// The first roles of an account are one of each purpose, so that a small estate lacks none.
fn purpose(dice: &mut Dice, number: usize) -> Purpose {
    use Purpose::{Agent, Function, Pipeline, Service, Shared, Vendor};
    let first = [Function, Service, Agent, Pipeline, Shared, Shared, Vendor].get(number).copied();
    first.unwrap_or_else(|| match dice.below(100) {
        0..38 => Function,
        38..72 => Service,
        72..74 => Agent,
        74..84 => Pipeline,
        84..98 => Shared,
        _ => Vendor,
    })
}

fn principal(dice: &mut Dice, account: &Account, purpose: Purpose, app: Application, number: usize) -> Principal {
    let (jobs, paths): (&[_], &[_]) = match purpose {
        Purpose::Function => (&["handler", "sync", "notify", "rotate", "resize"], &["/", "/", "/service-role/"]),
        Purpose::Service => (&["task", "worker", "etl", "Scheduler", "api"], &["/", "/", "/apps/"]),
        Purpose::Agent => (&["assistant"], &["/service-role/"]),
        Purpose::Pipeline => (&["deploy", "plan", "release"], &["/", "/ci/"]),
        Purpose::Shared => (&["Operator", "reader", "admin", "support"], &["/", "/", "/teams/"]),
        Purpose::Vendor => (&["monitoring", "cost-review", "backup"], &["/"]),
        Purpose::User => (&["uploader", "legacy"], &["/", "/", "/staff/"]),
    };
    Principal {
        account: account.id.clone(),
        name: format!("{}-{}-{number}", app.name, dice.word(jobs)),
        path: dice.word(paths),
        purpose,
        application: app,
        region: account.regions[usize::from(dice.percent(30))],
        uses: Vec::new(),
        assumes: Vec::new(),
        assumed_by: Vec::new(),
    }
}

fn resource(
    dice: &mut Dice,
    owner: &Account,
    kind: Kind,
    app: Application,
    region: &'static str,
    name: &str,
) -> Resource {
    let name = match kind {
        Kind::Bucket => format!("{name}-{}", owner.id),
        Kind::Key => dice.uuid(),
        _ => name.to_owned(),
    };
    let prefix = format!("arn:aws:{}:{region}:{}:", kind.service(), owner.id);
    let arn = match kind {
        Kind::Bucket => format!("arn:aws:s3:::{name}"),
        Kind::Key => format!("{prefix}key/{name}"),
        Kind::Function => format!("{prefix}function:{name}"),
        Kind::Queue | Kind::Topic => format!("{prefix}{name}"),
        Kind::Secret => format!("{prefix}secret:{name}-{}", dice.upper(6)),
        Kind::Table => format!("{prefix}table/{name}"),
        Kind::Repository => format!("{prefix}repository/{name}"),
    };
    let mut tags = vec![("environment", owner.stage)];
    if dice.percent(85) {
        tags.push(("team", app.team));
    }
    if kind != Kind::Function && dice.percent(35) {
        tags.push(("sensitivity", dice.word(&["internal", "confidential", "restricted"])));
    }
    Resource { kind, name, arn, region, application: app, tags, used_by: Vec::new() }
}

/// Gives a principal the resources that it uses, mostly its application's, and the roles that it assumes.
fn connect(dice: &mut Dice, org: &mut Organization, who: Position) {
    let (application, purpose) = (org.principal(who).application, org.principal(who).purpose);
    let (is_guarded, is_application) =
        (org.accounts[who.account].is_guarded, matches!(purpose, Purpose::Function | Purpose::Service));
    let peers: Vec<_> = (0..org.accounts.len()).filter(|&it| org.accounts[it].is_guarded == is_guarded).collect();
    for _ in 0..dice.between(1, 4) {
        let account = if dice.percent(15) { *dice.pick(&peers) } else { who.account };
        let resources = &mut org.accounts[account].resources;
        let mut tries: Vec<_> = (0..6).map(|_| dice.below(resources.len())).collect();
        tries.sort_by_key(|&it| (resources[it].kind == Kind::Function, resources[it].application != application));
        let index = if dice.percent(85) { tries[0] } else { *dice.pick(&tries) };
        if is_guarded && !is_application && resources[index].is_delicate() {
            continue;
        }
        resources[index].used_by.push(who);
        org.accounts[who.account].principals[who.index].uses.push(Position { account, index });
    }
    if dice.percent(if matches!(purpose, Purpose::Pipeline | Purpose::User) { 70 } else { 12 }) {
        let account = if dice.percent(55) { *dice.pick(&peers) } else { who.account };
        let roles = &mut org.accounts[account].principals;
        let shared: Vec<_> = (0..roles.len()).filter(|&it| roles[it].purpose == Purpose::Shared).collect();
        let index = *dice.pick(&shared);
        if (account, index) != (who.account, who.index) {
            roles[index].assumed_by.push(who);
            org.accounts[who.account].principals[who.index].assumes.push(Position { account, index });
        }
    }
}
