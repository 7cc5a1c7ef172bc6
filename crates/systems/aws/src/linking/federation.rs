//! Keys of the outside identities that an AWS role trusts through OIDC or SAML.

use super::principals::trust_policy;
use std::collections::BTreeSet;

use selvage_aws_policy::{Arn, AwsPrincipal, Condition, Context, Effect, Policy, Statement, Truth};

use super::principals::is_role;
use super::principals::{canonical_arn, own_arn};
use selvage_authority::linking::{Extractor, Key, Record};

pub static AWS_ROLE_OIDC_TRUST_SUBJECT: Extractor = Extractor {
    id: "aws_role_oidc_trust_subject",
    needs: "a readable `trust_policy` that allows, and does not deny, an exact subject of an Entra OIDC provider",
    key_types: &["oidc_subject", "entra_principal_id"],
    read: |record| subjects(record, |provider| provider.entra_tenant().is_some()),
    ..Extractor::PLAIN
};

pub static AWS_ROLE_SAML_TRUST_SUBJECT: Extractor = Extractor {
    id: "aws_role_saml_trust_subject",
    needs: "a readable `trust_policy` that allows, and does not deny, an exact `SAML:sub` of a SAML provider",
    key_types: &["saml_subject"],
    read: |record| subjects(record, |provider| provider.is_saml()),
    ..Extractor::PLAIN
};

pub static AWS_ROLE_SAML_PAIR: Extractor = Extractor {
    id: "aws_role_saml_pair",
    needs: "`arn`, and a readable `trust_policy` that allows, and does not deny, a SAML provider",
    key_types: &["saml_role_pair"],
    read: saml_pairs,
    normalise: role_and_provider,
    ..Extractor::PLAIN
};

/// `ROLE_ARN SUBJECT` for each subject or pattern that it may take from an issuer that is not Entra.
pub static AWS_ROLE_TOKEN_SUBJECT: Extractor = Extractor {
    id: "aws_role_token_subject",
    needs: "`arn`, and a readable `trust_policy` that allows, and does not deny, an OIDC provider",
    read: token_subjects,
    ..Extractor::PLAIN
};

/// An entry under `Federated`.
pub(crate) struct Provider<'a> {
    pub(crate) name: &'a str,
    /// What its condition keys start with, in lower case and without a closing slash.
    issuer: String,
}

impl<'a> Provider<'a> {
    const SAML: &'static str = "saml";

    /// Each provider that the policy allows with the action that fits it, and the statement that does.
    pub(crate) fn allowed_by(policy: &'a Policy) -> impl Iterator<Item = (Self, &'a Statement)> {
        policy.with_effect(Effect::Allow).flat_map(|allow| {
            let names = allow.principals.iter().filter(|named| !named.negated).flat_map(|named| named.federated());
            names
                .map(Self::new)
                .filter(|provider| allow.actions.matches(provider.action()))
                .map(move |one| (one, allow))
        })
    }

    fn new(name: &'a str) -> Self {
        let resource = name.parse::<Arn>().map_or_else(|_| name.to_owned(), |arn| arn.resource).to_lowercase();
        let issuer = match resource.split_once('/') {
            Some(("saml-provider", _)) => Self::SAML,
            Some(("oidc-provider", issuer)) => issuer.trim_end_matches('/'),
            _ => &resource,
        };
        Self { name, issuer: issuer.to_owned() }
    }

    pub(crate) fn is_saml(&self) -> bool {
        self.issuer == Self::SAML
    }

    pub(crate) fn entra_tenant(&self) -> Option<&str> {
        match self.issuer.split('/').collect::<Vec<_>>()[..] {
            ["sts.windows.net", tenant] | ["login.microsoftonline.com", tenant, "v2.0"] => Some(tenant),
            _ => None,
        }
    }

    /// Whether the condition is on this claim of this provider's tokens.
    pub(crate) fn tests(&self, condition: &Condition, claim: &str) -> bool {
        condition.key.rsplit_once(':').is_some_and(|(issuer, tested)| {
            tested.eq_ignore_ascii_case(claim) && issuer.trim_end_matches('/').eq_ignore_ascii_case(&self.issuer)
        })
    }

    fn action(&self) -> &'static str {
        if self.is_saml() { "sts:AssumeRoleWithSAML" } else { "sts:AssumeRoleWithWebIdentity" }
    }

    /// The key for a token with this subject, if `allow` admits it and no Deny surely refuses it.
    fn admit(&self, policy: &Policy, allow: &Statement, subject: Option<&str>, value: &str) -> Option<Key> {
        let with_subject = |context: Context, subject| {
            context.with(&format!("{}:sub", self.issuer), subject).with(&format!("{}/:sub", self.issuer), subject)
        };
        let context = subject.into_iter().fold(Context::default(), with_subject);
        let mut doubts = BTreeSet::new();
        for condition in allow.conditions.iter().filter(|condition| !self.tests(condition, "aud")) {
            match condition.evaluate(&context) {
                Truth::False => return None,
                Truth::Unknown => doubts.extend([format!("the condition {condition}")]),
                Truth::True => {}
            }
        }
        for deny in policy.about(Effect::Deny, self.action()).filter(|deny| self.is_named_by(deny)) {
            match deny.conditions_hold(&context) {
                Truth::True => return None,
                Truth::Unknown => doubts.extend(["a Deny with a condition".to_owned()]),
                Truth::False => {}
            }
        }
        let doubt = (!doubts.is_empty()).then(|| Vec::from_iter(doubts).join(" and "));
        Some(Key::new(value).within(self.entra_tenant()).resting_on(doubt))
    }

    fn is_named_by(&self, statement: &Statement) -> bool {
        statement.principals.as_ref().is_some_and(|named| {
            let is_ours = |name: &str| name == "*" || name.trim_end_matches('/') == self.name.trim_end_matches('/');
            (named.federated().any(is_ours) || named.aws().any(|aws| aws == AwsPrincipal::Anyone)) != named.negated
        })
    }
}

fn subjects(record: &Record<'_>, wanted: fn(&Provider<'_>) -> bool) -> Vec<Key> {
    let Some(policy) = trust_policy(record) else { return Vec::new() };
    let mut keys = Vec::new();
    for (provider, allow) in Provider::allowed_by(policy).filter(|(provider, _)| wanted(provider)) {
        let on_subject = allow.conditions.iter().filter(|condition| provider.tests(condition, "sub"));
        let subjects = on_subject.flat_map(Condition::exact_values);
        keys.extend(subjects.filter_map(|subject| provider.admit(policy, allow, Some(subject), subject)));
    }
    keys
}

fn token_subjects(record: &Record<'_>) -> Vec<Key> {
    let (Some(policy), Some(role)) = (trust_policy(record), record.text("arn")) else { return Vec::new() };
    let mut keys = Vec::new();
    for (provider, allow) in Provider::allowed_by(policy).filter(|(it, _)| !it.is_saml() && it.entra_tenant().is_none())
    {
        let tests = allow.conditions.iter().filter(|it| provider.tests(it, "sub") && !it.operator.contains("Not"));
        let named: Vec<_> = tests.flat_map(|test| &test.values).map(|it| Some(it.as_str())).collect();
        let subjects = if named.is_empty() { vec![None] } else { named };
        let key = |subject: Option<&str>| {
            provider.admit(policy, allow, subject, &format!("{role} {}", subject.unwrap_or("*")))
        };
        keys.extend(subjects.into_iter().filter_map(key));
    }
    keys
}

fn saml_pairs(record: &Record<'_>) -> Vec<Key> {
    let (Some(policy), Some(role)) = (trust_policy(record), own_arn(record)) else { return Vec::new() };
    Provider::allowed_by(policy)
        .filter(|(provider, _)| provider.is_saml())
        .filter_map(|(provider, allow)| provider.admit(policy, allow, None, &format!("{role},{}", provider.name)))
        .collect()
}

/// `ROLE_ARN,PROVIDER_ARN`, from either order.
pub fn role_and_provider(text: &str) -> Option<String> {
    // A role's name may hold a comma.
    let (first, second) = text
        .match_indices(',')
        .map(|(at, _)| (&text[..at], &text[at + 1..]))
        .find_map(|(first, second)| Some((canonical_arn(first)?, canonical_arn(second)?)))?;
    let (role, provider) = if is_role(&first) { (first, second) } else { (second, first) };
    (is_role(&role) && Provider::new(&provider).is_saml()).then(|| format!("{role},{provider}"))
}
