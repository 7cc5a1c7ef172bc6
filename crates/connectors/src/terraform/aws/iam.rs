//! Roles, users, groups, policies, and what joins them.

use selvage_aws_policy::Arn;
use serde_json::{Value, json};

use super::arns::name;
use crate::terraform::facts::{Key, Known, account_in, last_part};
use crate::terraform::reading::{Reader, Reading};

const POLICY: &str = "aws_iam_policy";

pub(super) fn reader(kind: &str) -> Option<Reader> {
    Some(match kind.strip_prefix("aws_iam_")? {
        "role" => role,
        "user" | "group" => |it| principal(it, None),
        "policy" => policy,
        "role_policy" | "user_policy" | "group_policy" => inline_policy,
        "role_policy_attachment" | "user_policy_attachment" | "group_policy_attachment" => attachment,
        "policy_attachment" => attachments,
        "user_group_membership" | "group_membership" => memberships,
        "instance_profile" => instance_profile,
        _ => return None,
    })
}

fn role(it: &mut Reading<'_>) -> Known<()> {
    // A role whose trust cannot be known yet still has its policies.
    let trust = it.document("assume_role_policy").map_err(|doubt| it.doubts.push(doubt)).ok();
    let earlier = || serde_json::from_str(it.view.earlier()?.text("assume_role_policy")?).ok();
    principal(it, trust.or_else(earlier))?;
    let own = key(&it.arn()?)?;
    if it.view.manages("managed_policy_arns") {
        it.all_named_in("managed_policy_arns", POLICY)?.into_iter().for_each(|policy| attach(it, &own, policy));
    }
    if it.view.manages("inline_policy") {
        for index in 0..it.view.list("inline_policy").len().max(usize::from(it.view.is_unknown("inline_policy"))) {
            let [name, policy] = ["name", "policy"].map(|field| format!("inline_policy/{index}/{field}"));
            // An empty block says that the role has none.
            if it.view.text(&policy).is_some() || it.view.is_unknown(&policy) {
                let (name, document) = (it.text(&name)?.to_owned(), it.document(&policy)?);
                it.facts.insert(Key::Inline { principal: own.clone(), name }, document);
            }
        }
    }
    Ok(())
}

fn principal(it: &mut Reading<'_>, trust: Option<Value>) -> Known<()> {
    let (arn, boundary) = (it.arn()?, it.maybe_named_in("permissions_boundary", POLICY)?);
    let fields = json!({"Arn": arn, "Tags": it.tags(), "Trust": trust, "Boundary": boundary});
    it.facts.insert(Key::Principal(key(&arn)?), fields);
    Ok(())
}

fn policy(it: &mut Reading<'_>) -> Known<()> {
    let (arn, document) = (it.arn()?, it.document("policy")?);
    it.facts.insert(Key::policy(&arn, &arn), json!({"Arn": arn, "Document": document}));
    Ok(())
}

fn inline_policy(it: &mut Reading<'_>) -> Known<()> {
    let (principal, document) = (holder(it)?, it.document("policy")?);
    it.facts.insert(Key::Inline { principal, name: name(it.view, "name") }, document);
    Ok(())
}

fn attachment(it: &mut Reading<'_>) -> Known<()> {
    let (principal, policy) = (holder(it)?, it.named_in("policy_arn", POLICY)?);
    attach(it, &principal, policy);
    Ok(())
}

fn attachments(it: &mut Reading<'_>) -> Known<()> {
    let policy = it.named_in("policy_arn", POLICY)?;
    for (attribute, kind) in [("roles", "aws_iam_role"), ("users", "aws_iam_user"), ("groups", "aws_iam_group")] {
        for arn in it.all_named_in(attribute, kind)? {
            attach(it, &key(&arn)?, policy.clone());
        }
    }
    Ok(())
}

fn memberships(it: &mut Reading<'_>) -> Known<()> {
    let (users, groups) = match it.view.resource.kind.as_str() {
        "aws_iam_group_membership" => {
            (it.all_named_in("users", "aws_iam_user")?, vec![it.named_in("group", "aws_iam_group")?])
        }
        _ => (vec![it.named_in("user", "aws_iam_user")?], it.all_named_in("groups", "aws_iam_group")?),
    };
    for (user, group) in itertools::iproduct!(&users, &groups) {
        it.facts.insert(Key::Membership { user: key(user)?, group: key(group)? }, Value::Null);
    }
    Ok(())
}

fn instance_profile(it: &mut Reading<'_>) -> Known<()> {
    if let Some(role) = it.maybe_named_in("role", "aws_iam_role")? {
        it.facts.insert(Key::Profile { role: key(&role)?, arn: it.arn()? }, Value::Null);
    }
    Ok(())
}

/// The role, user or group that the resource's type is named for.
fn holder(it: &Reading<'_>) -> Known<String> {
    let attribute = it.view.resource.kind.split('_').nth(2).unwrap_or_default();
    key(&it.named_in(attribute, &format!("aws_iam_{attribute}"))?)
}

fn attach(it: &mut Reading<'_>, principal: &str, policy: String) {
    it.facts.insert(Key::Attachment { principal: principal.to_owned(), policy: policy.to_lowercase() }, policy.into());
}

fn key(arn: &str) -> Known<String> {
    let key =
        arn.parse::<Arn>().ok().and_then(|arn| arn.principal_key()).filter(|it| Arn::is_account_id(account_in(it)));
    key.ok_or_else(|| format!("{} is no role, user or group of an account", last_part(arn)))
}
