//! A connector with few entities is held for little, and says what to do about that.

use serde_json::{Value, json};

use crate::harness::{Backend, Graph, World};

fn functions(connector: &str, count: usize) -> Graph {
    let graph = Graph::of(connector).system(connector).field("connectorType", json!("aws")).node("identity", "role");
    (0..count).fold(graph, |graph, index| graph.workload(&format!("f{index}"), "role"))
}

#[tokio::test]
async fn a_hold_over_little_names_the_minimum_that_would_pass_it_and_a_kind_can_have_its_own() {
    let world = World::start(Backend::InMemory).await.unwrap();
    let lose = async |connector: &str, (had, has): (usize, usize)| {
        world.send(&functions(connector, had)).await;
        world.send(&functions(connector, has)).await["review"].take()
    };
    let review = lose("aws-1-lambda", (2, 1)).await;
    assert_eq!((&review["minimum_count"], review["bears_on"].as_array().unwrap().len()), (&json!(2), 1));
    assert!(world.items("/alerts").await[0].to_string().contains("`minimum_count` of 2"));
    assert_eq!(lose("aws-2-lambda", (40, 20)).await["minimum_count"], Value::Null);

    world.set("safety", json!({"minimum_counts": {"aws-*-lambda": 2}})).await;
    assert_eq!(lose("aws-3-lambda", (2, 1)).await, Value::Null);
    assert_eq!(lose("aws-3-iam", (2, 1)).await["state"], "waiting");
    world.set("safety", json!({"minimum_counts": {"aws": 2, "aws-*-iam": 0}})).await;
    assert_eq!(lose("aws-4-ecs", (2, 1)).await, Value::Null);
    assert_eq!(lose("aws-4-iam", (2, 1)).await["state"], "waiting");
}
