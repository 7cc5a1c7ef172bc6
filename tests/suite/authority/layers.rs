//! Each kind of policy, and what `can`, `who-can` and `reach` say of it.

use serde_json::{Value, json};

use super::asking::{name, route};
use super::company::{Company, DEV, MANAGEMENT, ORGANIZATION, PROD, REGION, ROOT, Role, UNIT, statement, to, when};
use crate::harness::World;

on_both_stores!(
    an_scp_refuses_at_any_level_but_spares_the_management_account_and_service_roles,
    outsiders_are_listed_unless_an_rcp_or_block_public_access_keeps_them_out,
    an_scp_closes_a_hop_and_the_organisation_settles_one,
    read_can_be_sure_while_write_depends,
    reach_leads_with_administration_and_then_sensitive_resources,
    an_answer_of_nothing_says_why,
    not_even_an_administrator_changes_what_aws_looks_after,
    power_over_many_functions_is_followed_only_as_escalation_and_the_answer_says_so,
);

const BUCKET: &str = "arn:aws:s3:::data";
const OBJECT: &str = "arn:aws:s3:::data/k";

fn admin(account: &'static str, name: &str) -> Role {
    Role::new(account, name, json!([statement("Allow", "*", "*")]))
}

fn layer<'a>(decided: &'a Value, name: &str) -> &'a Value {
    decided["layers"].as_array().unwrap().iter().find(|layer| layer["layer"] == name).unwrap()
}

async fn an_scp_refuses_at_any_level_but_spares_the_management_account_and_service_roles(world: World) {
    let roles = [admin(PROD, "app"), admin(PROD, "aws-service-role/x.amazonaws.com/linked"), admin(MANAGEMENT, "boss")];
    let mut deny = statement("Deny", "s3:Delete*", "*");
    deny["Sid"] = json!("Keep");
    let company = Company::new(roles)
        .scp("keep-data", ROOT, json!([deny]))
        .scp(&format!("all-{UNIT}"), UNIT, json!([statement("Allow", "s3:*", "*")]))
        .resource(PROD, BUCKET, json!([to(MANAGEMENT, statement("Allow", "s3:*", "arn:aws:s3:::data/*"))]));
    world.import(&company.files()).await;

    let refused = world.can("app", "s3:DeleteObject", OBJECT).await;
    let scp = layer(&refused, "scp");
    assert_eq!((&refused["decision"], &scp["outcome"]), (&json!("denied"), &json!("denies")));
    assert_eq!(scp["statements"][0]["statement"], "Keep");
    assert_eq!(refused["entities"][scp["statements"][0]["entity_id"].as_str().unwrap()]["display_name"], "keep-data");
    assert_eq!(layer(&world.can("app", "sqs:ListQueues", "*").await, "scp")["outcome"], "no_allow");
    assert_eq!(
        world.who(&[("resource", OBJECT), ("action", "s3:DeleteObject")]).await,
        ["boss configured", "linked configured"]
    );

    let wildcard = world.items("/entities/app/reach").await.pop().unwrap();
    assert_eq!((&wildcard["actions"], &wildcard["not_actions"]), (&json!(["s3:*"]), &json!(["s3:Delete*"])));
    assert_eq!(name(&wildcard, "destination_id"), "* in prod (111111111111)");
    assert_eq!(world.found("admin_access").await, ["boss high", "linked high"]);
}

async fn not_even_an_administrator_changes_what_aws_looks_after(world: World) {
    let idle = |name| Role::new(PROD, name, json!([]));
    let roles = ["aws-reserved/sso.amazonaws.com/people", "aws-service-role/x.amazonaws.com/linked", "plain"].map(idle);
    let [reserved, linked, plain] = roles.each_ref().map(Role::arn);
    world.import(&Company::new(roles.into_iter().chain([admin(PROD, "boss")])).files()).await;

    for (action, resource, decision) in [
        ("iam:PutRolePolicy", reserved.as_str(), "denied"),
        ("iam:PassRole", &reserved, "denied"),
        ("iam:GetRole", &reserved, "allowed"),
        ("iam:UpdateAssumeRolePolicy", &linked, "denied"),
        ("iam:PassRole", &linked, "allowed"),
        ("iam:PutRolePolicy", &plain, "allowed"),
        ("iam:CreatePolicyVersion", "arn:aws:iam::aws:policy/ReadOnlyAccess", "denied"),
    ] {
        assert_eq!(world.can("boss", action, resource).await["decision"], decision, "{action} on {resource}");
        let listed = world.who(&[("resource", resource), ("action", action)]).await;
        assert_eq!(listed.len(), usize::from(decision == "allowed"), "{action} on {resource}");
    }
    let refused = world.can("boss", "iam:PutRolePolicy", &reserved).await;
    assert_eq!(layer(&refused, "resource_policy")["reason"], "only AWS can make, change or pass a reserved role");
    assert_eq!(world.who(&[("resource", &reserved), ("action", "iam:*")]).await, ["boss configured"]);
}

async fn outsiders_are_listed_unless_an_rcp_or_block_public_access_keeps_them_out(world: World) {
    let read = || statement("Allow", "s3:GetObject", "arn:aws:s3:::data/*");
    let by_service = json!({"Effect": "Allow", "Action": "s3:GetObject", "Resource": "*", "Principal": {"Service": "logs.amazonaws.com"}});
    let roles = [Role::new(PROD, "idle", json!([])), admin(DEV, "far")];
    let open =
        Company::new(roles).resource(PROD, BUCKET, json!([to("*", read()), to("999999999999", read()), by_service]));
    let who = async |company: Company| {
        let world = world.neighbour().await;
        world.import(&company.files()).await;
        world.who(&[("resource", BUCKET)]).await.join(", ").replace(" configured", "")
    };
    assert_eq!(who(open.clone()).await, "account 999999999999, anyone, far, idle, logs.amazonaws.com");

    let strangers = json!({"StringNotEqualsIfExists": {"aws:PrincipalOrgID": ORGANIZATION}, "BoolIfExists": {"aws:PrincipalIsAWSService": "false"}});
    let perimeter = json!([when(to("*", statement("Deny", "s3:*", "*")), strangers)]);
    assert_eq!(who(open.clone().rcp("perimeter", ROOT, perimeter)).await, "far, idle, logs.amazonaws.com");

    let block = json!({"PublicAccessBlockConfiguration": {"RestrictPublicBuckets": true}});
    let blocked = open.file(&format!("{PROD}/{REGION}/s3api-get-public-access-block/data.json"), block);
    assert_eq!(who(blocked).await, "idle, logs.amazonaws.com");
}

async fn an_scp_closes_a_hop_and_the_organisation_settles_one(world: World) {
    let members = json!({"StringEquals": {"aws:PrincipalOrgID": ORGANIZATION}});
    let trust =
        json!([when(json!({"Effect": "Allow", "Action": "sts:AssumeRole", "Principal": {"AWS": "*"}}), members)]);
    let target =
        Role { trust, ..Role::new(PROD, "reader", json!([statement("Allow", "s3:GetObject", "arn:aws:s3:::data/*")])) };
    let company = Company::new([target, Role::new(DEV, "ci", json!([statement("Allow", "sts:AssumeRole", "*")]))]);
    let callers = async || {
        world.who(&[("resource", OBJECT)]).await.into_iter().filter(|it| it.starts_with("ci ")).collect::<Vec<_>>()
    };
    let is_exported = async || {
        let graph = world.get("/export?subject=graph&format=csv").await;
        graph.as_str().unwrap().lines().any(|line| line.contains(",ci,TRUSTED_BY,"))
    };

    world.import(&company.files()).await;
    assert_eq!((callers().await, is_exported().await), (vec!["ci configured".to_owned()], true));
    let direct = world.can("ci", "s3:GetObject", OBJECT).await;
    assert_eq!(
        (&direct["decision"], name(&direct["otherwise"], "identity_id")),
        (&json!("denied"), "reader".to_owned())
    );

    world.import(&company.scp("stay", DEV, json!([statement("Deny", "sts:AssumeRole", "*")])).files()).await;
    assert_eq!((callers().await, is_exported().await), (Vec::new(), false));
}

async fn read_can_be_sure_while_write_depends(world: World) {
    let from_outside = json!({"NotIpAddress": {"aws:SourceIp": "203.0.113.0/24"}});
    let over_http = json!({"Bool": {"aws:SecureTransport": "false"}});
    let policy = json!([
        when(to("*", statement("Deny", "s3:PutObject", "arn:aws:s3:::data/*")), from_outside),
        when(to("*", statement("Deny", "s3:*", "arn:aws:s3:::data/*")), over_http),
    ]);
    let allow =
        json!([{"Effect": "Allow", "Action": ["s3:GetObject", "s3:PutObject"], "Resource": "arn:aws:s3:::data/*"}]);
    world.import(&Company::new([Role::new(PROD, "app", allow)]).resource(PROD, BUCKET, policy).files()).await;

    let item = world.items(&route("/who-can", &[("resource", BUCKET)])).await.remove(0);
    assert_eq!((&item["levels"], &item["sure_levels"]), (&json!(["read", "write"]), &json!(["read"])));
    assert_eq!(item["sure_actions"]["actions"], json!(["s3:GetObject"]));
    let condition = "a Deny in the resource's policy applies depending on NotIpAddress aws:SourceIp 203.0.113.0/24";
    assert_eq!(item["conditional_actions"], json!([{"actions": ["s3:PutObject"], "condition": condition}]));
    assert_eq!(world.who(&[("resource", BUCKET), ("level", "write")]).await, ["app conditional"]);
    assert_eq!(world.who(&[("resource", BUCKET), ("level", "manage")]).await.len(), 0);

    for (context, expected) in
        [("", "conditional"), ("aws:SourceIp=203.0.113.7", "allowed"), ("aws:SourceIp=198.51.100.1", "denied")]
    {
        let query = [("who", "app"), ("action", "s3:PutObject"), ("resource", OBJECT), ("context", context)];
        assert_eq!(world.get(&route("/can", &query)).await["decision"], expected, "{context}");
    }
}

async fn reach_leads_with_administration_and_then_sensitive_resources(world: World) {
    let key = format!("arn:aws:kms:{REGION}:{PROD}:key/11111111-1111-4111-8111-111111111111");
    let tags = json!([{"ResourceARN": "arn:aws:s3:::secret", "Tags": [{"Key": "sensitivity", "Value": "restricted"}]}]);
    let company = Company::new([admin(PROD, "app")])
        .resource(PROD, BUCKET, json!([]))
        .resource(DEV, "arn:aws:s3:::elsewhere", json!([]))
        .resource(PROD, &key, json!([to("arn:aws:iam::111111111111:role/other", statement("Allow", "kms:*", "*"))]))
        .file(&format!("{PROD}/{REGION}/tags.json"), json!({ "ResourceTagMappingList": tags }));
    world.import(&company.files()).await;

    let items = world.items("/entities/app/reach?limit=1").await;
    let rows = items
        .iter()
        .map(|it| format!("{} {} {}", name(it, "destination_id"), it["destination_kind"], it["sensitivity"]));
    let expected = [
        "* in prod (111111111111) wildcard null",
        "arn:aws:s3:::secret named restricted",
        "arn:aws:s3:::data named null",
    ];
    assert_eq!(rows.map(|row| row.replace('"', "")).collect::<Vec<_>>(), expected);
    assert_eq!(items[0]["limits"][0]["parts"], json!([key]));
}

async fn an_answer_of_nothing_says_why(world: World) {
    world
        .import(&Company::new([Role::new(PROD, "app", json!([statement("Allow", "s3:GetObject", "*")]))]).files())
        .await;
    let gaps = async |more: (&str, &str)| {
        let answer = world.get(&route("/who-can", &[("resource", OBJECT), ("account", PROD), more])).await;
        assert_eq!(answer["total"], 0);
        answer["not_evaluated"][0].as_str().unwrap().to_owned()
    };
    assert_eq!(gaps(("action", "GetObject")).await, "`GetObject` has no service prefix. Did you mean `s3:GetObject`?");
    assert!(gaps(("action", "s3:GetObjcet")).await.ends_with("Did you mean `s3:GetObject`?"));
    assert!(gaps(("as_of", "2001-01-01T00:00:00Z")).await.starts_with("There is no data"));
    let early = world.call("GET", "/entities/app/reach?as_of=2001-01-01T00:00:00Z", ()).await;
    assert!(early.body.to_string().contains("there is no data"), "{}", early.body);
}

async fn power_over_many_functions_is_followed_only_as_escalation_and_the_answer_says_so(world: World) {
    let role = |name, action, resource| Role::new(PROD, name, json!([statement("Allow", action, resource)]));
    let reader = role("reader", "s3:GetObject", OBJECT);
    let functions = |count| {
        let function = |number| {
            let arn = format!("arn:aws:lambda:{REGION}:{PROD}:function:f{number}");
            let runs_as = if number == 0 { reader.arn() } else { role("idle", "", "").arn() };
            json!({"FunctionName": format!("f{number}"), "FunctionArn": arn, "Role": runs_as})
        };
        json!({"Functions": Vec::from_iter((0..count).map(function))})
    };
    let some = format!("arn:aws:lambda:*:{PROD}:function:f0*");
    // A narrower wildcard beside the one that sweeps leads only to what it names, which is not `f0`.
    let others = statement("Allow", "lambda:InvokeFunction", &format!("arn:aws:lambda:*:{PROD}:function:f1*"));
    let owns_all = Role::new(PROD, "owns-all", json!([statement("Allow", "lambda:*", "*"), others]));
    let callers = [role("calls", "lambda:Invoke*", "*"), owns_all, role("owns-some", "lambda:*", &some)];
    let company = Company::new(callers.into_iter().chain([reader.clone()]));
    let says_so =
        async |path: String| world.get(&path).await["not_evaluated"].to_string().contains("only as escalation");
    let asked = [("resource", OBJECT), ("account", PROD), ("no_escalation", "true")];

    for (count, expected) in [(25, &["calls", "f0", "owns-all", "owns-some"][..]), (26, &["calls", "f0", "owns-some"])]
    {
        world.import(&company.clone().file(&format!("{PROD}/{REGION}/functions.json"), functions(count)).files()).await;
        let expected = expected.iter().chain(&["reader"]).map(|name| format!("{name} configured"));
        assert_eq!(world.who(&asked).await, Vec::from_iter(expected));
        assert!(world.who(&asked[..2]).await.contains(&"owns-all configured".to_owned()));
        assert_eq!(says_so(route("/who-can", &asked)).await, count > 25);
        assert_eq!(says_so("/entities/owns-all/reach".to_owned()).await, count > 25);
    }
}
