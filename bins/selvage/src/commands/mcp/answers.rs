//! The API's documents, cut down for a model's context. What the estate named stays in fields of its own.

use serde_json::{Map, Value, json};

use crate::views::words::shortened;

const MOST_LETTERS: usize = 400;
/// In a list within a row.
const MOST_NESTED: usize = 5;

pub(super) fn parties(found: &Value) -> Value {
    let fields = ["name", "email", "entity_type", "source_system", "level", "assurance", "escalation", "route"];
    let mut answer = listed(found, |row| picked(row, &fields));
    answer["resource"] = cut(&found["subject"]["display_name"]);
    answer
}

pub(super) fn destinations(found: &Value) -> Value {
    let fields = ["destination", "sensitivity", "level", "actions", "assurance", "escalation", "route"];
    let mut answer = listed(found, |row| picked(row, &fields));
    answer["who"] = cut(&found["subject"]["display_name"]);
    answer
}

pub(super) fn decision(found: &Value) -> Value {
    let mut answer =
        picked(found, &["decision", "action", "resource", "conditions", "assumed_account", "not_evaluated"]);
    answer["acting_as"] = name(found, &found["identity_id"]);
    answer["layers"] = each(&found["layers"]).map(|layer| picked(layer, &["layer", "outcome", "reason"])).collect();
    if found["otherwise"].is_object() {
        answer["another_way"] =
            json!({"route": route(&found["otherwise"]), "assurance": found["otherwise"]["assurance"]});
    }
    answer
}

pub(super) fn risks(found: &Value) -> Value {
    listed(found, |risk| {
        let mut row = picked(risk, &["rank", "severity", "exposure", "assurance", "title", "id"]);
        (row["route"], row["fix"]) = (cut(&risk["route_names"]), cut(&risk["fix"]["title"]));
        row
    })
}

pub(super) fn blast(found: &Value) -> Value {
    let mut answer = listed(found, |item| {
        let mut row = picked(item, &["effect", "level", "sensitivity", "escalation"]);
        row["destination"] =
            if item["resource"].is_null() { name(item, &item["destination_id"]) } else { cut(&item["resource"]) };
        (row["assurance"], row["route"]) = (item["effect_assurance"].clone(), route(item));
        row
    });
    answer["counts"] = found["counts"].clone();
    answer
}

pub(super) fn agents(found: &Value) -> Value {
    let mut answer = listed(found, |agent| {
        let mut row = picked(agent, &["name", "kind", "platform", "model", "account", "last_used_at"]);
        (row["callers"], row["read_count"]) = (agent["totals"]["invokers"].clone(), agent["totals"]["reads"].clone());
        row["owners"] = nested(&agent["owners"], &["name", "active"]);
        row["tools"] = nested(&agent["tools"], &["name", "host"]);
        row["findings"] = nested(&agent["findings"], &["severity", "title"]);
        ["reads", "writes"]
            .into_iter()
            .for_each(|it| row[it] = nested(&agent[it], &["name", "sensitivity", "assurance"]));
        row
    });
    let own = each(&found["items"]).flat_map(|agent| each(&agent["not_evaluated"]));
    answer["not_evaluated"] = itertools::Itertools::unique(own.chain(each(&found["not_evaluated"]))).map(cut).collect();
    answer
}

pub(super) fn person(found: &Value) -> Value {
    let account = |own: &Value| {
        let mut row = picked(own, &["name", "source_system", "login", "state", "last_used_at", "reason"]);
        row["access"] = nested(&own["access"], &["name", "effect", "sensitivity", "assurance"]);
        row
    };
    let mut answer = picked(found, &["name", "email", "access_remains", "not_evaluated"]);
    ["accounts", "possible_accounts"].into_iter().for_each(|it| answer[it] = each(&found[it]).map(account).collect());
    answer["owns"] = each(&found["owns"]).map(|it| picked(it, &["name", "is_agent"])).collect();
    answer["systems_checked"] = each(&found["systems_checked"]).map(|it| picked(it, &["name", "scanned_at"])).collect();
    answer
}

pub(super) fn entities(found: &Value) -> Value {
    listed(found, entity)
}

pub(super) fn refusal(problem: &Value) -> Value {
    let mut answer = json!({"error": cut(&problem["detail"]), "code": problem["code"]});
    match problem["code"].as_str() {
        Some("ambiguous") => answer["candidates"] = each(&problem["candidates"]).take(20).map(entity).collect(),
        Some("not_found") => answer["hint"] = "The tool `search` finds exact names.".into(),
        _ => {}
    }
    answer
}

fn entity(own: &Value) -> Value {
    picked(own, &["display_name", "entity_type", "source_system", "source_id", "id"])
}

fn listed(found: &Value, row: impl Fn(&Value) -> Value) -> Value {
    let mut answer = picked(found, &["total", "assumed_account", "not_evaluated"]);
    answer["items"] = each(&found["items"]).map(row).collect();
    answer["has_more"] = (!found["next_cursor"].is_null()).into();
    if each(&found["unresolved"]).next().is_some() {
        answer["not_scanned"] = nested(&found["unresolved"], &["source_system", "source_id"]);
    }
    answer
}

fn nested(list: &Value, fields: &[&str]) -> Value {
    each(list).take(MOST_NESTED).map(|item| picked(item, fields)).collect()
}

/// Those that are null are left out.
fn picked(document: &Value, fields: &[&str]) -> Value {
    let present = fields.iter().filter(|&&field| !document[field].is_null());
    present.map(|&field| (field.to_owned(), cut(&document[field]))).collect::<Map<_, _>>().into()
}

fn cut(value: &Value) -> Value {
    match value {
        Value::String(text) => shortened(text, MOST_LETTERS).into(),
        Value::Array(items) => items.iter().map(cut).collect(),
        other => other.clone(),
    }
}

fn route(trail: &Value) -> Value {
    each(&trail["route"]).map(|id| name(trail, id)).collect()
}

fn name(document: &Value, id: &Value) -> Value {
    cut(document["entities"][id.as_str().unwrap_or_default()].get("display_name").unwrap_or(id))
}

fn each(list: &Value) -> impl Iterator<Item = &Value> {
    list.as_array().into_iter().flatten()
}
