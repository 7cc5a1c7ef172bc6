//! The facts that the live graph has about IAM. A plan shows only what Terraform manages of a role, and the importer
//! needs all of the role's policies to sum them up.

use std::collections::HashMap;

use itertools::Itertools;
use selvage_domain::proposal::Surroundings;
use selvage_domain::{EdgeType, Entity, EntityId};
use serde_json::{Value, json};

use crate::terraform::facts::{Facts, Key};

struct Graph<'a> {
    entities: HashMap<EntityId, &'a Entity>,
    edges: HashMap<(EntityId, &'a EdgeType), Vec<EntityId>>,
}

pub(in crate::terraform) fn facts(live: &Surroundings) -> Facts {
    let entities = live.entities.iter().map(|entity| (entity.id, entity)).collect();
    let graph =
        Graph { entities, edges: live.edges.iter().map(|(from, kind, to)| ((*from, kind), *to)).into_group_map() };
    let mut facts = Facts::new();
    for entity in live.entities.iter().filter(|entity| entity.source_system == "aws_iam") {
        let own = Value::from(entity.properties.to_map());
        let text = |name| own[name].as_str().unwrap_or_default().to_owned();
        match text("subtype").as_str() {
            "iam_role" | "iam_user" | "iam_group" => graph.principal(entity, &own, &mut facts),
            "managed_policy" => {
                let key = Key::Policy { account: text("account_id"), arn: text("policy_arn").to_lowercase() };
                facts.insert(key, json!({"Arn": own["policy_arn"], "Document": graph.document(entity)}));
            }
            "resource_policy" if text("policy_of").contains(":function:") => {
                for (index, statement) in statements(&own["policy"]).enumerate() {
                    let sid = statement["Sid"].as_str().map_or_else(|| index.to_string(), str::to_owned);
                    facts.insert(Key::Statement { function: text("policy_of"), sid }, statement.clone());
                }
            }
            _ => {}
        }
    }
    facts
}

fn statements(policy: &Value) -> impl Iterator<Item = &Value> {
    policy["Statement"].as_array().into_iter().flatten()
}

impl<'a> Graph<'a> {
    fn next(&self, from: &Entity, kind: &'a EdgeType) -> impl Iterator<Item = &'a Entity> {
        self.edges.get(&(from.id, kind)).into_iter().flatten().filter_map(|id| self.entities.get(id).copied())
    }

    fn principal(&self, entity: &Entity, own: &Value, facts: &mut Facts) {
        let principal = || entity.source_id.clone();
        let arn = own["arn"].as_str().unwrap_or(&entity.source_id);
        let tags = entity.properties.get("tags").unwrap_or_else(|| json!({}));
        let fields = json!({"Arn": arn, "Tags": tags, "Trust": own["trust_policy"], "Boundary": own["boundary_arn"]});
        facts.insert(Key::Principal(principal()), fields);
        let mut attached = own["unknown_policies"].as_array().cloned().unwrap_or_default();
        attached.retain(|arn| *arn != own["boundary_arn"]);
        for policy in self.next(entity, const { &EdgeType::HAS_ROLE }) {
            match policy.properties.get("policy_arn") {
                Some(arn) => attached.push(arn),
                None => {
                    _ = facts.insert(
                        Key::Inline { principal: principal(), name: policy.display_name.clone() },
                        self.document(policy),
                    )
                }
            }
        }
        for arn in attached {
            facts.insert(
                Key::Attachment { principal: principal(), policy: arn.as_str().unwrap_or_default().to_lowercase() },
                arn,
            );
        }
        for group in self.next(entity, const { &EdgeType::MEMBER_OF }) {
            facts.insert(Key::Membership { user: principal(), group: group.source_id.clone() }, Value::Null);
        }
        // A boundary is no policy of the principal's, so no edge leads to it.
        if let (Some(boundary), Some(document)) = (own["boundary_arn"].as_str(), own.get("boundary_policy")) {
            facts
                .entry(Key::policy(&entity.source_id, boundary))
                .or_insert_with(|| json!({"Arn": boundary, "Document": document}));
        }
    }

    /// Its Allow statements come in an order that gives each the id that it has.
    fn document(&self, policy: &Entity) -> Value {
        let label = |permission: &Entity| {
            let label = permission.source_id.rsplit_once("/statement/").map_or("", |(_, label)| label);
            let (sid, number) = label.split_once('#').unwrap_or((label, "1"));
            (sid.to_owned(), number.parse::<u32>().unwrap_or(1))
        };
        let allow = |permission: &Entity| {
            let patterns =
                self.next(permission, const { &EdgeType::APPLIES_TO }).filter_map(|it| it.properties.get("arn"));
            let (sid, own) = (label(permission).0, permission.properties.to_map());
            let mut statement = json!({"Effect": "Allow"});
            (!sid.is_empty()).then(|| statement["Sid"] = sid.into());
            (!own.contains_key("not_resources")).then(|| statement["Resource"] = patterns.collect());
            let fields = [
                ("actions", "Action"),
                ("not_actions", "NotAction"),
                ("not_resources", "NotResource"),
                ("conditions", "Condition"),
            ];
            fields
                .into_iter()
                .for_each(|(name, field)| _ = own.get(name).map(|value| statement[field] = value.clone()));
            statement
        };
        let allows = self.next(policy, const { &EdgeType::GRANTS }).sorted_by_key(|it| label(it)).map(allow);
        let denials = policy.properties.get("deny_policy").unwrap_or_default();
        json!({"Version": "2012-10-17", "Statement": allows.chain(statements(&denials).cloned()).collect_vec()})
    }
}
