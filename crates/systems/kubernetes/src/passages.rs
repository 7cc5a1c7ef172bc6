//! The steps into a cluster and out of it that no one export shows.

use itertools::Itertools;
use selvage_authority::{Known, Passage, Reading, Surroundings, Via};
use selvage_domain::{EdgeType, EntityId};
use selvage_system_generic::{subjects_key, token_of};
use selvage_wildcards::{glob_matches, has_wildcard};

use crate::clusters::{self, under};
use crate::facts::{Facts, Kind, facts};
use crate::linking::BY_ANNOTATION;
use crate::request::ANY;
use crate::shelves;

const UNMOUNTED: &str = "depends on its pods being given a token, which is switched off";
const UNANNOTATED: &str = "depends on its pods being given a token for that audience, which no annotation asks for";

pub(crate) fn judge(own: &Facts, to: Known<'_>, via: Via<'_>, around: &dyn Surroundings) -> Option<Passage> {
    match (own.kind, via) {
        (Kind::ServiceAccount, Via::Rule(BY_ANNOTATION)) => {
            (!own.is_for_cloud || !clusters::issuers(&own.cluster, around).is_empty()).then_some(Passage::Closed)
        }
        (Kind::Workload, Via::Edge(_)) => {
            let account = facts(to.reading).filter(|it| it.kind == Kind::ServiceAccount)?;
            let mut settings = [&own.mounts_token, &account.mounts_token].into_iter().flatten();
            let is_unmounted = settings.find(|it| *it != "unset").is_some_and(|it| it == "no");
            match own.service_account.as_ref() == Some(&account.name) {
                true => (is_unmounted && !account.is_for_cloud).then(|| open([Some(UNMOUNTED)])),
                // A later export of a part of a cluster removes no edge.
                false => Some(Passage::Closed),
            }
        }
        _ => None,
    }
}

pub(crate) fn leaving(own: &Facts, around: &dyn Surroundings) -> Vec<(EntityId, EdgeType, Passage)> {
    let in_each_name = |keys: &dyn Fn(&str) -> Vec<String>, edge_type: EdgeType| {
        let names = clusters::names(&own.cluster, around).into_iter();
        let steps = names.flat_map(|(cluster, doubt)| {
            let found = keys(cluster).into_iter().flat_map(|key| around.under(&key));
            found.map(|to| (to.id, edge_type.clone(), open([doubt.as_deref()]))).collect_vec()
        });
        steps.collect_vec()
    };
    match own.kind {
        Kind::ServiceAccount => {
            let associations =
                |cluster: &str| vec![shelves::named(&shelves::pod_identities(cluster, own.place()), &own.name)];
            [in_each_name(&associations, EdgeType::AUTHENTICATES_VIA), to_subjects(own, around)].concat()
        }
        Kind::Mapping => {
            let user =
                |cluster: &str| Vec::from_iter(own.user.iter().map(|it| shelves::named(&shelves::users(cluster), it)));
            let names = || own.groups.iter().map(String::as_str).chain(["system:authenticated"]);
            let groups = |cluster: &str| names().map(|it| shelves::named(&shelves::groups(cluster), it)).collect();
            [in_each_name(&user, EdgeType::AUTHENTICATES_AS), in_each_name(&groups, EdgeType::MEMBER_OF)].concat()
        }
        _ => Vec::new(),
    }
}

/// The keys of those that may have such a step to an entity.
pub(crate) fn entrants(target: &Reading, around: &dyn Surroundings) -> Vec<String> {
    let in_each_name = |cluster: &str, key: &dyn Fn(&str) -> String| {
        clusters::names(cluster, around).into_iter().map(|(name, _)| key(name)).collect_vec()
    };
    if let Some((issuer, subject)) = token_of(target) {
        let namespace = subject.split(':').nth(2).filter(|it| !has_wildcard(it)).unwrap_or(ANY);
        let issuing = under(&shelves::issued_by(without_scheme(issuer)), around);
        return issuing
            .flat_map(|(_, it)| in_each_name(&it.cluster, &|name| shelves::service_accounts(name, namespace)))
            .collect();
    }
    match facts(target) {
        Some(own @ Facts { kind: Kind::User | Kind::Group, .. }) => in_each_name(&own.cluster, &shelves::mappings),
        Some(own @ Facts { kind: Kind::PodIdentity, .. }) => {
            in_each_name(&own.cluster, &|name| shelves::named(&shelves::service_accounts(name, own.place()), &own.name))
        }
        _ => Vec::new(),
    }
}

/// To each subject or pattern that a role or an application trusts, of this cluster's issuer and no other.
fn to_subjects(account: &Facts, around: &dyn Surroundings) -> Vec<(EntityId, EdgeType, Passage)> {
    let (name, is_unannotated) = (account.user_name(), account.mounts_token.is_some() && !account.is_for_cloud);
    let mut steps = Vec::new();
    for (issuer, doubt) in clusters::issuers(&account.cluster, around) {
        let mut subjects = around.under(&subjects_key(&format!("https://{issuer}")));
        subjects.retain(|known| token_of(known.reading).is_some_and(|(_, subject)| glob_matches(subject, &name)));
        let passage = open([doubt.as_deref(), is_unannotated.then_some(UNANNOTATED)]);
        steps.extend(subjects.iter().map(|to| (to.id, EdgeType::AUTHENTICATES_AS, passage.clone())));
    }
    steps
}

fn without_scheme(issuer: &str) -> &str {
    issuer.trim_start_matches("https://")
}

fn open<const N: usize>(doubts: [Option<&str>; N]) -> Passage {
    let doubt = Some(doubts.into_iter().flatten().join("; ")).filter(|doubt| !doubt.is_empty());
    Passage::Open { doubt, is_final: true, by_code: false, rests_on: Vec::new() }
}
