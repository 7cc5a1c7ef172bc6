//! From a cluster into AWS and Entra, and from AWS into a cluster.

use selvage_connectors::Input;
use serde_json::{Value, json};

use super::{deployment, file, grant, object};
use crate::harness::World;

on_both_stores!(
    a_trust_is_for_one_issuer_so_two_clusters_never_meet,
    aws_principals_get_in_by_access_entries_and_aws_auth,
    two_eks_clusters_of_one_name_are_told_apart_by_their_issuers
);

const ACCOUNT: &str = "111111111111";
const BUCKET: [(&str, &str); 2] = [("resource", "arn:aws:s3:::data/x"), ("account", ACCOUNT)];
const SECRET: &str = "k8s://prod/shop/secrets/db";

fn json_file(name: &str, content: &Value) -> Input {
    Input::new(name, content.to_string())
}

fn arn(role: &str) -> String {
    format!("arn:aws:iam::{ACCOUNT}:role/{role}")
}

/// Each with its one trusting statement, and the right to read the bucket.
fn roles(all: &[(&str, Value)]) -> Input {
    let policy =
        json!({"Statement": [{"Effect": "Allow", "Action": "s3:GetObject", "Resource": "arn:aws:s3:::data/*"}]});
    let role = |(name, trust): &(&str, Value)| {
        let policies = json!([{"PolicyName": "p", "PolicyDocument": policy}]);
        json!({"RoleName": name, "Arn": arn(name), "AssumeRolePolicyDocument": {"Statement": trust}, "RolePolicyList": policies})
    };
    let roles = Vec::from_iter(all.iter().map(role));
    json_file(
        "iam.json",
        &json!({"RoleDetailList": roles, "UserDetailList": [], "GroupDetailList": [], "Policies": []}),
    )
}

fn issuer(cluster: &str, issuer: &str) -> Input {
    json_file(
        &format!("clusters/{cluster}/issuer.json"),
        &json!({"issuer": format!("https://{issuer}"), "jwks_uri": "x"}),
    )
}

fn eks(account: &str, operation: &str, reply: &Value) -> Input {
    json_file(&format!("{account}/us-east-1/eks-{operation}.json"), reply)
}

fn entry(account: &str, role: &str, group: &str) -> Input {
    let own = format!("arn:aws:eks:us-east-1:{account}:access-entry/prod/role/{ACCOUNT}/{role}/1");
    let entry =
        json!({"clusterName": "prod", "principalArn": arn(role), "accessEntryArn": own, "kubernetesGroups": [group]});
    eks(account, "describe-access-entry", &json!({ "accessEntry": entry }))
}

fn readers() -> [Value; 2] {
    grant("shop/readers", json!({"kind": "Group", "name": "readers"}), "get secrets")
}

impl World {
    /// Those of the names that get to something, each with its assurance.
    async fn among(&self, names: &[&str], query: &[(&str, &str)]) -> Vec<String> {
        let mut found = self.who(query).await;
        found.retain(|it| it.rsplit_once(' ').is_some_and(|(name, _)| names.contains(&name)));
        found
    }
}

async fn a_trust_is_for_one_issuer_so_two_clusters_never_meet(world: World) {
    let trust = json!({
        "Effect": "Allow", "Action": "sts:AssumeRoleWithWebIdentity",
        "Principal": {"Federated": format!("arn:aws:iam::{ACCOUNT}:oidc-provider/oidc.example/id/A")},
        "Condition": {"StringLike": {"oidc.example/id/A:sub": "system:serviceaccount:shop:*"}},
    });
    let annotated = json!({"metadata": {"annotations": {"eks.amazonaws.com/role-arn": arn("irsa")}}});
    let cluster = |name: &str| {
        let workload = |(namespace, own): (&str, &str)| {
            let mut workload = deployment(&format!("{namespace}/web"));
            workload["metadata"]["name"] = format!("{own}-{name}").into();
            [workload, object("v1", "ServiceAccount", &format!("{namespace}/web"), annotated.clone())]
        };
        file(
            name,
            [("shop", "web"), ("lab", "lab")]
                .into_iter()
                .flat_map(workload)
                .chain([deployment(&format!("shop/pod-{name}"))]),
        )
    };
    let names = ["web-prod", "web-dev", "lab-prod", "pod-dev"];
    let pods =
        json!({"Effect": "Allow", "Action": "sts:AssumeRole", "Principal": {"Service": "pods.eks.amazonaws.com"}});
    world.import(&[roles(&[("irsa", trust), ("pods", pods)]), cluster("prod"), cluster("dev")]).await;
    assert_eq!(world.among(&names, &BUCKET).await, ["web-dev conditional", "web-prod conditional"]);
    assert!(world.get("/entities/web-dev/reach").await["not_evaluated"].to_string().contains("openid-configuration"));

    world.import(&[issuer("prod", "oidc.example/id/A"), issuer("dev", "oidc.example/id/B")]).await;
    assert_eq!(world.among(&names, &BUCKET).await, ["web-prod configured"]);
    assert_eq!(world.items("/authority-paths?workload=web-dev").await, Vec::<serde_json::Value>::new());
    assert_eq!(world.items("/authority-paths?workload=web-prod").await[0]["assurance"], "configured");

    let association = json!({
        "associationArn": format!("arn:aws:eks:us-east-1:{ACCOUNT}:podidentityassociation/dev/a-1"), "clusterName": "dev",
        "namespace": "shop", "serviceAccount": "pod-dev", "roleArn": arn("pods"),
    });
    world.import(&[eks(ACCOUNT, "describe-pod-identity-association", &json!({ "association": association }))]).await;
    assert_eq!(world.among(&names, &BUCKET).await, ["pod-dev configured", "web-prod configured"]);
    world.replay_every_run().await;
}

async fn aws_principals_get_in_by_access_entries_and_aws_auth(world: World) {
    let names = ["by-group", "by-policy", "viewer", "elsewhere", "master", "with-path"];
    let policy = |role: &str, name: &str, namespace: &str| {
        let scope = json!({"type": "namespace", "namespaces": [namespace]});
        let policies = json!([{"policyArn": format!("arn:aws:eks::aws:cluster-access-policy/AmazonEKS{name}Policy"), "accessScope": scope}]);
        let reply = json!({"clusterName": "prod", "principalArn": arn(role), "associatedAccessPolicies": policies});
        eks(ACCOUNT, &format!("list-associated-access-policies/{role}"), &reply)
    };
    let rows = format!(
        "- rolearn: {}\n  groups:\n  - system:masters\n- rolearn: {}\n  groups: [readers]\n",
        arn("master"),
        arn("a/with-path")
    );
    let aws_auth = object("v1", "ConfigMap", "kube-system/aws-auth", json!({"data": {"mapRoles": rows}}));
    let files = [
        roles(&names.map(|name| (name, json!([])))),
        entry(ACCOUNT, "by-group", "readers"),
        policy("by-policy", "Edit", "shop"),
        policy("viewer", "View", "shop"),
        policy("elsewhere", "Admin", "lab"),
        file("prod", readers().into_iter().chain([aws_auth])),
    ];
    for file in files {
        world.import(&[file]).await;
    }
    let expected = ["by-group configured", "by-policy configured", "master configured"];
    assert_eq!(world.among(&names, &[("resource", SECRET), ("action", "get")]).await, expected);
    for name in names {
        let is_expected = expected.iter().any(|it| it.starts_with(name));
        assert_eq!(world.decision(name, "get", SECRET).await, if is_expected { "allowed" } else { "denied" }, "{name}");
    }
    assert!(world.found("admin_access").await.contains(&"master high".to_owned()));
    world.replay_every_run().await;
}

async fn two_eks_clusters_of_one_name_are_told_apart_by_their_issuers(world: World) {
    let (names, accounts, asked) = (["ours", "theirs"], [ACCOUNT, "222222222222"], [("resource", SECRET)]);
    let entries = [0, 1].map(|index| entry(accounts[index], names[index], "readers"));
    world
        .import(&[&entries[..], &[roles(&names.map(|name| (name, json!([])))), file("prod", readers())]].concat())
        .await;
    assert_eq!(world.among(&names, &asked).await, ["ours conditional", "theirs conditional"]);

    let identity = json!({"oidc": {"issuer": "https://oidc.example/id/A"}});
    let cluster =
        json!({"name": "prod", "arn": format!("arn:aws:eks:us-east-1:{ACCOUNT}:cluster/prod"), "identity": identity});
    world
        .import(&[
            eks(ACCOUNT, "describe-cluster", &json!({ "cluster": cluster })),
            issuer("prod", "oidc.example/id/A"),
        ])
        .await;
    assert_eq!(world.among(&names, &asked).await, ["ours configured"]);
    world.replay_every_run().await;
}
