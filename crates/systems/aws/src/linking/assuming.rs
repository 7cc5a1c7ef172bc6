//! Finds whom a role's trust admits, without comparing every principal with every role.
//!
//! Two joins give the pairs worth deciding. A role *invites* the callers that its trust names, and its own account if
//! it trusts `*`. A caller's policies *request* roles by the literal start of each resource, among the roles that are
//! open to its account.
//!
//! A link needs only the two principals. Whether the role can really be assumed is for the evaluator to say.

use itertools::Itertools;
use selvage_authority::linking::{Admitted, Candidate, Decider, Record, Terms};
use selvage_aws_policy::{
    ASSUME_ROLE, Arn, AwsPrincipal, Caller, Effect, Policy, Refusal, Statement, TrustingRole, has_wildcard,
    widen_variables,
};

use super::principals::{caller, own_arn, trust_policy, trusting_role};

/// Closes an address, so that seeking a whole one does not find the longer ones that start with it.
const END: char = '\n';
const ANY_ACCOUNT: &str = "*";

/// Within one account: the roles that trust the account and the callers with a wildcard for roles, and the roles that
/// trust `*` and every caller.
pub(crate) const MESHES: [&str; 2] = ["account", "anyone"];

pub(super) static ASSUMING: Decider = Decider { read, verb: "assume" };

#[derive(Debug, PartialEq)]
struct Principal {
    caller: Option<Caller>,
    role: Option<TrustingRole>,
    meshes: [Vec<String>; 2],
}

fn read(record: &Record<'_>) -> Option<Box<dyn Candidate>> {
    let (caller, role) = (caller(record), trusting_role(record));
    let account = own_arn(record).map(|arn| arn.account).unwrap_or_default();
    let meshes = meshes(record).map(|side| side.iter().map(|mesh| format!("{account} {mesh}")).collect());
    (caller.is_some() || role.is_some()).then(|| Box::new(Principal { caller, role, meshes }) as Box<dyn Candidate>)
}

/// The [meshes](MESHES) that a principal is in as a caller, and as a role. The evaluator can stand in for a link only
/// where it has the principal's policies.
pub(crate) fn meshes(record: &Record<'_>) -> [Vec<&'static str>; 2] {
    let is_known = record.flag("policies_in_graph") == Some(true);
    let Some(arn) = is_known.then(|| record.text("arn")?.parse::<Arn>().ok()).flatten() else {
        return Default::default();
    };
    if crate::arns::is_service_linked(&arn.to_string()) {
        return Default::default();
    }
    let own = record
        .json("sts_policy")
        .filter(|json| json.contains(['*', '?']))
        .and_then(|_| record.get::<Policy>("sts_policy"));
    let mut starts = own.iter().flat_map(|policy| policy.about(Effect::Allow, ASSUME_ROLE)).flat_map(resource_starts);
    let entered =
        [starts.any(|start| !start.ends_with(END)), arn.principal_key().is_some() && record.has("sts_policy")];
    let allows = trust_policy(record).into_iter().flat_map(|policy| policy.about(Effect::Allow, ASSUME_ROLE));
    let trusted = allows.filter(|allow| pinned_callers(allow).is_none()).flat_map(|allow| &allow.principals);
    let trusted = trusted.flat_map(|principals| principals.aws()).collect_vec();
    let open = [AwsPrincipal::Account(arn.account), AwsPrincipal::Anyone].map(|party| trusted.contains(&party));
    [entered, open].map(|side| MESHES.into_iter().zip(side).filter(|(_, is_in)| *is_in).map(|(mesh, _)| mesh).collect())
}

impl Candidate for Principal {
    fn terms(&self) -> [Terms; 2] {
        let (mut invitations, mut requests) = (Terms::default(), Terms::default());
        if let Some(caller) = &self.caller {
            invitations.offers.extend(named(&caller.arn).into_iter().chain([member_of(&caller.arn)]));
            let allows = caller.policy.iter().flat_map(|policy| policy.about(Effect::Allow, ASSUME_ROLE));
            for start in allows.flat_map(resource_starts).sorted().dedup() {
                requests.seeks.extend([&caller.arn.account, ANY_ACCOUNT].map(|account| format!("{account} {start}")));
            }
        }
        if let Some(role) = &self.role {
            for allow in role.trust_policy.about(Effect::Allow, ASSUME_ROLE) {
                open_up(role, allow, &mut invitations.seeks, &mut requests.offers);
            }
        }
        [invitations, requests]
    }

    fn meshes(&self) -> [&[String]; 2] {
        [&self.meshes[0], &self.meshes[1]]
    }

    fn is_same(&self, other: &dyn Candidate) -> bool {
        other.downcast() == Some(self)
    }

    fn enter(&self, target: &dyn Candidate) -> Result<Admitted, String> {
        let role = target.downcast::<Self>().and_then(|target| target.role.as_ref());
        let (caller, role) = self.caller.as_ref().zip(role).ok_or_else(|| Refusal::NotTrusted.to_string())?;
        let admission = caller.can_assume(role).map_err(|refusal| refusal.to_string())?;
        let named = match &admission.through {
            AwsPrincipal::Named(_) => "the caller",
            AwsPrincipal::Account(_) => "the caller's account",
            _ => "every AWS principal",
        };
        let own = match (admission.needs_own_policy, admission.doubts.is_empty()) {
            (false, _) => "",
            (true, true) => ", and the caller's policies allow sts:AssumeRole on it",
            (true, false) => ", and the caller's policies must allow it too",
        };
        Ok(Admitted {
            // The caller's ARN is the key whichever entry admits it. That keeps a blocked mutual trust as two setbacks.
            key: caller.arn.to_string().to_lowercase(),
            how: format!("{named}{own}"),
            doubt: Some(admission.doubts.iter().join(" and ")).filter(|doubts| !doubts.is_empty()),
        })
    }
}

fn open_up(role: &TrustingRole, allow: &Statement, invited: &mut Vec<String>, addresses: &mut Vec<String>) {
    if let Some(callers) = pinned_callers(allow) {
        return invited.extend(callers);
    }
    let names = role.arn.as_ref().map(|arn| [arn.to_string(), arn.resource.clone()]).unwrap_or_default();
    let mut open_to = |account: &str| addresses.extend(names.iter().map(|name| format!("{account} {name}{END}")));
    for principal in allow.principals.iter().flat_map(|principals| principals.aws()) {
        match principal {
            AwsPrincipal::Named(arn) => invited.extend(named(&arn)),
            AwsPrincipal::Account(account) => open_to(&account),
            AwsPrincipal::Anyone => {
                open_to(ANY_ACCOUNT);
                invited.extend(role.arn.as_ref().map(member_of));
            }
            AwsPrincipal::Deleted(_) | AwsPrincipal::Invalid(_) => {}
        }
    }
}

/// A broad trust is often narrowed to a few callers by a condition, and then only they need a look.
fn pinned_callers(allow: &Statement) -> Option<Vec<String>> {
    allow.conditions.iter().filter(|condition| condition.is_on("aws:PrincipalArn")).find_map(|condition| {
        let callers: Vec<_> = condition.exact_values().filter_map(|value| named(&value.parse().ok()?)).collect();
        (callers.len() == condition.values.len()).then_some(callers)
    })
}

/// What the ARN, or the resource part of the ARN, of every role that the statement allows must start with.
fn resource_starts(allow: &Statement) -> Vec<String> {
    let Some(resources) = allow.resources.as_ref().filter(|resources| !resources.negated) else {
        return vec![String::new()];
    };
    let start = |pattern: &str| {
        pattern.find(['*', '?']).map_or_else(|| format!("{pattern}{END}"), |at| pattern[..at].to_owned())
    };
    let patterns = resources.patterns.iter().map(|pattern| widen_variables(pattern));
    patterns
        .map(|pattern| match pattern.parse::<Arn>() {
            Ok(arn) if has_wildcard(&arn.account) || has_wildcard(&arn.partition) => start(&arn.resource),
            _ => start(&pattern),
        })
        .collect()
}

fn named(arn: &Arn) -> Option<String> {
    Some(format!("{}{END}", arn.principal_key()?.to_lowercase()))
}

fn member_of(arn: &Arn) -> String {
    format!("{}{END}", arn.account)
}
