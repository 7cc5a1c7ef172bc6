//! The tenant as Graph gives it: the company's people and teams, its applications, and their roles.

use serde_json::{Value, json};

use crate::company::{Company, TEAMS};
use crate::dice::Dice;

pub(crate) const GLOBAL_ADMINISTRATOR: &str = "62e90394-69f5-4237-9190-012177145e10";
const HELPDESK_ADMINISTRATOR: &str = "729827e3-9c14-49f7-bb1b-9608f156bbb8";

pub(super) struct Directory {
    pub(super) tenant: String,
    /// The service principal that deploys everything.
    pub(super) deployer: String,
    pub(super) is_careful: bool,
    users: Vec<String>,
    teams: [String; TEAMS.len()],
    /// Each with its name.
    managed_identities: Vec<(String, String)>,
}

type Files = Vec<(String, Value)>;

impl Directory {
    pub(super) fn new(dice: &mut Dice, company: &Company) -> Self {
        let (tenant, deployer, teams) = (dice.uuid(), dice.uuid(), TEAMS.map(|_| dice.uuid()));
        let users = company.people.iter().map(|_| dice.uuid()).collect();
        Self { tenant, deployer, is_careful: company.is_careful, users, teams, managed_identities: Vec::new() }
    }

    pub(super) fn team(&self, name: &str) -> &str {
        &self.teams[TEAMS.iter().position(|team| *team == name).unwrap_or_default()]
    }

    /// Who has an administrator's role, or may activate it: one person in a careful company, and otherwise a whole team.
    pub(super) fn administrators(&self, team: &str) -> &str {
        if self.is_careful { &self.users[1] } else { self.team(team) }
    }

    pub(super) fn add_managed_identity(&mut self, dice: &mut Dice, name: &str) -> String {
        let id = dice.uuid();
        self.managed_identities.push((id.clone(), format!("id-{name}")));
        id
    }

    pub(super) fn files(&self, dice: &mut Dice, company: &Company) -> Files {
        let everyone = dice.uuid();
        [self.people(dice, company, &everyone), self.applications(dice, company, &everyone), self.roles(dice)].concat()
    }

    /// The teams are nested in `everyone`.
    fn people(&self, dice: &mut Dice, company: &Company, everyone: &str) -> Files {
        let people = || company.people.iter().zip(&self.users);
        let users = people().map(|(person, id)| {
            let (name, mail, is_enabled) = (&person.login, &person.email, !dice.percent(5));
            json!({
                "id": id,
                "displayName": name,
                "userPrincipalName": mail,
                "mail": mail,
                "accountEnabled": is_enabled,
            })
        });
        let groups = TEAMS.into_iter().map(|team| (team, self.team(team))).chain([("everyone", everyone)]);
        let groups = groups.map(|(name, id)| json!({"id": id, "displayName": name, "securityEnabled": true}));
        let mut files = vec![reply("users", "users", users.collect()), reply("groups", "groups", groups.collect())];
        let member = |kind: &str, id: &str| json!({"@odata.type": format!("#microsoft.graph.{kind}"), "id": id});
        let members = |group: &str, rows| reply(&format!("members-{group}"), "directoryObjects", rows);
        for team in TEAMS {
            let users = people().filter(|(person, _)| person.team == team).map(|(_, id)| member("user", id));
            let workload = member("servicePrincipal", &dice.pick(&self.managed_identities).0);
            files.push(members(self.team(team), users.chain((!self.is_careful).then_some(workload)).collect()));
        }
        files.push(members(everyone, self.teams.iter().map(|id| member("group", id)).collect()));
        let eligible = dice.some(&self.users, 3).into_iter();
        let eligible =
            eligible.map(|id| json!({"principalId": id, "groupId": self.team("security"), "accessId": "member"}));
        let collection = "identityGovernance/privilegedAccess/group/eligibilityScheduleInstances";
        files.push(reply(&format!("eligible-{}", self.team("security")), collection, eligible.collect()));
        files
    }

    fn applications(&self, dice: &mut Dice, company: &Company, everyone: &str) -> Files {
        let (app_id, api, role) = (dice.uuid(), dice.uuid(), dice.uuid());
        let principal = |id: &str, name: &str, kind: &str| {
            json!({
                "id": id,
                "displayName": name,
                "servicePrincipalType": kind,
                "accountEnabled": true,
            })
        };
        let mut own = [principal(&self.deployer, "deployer", "Application"), principal(&api, "HR", "Application")];
        (own[0]["appId"], own[1]["appRoles"]) = (json!(app_id), json!([{"id": role, "value": "People.Read"}]));
        let managed = self.managed_identities.iter().map(|(id, name)| principal(id, name, "ManagedIdentity"));
        let trusts = [
            (
                "https://token.actions.githubusercontent.com".to_owned(),
                format!("repo:{}/infra:ref:refs/heads/main", company.name),
            ),
            (
                format!("https://login.microsoftonline.com/{}/v2.0", self.tenant),
                dice.pick(&self.managed_identities).0.clone(),
            ),
        ];
        let credentials = trusts.map(|(issuer, subject)| {
            json!({
                "name": dice.lower(8),
                "issuer": issuer,
                "subject": subject,
                "audiences": ["api://AzureADTokenExchange"],
            })
        });
        let credentials = &credentials[..if self.is_careful { 1 } else { 2 }];
        let application = json!({
            "id": dice.uuid(),
            "appId": app_id,
            "displayName": "deployer",
            "federatedIdentityCredentials": credentials,
        });
        let assigned = [everyone, self.team("support")]
            .map(|id| json!({"appRoleId": role, "principalId": id, "principalType": "Group", "resourceId": api}));
        vec![
            reply("service-principals", "servicePrincipals", own.into_iter().chain(managed).collect()),
            reply("applications", "applications", json!([application])),
            reply("app-role-assignments", "appRoleAssignments", json!(assigned)),
        ]
    }

    fn roles(&self, dice: &mut Dice) -> Files {
        let definition = |id: &str, name: &str, actions: &[&str]| {
            let actions: Value = actions.iter().map(|action| format!("microsoft.directory/{action}")).collect();
            json!({"id": id, "displayName": name, "rolePermissions": [{"allowedResourceActions": actions}]})
        };
        let everything =
            ["users/allProperties/allTasks", "groups/allProperties/allTasks", "applications/allProperties/allTasks"];
        let definitions = json!([
            definition(GLOBAL_ADMINISTRATOR, "Global Administrator", &everything),
            definition(HELPDESK_ADMINISTRATOR, "Helpdesk Administrator", &["users/password/update"]),
        ]);
        let holds = |id: &str, role: &str, scope: &str| {
            json!({
                "principalId": id,
                "roleDefinitionId": role,
                "directoryScopeId": scope,
            })
        };
        let unit = format!("/administrativeUnits/{}", dice.uuid());
        let active = [
            holds(
                if self.is_careful { &self.users[0] } else { dice.pick(&self.users).as_str() },
                GLOBAL_ADMINISTRATOR,
                "/",
            ),
            holds(self.administrators("support"), HELPDESK_ADMINISTRATOR, &unit),
        ];
        let eligible = [holds(self.administrators("security"), GLOBAL_ADMINISTRATOR, "/")];
        vec![
            reply("role-definitions", "roleManagement/directory/roleDefinitions", definitions),
            reply("role-assignments", "roleManagement/directory/roleAssignments", json!(active)),
            reply("eligible-roles", "roleManagement/directory/roleEligibilityScheduleInstances", json!(eligible)),
        ]
    }
}

fn reply(file: &str, collection: &str, rows: Value) -> (String, Value) {
    let context = format!("https://graph.microsoft.com/beta/$metadata#{collection}");
    (format!("entra/{file}"), json!({"@odata.context": context, "value": rows}))
}
