//! From Okta into AWS.

use selvage_connectors::Input;
use serde_json::json;

use super::org::{Org, id};
use crate::harness::World;

on_both_stores!(
    an_assignment_leads_to_its_role_if_that_trusts_the_application,
    groups_are_mapped_to_roles_and_users_provisioned
);

const ACCOUNT: &str = "arn:aws:iam::111111111111";

fn roles() -> Input {
    let role = |(name, provider): (&str, &str)| {
        let principal = json!({"Federated": format!("{ACCOUNT}:saml-provider/{provider}")});
        let trust =
            json!({"Statement": {"Effect": "Allow", "Action": "sts:AssumeRoleWithSAML", "Principal": principal}});
        json!({"RoleName": name, "Arn": format!("{ACCOUNT}:role/sso/{name}"), "AssumeRolePolicyDocument": trust})
    };
    let roles = [("Deploy", "Okta"), ("Audit", "Okta"), ("Spare", "Okta"), ("Foreign", "Other")].map(role);
    Input::new("roles.json", json!({ "Roles": roles }).to_string())
}

fn people() -> Org {
    Org::default().user("ann", "ACTIVE", &["groupa"]).user("bob", "ACTIVE", &["groupb"])
}

impl World {
    async fn people_who_become(&self, role: &str) -> Vec<String> {
        let mut found = self.who(&[("resource", role)]).await;
        found.retain(|it| ["ann", "bob", "cy"].iter().any(|name| it.starts_with(name)));
        found
    }
}

async fn an_assignment_leads_to_its_role_if_that_trusts_the_application(world: World) {
    let settings =
        |joins| json!({"app": {"identityProviderArn": format!("{ACCOUNT}:saml-provider/Okta"), "joinAllRoles": joins}});
    let org = people().group("groupa", "OKTA_GROUP", "a").group("groupb", "APP_GROUP", "b").user("cy", "ACTIVE", &[]);
    let org = org.assign("aws", "groupa", 0, &["Deploy", "Foreign"]).assign("aws", "groupb", 1, &["Audit"]);
    let org = org.assign("aws", "bob", 0, &["111111111111 -- Deploy"]).admin("cy", "APP_ADMIN", Some(&["aws"]));
    world.import(&[roles()]).await;
    for file in org.app("aws", "amazon_aws", settings(false)).files() {
        world.import(&[file]).await;
    }
    assert_eq!(world.people_who_become("Deploy").await, ["ann configured", "bob configured", "cy configured"]);
    assert_eq!(world.people_who_become("Audit").await, ["bob conditional", "cy configured"]);
    assert_eq!(world.people_who_become("Spare").await, ["cy configured"]);
    assert_eq!(world.people_who_become("Foreign").await, [""; 0]);
    world.import(&Org::default().app("aws", "amazon_aws", settings(true)).files()).await;
    assert_eq!(world.people_who_become("Audit").await, ["bob configured", "cy configured"]);
    world.replay_every_run().await;
}

async fn groups_are_mapped_to_roles_and_users_provisioned(world: World) {
    let settings = json!({"app": {
        "useGroupMapping": true, "groupFilter": r"^aws#\S+#(?{{role}}[\w\-]+)#(?{{accountid}}\d+)$",
        "roleValuePattern": "arn:aws:iam::${accountid}:saml-provider/Okta,arn:aws:iam::${accountid}:role/${role}",
    }});
    let org = people().group("groupa", "OKTA_GROUP", "aws#prod#Deploy#111111111111").group(
        "groupb",
        "OKTA_GROUP",
        "aws#prod#Audit#111111111111",
    );
    let org = org.app("aws", "amazon_aws", settings).assign("aws", "groupa", 0, &[]);
    let user = json!({"UserId": "u-1", "UserName": "provisioned", "IdentityStoreId": "d-1", "ExternalIds": [{"Id": id("00u", "ann")}]});
    let center = Input::new("center.json", json!({ "Users": [user] }).to_string());
    world.import(&[org.files(), vec![roles(), center]].concat()).await;
    assert_eq!(world.people_who_become("Deploy").await, ["ann configured"]);
    assert_eq!(world.people_who_become("Audit").await, ["bob conditional"]);
    let links = world.items("/correlations?rule_id=identity-center-user-to-okta-user").await;
    assert_eq!(links.len(), 1);
    assert_eq!(world.get("/person?who=ann@acme.example").await["accounts"].as_array().unwrap().len(), 2);
}
