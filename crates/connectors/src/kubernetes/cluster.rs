//! A cluster's records, and which cluster a file is from.

use selvage_connector_kit::{NodeBuilder, Record};
use selvage_domain::EntityType::{HumanIdentity, Identity, Permission, Resource, Role};
use selvage_domain::{EdgeType, EntityType};
use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::{Value, json};

use super::objects::{self, Object};
use crate::guid::Guid;
use crate::import::{Batch, Draft, ImportError, Listing, Page};

const SOURCE_SYSTEM: &str = "kubernetes";
/// The API server allows this group everything, and asks no binding.
const MASTERS: &str = "system:masters";

/// Each scan claims all that its objects rest on, so that none waits for another.
#[derive(Clone, Copy)]
pub(crate) struct Cluster<'a>(&'a str);

#[derive(Deserialize)]
struct Discovery {
    issuer: String,
}

/// By `--instance`, or else by a folder `clusters/NAME`. An account or a subscription is meant for other files.
pub(super) fn name(page: &Page, batch: &Batch<'_>) -> Result<String, ImportError> {
    let given = batch.options.instance.as_deref().and_then(|given| given.split('/').next()).map(str::to_lowercase);
    let is_others = |text: &str| text.chars().all(|it| it.is_ascii_digit()) || Guid::parse(text).is_some();
    let folders: Vec<_> = page.document.name.rsplit(['/', '\\']).skip(1).collect();
    let by_folder = folders.windows(2).find(|pair| pair[1] == "clusters").map(|pair| pair[0].to_lowercase());
    let name = given.filter(|given| !is_others(given)).or(by_folder);
    match name.ok_or_else(|| batch.lacks_instance(page, "Kubernetes cluster"))? {
        name if is_cluster_name(&name) => Ok(name),
        value => Err(ImportError::BadOption { value, expected: "a cluster's name, of letters, digits and `-_.`" }),
    }
}

pub(crate) fn is_cluster_name(text: &str) -> bool {
    !text.is_empty() && text.chars().all(|it| it.is_ascii_alphanumeric() || "-_.".contains(it))
}

pub(super) fn read_namespaces(listing: &Listing<'_>, draft: &mut Draft) -> Result<(), ImportError> {
    let cluster = Cluster::claim(draft, &listing.instance);
    for Object { meta, .. } in objects::read::<IgnoredAny>(listing, draft)? {
        let scope = cluster.scope(draft, &meta.name);
        draft.scan.claim(&scope).set("tags", meta.tags()).set("sensitivity", meta.sensitivity());
        draft.take("namespaces");
    }
    Ok(())
}

pub(super) fn read_issuer(listing: &Listing<'_>, draft: &mut Draft) -> Result<(), ImportError> {
    for Discovery { issuer } in listing.rows()? {
        Cluster::claim(draft, &listing.instance).issue(draft, &issuer);
        draft.take("issuers");
    }
    Ok(())
}

impl<'a> Cluster<'a> {
    pub(crate) fn claim(draft: &mut Draft, name: &'a str) -> Self {
        let cluster = Self(name);
        cluster.describe(draft, &cluster.whole(), "cluster", "", "").name(format!("cluster {name}"));
        cluster
    }

    pub(crate) fn whole(self) -> Record {
        Record::new(Resource, SOURCE_SYSTEM, format!("k8s://{}/*/*/*", self.0))
    }

    pub(crate) fn issue(self, draft: &mut Draft, issuer: &str) {
        let issuer = issuer.trim().trim_start_matches("https://").trim_end_matches('/').to_lowercase();
        draft.scan.claim(&self.whole()).set("issuer", issuer);
    }

    /// A namespace or, for none, the cluster.
    pub(crate) fn scope(self, draft: &mut Draft, namespace: &str) -> Record {
        if namespace.is_empty() {
            return self.whole();
        }
        let record = Record::new(Resource, SOURCE_SYSTEM, format!("k8s://{}/{namespace}/*/*", self.0));
        self.describe(draft, &record, "namespace", namespace, "").name(format!("namespace {namespace} of {}", self.0));
        record
    }

    /// Claims one object. Its source id is its address.
    pub(crate) fn object(
        self,
        draft: &mut Draft,
        (entity_type, subtype, resource): (EntityType, &str, &str),
        namespace: &str,
        name: &str,
    ) -> Record {
        let escaped = name.replace('%', "%25").replace('/', "%2F").replace('*', "%2A");
        let place = if namespace.is_empty() { "-" } else { namespace };
        let record = Record::new(entity_type, SOURCE_SYSTEM, format!("k8s://{}/{place}/{resource}/{escaped}", self.0));
        self.scope(draft, namespace);
        self.describe(draft, &record, subtype, namespace, name).name(name);
        record
    }

    pub(super) fn service_account(self, draft: &mut Draft, namespace: &str, name: &str) -> Record {
        let record = self.object(draft, (Identity, "service_account", "serviceaccounts"), namespace, name);
        let user = format!("system:serviceaccount:{namespace}:{name}");
        draft.scan.claim(&record).name(format!("{namespace}/{name}")).set("kubernetes_user", user);
        let own = format!("system:serviceaccounts:{namespace}");
        self.enrol(draft, &record, &["system:authenticated", "system:serviceaccounts", &own]);
        record
    }

    /// A name that ends in an address, as those from an OIDC provider do, is a person's.
    pub(super) fn user(self, draft: &mut Draft, name: &str) -> Record {
        let account = name.strip_prefix("system:serviceaccount:").and_then(|rest| rest.split_once(':'));
        if let Some((namespace, name)) = account.filter(|it| objects::is_namespace(it.0)) {
            return self.service_account(draft, namespace, name);
        }
        let is_persons = |end: &&str| end.contains('@') && !end.ends_with(".gserviceaccount.com");
        let email = name.rsplit([':', '#', '/']).next().filter(is_persons);
        let record =
            self.object(draft, (if email.is_some() { HumanIdentity } else { Identity }, "user", "users"), "", name);
        draft.scan.claim(&record).set("email", email);
        let group = if name == "system:anonymous" { "system:unauthenticated" } else { "system:authenticated" };
        self.enrol(draft, &record, &[group]);
        record
    }

    pub(super) fn group(self, draft: &mut Draft, name: &str) -> Record {
        let record = self.object(draft, (Identity, "group", "groups"), "", name);
        if name == MASTERS {
            self.bind_built_in(draft, &record, "cluster-admin", "");
        }
        record
    }

    pub(super) fn secret(self, draft: &mut Draft, namespace: &str, name: &str) -> Record {
        let record = self.object(draft, (Resource, "secret", "secrets"), namespace, name);
        draft.scan.claim(&record).name(format!("Secret {namespace}/{name}"));
        record
    }

    /// What an AWS role or user is in this cluster. `source` tells access entries from `aws-auth`.
    pub(crate) fn mapping(self, draft: &mut Draft, source: &str, principal: &Record) -> Record {
        let record = self.object(draft, (Identity, "mapping", source), "", principal.source_id());
        let name = principal.source_id().rsplit('/').next().unwrap_or_default();
        draft.scan.claim(&record).name(format!("{name} in {}", self.0.split('.').next().unwrap_or_default()));
        draft.scan.edge(principal, EdgeType::AUTHENTICATES_AS, &record);
        record
    }

    pub(crate) fn map(self, draft: &mut Draft, mapping: &Record, user: Option<&str>, groups: &[String]) {
        // A name with a template differs for each session, and so is in no binding.
        draft.scan.claim(mapping).set("user", user.filter(|user| !user.contains("{{"))).set("groups", groups);
        if groups.iter().any(|group| group == MASTERS) {
            self.group(draft, MASTERS);
        }
    }

    /// A role whose rules are fixed, and that no binding names.
    pub(crate) fn bind_built_in(self, draft: &mut Draft, holder: &Record, role: &str, namespace: &str) {
        let (binding, title) = (holder.part(Role, &format!("{role}/{namespace}")), role.trim_start_matches("eks:"));
        self.describe(draft, &binding, "binding", "", title).name(title);
        self.bind(draft, &binding, namespace, title, json!({"role": role, "is_built_in": true}));
        draft.scan.edge(holder, EdgeType::HAS_ROLE, &binding);
    }

    pub(super) fn bind(self, draft: &mut Draft, binding: &Record, namespace: &str, title: &str, terms: Value) {
        let (scope, permission) = (self.scope(draft, namespace), binding.part(Permission, "permission"));
        draft.grant(binding, &scope, None);
        draft.scan.claim(&permission).name(title).set("conditions", terms);
    }

    fn enrol(self, draft: &mut Draft, member: &Record, groups: &[&str]) {
        for name in groups {
            let group = self.group(draft, name);
            draft.scan.edge(member, EdgeType::MEMBER_OF, &group);
        }
    }

    fn describe<'d>(
        self,
        draft: &'d mut Draft,
        record: &Record,
        subtype: &str,
        namespace: &str,
        name: &str,
    ) -> &'d mut NodeBuilder {
        draft
            .scan
            .claim(record)
            .set("subtype", subtype)
            .set("cluster", self.0)
            .set("namespace", namespace)
            .set("name", name)
    }
}
