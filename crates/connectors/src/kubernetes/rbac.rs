//! Roles and bindings.

use selvage_domain::EdgeType;
use selvage_domain::EntityType::Role;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::cluster::Cluster;
use super::objects::{self, Object, is_namespace};
use crate::import::{Draft, ImportError, Listing};

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Rules {
    rules: Vec<Rule>,
    aggregation_rule: Aggregation,
}

#[derive(Default, Deserialize, Serialize)]
#[serde(default, rename_all = "camelCase")]
struct Rule {
    verbs: Vec<String>,
    api_groups: Vec<String>,
    resources: Vec<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    resource_names: Vec<String>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Aggregation {
    cluster_role_selectors: Vec<Selector>,
}

#[derive(Default, Deserialize, Serialize)]
#[serde(default, rename_all = "camelCase")]
struct Selector {
    match_labels: std::collections::BTreeMap<String, String>,
    match_expressions: Vec<Expression>,
}

#[derive(Deserialize, Serialize)]
struct Expression {
    key: String,
    operator: String,
    #[serde(default)]
    values: Vec<String>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Binding {
    role_ref: Named,
    #[serde(default)]
    subjects: Vec<Named>,
}

#[derive(Deserialize)]
struct Named {
    kind: String,
    name: String,
    namespace: Option<String>,
}

pub(super) fn read_roles(listing: &Listing<'_>, draft: &mut Draft) -> Result<(), ImportError> {
    let (cluster, resource) = (Cluster::claim(draft, &listing.instance), resource(listing));
    for Object { meta, namespace, body: Rules { mut rules, aggregation_rule } } in objects::read(listing, draft)? {
        for rule in &mut rules {
            // Only `*` is a wildcard, and letter case counts.
            let is_no_verb =
                |verb: &mut String| verb != "*" && verb.contains(|it: char| it.is_uppercase() || "*?:".contains(it));
            rule.verbs.extract_if(.., is_no_verb).for_each(|_| draft.skip("verbs that no request has"));
        }
        rules
            .extract_if(.., |rule| rule.resources.is_empty())
            .for_each(|_| draft.skip("rules on URLs that are no resource"));
        let role = cluster.object(draft, (Role, "role", &resource), &namespace, &meta.name);
        let title = if namespace.is_empty() { "ClusterRole ".to_owned() } else { format!("Role {namespace}/") };
        let node = draft
            .scan
            .claim(&role)
            .name(title + &meta.name)
            .set("rules", json!(rules))
            .set("is_applied", meta.is_applied());
        node.set("labels", json!(meta.labels)).set("selectors", json!(aggregation_rule.cluster_role_selectors));
        draft.take(if namespace.is_empty() { "cluster roles" } else { "roles" });
    }
    Ok(())
}

pub(super) fn read_bindings(listing: &Listing<'_>, draft: &mut Draft) -> Result<(), ImportError> {
    let (cluster, resource) = (Cluster::claim(draft, &listing.instance), resource(listing));
    for Object { meta, namespace, body: Binding { role_ref, subjects } } in objects::read(listing, draft)? {
        let role_namespace = match role_ref.kind.as_str() {
            "ClusterRole" => Value::Null,
            "Role" if !namespace.is_empty() => namespace.as_str().into(),
            _ => {
                draft.skip("bindings to a kind of role that they cannot have");
                continue;
            }
        };
        let (binding, mut listed) =
            (cluster.object(draft, (Role, "binding", &resource), &namespace, &meta.name), Vec::new());
        draft.scan.claim(&binding).name(format!("binding {}", meta.name));
        for Named { kind, name, namespace: own } in subjects {
            let own = own.filter(|own| !own.is_empty()).unwrap_or_else(|| namespace.clone());
            let (kind, name) = match kind.as_str() {
                "ServiceAccount" if is_namespace(&own) => ("User", format!("system:serviceaccount:{own}:{name}")),
                kind @ ("User" | "Group") if !name.is_empty() => (kind, name),
                _ => {
                    draft.skip("subjects of an unknown kind, or with no namespace");
                    continue;
                }
            };
            let subject = if kind == "User" { cluster.user(draft, &name) } else { cluster.group(draft, &name) };
            draft.scan.edge(&subject, EdgeType::HAS_ROLE, &binding);
            listed.push(format!("{kind} {name}"));
        }
        let terms = json!({"role": role_ref.name, "role_namespace": role_namespace, "subjects": listed});
        cluster.bind(draft, &binding, &namespace, &format!("the rules of {}", role_ref.name), terms);
        draft.take(if namespace.is_empty() { "cluster role bindings" } else { "role bindings" });
    }
    Ok(())
}

fn resource(listing: &Listing<'_>) -> String {
    format!("{}.rbac.authorization.k8s.io", listing.format.id)
}
