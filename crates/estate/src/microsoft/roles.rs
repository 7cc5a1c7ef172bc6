//! Role definitions: a few of Azure's own, shortened, and some that the company wrote.

use serde_json::{Value, json};

pub(super) const OWNER: &str = "8e3af657-a8ff-443c-a75c-2fe8c4bcb635";
pub(crate) const CONTRIBUTOR: &str = "b24988ac-6180-42a0-ab88-20f7382dd24c";
pub(super) const READER: &str = "acdd72a7-3385-48ef-bd42-f606fba81ae7";
pub(super) const BLOB_READER: &str = "2a2b9908-6ea1-4ae2-8e65-a410df84e7d1";
pub(super) const BLOB_KEEPER: &str = "0c0ffee0-0000-4000-a000-000000000001";
pub(super) const SECRETS_USER: &str = "4633458b-17de-408a-b874-0445c86b69e6";

const CONTAINERS: &str = "Microsoft.Storage/storageAccounts/blobServices/containers";

pub(crate) fn id(subscription: &str, role: &str) -> String {
    format!("{subscription}/providers/Microsoft.Authorization/roleDefinitions/{role}")
}

pub(super) fn definitions(subscription: &str) -> Vec<Value> {
    let in_containers = |action: &str| [format!("{CONTAINERS}/{action}")];
    let not_access = ["Microsoft.Authorization/*/Delete", "Microsoft.Authorization/*/Write"];
    let secrets = ["getSecret", "readMetadata"].map(|verb| format!("Microsoft.KeyVault/vaults/secrets/{verb}/action"));
    let keeper = json!({"dataActions": in_containers("blobs/*"), "notDataActions": in_containers("blobs/delete")});
    let reader = json!({"actions": in_containers("read"), "dataActions": in_containers("blobs/read")});
    let roles = [
        (OWNER, "Owner", json!({"actions": ["*"]})),
        (CONTRIBUTOR, "Contributor", json!({"actions": ["*"], "notActions": not_access})),
        (READER, "Reader", json!({"actions": ["*/read"]})),
        (BLOB_READER, "Storage Blob Data Reader", reader),
        (BLOB_KEEPER, "Blob keeper", keeper),
        (SECRETS_USER, "Key Vault Secrets User", json!({"dataActions": secrets})),
    ];
    let describe = |(role, name, block)| {
        let properties = json!({"roleName": name, "permissions": [block]});
        json!({
            "id": id(subscription, role),
            "type": "Microsoft.Authorization/roleDefinitions",
            "properties": properties,
        })
    };
    roles.map(describe).into()
}
