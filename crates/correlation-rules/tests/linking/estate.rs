//! Entities named in a word, and what a linker has reported of them so far.

use std::collections::BTreeMap;
use std::fmt::Debug;

use itertools::Itertools;
use selvage_correlation_rules::{Change, CorrelationSettings, LinkChanges, Linker, Setback, SetbackId};
use selvage_domain::scan::Node;
use selvage_domain::{Claim, CorrelationId, Entity, EntityId, EntityType, Link, Sighting, TenantId, Time};
use serde_json::{Value, json};

pub(crate) const HOME: &str = "111111111111";
pub(crate) const AWAY: &str = "222222222222";

pub(crate) fn tenant() -> TenantId {
    "test".parse().unwrap()
}

/// The name is the id, so ids sort as names do and a failure is easy to read.
pub(crate) fn id(name: &str) -> EntityId {
    std::array::from_fn(|at| name.as_bytes().get(at).copied().unwrap_or(0)).into()
}

pub(crate) fn name(id: EntityId) -> String {
    String::from_utf8_lossy(id.as_bytes()).trim_end_matches('\0').to_owned()
}

pub(crate) fn claim(name: &str, entity_type: EntityType, system: &str, properties: Value) -> Claim {
    let mut node = Node::new(entity_type, system, name);
    node.properties = serde_json::from_value(properties).unwrap();
    let seen = Sighting { sync_id: "s".parse().unwrap(), scanned_at: Time::EPOCH };
    Claim::new(id(name), system.parse().unwrap(), &node, seen, true)
}

pub(crate) fn entity(name: &str, entity_type: EntityType, system: &str, properties: Value) -> Entity {
    Entity::fold(&[&claim(name, entity_type, system, properties)]).unwrap()
}

pub(crate) fn sp(name: &str, key: &str) -> Entity {
    entity(name, EntityType::Identity, "entra_id", json!({"principal_id": key, "app_id": key, "tenant_id": "t"}))
}

pub(crate) fn client(name: &str, client_id: &str) -> Entity {
    entity(name, EntityType::Identity, "servicenow", json!({"client_id": client_id}))
}

pub(crate) fn person(name: &str, system: &str, email: &str) -> Entity {
    entity(name, EntityType::HumanIdentity, system, json!({"email": email}))
}

pub(crate) fn endpoint(name: &str, entity_type: EntityType, path: &str) -> Entity {
    entity(name, entity_type, "azure", json!({"endpoint_uri": format!("https://example.com/{path}")}))
}

pub(crate) fn arn(account: &str, name: &str) -> String {
    format!("arn:aws:iam::{account}:role/{name}")
}

/// `own` are the statements of its own policies, when those are known.
pub(crate) fn role(name: &str, account: &str, trust: Value, own: Option<Value>) -> Entity {
    let sts_policy = own.map(|statements| json!({"Statement": statements}));
    let properties = json!({"arn": arn(account, name), "trust_policy": {"Statement": trust}, "sts_policy": sts_policy});
    entity(name, EntityType::Identity, "aws_iam", properties)
}

pub(crate) fn federated_role(name: &str, entra_tenant: &str, subjects: &[&str]) -> Entity {
    let issuer = format!("sts.windows.net/{entra_tenant}/");
    let trust = json!({"Effect": "Allow", "Action": "sts:AssumeRoleWithWebIdentity",
        "Principal": {"Federated": format!("arn:aws:iam::{HOME}:oidc-provider/{issuer}")},
        "Condition": {"StringEquals": {format!("{issuer}:sub"): subjects}}});
    role(name, HOME, trust, None)
}

/// The permission set whose source id is `name`.
pub(crate) fn permission_set(name: &str, title: &str) -> Entity {
    let properties = json!({"subtype": "permission_set", "permission_set_name": title});
    entity(name, EntityType::Role, "aws_identity_center", properties)
}

pub(crate) fn assigned_set(name: &str, account: &str, set: &str) -> Entity {
    entity(name, EntityType::Identity, "aws_identity_center", json!({"account_id": account, "permission_set_arn": set}))
}

pub(crate) fn reserved_role(name: &str, account: &str, title: &str) -> Entity {
    let arn = arn(account, &format!("aws-reserved/sso.amazonaws.com/eu-west-1/AWSReservedSSO_{title}_0123abcd"));
    entity(name, EntityType::Identity, "aws_iam", json!({"arn": arn}))
}

pub(crate) fn trusts(principal: &str) -> Value {
    json!({"Effect": "Allow", "Action": "sts:AssumeRole", "Principal": {"AWS": principal}})
}

pub(crate) fn may_assume(resource: &str) -> Value {
    json!({"Effect": "Allow", "Action": "sts:AssumeRole", "Resource": resource})
}

pub(crate) fn settings(document: Value) -> CorrelationSettings {
    serde_json::from_value(document).unwrap()
}

pub(crate) fn block(a: &str, b: &str) -> Value {
    json!({"entity_a": id(a), "entity_b": id(b)})
}

pub(crate) fn link(entities: &[Entity]) -> Reported {
    link_with(&CorrelationSettings::default(), entities)
}

pub(crate) fn link_with(settings: &CorrelationSettings, entities: &[Entity]) -> Reported {
    let mut reported = Reported::default();
    reported.take(Linker::new(&tenant(), settings).apply(entities, &[]));
    reported
}

#[derive(Debug, Default, PartialEq)]
pub(crate) struct Reported {
    pub(crate) links: BTreeMap<CorrelationId, Link>,
    pub(crate) canonical_ids: BTreeMap<EntityId, EntityId>,
    pub(crate) setbacks: BTreeMap<SetbackId, Setback>,
}

impl Reported {
    pub(crate) fn take(&mut self, changes: LinkChanges) {
        follow(&mut self.links, changes.links);
        follow(&mut self.canonical_ids, changes.canonical_ids);
        follow(&mut self.setbacks, changes.setbacks);
    }

    /// `a = b` is a step within one identity, and `a TYPE b` a bridge.
    pub(crate) fn hops(&self) -> Vec<String> {
        let hops = self.links.values().flat_map(|link| &link.hops).map(|hop| {
            let edge = hop.edge_type.as_ref().map_or("=", |edge_type| edge_type.as_str());
            format!("{} {edge} {}: {}", name(hop.from_id), name(hop.to_id), hop.assurance)
        });
        hops.sorted().collect()
    }

    pub(crate) fn classes(&self) -> Vec<String> {
        let classes = self.canonical_ids.iter().map(|(&member, &lowest)| (lowest, name(member))).into_group_map();
        classes.into_values().map(|names| names.join(" ")).sorted().collect()
    }

    pub(crate) fn audit(&self) -> Vec<String> {
        let line = |one: &Setback| format!("{}: {}", one.cause, one.entity_ids.iter().copied().map(name).join(" "));
        self.setbacks.values().map(line).sorted().collect()
    }
}

fn follow<Id: Ord + Copy, T: PartialEq + Debug>(state: &mut BTreeMap<Id, T>, changes: Vec<Change<Id, T>>) {
    assert!(changes.is_sorted_by(|a, b| a.id < b.id));
    for Change { id, before, after } in changes {
        assert_ne!(before, after);
        assert_eq!(state.remove(&id), before);
        state.extend(after.map(|after| (id, after)));
    }
}
