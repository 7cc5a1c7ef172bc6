//! IAM Identity Center: its people and groups, and who holds which permission set where.

use anyhow::Result;
use serde_json::{Value, json};

use super::model::{Account, HOME_REGION, Organization};
use crate::company::{Company, TEAMS};
use crate::dice::Dice;
use crate::files::Estate;

/// All that a guarded account has.
const GUARDED_SETS: [&str; 4] = ["AWSAdministratorAccess", "AWSReadOnlyAccess", "SecurityAuditor", "Billing"];
/// Each set's name and managed policy, and the percentage of accounts that it is provisioned in.
const SETS: [(&str, &str, usize); 7] = [
    ("AWSAdministratorAccess", "AdministratorAccess", 100),
    ("AWSReadOnlyAccess", "ViewOnlyAccess", 100),
    ("Developer", "ReadOnlyAccess", 85),
    ("AWSPowerUserAccess", "PowerUserAccess", 50),
    ("SecurityAuditor", "SecurityAudit", 80),
    ("DataScience", "DataScientist", 30),
    ("Billing", "Billing", 20),
];

pub(super) struct IdentityCenter {
    pub(super) instance: String,
    pub(super) store: String,
    sets: Vec<PermissionSet>,
}

pub(super) struct PermissionSet {
    id: String,
    pub(super) name: &'static str,
    pub(super) policy: &'static str,
    accounts: Vec<String>,
}

impl IdentityCenter {
    pub(super) fn new(dice: &mut Dice, org: &Organization) -> Self {
        let sets = SETS.map(|(name, policy, share)| PermissionSet {
            id: format!("ps-{}", dice.hex(16)),
            name,
            policy,
            accounts: (org.accounts.iter())
                .filter(|it| dice.percent(share) && (!it.is_guarded || GUARDED_SETS.contains(&name)))
                .map(|it| it.id.clone())
                .collect(),
        });
        Self { instance: format!("ssoins-{}", dice.hex(16)), store: format!("d-{}", dice.hex(10)), sets: sets.into() }
    }

    pub(super) fn sets_in(&self, account: &Account) -> impl Iterator<Item = &PermissionSet> {
        self.sets.iter().filter(|set| set.accounts.contains(&account.id))
    }

    /// Gives the support team's group.
    pub(super) fn export(
        &self,
        dice: &mut Dice,
        company: &Company,
        org: &Organization,
        out: &mut Estate,
    ) -> Result<String> {
        let folder = format!("{}/{HOME_REGION}", org.management().id);
        let users: Vec<_> = company.people.iter().map(|_| dice.uuid()).collect();
        let groups = TEAMS.map(|_| dice.uuid());
        self.export_directory(dice, company, (&users, &groups), &folder, out)?;
        for set in &self.sets {
            let arn = format!("arn:aws:sso:::permissionSet/{}/{}", self.instance, set.id);
            let described = json!({"PermissionSet": {
                "Name": set.name, "PermissionSetArn": arn, "CreatedDate": dice.time_in(2022), "SessionDuration": "PT1H",
            }});
            out.add(&format!("{folder}/sso-admin-describe-permission-set/{}", set.id), described)?;
            for account in &set.accounts {
                let mut holders: Vec<_> = dice.some(&groups, 2).into_iter().map(|id| ("GROUP", id)).collect();
                if dice.percent(30) {
                    holders.push(("USER", dice.pick(&users).clone()));
                }
                if company.is_careful && set.policy == "AdministratorAccess" {
                    holders = users[..2].iter().map(|id| ("USER", id.clone())).collect();
                }
                let assignment = |(kind, id)| {
                    json!({
                        "AccountId": account, "PermissionSetArn": arn, "PrincipalType": kind, "PrincipalId": id,
                    })
                };
                let reply = json!({"AccountAssignments": holders.into_iter().map(assignment).collect::<Value>()});
                out.add(&format!("{folder}/sso-admin-list-account-assignments/{account}-{}", set.id), reply)?;
            }
        }
        Ok(TEAMS.into_iter().zip(groups).filter(|(team, _)| *team == "support").map(|(_, id)| id).collect())
    }

    fn export_directory(
        &self,
        dice: &mut Dice,
        company: &Company,
        (users, groups): (&[String], &[String]),
        folder: &str,
        out: &mut Estate,
    ) -> Result<()> {
        let (store, people, teams) = (&self.store, company.people.iter().zip(users), TEAMS.into_iter().zip(groups));
        let listed = people.clone().map(|(person, id)| {
            let emails = json!([{"Value": person.email, "Type": "work", "Primary": true}]);
            json!({
                "UserName": person.email, "UserId": id, "DisplayName": person.login, "Emails": emails,
                "IdentityStoreId": store,
            })
        });
        out.add(&format!("{folder}/identitystore-list-users"), json!({"Users": listed.collect::<Value>()}))?;
        let listed =
            teams.clone().map(|(team, id)| json!({"GroupId": id, "DisplayName": team, "IdentityStoreId": store}));
        out.add(&format!("{folder}/identitystore-list-groups"), json!({"Groups": listed.collect::<Value>()}))?;
        for (team, group) in teams {
            let mut members = Vec::new();
            for (person, user) in people.clone() {
                if person.team == team || dice.percent(5) {
                    let (id, member) = (dice.uuid(), json!({"UserId": user}));
                    members.push(
                        json!({"IdentityStoreId": store, "MembershipId": id, "GroupId": group, "MemberId": member}),
                    );
                }
            }
            let path = format!("{folder}/identitystore-list-group-memberships/{group}");
            out.add(&path, json!({"GroupMemberships": members}))?;
        }
        Ok(())
    }
}
