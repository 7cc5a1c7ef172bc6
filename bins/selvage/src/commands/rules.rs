//! `selvage rules`

use selvage_correlation_rules::{CorrelationSettings, RuleSwitch};
use selvage_pipeline::{AccessChanges, CorrelationRule, List, TenantStatus};

use crate::client::{Client, Request, Section};
use crate::context::Context;
use crate::failure::{Exit, Result};
use crate::output::{Block, Text, bold, dim, good, row, text};
use crate::views::changes;

#[derive(clap::Args)]
pub(crate) struct Args {
    #[command(subcommand)]
    action: Option<Action>,
}

#[derive(clap::Subcommand)]
enum Action {
    /// List the rules, and whether each is on (the default)
    List,
    /// Switch a rule on, and stitch again
    Enable(SwitchArgs),
    /// Switch a rule off, and stitch again
    Disable(SwitchArgs),
}

#[derive(clap::Args)]
struct SwitchArgs {
    rule_id: String,
    /// Why, for the record
    #[arg(long, value_name = "TEXT")]
    reason: Option<String>,
}

pub(super) async fn run(args: Args, context: &Context<'_>) -> Result<Exit> {
    match args.action.unwrap_or(Action::List) {
        Action::List => list(context).await?,
        Action::Enable(args) => switch(args, true, context).await?,
        Action::Disable(args) => switch(args, false, context).await?,
    }
    Ok(Exit::Done)
}

async fn list(context: &Context<'_>) -> Result<()> {
    let rules: List<CorrelationRule> = context.connect().await?.send(Request::get("/correlation-rules")).await?;
    let lines = |rule: &CorrelationRule| {
        let changed = Text::maybe((rule.enabled != rule.default_enabled).then(|| dim("  not the default")));
        [
            row![if rule.enabled { good("on") } else { dim("off") }, text![bold(&rule.rule_id), changed]],
            row!["", &rule.description],
        ]
    };
    context.screen.show(&rules, || Block::columns(rules.items.iter().flat_map(lines)));
    Ok(())
}

async fn switch(SwitchArgs { rule_id, reason }: SwitchArgs, enabled: bool, context: &Context<'_>) -> Result<()> {
    let client = context.connect_or_create().await?;
    let done = text![bold(&rule_id), if enabled { " is on." } else { " is off." }];
    let edit = |settings: &mut CorrelationSettings| {
        _ = settings.rules.insert(rule_id.clone(), RuleSwitch::new(enabled, reason.clone()))
    };
    restitch(edit, reason.as_deref(), done, &client, context).await
}

/// Changes the correlation settings, and shows what that did to access.
pub(super) async fn restitch(
    edit: impl Fn(&mut CorrelationSettings),
    reason: Option<&str>,
    done: Text,
    client: &Client,
    context: &Context<'_>,
) -> Result<()> {
    let before: TenantStatus = client.send(Request::get("/status")).await?;
    let change = |settings: &mut CorrelationSettings| {
        edit(settings);
        Ok(())
    };
    let settings = client.change_settings(Section::Correlation, reason, change).await?;

    if context.screen.is_json() {
        context.screen.json(&settings);
    } else {
        let request = Request::get("/changes").param("since", Some(before.revision));
        let access: AccessChanges = client.pages(request, changes::MOST_ROWS).gather().await?;
        let mut block = Block::of(done);
        block.section("It changed", changes::digest(&access).or("No access."));
        context.screen.print(block);
    }
    context.warn_if_unsettled(client).await;
    Ok(())
}
