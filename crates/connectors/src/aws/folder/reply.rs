//! Reads a file as the reply of one operation, which may have been an error.

use itertools::Itertools;
use selvage_domain::Digest;
use serde_json::Value;

use super::{Origin, Outcome};
use crate::aws::operations::{self, Operation};
use crate::aws::some_of;
use crate::import::{Document, Draft, ImportError, Input, Listing, Page, Shape};

/// Names the subject in a saved reply whose file's name could not.
pub(crate) const SUBJECT_FIELD: &str = "SelvageSubject";

/// The replies that never say which resource they are about, by their field.
const NAMELESS: [(&str, &str); 4] = [
    ("Policy", "s3api-get-bucket-policy/BUCKET.json, kms-get-key-policy/KEY-ID.json or the like"),
    ("TagSet", "s3api-get-bucket-tagging/BUCKET.json"),
    ("LocationConstraint", "s3api-get-bucket-location/BUCKET.json"),
    (
        "PublicAccessBlockConfiguration",
        "s3api-get-public-access-block/BUCKET.json, or s3control-get-public-access-block.json for the account",
    ),
];

/// The code in what the CLI prints when a call fails.
pub(crate) fn error_code(printed: &str) -> Option<&str> {
    let code = printed.split_once("An error occurred (")?.1.split_once(')')?.0;
    code.chars().all(|character| character.is_ascii_alphanumeric() || character == '.').then_some(code)
}

/// The others have shapes of their own, which also fit what `--query` leaves.
pub(super) fn is_read_by_table(operation: &Operation) -> bool {
    operation.format.is_none_or(|format| matches!(format.shape, Shape::Assigned)) || operation.marks().next().is_some()
}

/// For a file whose path names its operation. A failed call leaves it empty, or with the error.
pub(super) fn read_all(
    input: &Input,
    operation: &'static Operation,
    origin: &Origin,
) -> Result<Vec<(Document, Origin)>, ImportError> {
    let text = input.start()?;
    let code = error_code(&text).filter(|_| !text.starts_with(['{', '[']));
    let values = if text.is_empty() || code.is_some() { Vec::new() } else { input.values()? };
    let sha256 = input.sha256()?;
    let failed = |code: Option<&str>, origin: &Origin| {
        let outcome = match code {
            Some(_) if code == operation.absence => Outcome::Absent,
            Some(code) => Outcome::NotRead(code.chars().take(100).collect()),
            None => Outcome::NotRead("the file is empty".to_owned()),
        };
        (Document::wrapped(input.name.clone(), sha256, Value::Null, None), Origin { outcome, ..origin.clone() })
    };
    if values.is_empty() {
        return Ok(vec![failed(code, origin)]);
    }
    let read = |value: Value| {
        let subject = value[SUBJECT_FIELD].as_str().map(str::to_owned).or_else(|| origin.subject.clone());
        let origin = Origin { subject, ..origin.clone() };
        match (value["Error"]["Code"].as_str(), operation.wrapper) {
            (Some(code), _) => Ok(failed(Some(code), &origin)),
            (None, Some(wrapper))
                if value.as_object().is_some_and(|it| !it.is_empty() && !it.contains_key(wrapper)) =>
            {
                let reason = format!("it has no `{wrapper}`, so it is not the reply of `aws {}`", operation.command);
                Err(ImportError::Invalid { file: input.name.clone(), reason })
            }
            (None, wrapper) => Ok((Document::of_reply(input.name.clone(), sha256, value, wrapper), origin)),
        }
    };
    values.into_iter().map(read).collect()
}

/// The operation whose reply this is, by its shape alone.
pub(super) fn recognise(document: &Document) -> Result<Option<&'static Operation>, ImportError> {
    let (None, true, [reply]) = (document.wrapper, document.is_single, &document.rows[..]) else { return Ok(None) };
    if crate::aws::DUMP_LISTS[..3].iter().any(|list| reply.get(list).is_some()) {
        return Ok(None);
    }
    let operation = operations::all().find(|operation| operation.fits(reply));
    match NAMELESS.iter().find(|(field, _)| reply.get(field).is_some_and(|it| it.get("PolicyName").is_none())) {
        Some((_, place)) if operation.is_none() => {
            Err(document
                .invalid(format!("it does not say which resource it is about. Save it as ACCOUNT/REGION/{place}")))
        }
        _ => Ok(operation),
    }
}

pub(super) fn rewrap(mut document: Document, operation: &Operation) -> Document {
    let reply = document.rows.pop().unwrap_or_default();
    Document {
        remarks: document.remarks,
        ..Document::wrapped(document.name, document.sha256, reply, operation.wrapper)
    }
}

/// Counts the calls that failed. What they would have said is unknown, so nothing is removed unless the user insists.
pub(in crate::aws) fn report_unread(listing: &Listing<'_>, draft: &mut Draft) {
    let unread = listing.pages.iter().filter_map(|page| match (&page.origin.outcome, page.origin.operation) {
        (Outcome::NotRead(reason), Some(operation)) => {
            Some(((operation.command, reason), page.origin.subject.as_ref().unwrap_or(&page.document.name)))
        }
        _ => None,
    });
    for ((command, reason), subjects) in unread.into_group_map() {
        draft.warn(format!("{command} counts as not read for {}: {reason}", some_of(&subjects)));
        subjects.iter().for_each(|_| draft.skip("replies that are empty or an error"));
        if !listing.batch.options.complete {
            draft.mark_partial("some replies are empty or an error");
        }
    }
}

/// What another tool's file says, as the reply that it came from.
pub(in crate::aws) fn page(
    operation: &'static Operation,
    (name, sha256): (String, Digest),
    subject: Option<&str>,
    reply: Value,
) -> Option<Page> {
    let origin = Origin { operation: Some(operation), subject: subject.map(str::to_owned), ..Origin::default() };
    Some(Page { origin, ..Page::new(operation.format?, Document::wrapped(name, sha256, reply, operation.wrapper)) })
}
