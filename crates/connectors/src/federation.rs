//! Workloads outside any scanned system that sign in with an OIDC token, such as GitHub Actions workflows.

use selvage_connector_kit::{Record, ids};
use selvage_domain::EdgeType;

use crate::import::Draft;

/// Issuers whose subjects are entities that we scan. The correlation rules link those.
const SCANNED_ISSUERS: [&str; 7] = [
    "sts.windows.net",
    "login.microsoftonline.com",
    "login.microsoftonline.us",
    "login.partner.microsoftonline.cn",
    "login.chinacloudapi.cn",
    "sts.chinacloudapi.cn",
    "tokens.sts.global.api.aws",
];

/// Claims the subject as a workload that can sign in as `target`.
pub(crate) fn admit(draft: &mut Draft, issuer: &str, subject: &str, target: &Record, condition: Option<&str>) {
    let issuer = issuer.trim_start_matches("https://").trim_end_matches('/').to_lowercase();
    let host = issuer.split('/').next().unwrap_or_default();
    if subject.trim().is_empty() || is_scanned(host) {
        return;
    }
    let subtype = match subject {
        _ if host == "token.actions.githubusercontent.com" => "github_actions",
        _ if subject.starts_with("system:serviceaccount:") => "kubernetes_service_account",
        _ => "oidc_subject",
    };
    let workload = ids::oidc_subject(&issuer, subject);
    let node = draft.scan.claim(&workload).name(subject).set("subtype", subtype);
    node.set("issuer", format!("https://{issuer}")).set("subject", subject);
    draft.scan.edge_if(&workload, EdgeType::AUTHENTICATES_TO, target, condition);
    draft.take("OIDC subjects");
}

/// `issuer` has no scheme.
pub(crate) fn is_scanned(issuer: &str) -> bool {
    let host = issuer.split('/').next().unwrap_or_default().to_lowercase();
    let is_under = |domain: &&str| host.strip_suffix(domain).is_some_and(|rest| rest.is_empty() || rest.ends_with('.'));
    SCANNED_ISSUERS.iter().any(is_under)
}
