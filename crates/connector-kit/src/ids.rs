//! The source ids of the built-in connectors. Use them to point at, or add to, what those connectors report.
//!
//! Each folds the letter case that its system ignores.

use selvage_aws_policy::Arn;
use selvage_domain::EntityType::{Connection, Credential, Identity, Resource, Workload};

use crate::{EntityType, Record};

/// An IAM role, user or group, from its ARN or that of one of its sessions. `None` for any other text.
pub fn aws_principal(arn: &str) -> Option<Record> {
    Some(Record::new(Identity, "aws_iam", arn.parse::<Arn>().ok()?.principal_key()?))
}

/// An ARN or pattern as the policies of one account name it. `*` in one account is not `*` in another.
pub fn aws_resource(account_id: &str, pattern: &str) -> Record {
    Record::new(Resource, "aws_iam", format!("{account_id}/{pattern}"))
}

/// A Lambda function, from its ARN with or without a version or alias. `None` for any other text.
pub fn aws_lambda_function(arn: &str) -> Option<Record> {
    let mut arn = arn.parse::<Arn>().ok().filter(|arn| arn.service == "lambda")?;
    arn.resource = format!("function:{}", arn.resource.strip_prefix("function:")?.split(':').next()?);
    Some(Record::new(Workload, "aws_iam", arn.to_string()))
}

/// A service principal, managed identity, user or group, by its object id.
pub fn entra_principal(object_id: &str) -> Record {
    Record::new(Identity, "entra_id", object_id.to_lowercase())
}

/// An application registration, by its application (client) id.
pub fn entra_application(app_id: &str) -> Record {
    Record::new(Credential, "entra_id", format!("applications/{}", app_id.to_lowercase()))
}

/// A management group, subscription, resource group or resource, by its ARM id.
pub fn azure_scope(arm_id: &str) -> Record {
    Record::new(Resource, "azure", format!("/{}", arm_id.trim_matches('/').to_lowercase()))
}

/// A connection of a Foundry project, or of its account when `project` is `None`.
pub fn foundry_connection(account: &str, project: Option<&str>, name: &str) -> Record {
    let owner = project.map_or_else(|| account.to_owned(), |project| format!("{account}/{project}"));
    Record::new(Connection, "azure_foundry", format!("{owner}/connections/{name}").to_lowercase())
}

/// Whoever can get a token with this issuer and subject, such as a GitHub Actions workflow or a Kubernetes service
/// account. A subject keeps its case.
pub fn oidc_subject(issuer: &str, subject: &str) -> Record {
    let issuer = issuer.trim_start_matches("https://").trim_end_matches('/').to_lowercase();
    Record::new(Workload, "oidc", format!("{issuer}/{subject}"))
}

/// A row of a ServiceNow table. `instance` is the `acme` of `acme.service-now.com`, or else the whole host name.
pub fn servicenow_row(entity_type: EntityType, instance: &str, table: &str, sys_id: &str) -> Record {
    Record::new(entity_type, "servicenow", format!("{instance}/{table}/{sys_id}").to_lowercase())
}

/// A ServiceNow table, as the thing that an ACL protects.
pub fn servicenow_table(instance: &str, table: &str) -> Record {
    servicenow_row(Resource, instance, "tables", table)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_spelling_of_an_object_gives_one_record() {
        let role = aws_principal("arn:aws:iam::111122223333:role/team/Deploy").unwrap();
        assert_eq!(aws_principal("arn:aws:sts::111122223333:assumed-role/deploy/ci"), Some(role));
        let function = "arn:aws:lambda:eu-west-1:111122223333:function:export";
        assert_eq!(aws_lambda_function(&format!("{function}:live")).unwrap().source_id(), function);
        assert_eq!(
            azure_scope("/subscriptions/AB/resourceGroups/X/"),
            azure_scope("/subscriptions/ab/resourcegroups/x")
        );
        assert_eq!(oidc_subject("https://issuer.example/", "a"), oidc_subject("issuer.example", "a"));
        assert_ne!(oidc_subject("issuer.example", "a"), oidc_subject("issuer.example", "A"));
    }
}
