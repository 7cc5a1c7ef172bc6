//! `selvage settings`
//!
//! Settings are edited as plain JSON, so that every key works without being listed here. The API checks them.

use std::collections::BTreeMap;
use std::path::PathBuf;

use itertools::Itertools as _;
use selvage_domain::EntityType;
use selvage_pipeline::TenantSafetySettings;
use serde_json::{Map, Value};
use strum::VariantArray as _;

use crate::client::{Client, Section};
use crate::context::Context;
use crate::failure::{Exit, Failure, Result};
use crate::inputs::InputFile;
use crate::output::{Block, Text};

type Document = Map<String, Value>;

#[derive(clap::Args)]
pub(crate) struct Args {
    #[command(subcommand)]
    action: Option<Action>,
}

#[derive(clap::Subcommand)]
enum Action {
    /// Show the settings (the default)
    Show { section: Option<Section> },
    /// Change some settings, and keep the rest
    Set {
        section: Section,
        /// Such as deletion_threshold=0.3 or grace_hours.resource=72. An empty value restores the default, and
        /// KEY+=VALUE adds to a list
        #[arg(required = true, value_name = "KEY=VALUE", value_parser = parse_assignment)]
        assignments: Vec<(String, Option<Value>)>,
    },
    /// Replace the settings with a file, as `show SECTION --json` prints it
    Replace {
        section: Section,
        file: PathBuf,
        /// Replace them even if that undoes a change which someone else made after the file was saved
        #[arg(long)]
        overwrite: bool,
    },
}

pub(super) async fn run(args: Args, context: &Context<'_>) -> Result<Exit> {
    match args.action.unwrap_or(Action::Show { section: None }) {
        Action::Show { section: None } => show_all(&context.connect().await?, context).await?,
        Action::Show { section: Some(section) } => {
            let settings: Document = context.connect().await?.settings(section).await?;
            context.screen.show(&settings, || view(&settings));
        }
        Action::Set { section, assignments } => {
            let client = context.connect_or_create().await?;
            let change = |settings: &mut Document| {
                assignments.iter().try_for_each(|(key, value)| assign(settings, key, value.clone()))
            };
            show_saved(&client.change_settings(section, None, change).await?, &client, context).await;
        }
        Action::Replace { section, file, overwrite } => {
            let file = InputFile::open(&file)?;
            let invalid = |error| Failure::bad_input(format!("{} is not a JSON object: {error}", file.name));
            let settings = serde_json::from_slice(&file.decoded()?).map_err(invalid)?;
            let client = context.connect_or_create().await?;
            show_saved(&client.put_settings(section, &settings, overwrite).await?, &client, context).await;
        }
    }
    Ok(Exit::Done)
}

async fn show_all(client: &Client, context: &Context<'_>) -> Result<()> {
    let (mut documents, mut block) = (BTreeMap::new(), Block::default());
    for section in [Section::Safety, Section::Correlation, Section::Finding] {
        let settings: Document = client.settings(section).await?;
        block.section(section.name(), view(&settings));
        documents.insert(section.name(), settings);
    }
    context.screen.show(&documents, || block);
    Ok(())
}

async fn show_saved(saved: &Document, client: &Client, context: &Context<'_>) {
    context.screen.show(saved, || view(saved));
    if saved.contains_key("restricted_patterns") {
        super::sensitive::warn_of_unmatched(client, context).await;
    }
    context.warn_if_unsettled(client).await;
}

fn parse_assignment(text: &str) -> Result<(String, Option<Value>), &'static str> {
    let (key, value) = text.split_once('=').ok_or("expected KEY=VALUE")?;
    Ok((key.to_owned(), (!value.is_empty()).then(|| serde_json::from_str(value).unwrap_or_else(|_| value.into()))))
}

fn assign(settings: &mut Document, key: &str, value: Option<Value>) -> Result<()> {
    match (key.split_once('.'), value) {
        (None, value) if let Some(key) = key.strip_suffix('+') => {
            let list = settings.entry(key).or_insert_with(|| Value::Array(Vec::new())).as_array_mut();
            let list = list.ok_or_else(|| Failure::bad_input(format!("`{key}` is not a list; set it with `=`")))?;
            let new = match value.ok_or_else(|| Failure::bad_input(format!("give something to add to `{key}`")))? {
                Value::Array(items) => items,
                item @ (Value::String(_) | Value::Object(_)) => vec![item],
                // No list holds numbers or flags, so this is a name that looks like one.
                other => vec![other.to_string().into()],
            };
            *list = list.drain(..).chain(new).unique().collect();
        }
        (None, Some(value)) => _ = settings.insert(key.to_owned(), value),
        (None, None) => _ = settings.remove(key).ok_or_else(|| Failure::bad_input(format!("`{key}` is not set")))?,
        (Some((outer, inner)), value) => match settings.entry(outer).or_insert_with(|| Map::new().into()) {
            Value::Object(nested) => assign(nested, inner, value)?,
            _ => return Err(Failure::bad_input(format!("`{outer}` has no part `{inner}`; set it whole"))),
        },
    }
    Ok(())
}

fn view(settings: &Document) -> Block {
    let settings = with_defaults_by_type(settings).unwrap_or_else(|| settings.clone());
    let own = settings.iter().filter(|(key, _)| !matches!(key.as_str(), "id" | "tenant_id"));
    Block::columns(own.flat_map(|(key, value)| leaves(key.clone(), value))).or("All are at their defaults.")
}

/// The safety settings list only the types that a tenant has set, but a person wants those in force.
fn with_defaults_by_type(document: &Document) -> Option<Document> {
    let safety = TenantSafetySettings::try_from(document.clone())
        .ok()
        .filter(|_| document.contains_key("grace_hours"))?
        .settings;
    let by_type = |value: &dyn Fn(EntityType) -> f64| {
        EntityType::VARIANTS.iter().map(|&kind| (kind.to_string(), Value::from(value(kind)))).collect()
    };
    let mut document = document.clone();
    document.insert("type_thresholds".into(), by_type(&|kind| safety.type_threshold(kind)));
    document.insert("grace_hours".into(), by_type(&|kind| safety.grace(kind).as_secs_f64() / 3600.0));
    Some(document)
}

/// Each value under the key that `set` takes for it.
fn leaves(key: String, value: &Value) -> Vec<[Text; 2]> {
    match value {
        Value::Null => Vec::new(),
        Value::Object(fields) => {
            fields.iter().flat_map(|(name, value)| leaves(format!("{key}.{name}"), value)).collect()
        }
        Value::Array(items) if items.iter().all(Value::is_object) => {
            items.iter().enumerate().flat_map(|(index, item)| leaves(format!("{key}[{index}]"), item)).collect()
        }
        Value::String(text) => vec![[key.into(), text.into()]],
        other => vec![[key.into(), other.into()]],
    }
}
