//! What should cost in proportion to its size: a long history, and a long chain of functions.

use std::fs;

use anyhow::{Result, ensure};
use serde_json::{Value, json};

use super::Site;
use super::process::Spent;

const ACCOUNT: &str = "111122223333";

/// `audit verify` after this many imports of the site's estate, each time.
pub(crate) fn verify(site: &Site, imports: [usize; 2]) -> Result<Vec<Spent>> {
    let mut results = Vec::new();
    for done in 1..=imports[1] {
        site.selvage("ingest estate")?;
        if imports.contains(&done) {
            site.selvage(&format!("audit export record-{done}"))?;
            results.push(site.selvage(&format!("audit verify record-{done}"))?);
        }
    }
    Ok(results)
}

/// The first load of functions of which each may call the next, with its paths and the store's size.
pub(crate) fn chain(site: &Site, length: usize) -> Result<(Spent, u64, u64)> {
    let (function, role) = (
        |n| format!("arn:aws:lambda:us-east-1:{ACCOUNT}:function:f{n}"),
        |n| format!("arn:aws:iam::{ACCOUNT}:role/r{n}"),
    );
    let policy = |statement: Value| json!({"Version": "2012-10-17", "Statement": [statement]});
    let roles = (0..length).map(|n| {
        let trust =
            json!({"Effect": "Allow", "Action": "sts:AssumeRole", "Principal": {"Service": "lambda.amazonaws.com"}});
        let call = json!({"Effect": "Allow", "Action": "lambda:InvokeFunction", "Resource": function(n + 1)});
        json!({
            "Arn": role(n), "RoleName": format!("r{n}"), "AssumeRolePolicyDocument": policy(trust),
            "RolePolicyList": [{"PolicyName": "call", "PolicyDocument": policy(call)}],
        })
    });
    let dump =
        json!({"RoleDetailList": Value::from_iter(roles), "UserDetailList": [], "GroupDetailList": [], "Policies": []});
    let functions =
        (0..length).map(|n| json!({"FunctionName": format!("f{n}"), "FunctionArn": function(n), "Role": role(n)}));
    fs::write(site.path("iam.json"), dump.to_string())?;
    fs::write(site.path("functions.json"), json!({"Functions": Value::from_iter(functions)}).to_string())?;

    let load = site.selvage("ingest iam.json functions.json")?;
    let paths = if load.is_stopped { 0 } else { site.answer("status")?["paths"].as_u64().unwrap_or_default() };
    ensure!(load.is_stopped || paths >= length as u64, "a chain of {length} has only {paths} paths");
    Ok((load, paths, site.store_bytes()?))
}
