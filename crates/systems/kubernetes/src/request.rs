//! An address, as the attributes of a request to the API server.

use selvage_authority::{Address, Relation, System};

pub(crate) const SCHEME: &str = "k8s://";
/// As a name, it also stands for a request that has none, such as a list.
pub(crate) const ANY: &str = "*";
/// The namespace of what is in none, such as a node.
pub(crate) const NONE: &str = "-";

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) struct Request<'a> {
    pub cluster: &'a str,
    pub namespace: &'a str,
    pub resource: &'a str,
    /// Empty for the core group.
    pub group: &'a str,
    pub name: &'a str,
    pub subresource: Option<&'a str>,
}

impl<'a> Request<'a> {
    /// The parts that are left out at the end stand for all.
    pub(crate) fn parse(text: &'a str) -> Option<Self> {
        let mut parts = text.strip_prefix(SCHEME)?.trim_end_matches('/').split('/');
        let cluster = parts.next().filter(|it| !it.is_empty() && !it.contains(ANY))?;
        let namespace = parts.next().map_or(ANY, |it| if ["", "_"].contains(&it) { NONE } else { it });
        let (kind, name) = (parts.next().unwrap_or(ANY), parts.next().filter(|it| !it.is_empty()).unwrap_or(ANY));
        let request = Self { name, subresource: parts.next(), ..Self::scope(cluster, namespace).on(kind) };
        let is_plain = |part: &str| part == ANY || !part.contains(ANY);
        let are_plain = [namespace, request.resource, request.group, name].into_iter().all(is_plain);
        (are_plain && !request.resource.is_empty() && parts.next().is_none()).then_some(request)
    }

    pub(crate) fn of(address: &'a Address) -> Option<Self> {
        Self::parse(&address.text)
    }

    /// All of a namespace or, with [`ANY`], of a cluster.
    pub(crate) fn scope(cluster: &'a str, namespace: &'a str) -> Self {
        Self { cluster, namespace, resource: ANY, group: ANY, name: ANY, subresource: None }
    }

    /// `kind` is `RESOURCE[.GROUP][/SUBRESOURCE]`.
    pub(crate) fn on(self, kind: &'a str) -> Self {
        let (kind, subresource) = kind.split_once('/').map_or((kind, None), |(kind, part)| (kind, Some(part)));
        let (resource, group) = kind.split_once('.').unwrap_or((kind, if kind == ANY { ANY } else { "" }));
        Self { resource, group, subresource, ..self }
    }

    /// `RESOURCE[.GROUP][/SUBRESOURCE]`, or with `name` before the subresource.
    pub(crate) fn kind(&self, name: Option<&str>) -> String {
        let is_implied = self.group == if self.resource == ANY { ANY } else { "" };
        let kind = if is_implied { self.resource.to_owned() } else { format!("{}.{}", self.resource, self.group) };
        itertools::join([Some(kind.as_str()), name, self.subresource].into_iter().flatten(), "/")
    }

    pub(crate) fn address(&self, system: &'static dyn System) -> Address {
        let cluster = self.cluster.to_lowercase();
        let text = format!("{SCHEME}{cluster}/{}/{}", self.namespace, self.kind(Some(self.name)));
        Address { system, text, realm: Some(cluster) }
    }

    /// Of a scope or one object, whatever the cluster.
    pub(crate) fn relation_to(&self, asked: &Self) -> Relation {
        let parts = |it: &Self| [it.namespace, it.resource, it.group, it.name];
        let pairs = || parts(self).into_iter().zip(parts(asked));
        if pairs().any(|(own, asked)| own != asked && own != ANY && asked != ANY) {
            Relation::Apart
        } else if asked.subresource.is_none() && pairs().all(|(own, asked)| own == asked || asked == ANY) {
            Relation::Inside
        } else if self.resource == ANY {
            Relation::Around
        } else {
            Relation::Apart
        }
    }
}

/// A name as it stands in an address. Only users, groups and RBAC's own objects can have such letters.
pub(crate) fn escaped(name: &str) -> String {
    name.replace('%', "%25").replace('/', "%2F").replace('*', "%2A")
}
