//! What holds for escalation in any small company, as its rights and trusts change.

use std::collections::BTreeSet;

use fastrand::Rng;
use serde_json::{Value, json};

use super::iam::allow;
use crate::authority::asking::{name, route};
use crate::authority::company::{Company, DEV, PROD, REGION, Role, to};
use crate::harness::{Backend, World};

const RIGHTS: [&str; 8] = [
    "sqs:ListQueues",
    "iam:PassRole lambda:CreateFunction lambda:InvokeFunction",
    "iam:PutRolePolicy",
    "iam:UpdateAssumeRolePolicy",
    "lambda:UpdateFunctionCode",
    "s3:PutBucketPolicy",
    "sts:AssumeRole",
    "*",
];
const ACCOUNTS: [&str; 6] = [PROD, PROD, PROD, DEV, DEV, DEV];

fn bucket(number: usize) -> String {
    format!("arn:aws:s3:::b{number}")
}

/// Each role has a function and a bucket of its own.
fn role(number: usize, rng: &mut Rng) -> Role {
    let on = if rng.bool() { "*".to_owned() } else { format!("arn:aws:iam::*:role/r{}", rng.usize(..ACCOUNTS.len())) };
    let own = allow("s3:GetObject", &format!("{}/*", bucket(number)));
    let mut role =
        Role::new(ACCOUNTS[number], &format!("r{number}"), json!([allow(rng.choice(RIGHTS).unwrap(), &on), own]));
    if rng.usize(..3) == 0 {
        role.trust =
            json!([to(rng.choice([PROD, DEV]).unwrap(), json!({"Effect": "Allow", "Action": "sts:AssumeRole"}))]);
    }
    role
}

fn company(roles: &[Role]) -> Company {
    let mut company = Company::new(roles.to_vec());
    for account in [PROD, DEV] {
        let function = |role: &Role| {
            let arn = format!("arn:aws:lambda:{REGION}:{account}:function:f-{}", role.name);
            json!({"FunctionName": format!("f-{}", role.name), "FunctionArn": arn, "Role": role.arn()})
        };
        let functions: Value = roles.iter().filter(|role| role.account == account).map(function).collect();
        company = company.file(&format!("{account}/{REGION}/f.json"), json!({ "Functions": functions }));
    }
    ACCOUNTS
        .iter()
        .enumerate()
        .fold(company, |all, (number, account)| all.resource(account, &bucket(number), json!([])))
}

#[tokio::test]
async fn a_warm_engine_a_cold_one_and_searches_from_both_ends_agree() {
    let (mut world, rng) = (World::start(Backend::Embedded).await.unwrap(), &mut Rng::with_seed(1));
    let mut roles = Vec::from_iter((0..ACCOUNTS.len()).map(|number| role(number, rng)));
    let mut escalations = 0;
    for round in 0..10 {
        world.restart_now_and_then(round);
        for number in rng.choose_multiple(0..ACCOUNTS.len(), 2) {
            roles[number] = role(number, rng);
        }
        world.import(&company(&roles).files()).await;
        let run = world.items("/stitch-runs").await.remove(0);
        let replay = world.post(&format!("/admin/stitch-runs/{}/replay", run["id"].as_str().unwrap()), json!({})).await;
        assert_eq!(replay["matches"], true, "round {round}: {replay}");

        let (mut forward, mut backward) = (BTreeSet::new(), BTreeSet::new());
        for (number, role) in roles.iter().enumerate() {
            for item in world.items(&format!("/entities/{}/reach?level=read", role.name)).await {
                escalations += usize::from(item["escalation"] == true);
                let reached = name(&item, "destination_id").trim_end_matches("/*").to_owned();
                forward.extend(reached.starts_with("arn:aws:s3:::b").then(|| (role.name.clone(), reached)));
            }
            let callers = world.items(&route("/who-can", &[("resource", &bucket(number)), ("level", "read")])).await;
            let callers = callers.iter().map(|item| name(item, "origin_id")).filter(|name| name.starts_with('r'));
            backward.extend(callers.map(|name| (name, bucket(number))));
        }
        assert_eq!(forward, backward, "round {round}");
    }
    assert!(escalations > 20, "{escalations}");
}
