//! Which patterns and scopes cover a resource.

use itertools::Itertools;
use selvage_domain::Entity;
use selvage_path_materializer::{InvalidTarget, Target};
use serde_json::json;

use crate::sketch::{entity, name};

const A: &str = "111122223333";
const B: &str = "444455556666";
const GROUPS: &str = "/providers/microsoft.management/managementgroups";

/// Only what the index would give is looked at. A `?` marks a conditional cover.
fn covering(target: &Target, resources: &[Entity]) -> String {
    let keys = target.index_keys();
    let filed = resources.iter().filter(|it| Target::index_key(it).is_some_and(|key| keys.contains(&key)));
    let covers = target.covers(&filed.cloned().collect_vec());
    covers.iter().map(|cover| name(cover.resource_id) + cover.condition.as_ref().map_or("", |_| "?")).join(" ")
}

fn aws() -> Vec<Entity> {
    let pattern = |name, arn: &str, account| entity(name, json!({"arn": arn, "account_id": account}));
    vec![
        pattern("d-all-a", "*", A),
        pattern("d-logs-b", "arn:aws:s3:::logs-*", B),
        pattern("d-exact", "arn:aws:s3:::logs-1", B),
        pattern("d-queues", &format!("arn:aws:sqs:*:{B}:*"), A),
    ]
}

#[test]
fn a_wildcard_covers_only_its_own_account_unless_it_names_another() {
    let of = |arn: &str, account| covering(&Target::parse(arn, account).unwrap(), &aws());
    assert_eq!(of("arn:aws:s3:::logs-1", Some(B)), "d-logs-b d-exact");
    assert_eq!(of("arn:aws:s3:::logs-2", Some(A)), "d-all-a");
    assert_eq!(of("arn:aws:s3:::logs-2", None), "d-all-a? d-logs-b?");
    assert_eq!(of(&format!("arn:aws:sqs:eu-west-1:{B}:jobs"), None), "d-queues");
}

#[test]
fn the_one_account_that_names_a_bucket_is_taken_to_own_it() {
    let assumed = |arn| Target::parse(arn, None).unwrap().assume_account(&aws()).map(str::to_owned);
    assert_eq!([assumed("arn:aws:s3:::logs-1"), assumed("arn:aws:s3:::logs-2")], [Some(B.to_owned()), None]);
}

#[test]
fn an_account_that_contradicts_the_arn_is_refused() {
    let queue = format!("arn:aws:sqs:eu-west-1:{B}:jobs");
    assert_eq!(Target::parse(&queue, Some(A)), Err(InvalidTarget::OtherAccount(B.to_owned())));
    assert_eq!(Target::parse(&queue, Some("prod")), Err(InvalidTarget::Account));
}

#[test]
fn a_scope_covers_what_lies_below_it_and_a_management_group_only_surely_when_the_hierarchy_is_known() {
    let scopes = [
        entity("d-root", json!({"arm_id": "/", "tenant_id": "t"})),
        entity("d-foreign", json!({"arm_id": "/", "tenant_id": "u"})),
        entity("d-prod", json!({"arm_id": format!("{GROUPS}/prod"), "parent_scope": "/"})),
        entity("d-test", json!({"arm_id": format!("{GROUPS}/test")})),
        entity(
            "d-s1",
            json!({"arm_id": "/subscriptions/1", "tenant_id": "t", "parent_scope": format!("{GROUPS}/prod")}),
        ),
        entity("d-s12", json!({"arm_id": "/subscriptions/12", "tenant_id": "t"})),
    ];
    let of = |scope| covering(&Target::parse(scope, None).unwrap(), &scopes);
    assert_eq!(of("/Subscriptions/1/resourceGroups/App/"), "d-root d-prod d-s1");
    assert_eq!(of("/subscriptions/12/resourcegroups/app"), "d-root d-prod? d-test? d-s12");
}

#[test]
fn an_action_fits_only_the_resources_of_its_service() {
    let fitting = |resource: &str, actions: &[&str]| {
        let target = Target::parse(resource, None).unwrap();
        actions.iter().filter(|action| target.fits(action)).join(" ")
    };
    let aws = ["*", "s3:Get*", "iam:PassRole", "sts:AssumeRole", "sts:GetCallerIdentity"];
    assert_eq!(fitting("arn:aws:s3:::data", &aws), "* s3:Get*");
    assert_eq!(fitting(&format!("arn:aws:iam::{A}:role/x"), &aws), "* iam:PassRole sts:AssumeRole");
    let azure = ["*/read", "Microsoft.KeyVault/vaults/write", "Microsoft.Compute/disks/write"];
    let vault = "/subscriptions/1/resourceGroups/g/providers/Microsoft.KeyVault/vaults/v";
    assert_eq!(fitting(vault, &azure), "*/read Microsoft.KeyVault/vaults/write");
    assert_eq!(fitting("/subscriptions/1", &azure), azure.join(" "));
}

#[test]
fn a_servicenow_table_is_covered_only_by_all_the_tables_of_its_own_instance() {
    let resource = |name, subtype, instance| entity(name, json!({"subtype": subtype, "instance": instance}));
    let resources = [
        resource("d-incident", "table", "acme"),
        resource("d-problem", "table", "acme"),
        resource("d-all", "all_tables", "acme"),
        resource("d-all-dev", "all_tables", "acmedev"),
    ];
    assert_eq!(covering(&Target::of(&resources[0]).unwrap(), &resources), "d-all");
}
