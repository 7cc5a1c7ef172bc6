//! The kinds of export, and how a file is recognised as one.

use serde_json::Value;

use super::{Batch, Document, Draft, ImportError, Listing, Page, cause, nearest};

/// One kind of export. Each kind has its own connector id, so one never makes another's entities go missing.
pub(crate) struct Format {
    pub(crate) system: &'static System,
    /// Unique within its system. It ends the connector id, so it must never change.
    pub(crate) id: &'static str,
    /// The command that produces it. Empty if it is made from the pages of others.
    pub(crate) command: &'static str,
    pub(crate) shape: Shape,
    pub(crate) extent: Extent,
    /// The account, tenant or other instance that a page is from.
    pub(crate) instance: fn(&Page, &Batch<'_>) -> Result<String, ImportError>,
    pub(crate) read: fn(&Listing<'_>, &mut Draft) -> Result<(), ImportError>,
}

pub(crate) struct System {
    pub(crate) title: &'static str,
    pub(crate) connector_type: &'static str,
}

pub(crate) enum Shape {
    /// The tool's own name for the list, and the fields that mark the records when they come without it.
    Wrapped(&'static str, &'static [&'static str]),
    Test(fn(&Document) -> bool),
    /// Its system hands it its pages, as AWS does with the replies in its table of operations.
    Assigned,
}

/// What a file can show about whether it holds every record.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Extent {
    /// In its wrapper, it is whole unless it has a next-page marker.
    MarksGaps,
    /// It could be one page, or filtered, and look the same.
    Unknown,
    /// Rows of a log, or the like. They only ever add.
    Log,
}

/// Where two formats fit a file, the earlier one is the more specific.
pub(super) fn all() -> impl Iterator<Item = &'static Format> {
    use crate::{aws, azure, entra, kubernetes, okta, servicenow};
    [kubernetes::FORMATS, okta::FORMATS, aws::FORMATS, servicenow::FORMATS, azure::FORMATS, entra::FORMATS]
        .into_iter()
        .flatten()
        .copied()
}

/// The system and the account, tenant or instance that an import's connector reads. `None` for any other connector.
#[doc(hidden)]
pub fn origin_of(connector_id: &str) -> Option<(&'static str, &str)> {
    let origins = all().chain([&crate::aws::OUTSIDERS]).filter_map(|format| {
        let rest = connector_id.strip_prefix(format.system.connector_type)?.strip_prefix('-')?;
        Some((format, rest.strip_suffix(format.id)?.strip_suffix('-')?))
    });
    let (format, instance) = origins.min_by_key(|(_, instance)| instance.len())?;
    // An AWS account has a connector for each region, and some of AWS's replies name a store or an agent in its place.
    let is_account = |start: &&str| start.len() == 12 && start.bytes().all(|byte| byte.is_ascii_digit());
    let name = match (instance.split('-').next().filter(is_account), format.id.split('-').next()) {
        (Some(account), _) => account,
        (None, Some("sso")) => "Identity Center",
        (None, Some("bedrock")) => "Bedrock",
        _ => instance,
    };
    Some((format.system.title, name))
}

/// `None` for an empty listing that does not say what it lists.
pub(super) fn recognise(document: &Document) -> Result<Option<&'static Format>, ImportError> {
    let file = || document.name.clone();
    if let Some(code) = error_code(document) {
        return Err(ImportError::ErrorReply { file: file(), code: code.chars().take(100).collect() });
    }
    match all().find(|format| format.fits(document)) {
        None if document.rows.iter().any(cause::is_cut_by_powershell) && !document.is_csv => {
            Err(document.invalid(cause::CUT_BY_POWERSHELL))
        }
        None if !document.rows.is_empty() => Err(match nearest::to(document) {
            Some(format) => {
                ImportError::Resembles { file: file(), system: format.system.title, export: format.command }
            }
            None => ImportError::Unrecognised { file: file() },
        }),
        found => Ok(found),
    }
}

pub(super) fn wrappers() -> impl Iterator<Item = &'static str> {
    all().filter_map(|format| if let Shape::Wrapped(wrapper, _) = format.shape { Some(wrapper) } else { None })
}

/// Graph, ARM and ServiceNow all put a failure under `error`, and ServiceNow may put it after half a result.
/// Okta has `errorCode`.
fn error_code(document: &Document) -> Option<&str> {
    let Some(error) = document.field("error") else { return document.field("errorCode")?.as_str() };
    error.get("code").or(error.get("message")).and_then(Value::as_str)
}

impl Format {
    pub(super) fn connector_id(&self, instance: &str) -> String {
        format!("{}-{instance}-{}", self.system.connector_type, self.id)
    }

    fn fits(&self, document: &Document) -> bool {
        match self.shape {
            // Only ServiceNow's records are all text. In any other, a list or a flag would be misread.
            _ if document.is_csv && self.system.connector_type != "servicenow" => false,
            Shape::Wrapped(wrapper, columns) => document.wrapper == Some(wrapper) || document.has_columns(columns),
            Shape::Test(test) => test(document),
            Shape::Assigned => false,
        }
    }
}
