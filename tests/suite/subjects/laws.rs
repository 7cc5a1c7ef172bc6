//! What holds for agents and leavers in any small office, as it changes.

use std::collections::BTreeSet;

use fastrand::Rng;
use serde_json::json;

use super::each;
use crate::authority::asking::name;
use crate::harness::{Backend, Graph, World};

const PEOPLE: usize = 7;

/// Each may be in the team, call the agent, read the data, and be disabled in either system.
#[derive(Clone, Copy)]
struct Person([bool; 5]);

fn graphs(people: &[Person], team_calls: bool, agent_reads: bool) -> [Graph; 2] {
    let office =
        Graph::of("office").restricted("pii").agent("bot", json!({"owner": "p0"})).endpoint("bot", "out.example.net");
    let (mut office, mut crm) = (office.team("team", 0).many("resource", 60), Graph::of("crm"));
    for (number, &Person([is_member, calls, reads, has_left, is_shut])) in people.iter().enumerate() {
        let (login, id) = (format!("p{number}"), format!("okta-p{number}"));
        let state = |is_off: bool| json!({"email": format!("{login}@acme.example"), "enabled": !is_off});
        (office, crm) = (office.account("okta", &login, state(has_left)), crm.account("crm", &login, state(is_shut)));
        for (is_so, kind, to) in
            [(is_member, "MEMBER_OF", "team"), (calls, "INVOKES", "bot"), (reads, "MEMBER_OF", "readers")]
        {
            office = if is_so { office.edge(&id, kind, to) } else { office };
        }
    }
    office = office.team("readers", 0).grant("readers", "pii").node("identity", "reader").grant("reader", "pii");
    office = if team_calls { office.edge("team", "INVOKES", "bot") } else { office };
    [if agent_reads { office.edge("bot", "RUNS_AS", "reader") } else { office }, crm]
}

#[tokio::test]
async fn findings_and_answers_follow_every_change_as_a_cold_engine_would() {
    let (mut world, rng) = (World::start(Backend::Embedded).await.unwrap(), &mut Rng::with_seed(17));
    let draw = |rng: &mut Rng| Person([70, 30, 40, 15, 30].map(|chance| rng.usize(..100) < chance));
    let (mut people, mut seen) = (Vec::from_iter((0..PEOPLE).map(|_| draw(rng))), BTreeSet::new());
    for round in 0..20 {
        world.restart_now_and_then(round);
        people[rng.usize(..PEOPLE)] = draw(rng);
        let (team_calls, agent_reads) = (rng.usize(..4) > 0, rng.usize(..4) > 0);
        // What one scan lacks is only stale.
        for graph in graphs(&people, team_calls, agent_reads).iter().flat_map(|graph| [graph, graph]) {
            let sync = world.send(graph).await;
            world.decide("approve", &sync).await;
        }
        let having = |test: &dyn Fn([bool; 5]) -> bool| -> BTreeSet<_> {
            people.iter().enumerate().filter(|(_, it)| test(it.0)).map(|(number, _)| format!("p{number}")).collect()
        };
        let callers = having(&|[is_member, calls, _, has_left, _]| (calls || (is_member && team_calls)) && !has_left);
        let borrows = agent_reads && !callers.is_subset(&having(&|person| person[2]));
        let findings = world.items("/findings").await;
        let about = |kind: &str| -> BTreeSet<_> {
            findings.iter().filter(|it| it["finding_type"] == kind).map(|it| name(it, "entity_id")).collect()
        };
        assert_eq!(about("leaver_access"), having(&|[.., has_left, is_shut]| has_left && !is_shut), "round {round}");
        assert_eq!(!about("borrowed_access").is_empty(), borrows, "round {round}");
        assert_eq!(!about("agent_way_out").is_empty(), agent_reads && callers.len() >= 5, "round {round}");
        assert_eq!(about("orphaned_ownership").contains("bot"), people[0].0[3], "round {round}");
        let bot = world.get("/agents/bot").await;
        assert!(callers.iter().all(|it| each(&bot["invokers"], "name").contains(&it.as_str())), "round {round}");
        seen.extend(findings.iter().map(|it| it["finding_type"].to_string()));
    }
    assert!(["borrowed", "way_out", "leaver"].iter().all(|kind| seen.iter().any(|it| it.contains(kind))), "{seen:?}");
    world.replay_every_run().await;
}
