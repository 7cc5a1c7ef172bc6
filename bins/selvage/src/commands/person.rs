//! `selvage person`

use selvage_pipeline::Person;

use crate::client::Request;
use crate::context::Context;
use crate::failure::{Exit, Result};
use crate::options::Moment;
use crate::output::Block;
use crate::views::entity::short_id;
use crate::views::person;

#[derive(clap::Args)]
pub(crate) struct Args {
    /// An email address, a user name, or any name of one of their accounts
    #[arg(value_name = "EMAIL")]
    who: String,
    /// Exit 3 if any account of theirs, or any that may be theirs, is neither disabled nor removed
    #[arg(long)]
    expect_no_access: bool,
    #[command(flatten)]
    moment: Moment,
}

pub(super) async fn run(args: Args, context: &Context<'_>) -> Result<Exit> {
    let client = context.connect().await?;
    let request = Request::get("/person").param("who", Some(&args.who)).param("as_of", args.moment.as_of);
    let found = client.send(request.doing("Searching")).await;
    let found: Person = found.map_err(|failure| context.or_search(failure, &args.who))?;
    context.screen.show(&found, || person::report(&found).part(next_steps(&found, &args, context)).clone());
    context.warn_about_answer(&client).await;
    if !args.expect_no_access {
        return Ok(Exit::Done);
    }
    context.note(person::verdict(&found));
    Ok(if found.access_remains { Exit::Held } else { Exit::Done })
}

fn next_steps(found: &Person, args: &Args, context: &Context<'_>) -> Block {
    let mut steps = Vec::new();
    let live = found.accounts.iter().find(|account| account.state.is_live());
    let own = found.accounts.iter().min_by_key(|account| account.state == selvage_pipeline::AccountState::Removed);
    if let Some((own, other)) = own.zip(found.possible_accounts.first()) {
        let about = |command| {
            context.suggest(command).operand(short_id(own.entity_id)).operand(short_id(other.account.entity_id))
        };
        steps.extend([(about("link"), "if the first possible account is theirs"), (about("unlink"), "if it is not")]);
    }
    let blast = context.suggest("blast").operand(&args.who).option("--as-of", args.moment.as_of);
    steps.extend(live.map(|_| (blast, "all that their accounts reach, with each way")));
    Block::default().next_steps(steps).clone()
}
