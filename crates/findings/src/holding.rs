//! What one holder's grants expose. It is worked out once, however many workloads get to the holder.

use std::cmp::Reverse;
use std::sync::Arc;

use foldhash::HashMap;
use itertools::Itertools;
use selvage_domain::{Assurance, EntityId};
use selvage_path_materializer::{Estate, Grant, Materializer, Probe};

use crate::Detail;
use crate::assets::{Assets, Relation, Top};
use crate::observation::LISTED;

/// Whoever may do one of these to everything in an account or subscription can give itself all the rest.
const AWS_ADMIN_ACTIONS: &[&str] =
    &["iam:AttachRolePolicy", "iam:PutRolePolicy", "iam:AttachUserPolicy", "iam:PutUserPolicy"];
const AZURE_ADMIN_ACTIONS: &[&str] = &["Microsoft.Authorization/roleAssignments/write"];

#[derive(Debug, PartialEq, Eq)]
pub(crate) struct Holding {
    /// Its surest grant, to show that it has access at all.
    pub any: Access,
    /// By destination, and at most one for each destination and detail.
    pub exposures: Vec<Exposure>,
}

/// A grant that makes its holder an administrator, or leads to something sensitive.
#[derive(Debug, PartialEq, Eq)]
pub(crate) struct Exposure {
    pub detail: Arc<Detail>,
    pub access: Access,
}

/// What a finding keeps of a grant.
#[derive(Debug, PartialEq, Eq)]
pub(crate) struct Access {
    pub destination_id: EntityId,
    pub chain: Vec<EntityId>,
    pub actions: Arc<[String]>,
    pub assurance: Assurance,
}

/// Reads holders, and remembers which assets each destination leads to.
pub(crate) struct Surveyor<'a> {
    paths: &'a Materializer,
    assets: &'a Assets,
    leads: HashMap<EntityId, Vec<(Arc<Detail>, Relation)>>,
}

impl<'a> Surveyor<'a> {
    pub(crate) fn new(paths: &'a Materializer, assets: &'a Assets) -> Self {
        Self { paths, assets, leads: HashMap::default() }
    }

    /// `None` for an entity with no grant.
    pub(crate) fn holding(&mut self, holder: EntityId) -> Option<Holding> {
        let (estate, grants) = (self.paths.estate(), self.paths.grants_of(holder));
        let any = Access::of(surest(grants.iter().map(Arc::as_ref), |grant| grant.assurance)?);
        let marked_admin = estate.probe(holder, Probe::Admin);
        let mut exposures = Vec::new();
        for grant in &grants {
            exposures.extend(self.admin(grant, &marked_admin));
            let leads = self.leads.entry(grant.destination_id).or_insert_with(|| self.assets.at(grant.destination_id));
            let exposure = |(detail, relation): &(Arc<Detail>, Relation)| {
                Some(Exposure { detail: Arc::clone(detail), access: narrowed(estate, grant, relation)? })
            };
            exposures.extend(leads.iter().filter_map(exposure));
        }
        Some(Holding { any, exposures })
    }

    fn admin(&self, grant: &Grant, marked: &[Grant]) -> Option<Exposure> {
        let scope_id = grant.destination_id;
        let (actions, account) = match self.assets.top(scope_id) {
            Some(Top::AwsAccount(account)) => (AWS_ADMIN_ACTIONS, account),
            Some(Top::AzureScope) => (AZURE_ADMIN_ACTIONS, None),
            None => (&[][..], None),
        };
        let probe = |action: &&str| self.paths.estate().probe(grant.holder_id, Probe::Action(scope_id, action));
        let by_action = actions.iter().flat_map(probe).collect_vec();
        let by_mark = marked.binary_search_by_key(&scope_id, |it| it.destination_id).ok().map(|index| &marked[index]);
        let access = Access::of(surest(by_mark.into_iter().chain(&by_action), |grant| grant.assurance)?);
        let detail = Detail::Admin { scope_id, aws_account_id: account.map(str::to_owned) };
        Some(Exposure { detail: Arc::new(detail), access })
    }
}

/// What is left of a grant on the asset, once actions of other services and the holder's Deny statements are gone.
fn narrowed(estate: &Estate, grant: &Grant, relation: &Relation) -> Option<Access> {
    let Relation::Around { targets, is_sure } = relation else { return Some(Access::of(grant)) };
    let probe = |target| estate.probe(grant.holder_id, Probe::Target(grant.destination_id, target));
    let access = Access::of(&surest(targets.iter().flat_map(probe), |grant| grant.assurance)?);
    let cap = if *is_sure { Assurance::Configured } else { Assurance::Conditional };
    Some(Access { assurance: access.assurance.min(cap), ..access })
}

/// The first of those with the best assurance.
pub(crate) fn surest<T>(items: impl Iterator<Item = T>, assurance: impl Fn(&T) -> Assurance) -> Option<T> {
    items.min_by_key(|item| Reverse(assurance(item)))
}

impl Holding {
    /// One access for each destination that exposes anything. Each is one sensitive path for each route here.
    pub(crate) fn exposed(&self) -> impl Iterator<Item = &Access> {
        self.exposures.iter().map(|exposure| &exposure.access).dedup_by(|a, b| a.destination_id == b.destination_id)
    }
}

impl Access {
    fn of(grant: &Grant) -> Self {
        Self {
            destination_id: grant.destination_id,
            chain: grant.chain.iter().map(|step| step.to_id).collect(),
            actions: grant.actions.get(..LISTED).map_or_else(|| Arc::clone(&grant.actions), Arc::from),
            assurance: grant.assurance,
        }
    }
}
