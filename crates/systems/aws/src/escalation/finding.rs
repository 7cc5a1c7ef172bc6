//! Where to look for those who may escalate to an entity.

use selvage_authority::{Entrance, Reading, Surroundings};
use selvage_aws_policy::Audience;

use super::filing;
use super::table::{Gives, TABLE};
use crate::arns;
use crate::facts::Kind;
use crate::filed::{facts, under};
use crate::keys::{self, ANY};

pub(crate) fn escalators(target: &Reading, around: &dyn Surroundings) -> Vec<Entrance> {
    let Some(facts) = facts(target) else { return Vec::new() };
    let all_of = |account: &str| [keys::principals(account), filing::whole_account(account)];
    let (address, arn) = (target.address.as_ref(), facts.arn.as_deref().unwrap_or_default());
    let mut callers: Vec<_> = address.and_then(|it| it.realm.as_deref()).into_iter().flat_map(all_of).collect();

    if arn == "*"
        || filing::is_identity_center_s(arn)
        || target.keys.iter().any(|it| it == filing::IDENTITY_CENTER_GROUPS)
    {
        let organizations = under(around, &keys::in_organizations("organizations"));
        callers.extend(organizations.filter_map(|(_, it)| it.text("management_account_id")).flat_map(all_of));
        callers.push(filing::identity_center_managers());
    }
    for audience in facts.policy.allows().filter(|_| facts.kind == Kind::Role).flat_map(|rule| &rule.audiences) {
        match audience {
            Audience::Account(account) => callers.push(filing::whole_account(account)),
            Audience::Organization(_) => callers.push(keys::wide(ANY, ANY)),
            _ => {}
        }
    }
    // Its own policy may let another account's principals change it.
    let is_shared = under(around, &keys::at(&arns::whole(arn))).any(|(_, it)| it.kind == Kind::ResourcePolicy);
    let takes = |gives| matches!(gives, Gives::Running { .. } | Gives::Resource(_));
    let entries = TABLE.iter().filter(|it| takes(it.gives) && it.on.split(':').next() == arns::service(arn));
    let actions = entries.flat_map(|entry| entry.needs[0]).map(|&action| action.to_owned()).collect();
    vec![Entrance {
        needs: address.filter(|_| is_shared).map(|it| (it.clone(), actions)),
        callers,
        ..Entrance::default()
    }]
}
