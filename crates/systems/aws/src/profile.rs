//! What findings need to know about AWS's entities: their accounts, whom they stand for, and whom a role really trusts.

use selvage_authority::linking::Record;
use selvage_authority::{Agent, AgentKind, Editing, Exposure, Manager, Openness, Outsider, Party, People, Profile};
use selvage_aws_policy::{Arn, Audience};
use selvage_domain::EntityType;
use selvage_wildcards::literal_start;

use crate::linking::{Trust, Trusted, trusts_of};
use crate::setups;

/// Issuers that give a token to anyone who signs up.
const PUBLIC_ISSUERS: [&str; 5] = [
    "token.actions.githubusercontent.com",
    "gitlab.com",
    "app.terraform.io",
    "accounts.google.com",
    "cognito-identity.amazonaws.com",
];

/// Is part of the estate once any organisation is.
const ANY_ORGANIZATION: &str = "aws-organization";

pub(crate) fn fill(record: &Record<'_>, profile: &mut Profile) {
    let trusts = trusts_of(record);
    let entity_type = record.entity.entity_type;
    let is_principal =
        entity_type == EntityType::Identity || (entity_type == EntityType::Role && record.has("trust_policy"));
    if let Some(arn) = is_principal.then(|| record.text("arn")?.parse::<Arn>().ok()).flatten() {
        // AWS makes service-linked roles for its own use, and their owners cannot take their access away.
        profile.watchers = crate::arns::is_service_linked(&arn.to_string()).then(Vec::new);
        profile.places.push(account_place(&arn.account));
        profile.setup = setups::recognise(record, &arn, &trusts, manager);
        let is_whole_account = |trust: &Trust| {
            matches!(&trust.trusted, Trusted::Account { account_id, principal: None } if *account_id != arn.account)
                && trust.guards.is_empty()
        };
        if trusts.iter().any(is_whole_account) || setups::is_for_permission_set(&arn) {
            profile.exposure = Exposure::Broad;
        }
    }
    profile.trusts.extend(trusts.into_iter().filter_map(judge));
    if record.entity.source_system.starts_with("aws") || record.entity.source_system == "oidc" {
        by_subtype(record, profile);
    }
}

fn by_subtype(record: &Record<'_>, profile: &mut Profile) {
    match record.text("subtype").unwrap_or_default().as_str() {
        "iam_user" => profile.people = Some(People::User),
        "iam_group" => profile.people = Some(People::Group),
        "assigned_permission_set" => {
            (profile.people, profile.setup) = (Some(People::PermissionSet), Some(setups::IDENTITY_CENTER));
        }
        "bedrock_agent" => profile.agent = Some(Agent::on("Bedrock")),
        "agentcore_runtime" => (profile.exposure, profile.agent) = (Exposure::Agent, Some(Agent::on("AgentCore"))),
        "agentcore_gateway" => profile.agent = Some(Agent { kind: AgentKind::McpServer, ..Agent::on("AgentCore") }),
        "instance_profile" => profile.is_stand_in = true,
        "managed_policy" => {
            let is_awss = record.text("policy_arn").is_some_and(|arn| arn.contains(":iam::aws:policy/"));
            profile.editing = if is_awss { Editing::Fixed } else { Editing::Shared };
        }
        "organization" => {
            profile.places.extend([ANY_ORGANIZATION.to_owned(), member_place(&record.entity.source_id)]);
            let management = record.text("management_account_id").map(|id| manager(setups::MANAGEMENT, &id));
            profile.places.extend(management.into_iter().flat_map(|it| [it.confirming_place, it.telling_place]));
        }
        "aws_account" => profile.places.push(member_place(&record.entity.source_id)),
        "outsider" => {
            if let Some((exposure, outsider)) = outsider(record) {
                (profile.exposure, profile.outsider) = (exposure, Some(outsider));
            }
        }
        _ => {}
    }
}

/// `None` for one of AWS's services, which acts only for the resources that are set up to use it.
fn outsider(record: &Record<'_>) -> Option<(Exposure, Outsider)> {
    let named = |party| Outsider { party: Some(party), ..Outsider::default() };
    if let Some((issuer, pattern)) = record.text("issuer").zip(record.text("subject")) {
        let provider = issuer.trim_start_matches("https://").to_owned();
        let exposure = if PUBLIC_ISSUERS.contains(&provider.as_str()) { Exposure::Public } else { Exposure::Broad };
        return Some((exposure, named(Party::Subjects { provider, pattern })));
    }
    Some(match record.text("audience")?.parse().ok()? {
        Audience::Anyone => (Exposure::Public, named(Party::Anyone)),
        Audience::Organization(id) => {
            let (own_place, telling_place) = (Some(member_place(&id)), Some(ANY_ORGANIZATION.to_owned()));
            (Exposure::External, Outsider { own_place, telling_place, ..named(Party::Anyone) })
        }
        audience => {
            let id = audience.account()?.to_owned();
            (Exposure::External, Outsider { own_place: Some(member_place(&id)), ..named(Party::AwsAccount { id }) })
        }
    })
}

fn manager(part: &'static str, account: &str) -> Manager {
    Manager {
        part,
        account: account.to_owned(),
        scanned_place: account_place(account),
        confirming_place: format!("aws-{part}/{account}"),
        telling_place: format!("aws-{part}"),
    }
}

/// Of an organisation that has been read, or of an account in one.
fn member_place(id: &str) -> String {
    format!("{ANY_ORGANIZATION}/{id}")
}

/// `None` stands for service principals that were imported without saying whose they are.
pub fn entra_tenant_place(id: Option<&str>) -> String {
    format!("entra-tenant/{}", id.unwrap_or_default())
}

fn account_place(id: &str) -> String {
    format!("aws-account/{id}")
}

fn judge(Trust { trusted, guards, .. }: Trust) -> Option<selvage_authority::Trust> {
    let subjects = |provider: String, pattern: String| {
        let provider = provider.split_once(":oidc-provider/").map_or(&*provider, |(_, issuer)| issuer).to_owned();
        let openness = if PUBLIC_ISSUERS.contains(&provider.as_str()) { Openness::Public } else { Openness::Wide };
        (Party::Subjects { provider, pattern }, openness, Vec::new())
    };
    let (party, openness, places) = match trusted {
        Trusted::Anyone => (Party::Anyone, Openness::Public, Vec::new()),
        Trusted::AnySubject { provider } => subjects(provider, "*".to_owned()),
        Trusted::SubjectPattern { pattern, .. } if has_one_owner(&pattern) => return None,
        Trusted::SubjectPattern { provider, pattern } => subjects(provider, pattern),
        Trusted::DeletedPrincipal { id } => (Party::DeletedPrincipal { id }, Openness::Dead, Vec::new()),
        Trusted::Account { account_id: id, .. } => {
            (Party::AwsAccount { id: id.clone() }, Openness::Named, vec![account_place(&id)])
        }
        Trusted::EntraTenant { tenant_id } => {
            let id = tenant_id.to_lowercase();
            let places = [Some(id.as_str()), None].map(entra_tenant_place).into();
            (Party::EntraTenant { id }, Openness::Named, places)
        }
    };
    Some(selvage_authority::Trust { party, openness, guards: guards.into_iter().collect(), places })
}

/// Whether all that fits a pattern lies in one GitHub owner, GitLab group, Terraform organisation or Kubernetes namespace.
fn has_one_owner(pattern: &str) -> bool {
    let owners = [("repo:", '/'), ("project_path:", '/'), ("organization:", ':'), ("system:serviceaccount:", ':')];
    owners
        .iter()
        .any(|&(prefix, end)| literal_start(pattern).strip_prefix(prefix).is_some_and(|rest| rest.contains(end)))
}
