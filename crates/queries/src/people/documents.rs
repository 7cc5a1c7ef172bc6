//! A person as the API gives them, and how they are asked for.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use selvage_domain::{ConnectorId, EntityId, EntitySummary, Time};
use selvage_findings::AccountState;
use selvage_revisions::page::AsOf;
use serde::{Deserialize, Serialize};

use crate::blast::documents::BlastEffect;
use crate::blast::named::Reachable;
use crate::findings::documents::FindingBrief;
use crate::roster::Owner;

#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct PersonQuery {
    /// An email address, a user name, or any name of one of their accounts.
    pub who: String,
    pub as_of: Option<AsOf>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Person {
    pub name: String,
    pub email: Option<String>,
    /// Their account in the directory that they come from and leave by. Null if they have none.
    pub home_id: Option<EntityId>,
    /// Whether any account, or any possible one, is neither disabled nor removed.
    pub access_remains: bool,
    /// Those that are linked or have the address, removed ones too. The home account comes first.
    pub accounts: Vec<Account>,
    /// Accounts that look like theirs. None of them is linked until someone confirms it.
    pub possible_accounts: Vec<PossibleAccount>,
    /// Agents first.
    pub owns: Vec<Owned>,
    pub systems_checked: Vec<CheckedSystem>,
    /// The open and accepted findings about their accounts, the worst first.
    pub findings: Vec<FindingBrief>,
    /// What this answer could not take into account, the most particular first.
    pub not_evaluated: Vec<String>,
    /// Every entity named above, by id.
    pub entities: BTreeMap<EntityId, EntitySummary>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[schemars(rename = "PersonAccount")]
#[non_exhaustive]
pub struct Account {
    pub entity_id: EntityId,
    pub name: String,
    pub source_system: String,
    pub source_id: String,
    /// Its user name or address.
    pub login: Option<String>,
    pub state: AccountState,
    pub last_used_at: Option<Time>,
    /// How many destinations have each effect as their worst. What it gets by another of these accounts is left out.
    pub counts: BTreeMap<BlastEffect, usize>,
    /// The worst 20.
    pub access: Vec<Reachable>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct PossibleAccount {
    #[serde(flatten)]
    pub account: Account,
    pub reason: String,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Owned {
    pub entity_id: EntityId,
    pub name: String,
    pub is_agent: bool,
    pub other_owners: Vec<Owner>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct CheckedSystem {
    pub source_system: String,
    pub name: String,
    /// How many live accounts it has, of anyone's.
    pub accounts: usize,
    /// The oldest of its connectors' scans.
    pub scanned_at: Option<Time>,
    /// When each connector's newest trusted scan of accounts was made.
    pub connectors: BTreeMap<ConnectorId, Time>,
}
