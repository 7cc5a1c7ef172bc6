//! What callers of the generator rely on.

use std::collections::BTreeSet;

use anyhow::Result;
use selvage_estate::{Estate, ManagedPolicies, Options, generate};
use serde_json::Value;

fn small(seed: u64) -> Options {
    Options { roles: 50, ..Options::new(seed, 4) }
}

fn estate(options: Options) -> Result<Estate> {
    generate(&options, &ManagedPolicies::stand_ins())
}

fn replies(estate: &Estate, part: &str) -> Result<Vec<Value>> {
    estate.files().filter(|(path, _)| path.contains(part)).map(|(_, text)| Ok(serde_json::from_slice(text)?)).collect()
}

fn items(list: &Value) -> impl Iterator<Item = &Value> {
    list.as_array().into_iter().flatten()
}

#[test]
fn same_seed_gives_same_bytes_and_another_does_not() -> Result<()> {
    assert!(estate(small(1))? == estate(small(1))?);
    assert!(estate(small(1))? != estate(small(2))?);
    Ok(())
}

#[test]
fn identities_only_leaves_out_files_and_changes_none() -> Result<()> {
    let (whole, part) = (estate(small(3))?, estate(Options { identities_only: true, ..small(3) })?);
    let later = ["servicenow/", "organizations/", "-policy/", "-attributes/", "-public-access-block/"];
    assert!(whole.files().filter(|(path, _)| !later.iter().any(|it| path.contains(it))).eq(part.files()));
    Ok(())
}

#[test]
fn a_tenant_is_seeded_and_changes_no_other_file() -> Result<()> {
    let with_tenant = |seed| estate(Options { subscriptions: 3, ..small(seed) });
    let (whole, without) = (with_tenant(3)?, estate(small(3))?);
    assert!(whole == with_tenant(3)?);
    assert!(whole.files().filter(|(path, _)| !path.starts_with("microsoft/")).eq(without.files()));
    assert_eq!(replies(&whole, "/deny-assignments")?.len(), 3);
    Ok(())
}

#[test]
fn smallest_estates_have_every_kind_of_policy() -> Result<()> {
    for seed in 0..20 {
        estate(Options { roles: 0, ..Options::new(seed, 1) })?;
    }
    let estate = estate(small(4))?;
    for service in ["s3api", "kms", "lambda", "sqs", "secretsmanager", "sns", "dynamodb", "ecr"] {
        let replies = replies(&estate, &format!("/{service}-get-"))?;
        assert!(replies.iter().any(|reply| reply.to_string().contains("Statement")), "no policy for {service}");
    }
    Ok(())
}

#[test]
fn dump_has_about_the_roles_asked_for_and_every_policy_attached() -> Result<()> {
    for dump in replies(&estate(Options::new(5, 2))?, "/iam.json")? {
        let names: BTreeSet<_> = items(&dump["RoleDetailList"]).map(|role| role["RoleName"].as_str()).collect();
        assert_eq!(names.len(), items(&dump["RoleDetailList"]).count());
        assert!((250..350).contains(&names.len()), "{} roles", names.len());
        let policies: Vec<_> = items(&dump["Policies"]).map(|policy| &policy["Arn"]).collect();
        let mut attached = items(&dump["RoleDetailList"]).flat_map(|role| items(&role["AttachedManagedPolicies"]));
        assert!(attached.all(|policy| policies.contains(&&policy["PolicyArn"])));
    }
    Ok(())
}

#[test]
fn every_level_has_as_many_service_control_policies_as_aws_allows() -> Result<()> {
    for seed in 0..8 {
        let (estate, mut targets) = (estate(Options { roles: 0, ..small(seed) })?, Vec::new());
        for policy in items(&replies(&estate, "list-policies/SERVICE")?[0]["Policies"]) {
            let path = format!("list-targets-for-policy/{}.", policy["Id"].as_str().unwrap_or_default());
            targets.extend(items(&replies(&estate, &path)?[0]["Targets"]).map(|it| it["TargetId"].to_string()));
        }
        targets.sort();
        let levels: Vec<_> = targets.chunk_by(|a, b| a == b).map(<[_]>::len).collect();
        assert_eq!(levels.len(), replies(&estate, "list-parents/")?.len() + 1);
        assert!(levels.iter().all(|&policies| policies <= 5));
    }
    Ok(())
}

#[test]
fn folder_that_holds_an_estate_is_refused() -> Result<()> {
    let (folder, estate) = (tempfile::tempdir()?, estate(small(6))?);
    estate.write_to(folder.path())?;
    assert!(folder.path().join("organizations/list-roots.json").exists());
    assert!(estate.write_to(folder.path()).is_err());
    Ok(())
}

#[test]
fn risks_are_planted_only_on_request_and_written_down() -> Result<()> {
    let options = Options { planted: true, subscriptions: 1, ..small(7) };
    let (planted, exposures) = (estate(options)?, ["public", "external", "broad", "agent", "single"]);
    assert!(planted == estate(options)? && estate(small(7))?.planted.is_empty());
    assert!(planted.planted.len() >= 12);
    assert!(exposures.iter().all(|exposure| planted.planted.iter().any(|risk| risk.exposure == *exposure)));
    let record = planted.files().find(|(path, _)| *path == "PLANTED.md").map(|(_, text)| String::from_utf8_lossy(text));
    assert!(record.is_some_and(|record| planted.planted.iter().all(|risk| record.contains(risk.story))));
    assert!(estate(Options { accounts: 2, ..options }).is_err());
    Ok(())
}
