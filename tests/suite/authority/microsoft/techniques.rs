//! Each way of gaining rights in Entra and Azure: where it works, and where a missing right or a limit stops it.

use std::collections::BTreeSet;

use itertools::Itertools as _;
use selvage_connectors::Input;
use serde_json::{Value, json};

use super::tenant::{
    GET_SECRET, READ_BLOB, SUBSCRIPTION, assignment, definition, denial, directory_role, file, graph, graph_permission,
    guid, prize, prizes, related,
};
use crate::authority::asking::{name, route};
use crate::harness::{Backend, World};

const SURE: &str = "configured";
const PERHAPS: &str = "conditional";

/// The technique, how sure it is, its target's type after `Microsoft.`, and all the actions that it takes. An action
/// that starts with `/` is one of that type's.
const AZURE: [(&str, &str, &str, &[&str]); 18] = [
    ("assign-role", SURE, "Web/sites", &["Microsoft.Authorization/roleAssignments/write"]),
    ("edit-role", PERHAPS, "Web/sites", &["Microsoft.Authorization/roleDefinitions/write"]),
    ("storage-keys", SURE, "Storage/storageAccounts", &["/listKeys/action"]),
    ("enable-storage-keys", SURE, "Storage/storageAccounts", &["/listKeys/action", "/write"]),
    ("vault-policy", SURE, "KeyVault/vaults", &["/accessPolicies/write"]),
    ("federate-identity", SURE, IDENTITY, &["/federatedIdentityCredentials/write"]),
    ("attach-identity", SURE, IDENTITY, &["/assign/action", "Microsoft.Compute/virtualMachines/write"]),
    ("run-on-machine", SURE, "Compute/virtualMachines", &["/runCommand/action"]),
    ("sign-in-to-machine", PERHAPS, "Compute/virtualMachines", &["/loginAsAdmin/action"]),
    ("run-on-scale-set", SURE, "Compute/virtualMachineScaleSets", &["/extensions/write"]),
    ("deploy-to-app", SURE, "Web/sites", &["/publish/action"]),
    ("edit-workflow", SURE, "Logic/workflows", &["/write"]),
    ("run-runbook", SURE, "Automation/automationAccounts", &["/runbooks/write", "/jobs/write"]),
    ("run-on-cluster", PERHAPS, "ContainerService/managedClusters", &["/listClusterAdminCredential/action"]),
    ("run-registry-task", PERHAPS, "ContainerRegistry/registries", &["/tasks/write"]),
    ("run-container", SURE, "App/containerApps", &["/exec/action"]),
    ("reconfigure-service", SURE, "DataFactory/factories", &["/pipelines/write"]),
    ("reconfigure-service", PERHAPS, "Synapse/workspaces", &["*/write"]),
];
const IDENTITY: &str = "ManagedIdentity/userAssignedIdentities";

/// How a holder has its right.
#[derive(Clone, Copy)]
enum Has {
    /// A built-in role whose definition is not imported, over the tenant.
    Role(&'static str),
    /// The same over a unit that has only the user `PLAIN`.
    RoleOverUnit(&'static str),
    /// A custom role with one action after `microsoft.directory/`.
    Action(&'static str),
    Graph(&'static str),
}
use Has::{Action, Graph, Role, RoleOverUnit};

const GLOBAL: &str = "62e90394-69f5-4237-9190-012177145e10";
const PRIVILEGED_ROLE: &str = "e8611ab8-c189-46e8-94e1-60213ab1f814";
const PRIVILEGED_SIGN_IN: &str = "7be44c8a-adaf-4e2a-84d6-ab2649e08a13";
const HELPDESK: &str = "729827e3-9c14-49f7-bb1b-9608f156bbb8";
const PASSWORD: &str = "966707d0-3269-4727-9be2-8c3a10f19b9d";
const REPORTS: &str = "4a5d8f65-41da-4de4-8968-e035b65339cf";
const GROUPS: &str = "fdd7a751-b60b-444a-984c-02652fe8fa1c";

const PLAIN: usize = 10;
const OUTSIDE_UNIT: usize = 11;
const REPORTER: usize = 12;
const GUARDED: usize = 13;
const GROUP: usize = 20;
const DYNAMIC: usize = 21;
const ASSIGNABLE: usize = 22;
const APP: usize = 30;
const FOREIGN: usize = 31;
/// Nobody has a role on it.
const SUBSCRIPTION_ITSELF: usize = 0;
/// It is in AWS's terms, and has no prize.
const SESSION: usize = 1;

/// The technique, how sure it is, its target, a right with which it works, and one with which it does not.
const ENTRA: [(&str, &str, usize, Has, Has); 20] = [
    ("assign-role", SURE, ASSIGNABLE, Role(PRIVILEGED_ROLE), Role(GROUPS)),
    ("administer", SURE, GUARDED, Role(GLOBAL), Role(HELPDESK)),
    ("elevate-to-azure", SURE, SUBSCRIPTION_ITSELF, Role(GLOBAL), Graph("Application.ReadWrite.All")),
    (
        "grant-app-role",
        SURE,
        ASSIGNABLE,
        Graph("AppRoleAssignment.ReadWrite.All"),
        Action("servicePrincipals/allProperties/allTasks"),
    ),
    ("reset-administrator", SURE, GUARDED, Role(PRIVILEGED_SIGN_IN), RoleOverUnit(PRIVILEGED_SIGN_IN)),
    ("federate-domain", PERHAPS, GUARDED, Action("domains/federation/update"), Action("domains/standard/read")),
    ("add-credential", SURE, APP, Action("applications/credentials/update"), Graph("Application.Read.All")),
    ("add-credential", PERHAPS, FOREIGN, Graph("Application.ReadWrite.All"), Action("applications/credentials/update")),
    ("own-application", SURE, APP, Action("applications/owners/update"), Action("applications/basic/update")),
    ("assign-app-role", SURE, SESSION, Action("servicePrincipals/appRoleAssignedTo/update"), Role(GROUPS)),
    ("add-member", SURE, GROUP, Role(GROUPS), Action("groups.unified/members/update")),
    ("add-member", SURE, GROUP, Graph("GroupMember.ReadWrite.All"), RoleOverUnit(GROUPS)),
    ("own-group", SURE, GROUP, Action("groups/owners/update"), Action("groups/basic/update")),
    (
        "edit-membership-rule",
        SURE,
        DYNAMIC,
        Action("groups/dynamicMembershipRule/update"),
        Action("groups/members/update"),
    ),
    (
        "schedule-membership",
        PERHAPS,
        ASSIGNABLE,
        Graph("PrivilegedAssignmentSchedule.ReadWrite.AzureADGroup"),
        Graph("Group.ReadWrite.All"),
    ),
    ("reset-password", SURE, REPORTER, Role(HELPDESK), Role(PASSWORD)),
    ("reset-password", SURE, OUTSIDE_UNIT, Role(PASSWORD), RoleOverUnit(HELPDESK)),
    ("reset-password", SURE, PLAIN, RoleOverUnit(HELPDESK), Action("users/basic/update")),
    ("reset-password", SURE, PLAIN, Graph("User-PasswordProfile.ReadWrite.All"), Graph("User.Read.All")),
    (
        "add-sign-in-method",
        PERHAPS,
        GUARDED,
        Graph("UserAuthenticationMethod.ReadWrite.All"),
        Graph("User-PasswordProfile.ReadWrite.All"),
    ),
];

#[test]
fn every_technique_has_a_case() {
    let cases = AZURE.iter().map(|case| format!("azure-{}", case.0));
    let cases: BTreeSet<_> = cases.chain(ENTRA.iter().map(|case| format!("entra-{}", case.0))).collect();
    let system = selvage_systems::SYSTEMS.iter().find(|system| system.about().name == "Entra and Azure").unwrap();
    let all: BTreeSet<_> = system.techniques().iter().map(|technique| technique.id.to_owned()).collect();
    assert_eq!(cases, all);
    let manual = include_str!("../../../../docs/sources/entra-azure.md");
    assert_eq!(all.iter().filter(|id| !manual.contains(&format!("`{id}`"))).collect_vec(), Vec::<&String>::new());
}

/// Each case has a resource group and three holders: one with the rights, one that lacks the last of them, and one from
/// whom a deny assignment takes the first.
#[tokio::test]
async fn each_azure_technique_needs_all_its_rights_and_yields_to_a_deny_assignment() {
    let [mut resources, mut definitions, mut assignments, mut denials] = [const { Vec::new() }; 4];
    let (mut holders, mut questions) = (Vec::new(), Vec::new());
    for (n, (technique, _, kind, actions)) in AZURE.into_iter().enumerate() {
        let (group, kind) = (format!("{SUBSCRIPTION}/resourceGroups/rg{n}"), format!("Microsoft.{kind}"));
        let id = format!("{group}/providers/{kind}/target{n}");
        let mut resource = json!({"id": id, "name": format!("target{n}"), "type": kind, "location": "x"});
        questions.push(match technique {
            "storage-keys" | "enable-storage-keys" => {
                resource["allowSharedKeyAccess"] = (technique == "storage-keys").into();
                (id, Some(READ_BLOB))
            }
            "vault-policy" => {
                resource["properties"] = json!({"accessPolicies": []});
                (id, Some(GET_SECRET))
            }
            _ => {
                let field = if kind.ends_with(IDENTITY) { &mut resource } else { &mut resource["identity"] };
                field["principalId"] = guid(100 + n).into();
                (prize(100 + n), None)
            }
        });
        resources.push(resource);
        let actions = actions.iter().map(|it| if it.starts_with('/') { format!("{kind}{it}") } else { it.to_string() });
        let actions = actions.collect_vec();
        let is_on_data = ["sign-in-to-machine", "run-container"].contains(&technique);
        let (has, lacks) = if is_on_data { ("dataActions", "notDataActions") } else { ("actions", "notActions") };
        definitions.push(definition(&guid(200 + n), json!([{has: actions}])));
        definitions.push(definition(&guid(300 + n), json!([{has: actions, lacks: [actions.last()]}])));
        for (holder, role) in [(400, 200), (500, 300), (600, 200)] {
            assignments.push(assignment(holder + n, &guid(role + n), &group));
            holders.push(holder + n);
        }
        let whom = json!({"principals": [{"id": guid(600 + n), "type": "ServicePrincipal"}]});
        denials.push(denial(&format!("d{n}"), &group, json!({has: [actions[0]]}), whom));
    }
    let world = World::start(Backend::Embedded).await.unwrap();
    let lists = [("resources", resources), ("definitions", definitions), ("held", assignments), ("denials", denials)];
    let mut files = Vec::from(lists.map(|(name, rows)| file(name, rows.into())));
    files.extend([
        prizes(100..100 + AZURE.len()),
        graph("servicePrincipals", holders.into_iter().map(holder).collect()),
    ]);
    world.import_tenant(&files).await;

    for (n, ((technique, assurance, ..), (resource, action))) in AZURE.into_iter().zip(questions).enumerate() {
        let question = [("resource", resource.as_str())].into_iter().chain(action.map(|it| ("action", it)));
        let case = Case { technique: format!("azure-{technique}"), assurance, question: question.collect() };
        case.holds(&world, 400 + n, &[500 + n, 600 + n]).await;
    }
}

#[tokio::test]
async fn each_entra_technique_takes_its_own_right_and_no_lesser_one() {
    let holdings = ENTRA.iter().enumerate().flat_map(|(n, case)| [(400 + n, case.3), (500 + n, case.4)]).collect_vec();
    let (mut roles, mut definitions, mut permissions) = (vec![directory_role(REPORTER, REPORTS, "/")], vec![], vec![]);
    for &(holder, has) in &holdings {
        match has {
            Role(role) => roles.push(directory_role(holder, role, "/")),
            RoleOverUnit(role) => {
                roles.push(directory_role(holder, role, &format!("/administrativeUnits/{}", guid(60))))
            }
            Action(action) => {
                let blocks = json!([{"allowedResourceActions": [format!("microsoft.directory/{action}")]}]);
                definitions.push(json!({"id": guid(holder + 300), "displayName": action, "rolePermissions": blocks}));
                roles.push(directory_role(holder, &guid(holder + 300), "/"));
            }
            Graph(permission) => permissions.push((holder, permission)),
        }
    }
    let (api, assigned) = graph_permission(&permissions);
    let mut principals = holdings.iter().map(|(n, _)| holder(*n)).chain([api]).collect_vec();
    let aws = json!([{"id": guid(51), "displayName": "aws", "value": "arn:aws:iam::1:role/r,arn:aws:iam::1:saml-provider/p"}]);
    principals.extend([
        json!({"id": guid(APP), "displayName": "app", "servicePrincipalType": "Application", "appRoles": aws}),
        json!({"id": guid(FOREIGN), "displayName": "foreign", "appOwnerOrganizationId": guid(9)}),
    ]);
    let mut files = targets();
    files.extend([
        graph("servicePrincipals", principals.into()),
        graph("roleDefinitions", definitions.into()),
        graph("roleAssignments", roles.into()),
        assigned,
    ]);
    let world = World::start(Backend::Embedded).await.unwrap();
    world.import_tenant(&files).await;

    for (n, (technique, assurance, target, ..)) in ENTRA.into_iter().enumerate() {
        let resource = match target {
            SUBSCRIPTION_ITSELF => super::tenant::payroll(),
            SESSION => "aws (SAML sign-in)".to_owned(),
            _ => prize(target),
        };
        let case = Case { technique: format!("entra-{technique}"), assurance, question: vec![("resource", &resource)] };
        // An administrator gets to a prize in Azure by a shorter way than through its holder.
        let target_itself = guid(target);
        let question =
            if technique == "administer" { vec![("resource", target_itself.as_str())] } else { case.question };
        Case { question, ..case }.holds(&world, 400 + n, &[500 + n]).await;
    }
}

/// The users and groups, each with a prize.
fn targets() -> Vec<Input> {
    let users =
        [PLAIN, OUTSIDE_UNIT, REPORTER, GUARDED].map(|n| json!({"id": guid(n), "displayName": format!("u{n}")}));
    let groups = json!([
        {"id": guid(GROUP), "securityEnabled": true},
        {"id": guid(DYNAMIC), "securityEnabled": true, "groupTypes": ["DynamicMembership"]},
        {"id": guid(ASSIGNABLE), "securityEnabled": true, "isAssignableToRole": true},
    ]);
    vec![
        graph("users", users.into()),
        graph("groups", groups),
        related("groups", ASSIGNABLE, "members", &[("user", GUARDED)]),
        graph("administrativeUnits", json!([{"id": guid(60), "members": [{"id": guid(PLAIN)}]}])),
        file("resources", json!([{"id": super::tenant::payroll(), "name": "payroll", "location": "x"}])),
        prizes([PLAIN, OUTSIDE_UNIT, REPORTER, GUARDED, GROUP, DYNAMIC, ASSIGNABLE, APP, FOREIGN]),
    ]
}

/// A managed identity, so that no other holder can add a credential to it.
fn holder(n: usize) -> Value {
    json!({"id": guid(n), "displayName": format!("holder{n}"), "servicePrincipalType": "ManagedIdentity"})
}

struct Case<'a> {
    technique: String,
    assurance: &'static str,
    question: Vec<(&'a str, &'a str)>,
}

impl Case<'_> {
    /// Searching from either end.
    async fn holds(&self, world: &World, works: usize, stopped: &[usize]) {
        let Self { technique, assurance, question } = self;
        let items = world.items(&route("/who-can", question)).await;
        let of = |n: usize| items.iter().filter(move |it| name(it, "origin_id") == format!("holder{n}"));
        let takes_it = |item: &&Value| item.to_string().contains(&format!("\"{technique}\""));
        let found = of(works).find(takes_it).unwrap_or_else(|| panic!("{technique}: {}", of(works).join("\n")));
        assert_eq!(found["assurance"], *assurance, "{technique}: {found}");
        for &holder in stopped {
            assert_eq!(of(holder).next(), None, "{technique} is not stopped");
        }
        // Only grants are listed forwards, and not whom the holder can act as.
        if found["actions"].as_array().is_some_and(|actions| !actions.is_empty()) {
            let reached = world.items(&format!("/entities/holder{works}/reach")).await;
            assert!(reached.iter().filter(takes_it).any(|it| it["assurance"] == *assurance), "{technique} forwards");
        }
    }
}
