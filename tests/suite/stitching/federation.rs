//! Links between AWS, Entra and ServiceNow. Each AWS case runs from a scan and from IAM's export.

use serde_json::{Value, json};

use super::accounts::{HOME, Via, arn, both_ways, entra_subjects, role, web_identity, with};
use super::{ENTRA_TENANT, NONE, OIDC, blocked, classes, conclusions, each, entra, holders, oauth_client};
use crate::harness::{Graph, World};

const SAML_PROVIDER: &str = "arn:aws:iam::111111111111:saml-provider/entra";

on_both_stores!(
    a_late_connector_links_and_an_old_workloads_path_grows,
    of_two_roles_that_trust_one_principal_one_merges_and_both_are_reached,
    a_role_that_trusts_two_principals_never_fuses_them,
    a_trust_that_proves_nothing_links_nothing,
    a_saml_trust_links_only_on_an_exact_subject,
    a_blocked_pair_never_shares_a_class,
    a_federated_credential_leads_from_the_role_to_the_principal,
    an_app_role_leads_its_assignees_to_the_role,
    a_permission_four_hops_away_changes_the_agents_path,
    a_removed_record_gives_its_place_to_the_one_that_lost,
);

async fn a_late_connector_links_and_an_old_workloads_path_grows(world: World) {
    for (world, via) in both_ways(&world).await {
        world.send(&entra(&["sp"]).grant("sp", "mail")).await;
        assert_eq!(holders(&world, "sp-job").await, ["sp: configured"]);

        via.send(&world, HOME, &[role("reader").trusting(entra_subjects(&["sp"]))]).await;
        assert_eq!(classes(&world).await, ["reader sp"], "{via:?}");
        assert_eq!(holders(&world, "sp-job").await, ["reader: configured", "sp: configured"], "{via:?}");
        assert_eq!(holders(&world, "reader-job").await, ["reader: configured", "sp: inferred"], "{via:?}");

        let before = (conclusions(&world).await, world.paths().await);
        let run = world.post("/admin/stitch-runs", json!({"scope": "full"})).await;
        assert_eq!((&run["mode"], &run["metrics"]["correlations_confirmed"]), (&json!("full_rescan"), &json!(1)));
        assert_eq!((conclusions(&world).await, world.paths().await), before);
    }
}

async fn of_two_roles_that_trust_one_principal_one_merges_and_both_are_reached(world: World) {
    for (world, via) in both_ways(&world).await {
        world.send(&entra(&["sp"])).await;
        via.send(&world, HOME, &["r1", "r2"].map(|name| role(name).trusting(entra_subjects(&["sp"])))).await;

        let (winner, loser) = if world.id("r1").await < world.id("r2").await { ("r1", "r2") } else { ("r2", "r1") };
        assert_eq!(classes(&world).await, [format!("{winner} sp")], "{via:?}");
        assert_eq!(holders(&world, "sp-job").await, ["r1: configured", "r2: configured"], "{via:?}");
        assert_eq!(holders(&world, &format!("{loser}-job")).await, [format!("{loser}: configured")], "{via:?}");
        let dropped = world.items(&format!("/stitch-audit?decision=dropped&entity_id={}", world.id(loser).await)).await;
        assert_eq!((each(&dropped, "cause"), each(&dropped, "rule_id")), (vec!["lost_collision"], vec![OIDC]));
    }
}

async fn a_role_that_trusts_two_principals_never_fuses_them(world: World) {
    for (world, via) in both_ways(&world).await {
        via.send(&world, HOME, &[role("reader").trusting(entra_subjects(&["sp1", "sp2"]))]).await;
        world.send(&entra(&["sp1", "sp2"])).await;

        let winner = if world.id("sp1").await < world.id("sp2").await { "sp1" } else { "sp2" };
        assert_eq!(classes(&world).await, [format!("reader {winner}")], "{via:?}");
        for job in ["sp1-job", "sp2-job"] {
            assert_eq!(holders(&world, job).await, ["reader: configured"], "{via:?}");
        }
    }
}

async fn a_trust_that_proves_nothing_links_nothing(world: World) {
    let test = |issuer: String, operator: &str, claim: &str, value: &str| {
        web_identity(&issuer, json!({operator: {format!("{issuer}:{claim}"): value}}))
    };
    let ours = || format!("sts.windows.net/{ENTRA_TENANT}/");
    let (good, deny) = (entra_subjects(&["sp"]), with(entra_subjects(&["sp"]), "Effect", json!("Deny")));
    let trusts: [(&str, Value); 7] = [
        ("deny", deny.clone()),
        ("wildcard", test(ours(), "StringLike", "sub", "s*")),
        ("audience", test(ours(), "StringEquals", "aud", "sp")),
        ("tenant", test("sts.windows.net/99999999-77aa-4c1e-9d35-5a1f0c9e2d41/".into(), "StringEquals", "sub", "sp")),
        ("suffixed", test(format!("sts.windows.net.example.com/{ENTRA_TENANT}/"), "StringEquals", "sub", "sp")),
        ("prefixed", test(format!("not-{}", ours()), "StringEquals", "sub", "sp")),
        ("action", with(good.clone(), "Action", json!("sts:TagSession"))),
    ];
    let mut roles = trusts.map(|(name, trust)| role(name).trusting(trust)).to_vec();
    roles.push(role("overruled").trusting(good).trusting(deny));
    let v2 = test(format!("login.microsoftonline.com/{ENTRA_TENANT}/v2.0"), "StringLike", "sub", "sp");

    for (world, via) in both_ways(&world).await {
        world.send(&entra(&["sp"]).node_with("identity", "blank", json!({"app_id": " "}))).await;
        world.send(&oauth_client(" ")).await;
        via.send(&world, HOME, &roles).await;
        assert_eq!(each(&world.items("/correlations").await, "rule_id"), NONE, "{via:?}");
        assert_eq!(holders(&world, "sp-job").await, NONE, "{via:?}");

        via.send(&world, HOME, &[roles.clone(), vec![role("exact").trusting(v2.clone())]].concat()).await;
        assert_eq!(classes(&world).await, ["exact sp"], "{via:?}");
    }
}

async fn a_saml_trust_links_only_on_an_exact_subject(world: World) {
    let on = |name, claim: &str| role(name).trusting(with(saml(), "Condition", json!({"StringEquals": {claim: "sp"}})));
    for (world, via) in both_ways(&world).await {
        world.send(&entra(&["sp"])).await;
        via.send(&world, HOME, &[on("subject", "SAML:sub"), on("audience", "SAML:aud")]).await;
        assert_eq!(classes(&world).await, ["sp subject"], "{via:?}");
        assert_eq!(holders(&world, "sp-job").await, ["subject: configured"], "{via:?}");
    }
}

async fn a_blocked_pair_never_shares_a_class(world: World) {
    for (world, via) in both_ways(&world).await {
        via.send(&world, HOME, &[role("reader").trusting(entra_subjects(&["sp"]))]).await;
        world.send(&oauth_client("SP-APP")).await;
        world.set("correlation", json!({"blocklist": [blocked(&world, "reader", "client").await]})).await;
        world.send(&entra(&["sp"])).await;
        assert_eq!(classes(&world).await, ["reader sp"], "{via:?}");
        assert_eq!(each(&world.items("/review-queue").await, "cause"), ["blocked_class"]);

        world.set("correlation", json!({})).await;
        assert_eq!(classes(&world).await, ["client reader sp"], "{via:?}");
    }
}

async fn a_federated_credential_leads_from_the_role_to_the_principal(world: World) {
    let credential = |issuer, name| json!({"issuer": issuer, "subject": arn(HOME, name)});
    let credentials = json!({"federated_credentials": [
        credential("https://a1b2.tokens.sts.global.api.aws", "caller"),
        credential("https://tokens.example.com", "stranger"),
    ]});
    for (world, via) in both_ways(&world).await {
        world.send(&entra(&["sp"]).node_with("identity", "sp", credentials.clone()).grant("sp", "mail")).await;
        via.send(&world, HOME, &[role("caller"), role("stranger")]).await;

        assert_eq!(holders(&world, "caller-job").await, ["caller: configured", "sp: configured"], "{via:?}");
        assert_eq!(holders(&world, "stranger-job").await, ["stranger: configured"], "{via:?}");
        assert_eq!(holders(&world, "sp-job").await, ["sp: configured"], "{via:?}");
    }
}

async fn an_app_role_leads_its_assignees_to_the_role(world: World) {
    let assign = |graph: Graph, name| {
        let (id, value) = (format!("app-role-{name}"), format!("{SAML_PROVIDER},{}", arn(HOME, name)));
        graph.node_with("identity", &id, json!({"subtype": "app_role", "value": value})).edge(
            "sp",
            "AUTHENTICATES_AS",
            &id,
        )
    };
    for (world, via) in both_ways(&world).await {
        world.send(&["trusting", "wary"].into_iter().fold(entra(&["sp"]), assign)).await;
        via.send(&world, HOME, &[role("trusting").trusting(saml()), role("wary")]).await;
        assert_eq!(holders(&world, "sp-job").await, ["trusting: conditional"], "{via:?}");
    }
}

async fn a_permission_four_hops_away_changes_the_agents_path(world: World) {
    let agent = Graph::of("foundry").system("entra_id").node("workload", "agent").reference("workload", "sp-job");
    world.send(&agent.edge("agent", "INVOKES", "sp-job")).await;
    world.send(&entra(&["sp"])).await;
    let servicenow = oauth_client("sp-app").node("identity", "user").edge("client", "AUTHENTICATES_AS", "user");
    let servicenow = servicenow.grant("user", "hr");
    world.send(&servicenow).await;
    assert_eq!(world.routes("workload=agent").await, ["agent > sp-job > sp > client > user > hr"]);
    let before = world.items("/authority-paths?workload=agent").await.remove(0);

    world.send(&servicenow.node_with("permission", "user:hr:permission", json!({"actions": ["read", "write"]}))).await;
    let after = world.items("/authority-paths?workload=agent").await.remove(0);
    assert_eq!((&before["actions"], &after["actions"]), (&json!(["read"]), &json!(["read", "write"])));
    assert_eq!(after["id"], before["id"]);
}

async fn a_removed_record_gives_its_place_to_the_one_that_lost(world: World) {
    let federated = |name| role(name).trusting(entra_subjects(&["sp"]));
    let roles = |names: &[&'static str]| {
        Vec::from_iter(names.iter().map(|name| federated(name)).chain(["x", "y", "z"].map(role)))
    };
    world.send(&entra(&["sp"])).await;
    Via::Scan.send(&world, HOME, &roles(&["r1", "r2"])).await;
    let (winner, loser) = if world.id("r1").await < world.id("r2").await { ("r1", "r2") } else { ("r2", "r1") };

    Via::Scan.send(&world, HOME, &roles(&[loser])).await;
    assert_eq!(classes(&world).await, [format!("{winner} sp")], "a stale record keeps its link");
    Via::Scan.send(&world, HOME, &roles(&[loser])).await;
    assert_eq!(classes(&world).await, [format!("{loser} sp")]);
    assert_eq!(each(&world.items("/review-queue").await, "cause"), NONE);
}

fn saml() -> Value {
    json!({"Effect": "Allow", "Action": "sts:AssumeRoleWithSAML", "Principal": {"Federated": SAML_PROVIDER}})
}
