//! Many principals that can each become many roles are stored in proportion to the two, and answered for in full.

use serde_json::{Value, json};

use super::iam::{allow, dump, iam, role, with};
use crate::authority::company::{Company, PROD, REGION, document, to};
use crate::harness::World;

on_both_stores!(passing_any_role_stores_no_route_to_each, roles_that_all_assume_each_other_get_no_link_for_each_pair);

/// Each role has a function, the rights, and a bucket of its own.
async fn import(world: &World, count: usize, rights: &str, trust: Option<Value>) {
    let one = |number| {
        let own = allow("s3:GetObject", &format!("arn:aws:s3:::b{number}/*"));
        let role = role(&format!("r{number}"), "lambda", json!([allow(rights, "*"), own]));
        trust.iter().fold(role, |role, trust| with(role, "AssumeRolePolicyDocument", document(trust)))
    };
    let function = |number| {
        let arn = format!("arn:aws:lambda:{REGION}:{PROD}:function:f{number}");
        json!({"FunctionName": format!("f{number}"), "FunctionArn": arn, "Role": iam(&format!("role/r{number}"))})
    };
    let company = Company::new([])
        .file(&format!("{PROD}/iam.json"), dump((0..count).map(one)))
        .file(&format!("{PROD}/{REGION}/f.json"), json!({"Functions": Vec::from_iter((0..count).map(function))}));
    world.import(&company.files()).await;
}

async fn passing_any_role_stores_no_route_to_each(world: World) {
    import(&world, 40, "iam:PassRole lambda:CreateFunction lambda:CreateEventSourceMapping", None).await;
    assert_eq!(world.paths().await.len(), 2 * 40);
    assert_eq!(world.object_readers("b7").await.map(|readers| readers.len()), [2 * 40, 2]);
    let reached = world.items("/entities/f0/reach").await;
    assert_eq!(reached.iter().filter(|item| item["escalation"] == true).count(), 39);
}

/// The function can take over `count` roles, in sets that are too small to be crowds. It calls one that calls another.
#[tokio::test]
async fn a_workload_that_can_become_a_great_many_stores_its_nearest_paths_and_says_so() {
    for (count, paths) in [(100, 103), (101, 2)] {
        let world = World::start(crate::harness::Backend::InMemory).await.unwrap();
        let name = |number: usize| format!("r{}-{number}", number / 20);
        let taking = |set: usize| {
            let mut statement = allow("iam:UpdateAssumeRolePolicy", &iam(&format!("role/r{set}-*")));
            statement["Condition"] = json!({"IpAddress": {"aws:SourceIp": format!("10.{set}.0.0/16")}});
            statement
        };
        let own =
            |number| role(&name(number), "ec2", json!([allow("s3:GetObject", &format!("arn:aws:s3:::b{number}/*"))]));
        let arn = |name: &str| format!("arn:aws:lambda:{REGION}:{PROD}:function:{name}");
        let calling = |name| allow("lambda:InvokeFunction", &arn(name));
        let roles = (0..count).map(own).chain([
            role("f-role", "lambda", (0..6).map(taking).chain([calling("g")]).collect()),
            role("g-role", "lambda", json!([calling("h")])),
            role("h-role", "lambda", json!([allow("s3:GetObject", "arn:aws:s3:::far/*")])),
        ]);
        let function =
            |it| json!({"FunctionName": it, "FunctionArn": arn(it), "Role": iam(&format!("role/{it}-role"))});
        let functions = json!({"Functions": (["f", "g", "h"].map(function))});
        let company = Company::new([]).file(&format!("{PROD}/iam.json"), dump(roles));
        world.import(&company.file(&format!("{PROD}/{REGION}/f.json"), functions).files()).await;

        let stored = world.get("/authority-paths?workload=f&limit=1000").await;
        let holders = stored["items"].as_array().unwrap().iter().map(|path| path["identity_id"].to_string());
        assert_eq!(holders.collect::<std::collections::BTreeSet<_>>().len(), paths);
        assert_eq!(stored["not_evaluated"].to_string().contains("not all their paths are stored"), paths == 2);
        let reached = world.items("/entities/f/reach").await;
        assert_eq!(reached.iter().filter(|item| item["escalation"] == true).count(), count);
        assert!(reached.iter().any(|item| item.to_string().contains("arn:aws:s3:::far/*")));
    }
}

async fn roles_that_all_assume_each_other_get_no_link_for_each_pair(world: World) {
    let trust = |whom| Some(json!([to(whom, json!({"Effect": "Allow", "Action": "sts:AssumeRole"}))]));
    for (whom, rights) in [(PROD, "sts:AssumeRole"), ("*", "sqs:ListQueues")] {
        let world = world.neighbour().await;
        for (count, links) in [(25, 25 * 24), (26, 0)] {
            import(&world, count, rights, trust(whom)).await;
            assert_eq!(world.items("/correlations?limit=1000").await.len(), links, "{whom} {count}");
            let outsiders = usize::from(whom == "*");
            assert_eq!(world.object_readers("b7").await.map(|readers| readers.len()), [2 * count + outsiders; 2]);
        }
    }
}
