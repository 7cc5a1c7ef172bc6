//! The roles, users, groups and policies that the company made itself.

use super::details::{Iam, Identity};
use crate::aws::model::{Principal, Purpose, Scope};
use crate::aws::policies::syntax::{document, words};
use crate::aws::policies::{identity, trust};
use crate::dice::Dice;

const BOUNDARIES: [&str; 2] = ["WorkloadBoundary", "DeveloperBoundary"];
const GROUPS: [(&str, &[&str]); 4] = [
    ("Staff", &["SelfService", "IAMUserChangePassword"]),
    ("Administrators", &["AdministratorAccess", "RequireMfa"]),
    ("Developers", &["TeamAccess", "AmazonEC2ContainerRegistryPowerUser"]),
    ("Analysts", &["Analytics", "AmazonDynamoDBReadOnlyAccess"]),
];
/// What is attached when no one takes the time to write a policy.
const SHORTCUTS: &str = "AmazonS3ReadOnlyAccess AmazonS3FullAccess AmazonDynamoDBFullAccess AmazonSQSFullAccess \
    AmazonSNSFullAccess SecretsManagerReadWrite AWSLambda_FullAccess IAMReadOnlyAccess";
/// All that a guarded account attaches.
const WITHOUT_DATA: &str = "AWSLambdaBasicExecutionRole AWSLambdaVPCAccessExecutionRole CloudWatchAgentServerPolicy \
    ViewOnlyAccess SecurityAudit IAMReadOnlyAccess";

pub(super) fn identities(dice: &mut Dice, scope: Scope) -> Iam {
    let groups = GROUPS.map(|(name, policies)| Identity::new("/", name, policies)).into();
    let mut iam = Iam { groups, ..Iam::default() };
    let shared = [
        ("SelfService", identity::self_service(scope)),
        ("RequireMfa", identity::require_mfa()),
        ("TeamAccess", identity::by_team(dice)),
        ("Analytics", identity::analytics(dice, scope)),
    ];
    let boundaries = BOUNDARIES.map(|name| (name, identity::boundary(dice, scope)));
    iam.policies.extend(shared.into_iter().chain(boundaries).map(|(name, policy)| (name.to_owned(), policy)));
    for principal in &scope.account.principals {
        let mut identity = Identity::new(principal.path, &principal.name, &managed(dice, scope, principal.purpose));
        let access = identity::access(dice, scope, principal);
        if !access.is_empty() && dice.percent(25) {
            identity.attached.push(format!("{}-access", principal.name));
            iam.policies.insert(format!("{}-access", principal.name), document(access));
        } else if !access.is_empty() {
            identity.inline.push(("access", document(access)));
        }
        match principal.purpose {
            Purpose::Pipeline => identity.inline.push(("deploy", document(identity::deployment(principal)))),
            Purpose::Service => identity.inline.push(("telemetry", document(identity::telemetry(principal)))),
            _ => {}
        }
        identity.boundary = dice.percent(18).then(|| dice.word(&BOUNDARIES).to_owned());
        identity.tags = tags(dice, scope, principal);
        if principal.purpose == Purpose::User {
            identity.groups = dice.some(&GROUPS, 3).into_iter().map(|(name, _)| name.to_owned()).collect();
            identity
                .groups
                .retain(|name| !(scope.account.is_guarded || (scope.org.is_careful && name == "Administrators")));
            iam.users.push(identity);
        } else {
            iam.roles.push(identity.trusting(trust::of(dice, scope, principal)));
        }
    }
    iam
}

fn managed(dice: &mut Dice, scope: Scope, purpose: Purpose) -> Vec<&'static str> {
    let (chance, usual) = match purpose {
        Purpose::Function => (95, "AWSLambdaBasicExecutionRole AWSLambdaVPCAccessExecutionRole"),
        Purpose::Service => {
            (60, "AmazonECSTaskExecutionRolePolicy AmazonSSMManagedInstanceCore CloudWatchAgentServerPolicy")
        }
        Purpose::Pipeline => (35, "AmazonEC2ContainerRegistryPowerUser PowerUserAccess AdministratorAccess"),
        Purpose::Shared => (45, "ReadOnlyAccess ViewOnlyAccess Analytics PowerUserAccess AdministratorAccess"),
        Purpose::Vendor => (90, "SecurityAudit ReadOnlyAccess"),
        Purpose::Agent | Purpose::User => (20, "AmazonDynamoDBReadOnlyAccess"),
    };
    let options = [(chance, usual), (12, SHORTCUTS), (12, "TeamAccess")];
    let drawn = options.map(|(chance, names)| dice.percent(chance).then(|| dice.word(&words(names))));
    let is_permitted = |name: &&str| match scope.account.is_guarded {
        true => words(WITHOUT_DATA).contains(name),
        false => !scope.org.is_careful || !["AdministratorAccess", "AWSLambda_FullAccess"].contains(name),
    };
    drawn.into_iter().flatten().filter(is_permitted).collect()
}

fn tags(dice: &mut Dice, scope: Scope, principal: &Principal) -> Vec<(&'static str, &'static str)> {
    let tags =
        [(85, "team", principal.application.team), (60, "environment", scope.account.stage), (10, "clearance", "high")];
    tags.into_iter().filter(|(chance, ..)| dice.percent(*chance)).map(|(_, key, value)| (key, value)).collect()
}
