//! The single changes that close the most sensitive paths.
//!
//! A step can close only the paths that are shown through it. So the steps are tried in order of that bound, each for
//! real in memory, until none that is left could make the list.

use std::cmp::Reverse;

use itertools::Itertools as _;
use selvage_domain::{EdgeType, EntityId, EntitySummary, EntityType, Time};
use selvage_queries::names::summaries;
use selvage_revisions::boxed;
use selvage_revisions::error::Result;
use selvage_revisions::page::Limit;
use selvage_rows::stored::Snapshot;

use crate::fates::finding_fates;
use crate::premise::Premise;
use crate::what_if::documents::{Cut, Fix, FixList};
use crate::what_if::removal::{Removals, Simulation};

const DEFAULT_FIXES: usize = 10;
/// How many steps are tried beyond those that are asked for.
const SPARE_TRIALS: usize = 200;
/// None of those is tried once the trials have looked at this many entities' findings again. Where most of an estate
/// leads to a step, trying it costs as much as deriving that part twice.
const SPARE_EFFORT: usize = 20_000;

struct Candidate {
    from: EntitySummary,
    to: EntitySummary,
    bound: u64,
}

#[boxed(?Send)]
pub async fn fixes(premise: &Premise, limit: Option<Limit>) -> Result<FixList> {
    let (&Premise { ref snapshot, now, rules_enabled }, wanted) = (premise, limit.map_or(DEFAULT_FIXES, Limit::get));
    let mut simulation = Simulation::load(snapshot, rules_enabled).await?;
    let mut traffic = simulation.traffic();
    traffic.sort_by_key(|&(_, bound)| Reverse(bound));
    let untried = traffic.split_off(traffic.len().min(wanted + SPARE_TRIALS));

    let mut items: Vec<Fix> = Vec::new();
    let is_out = |items: &[Fix], bound| items.get(wanted - 1).is_some_and(|last| last.sensitive_paths_closed >= bound);
    let (mut next_bound, most_effort) = (untried.first().map(|&(_, bound)| bound), simulation.effort() + SPARE_EFFORT);
    for (tried, candidate) in candidates(snapshot, traffic).await?.into_iter().enumerate() {
        if is_out(&items, candidate.bound) || (tried >= wanted && simulation.effort() >= most_effort) {
            next_bound = Some(candidate.bound);
            break;
        }
        let fix = try_out(snapshot, &mut simulation, candidate, now).await?;
        if fix.sensitive_paths_closed > 0 {
            items.insert(items.partition_point(|it| it.sensitive_paths_closed >= fix.sensitive_paths_closed), fix);
            items.truncate(wanted);
        }
    }
    let exhaustive = next_bound.is_none_or(|bound| is_out(&items, bound));
    Ok(FixList { revision: snapshot.revision, sensitive_paths: simulation.sensitive_paths(), items, exhaustive })
}

/// Among equals, the change that takes least away comes first: one resource from a statement before a whole policy,
/// and a policy before a workload's identity.
async fn candidates(snapshot: &Snapshot, traffic: Vec<((EntityId, EntityId), u64)>) -> Result<Vec<Candidate>> {
    let names = summaries(snapshot, traffic.iter().flat_map(|&((from, to), _)| [from, to]).collect_vec()).await?;
    let named = traffic.into_iter().filter_map(|((from, to), bound)| {
        Some(Candidate { from: names.get(&from)?.clone(), to: names.get(&to)?.clone(), bound })
    });
    let breadth = |candidate: &Candidate| match (candidate.from.entity_type, candidate.to.entity_type) {
        (EntityType::Permission, _) => 0,
        (_, EntityType::Permission) => 1,
        (_, EntityType::Role) => 2,
        (EntityType::Workload, _) => 4,
        _ => 3,
    };
    Ok(named.sorted_by_key(|it| (Reverse(it.bound), breadth(it), it.from.id, it.to.id)).collect())
}

async fn try_out(
    snapshot: &Snapshot,
    simulation: &mut Simulation,
    Candidate { from, to, .. }: Candidate,
    now: Time,
) -> Result<Fix> {
    let removals = Removals::of_step(snapshot, (from.id, to.id), None, now).await?;
    let (before, edge_type) = (simulation.sensitive_paths(), removals.edge_type());
    let derived = simulation.erase(&removals);
    let sensitive_paths_closed = before.saturating_sub(simulation.sensitive_paths());
    simulation.restore(removals);

    let closing = derived.findings.changes.into_iter().filter(|change| change.after.is_none()).collect();
    let [findings_closed, ..] = finding_fates(snapshot, closing, now).await?;
    Ok(Fix {
        title: title(&from, edge_type.as_ref(), &to),
        remove: Cut::Edge { from: from.id.to_string(), to: to.id.to_string(), edge_type: None },
        sensitive_paths_closed,
        paths_closed: derived.paths.opened_and_closed().1,
        findings_closed: findings_closed.len() as u64,
        from,
        to,
        edge_type,
    })
}

fn title(from: &EntitySummary, edge_type: Option<&EdgeType>, to: &EntitySummary) -> String {
    // Linked records often share a name, and so do a policy and its one statement.
    let words = |it: &EntitySummary| [it.source_system.clone(), it.entity_type.to_string(), it.source_id.clone()];
    let [from, to] = [from, to].map(|entity| match entity.distinction([from, to], words) {
        Some(distinction) => format!("{} ({distinction})", entity.display_name),
        None => entity.display_name.clone(),
    });
    match edge_type.map(EdgeType::as_str) {
        Some("APPLIES_TO" | "GRANTS") => format!("Remove {to} from {from}"),
        Some("HAS_ROLE") => format!("Detach {to} from {from}"),
        Some("MEMBER_OF") => format!("Remove {from} from the group {to}"),
        Some("TRUSTED_BY") => format!("Stop {to} from trusting {from}"),
        Some("RUNS_AS") => format!("Stop {from} from running as {to}"),
        Some("CALLS" | "INVOKES" | "CONNECTS_TO") => format!("Stop {from} from calling {to}"),
        Some("ESCALATES_TO") => format!("Stop {from} from taking over {to}"),
        Some("USES") => format!("Stop {from} from using {to}"),
        _ => format!("Stop {from} from signing in as {to}"),
    }
}
