//! One cluster under two names: the one that its own export was given, and `NAME.REGION.ACCOUNT` from AWS.
//!
//! The issuer of its tokens says that they are one. Where an issuer is unknown, the name has to do.

use selvage_authority::{Known, Surroundings};

use crate::facts::{Facts, facts};
use crate::request::{ANY, Request};
use crate::shelves;

/// A name or an issuer, with what it rests on.
pub(crate) type Doubted<'a> = (&'a str, Option<String>);

/// The cluster's own name comes first.
pub(crate) fn names<'a>(cluster: &'a str, around: &'a dyn Surroundings) -> Vec<Doubted<'a>> {
    let others = under(&shelves::cluster(cluster), around).flat_map(|(_, own)| counterparts(own, around));
    [(cluster, None)].into_iter().chain(others.map(|(other, doubt)| (other.cluster.as_str(), doubt))).collect()
}

/// `None` if they are two clusters.
pub(crate) fn doubt_of_being(one: &str, other: &str, around: &dyn Surroundings) -> Option<Option<String>> {
    if one == other {
        return Some(None);
    }
    names(one, around).into_iter().find(|(name, _)| *name == other).map(|(_, doubt)| doubt)
}

pub(crate) fn issuers<'a>(cluster: &'a str, around: &'a dyn Surroundings) -> Vec<Doubted<'a>> {
    let issuer = |(name, doubt)| Some((under(&shelves::cluster(name), around).next()?.1.issuer.as_deref()?, doubt));
    names(cluster, around).into_iter().filter_map(issuer).collect()
}

/// The keys of the scopes and Secrets on which a grant may bear on a request.
pub(crate) fn bearing_keys(asked: &Request<'_>, around: &dyn Surroundings) -> Vec<String> {
    let of_cluster = |(cluster, _): Doubted<'_>| {
        let namespaces = match asked.namespace {
            ANY => shelves::namespaces(cluster),
            namespace => shelves::scope(cluster, namespace),
        };
        let secrets = (asked.resource == "secrets").then(|| shelves::secrets(cluster, asked.namespace));
        [shelves::scope(cluster, ANY), namespaces].into_iter().chain(secrets)
    };
    names(asked.cluster, around).into_iter().flat_map(of_cluster).collect()
}

pub(crate) fn under<'a>(
    key: &str,
    around: &'a dyn Surroundings,
) -> impl Iterator<Item = (Known<'a>, &'a Facts)> + use<'a> {
    around.under(key).into_iter().filter_map(|known| Some((known, facts(known.reading)?)))
}

fn counterparts<'a>(own: &'a Facts, around: &'a dyn Surroundings) -> Vec<(&'a Facts, Option<String>)> {
    let all = |key: String| under(&key, around).map(|(_, facts)| facts);
    let by_issuer = |one: &'a Facts| {
        let alike = one.issuer.iter().flat_map(move |issuer| all(shelves::issued_by(issuer)));
        alike.filter(|other| other.eks_name.is_some() != one.eks_name.is_some())
    };
    let by_name = |one: &'a Facts| {
        let key = one.eks_name.as_deref().map_or_else(|| shelves::in_eks(&one.cluster), shelves::cluster);
        all(key)
            .filter(move |other| (one.issuer.is_none() || other.issuer.is_none()) && by_issuer(other).next().is_none())
    };
    let sure: Vec<_> = by_issuer(own).map(|other| (other, None)).collect();
    let doubted = |other: &'a Facts| {
        let (exported, in_aws) = if own.eks_name.is_some() { (other, own) } else { (own, other) };
        let doubt = || format!("depends on the cluster {} being {} in EKS", exported.cluster, in_aws.cluster);
        (other, (by_name(exported).count() > 1).then(doubt))
    };
    if sure.is_empty() { by_name(own).map(doubted).collect() } else { sure }
}
