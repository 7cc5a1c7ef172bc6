//! Who makes a request, and the limits that go with them wherever it is sent.

use selvage_authority::{Holder, Surroundings};
use selvage_aws_policy::{Arn, Audience, AwsPrincipal, Effect, PrincipalKind};

use crate::arns;
use crate::conditions::Value;
use crate::facts::{Facts, Kind};
use crate::filed::facts;
use crate::layer::{Layer, Placed};
use crate::organization::Standing;
use crate::statement::{Document, Rule};

/// Stands in for the account of somebody who could be in any. AWS gives it to nobody.
const NOBODY_S_ACCOUNT: &str = "000000000000";

#[derive(Debug, Default)]
pub(crate) struct Caller<'a> {
    /// Set when it has a permissions boundary, to the entity that says so.
    pub(crate) bounded: Option<selvage_domain::EntityId>,
    pub(crate) facts: Option<&'a Facts>,
    /// Set for a role or a user.
    pub(crate) arn: Option<Arn>,
    /// [`Arn::principal_key`], which an outsider that is one principal has too.
    pub(crate) key: Option<String>,
    pub(crate) account: Option<&'a str>,
    /// Set for an outsider.
    pub(crate) audience: Option<&'a Audience>,
    pub(crate) standing: std::rc::Rc<Standing<'a>>,
    /// Its own Denies, and its boundary.
    pub(crate) statements: Vec<Placed<'a>>,

    pub(crate) has_unread_policies: bool,
    /// Its statements are IAM's own, and all of them are in the graph.
    pub(crate) is_exact: bool,
}

/// How a statement names a caller. From the least to the most direct.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Naming {
    /// It only leaves the matter to that account's identity policies.
    Account,
    /// The role's boundary still applies.
    Role,
    /// One of the role's sessions, by a name that the caller chooses.
    Session,
    /// As a user, as a service, or as anyone.
    Itself,
}

impl<'a> Caller<'a> {
    pub(crate) fn new(holder: &Holder<'a>, around: &'a dyn Surroundings) -> Self {
        let own = holder.reading.and_then(facts);
        let is_principal = own.is_some_and(|facts| matches!(facts.kind, Kind::Role | Kind::User));
        let arn: Option<Arn> = own.filter(|_| is_principal).and_then(|facts| facts.arn.as_ref()?.parse().ok());
        let audience = own.and_then(|facts| facts.audience.as_ref());
        let realm = own.and(holder.reading).and_then(|reading| reading.address.as_ref()?.realm.as_deref());
        let account = audience.map_or(realm, Audience::account);
        let is_exact = own.is_some_and(|facts| facts.flag("policies_in_graph") == Some(true));

        // Where its policies have their own Denies, its `deny_policy` only sums those up.
        let policies = holder.roles.iter().filter_map(|role| Some((role.id, facts(role.reading)?, role.stale)));
        let policies = policies.filter(|(_, facts, _)| facts.flag("policies_in_graph") != Some(true));
        let denials = policies.chain(own.filter(|_| !is_exact).map(|facts| (holder.id, facts, false)));
        let documents = denials.map(|(by, facts, stale)| (Layer::Identity, by, &facts.denials, stale));
        let documents: Vec<_> =
            documents.chain(own.map(|it| (Layer::Boundary, holder.id, &it.boundary, false))).collect();
        let statements = documents.iter().flat_map(|&(layer, by, document, stale)| {
            let counts = move |rule: &&Rule| layer == Layer::Boundary || rule.effect() == Effect::Deny;
            document.rules().iter().filter(counts).map(move |rule| Placed::new(layer, by, rule, stale))
        });
        Self {
            facts: own,
            key: match audience {
                Some(Audience::Principal(key)) => Some(key.clone()),
                _ => arn.as_ref().and_then(Arn::principal_key),
            },
            account,
            audience,
            standing: account.map(|account| Standing::of(account, around)).unwrap_or_default().into(),
            statements: statements.collect(),
            bounded: own.filter(|facts| facts.boundary.is_read()).map(|_| holder.id),
            has_unread_policies: (is_principal && holder.has_unclaimed_roles)
                || own.is_some_and(|facts| facts.names_unread_policy(is_exact))
                || documents.iter().any(|(_, _, document, _)| matches!(document, Document::Unreadable)),
            is_exact,
            arn,
        }
    }

    pub(crate) fn anyone() -> Self {
        Self { audience: Some(&Audience::Anyone), ..Self::default() }
    }

    pub(crate) fn is_service(&self) -> bool {
        matches!(self.audience, Some(Audience::Service(_)))
    }

    /// Control policies pass over the roles that AWS makes for its own services.
    pub(crate) fn is_service_linked(&self) -> bool {
        self.arn.as_ref().and(self.facts).and_then(|facts| facts.arn.as_deref()).is_some_and(arns::is_service_linked)
    }

    /// The most direct way in which a statement's principals list it, whether under `Principal` or `NotPrincipal`.
    pub(crate) fn naming(&self, rule: &Rule) -> Option<Naming> {
        let named = rule.principals.iter().filter_map(|principal| match principal {
            AwsPrincipal::Anyone => Some(Naming::Itself),
            AwsPrincipal::Account(id) => (self.account == Some(id)).then_some(Naming::Account),
            AwsPrincipal::Named(arn) if self.account == Some(&arn.account) && arn.principal_key() == self.key => {
                Some(match arn.principal_kind()? {
                    PrincipalKind::Role => Naming::Role,
                    PrincipalKind::Session => Naming::Session,
                    _ => Naming::Itself,
                })
            }
            _ => None,
        });
        let mut services = rule.written.principals.iter().flat_map(|principals| principals.services());
        let is_ours =
            |name: &str| matches!(self.audience, Some(Audience::Service(own)) if own.eq_ignore_ascii_case(name));
        named.chain(services.any(is_ours).then_some(Naming::Itself)).max()
    }

    /// Whether a statement picks it or its account out, as opposed to admitting a crowd.
    pub(crate) fn is_picked_by(&self, rule: &Rule) -> bool {
        self.account.is_some() && rule.audiences.iter().any(|audience| audience.account() == self.account)
    }

    /// `None` for a key that is not about the caller.
    pub(crate) fn value(&self, key: &str) -> Option<Value<'_>> {
        if let Some(audience) = self.audience {
            return self.outsider_s_value(audience, key);
        }
        let is_user = self.arn.as_ref().map(|arn| arn.principal_kind() == Some(PrincipalKind::User));
        let own = |key| self.facts.and_then(|facts| facts.text(key));
        Some(match key {
            "aws:principalarn" => Value::or_unknown(self.arn.as_ref().and(self.facts).and_then(|it| it.arn.as_deref())),
            "aws:principaltype" => Value::or_unknown(is_user.map(|is| if is { "User" } else { "AssumedRole" })),
            "aws:username" if is_user == Some(false) => Value::Absent,
            "aws:username" => Value::or_unknown(self.arn.as_ref().and_then(Arn::principal_name)),
            // A role's is its id and the name of the session.
            "aws:userid" if is_user == Some(false) => {
                Value::or_unknown(own("unique_id").map(|id| format!("{id}:session")))
            }
            "aws:userid" => Value::or_unknown(own("unique_id").filter(|_| is_user.is_some())),
            _ => match key.strip_prefix("aws:principaltag/") {
                Some(tag) => match self.arn.as_ref().and(self.facts).and_then(|facts| facts.tags.as_ref()) {
                    Some(tags) => tags.get(tag).map_or(Value::Absent, Value::one),
                    None => Value::Unknown,
                },
                None => return self.signer_s_value(key),
            },
        })
    }

    /// What holds for any IAM principal.
    fn signer_s_value(&self, key: &str) -> Option<Value<'_>> {
        Some(match key {
            "aws:principalaccount" | "kms:calleraccount" => Value::or_unknown(self.account),
            "aws:principalorgid" => self.standing.id(),
            "aws:principalorgpaths" => self.standing.path(),
            "aws:principalisawsservice" => Value::one("false"),
            "aws:principalservicename" | "aws:principalservicenameslist" => Value::Absent,
            "aws:sourcearn" | "aws:sourceaccount" | "aws:sourceowner" | "aws:sourceorgid" | "aws:sourceorgpaths" => {
                Value::Absent
            }
            _ => return None,
        })
    }

    fn outsider_s_value<'s>(&'s self, audience: &'s Audience, key: &str) -> Option<Value<'s>> {
        Some(match (audience, key) {
            (Audience::Service(_), "aws:principalisawsservice") => Value::one("true"),
            (Audience::Service(name), "aws:principalservicename") => Value::or_unknown((name != "*").then_some(name)),
            (Audience::Service(_), "aws:principalservicenameslist") => Value::Unknown,
            (Audience::Service(_), _) if key.starts_with("aws:principal") => Value::Absent,
            (Audience::Service(_), _) => return None,
            (Audience::Organization(id), "aws:principalorgid") => Value::one(id),
            (Audience::Anyone, "aws:principalorgid" | "aws:principalorgpaths") => Value::Absent,
            (Audience::Anyone, "aws:principalaccount" | "kms:calleraccount") => Value::one(NOBODY_S_ACCOUNT),
            (Audience::Anyone, "aws:principalarn") => Value::one(format!("arn:aws:iam::{NOBODY_S_ACCOUNT}:role/any")),
            // An outsider tags its own principals as it likes.
            _ if key.starts_with("aws:principaltag/") => Value::Chosen,
            _ => return self.signer_s_value(key),
        })
    }
}
