//! Sorts a file's objects by their kind, and reads what all kinds have.

use std::collections::BTreeMap;

use itertools::Itertools;
use selvage_domain::Digest;
use serde::Deserialize;
use serde::de::{DeserializeOwned, IgnoredAny};
use serde_json::{Value, json};

use super::aws_auth;
use super::cluster::Cluster;
use super::kinds::KINDS;
use crate::import::{Document, Draft, ImportError, Input, Listing};

/// Stands for every kind that is not read.
pub(super) const OTHER: &str = "other";
const WRAPPER: &str = "objects";

/// `T` has the fields beside `metadata`.
pub(super) struct Object<T> {
    pub(super) meta: Metadata,
    /// Empty for a kind that is in none.
    pub(super) namespace: String,
    pub(super) body: T,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(super) struct Metadata {
    pub(super) name: String,
    generate_name: Option<String>,
    namespace: Option<String>,
    pub(super) labels: BTreeMap<String, String>,
    /// One of these can hold the whole object as it was applied, so only single ones are ever kept.
    annotations: BTreeMap<String, String>,
    pub(super) owner_references: Vec<Owner>,
    resource_version: Option<IgnoredAny>,
}

#[derive(Deserialize)]
pub(super) struct Owner {
    pub(super) kind: String,
}

#[derive(Deserialize)]
struct Head {
    metadata: Metadata,
}

/// One document for each kind among a file's values. They come back as they were if they are not Kubernetes's.
pub(crate) fn split(input: &Input, values: Vec<Value>) -> Result<Result<Vec<Document>, Vec<Value>>, ImportError> {
    let is_ours = |value: &Value| value.as_array().and_then(|all| all.first()).or(Some(value)).is_some_and(is_object);
    if !values.iter().any(is_ours) {
        return Ok(Err(values));
    }
    let (sha256, mut documents) = (input.sha256()?, Vec::new());
    let (lists, singles): (Vec<_>, Vec<_>) =
        values.into_iter().partition(|it| it.is_array() || it.get("items").is_some());
    let lists = lists.into_iter().map(|list| if list.is_array() { json!({ "items": list }) } else { list });
    for (mut list, is_single) in lists.map(|it| (it, false)).chain([(json!({ "items": singles }), true)]) {
        let items = list["items"].as_array_mut().map(std::mem::take).unwrap_or_default();
        // The API server's own lists say what they hold, and their items do not.
        let listed = list["kind"].as_str().and_then(|kind| kind.strip_suffix("List")).filter(|kind| !kind.is_empty());
        let mut by_kind: BTreeMap<_, Vec<_>> =
            listed.iter().map(|it| (classify(it, &list, &list), Vec::new())).collect();
        for item in items {
            let kind = item["kind"].as_str().or(listed).ok_or_else(|| input.invalid("an object has no `kind`"))?;
            refuse_if_misleading(input, kind, &item)?;
            let class = classify(kind, if item["apiVersion"].is_null() { &list } else { &item }, &item);
            let row = if class == OTHER { json!({ "kind": kind }) } else { item };
            by_kind.entry(class).or_default().push(row);
        }
        for (kind, rows) in by_kind {
            let mut document = document(input.name.clone(), sha256, kind, rows);
            document.envelope.insert("NextToken".to_owned(), list["metadata"]["continue"].clone());
            documents.push(Document { is_single: is_single && document.rows.len() == 1, ..document });
        }
    }
    let empty = || Document::new(input.name.clone(), sha256, json!([]));
    Ok(Ok(if documents.is_empty() { vec![empty()] } else { documents }))
}

pub(crate) fn document(name: String, sha256: Digest, kind: &str, rows: Vec<Value>) -> Document {
    Document::of_reply(name, sha256, json!({"kind": kind, WRAPPER: rows}), Some(WRAPPER))
}

pub(super) fn kind_of(document: &Document) -> Option<&str> {
    document.field("kind").filter(|_| document.wrapper == Some(WRAPPER))?.as_str()
}

/// Of two with one name, the later counts, as when they are applied.
pub(super) fn read<T: DeserializeOwned>(
    listing: &Listing<'_>,
    draft: &mut Draft,
) -> Result<Vec<Object<T>>, ImportError> {
    let (id, mut found) = (listing.format.id, BTreeMap::new());
    let usual = listing.batch.options.instance.as_deref().and_then(|given| Some(given.split_once('/')?.1));
    for page in &listing.pages {
        for (index, row) in page.document.rows.iter().enumerate() {
            let (Head { metadata: mut meta }, body) = (page.read(index, row)?, page.read(index, row)?);
            meta.name =
                Some(meta.name).filter(|name| !name.is_empty()).or(meta.generate_name.take()).unwrap_or_default();
            let namespace = match meta.namespace.take().filter(|namespace| !namespace.is_empty()) {
                _ if id.starts_with("cluster") || id == "namespaces" => String::new(),
                Some(namespace) => namespace,
                None => {
                    let namespace = usual.unwrap_or("default");
                    draft.warn(format!(
                        "an object names no namespace, and was taken to be in `{namespace}`. Say which with --instance \
                         CLUSTER/NAMESPACE"
                    ));
                    namespace.to_owned()
                }
            };
            if meta.name.is_empty() || meta.name.contains('/') || !(namespace.is_empty() || is_namespace(&namespace)) {
                return Err(page.document.invalid(format!("one of its {id} has no valid name or namespace")));
            }
            if found.insert((namespace.clone(), meta.name.clone()), Object { meta, namespace, body }).is_some() {
                draft.skip("objects that a later one replaces");
            }
        }
    }
    Ok(found.into_values().collect())
}

pub(super) fn is_namespace(text: &str) -> bool {
    text.starts_with(|it: char| it.is_ascii_alphanumeric())
        && text.chars().all(|it| it.is_ascii_alphanumeric() || it == '-')
}

pub(super) fn count_others(listing: &Listing<'_>, draft: &mut Draft) -> Result<(), ImportError> {
    Cluster::claim(draft, &listing.instance);
    let kinds = listing.pages.iter().flat_map(|page| page.document.texts("/kind"));
    kinds.for_each(|kind| draft.skip(&format!("objects of the kind {kind:.60}, which is not read")));
    Ok(())
}

impl Metadata {
    pub(super) fn annotation(&self, name: &str) -> Option<&str> {
        self.annotations.get(name).map(String::as_str)
    }

    /// It comes from an API server, and is no manifest.
    pub(super) fn is_applied(&self) -> bool {
        self.resource_version.is_some()
    }

    /// Its labels, and the annotations that name an owner, since a label cannot hold an address.
    pub(super) fn tags(&self) -> Value {
        let owners = self.annotations.iter().filter(|(name, _)| name.ends_with("owner") || name.ends_with("owners"));
        json!(self.labels.iter().chain(owners).collect::<BTreeMap<_, _>>())
    }

    pub(super) fn sensitivity(&self) -> Option<String> {
        let value = self.labels.get("sensitivity")?.to_lowercase();
        ["confidential", "restricted"].contains(&value.as_str()).then_some(value)
    }
}

fn is_object(value: &Value) -> bool {
    let is_versioned = |api: &str| api.rsplit('/').next().is_some_and(|version| version.starts_with('v'));
    value["kind"].is_string()
        && value["apiVersion"].as_str().is_some_and(is_versioned)
        && (value["kind"] == "Kustomization" || ["metadata", "items"].iter().any(|field| value.get(field).is_some()))
}

/// Another group may have a kind of the same name, as Crossplane has a `Role`.
fn classify(kind: &str, versioned: &Value, item: &Value) -> &'static str {
    let group = |api: &'_ str| api.rsplit_once('/').map(|(group, _)| group.to_owned());
    let own = versioned["apiVersion"].as_str().and_then(group);
    let meta = &item["metadata"];
    match KINDS
        .iter()
        .find(|known| known.name == kind && (group(known.api) == own || own.as_deref() == Some("extensions")))
    {
        Some(known) => known.name,
        None if kind == "ConfigMap" && meta["name"] == aws_auth::NAME && meta["namespace"] == "kube-system" => {
            aws_auth::NAME
        }
        None => OTHER,
    }
}

fn refuse_if_misleading(input: &Input, kind: &str, item: &Value) -> Result<(), ImportError> {
    let api = item["apiVersion"].as_str().unwrap_or_default();
    match kind {
        "Status" if api == "v1" => {
            let code = item["reason"]
                .as_str()
                .unwrap_or("Failure")
                .chars()
                .filter(char::is_ascii_alphabetic)
                .take(60)
                .join("");
            Err(ImportError::ErrorReply { file: input.name.clone(), code })
        }
        // The files beside it may be patches, and it may give them other names and namespaces.
        _ if api.starts_with("kustomize.config.k8s.io/") => {
            Err(input.invalid("it is a kustomization. Give what `kubectl kustomize` prints"))
        }
        "Table" if api.starts_with("meta.k8s.io/") => Err(input.invalid("it is a table. Export it with `-o json`")),
        _ => Ok(()),
    }
}
