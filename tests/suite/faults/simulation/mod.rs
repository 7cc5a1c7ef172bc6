//! Three histories, each run again and again with a fault at each storage call in turn.

mod faulty;
mod history;
mod poison;

use std::collections::BTreeMap;
use std::sync::Arc;

use self::faulty::{Fault, Faulty};
use self::history::{Outcome, Story};
use super::{assert_record_verifies, seed, setting};
use crate::harness::Backend;

#[tokio::test]
async fn a_call_that_fails_changes_no_outcome() {
    simulate(Fault::Fail).await;
}

#[tokio::test]
async fn a_lost_reply_changes_no_outcome() {
    simulate(Fault::LoseReply).await;
}

#[tokio::test]
async fn a_repeated_call_changes_no_outcome() {
    simulate(Fault::Repeat).await;
}

#[tokio::test]
async fn a_killed_worker_changes_no_outcome() {
    simulate(Fault::Kill).await;
}

#[tokio::test]
async fn a_worker_that_wakes_after_its_job_was_finished_changes_no_outcome() {
    simulate(Fault::Pause).await;
}

#[tokio::test]
async fn a_worker_that_wakes_while_another_holds_its_job_changes_no_outcome() {
    simulate(Fault::Supplant).await;
}

async fn simulate(fault: Fault) {
    simulate_story(Story::Reviews, fault, 1).await;
    // A prune reads every table, and an upgrade has a large store to start from.
    let stride = if fault.strikes_reads() { setting("SELVAGE_TEST_STRIDE", 17) } else { 1 };
    simulate_story(Story::Pruning, fault, stride).await;
    simulate_story(Story::Upgrade, fault, stride).await;
}

/// Run `n` strikes the `n`th call of every step, so it takes as many runs as the longest step has calls.
async fn simulate_story(story: Story, fault: Fault, stride: usize) {
    let run = async |backend, plan| run(story, backend, plan).await;
    let clean = run(Backend::InMemory, None).await.unwrap();
    clean.outcome.assert_tells(story);

    let (mut runs, mut strikes) = (0, 0);
    loop {
        let struck = run(Backend::InMemory, Some((fault, runs * stride))).await.unwrap();
        if struck.strikes == 0 {
            break;
        }
        struck.assert_matches(&clean, &format!("{story:?}: {fault:?} at call {} on SQLite", runs * stride));
        (runs, strikes) = (runs + 1, strikes + struck.strikes);
    }
    println!("{story:?}, {fault:?}: {strikes} calls struck in {runs} runs");
    assert!(strikes >= story.steps().iter().filter(|step| matches!(step, history::Step::Work(_))).count());

    // The chaos test upgrades a store on MongoDB.
    let mut calls: Vec<_> = (0..runs * stride).filter(|_| story != Story::Upgrade).collect();
    fastrand::Rng::with_seed(seed() + fault as u64).shuffle(&mut calls);
    for call in calls.into_iter().take(setting("SELVAGE_TEST_MONGO_SAMPLE", 1)) {
        let Some(struck) = run(Backend::Mongo, Some((fault, call))).await else { return };
        struck.assert_matches(&clean, &format!("{story:?}: {fault:?} at call {call} on MongoDB"));
    }
}

struct Run {
    outcome: Outcome,
    /// The graph as readers found it, with the head at that moment.
    sightings: Vec<(u64, Vec<String>)>,
    strikes: usize,
}

async fn run(story: Story, backend: Backend, plan: Option<(Fault, usize)>) -> Option<Run> {
    let world = story.start(backend).await?;
    let first = (world.service.head(&world.tenant).await.unwrap().0, history::graph(&history::process(&world)).await);
    let faulty = Arc::new(Faulty::new(world.clone(), plan));
    let mut victim = faulty.process();
    for step in story.steps() {
        let (request, head) = (step.prepare(&world).await, world.service.head(&world.tenant).await.unwrap());
        faulty.arm();
        request.attempt(&victim).await;
        let has_struck = faulty.disarm();
        if has_struck && plan.is_some_and(|(fault, _)| fault == Fault::Kill) {
            victim = faulty.process();
        }
        if has_struck {
            request.recover(&victim, head).await;
        }
    }
    // A fault in a read leaves nothing in the store that a fault in the next write would not.
    if plan.is_none_or(|(fault, _)| !fault.strikes_reads()) {
        assert_record_verifies(&world.service, &world.tenant).await;
    }
    let (mut sightings, strikes) = faulty.report();
    sightings.push(first);
    Some(Run { outcome: Outcome::of(&history::process(&world)).await, sightings, strikes })
}

impl Run {
    fn assert_matches(&self, clean: &Self, case: &str) {
        assert_eq!(self.outcome, clean.outcome, "{case}");
        let published: BTreeMap<_, _> = clean.sightings.iter().cloned().collect();
        for (head, graph) in &self.sightings {
            assert_eq!(Some(graph), published.get(head), "{case}: a reader at revision {head}");
        }
    }
}
