//! Stored findings grow with the estate and not with its square, and each released id still answers.

use itertools::Itertools;
use selvage_storage::{Page, Select};
use serde_json::{Value, json};

use super::text;
use super::town::{ADMIN, Town, allow, service, trusting};
use crate::authority::company::PROD;
use crate::harness::{Graph, HOUR, World};

on_both_stores!(
    many_workloads_with_one_role_over_many_resources_are_one_risk,
    a_finding_keeps_its_id_and_acceptance_in_a_bundle_and_out_of_it,
    an_accepted_bundle_opens_again_when_it_grows,
    administrators_and_roles_that_can_become_each_other_cost_in_proportion,
);

pub(crate) fn fleet(workloads: usize, tables: usize) -> Graph {
    let graph = (0..tables).map(|index| format!("table-{index}")).fold(Graph::of("a"), |graph, table| {
        graph.node_with("resource", &table, json!({"sensitivity": "restricted"})).grant("reader", &table)
    });
    (0..workloads)
        .fold(graph.node("identity", "reader"), |graph, index| graph.workload(&format!("job-{index}"), "reader"))
}

/// The rows of the findings, and of the lists of their parts.
async fn stored(world: &World) -> [usize; 2] {
    let (head, mut counts) = (world.service.head(&world.tenant).await.unwrap(), [0; 2]);
    for (count, name) in counts.iter_mut().zip(["findings", "finding_parts"]) {
        let table = selvage_pipeline::TABLES.iter().find(|table| table.name == name).unwrap();
        *count = world.store.rows(&world.tenant, table, head, &Select::All, &Page::first(5000)).await.unwrap().len();
    }
    counts
}

async fn one(world: &World, workload: &str, table: &str) -> Value {
    world.items(&format!("/findings?entity={workload}&target={table}")).await.into_iter().exactly_one().unwrap()
}

async fn accept(world: &World, finding: &Value, until: &str) -> Value {
    world.post(&format!("/findings/{}/accept", text(&finding["id"])), json!({"until": until, "reason": "known"})).await
}

async fn many_workloads_with_one_role_over_many_resources_are_one_risk(world: World) {
    world.send(&fleet(60, 40)).await;
    assert_eq!(stored(&world).await, [60, 1]);
    let risk = world.items("/risks").await.into_iter().exactly_one().unwrap();
    let title = text(&risk["title"]);
    assert!(title.contains(" and 59 others can read table-") && title.ends_with(" and 39 more"), "{title}");
    assert_eq!(world.items("/findings?entity=job-7&limit=30").await.len(), 40);
    assert_eq!(world.items("/findings?target=table-3").await.len(), 60);
    assert_eq!(world.get("/posture").await["sensitive_paths"], 2400);
    world.try_every_fix().await;
}

async fn a_finding_keeps_its_id_and_acceptance_in_a_bundle_and_out_of_it(world: World) {
    world.send(&fleet(20, 22)).await;
    assert_eq!(stored(&world).await, [440, 0]);
    let alone = accept(&world, &one(&world, "job-1", "table-1").await, "2027-01-01T00:00:00Z").await;
    let route = format!("/findings/{}", text(&alone["id"]));

    world.send(&fleet(21, 22)).await;
    assert_eq!(stored(&world).await, [21, 1]);
    let part = world.get(&route[..18]).await;
    for field in ["id", "title", "status", "acceptance", "witness", "path_ids", "remediation", "risk_id"] {
        assert_eq!(part[field], alone[field], "{field}");
    }
    assert_eq!(world.get(&format!("{route}/evidence-pack")).await["content"]["paths"][0]["id"], alone["path_ids"][0]);
    let bundle = format!("/findings/{}", text(&part["part_of"]));
    assert_eq!(world.get(&bundle).await["status"], "open");

    // A gate passes once all the parts are accepted, and fails when the first of those ends.
    for finding in world.items("/findings?entity=job-1&status=open").await {
        assert_eq!(accept(&world, &finding, "2026-05-01T00:30:00Z").await["status"], "accepted");
    }
    assert_eq!(world.get(&bundle).await["status"], "accepted");
    world.pass(HOUR).await;
    assert_eq!(world.get(&bundle).await["status"], "open");

    world.send(&fleet(21, 22).without_edge("job-20", "reader")).await;
    let again = world.get(&route).await;
    assert_eq!((&again["part_of"], &again["acceptance"]), (&Value::Null, &alone["acceptance"]));
    assert_eq!(world.items("/findings?status=resolved").await.len(), 1);
    assert_eq!(world.get("/posture").await["open_findings"], 439);
    world.replay_every_run().await;
}

async fn an_accepted_bundle_opens_again_when_it_grows(world: World) {
    world.send(&fleet(21, 23)).await;
    let part = one(&world, "job-1", "table-1").await;
    let bundle = format!("/findings/{}", text(&part["part_of"]));
    accept(&world, &world.get(&bundle).await, "2027-01-01T00:00:00Z").await;
    assert_eq!(one(&world, "job-1", "table-2").await["status"], "accepted");

    world.send(&fleet(21, 23).without_edge("reader", "reader:table-1:role")).await;
    assert_eq!(world.get(&bundle).await["status"], "accepted");
    let gone = world.get(&format!("/findings/{}", text(&part["id"]))).await;
    assert_eq!((text(&gone["status"]), text(&gone["resolved_by_sync_id"])), ("resolved", "s2"));
    world.send(&fleet(21, 23)).await;
    assert_eq!(world.get(&bundle).await["status"], "open");
    world.replay_every_run().await;
}

async fn administrators_and_roles_that_can_become_each_other_cost_in_proportion(world: World) {
    const SIZE: usize = 32;
    let bucket = |index| format!("arn:aws:s3:::bucket-{index}");
    let reads = |index| allow("s3:GetObject", &format!("{}/*", bucket(index)));
    let passes = || json!(["iam:PassRole", "lambda:CreateFunction", "lambda:InvokeFunction"].map(|it| allow(it, "*")));
    let shapes: [&dyn Fn(Town, usize) -> Town; 3] = [
        &|town, index| town.user(PROD, &format!("admin-{index}"), &[], json!(ADMIN)),
        &|town, it| {
            town.role(PROD, &format!("r-{it}"), trusting(PROD), json!([allow("sts:AssumeRole", "*"), reads(it)]))
        },
        &|town, it| {
            town.role(PROD, &format!("r-{it}"), service(), reads(it)).user(PROD, &format!("u-{it}"), &[], passes())
        },
    ];
    for shape in shapes {
        let world = world.neighbour().await;
        let town = (0..SIZE).fold(Town::new(), |town, index| shape(town.restricted(&bucket(index)), index));
        world.import(&town.files()).await;
        let [findings, lists] = stored(&world).await;
        assert!((SIZE..=2 * SIZE).contains(&findings) && lists <= 1, "{findings} findings and {lists} lists");
    }
}
