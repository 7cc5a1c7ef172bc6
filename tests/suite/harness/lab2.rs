//! The Lab 2 estate: five connectors, three clouds, ten paths.

use serde_json::Value;

pub(crate) const ROLE: &str = "aws-iam-role-111122223333-mcp-server";
pub(crate) const SERVICE_PRINCIPAL: &str = "entra-sp-8a41d7e0-3b52-4f69-a1c8-6d2e90b7f315";
pub(crate) const OAUTH_CLIENT: &str = "sn-oauth-servicenow-openai-client";

pub(crate) fn scans() -> Vec<Value> {
    [
        include_str!("../../../fixtures/lab2/aws-nimbus-workloads.json"),
        include_str!("../../../fixtures/lab2/aws-nimbus-data.json"),
        include_str!("../../../fixtures/lab2/entra-nimbus.json"),
        include_str!("../../../fixtures/lab2/foundry-nimbus.json"),
        include_str!("../../../fixtures/lab2/servicenow-nimbus.json"),
    ]
    .map(|text| serde_json::from_str(text).unwrap())
    .into()
}

/// Each route by source id, with its assurance, sorted.
pub(crate) fn expected_paths() -> Vec<(String, &'static str)> {
    let to_hr = format!("mcp-server > {ROLE} > {SERVICE_PRINCIPAL} > {OAUTH_CLIENT} > sn-table-hr-profile");
    let to_cache = format!("mcp-server > {ROLE} > s3-mcp-cache");
    let to_pii = "aws-iam-role-111122223333-hr-agent > aws-iam-role-444455556666-pii-reader > s3-customer-pii";
    let to_incident = "foundry-incident-connection > logic-app-create-incident > sn-user-logicapp > sn-table-incident";
    vec![
        (format!("bedrock-hr-agent > {to_pii}"), "conditional"),
        (format!("bedrock-hr-agent > lambda-hr-actions > {to_hr}"), "inferred"),
        (format!("bedrock-hr-agent > lambda-hr-actions > {to_cache}"), "configured"),
        (format!("foundry-helpdesk-agent > {to_incident}"), "conditional"),
        (format!("foundry-summary-agent > {SERVICE_PRINCIPAL} > {ROLE} > s3-mcp-cache"), "configured"),
        (format!("foundry-summary-agent > {SERVICE_PRINCIPAL} > {OAUTH_CLIENT} > sn-table-hr-profile"), "configured"),
        (format!("lambda-hr-actions > {to_hr}"), "inferred"),
        (format!("lambda-hr-actions > {to_cache}"), "configured"),
        (to_hr, "inferred"),
        (to_cache, "configured"),
    ]
}
