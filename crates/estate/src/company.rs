//! What every system of the company has in common: its teams, applications and people.

use crate::Options;
use crate::dice::Dice;

pub(crate) const TEAMS: [&str; 6] = ["payments", "platform", "data", "growth", "support", "security"];
const APPLICATIONS: [&str; 24] = [
    "billing",
    "gateway",
    "warehouse",
    "campaigns",
    "helpdesk",
    "scanner",
    "checkout",
    "registry",
    "reports",
    "search",
    "chat",
    "vault",
    "ledger",
    "builds",
    "features",
    "catalog",
    "returns",
    "audit",
    "refunds",
    "metrics",
    "events",
    "loyalty",
    "surveys",
    "fraud",
];

pub(crate) struct Company {
    pub(crate) name: &'static str,
    pub(crate) applications: Vec<Application>,
    /// The first two are its administrators, if it is careful.
    pub(crate) people: Vec<Person>,
    /// It keeps sensitive data to the workloads that use it, and administration to a few people.
    pub(crate) is_careful: bool,
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) struct Application {
    pub(crate) name: &'static str,
    pub(crate) team: &'static str,
}

pub(crate) struct Person {
    pub(crate) login: String,
    pub(crate) email: String,
    pub(crate) team: &'static str,
}

impl Company {
    pub(crate) fn new(dice: &mut Dice, options: &Options) -> Self {
        let name = dice.word(&["acme", "nimbus", "larkspur", "quillon", "tidewater"]);
        let owned = APPLICATIONS.into_iter().zip(TEAMS.into_iter().cycle());
        let person = |number| {
            let job = dice.word(&["engineer", "analyst", "operator", "manager", "contractor"]);
            let login = format!("{job}{number:03}");
            Person { email: format!("{login}@{name}.example"), login, team: dice.word(&TEAMS) }
        };
        Self {
            name,
            applications: owned.map(|(name, team)| Application { name, team }).collect(),
            people: (1..=20 + 12 * options.accounts).map(person).collect(),
            is_careful: options.planted,
        }
    }
}
