//! `selvage assertions`

use std::path::PathBuf;

use clap::builder::{PossibleValuesParser, TypedValueParser as _};
use itertools::Itertools as _;
use selvage_domain::Time;
use selvage_pipeline::{
    Assertion, AssertionException, AssertionList, AssertionStatus, Level, Selector, Severity, TenantFindingSettings,
};
use serde_json::Value;

use crate::client::{Client, Request, Section};
use crate::context::Context;
use crate::failure::{Exit, Failure, Result};
use crate::inputs::InputFile;
use crate::options::{LEVELS, SEVERITIES, parse_expiry};
use crate::output::{Block, Text, bad, bold, dim, good, text};
use crate::views::{findings, words};

const SELECTORS: &str = "A selector is account:ID-OR-NAME, ou:ID, system:NAME, type:agent, tag:KEY=VALUE, \
                         exposure:public, sensitivity:restricted, admin, or a name or address with wildcards. Those \
                         of one kind are alternatives, and different kinds must all hold.";

#[derive(clap::Args)]
pub(crate) struct Args {
    #[command(subcommand)]
    command: Option<Command>,
}

#[derive(clap::Subcommand)]
enum Command {
    /// List them, with what their selectors match and their breaches (the default)
    List,
    /// Say that nothing which --from picks may reach what --to picks. It replaces one of the same name
    #[command(after_help = SELECTORS)]
    Add(Rule),
    /// Accept some breaches of one until a date
    #[command(after_help = SELECTORS)]
    Except(Excuse),
    /// Remove one. Its findings are resolved
    Remove { name: String },
    /// Replace them all with those of a JSON file
    Apply { file: PathBuf },
}

#[derive(clap::Args)]
struct Rule {
    name: String,
    /// Who may not, or * for anyone
    #[arg(long, value_name = "SELECTOR", required = true)]
    from: Vec<Selector>,
    /// What they may not reach
    #[arg(long, value_name = "SELECTOR", required = true)]
    to: Vec<Selector>,
    /// Who may all the same, with all that runs as it or is a member of it
    #[arg(long, value_name = "SELECTOR")]
    allow: Vec<Selector>,
    /// Access at this level or above is a breach
    #[arg(long, default_value = "read", value_parser = PossibleValuesParser::new(LEVELS).try_map(|it| it.parse::<Level>()))]
    level: Level,
    /// Of its findings
    #[arg(long, default_value = "high", value_parser = PossibleValuesParser::new(SEVERITIES).try_map(|it| it.parse::<Severity>()))]
    severity: Severity,
    /// What it is for
    #[arg(long, value_name = "TEXT")]
    description: Option<String>,
}

#[derive(clap::Args)]
struct Excuse {
    name: String,
    /// Whose breaches, with those of all that runs as it
    #[arg(long, value_name = "SELECTOR", required = true)]
    from: Vec<Selector>,
    /// Only for reaching this
    #[arg(long, value_name = "SELECTOR")]
    to: Vec<Selector>,
    /// A time, a date, or a while from now such as 90d
    #[arg(long, value_name = "WHEN", value_parser = parse_expiry)]
    until: Time,
    /// Why, for the record
    #[arg(long, value_name = "TEXT")]
    reason: String,
}

pub(super) async fn run(args: Args, context: &Context<'_>) -> Result<Exit> {
    let command = args.command.unwrap_or(Command::List);
    let applied = if let Command::Apply { file } = &command { read(&InputFile::open(file)?)? } else { Vec::new() };
    let client = match command {
        Command::Add(_) | Command::Apply { .. } => context.connect_or_create().await?,
        _ => context.connect().await?,
    };
    let absent = |name: &str| Failure::bad_input(format!("there is no assertion `{name}`"));
    let change = |settings: &mut TenantFindingSettings| {
        let all = &mut settings.settings.assertions;
        match &command {
            Command::List => {}
            Command::Add(rule) => match all.iter_mut().find(|it| it.name == rule.name) {
                Some(known) => *known = rule.assertion(std::mem::take(&mut known.exceptions)),
                None => all.push(rule.assertion(Vec::new())),
            },
            Command::Except(Excuse { name, from, to, until, reason }) => {
                let mut exception = AssertionException::new(from.clone(), reason, *until);
                exception.to.clone_from(to);
                let known = &mut all.iter_mut().find(|it| it.name == *name).ok_or_else(|| absent(name))?.exceptions;
                known.retain(|other| (&other.from, &other.to) != (from, to));
                known.push(exception);
            }
            Command::Remove { name } => {
                _ = all.remove(all.iter().position(|it| it.name == *name).ok_or_else(|| absent(name))?)
            }
            Command::Apply { .. } => all.clone_from(&applied),
        }
        Ok(())
    };
    if !matches!(command, Command::List) {
        client.change_settings(Section::Finding, None, change).await?;
    }
    list(&client, context).await
}

async fn list(client: &Client, context: &Context<'_>) -> Result<Exit> {
    let list: AssertionList = client.send(Request::get("/assertions").doing("Counting matches")).await?;
    context.screen.show(&list, || {
        let mut block = list.items.iter().map(view).collect::<Block>().or("There are no assertions.");
        let is_broken = list.items.iter().any(|it| it.breaches > 0);
        block.next_steps(is_broken.then(|| (context.suggest("findings --type assertion_violated"), "each breach")));
        block
    });
    list.items.iter().flat_map(|it| &it.matches.warnings).for_each(|warning| context.screen.warn(Block::of(warning)));
    context.warn_if_unsettled(client).await;
    Ok(Exit::Done)
}

fn view(AssertionStatus { assertion, matches, breaches, accepted, .. }: &AssertionStatus) -> Block {
    let verdict = match breaches {
        0 if !matches.warnings.is_empty() => "no breach, but see the warning".into(),
        0 => good("holds"),
        count => bad(format!("{count} {}", if *count == 1 { "breach" } else { "breaches" })),
    };
    let accepted = Text::maybe((*accepted > 0).then(|| dim(format!(", and {accepted} accepted"))));
    let mut block =
        Block::of(text![bold(&assertion.name), "  ", findings::severity(assertion.severity), "  ", verdict, accepted]);
    let side = |side: &str| {
        let own = matches.selectors.iter().filter(|it| it.side == side);
        Text::join(own.map(|it| text![&it.selector, dim(format!(" ({})", words::count(it.entities, "entity")))]), ", ")
    };
    let fields = [
        ("About", Text::maybe(assertion.description.as_ref())),
        ("From", side("from")),
        ("To", side("to")),
        ("Level", text![assertion.level, " or above"]),
        ("Allows", side("allow")),
    ];
    let exceptions = assertion.exceptions.iter().map(|it| {
        let to = Text::maybe((!it.to.is_empty()).then(|| text![" to ", it.to.iter().join(", ")]));
        ("Except", text![it.from.iter().join(", "), to, dim(text![" until ", words::time(it.until), ": "]), &it.reason])
    });
    block.indent(Block::fields(fields.into_iter().chain(exceptions)));
    block
}

/// `{"assertions": [...]}`, or the list alone. A selector needs no list around it, and a date no time.
fn read(file: &InputFile) -> Result<Vec<Assertion>> {
    let invalid = |error: &dyn std::fmt::Display| Failure::bad_input(format!("{}: {error}", file.name));
    let mut whole: Value = serde_json::from_slice(&file.decoded()?).map_err(|error| invalid(&error))?;
    let mut list = whole.get_mut("assertions").map(Value::take).unwrap_or(whole);
    spell_out(&mut list);
    serde_path_to_error::deserialize(list).map_err(|error| invalid(&error))
}

fn spell_out(value: &mut Value) {
    value.as_array_mut().into_iter().flatten().for_each(spell_out);
    for (name, field) in value.as_object_mut().into_iter().flatten() {
        match (name.as_str(), field.as_str()) {
            ("from" | "to" | "allow", Some(selector)) => *field = Value::from([selector]),
            ("until", Some(date)) => Time::midnight(date).into_iter().for_each(|time| *field = time.to_string().into()),
            _ => spell_out(field),
        }
    }
}

impl Rule {
    fn assertion(&self, exceptions: Vec<AssertionException>) -> Assertion {
        let mut assertion = Assertion::new(&self.name, self.from.clone(), self.to.clone());
        (assertion.level, assertion.severity, assertion.exceptions) = (self.level, self.severity, exceptions);
        (assertion.allow, assertion.description) = (self.allow.clone(), self.description.clone());
        assertion
    }
}
