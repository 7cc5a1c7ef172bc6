//! One route through every system: from Okta, by an AWS role, into a cluster, and by Entra to a ServiceNow table.

use anyhow::Result;
use serde_json::{Value, json};

use super::risks::Garden;
use crate::aws::policies::syntax::allow;
use crate::aws::policies::trust;
use crate::company::Company;
use crate::kubernetes::{self, Server};
use crate::okta::{self, Operator};
use crate::{PlantedAgent, PlantedJourney};

const OPERATOR: &str = "oncall001";
const ROLE: &str = "cluster-operator";
const OPERATORS: &str = "operators";
const NAMESPACE: &str = "agents";
const SERVER: &str = "tickets-mcp";
const TABLE: &str = "u_tickets";

pub(super) fn plant(garden: &mut Garden<'_>, company: &Company) -> Result<PlantedJourney> {
    let provider = &format!("arn:aws:iam::{}:saml-provider/Okta", garden.aws.production);
    okta::export(&mut garden.dice, company, &Operator { login: OPERATOR, provider, role: ROLE }, garden.out)?;
    let issuer = &format!("https://oidc.eks.us-east-1.amazonaws.com/id/{}", garden.dice.upper(32));
    on_aws(garden, provider, issuer)?;
    let client_id = &garden.dice.uuid();
    let server = Server { namespace: NAMESPACE, name: SERVER, client_id, operators: OPERATORS };
    kubernetes::export(&mut garden.dice, company, &server, garden.out)?;
    let subject = format!("system:serviceaccount:{NAMESPACE}:{SERVER}");
    garden.tenant().federated(&format!("{SERVER}-app"), client_id, Some((issuer, &subject)))?;
    on_servicenow(garden, client_id)?;
    garden
        .out
        .agents
        .push(PlantedAgent { owners: vec![("platform".to_owned(), None)], ..PlantedAgent::new(SERVER, "Kubernetes") });
    Ok(PlantedJourney {
        email: format!("{OPERATOR}@{}.example", company.name),
        through: [ROLE, OPERATORS, SERVER],
        table: TABLE,
    })
}

fn on_aws(garden: &mut Garden<'_>, provider: &str, issuer: &str) -> Result<()> {
    let (mut account, name) = (garden.production(), kubernetes::NAME);
    let arn = account.arn("eks", &format!("cluster/{name}"));
    let role = account.role(ROLE, trust::saml(provider), vec![allow("eks:DescribeCluster", arn.as_str())])?;
    let cluster = json!({"name": name, "arn": arn, "identity": {"oidc": {"issuer": issuer}}});
    account.add(&format!("eks-describe-cluster/{name}"), json!({ "cluster": cluster }))?;
    let entry = json!({
        "clusterName": name, "principalArn": role, "kubernetesGroups": [OPERATORS], "type": "STANDARD",
        "accessEntryArn": account.arn("eks", &format!("access-entry/{name}/role/{}/{ROLE}/1", account.id)),
    });
    account.add(&format!("eks-describe-access-entry/{name}.{ROLE}"), json!({ "accessEntry": entry }))
}

fn on_servicenow(garden: &mut Garden<'_>, client_id: &str) -> Result<()> {
    let mut insert = |table: &str, mut row: Value| -> Result<Value> {
        let id = garden.dice.hex(32);
        row["sys_id"] = id.as_str().into();
        garden.out.append(&format!("servicenow/{table}"), "result", [row])?;
        Ok(
            json!({"link": format!("https://{}.service-now.com/api/now/table/{table}/{id}", garden.company), "value": id}),
        )
    };
    let user = json!({"user_name": "svc.tickets", "name": "svc.tickets", "identity_type": "machine", "active": "true"});
    let (user, role) = (insert("sys_user", user)?, insert("sys_user_role", json!({"name": "tickets_reader"}))?);
    insert("sys_user_has_role", json!({"user": user, "role": role, "state": "active", "inherited": "false"}))?;
    insert("sys_db_object", json!({"name": TABLE, "super_class": ""}))?;
    let acl = insert(
        "sys_security_acl",
        json!({"name": TABLE, "operation": "read", "type": "record", "active": "true",
            "decision_type": "allow", "applies_to": "", "condition": "", "script": "", "security_attribute": "",
        }),
    )?;
    insert("sys_security_acl_role", json!({"sys_security_acl": acl, "sys_user_role": role}))?;
    let client =
        json!({"name": "Tickets client", "client_id": client_id, "type": "client", "active": "true", "user": user});
    insert("oauth_entity", client).map(drop)
}
