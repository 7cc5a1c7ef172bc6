//! `selvage sensitive`

use itertools::Itertools as _;
use selvage_pipeline::{AsOf, SensitivitySuggestion, SensitivitySuggestions};

use crate::client::{Client, Request};
use crate::context::Context;
use crate::failure::{Exit, Result};
use crate::options::Moment;
use crate::output::{Block, accent, dim, text};
use crate::views::words;

const ROUTE: &str = "/sensitivity-suggestions";
const MOST_IN_A_HINT: usize = 5;

#[derive(clap::Args)]
pub(crate) struct Args {
    #[command(flatten)]
    moment: Moment,
}

pub(super) async fn run(args: Args, context: &Context<'_>) -> Result<Exit> {
    let client = context.connect().await?;
    let found: SensitivitySuggestions = client.send(Request::get(ROUTE).param("as_of", args.moment.as_of)).await?;
    context.screen.show(&found, || {
        let mut block = Block::of(format!("Marked sensitive: {}.", words::count(found.marked, "resource")));
        if found.items.is_empty() {
            block.line("No other name or tag looks sensitive.");
            block.next_steps([(by_hand(context), "mark resources by name, ARN or tag:KEY=VALUE")]);
        }
        block
            .section("These probably are. A guess opens no finding until you apply it", guesses(&found.items, context));
        block
    });
    warn(&found, context);
    Ok(Exit::Done)
}

/// For after the patterns were saved. They stand without it.
pub(super) async fn warn_of_unmatched(client: &Client, context: &Context<'_>) {
    if let Ok(found) = client.send(Request::get(ROUTE)).await {
        warn(&found, context);
    }
}

fn warn(found: &SensitivitySuggestions, context: &Context<'_>) {
    found.warnings.iter().for_each(|warning| context.note(warning));
}

/// What to say under an answer that goes by sensitivity, when nothing is marked. The answer stands without it.
pub(super) async fn hint(client: &Client, as_of: Option<AsOf>, context: &Context<'_>) -> Block {
    let request = Request::get(ROUTE).param("if_unmarked", Some(true)).param("as_of", as_of);
    let Ok(SensitivitySuggestions { marked: 0, items, .. }) = client.send(request).await else {
        return Block::default();
    };
    let mut body = guesses(&items[..items.len().min(MOST_IN_A_HINT)], context);
    if items.len() > MOST_IN_A_HINT {
        body.append(Block::commands([(context.suggest("sensitive"), "the other suggestions")]));
    }
    let (end, body) = match body.is_empty() {
        true => ("", Block::commands([(by_hand(context), "mark resources by name, ARN or tag:KEY=VALUE")])),
        false => (". These probably are", body),
    };
    let mut block = Block::default();
    block.section(format!("Nothing is marked sensitive, so no finding is about data{end}"), body);
    block
}

fn guesses(items: &[SensitivitySuggestion], context: &Context<'_>) -> Block {
    let mut block = Block::default();
    for item in items {
        let counts = [(item.resources, "resource"), (item.wildcards, "wildcard")].into_iter().filter(|it| it.0 > 0);
        let counts = counts.map(|(count, noun)| words::count(count, noun)).join(" and ");
        let example = item.example_ids.iter().find_map(|id| item.entities.get(id));
        let such_as = if item.resources + item.wildcards > 1 { ", such as " } else { ", " };
        let example = example.map(|it| format!("{such_as}{}", it.display_name)).unwrap_or_default();
        let command = context.suggest("settings set finding").operand(format!("{}+={}", item.setting, item.pattern));
        block.line(text![counts, dim(example), ": ", &item.reason]).indent(Block::of(accent(command)));
    }
    block
}

fn by_hand(context: &Context<'_>) -> crate::suggestion::Suggestion {
    context.suggest("settings set finding restricted_patterns+=PATTERN")
}
