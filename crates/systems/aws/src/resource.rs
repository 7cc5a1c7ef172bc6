//! What is known about the resource of a request, or about all that a pattern covers.

use std::rc::Rc;

use itertools::Itertools;
use selvage_authority::{Known, Surroundings};
use selvage_aws_policy::{Audience, Effect};
use selvage_domain::EntityId;
use selvage_wildcards::has_wildcard;

use crate::conditions::Value;
use crate::facts::{Facts, Kind, Tags};
use crate::filed::under;
use crate::layer::{Layer, Placed};
use crate::organization::Standing;
use crate::statement::Rule;
use crate::{arns, keys};

/// A fixed value for one of these keeps S3 from calling a statement for `*` public.
const NETWORK_KEYS: [&str; 6] = [
    "aws:sourceip",
    "aws:sourcevpc",
    "aws:sourcevpce",
    "aws:userid",
    "s3:dataaccesspointarn",
    "s3:dataaccesspointaccount",
];

#[derive(Debug, Default)]
pub(crate) struct Resource<'a> {
    /// As it was asked about, but for a role or user, which is spelt as AWS spells it.
    pub(crate) arn: String,
    pub(crate) is_wide: bool,
    pub(crate) account: Option<String>,
    /// The account is only the one whose policies name it.
    pub(crate) is_account_assumed: bool,
    /// Its account is not known, and the policies of several name it.
    pub(crate) is_contested: bool,
    /// Its entity, if it is known to exist.
    pub(crate) entity: Option<Known<'a>>,
    pub(crate) is_role: bool,
    region: Option<String>,
    /// Set when one service's action is asked about. On a pattern that is one request, to a region that is not known.
    pub(crate) sent_to: Option<String>,
    tags: Option<&'a Tags>,
    pub(crate) standing: Rc<Standing<'a>>,
    /// Of its resource or trust policy.
    pub(crate) statements: Vec<Placed<'a>>,
    pub(crate) policy_id: Option<EntityId>,
    pub(crate) is_policy_read: bool,
    /// The entity whose setting keeps outsiders from a public bucket.
    pub(crate) public_access_block: Option<EntityId>,
    pub(crate) is_public_access_block_read: bool,
}

impl<'a> Resource<'a> {
    /// `given` is the account that the asker says it is in. What was read counts for more.
    pub(crate) fn look_up(arn: &str, given: Option<&str>, around: &'a dyn Surroundings) -> Self {
        Self::in_account(arn, given, around, |account| Rc::new(Standing::of(account, around)))
    }

    /// The same for an asker that may know an account's standing already.
    pub(crate) fn in_account(
        arn: &str,
        given: Option<&str>,
        around: &'a dyn Surroundings,
        standing: impl FnOnce(&str) -> Rc<Standing<'a>>,
    ) -> Self {
        let (whole, [_, _, service, region, _, name]) = (arns::whole(arn), arns::segments(arn));
        let mut resource = Self {
            arn: arn.to_owned(),
            is_wide: has_wildcard(&whole),
            account: arns::account(arn).map(str::to_owned),
            is_role: service == "iam" && name.starts_with("role/"),
            region: Some(region.to_owned()).filter(|region| !region.is_empty() && !has_wildcard(region)),
            ..Self::default()
        };
        let known = if resource.is_wide { Vec::new() } else { under(around, &keys::at(&whole)).collect() };
        known.iter().filter(|(_, facts)| facts.exists()).for_each(|&(known, facts)| resource.take_in(known, facts));
        resource.account = resource.account.or(given.map(str::to_owned));
        if resource.account.is_none() {
            let naming = known.iter().filter_map(|(_, facts)| facts.text("account_id")).unique().collect_vec();
            (resource.is_account_assumed, resource.is_contested) = (naming.len() == 1, naming.len() > 1);
            resource.account = naming.into_iter().exactly_one().ok().map(str::to_owned);
        }
        if let Some(account) = resource.account.clone() {
            resource.standing = standing(&account);
            if service == "s3" && !resource.is_wide {
                under(around, &keys::public_access_block(&account))
                    .for_each(|(it, facts)| resource.take_block(it, facts));
            }
        }
        resource
    }

    fn take_in(&mut self, known: Known<'a>, facts: &'a Facts) {
        self.account = self.account.take().or(facts.text("account_id").map(str::to_owned));
        self.region = self.region.take().or(facts.text("region").map(str::to_owned));
        self.tags = self.tags.or(facts.tags.as_ref());
        self.is_policy_read |= facts.flag("policy_read") == Some(true) || facts.policy.is_read();
        self.take_block(known, facts);
        match facts.kind {
            Kind::Resource if known.reading.is_one => self.entity = self.entity.or(Some(known)),
            Kind::Role | Kind::User => self.arn = facts.arn.clone().unwrap_or_default(),
            _ => {}
        }
        if matches!(facts.kind, Kind::ResourcePolicy | Kind::Role) {
            self.policy_id = self.policy_id.or(Some(known.id));
            let placed = |rule| Placed::new(Layer::Resource, known.id, rule, known.stale);
            self.statements.extend(facts.policy.rules().iter().map(placed));
        }
    }

    fn take_block(&mut self, known: Known<'_>, facts: &Facts) {
        let restricts = facts.flag("restrict_public_buckets");
        self.is_public_access_block_read |= restricts.is_some();
        self.public_access_block = self.public_access_block.or((restricts == Some(true)).then_some(known.id));
    }

    pub(crate) fn allows(&self) -> impl Iterator<Item = &'a Rule> {
        self.statements.iter().map(|placed| placed.rule).filter(|rule| rule.effect() == Effect::Allow)
    }

    /// A key's policy must allow even the principals of its own account.
    pub(crate) fn is_key(&self) -> bool {
        matches!(arns::segments(&self.arn), [_, _, "kms", _, _, name] if name.starts_with("key/")) && !self.is_wide
    }

    /// Whether it is a bucket whose policy S3 calls public.
    pub(crate) fn is_public(&self) -> bool {
        let is_fixed = |value: &String| !value.contains(['*', '$']) && !value.ends_with("/0");
        let pins = |test: &crate::conditions::Test| {
            NETWORK_KEYS.contains(&test.key.as_str())
                && !test.holds_without_key()
                && test.written.values.iter().all(is_fixed)
        };
        let is_public = |rule: &Rule| rule.audiences.contains(&Audience::Anyone) && !rule.tests.iter().any(pins);
        arns::is_in_bucket(&self.arn) && self.allows().any(is_public)
    }

    /// `None` for a key that is not about the resource.
    pub(crate) fn value(&self, key: &str) -> Option<Value<'_>> {
        // An account's wildcard is mostly about its own resources, but reaches into others that let it.
        let spread = |value| match value {
            Value::Known(mut known) if self.is_wide && arns::account(&self.arn).is_none() => Value::Varies(known.pop()),
            other => other,
        };
        Some(match key {
            "aws:resourceaccount" | "s3:resourceaccount" => spread(Value::or_unknown(self.account.as_deref())),
            "aws:resourceorgid" => spread(self.standing.id()),
            "aws:resourceorgpaths" => spread(self.standing.path()),
            "aws:requestedregion" => self.requested_region(),
            _ => self.tag(key.split_once(":resourcetag/")?.1),
        })
    }

    fn requested_region(&self) -> Value<'_> {
        let [_, partition, service, ..] = arns::segments(&self.arn);
        let home = match partition {
            "aws-cn" => "cn-north-1",
            "aws-us-gov" => "us-gov-west-1",
            _ => "us-east-1",
        };
        match (&self.region, self.sent_to.as_deref().filter(|_| service == "*").unwrap_or(service)) {
            (Some(region), _) => Value::one(region),
            // STS also answers in every region.
            (None, "iam") if self.is_role => Value::Usually(home),
            (None, "iam" | "organizations" | "route53" | "cloudfront") => Value::one(home),
            (None, _) if self.is_wide && self.sent_to.is_none() => Value::Varies(None),
            (None, _) => Value::Unknown,
        }
    }

    fn tag(&self, tag: &str) -> Value<'_> {
        match self.tags.map(|tags| tags.get(tag)) {
            _ if self.is_wide => Value::Varies(None),
            // S3 puts a bucket's tags in a request only if that is switched on for the bucket.
            Some(Some(_)) if arns::is_in_bucket(&self.arn) => Value::Unknown,
            Some(value) => value.map_or(Value::Absent, Value::one),
            None => Value::Unknown,
        }
    }
}
