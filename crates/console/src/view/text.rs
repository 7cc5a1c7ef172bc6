//! Numbers, times and names of things, as people read them.

use std::fmt::Display;
use std::time::Duration;

use itertools::Itertools as _;
use jiff::Timestamp;
use maud::{Markup, html};
use selvage_domain::Time;
use selvage_pipeline::{DecisionKind, Principal};

/// Words that a name in code writes in lower case and people do not.
const SPELLINGS: &[&str] = &[
    "ACL", "AI", "API", "AWS", "CI", "DynamoDB", "EC2", "ECS", "IAM", "ID", "KMS", "MCP", "OAuth", "RDS", "RCP",
    "REST", "S3", "SCP", "SNS", "SQS", "SSO",
];

/// `iam_role` and `RUNS_AS` give "IAM role" and "runs as".
pub(crate) fn words(name: impl Display) -> String {
    let spell = |word| SPELLINGS.iter().copied().find(|it| it.eq_ignore_ascii_case(word)).unwrap_or(word);
    name.to_string().to_lowercase().split('_').map(spell).join(" ")
}

/// As [`words`], with a capital.
pub(crate) fn label(name: impl Display) -> String {
    capitalised(&words(name))
}

/// One of the pipeline's messages, which have no capital or full stop of their own.
pub(crate) fn sentence(message: &str) -> String {
    let is_open = !message.ends_with(['.', ':', '?']) && !message.contains('\n');
    let is_plain = |first: &str| first.chars().all(|letter| letter.is_ascii_lowercase() || letter == ',');
    // A message can begin with a file's or a field's name, whose case matters.
    let text = if message.split(' ').next().is_some_and(is_plain) { capitalised(message) } else { message.to_owned() };
    text + if is_open { "." } else { "" }
}

fn capitalised(text: &str) -> String {
    let mut letters = text.chars();
    letters.next().into_iter().flat_map(char::to_uppercase).chain(letters).collect()
}

/// With its thousands set apart.
pub(crate) fn number(count: impl Display) -> String {
    let digits = count.to_string();
    digits.as_bytes().rchunks(3).rev().map(String::from_utf8_lossy).join(",")
}

pub(crate) fn counted(count: impl Display, one: &str, many: &str) -> String {
    let count = number(count);
    format!("{count} {}", if count == "1" { one } else { many })
}

/// Such as "+12 −3".
pub(crate) fn deltas(added: u64, taken: u64) -> Markup {
    html! {
        span.deltas {
            @if added > 0 { span.added { "+" (number(added)) } }
            @if taken > 0 { span.taken { "−" (number(taken)) } }
            @if added == 0 && taken == 0 { span.muted { "0" } }
        }
    }
}

/// How far a count has moved.
pub(crate) fn change(before: u64, after: u64) -> Markup {
    deltas(after.saturating_sub(before), before.saturating_sub(after))
}

pub(crate) fn nothing() -> Markup {
    html! { span.muted aria-label="none" { "–" } }
}

pub(crate) fn duration(duration: Duration) -> String {
    match duration.as_secs() {
        0 => format!("{} ms", duration.as_millis()),
        1..60 => format!("{:.1} s", duration.as_secs_f64()),
        seconds @ 60..3600 => format!("{} min", seconds / 60),
        seconds @ 3600..172_800 => format!("{} h", seconds / 3600),
        seconds => format!("{} days", seconds / 86_400),
    }
}

/// Such as "2 h ago", with the exact time on hover.
pub(crate) fn ago(time: Time, now: Time) -> Markup {
    let passed = now.since(time);
    html! {
        time datetime=(time) title=(exact(time)) {
            @if passed.as_secs() < 60 { "just now" } @else { (duration(passed)) " ago" }
        }
    }
}

pub(crate) fn moment(time: Time) -> Markup {
    html! { time datetime=(time) { (exact(time)) } }
}

pub(crate) fn day(time: Time) -> String {
    formatted(time, "%-d %b")
}

pub(crate) fn exact(time: Time) -> String {
    formatted(time, "%-d %b %Y, %H:%M UTC")
}

fn formatted(time: Time, format: &str) -> String {
    Timestamp::from_millisecond(time.millis()).map_or_else(|_| time.to_string(), |it| it.strftime(format).to_string())
}

pub(crate) fn principal(principal: &Principal) -> &str {
    principal.name.as_deref().unwrap_or(&principal.principal_id)
}

pub(crate) fn decided(kind: DecisionKind) -> &'static str {
    match kind {
        DecisionKind::Approve => "Approved",
        DecisionKind::Reject => "Rejected",
        DecisionKind::Rescan => "Rescan asked for",
        DecisionKind::Rollback => "Rolled back",
    }
}

/// Leaves out the middle, because ARNs and generated names differ at both ends. Paths, such as Azure's scopes, differ
/// only at the end.
pub(crate) fn shortened(text: &str, most: usize) -> String {
    let letters: Vec<char> = text.chars().collect();
    if letters.len() <= most {
        return text.to_owned();
    }
    let tail = if text.starts_with('/') { most - 1 } else { most / 3 };
    letters[..most - tail - 1].iter().chain(&['…']).chain(&letters[letters.len() - tail..]).collect()
}

/// Sets what a message has between backticks as code.
pub(crate) fn with_code(message: &str) -> Markup {
    if !message.matches('`').count().is_multiple_of(2) {
        return html! { (message) };
    }
    html! {
        @for (index, part) in message.split('`').enumerate() { @if index % 2 == 1 { code { (part) } } @else { (part) } }
    }
}
