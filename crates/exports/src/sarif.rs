//! Findings as SARIF 2.1.0.

use std::collections::HashMap;

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use selvage_findings::{FindingType, Severity};
use selvage_queries::findings::documents::Finding;
use selvage_queries::manifests::RunTag;
use selvage_revisions::error::Result;
use serde_json::{Value, json};
use strum::VariantArray as _;

use crate::source::Item;
use crate::writer::{JsonItems, Writer, visible};

pub(crate) const SCHEMA: &str =
    "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json";
const RESERVED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'_');

pub(crate) struct Sarif {
    tag: Option<RunTag>,
    results: JsonItems,
    /// Of each type's results so far.
    gravest: HashMap<FindingType, Severity>,
}

impl Sarif {
    pub(crate) fn new(tag: Option<RunTag>) -> Self {
        Self { tag, results: JsonItems::default(), gravest: HashMap::new() }
    }
}

impl Writer for Sarif {
    fn begin(&mut self, out: &mut Vec<u8>) -> Result<()> {
        let tag = self.tag.map_or(json!({}), |tag| json!(tag));
        out.extend(
            format!(r#"{{"$schema":"{SCHEMA}","version":"2.1.0","runs":[{{"properties":{tag},"results":["#).bytes(),
        );
        Ok(())
    }

    fn item(&mut self, item: &Item, out: &mut Vec<u8>) -> Result<()> {
        let Item::Finding(finding) = item else { return Ok(()) };
        let gravest = self.gravest.entry(finding.finding_type).or_insert(finding.severity);
        *gravest = finding.severity.max(*gravest);
        self.results.push(&result(finding), out)
    }

    fn end(&mut self, out: &mut Vec<u8>) {
        out.extend(format!("\n],\"tool\":{}}}]}}\n", tool(&self.gravest)).bytes());
    }
}

pub(crate) fn tool(gravest: &HashMap<FindingType, Severity>) -> Value {
    let severity = |finding_type| gravest.get(finding_type).copied().unwrap_or(Severity::Low);
    let rules: Vec<_> = FindingType::VARIANTS.iter().map(|it| rule(*it, severity(it))).collect();
    json!({"driver": {"name": "Selvage", "version": env!("CARGO_PKG_VERSION"), "rules": rules}})
}

/// GitHub takes a result's severity from its rule, so a rule is as grave as its gravest result.
fn rule(finding_type: FindingType, severity: Severity) -> Value {
    let (description, remedy) = guidance(finding_type);
    // The middle of the range of scores that GitHub shows under the same word.
    let score = match severity {
        Severity::Critical => "9.5",
        Severity::High => "8.0",
        Severity::Medium => "5.5",
        Severity::Low => "2.0",
    };
    let help = format!("{remedy} `selvage findings show ID` shows the way there and the object to change.");
    json!({
        "id": finding_type,
        "shortDescription": {"text": finding_type.meaning()},
        "fullDescription": {"text": format!("{} {description}", finding_type.meaning())},
        "help": {"text": help, "markdown": help},
        "defaultConfiguration": {"level": level(severity)},
        "properties": {"tags": ["security"], "security-severity": score},
    })
}

/// Why it matters, and what to do.
fn guidance(finding_type: FindingType) -> (&'static str, &'static str) {
    match finding_type {
        FindingType::ReachableSensitiveDomain => (
            "Whoever controls the workload gets the same access to data that is marked confidential or restricted.",
            "Narrow the grant, or take away a step of the route to it.",
        ),
        FindingType::AdminAccess => (
            "Whoever controls it can give itself any other access in that account, tenant or instance.",
            "Replace the administrator's grant with the actions that it needs.",
        ),
        FindingType::ExternalEgress => (
            "What the workload can read can leave by that call.",
            "Remove the connection, or list the host under `own_domains` if it is yours.",
        ),
        FindingType::OrphanedOwnership => {
            ("Nobody is there to review that access or to give it up.", "Give it an active owner, or remove it.")
        }
        FindingType::DormantAuthority => (
            "A log that would show its use has shown none for the tenant's dormancy period.",
            "Remove it, or the access that it no longer needs.",
        ),
        FindingType::BroadTrust => (
            "Any caller that fits the trust can take on the role and all of its access.",
            "Name the principals or subjects that need the role in its trust policy.",
        ),
        FindingType::UnresolvedTrust => (
            "Who can take on the role through that trust cannot be seen.",
            "Remove the party from the trust policy, or scan it if it is yours.",
        ),
        FindingType::PublicAccess | FindingType::ExternalAccess => (
            "Whoever that is needs no identity in the estate.",
            "Name the principals that need the resource in its policy.",
        ),
        FindingType::BorrowedAccess => (
            "An agent does what it is asked with its own rights, so its callers get what they were never granted.",
            "Narrow who can call the agent, or what the agent can reach.",
        ),
        FindingType::AgentWayOut => (
            "A caller, or text that the agent reads, can have it send the data to that host.",
            "Remove the connection, narrow who can call the agent, or take the data from it.",
        ),
        FindingType::SharedAgentIdentity => (
            "The agent has all that the others need, and no log tells its actions from theirs.",
            "Give the agent an identity of its own.",
        ),
        FindingType::LeaverAccess => (
            "Someone who has left, or is suspended, may still be able to sign in there.",
            "Disable or remove the account.",
        ),
        FindingType::AssertionViolated => (
            "The result's message names the rule, and what is reached.",
            "Take the access away, or give the rule an exception with a reason and a date.",
        ),
        _ => ("The result's message says what it rests on.", "Make the change that the message names."),
    }
}

fn level(severity: Severity) -> &'static str {
    match severity {
        Severity::Critical | Severity::High => "error",
        Severity::Medium => "warning",
        Severity::Low => "note",
    }
}

pub(crate) fn result(finding: &Finding) -> Value {
    let suppression = |reason| json!({"kind": "external", "status": "accepted", "justification": reason});
    json!({
        "ruleId": finding.finding_type,
        "level": level(finding.severity),
        "message": {"text": message(&format!("{}. {} Finding {}.", finding.title, finding.remediation, finding.id))},
        "locations": [location(finding)],
        // GitHub reads only the first.
        "partialFingerprints": {"primaryLocationLineHash": finding.id, "selvageFindingId/v1": finding.id},
        "suppressions": Vec::from_iter(finding.acceptance.iter().map(|acceptance| suppression(&acceptance.reason))),
        "properties": {"severity": finding.severity, "assurance": finding.assurance, "pathCount": finding.path_count},
    })
}

/// A finding is in no file, but code scanning services drop a result that has none.
fn location(finding: &Finding) -> Value {
    let id = finding.entity_id.to_string();
    let [system, source_id, name] = match finding.entities.get(&finding.entity_id) {
        Some(entity) => [&entity.source_system, &entity.source_id, &entity.display_name].map(String::as_str),
        None => ["unknown", &id, &id],
    };
    located(&[system, source_id], name, source_id)
}

pub(crate) fn located(path: &[&str], name: &str, full_name: &str) -> Value {
    let uri = itertools::join(path.iter().map(|part| utf8_percent_encode(part, RESERVED)), "/");
    let region = json!({"startLine": 1, "startColumn": 1, "endLine": 1, "endColumn": 1});
    json!({
        "physicalLocation": {"artifactLocation": {"uri": uri}, "region": region},
        "logicalLocations": [{"name": name, "fullyQualifiedName": full_name, "kind": "resource"}],
    })
}

/// In a SARIF message, square brackets make a link and braces a placeholder.
pub(crate) fn message(text: &str) -> String {
    visible(text).replace('\\', "\\\\").replace('[', "\\[").replace(']', "\\]").replace('{', "{{").replace('}', "}}")
}
