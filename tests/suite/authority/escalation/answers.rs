//! Escalation in each kind of answer, across accounts, and under the limits that companies really use.

use serde_json::{Value, json};

use super::iam::{allow, bounded, dump, iam, policy, role, user, with};
use crate::authority::asking::{name, route};
use crate::authority::company::{Company, DEV, MANAGEMENT, PROD, REGION, Role, document, statement, to, when};
use crate::harness::{Graph, World};

on_both_stores!(
    each_that_can_make_itself_an_administrator_is_one,
    an_escalation_is_marked_in_every_answer_and_can_be_left_out,
    a_boundary_and_conditions_limit_delegated_rights,
    writing_the_policies_of_a_role_that_it_can_assume_makes_an_administrator,
    an_administrator_goes_on_only_to_what_its_account_lacks,
    an_administrator_goes_on_into_another_system,
    a_stack_takes_a_role_that_is_passed_to_it,
);

fn reads(bucket: &str) -> Value {
    json!([allow("s3:GetObject", &format!("arn:aws:s3:::{bucket}/*"))])
}

fn account(records: impl IntoIterator<Item = Value>) -> Company {
    Company::new([]).file(&format!("{PROD}/iam.json"), dump(records))
}

fn function(name: &str, role: &str) -> Value {
    let arn = format!("arn:aws:lambda:{REGION}:{PROD}:function:{name}");
    json!({"FunctionName": name, "FunctionArn": arn, "Role": iam(&format!("role/{role}"))})
}

fn sure(names: &[&str]) -> Vec<String> {
    names.iter().map(|name| format!("{name} configured")).collect()
}

async fn each_that_can_make_itself_an_administrator_is_one(world: World) {
    world.import_case("admins").await;
    // `version` may rewrite managed policies, and the account has none.
    let expected = ["iam-any", "pass", "put-roles", "put-star", "trust"].map(|name| format!("{name} high"));
    assert_eq!(world.found("admin_access").await, expected);
    assert_eq!(world.escalations("put-roles").await, ["aws-role-policy * in 222222222222 configured"]);
}

async fn an_escalation_is_marked_in_every_answer_and_can_be_left_out(world: World) {
    let company = |rights: &str| {
        let records = [role("deployer", "ec2", json!([allow(rights, "*")])), role("reader", "lambda", reads("pii"))];
        account(records).file(&format!("{PROD}/{REGION}/f.json"), json!({"Functions": [function("ci", "deployer")]}))
    };
    world.import(&company("lambda:CreateFunction lambda:CreateEventSourceMapping").files()).await;
    let before = world.get("/changes").await["until"].clone();
    assert_eq!(world.object_readers("pii").await[0], sure(&["reader"]));
    world.import(&company("lambda:CreateFunction lambda:CreateEventSourceMapping iam:PassRole").files()).await;
    assert_eq!(world.object_readers("pii").await, [sure(&["ci", "deployer", "reader"]), sure(&["reader"])]);

    let gained = |items: Vec<Value>| Vec::from_iter(items.into_iter().filter(|item| item["escalation"] == true));
    let paths = gained(world.items("/authority-paths").await);
    let hop = &paths[0]["hops"][1];
    assert_eq!((paths.len(), &hop["edge_type"], &hop["assurance"]), (1, &json!("ESCALATES_TO"), &json!("configured")));
    assert_eq!(
        hop["reason"],
        "it can pass the role to a new Lambda function, and run it \
         (with iam:PassRole, lambda:CreateFunction, lambda:CreateEventSourceMapping)"
    );
    for plain in ["/authority-paths?no_escalation=true", "/entities/ci/reach?no_escalation=true"] {
        let items = world.items(plain).await;
        assert_eq!((items.is_empty(), gained(items).len()), (false, 0), "{plain}");
    }
    let changes = gained(world.items(&format!("/changes?since={before}")).await);
    let told = changes.iter().map(|it| format!("{} {} {}", it["change"], it["kind"], name(it, "origin_id")));
    assert_eq!(Vec::from_iter(told), [r#""opened" "path" ci"#, r#""opened" "indirect" deployer"#]);

    let decided = world.can("ci", "s3:GetObject", "arn:aws:s3:::pii/k").await;
    assert_eq!((&decided["decision"], &decided["otherwise"]["escalation"]), (&json!("denied"), &json!(true)));
    let permission = &hop["escalation"]["permission_ids"][0];
    for cut in [json!({"edge": {"from": "deployer", "to": "reader"}}), json!({ "entity": permission })] {
        let answer = world.post("/what-if", json!({ "remove": [cut] })).await;
        let closed = gained(answer["access_changes"]["items"].as_array().unwrap().clone());
        assert!(closed.iter().any(|it| it["path_id"] == paths[0]["id"] && it["change"] == "closed"), "{answer}");
    }
}

async fn a_boundary_and_conditions_limit_delegated_rights(world: World) {
    let passing = |name, on: &str, condition| {
        let pass = when(allow("iam:PassRole", on), condition);
        user(name, json!([pass, allow("lambda:CreateFunction lambda:InvokeFunction", "*")]))
    };
    let service = |name: &str| json!({"StringEquals": {"iam:PassedToService": format!("{name}.amazonaws.com")}});
    let fenced = json!({"StringEquals": {"iam:PermissionsBoundary": iam("policy/fence")}});
    let delegate =
        json!([when(allow("iam:CreateRole iam:PutRolePolicy iam:AttachRolePolicy", &iam("role/app-*")), fenced)]);
    let harmless = json!({"ArnEquals": {"iam:PolicyARN": "arn:aws:iam::aws:policy/ViewOnlyAccess"}});
    let own = |name: &str| json!([allow("iam:PutUserPolicy", &iam(&format!("user/{name}")))]);
    let records = [
        with(role("reader", "lambda", reads("pii")), "Tags", json!([{"Key": "team", "Value": "red"}])),
        passing("to-lambda", "*", service("lambda")),
        passing("to-ec2", "*", service("ec2")),
        passing("other-role", &iam("role/app-*"), service("lambda")),
        passing("red-roles", "*", json!({"StringEquals": {"aws:ResourceTag/team": "red"}})),
        passing("blue-roles", "*", json!({"StringEquals": {"aws:ResourceTag/team": "blue"}})),
        passing("with-mfa", "*", json!({"Bool": {"aws:MultiFactorAuthPresent": "true"}})),
        user("delegate", delegate),
        user("viewer", json!([when(allow("iam:AttachUserPolicy", &iam("user/viewer")), harmless)])),
        user("own-keys", json!([allow("iam:CreateAccessKey", &iam("user/${aws:username}"))])),
        bounded(user("fenced", own("fenced")), "fence"),
        bounded(user("loosely-fenced", own("loosely-fenced")), "loose"),
        policy("fence", json!([allow("iam:PutUserPolicy sqs:*", "*")])),
        policy("loose", json!([allow("iam:*", "*")])),
    ];
    world.import(&account(records).files()).await;
    let expected = [sure(&["loosely-fenced", "reader", "red-roles", "to-lambda"]), vec!["with-mfa conditional".into()]];
    assert_eq!(world.object_readers("pii").await[0], expected.concat());
    assert!(
        world.get("/entities/fenced/reach").await["not_evaluated"].to_string().contains("own policies or boundary")
    );
}

async fn writing_the_policies_of_a_role_that_it_can_assume_makes_an_administrator(world: World) {
    let trust = document(&json!([to(&iam("user/trusted"), json!({"Effect": "Allow", "Action": "sts:AssumeRole"}))]));
    let writes = json!([allow("iam:PutRolePolicy", &iam("role/idle"))]);
    let idle = with(role("idle", "ec2", json!([])), "AssumeRolePolicyDocument", trust);
    world.import(&account([idle, user("trusted", writes.clone()), user("stranger", writes)]).files()).await;
    assert_eq!(world.object_readers("any").await, [sure(&["trusted"]), Vec::new()]);
}

async fn an_administrator_goes_on_only_to_what_its_account_lacks(world: World) {
    let assume = || json!({"Effect": "Allow", "Action": "sts:AssumeRole"});
    let trusting = |name, whom: &str| Role { trust: json!([to(whom, assume())]), ..Role::new(PROD, name, reads(name)) };
    let courier = Role::new(DEV, "courier", json!([statement("Allow", "sts:AssumeRole", &iam("role/by-name"))]));
    let keeper = Role::new(DEV, "keeper", json!([statement("Allow", "s3:*", "arn:aws:s3:::locked/*")]));
    let others = json!({"ArnNotEquals": {"aws:PrincipalArn": keeper.arn()}});
    let mut lock = when(to("*", statement("Deny", "s3:*", "")), others);
    lock["Resource"] = json!(["arn:aws:s3:::locked", "arn:aws:s3:::locked/*"]);
    let roles = [
        Role::new(DEV, "climber", json!([statement("Allow", "iam:PutRolePolicy", "arn:aws:iam::*:role/climber")])),
        Role::new(DEV, "boss", json!([statement("Allow", "*", "*")])),
        Role::new(DEV, "ordinary", reads("ordinary")),
        Role::new(MANAGEMENT, "idle", json!([])),
        trusting("by-account", DEV),
        trusting("by-name", &courier.arn()),
        trusting("unrelated", MANAGEMENT),
        courier,
        keeper,
    ];
    world.import(&Company::new(roles).resource(DEV, "arn:aws:s3:::locked", json!([lock])).files()).await;

    assert_eq!(world.object_readers("by-account").await[0], sure(&["boss", "by-account", "climber"]));
    assert_eq!(world.object_readers("by-name").await[0], sure(&["boss", "by-name", "climber", "courier"]));
    assert_eq!(world.object_readers("unrelated").await[0], sure(&["unrelated"]));
    let locked = [("resource", "arn:aws:s3:::locked/k"), ("action", "s3:GetObject")];
    assert_eq!(world.who(&locked).await, sure(&["boss", "climber", "keeper"]));
    let steps = ["courier", "keeper"].map(|role| format!("aws-role-trust {role} configured"));
    assert_eq!(world.escalations("boss").await, steps);
}

async fn an_administrator_goes_on_into_another_system(world: World) {
    let functions = json!({"Functions": [function("sync", "idle"), function("other", "idle")]});
    let records = [user("boss", json!([allow("*", "*")])), role("idle", "lambda", reads("own"))];
    world.import(&account(records).file(&format!("{PROD}/{REGION}/f.json"), functions).files()).await;
    assert_eq!(world.escalations("boss").await, [""; 0]);

    let sync = &format!("arn:aws:lambda:{REGION}:{PROD}:function:sync");
    let crm = Graph::of("crm").system("aws_iam").reference("workload", sync).system("crm").node("identity", "login");
    world.send(&crm.edge(sync, "AUTHENTICATES_AS", "login").grant("login", "customers")).await;
    assert_eq!(world.escalations("boss").await, ["aws-lambda-code sync configured"]);
    assert_eq!(world.who(&[("resource", "customers")]).await, sure(&["boss", "login", "sync"]));
}

async fn a_stack_takes_a_role_that_is_passed_to_it(world: World) {
    let id = format!("arn:aws:cloudformation:{REGION}:{PROD}:stack/web/1");
    let stacks = json!({"Stacks": [{"StackId": id, "StackName": "web"}]});
    let records = [
        role("reader", "cloudformation", reads("pii")),
        user("passes", json!([allow("iam:PassRole cloudformation:UpdateStack", "*")])),
        user("updates", json!([allow("cloudformation:UpdateStack", "*")])),
    ];
    world.import(&account(records).file(&format!("{PROD}/{REGION}/stacks.json"), stacks).files()).await;
    assert_eq!(world.escalations("passes").await, ["aws-pass-to-existing-stack reader conditional"]);
    assert_eq!(world.items(&route("/entities/updates/reach", &[])).await.len(), 1);
}
