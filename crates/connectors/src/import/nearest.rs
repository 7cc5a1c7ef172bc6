//! The known export that an unknown file is most like.

use std::collections::BTreeSet;

use super::{Document, Format, Shape, format};
use crate::guid::Guid;

/// Words that most commands have, and that so tell none from another.
const COMMON_WORDS: [&str; 16] = [
    "json",
    "list",
    "get",
    "describe",
    "all",
    "api",
    "now",
    "table",
    "sys",
    "microsoft",
    "graph",
    "name",
    "aws",
    "arm",
    "file",
    "version",
];
/// A field that `--query` or `$select` often keeps, and the id of Microsoft's format that has it.
const TELLING_FIELDS: [(&str, &str); 9] = [
    ("appid", "service-principals"),
    ("userprincipalname", "users"),
    ("mail", "users"),
    ("mailnickname", "groups"),
    ("roledefinitionname", "role-assignments"),
    ("roledefinitionid", "role-assignments"),
    ("rolename", "role-definitions"),
    ("approleid", "app-role-assignments"),
    ("resourcegroup", "resources"),
];

/// The one that shares most words with the file's name, its fields and what it says that it lists.
pub(super) fn to(document: &Document) -> Option<&'static Format> {
    let first = document.first_record().and_then(|row| row.as_object());
    let fields: BTreeSet<_> = first.into_iter().flat_map(|row| row.keys()).map(|name| name.to_lowercase()).collect();
    let labels = [Some(&*document.file_name()), document.graph_context(), document.texts("/type").next()]
        .map(|it| it.map(words));
    let keys = first.filter(|_| document.is_single).into_iter().flat_map(|row| row.keys()).map(|name| words(name));
    let ours: BTreeSet<_> = labels.into_iter().flatten().chain(keys).flatten().collect();
    let system = system_of(document);
    let likeness = |format: &&Format| {
        let marks = match format.shape {
            Shape::Wrapped(_, marks) => marks.iter().filter(|mark| fields.contains(&mark.to_lowercase())).count(),
            _ if !["Entra", "Azure"].contains(&format.system.title) => 0,
            _ => TELLING_FIELDS.iter().filter(|(field, id)| *id == format.id && fields.contains(*field)).count(),
        };
        let shared = |text| words(text).intersection(&ours).count();
        2 * (marks + shared(format.id)) + shared(format.command)
    };
    let candidates =
        format::all().filter(|it| !it.command.is_empty() && system.is_none_or(|ours| ours == it.system.title));
    let scored = candidates.map(|format| (likeness(&format), format)).filter(|(likeness, _)| *likeness > 0);
    scored.min_by_key(|(likeness, format)| (std::cmp::Reverse(*likeness), format.id.len())).map(|(_, format)| format)
}

/// By the form of its ids.
fn system_of(document: &Document) -> Option<&'static str> {
    let row = document.first_record()?.as_object()?;
    let has = |test: fn(&str) -> bool| row.values().filter_map(|value| value.as_str()).any(test);
    if document.wrapper == Some("result") || row.contains_key("sys_id") {
        Some("ServiceNow")
    } else if has(|text| text.starts_with("arn:")) {
        Some("AWS")
    } else if has(|text| text.starts_with("/subscriptions/") || text.starts_with("/providers/")) {
        Some("Azure")
    } else {
        (document.graph_context().is_some() || has(|text| Guid::parse(text).is_some())).then_some("Entra")
    }
}

/// In lower case and singular. A capital starts a word.
fn words(text: &str) -> BTreeSet<String> {
    let mut spaced = String::new();
    for (before, letter) in std::iter::once(' ').chain(text.chars()).zip(text.chars()) {
        spaced.extend((before.is_lowercase() && letter.is_uppercase()).then_some(' '));
        spaced.push(if letter.is_ascii_alphabetic() { letter.to_ascii_lowercase() } else { ' ' });
    }
    let telling = spaced.split(' ').filter(|word| word.len() > 2 && !COMMON_WORDS.contains(word));
    telling.map(|word| word.trim_end_matches('s').to_owned()).collect()
}
