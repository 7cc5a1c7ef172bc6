//! The ways to gain rights through Resource Manager.

use selvage_authority::Technique;

use crate::scopes::ASSIGN_ROLE;

pub(super) struct Way {
    pub(super) technique: &'static Technique,
    /// What it leads to: one of the kinds below, or the code in a resource of this type.
    pub(super) kind: &'static str,
    /// Any one is enough.
    pub(super) actions: &'static [&'static str],
    pub(super) also: Also,
    pub(super) doubt: Option<&'static str>,
}

/// A second right, of which again any one is enough.
#[derive(Clone, Copy)]
pub(super) enum Also {
    Nothing,
    OnTarget(&'static [&'static str]),
    Anywhere(&'static [&'static str]),
}

/// The scope of the assignment itself.
pub(super) const OWN_SCOPE: &str = "scope";
pub(super) const STORAGE: &str = "storage";
pub(super) const KEYLESS_STORAGE: &str = "keyless storage";
pub(super) const POLICY_VAULT: &str = "vault with policies";
pub(super) const UNREAD_VAULT: &str = "unread vault";
pub(super) const IDENTITY: &str = "user-assigned identity";
pub(super) const OTHER_CODE: &str = "other code";

techniques! {
    ASSIGN = "azure-assign-role", "give itself any Azure role there";
    EDIT_ROLE = "azure-edit-role", "add any action to a custom role";
    LIST_KEYS = "azure-storage-keys", "get the storage account's keys, which open all its data";
    ENABLE_KEYS = "azure-enable-storage-keys", "switch the storage account's keys back on, and get them";
    SET_POLICY = "azure-vault-policy", "give itself an access policy on the vault";
    FEDERATE = "azure-federate-identity", "add a federated credential to the managed identity, and sign in as it";
    ATTACH = "azure-attach-identity", "attach the managed identity to a resource that runs its own code";
    RUN_ON_MACHINE = "azure-run-on-machine", "run commands on the machine, and so use its managed identities";
    SIGN_IN = "azure-sign-in-to-machine", "sign in to the machine, and so use its managed identities";
    RUN_ON_SCALE_SET = "azure-run-on-scale-set", "run commands in the scale set, and so use its managed identities";
    DEPLOY = "azure-deploy-to-app", "replace the code of the function or web app, which runs as its managed identities";
    EDIT_WORKFLOW = "azure-edit-workflow", "change the Logic App's workflow, which runs as its managed identities";
    RUN_RUNBOOK = "azure-run-runbook", "write and start a runbook, which runs as the account's managed identities";
    RUN_ON_CLUSTER = "azure-run-on-cluster", "administer the Kubernetes cluster, and run code on its nodes";
    RUN_TASK = "azure-run-registry-task", "run a task in the container registry, with its managed identities";
    RUN_CONTAINER = "azure-run-container", "replace or enter the container, which runs as its managed identities";
    RECONFIGURE = "azure-reconfigure-service", "change what the service does with its managed identities";
}

const KEYS: &[&str] = &[
    "Microsoft.Storage/storageAccounts/listKeys/action",
    "Microsoft.Storage/storageAccounts/regenerateKey/action",
    "Microsoft.Storage/storageAccounts/listAccountSas/action",
    "Microsoft.Storage/storageAccounts/listServiceSas/action",
];
const POLICIES: &[&str] = &["Microsoft.KeyVault/vaults/accessPolicies/write", "Microsoft.KeyVault/vaults/write"];
const HOSTS: &[&str] = &[
    "Microsoft.Compute/virtualMachines/write",
    "Microsoft.Compute/virtualMachineScaleSets/write",
    "Microsoft.Web/sites/write",
    "Microsoft.Logic/workflows/write",
    "Microsoft.Automation/automationAccounts/write",
    "Microsoft.App/containerApps/write",
    "Microsoft.App/jobs/write",
    "Microsoft.ContainerInstance/containerGroups/write",
    "Microsoft.Resources/deploymentScripts/write",
    ASSIGN_ROLE,
];
const REGISTRY_TASKS: &[&str] =
    &["Microsoft.ContainerRegistry/registries/tasks/write", "Microsoft.ContainerRegistry/registries/taskruns/write"];
const SIGNING_IN: &str = "depends on the machine being reachable, and taking Entra sign-ins";

pub(super) static WAYS: &[Way] = &[
    Way::new(&ASSIGN, OWN_SCOPE, &[ASSIGN_ROLE, "Microsoft.Authorization/roleAssignmentScheduleRequests/write"]),
    Way::new(&EDIT_ROLE, OWN_SCOPE, &["Microsoft.Authorization/roleDefinitions/write"])
        .only_if("depends on its having a custom role that can be assigned only there"),
    Way::new(&LIST_KEYS, STORAGE, KEYS),
    Way::new(&ENABLE_KEYS, KEYLESS_STORAGE, &["Microsoft.Storage/storageAccounts/write"]).with(Also::OnTarget(KEYS)),
    Way::new(&SET_POLICY, POLICY_VAULT, POLICIES),
    Way::new(&SET_POLICY, UNREAD_VAULT, POLICIES)
        .only_if("depends on the vault using access policies, which its settings would show"),
    Way::new(
        &FEDERATE,
        IDENTITY,
        &["Microsoft.ManagedIdentity/userAssignedIdentities/federatedIdentityCredentials/write"],
    ),
    Way::new(&ATTACH, IDENTITY, &["Microsoft.ManagedIdentity/userAssignedIdentities/assign/action"])
        .with(Also::Anywhere(HOSTS)),
    Way::new(
        &RUN_ON_MACHINE,
        "microsoft.compute/virtualmachines",
        &[
            "Microsoft.Compute/virtualMachines/runCommand/action",
            "Microsoft.Compute/virtualMachines/runCommands/write",
            "Microsoft.Compute/virtualMachines/extensions/write",
        ],
    ),
    Way::new(
        &RUN_ON_MACHINE,
        "microsoft.hybridcompute/machines",
        &["Microsoft.HybridCompute/machines/runCommands/write", "Microsoft.HybridCompute/machines/extensions/write"],
    ),
    Way::new(
        &SIGN_IN,
        "microsoft.compute/virtualmachines",
        &["Microsoft.Compute/virtualMachines/loginAsAdmin/action", "Microsoft.Compute/virtualMachines/login/action"],
    )
    .only_if(SIGNING_IN),
    Way::new(&SIGN_IN, "microsoft.hybridcompute/machines", &["Microsoft.HybridCompute/machines/loginAsAdmin/action"])
        .only_if(SIGNING_IN),
    Way::new(
        &RUN_ON_SCALE_SET,
        "microsoft.compute/virtualmachinescalesets",
        &[
            "Microsoft.Compute/virtualMachineScaleSets/virtualMachines/runCommand/action",
            "Microsoft.Compute/virtualMachineScaleSets/virtualMachines/runCommands/write",
            "Microsoft.Compute/virtualMachineScaleSets/extensions/write",
            "Microsoft.Compute/virtualMachineScaleSets/write",
        ],
    ),
    Way::new(
        &DEPLOY,
        "microsoft.web/sites",
        &[
            "Microsoft.Web/sites/publish/action",
            "Microsoft.Web/sites/config/write",
            "Microsoft.Web/sites/extensions/write",
            "Microsoft.Web/sites/functions/write",
            "Microsoft.Web/sites/sourcecontrols/write",
            "Microsoft.Web/sites/write",
        ],
    ),
    Way::new(
        &DEPLOY,
        "microsoft.web/sites",
        &["Microsoft.Web/sites/publishxml/action", "Microsoft.Web/sites/config/list/action"],
    )
    .only_if("depends on the app taking its publishing password"),
    Way::new(
        &DEPLOY,
        "microsoft.web/sites/slots",
        &[
            "Microsoft.Web/sites/slots/publish/action",
            "Microsoft.Web/sites/slots/config/write",
            "Microsoft.Web/sites/slots/write",
        ],
    ),
    Way::new(&EDIT_WORKFLOW, "microsoft.logic/workflows", &["Microsoft.Logic/workflows/write"]),
    // A Logic App's own resource cannot be taken control of.
    Way::new(&ASSIGN, "microsoft.logic/workflows", &[ASSIGN_ROLE]),
    Way::new(
        &RUN_RUNBOOK,
        "microsoft.automation/automationaccounts",
        &["Microsoft.Automation/automationAccounts/runbooks/write"],
    )
    .with(Also::OnTarget(&[
        "Microsoft.Automation/automationAccounts/jobs/write",
        "Microsoft.Automation/automationAccounts/jobSchedules/write",
        "Microsoft.Automation/automationAccounts/webhooks/write",
    ])),
    Way::new(
        &RUN_ON_CLUSTER,
        "microsoft.containerservice/managedclusters",
        &[
            "Microsoft.ContainerService/managedClusters/listClusterAdminCredential/action",
            "Microsoft.ContainerService/managedClusters/runCommand/action",
            "Microsoft.ContainerService/managedClusters/write",
        ],
    )
    .only_if("depends on the cluster's nodes having the identity too"),
    Way::new(&RUN_TASK, "microsoft.containerregistry/registries/tasks", REGISTRY_TASKS),
    Way::new(&RUN_TASK, "microsoft.containerregistry/registries", REGISTRY_TASKS)
        .only_if("depends on a task being given the registry's identity"),
    Way::new(
        &RUN_CONTAINER,
        "microsoft.app/containerapps",
        &["Microsoft.App/containerApps/write", "Microsoft.App/containerApps/exec/action"],
    ),
    Way::new(&RUN_CONTAINER, "microsoft.app/jobs", &["Microsoft.App/jobs/write", "Microsoft.App/jobs/start/action"]),
    Way::new(
        &RUN_CONTAINER,
        "microsoft.containerinstance/containergroups",
        &[
            "Microsoft.ContainerInstance/containerGroups/containers/exec/action",
            "Microsoft.ContainerInstance/containerGroups/write",
        ],
    ),
    Way::new(&RECONFIGURE, "microsoft.datafactory/factories", &["Microsoft.DataFactory/factories/pipelines/write"]),
    Way::new(
        &RECONFIGURE,
        "microsoft.apimanagement/service",
        &["Microsoft.ApiManagement/service/policies/write", "Microsoft.ApiManagement/service/apis/policies/write"],
    ),
    Way::new(&RECONFIGURE, OTHER_CODE, &["*/write"]).only_if("depends on the service doing what its settings choose"),
];

impl Way {
    const fn new(technique: &'static Technique, kind: &'static str, actions: &'static [&'static str]) -> Self {
        Self { technique, kind, actions, also: Also::Nothing, doubt: None }
    }

    const fn with(self, also: Also) -> Self {
        Self { also, ..self }
    }

    const fn only_if(self, doubt: &'static str) -> Self {
        Self { doubt: Some(doubt), ..self }
    }
}
