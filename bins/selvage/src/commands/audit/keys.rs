//! `selvage audit keys`. It works on the key file, since a private key never passes through the API.

use selvage_attestation::{KeyId, PublicKey, SigningKey};
use selvage_audit::KeyFile;
use selvage_pipeline::List;
use selvage_service::SigningArgs;
use serde::Serialize;

use crate::context::Context;
use crate::failure::{Exit, Failure, Result};
use crate::output::{Block, row};

#[derive(clap::Args)]
pub(super) struct Args {
    #[command(subcommand)]
    action: Action,
}

#[derive(clap::Subcommand)]
enum Action {
    /// List the keys in the file
    List(SigningArgs),
    /// Print the oldest key's public half in PEM, for `verify --key`
    Public(SigningArgs),
    /// Add a new key, making the file if there is none. Every key in the file signs
    Add(SigningArgs),
    /// Delete a key from the file, once it has signed a manifest together with its successor
    Retire {
        id: KeyId,
        #[command(flatten)]
        signing: SigningArgs,
    },
}

#[derive(Serialize)]
struct Listed {
    key_id: KeyId,
    public_key: PublicKey,
}

pub(super) fn run(args: Args, context: &Context<'_>) -> Result<Exit> {
    let (Action::List(signing) | Action::Public(signing) | Action::Add(signing) | Action::Retire { signing, .. }) =
        &args.action;
    let file = key_file(signing, context)?;
    match args.action {
        Action::List(_) => {}
        Action::Public(_) => {
            let oldest = file.read()?.first().map(|key| key.public().to_pem());
            context.screen.write(&oldest.unwrap_or_default());
            return Ok(Exit::Done);
        }
        Action::Add(_) => {
            let (id, path) = (file.add()?.id(), file.path().display());
            context.note(format_args!("Added key {id} to {path}. Running services take it when they restart."));
        }
        Action::Retire { id, .. } => file.retire(id)?,
    }
    let listed = |key: &SigningKey| Listed { key_id: key.public().id(), public_key: key.public() };
    let keys = List::whole(file.read()?.iter().map(listed).collect());
    let rows = keys.items.iter().map(|key| row![key.key_id.to_string(), key.public_key.to_string()]);
    context.screen.show(&keys, || Block::table(["ID", "PUBLIC KEY"], rows));
    Ok(Exit::Done)
}

/// With --server, the default store is not the one in use, so its key is not meant.
fn key_file(signing: &SigningArgs, context: &Context<'_>) -> Result<KeyFile> {
    let place = context.target.server.as_deref().unwrap_or(context.target.store());
    let unnamed = || Failure::bad_input("only an embedded store has a key of its own; name a file with --signing-key");
    signing.key_file(place).ok_or_else(unnamed)
}
