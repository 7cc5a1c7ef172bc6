//! Why files could not be imported. Nothing is imported when one of them fails.

const UNKNOWN: &str = "is neither a scan nor an export that Selvage knows";

#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum ImportError {
    #[error("{file} is not JSON: {reason}")]
    NotJson { file: String, reason: String },
    #[error("{file} {UNKNOWN}. The pages under docs/sources list those of each system")]
    Unrecognised { file: String },
    #[error("{file} {UNKNOWN}. The nearest is this one of {system}'s, as JSON with every field:\n  {export}")]
    Resembles { file: String, system: &'static str, export: &'static str },
    #[error(
        "{file} is a table with no column of ids (sys_id or ObjectId), and names do not tell records apart. \
         Export it again:\n  \
         ServiceNow  /api/now/table/TABLE, or the list as XML, which both have sys_id\n  \
         Azure       Access control (IAM) > Download role assignments, which has ObjectId\n  \
         Others      as JSON, with every field"
    )]
    NoIds { file: String },
    #[error("{file} holds an error reply ({code}), not an export. Fix the call that made it and export it again")]
    ErrorReply { file: String, code: String },
    #[error("no records in {}: an empty listing does not say what it lists, or from where", files.join(", "))]
    NoRecords { files: Vec<String> },
    /// `reason` starts with the place in the file, where there is one.
    #[error("{file}: {reason}")]
    Invalid { file: String, reason: String },
    #[error("{file} does not say which {what} it is from. Name it with --instance")]
    NeedsInstance { file: String, what: &'static str },
    #[error(
        "{file} does not say which AWS region it is from. Put it in a folder named for the region, or pass --instance \
         {account}/REGION"
    )]
    NeedsRegion { file: String, account: String },
    #[error("`{value}` is not {expected}")]
    BadOption { value: String, expected: &'static str },
}

impl ImportError {
    /// The file is some other kind of file, as opposed to an export with a fault.
    pub(super) fn is_of_no_export(&self) -> bool {
        matches!(self, Self::NotJson { .. } | Self::Unrecognised { .. } | Self::Resembles { .. } | Self::NoIds { .. })
    }
}
