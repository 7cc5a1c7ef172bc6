//! Which entities are AWS's, and where each is filed.

use selvage_authority::linking::Record;
use selvage_authority::{Address, Reading, System};
use selvage_aws_policy::{Audience, Effect, Policy};
use selvage_wildcards::has_wildcard;

use crate::facts::Kind;
use crate::keys::{self, ANY};
use crate::{arns, escalation};

const LIMITS: [&str; 2] = ["deny_policy", "boundary_policy"];
/// The ends of the source ids of `FullAWSAccess` and `RCPFullAWSAccess`.
const FULL_ACCESS: [&str; 2] = ["/p-fullawsaccess", "/p-rcpfullawsaccess"];

pub(crate) fn read(system: &'static dyn System, record: &Record<'_>) -> Option<Reading> {
    let entity = record.entity;
    let (arn, has_limits) = (record.text("arn"), LIMITS.iter().any(|key| record.has(key)));
    let subtype = entity.source_system.starts_with("aws").then(|| record.text("subtype")).flatten().unwrap_or_default();
    let kind = Kind::of(entity.entity_type, &subtype, arn.as_deref());
    let is_unknown = arn.is_none() && !has_limits && matches!(kind, Kind::Other | Kind::Resource | Kind::Callable(_));
    let account = || arn.as_deref().and_then(arns::account).map(str::to_owned).or_else(|| record.text("account_id"));
    let account = (!is_unknown).then(account).flatten();
    let as_target = escalation::file(record, kind, &subtype, arn.as_deref().zip(account.as_deref()));
    if is_unknown && as_target.is_empty() {
        return None;
    }
    let mut reading = Reading::new(system, record);
    reading.keys = match (&arn, kind) {
        (_, Kind::ResourcePolicy) => policy_keys(record, account.as_deref()?)?,
        (_, Kind::PublicAccessBlock) => vec![keys::public_access_block(account.as_deref()?)],
        (_, Kind::Outsider) => vec![keys::outsider(record.text("audience")?)],
        (_, Kind::Organization) => [&entity.source_id, "organizations"].map(keys::in_organizations).into(),
        (_, Kind::Node) => node_keys(record, &subtype),
        (_, Kind::Scp | Kind::Rcp) => control_keys(record),
        (Some(arn), _) => address_keys(record, kind, arn, account.as_deref()),
        (None, _) => Vec::new(),
    };
    reading.keys.extend(as_target);
    reading.is_principal = has_limits || matches!(kind, Kind::Role | Kind::User | Kind::Outsider);
    reading.holds_for_groups = has_limits || kind == Kind::User;
    reading.is_outsider = kind == Kind::Outsider;
    reading.is_one = arn.as_ref().is_some_and(|arn| !has_wildcard(&arns::widened(arn)));
    reading.address = arn.map(|text| Address { system, text, realm: account });
    Some(reading)
}

fn address_keys(record: &Record<'_>, kind: Kind, arn: &str, account: Option<&str>) -> Vec<String> {
    let whole = arns::whole(arn);
    if has_wildcard(&whole) {
        let service = arns::service(&whole).unwrap_or(ANY);
        let accounts = arns::account(&whole).map_or(vec![ANY, account.unwrap_or("unknown")], |spelt| vec![spelt]);
        let accounts = accounts.into_iter().filter(|_| kind == Kind::Resource);
        return accounts.map(|account| keys::wide(service, account)).collect();
    }
    let is_real = || !has_wildcard(arn) && (record.flag("exists") == Some(true) || record.has("sensitivity"));
    let among = account.and_then(|account| match kind {
        Kind::Role | Kind::User => Some(keys::principals(account)),
        Kind::Callable(_) => Some(keys::callables(account)),
        Kind::Resource if is_real() => Some(keys::resources(account)),
        _ => None,
    });
    let unread = account.filter(|_| {
        matches!(kind, Kind::Role | Kind::User) && record.json("unknown_policies").is_some_and(|list| list != "[]")
    });
    [keys::at(&whole)].into_iter().chain(among).chain(unread.map(keys::unread_principals)).collect()
}

fn policy_keys(record: &Record<'_>, account: &str) -> Option<Vec<String>> {
    let (resource, policy) = (record.text("policy_of")?, record.get::<Policy>("policy").unwrap_or_default());
    let (own, foreign): (Vec<_>, Vec<_>) = policy.audiences().into_iter().partition(|it| it.account() == Some(account));
    let is_crowd = |audience: &Audience| !matches!(audience, Audience::Principal(_) | Audience::Service(_));
    let is_open = policy.with_effect(Effect::Allow).any(|allow| {
        let names_all =
            |it: &selvage_aws_policy::Principals| it.negated || it.by_kind.values().flatten().any(|it| it == "*");
        allow.principals.iter().any(names_all) && allow.audiences().iter().any(is_crowd)
    });
    let restricts = arns::service(&resource) == Some("kms") || policy.with_effect(Effect::Deny).next().is_some();
    let named = own.iter().filter(|audience| !is_crowd(audience)).map(ToString::to_string);
    let traits = [(is_open, keys::OPEN), (restricts, keys::RESTRICTING)].into_iter().filter(|(has, _)| *has);
    let features = named.chain(traits.map(|(_, name)| name.to_owned()));
    let shelf = usize::from(!foreign.is_empty());
    let own_keys = features.map(|feature| keys::policies(account, feature)[shelf].clone());
    let named = foreign.iter().filter(|it| matches!(it, Audience::Principal(_))).filter_map(Audience::account);
    Some(
        [keys::at(&arns::whole(&resource))]
            .into_iter()
            .chain(own_keys)
            .chain(named.map(keys::sharing_with_principals_of))
            .chain(foreign.iter().map(keys::sharing_with))
            .collect(),
    )
}

fn node_keys(record: &Record<'_>, subtype: &str) -> Vec<String> {
    let members = (subtype == "aws_account").then(|| "accounts".to_owned());
    [record.entity.source_id.clone()].into_iter().chain(members).map(keys::in_organizations).collect()
}

fn control_keys(record: &Record<'_>) -> Vec<String> {
    let source_id = record.entity.source_id.to_lowercase();
    let full_access = FULL_ACCESS.iter().any(|end| source_id.ends_with(end)).then_some("full access");
    ["policies"].into_iter().chain(full_access).map(keys::in_organizations).collect()
}
