//! EKS clusters as AWS lists them: their issuers, who may sign in, and the roles of their pods.
//!
//! Each is named `NAME.REGION.ACCOUNT`, so that two of one name never meet. The evaluator finds its own export.

use selvage_domain::EdgeType;
use selvage_domain::EntityType::Credential;
use serde::Deserialize;
use serde_json::Value;

use super::{Workload, described, records, workload};
use crate::aws::PrincipalArn;
use crate::aws::folder::{account_of, region_of};
use crate::aws::tags::Tags;
use crate::import::{Draft, Format, ImportError, Listing};
use crate::kubernetes::Cluster;

const ENTRIES: &str = "accessentries";

pub(crate) static EKS_CLUSTERS: Format = described("eks-clusters", "aws eks describe-cluster", read_clusters);
pub(crate) static ACCESS_ENTRIES: Format =
    described("eks-access-entries", "aws eks describe-access-entry", read_entries);
pub(crate) static ACCESS_POLICIES: Format =
    described("eks-access-policies", "aws eks list-associated-access-policies", read_policies);
pub(crate) static POD_IDENTITIES: Format =
    described("eks-pod-identities", "aws eks describe-pod-identity-association", read_associations);

#[derive(Deserialize)]
struct Description {
    arn: String,
    name: String,
    #[serde(default)]
    identity: Value,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Entry {
    cluster_name: String,
    principal_arn: PrincipalArn,
    #[serde(default)]
    access_entry_arn: String,
    username: Option<String>,
    #[serde(default)]
    kubernetes_groups: Vec<String>,
    #[serde(default)]
    associated_access_policies: Vec<Policy>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Policy {
    policy_arn: String,
    access_scope: Scope,
}

#[derive(Deserialize)]
struct Scope {
    r#type: String,
    #[serde(default)]
    namespaces: Vec<String>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Association {
    association_arn: String,
    cluster_name: String,
    namespace: String,
    service_account: String,
    role_arn: PrincipalArn,
    target_role_arn: Option<String>,
    tags: Option<Tags>,
}

fn read_clusters(listing: &Listing<'_>, draft: &mut Draft) -> Result<(), ImportError> {
    for Description { arn, name, identity } in records(listing, draft)? {
        in_cluster(listing, draft, (&name, &arn), |cluster, draft| {
            identity["oidc"]["issuer"].as_str().into_iter().for_each(|issuer| cluster.issue(draft, issuer));
        });
        draft.take("EKS clusters");
    }
    Ok(())
}

fn read_entries(listing: &Listing<'_>, draft: &mut Draft) -> Result<(), ImportError> {
    for entry in records::<Entry>(listing, draft)? {
        in_cluster(listing, draft, (&entry.cluster_name, &entry.access_entry_arn), |cluster, draft| {
            let mapping = cluster.mapping(draft, ENTRIES, &entry.principal_arn.record);
            cluster.map(draft, &mapping, entry.username.as_deref(), &entry.kubernetes_groups);
        });
        draft.take("EKS access entries");
    }
    Ok(())
}

fn read_policies(listing: &Listing<'_>, draft: &mut Draft) -> Result<(), ImportError> {
    for entry in records::<Entry>(listing, draft)? {
        in_cluster(listing, draft, (&entry.cluster_name, ""), |cluster, draft| {
            let mapping = cluster.mapping(draft, ENTRIES, &entry.principal_arn.record);
            for Policy { policy_arn, access_scope } in &entry.associated_access_policies {
                let role = format!("eks:{}", policy_arn.rsplit('/').next().unwrap_or_default());
                let whole = (access_scope.r#type == "cluster").then_some("");
                for namespace in access_scope.namespaces.iter().map(String::as_str).chain(whole) {
                    cluster.bind_built_in(draft, &mapping, &role, namespace);
                }
                draft.take("EKS access policies");
            }
        });
    }
    Ok(())
}

fn read_associations(listing: &Listing<'_>, draft: &mut Draft) -> Result<(), ImportError> {
    for row in records::<Association>(listing, draft)? {
        let (arn, name) =
            (&row.association_arn, &format!("{}/{}/{}", row.cluster_name, row.namespace, row.service_account));
        in_cluster(listing, draft, (&row.cluster_name, arn), |cluster, draft| {
            let kind = (Credential, "pod_identity", "podidentities");
            let credential = cluster.object(draft, kind, &row.namespace, &row.service_account);
            draft.scan.claim(&credential).name(format!("Pod Identity of {name}"));
            draft.scan.edge(&credential, EdgeType::AUTHENTICATES_AS, &row.role_arn.record);
        });
        let runs_as = Some(&row.role_arn.record);
        let pods = Workload { record: workload(arn), arn, name, subtype: "eks_pod_identity", runs_as, tags: row.tags };
        let node = pods.claim(draft).set("cluster", row.cluster_name).set("namespace", row.namespace);
        node.set("service_account", row.service_account).set("target_role_arn", row.target_role_arn);
        draft.take("EKS Pod Identity associations");
    }
    Ok(())
}

/// A reply with no ARN is from its listing's account and region.
fn in_cluster(
    listing: &Listing<'_>,
    draft: &mut Draft,
    (name, arn): (&str, &str),
    read: impl FnOnce(Cluster<'_>, &mut Draft),
) {
    let (region, account) = (arn.split(':').nth(3).or(region_of(listing)), arn.split(':').nth(4));
    let (name, account) = (name.to_lowercase(), account.unwrap_or(account_of(listing)));
    let full_name = format!("{name}.{}.{account}", region.unwrap_or_default());
    let cluster = Cluster::claim(draft, &full_name);
    draft.scan.claim(&cluster.whole()).name(format!("cluster {name} in {account}")).set("eks_name", name);
    read(cluster, draft);
}
