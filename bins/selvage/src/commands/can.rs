//! `selvage can`

use itertools::Itertools as _;
use selvage_pipeline::{AccessDecision, LayerDecision, LayerOutcome, RequestDecision, StatementRef};

use crate::client::Request;
use crate::context::Context;
use crate::failure::{Exit, Failure, Result};
use crate::options::Moment;
use crate::output::{Block, Text, bad, bold, caution, dim, good, row, text};
use crate::views::entity::Names;
use crate::views::trail::{self, Actions};
use crate::views::{access, words};

#[derive(clap::Args)]
pub(crate) struct Args {
    /// An entity's name, source id, ARN, id or id prefix
    who: String,
    /// One action, such as s3:GetObject
    action: String,
    /// Any ARN or ARM id, scanned or not, `*`, or an entity's name or id
    resource: String,
    /// A key of the request, such as aws:MultiFactorAuthPresent=true. Leave the value out if it is absent. Repeat it
    /// for more
    #[arg(long, value_name = "KEY=VALUE")]
    context: Vec<String>,
    /// The resource's AWS account, where its ARN has none
    #[arg(long, value_name = "ID")]
    account: Option<String>,
    #[command(flatten)]
    moment: Moment,
}

pub(super) async fn run(args: Args, context: &Context<'_>) -> Result<Exit> {
    if args.context.iter().any(|pair| pair.contains(['\n', '\r'])) {
        return Err(Failure::bad_input("--context: a key or a value cannot hold a line break"));
    }
    let client = context.connect().await?;
    let request = Request::get("/can")
        .param("who", Some(&args.who))
        .param("action", Some(&args.action))
        .param("resource", Some(&args.resource))
        .param("account", args.account.as_ref())
        .param("context", Some(args.context.join("\n")).filter(|lines| !lines.is_empty()))
        .param("as_of", args.moment.as_of);
    let decided =
        client.send(request.doing("Deciding")).await.map_err(|failure| context.or_search(failure, &args.who))?;
    context.screen.show(&decided, || view(&decided));
    context.warn_about_answer(&client).await;
    Ok(Exit::Done)
}

fn view(decided: &AccessDecision) -> Block {
    let names = Names::of(&decided.entities);
    let (verdict, can) = match decided.decision {
        RequestDecision::Allowed => (good("Allowed."), " can use "),
        RequestDecision::Conditional => (caution("Conditional."), " may be able to use "),
        RequestDecision::Denied => (bad("Denied."), " cannot use "),
    };
    let holder =
        (decided.identity_id != decided.origin_id).then(|| text![", as ", names.name(decided.identity_id), ","]);
    let request = text![can, &decided.action, " on ", &decided.resource, "."];
    let mut block = Block::of(text![verdict, " ", bold(names.name(decided.origin_id)), Text::maybe(holder), request]);
    block.indent(decided.conditions.iter().map(Text::from).collect());
    let parts = decided.access.iter().flat_map(|trail| &trail.parts).collect_vec();
    block.indent((!parts.is_empty()).then(|| text!["only on ", words::some_of(&parts, 5)]).into_iter().collect());
    block.part(Block::columns(decided.layers.iter().flat_map(|layer| rows(layer, names))));

    let drawn = |trail: &selvage_pipeline::Trail| trail::draw(trail, Names::of(&trail.entities), Actions::Few);
    block
        .section("The way there", decided.access.iter().filter(|trail| trail.hops.len() > 1).map(drawn).collect())
        .section("It can get there another way", decided.otherwise.iter().map(drawn).collect())
        .part(access::assumption(decided.assumed_account.as_deref()))
        .part(access::not_evaluated(&decided.not_evaluated));
    block
}

fn rows(layer: &LayerDecision, names: Names<'_>) -> Vec<[Text; 3]> {
    let outcome = words::spoken(layer.outcome);
    let outcome = match layer.outcome {
        LayerOutcome::Allows => good(outcome),
        LayerOutcome::Denies => bad(outcome),
        LayerOutcome::Conditional | LayerOutcome::NoAllow => caution(outcome),
        _ => dim(outcome),
    };
    let statement = |StatementRef { entity_id, statement, text, .. }: &StatementRef| {
        let label = Text::maybe(statement.as_ref().map(|label| text![", statement ", label]));
        [
            row!["", "", text![names.name(*entity_id), label]],
            row!["", "", dim(text!["  ", words::shortened(&text.to_string(), 240)])],
        ]
    };
    let heading = row![words::spoken(&layer.layer), outcome, &layer.reason];
    [heading].into_iter().chain(layer.statements.iter().flat_map(statement)).collect()
}
