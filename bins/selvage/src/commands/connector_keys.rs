//! `selvage connector-keys`

use std::path::PathBuf;

use selvage_attestation::KeyId;
use selvage_audit::read_public_key;
use selvage_domain::ConnectorId;
use selvage_pipeline::{ConnectorKey, ConnectorKeys, List};
use serde_json::json;

use crate::client::Request;
use crate::context::Context;
use crate::failure::{Exit, Result};
use crate::options::Extent;
use crate::output::{Block, Text, row};
use crate::views::words;

#[derive(clap::Args)]
pub(crate) struct Args {
    #[command(subcommand)]
    action: Action,
}

#[derive(clap::Subcommand)]
enum Action {
    /// Register a public key. From then on the connector's unsigned scans are refused
    Register {
        connector: ConnectorId,
        /// An Ed25519 public key in PEM
        file: PathBuf,
        /// Why, for the record
        #[arg(long)]
        reason: Option<String>,
    },
    /// List the registered keys
    List(Extent),
    /// Refuse the scans that a key signs from now on
    Revoke {
        connector: ConnectorId,
        id: KeyId,
        /// Accept the connector's unsigned scans again
        #[arg(long)]
        allow_unsigned: bool,
        /// Why, for the record
        #[arg(long)]
        reason: Option<String>,
    },
}

pub(super) async fn run(args: Args, context: &Context<'_>) -> Result<Exit> {
    let keys: ConnectorKeys = match args.action {
        Action::Register { connector, file, reason } => {
            let body = json!({"connector_id": connector, "public_key": read_public_key(&file)?, "reason": reason});
            context.connect_or_create().await?.send(Request::post("/admin/connector-keys").json(&body)?).await?
        }
        Action::Revoke { connector, id, allow_unsigned, reason } => {
            let body =
                json!({"connector_id": connector, "key_id": id, "allow_unsigned": allow_unsigned, "reason": reason});
            context.connect().await?.send(Request::post("/admin/connector-keys/revoke").json(&body)?).await?
        }
        Action::List(extent) => {
            let view = async |list: &List<ConnectorKeys>| table(&list.items);
            context.list(&context.connect().await?, Request::get("/connector-keys"), &extent, view).await?;
            return Ok(Exit::Done);
        }
    };
    context.screen.show(&keys, || table(std::slice::from_ref(&keys)));
    Ok(Exit::Done)
}

fn table(connectors: &[ConnectorKeys]) -> Block {
    let row = |(connector, key): (&ConnectorKeys, &ConnectorKey)| {
        let unsigned = if connector.signature_required { "refused" } else { "accepted" };
        let (registered, revoked) = (words::time(key.registered_at), Text::maybe(key.revoked_at.map(words::time)));
        row![&connector.connector_id, key.key_id.to_string(), registered, &key.registered_by, revoked, unsigned]
    };
    let keys = connectors.iter().flat_map(|connector| connector.keys.iter().map(move |key| (connector, key)));
    Block::table(["CONNECTOR", "KEY", "REGISTERED", "BY", "REVOKED", "UNSIGNED SCANS"], keys.map(row))
        .or("No connector has a key.")
}
