//! Comparing ARNs and patterns for them. A wildcard stays within its own segment.

use std::borrow::Cow;

use selvage_aws_policy::{Arn, widen_variables};
use selvage_wildcards::{glob_covers, glob_intersection, globs_overlap, has_wildcard};

/// `arn`, partition, service, region, account and resource. A closing `*` stands for the segments that are left out.
pub(crate) fn segments(arn: &str) -> [&str; 6] {
    let (mut segments, mut start, mut count) = ([if arn.ends_with('*') { "*" } else { "" }; 6], 0, 0);
    for (at, _) in arn.bytes().enumerate().filter(|(_, byte)| *byte == b':').take(5) {
        (segments[count], start, count) = (&arn[start..at], at + 1, count + 1);
    }
    segments[count] = &arn[start..];
    segments
}

pub(crate) fn covers(outer: &str, inner: &str) -> bool {
    outer == "*" || segments(outer).into_iter().zip(segments(inner)).all(|(outer, inner)| glob_covers(outer, inner))
}

pub(crate) fn overlap(a: &str, b: &str) -> bool {
    a == "*" || segments_overlap(&segments(a), &segments(b))
}

/// The later segments differ most often.
pub(crate) fn segments_overlap(a: &[&str; 6], b: &[&str; 6]) -> bool {
    a.iter().zip(b).rev().all(|(a, b)| globs_overlap(a, b))
}

pub(crate) fn intersection(a: &str, b: &str) -> Option<String> {
    overlap(a, b).then_some(())?;
    let both = segments(a).into_iter().zip(segments(b)).map(|(a, b)| glob_intersection(a, b));
    Some(both.collect::<Option<Vec<_>>>()?.join(":"))
}

pub(crate) fn service(arn: &str) -> Option<&str> {
    Some(segments(arn)[2]).filter(|service| !service.is_empty() && !has_wildcard(service))
}

pub(crate) fn account(arn: &str) -> Option<&str> {
    Some(segments(arn)[4]).filter(|account| Arn::is_account_id(account))
}

pub(crate) fn is_service_linked(role: &str) -> bool {
    segments(role)[5].starts_with("role/aws-service-role/")
}

/// Such as Identity Center's roles.
pub(crate) fn is_reserved(role: &str) -> bool {
    segments(role)[5].starts_with("role/aws-reserved/")
}

/// Whether AWS makes the role and looks after it.
pub(crate) fn is_aws_s_own(role: &str) -> bool {
    is_service_linked(role) || is_reserved(role)
}

pub(crate) fn is_in_bucket(arn: &str) -> bool {
    matches!(segments(arn), [_, _, "s3", "", "", _])
}

pub(crate) fn of_s3_url(url: &str) -> Option<String> {
    Some(format!("arn:aws:s3:::{}", url.strip_prefix("s3://")?.trim_end_matches('/')))
}

/// The pattern with `*` for each policy variable.
pub(crate) fn widened(pattern: &str) -> Cow<'_, str> {
    if pattern.contains("${") { widen_variables(pattern).into() } else { pattern.into() }
}

/// What an ARN is a part of: the bucket of an object, the table of an index, the function of an alias. It is the ARN
/// itself for what is no part of anything.
pub(crate) fn whole(arn: &str) -> String {
    let arn = widened(arn);
    let [_, _, service, _, _, resource] = segments(&arn);
    let Some(start) = arn.strip_suffix(resource) else { return arn.into_owned() };
    let before = |separator: char, count: usize| {
        let end = resource.match_indices(separator).nth(count).map_or(resource.len(), |(end, _)| end);
        format!("{start}{}", &resource[..end])
    };
    match service {
        "s3" if is_in_bucket(&arn) => before('/', 0),
        "dynamodb" | "bedrock-agentcore" => before('/', 1),
        "lambda" | "states" => before(':', 1),
        "bedrock" if resource.starts_with("agent-alias/") => before('/', 1).replacen("agent-alias/", "agent/", 1),
        "iam" if !has_wildcard(&arn) => {
            arn.parse().ok().and_then(|arn: Arn| arn.principal_key()).unwrap_or(arn.to_string())
        }
        _ => arn.into_owned(),
    }
}

/// Whether a pattern is about more than one whole resource.
pub(crate) fn is_wide(pattern: &str) -> bool {
    has_wildcard(&whole(pattern))
}

/// All that somebody who asks about an ARN means by it. A bucket and its objects go together, by either name.
pub(crate) fn meant_by(arn: &str) -> Vec<String> {
    let whole = whole(arn);
    let [_, _, service, _, _, resource] = segments(&whole);
    let inside = match service {
        "s3" if is_in_bucket(arn) => format!("{whole}/*"),
        "dynamodb" | "bedrock-agentcore" => format!("{whole}/*"),
        "lambda" | "states" => format!("{whole}:*"),
        "bedrock" if resource.starts_with("agent/") => format!("{}/*", whole.replacen(":agent/", ":agent-alias/", 1)),
        _ => return vec![arn.to_owned()],
    };
    if arn == whole || (arn == inside && service == "s3") { vec![whole, inside] } else { vec![arn.to_owned()] }
}

/// Whether a pattern that overlaps a part does so by the name of its whole. `*-logs/*` also matches an object
/// `a-logs/b` in any bucket, but not by the bucket's name.
pub(crate) fn names_whole_of(pattern: &str, part: &str) -> bool {
    let theirs = whole(part);
    has_wildcard(&theirs) || covers(pattern, part) || covers(&whole(pattern), &theirs)
}
