//! Graph's casts, which narrow a listing to one type, and `$expand`, which puts a second listing inside the first.

use itertools::Itertools;
use serde_json::{Value, json};

use crate::entra;
use crate::import::{Document, Format, format};

const CONTEXT: &str = "@odata.context";
const CAST: &str = "/microsoft.graph.";
/// A cast of members or owners has the context of its type's own collection.
const COLLECTIONS: [(&str, &str); 4] =
    [("users", "user"), ("groups", "group"), ("servicePrincipals", "servicePrincipal"), ("devices", "device")];
/// Their items are those of a listing of the same name.
const LISTINGS: [&str; 3] = ["appRoleAssignments", "appRoleAssignedTo", "oauth2PermissionGrants"];
/// Each is a part of other objects' listings, and would be taken for the whole of them, or for direct membership.
const UNREAD: [&str; 3] = ["ownedObjects", "transitiveMemberOf", "transitiveMembers"];

pub(super) fn rewrite(mut document: Document) -> Vec<Document> {
    uncast(&mut document);
    let is_expanded = LISTINGS.iter().chain(&UNREAD).chain(&["memberOf"]).any(|name| document.has_columns(&[name]));
    if !is_expanded || !is_one_of(&document, &[&entra::SERVICE_PRINCIPALS, &entra::USERS, &entra::GROUPS]) {
        return vec![document];
    }
    let mut parts: Vec<_> = LISTINGS.iter().filter_map(|relation| listing(&mut document, relation)).collect();
    parts.extend(memberships(&mut document));
    let unread = UNREAD.iter().flat_map(|relation| take(&mut document, relation)).map(|(_, items)| items.len()).sum();
    document
        .remarks
        .skip("expanded owned objects and transitive memberships (list owners and members instead)", unread);
    parts.push(document);
    parts
}

fn is_one_of(document: &Document, formats: &[&'static Format]) -> bool {
    let found = format::recognise(document).ok().flatten();
    found.is_some_and(|found| formats.iter().any(|format| std::ptr::eq(*format, found)))
}

fn uncast(document: &mut Document) {
    let Some(context) = document.graph_context().map(str::to_owned) else { return };
    let is_outside_brackets = |at: &usize| context[..*at].matches('(').count() == context[..*at].matches(')').count();
    let kind = match context.find(CAST).filter(is_outside_brackets) {
        Some(at) => {
            let rest = &context[at + CAST.len()..];
            let (kind, rest) = rest.split_at(rest.find(['(', '/']).unwrap_or(rest.len()));
            let plain = Value::from(format!("#{}{rest}", &context[..at]));
            match (document.wrapper, &mut document.rows[..]) {
                (None, [Value::Object(only)]) => only.insert(CONTEXT.to_owned(), plain),
                _ => document.envelope.insert(CONTEXT.to_owned(), plain),
            };
            kind
        }
        None => match COLLECTIONS.iter().find(|(name, _)| context.split('(').next() == Some(name)) {
            Some((_, kind)) if !context.contains(")/") && is_one_of(document, &[&entra::MEMBERS, &entra::OWNERS]) => {
                kind
            }
            _ => return,
        },
    };
    for row in document.rows.iter_mut().filter_map(Value::as_object_mut) {
        row.entry("@odata.type").or_insert_with(|| format!("#microsoft.graph.{kind}").into());
    }
    document.remarks.gap = Some("the listing is cast to one type, so it lacks the others");
}

/// Each object's id, with the items that it had under `relation`.
fn take(document: &mut Document, relation: &str) -> Vec<(Value, Vec<Value>)> {
    let of_row = |row: &mut Value| {
        let items = std::mem::take(row.get_mut(relation)?.as_array_mut()?);
        Some((row["id"].clone(), items))
    };
    document.rows.iter_mut().filter_map(of_row).collect()
}

fn listing(document: &mut Document, relation: &str) -> Option<Document> {
    let lists = Some(take(document, relation)).filter(|lists| !lists.is_empty())?;
    let is_cut = lists.iter().any(|(_, items)| items.len() == entra::EXPAND_LIMIT)
        || document.has_columns(&[&format!("{relation}@odata.nextLink")]);
    let mut part = part(document, relation, lists.into_iter().flat_map(|(_, items)| items).collect());
    if is_cut {
        part.remarks.gap = Some("an object has 20 expanded items, which is where $expand stops: list those separately");
    }
    Some(part)
}

/// `memberOf` names a group from its member's side. It can also name a directory role or an administrative unit.
fn memberships(document: &mut Document) -> Vec<Document> {
    let kind = if is_one_of(document, &[&entra::USERS]) { "#microsoft.graph.user" } else { "" };
    let lists = take(document, "memberOf").into_iter();
    let pairs =
        lists.flat_map(|(id, parents)| parents.into_iter().map(move |it| (it, json!({"id": id, "@odata.type": kind}))));
    let (mut groups, mut roles) = (Vec::new(), Vec::new());
    for (mut parent, member) in pairs {
        match (parent["@odata.type"].as_str(), parent["id"].as_str()) {
            (Some("#microsoft.graph.group"), Some(id)) => groups.push((id.to_owned(), member)),
            (Some("#microsoft.graph.directoryRole"), _)
                if parent["roleTemplateId"].is_string() && parent["displayName"].is_string() =>
            {
                parent["members"] = json!([member]);
                roles.push(parent);
            }
            _ => document.remarks.skip("expanded memberships of what is neither a group nor a named role", 1),
        }
    }
    let by_group = groups.into_iter().into_group_map().into_iter().sorted_by(|a, b| a.0.cmp(&b.0));
    let listings = by_group.map(|(id, members)| (format!("groups('{id}')/members"), members));
    let listings = listings.chain((!roles.is_empty()).then(|| ("directoryRoles".to_owned(), roles)));
    let partial = |(context, rows): (String, _)| {
        let mut part = part(document, &context, rows);
        part.remarks.gap = Some("memberOf shows only the members that were listed, and at most 20 groups of each");
        part
    };
    listings.map(partial).collect()
}

fn part(document: &Document, context: &str, rows: Vec<Value>) -> Document {
    let mut part = document.part(rows);
    part.wrapper = Some("value");
    part.envelope.insert(CONTEXT.to_owned(), format!("#{context}").into());
    part
}
