//! The ways to gain rights in a directory, and Entra's table of who may reset whose password.

use selvage_authority::Technique;

pub(super) struct Way {
    pub(super) technique: &'static Technique,
    pub(super) gives: Gives,
    /// Any one is enough: an action after `microsoft.directory/`, or one of Microsoft Graph's permissions.
    pub(super) rights: &'static [&'static str],
    /// The built-in roles that have it, for when their definitions have not been read.
    pub(super) roles: &'static [Role],
    pub(super) doubt: Option<&'static str>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Gives {
    Tenant,
    Applications(Class),
    /// But those that are role-assignable.
    Groups(Class),
    /// Those whose password the role may reset.
    Users(Class),
    /// Users or groups, whatever roles they have.
    AnyUser,
    AnyGroup,
}

/// Which of a tenant's applications, groups or users.
pub(super) type Class = &'static str;
pub(super) const ALL: Class = "all";
/// Service principals whose application is registered in the tenant.
pub(super) const OWN: Class = "own";
pub(super) const FOREIGN: Class = "foreign";
pub(super) const AGENT: Class = "agent";
/// What an app role's assignees become in AWS.
pub(super) const SESSION: Class = "session";
pub(super) const SECURITY: Class = "security";
pub(super) const UNIFIED: Class = "unified";
pub(super) const DYNAMIC: Class = "dynamic";
pub(super) const ROLE_ASSIGNABLE: Class = "role_assignable";
/// Groups whose export does not say what kind they are.
pub(super) const UNTOLD: Class = "untold";
pub(super) const CLOUD: Class = "cloud";
pub(super) const SYNCHRONISED: Class = "synchronised";

/// A built-in role's id, which is the same in every tenant, and its name.
pub(super) type Role = (&'static str, &'static str);
const APPLICATION: Role = ("9b895d92-2cd3-44c7-9d02-a6ac2d5ea5c3", "Application Administrator");
const AUTHENTICATION: Role = ("c4e39bd9-1100-46d3-8c65-fb160da0071f", "Authentication Administrator");
const CLOUD_APPLICATION: Role = ("158c047a-c907-4556-b7ef-446551a6b5f7", "Cloud Application Administrator");
const DIRECTORY_READERS: Role = ("88d8e3e3-8f55-4a1e-953a-9b9898b8876b", "Directory Readers");
const DIRECTORY_WRITERS: Role = ("9360feb5-f418-4baa-8175-e2a00bac4301", "Directory Writers");
const EXPERIENCE: Role = ("27460883-1df1-4691-b032-3b79643e5e63", "User Experience Success Manager");
const EXTERNAL_PROVIDER: Role = ("be2f45a1-457d-42af-a067-6ec1fa63bc45", "External Identity Provider Administrator");
const GLOBAL: Role = ("62e90394-69f5-4237-9190-012177145e10", "Global Administrator");
const GOVERNANCE: Role = ("45d8d3c5-c802-45c6-b32a-1d70b5e1e86e", "Identity Governance Administrator");
const GROUPS: Role = ("fdd7a751-b60b-444a-984c-02652fe8fa1c", "Groups Administrator");
const HELPDESK: Role = ("729827e3-9c14-49f7-bb1b-9608f156bbb8", "Helpdesk Administrator");
const HYBRID: Role = ("8ac3fc64-6eca-42ea-9e69-59f4c7b60eb2", "Hybrid Identity Administrator");
const INTUNE: Role = ("3a2c62db-5318-420d-8d74-23affee5d9d5", "Intune Administrator");
const INVITER: Role = ("95e79109-95c0-4d8e-aee3-d01accf2d47b", "Guest Inviter");
const KNOWLEDGE: Role = ("b5a8dcf3-09d5-43a9-a639-8e29ef291470", "Knowledge Administrator");
const KNOWLEDGE_MANAGER: Role = ("744ec460-397e-42ad-a462-8b3f9747a02c", "Knowledge Manager");
const MESSAGES: Role = ("790c1fb9-7f7d-4f88-86a1-ef1f95c05c1b", "Message Center Reader");
const PARTNER_1: Role = ("4ba39ca4-527c-499a-b93d-d9b492c50246", "Partner Tier1 Support");
const PARTNER_2: Role = ("e00e864a-17c5-4a4b-9c06-f5b95a8d5bd8", "Partner Tier2 Support");
const PASSWORD: Role = ("966707d0-3269-4727-9be2-8c3a10f19b9d", "Password Administrator");
const PRIVILEGED_SIGN_IN: Role = ("7be44c8a-adaf-4e2a-84d6-ab2649e08a13", "Privileged Authentication Administrator");
const PRIVILEGED_ROLE: Role = ("e8611ab8-c189-46e8-94e1-60213ab1f814", "Privileged Role Administrator");
const REPORTS: Role = ("4a5d8f65-41da-4de4-8968-e035b65339cf", "Reports Reader");
const USAGE: Role = ("75934031-6c7e-415a-99d7-48dbd49e875e", "Usage Summary Reports Reader");
const USER: Role = ("fe930be7-5e62-47db-91af-98c3a49a38b1", "User Administrator");

/// These may reset anybody's password.
pub(super) const RESETS_ALL: &[Role] = &[GLOBAL, PRIVILEGED_SIGN_IN, PARTNER_2];
/// Each of these may reset that of a user who has no other roles than those beside it. Any other, only with none.
pub(super) const RESETS: [(Role, &[Role]); 4] = [
    (PASSWORD, &[DIRECTORY_READERS, INVITER, PASSWORD]),
    (HELPDESK, &[DIRECTORY_READERS, INVITER, PASSWORD, MESSAGES, REPORTS, USAGE, EXPERIENCE, HELPDESK]),
    (AUTHENTICATION, &[DIRECTORY_READERS, INVITER, PASSWORD, MESSAGES, REPORTS, USAGE, EXPERIENCE, AUTHENTICATION]),
    (USER, &[DIRECTORY_READERS, INVITER, PASSWORD, MESSAGES, REPORTS, USAGE, EXPERIENCE, HELPDESK, GROUPS, USER]),
];

techniques! {
    ADMINISTER = "entra-administer", "give itself whatever a user, group or application of the tenant has";
    ELEVATE = "entra-elevate-to-azure", "take the Global Administrator's right to give roles in all of Azure";
    ASSIGN = "entra-assign-role", "give itself any directory role";
    GRANT = "entra-grant-app-role", "grant an application the permission to give directory roles";
    RESET_ADMINISTRATOR = "entra-reset-administrator", "reset how a Global Administrator signs in";
    FEDERATE = "entra-federate-domain", "have a domain trust its own identity provider, and sign in as others";
    ADD_CREDENTIAL = "entra-add-credential", "add a credential to the application, and sign in as it";
    OWN_APPLICATION = "entra-own-application", "make itself an owner of the application, who can add a credential";
    ASSIGN_APP_ROLE = "entra-assign-app-role", "assign itself the application's role";
    JOIN = "entra-add-member", "add anyone to the group";
    OWN_GROUP = "entra-own-group", "make itself an owner of the group, who can add members";
    EDIT_RULE = "entra-edit-membership-rule", "change the rule that says who is in the group";
    SCHEDULE = "entra-schedule-membership", "add anyone to the group through Privileged Identity Management";
    RESET = "entra-reset-password", "reset the user's password, and sign in as the user";
    ADD_METHOD = "entra-add-sign-in-method", "give the user another way to sign in, and use that";
}

const APPLICATION_ADMINISTRATORS: &[Role] = &[APPLICATION, CLOUD_APPLICATION];
const GROUP_ADMINISTRATORS: &[Role] = &[GROUPS, USER, DIRECTORY_WRITERS, GOVERNANCE];
const SECURITY_GROUP_ADMINISTRATORS: &[Role] =
    &[GROUPS, USER, DIRECTORY_WRITERS, GOVERNANCE, INTUNE, KNOWLEDGE, KNOWLEDGE_MANAGER];
const RESETTERS: &[Role] = &[PASSWORD, HELPDESK, AUTHENTICATION, USER, PARTNER_1, PRIVILEGED_SIGN_IN];
const PASSWORDS: &[&str] = &["users/password/update", "User-PasswordProfile.ReadWrite.All"];
const UNLOCKED: &str = "depends on the application's publisher not having locked its credentials";

pub(super) static WAYS: &[Way] = &[
    Way::new(
        &ASSIGN,
        Gives::Tenant,
        &[GLOBAL, PRIVILEGED_ROLE],
        &["roleAssignments/create", "RoleManagement.ReadWrite.Directory", "RoleAssignmentSchedule.ReadWrite.Directory"],
    ),
    Way::new(
        &GRANT,
        Gives::Tenant,
        &[],
        &["servicePrincipals/managePermissionGrantsForAll.microsoft-company-admin", "AppRoleAssignment.ReadWrite.All"],
    ),
    Way::new(&RESET_ADMINISTRATOR, Gives::Tenant, &[PRIVILEGED_SIGN_IN, PARTNER_2], &[]),
    Way::new(
        &FEDERATE,
        Gives::Tenant,
        &[HYBRID, EXTERNAL_PROVIDER],
        &["domains/federation/update", "Domain.ReadWrite.All", "Domain-InternalFederation.ReadWrite.All"],
    )
    .only_if("depends on a Global Administrator's account taking federated sign-ins"),
    Way::new(
        &ADD_CREDENTIAL,
        Gives::Applications(OWN),
        APPLICATION_ADMINISTRATORS,
        &["applications/credentials/update", "servicePrincipals/credentials/update", "Application.ReadWrite.All"],
    ),
    Way::new(
        &ADD_CREDENTIAL,
        Gives::Applications(FOREIGN),
        APPLICATION_ADMINISTRATORS,
        &["servicePrincipals/credentials/update", "Application.ReadWrite.All"],
    )
    .only_if(UNLOCKED),
    Way::new(
        &ADD_CREDENTIAL,
        Gives::Applications(AGENT),
        &[],
        &["agentIdentityBlueprints/credentials/update", "AgentIdentityBlueprint.AddRemoveCreds.All"],
    ),
    Way::new(
        &ADD_CREDENTIAL,
        Gives::Applications(AGENT),
        APPLICATION_ADMINISTRATORS,
        &["applications/credentials/update", "Application.ReadWrite.All"],
    )
    .only_if("depends on the right covering the agent identity's blueprint"),
    Way::new(
        &OWN_APPLICATION,
        Gives::Applications(OWN),
        &[HYBRID, PARTNER_1],
        &["applications/owners/update", "servicePrincipals/owners/update"],
    ),
    Way::new(&OWN_APPLICATION, Gives::Applications(FOREIGN), &[HYBRID], &["servicePrincipals/owners/update"])
        .only_if(UNLOCKED),
    Way::new(&OWN_APPLICATION, Gives::Applications(OWN), &[], &["ServicePrincipalEndpoint.ReadWrite.All"])
        .only_if("depends on the permission covering owners, which Microsoft does not document"),
    Way::new(
        &ASSIGN_APP_ROLE,
        Gives::Applications(SESSION),
        &[APPLICATION, CLOUD_APPLICATION, USER, GOVERNANCE],
        &["servicePrincipals/appRoleAssignedTo/update"],
    ),
    Way::new(
        &JOIN,
        Gives::Groups(SECURITY),
        SECURITY_GROUP_ADMINISTRATORS,
        &[
            "groups.security/members/update",
            "groups.security.assignedMembership/members/update",
            "GroupMember.ReadWrite.All",
            "Group.ReadWrite.All",
            "Directory.ReadWrite.All",
        ],
    ),
    Way::new(
        &JOIN,
        Gives::Groups(UNIFIED),
        GROUP_ADMINISTRATORS,
        &[
            "groups.unified/members/update",
            "groups.unified.assignedMembership/members/update",
            "GroupMember.ReadWrite.All",
            "Group.ReadWrite.All",
            "Directory.ReadWrite.All",
        ],
    ),
    Way::new(
        &JOIN,
        Gives::Groups(UNTOLD),
        GROUP_ADMINISTRATORS,
        &["groups/members/update", "GroupMember.ReadWrite.All", "Group.ReadWrite.All", "Directory.ReadWrite.All"],
    ),
    Way::new(&OWN_GROUP, Gives::Groups(SECURITY), &[], &["groups.security/owners/update"]),
    Way::new(&OWN_GROUP, Gives::Groups(UNIFIED), &[], &["groups.unified/owners/update"]),
    Way::new(&OWN_GROUP, Gives::Groups(UNTOLD), &[], &["groups/owners/update"]),
    Way::new(
        &EDIT_RULE,
        Gives::Groups(DYNAMIC),
        &[GROUPS, USER, DIRECTORY_WRITERS],
        &["groups/dynamicMembershipRule/update", "Group.ReadWrite.All", "Directory.ReadWrite.All"],
    ),
    Way::new(&SCHEDULE, Gives::AnyGroup, &[], &["PrivilegedAssignmentSchedule.ReadWrite.AzureADGroup"])
        .only_if("depends on Privileged Identity Management taking the group"),
    Way::new(&RESET, Gives::Users(CLOUD), RESETTERS, PASSWORDS),
    Way::new(&RESET, Gives::Users(SYNCHRONISED), RESETTERS, PASSWORDS)
        .only_if("depends on passwords being written back to Active Directory"),
    Way::new(
        &ADD_METHOD,
        Gives::AnyUser,
        &[],
        &["UserAuthenticationMethod.ReadWrite.All", "UserAuthMethod-TAP.ReadWrite.All"],
    )
    .only_if("depends on the user being allowed a Temporary Access Pass"),
];

impl Way {
    const fn new(
        technique: &'static Technique,
        gives: Gives,
        roles: &'static [Role],
        rights: &'static [&'static str],
    ) -> Self {
        Self { technique, gives, rights, roles, doubt: None }
    }

    const fn only_if(self, doubt: &'static str) -> Self {
        Self { doubt: Some(doubt), ..self }
    }
}
