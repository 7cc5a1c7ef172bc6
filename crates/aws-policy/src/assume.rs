//! Whether a principal can assume a role.

use std::cell::LazyCell;
use std::collections::BTreeSet;

use crate::{
    Arn, AwsPrincipal, Context, Effect, Policy, PrincipalKind, Statement, Truth, glob_matches, widen_variables,
};

pub const ASSUME_ROLE: &str = "sts:AssumeRole";

/// A role or user, with the policies that bear on its calls to `sts:AssumeRole`.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Caller {
    pub arn: Arn,
    /// Its own and its groups' statements, if they are known.
    pub policy: Option<Policy>,
    pub boundary: Option<Policy>,
    /// Set when it has a policy or a boundary that could not be read.
    pub has_unread_policies: bool,
}

/// A role, as those who would assume it see it.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct TrustingRole {
    /// Without it, every caller counts as being from another account.
    pub arn: Option<Arn>,
    pub trust_policy: Policy,
}

/// A way for a caller to assume a role.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Admission {
    /// The entry of the trust policy that admits the caller.
    pub through: AwsPrincipal,
    /// Whether the caller's own policies had to allow it too.
    pub needs_own_policy: bool,
    /// What it rests on that configuration cannot settle. Empty when it is certain.
    pub doubts: BTreeSet<String>,
}

/// Why a caller cannot assume a role. Ordered by how far the caller got.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, thiserror::Error)]
#[non_exhaustive]
pub enum Refusal {
    #[error("the role's trust policy names neither the caller nor its account")]
    NotTrusted,
    #[error("a condition in the role's trust policy excludes the caller")]
    ConditionFails,
    #[error("the role's trust policy leaves it to the caller's own policies, and they have not been scanned")]
    PoliciesUnknown,
    #[error("the role's trust policy admits the caller, but none of the caller's policies allows sts:AssumeRole on it")]
    NotAllowed,
    #[error("the caller's permissions boundary does not allow sts:AssumeRole on the role")]
    OutsideBoundary,
    #[error("a Deny in the role's trust policy covers the caller")]
    DeniedByTrust,
    #[error("a Deny in the caller's policies or boundary covers sts:AssumeRole on the role")]
    DeniedByCaller,
}

type Doubts = BTreeSet<String>;

impl Caller {
    /// Decides as AWS does, and gives the surest way in.
    pub fn can_assume(&self, role: &TrustingRole) -> Result<Admission, Refusal> {
        let context = LazyCell::new(|| match &role.arn {
            Some(arn) => Context::of_principal(&self.arn).with("aws:ResourceAccount", &arn.account),
            None => Context::of_principal(&self.arn),
        });
        let target = role.arn.as_ref().map(Arn::to_string).unwrap_or_default();
        let request = Request { caller: self, role, target, context };
        let mut admission = request.best_admission()?;
        admission.doubts.extend(request.denials()?);
        Ok(admission)
    }

    fn is(&self, principal: &AwsPrincipal) -> bool {
        match principal {
            AwsPrincipal::Anyone => true,
            AwsPrincipal::Account(account) => *account == self.arn.account,
            AwsPrincipal::Named(arn) => {
                arn.account == self.arn.account && arn.principal_key() == self.arn.principal_key()
            }
            AwsPrincipal::Deleted(_) | AwsPrincipal::Invalid(_) => false,
        }
    }
}

struct Request<'a, F> {
    caller: &'a Caller,
    role: &'a TrustingRole,
    target: String,
    /// Most statements have no condition, and then it is never built.
    context: LazyCell<Context, F>,
}

impl<F: FnOnce() -> Context> Request<'_, F> {
    fn best_admission(&self) -> Result<Admission, Refusal> {
        let mut refusal = Refusal::NotTrusted;
        let mut admissions = Vec::new();
        for statement in self.role.trust_policy.about(Effect::Allow, ASSUME_ROLE) {
            let principals = statement.principals.iter().filter(|principals| !principals.negated);
            for through in principals.flat_map(|principals| principals.aws()).filter(|named| self.caller.is(named)) {
                match self.admit(statement, through) {
                    Ok(admission) => admissions.push(admission),
                    Err(reason) => refusal = refusal.max(reason),
                }
            }
        }
        admissions.into_iter().min_by_key(|way| (way.doubts.len(), way.needs_own_policy)).ok_or(refusal)
    }

    fn admit(&self, statement: &Statement, through: AwsPrincipal) -> Result<Admission, Refusal> {
        let mut doubts = self.conditions(statement).ok_or(Refusal::ConditionFails)?;
        let same_account = self.role.arn.as_ref().is_some_and(|role| role.account == self.caller.arn.account);
        let needs_own_policy = !same_account || matches!(through, AwsPrincipal::Account(_));
        if needs_own_policy {
            doubts.extend(self.own_policy(matches!(through, AwsPrincipal::Named(_)))?);
        }
        // Within an account, a boundary limits what is granted to a role's ARN, but not to a user, a session or `*`.
        let names_role =
            matches!(&through, AwsPrincipal::Named(arn) if arn.principal_kind() == Some(PrincipalKind::Role));
        if let Some(boundary) = self.caller.boundary.as_ref().filter(|_| needs_own_policy || names_role) {
            doubts.extend(self.surest(boundary, Effect::Allow).ok_or(Refusal::OutsideBoundary)?);
        }
        Ok(Admission { through, needs_own_policy, doubts })
    }

    /// Policies that we cannot see get the benefit of the doubt only from a trust that names the caller. Otherwise
    /// every principal of a trusted account would seem to be admitted.
    fn own_policy(&self, is_named: bool) -> Result<Doubts, Refusal> {
        let allowed = self.caller.policy.as_ref().and_then(|policy| self.surest(policy, Effect::Allow));
        let unseen = self.caller.policy.is_none() || self.caller.has_unread_policies;
        let doubt = unseen.then(|| "policies of the caller that have not been scanned".to_owned());
        match allowed {
            Some(doubts) => Ok(doubts.into_iter().chain(doubt).collect()),
            None if !unseen => Err(Refusal::NotAllowed),
            None if is_named => Ok(doubt.into_iter().collect()),
            None => Err(Refusal::PoliciesUnknown),
        }
    }

    fn denials(&self) -> Result<Doubts, Refusal> {
        let by_trust = self.role.trust_policy.about(Effect::Deny, ASSUME_ROLE);
        let by_trust =
            by_trust.filter_map(|deny| self.denies_caller(deny)).map(|doubts| (doubts, Refusal::DeniedByTrust));
        let own = self.caller.policy.iter().chain(&self.caller.boundary);
        let by_caller = own.filter_map(|policy| self.surest(policy, Effect::Deny));
        let mut open = Doubts::new();
        for (doubts, refusal) in by_trust.chain(by_caller.map(|doubts| (doubts, Refusal::DeniedByCaller))) {
            if doubts.is_empty() {
                return Err(refusal);
            }
            open.extend(doubts.iter().map(|doubt| format!("a Deny that turns on {doubt}")));
        }
        Ok(open)
    }

    fn denies_caller(&self, deny: &Statement) -> Option<Doubts> {
        let principals = deny.principals.as_ref()?;
        let listed: Vec<_> = principals.aws().filter(|named| self.caller.is(named)).collect();
        if listed.is_empty() != principals.negated {
            return None;
        }
        let is_session = |named: &AwsPrincipal| matches!(named, AwsPrincipal::Named(arn) if arn.principal_kind() == Some(PrincipalKind::Session));
        let mut doubts = self.conditions(deny)?;
        doubts.extend((!principals.negated && listed.iter().all(is_session)).then(|| "the session's name".to_owned()));
        Some(doubts)
    }

    /// The doubts of the surest statement that applies to this request, if any does.
    fn surest(&self, policy: &Policy, effect: Effect) -> Option<Doubts> {
        let applying = policy.about(effect, ASSUME_ROLE).filter_map(|statement| {
            let mut doubts = self.resource(statement)?;
            doubts.extend(self.conditions(statement)?);
            Some(doubts)
        });
        applying.min_by_key(Doubts::len)
    }

    fn resource(&self, statement: &Statement) -> Option<Doubts> {
        let resources = statement.resources.as_ref()?;
        let mut variable = resources.patterns.iter().filter(|pattern| pattern.contains("${"));
        let matches = resources.matches(&self.target);
        let is_listed = matches != resources.negated;
        if !is_listed && variable.any(|pattern| glob_matches(&widen_variables(pattern), &self.target)) {
            return Some(["a policy variable".to_owned()].into());
        }
        matches.then(Doubts::new)
    }

    /// The conditions that stay open, or nothing if one fails.
    fn conditions(&self, statement: &Statement) -> Option<Doubts> {
        let mut doubts = Doubts::new();
        for condition in &statement.conditions {
            match condition.evaluate(&self.context) {
                Truth::False => return None,
                Truth::Unknown => doubts.extend([format!("the condition {condition}")]),
                Truth::True => {}
            }
        }
        Some(doubts)
    }
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;

    const APP: &str = "arn:aws:iam::111111111111:role/team/app";
    const NEAR: &str = "arn:aws:iam::111111111111:role/target";
    const FAR: &str = "arn:aws:iam::222222222222:role/target";

    fn policy(statements: Value) -> Policy {
        json!({"Statement": statements}).try_into().unwrap()
    }

    fn on(effect: &str, resource: &str) -> Value {
        json!({"Effect": effect, "Action": "sts:Assume*", "Resource": resource})
    }

    fn to(effect: &str, principal: &str) -> Value {
        json!({"Effect": effect, "Action": "sts:AssumeRole", "Principal": {"AWS": principal}})
    }

    fn when(mut statement: Value, condition: Value) -> Value {
        statement["Condition"] = condition;
        statement
    }

    fn app(statements: Option<Value>) -> Caller {
        Caller { arn: APP.parse().unwrap(), policy: statements.map(policy), boundary: None, has_unread_policies: false }
    }

    /// Whether it is certain.
    fn decide(caller: &Caller, role: &str, trust: Value) -> Result<bool, Refusal> {
        let role = TrustingRole { arn: role.parse().ok(), trust_policy: policy(trust) };
        caller.can_assume(&role).map(|admission| admission.doubts.is_empty())
    }

    #[test]
    fn only_a_direct_trust_in_the_same_account_is_enough_alone() {
        let (idle, allowed) = (app(Some(json!([]))), app(Some(on("Allow", "*"))));
        for principal in [APP, "*", "111111111111"] {
            let alone = if principal == "111111111111" { Err(Refusal::NotAllowed) } else { Ok(true) };
            assert_eq!(decide(&idle, NEAR, to("Allow", principal)), alone, "{principal}");
            assert_eq!(decide(&idle, FAR, to("Allow", principal)), Err(Refusal::NotAllowed), "{principal}");
            assert_eq!(decide(&allowed, FAR, to("Allow", principal)), Ok(true), "{principal}");
        }
        assert_eq!(decide(&allowed, FAR, to("Allow", "222222222222")), Err(Refusal::NotTrusted));
    }

    #[test]
    fn unscanned_policies_leave_only_a_named_caller_a_chance() {
        for caller in [app(None), Caller { has_unread_policies: true, ..app(Some(json!([]))) }] {
            assert_eq!(decide(&caller, FAR, to("Allow", APP)), Ok(false));
            assert_eq!(decide(&caller, FAR, to("Allow", "111111111111")), Err(Refusal::PoliciesUnknown));
        }
    }

    #[test]
    fn a_deny_on_either_side_wins_and_a_conditional_one_casts_doubt() {
        let no_mfa = json!({"Bool": {"aws:MultiFactorAuthPresent": "false"}});
        let trust = |deny: Value| json!([to("Allow", APP), deny]);

        assert_eq!(decide(&app(None), NEAR, trust(to("Deny", "111111111111"))), Err(Refusal::DeniedByTrust));
        assert_eq!(decide(&app(None), NEAR, trust(to("Deny", "222222222222"))), Ok(true));
        assert_eq!(decide(&app(None), NEAR, trust(when(to("Deny", "*"), no_mfa))), Ok(false));
        assert_eq!(decide(&app(Some(on("Deny", NEAR))), NEAR, to("Allow", APP)), Err(Refusal::DeniedByCaller));
    }

    #[test]
    fn a_condition_on_the_callers_arn_is_decided() {
        let only = |pattern: &str| when(to("Allow", "*"), json!({"ArnLike": {"aws:PrincipalArn": pattern}}));
        assert_eq!(decide(&app(None), NEAR, only("arn:aws:iam::*:role/team/*")), Ok(true));
        assert_eq!(decide(&app(None), NEAR, only("arn:aws:iam::*:role/ops/*")), Err(Refusal::ConditionFails));
    }

    #[test]
    fn a_boundary_limits_a_trust_in_the_role_but_not_in_its_session() {
        let bounded = Caller { boundary: Some(policy(on("Allow", FAR))), ..app(Some(on("Allow", "*"))) };
        assert_eq!(decide(&bounded, FAR, to("Allow", APP)), Ok(true));
        assert_eq!(decide(&bounded, NEAR, to("Allow", APP)), Err(Refusal::OutsideBoundary));
        assert_eq!(decide(&bounded, NEAR, to("Allow", "arn:aws:sts::111111111111:assumed-role/app/ci")), Ok(true));
    }

    #[test]
    fn a_policy_variable_in_the_resource_is_a_doubt() {
        let caller = app(Some(on("Allow", "arn:aws:iam::${aws:PrincipalTag/home}:role/target")));
        assert_eq!(decide(&caller, FAR, to("Allow", APP)), Ok(false));
        assert_eq!(decide(&caller, "arn:aws:iam::222222222222:role/other", to("Allow", APP)), Err(Refusal::NotAllowed));
    }
}
