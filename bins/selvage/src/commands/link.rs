//! `selvage link`

use selvage_correlation_rules::CorrelationSettings;
use selvage_domain::{CorrelationKind, EntityId};
use selvage_pipeline::EntitySummary;

use super::rules::restitch;
use crate::client::Client;
use crate::context::Context;
use crate::failure::{Exit, Failure, Result};
use crate::output::{Text, text};
use crate::views::entity;

#[derive(clap::Args)]
pub(crate) struct Args {
    #[command(flatten)]
    pair: PairArgs,
    /// They are separate entities, and A can get to B
    #[arg(long, conflicts_with = "undo")]
    bridge: bool,
}

/// What `link` and `unlink` share.
#[derive(clap::Args)]
pub(super) struct PairArgs {
    /// An entity's name, source id, ARN, id or id prefix
    a: String,
    /// The other entity
    b: String,
    /// Why, for the record
    #[arg(long, value_name = "TEXT")]
    pub(super) reason: Option<String>,
    /// Take this back, and leave the two to the rules
    #[arg(long)]
    pub(super) undo: bool,
}

pub(super) struct Pair {
    pub(super) ids: [EntityId; 2],
    pub(super) names: Text,
}

pub(super) async fn run(Args { pair: args, bridge }: Args, context: &Context<'_>) -> Result<Exit> {
    let client = context.connect().await?;
    let pair = args.resolve(&client).await?;
    let (kind, done) = match bridge {
        _ if args.undo => (None, " have no manual link."),
        true => (Some(CorrelationKind::BridgesTo), " are joined by a bridge from the first to the second."),
        false => (Some(CorrelationKind::SameEntity), " are linked as one identity."),
    };
    let edit = |settings: &mut CorrelationSettings| match kind {
        Some(kind) => settings.link(pair.ids, kind, args.reason.clone()),
        None => settings.take_back(pair.ids),
    };
    restitch(edit, args.reason.as_deref(), text![pair.names.clone(), done], &client, context).await?;
    Ok(Exit::Done)
}

impl PairArgs {
    pub(super) async fn resolve(&self, client: &Client) -> Result<Pair> {
        let a = EntitySummary::from(&client.entity(&self.a, None).await?.document.entity);
        let b = EntitySummary::from(&client.entity(&self.b, None).await?.document.entity);
        if a.id == b.id {
            return Err(Failure::bad_input(format!("`{}` and `{}` name the same entity", self.a, self.b)));
        }
        Ok(Pair { ids: [a.id, b.id], names: text![entity::described(&a), " and ", entity::described(&b)] })
    }
}
