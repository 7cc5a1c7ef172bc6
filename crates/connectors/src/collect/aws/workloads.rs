//! One region's containers, instances, state machines and builds.

use std::collections::BTreeSet;

use futures::join;

use super::calls::Calls;
use super::cli::{Argument, Cli};
use super::files::Collected;
use crate::aws::formats::{
    ACCESS_ENTRIES, ACCESS_POLICIES, BUILD_PROJECTS, EKS_CLUSTERS, INSTANCES, POD_IDENTITIES, SERVICES, STATE_MACHINES,
    TASK_DEFINITIONS, TASKS,
};
use crate::aws::operations::Operation;
use crate::aws::operations::workloads::*;

const WITH_TAGS: &[Argument<'_>] = &[("include", "TAGS")];

pub(super) async fn read(cli: &Cli<'_>, account: &str) -> Vec<Collected> {
    let ([definitions, services, tasks], instances, [clusters, entries, policies, pods], machines, projects) =
        join!(ecs(cli), cli.call(&DESCRIBE_INSTANCES, &[]), eks(cli), state_machines(cli), projects(cli));
    let all = [
        (&TASK_DEFINITIONS, definitions),
        (&SERVICES, services),
        (&TASKS, tasks),
        (&INSTANCES, instances),
        (&EKS_CLUSTERS, clusters),
        (&ACCESS_ENTRIES, entries),
        (&ACCESS_POLICIES, policies),
        (&POD_IDENTITIES, pods),
        (&STATE_MACHINES, machines),
        (&BUILD_PROJECTS, projects),
    ];
    all.into_iter().map(|(format, calls)| Collected::of_region(format, cli, account, calls)).collect()
}

/// The definitions are each family's latest revision, and the revisions that are running.
async fn ecs(cli: &Cli<'_>) -> [Calls; 3] {
    let (clusters, families) =
        join!(cli.call(&LIST_ECS_CLUSTERS, &[]), cli.call_with(&LIST_FAMILIES, &[], &[("status", "ACTIVE")]));
    let in_clusters = async |list: &'static Operation, describe: &'static Operation, option: &str, size: usize| {
        let in_cluster = async |cluster: String| {
            let about = [("cluster", cluster.as_str())];
            let listed = cli.call(list, &about).await;
            cli.in_batches(describe, &about, WITH_TAGS, (option, &listed.texts("."), size)).await.after(&listed)
        };
        Calls::for_each(clusters.texts("."), in_cluster).await.after(&clusters)
    };
    let (services, tasks) = join!(
        in_clusters(&LIST_SERVICES, &DESCRIBE_SERVICES, "services", 10),
        in_clusters(&LIST_TASKS, &DESCRIBE_TASKS, "tasks", 100),
    );
    let names = [families.texts("."), services.texts("taskDefinition"), tasks.texts("taskDefinitionArn")];
    let describe =
        async |name: String| cli.call_with(&DESCRIBE_TASK_DEFINITION, &[("task-definition", &name)], WITH_TAGS).await;
    let definitions = Calls::for_each(BTreeSet::from_iter(names.concat()), describe).await;
    let (services, tasks) = (services.after(&definitions), tasks.after(&definitions));
    [definitions.after(&families).after(&clusters), services, tasks]
}

async fn eks(cli: &Cli<'_>) -> [Calls; 4] {
    let clusters = cli.call(&LIST_EKS_CLUSTERS, &[]).await;
    let mut all = [
        cli.each(&DESCRIBE_EKS_CLUSTER, &[], "name", &clusters.texts(".")).await,
        Calls::default(),
        Calls::default(),
        Calls::default(),
    ];
    for cluster in clusters.texts(".") {
        let about = [("cluster-name", cluster.as_str())];
        let (entries, pods) = join!(cli.call(&LIST_ACCESS_ENTRIES, &about), cli.call(&LIST_ASSOCIATIONS, &about));
        let principals = entries.texts(".");
        let own = [
            cli.each(&DESCRIBE_ACCESS_ENTRY, &about, "principal-arn", &principals).await.after(&entries),
            cli.each(&LIST_ACCESS_POLICIES, &about, "principal-arn", &principals).await.after(&entries),
            cli.each(&DESCRIBE_ASSOCIATION, &about, "association-id", &pods.texts("associationId")).await.after(&pods),
        ];
        all[1..].iter_mut().zip(own).for_each(|(all, own)| *all = std::mem::take(all).and(own));
    }
    all.map(|calls| calls.after(&clusters))
}

async fn state_machines(cli: &Cli<'_>) -> Calls {
    let listed = cli.call(&LIST_STATE_MACHINES, &[]).await;
    cli.each(&DESCRIBE_STATE_MACHINE, &[], "state-machine-arn", &listed.texts("stateMachineArn")).await.after(&listed)
}

async fn projects(cli: &Cli<'_>) -> Calls {
    let listed = cli.call(&LIST_PROJECTS, &[]).await;
    cli.in_batches(&GET_PROJECTS, &[], &[], ("names", &listed.texts("."), 100)).await.after(&listed)
}
