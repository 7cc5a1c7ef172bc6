//! Exports. Each is read a page at a time from one revision and handed on as it is written.

mod csv;
mod dot;
mod opengraph;
mod sarif;
mod source;

use futures::stream::{self, BoxStream, StreamExt as _};
use schemars::JsonSchema;
use selvage_domain::{Assurance, TenantId};
use selvage_findings::Severity;
use serde::{Deserialize, Serialize};
use tokio::sync::mpsc;

use self::source::{Item, Source};
use crate::{AsOf, Error, Result, RunTag, Service};

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct ExportQuery {
    #[serde(default)]
    pub format: ExportFormat,
    /// Without it: findings for SARIF, the graph for OpenGraph, and otherwise paths.
    pub subject: Option<ExportSubject>,
    /// For paths, as in their list.
    pub workload: Option<String>,
    pub identity: Option<String>,
    pub destination: Option<String>,
    pub assurance: Option<Assurance>,
    /// For findings: this severity and any above it.
    pub min_severity: Option<Severity>,
    pub as_of: Option<AsOf>,
}

#[derive(
    Debug,
    Clone,
    Copy,
    Default,
    PartialEq,
    Eq,
    Serialize,
    Deserialize,
    JsonSchema,
    strum::Display,
    strum::EnumString,
    strum::VariantNames,
)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
#[non_exhaustive]
pub enum ExportFormat {
    #[default]
    Csv,
    Jsonl,
    Dot,
    Sarif,
    Opengraph,
    /// The definition that BloodHound needs in order to find paths in an OpenGraph export.
    OpengraphExtension,
}

#[derive(
    Debug,
    Clone,
    Copy,
    PartialEq,
    Eq,
    Serialize,
    Deserialize,
    JsonSchema,
    strum::Display,
    strum::EnumString,
    strum::VariantNames,
)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
#[non_exhaustive]
pub enum ExportSubject {
    Paths,
    /// The open and the accepted.
    Findings,
    Entities,
    /// Every edge and link between live entities.
    Graph,
}

#[non_exhaustive]
pub struct Export {
    pub content_type: &'static str,
    pub file_name: String,
    pub tag: Option<RunTag>,
    /// An error ends it, and means that what came before is not the whole.
    pub chunks: BoxStream<'static, Result<Vec<u8>>>,
}

/// One format. It appends to a buffer that is handed on after each page.
trait Writer: Send {
    fn begin(&mut self, _out: &mut Vec<u8>) -> Result<()> {
        Ok(())
    }

    fn item(&mut self, item: &Item, out: &mut Vec<u8>) -> Result<()>;

    fn end(&mut self, _out: &mut Vec<u8>) {}
}

impl Service {
    /// A request that cannot be met fails here, before any of the export is given.
    pub async fn export(&self, tenant: &TenantId, query: ExportQuery) -> Result<Export> {
        let (format, subject) = (query.format, query.subject()?);
        let snapshot = self.findings_snapshot(tenant, query.as_of, None).await?;
        let (tag, source) = (RunTag::of(&snapshot).await?, Source::new(self.clone(), snapshot, query, subject));
        let (writer, content_type, extension): (Box<dyn Writer>, _, _) = match format {
            ExportFormat::Csv => (Box::new(csv::Csv(subject, tag)), "text/csv; charset=utf-8", "csv"),
            ExportFormat::Jsonl => (Box::new(JsonLines(tag)), "application/jsonl", "jsonl"),
            ExportFormat::Dot => (Box::new(dot::Dot::new(tag)), "text/vnd.graphviz; charset=utf-8", "dot"),
            ExportFormat::Sarif => (Box::new(sarif::Sarif::new(tag)), "application/sarif+json", "sarif"),
            ExportFormat::Opengraph => (Box::<opengraph::Graph>::default(), "application/json", "opengraph.json"),
            ExportFormat::OpengraphExtension => (Box::new(opengraph::Extension), "application/json", "extension.json"),
        };
        // Spawned, so that a reader that goes away drops no store call half way.
        let (sender, mut receiver) = mpsc::channel(1);
        tokio::spawn(async move {
            if let Err(error) = pour(source, writer, &sender).await {
                _ = sender.send(Err(error)).await;
            }
        });
        let first = receiver.recv().await.transpose()?;
        let chunks = stream::iter(first.map(Ok)).chain(stream::poll_fn(move |context| receiver.poll_recv(context)));
        Ok(Export { tag, content_type, file_name: format!("selvage-{subject}.{extension}"), chunks: chunks.boxed() })
    }
}

async fn pour(mut source: Source, mut writer: Box<dyn Writer>, sender: &mpsc::Sender<Result<Vec<u8>>>) -> Result<()> {
    let mut out = Vec::new();
    writer.begin(&mut out)?;
    while let Some(page) = source.next().await? {
        page.iter().try_for_each(|item| writer.item(item, &mut out))?;
        if sender.send(Ok(std::mem::take(&mut out))).await.is_err() {
            return Ok(());
        }
    }
    writer.end(&mut out);
    _ = sender.send(Ok(out)).await;
    Ok(())
}

impl ExportQuery {
    fn subject(&self) -> Result<ExportSubject> {
        use ExportSubject::{Entities, Findings, Graph, Paths};
        let possible: &[_] = match self.format {
            ExportFormat::Csv | ExportFormat::Jsonl => &[Paths, Findings, Entities, Graph],
            ExportFormat::Dot => &[Paths, Graph],
            ExportFormat::Sarif => &[Findings],
            ExportFormat::Opengraph | ExportFormat::OpengraphExtension => &[Graph],
        };
        let subject = self.subject.unwrap_or(possible[0]);
        let names_entity = [&self.workload, &self.identity, &self.destination].into_iter().any(Option::is_some);
        let problem = if !possible.contains(&subject) {
            format!("{} can hold {}, not {subject}", self.format, itertools::join(possible, " or "))
        } else if subject != Paths && (names_entity || self.assurance.is_some()) {
            format!("workload, identity, destination and assurance filter paths, not {subject}")
        } else if subject != Findings && self.min_severity.is_some() {
            format!("min_severity filters findings, not {subject}")
        } else {
            return Ok(subject);
        };
        Err(Error::BadRequest(problem))
    }
}

struct JsonLines(Option<RunTag>);

#[derive(Serialize)]
struct Tagged<'a> {
    #[serde(flatten)]
    item: &'a Item,
    #[serde(flatten)]
    tag: Option<RunTag>,
}

impl Writer for JsonLines {
    fn item(&mut self, item: &Item, out: &mut Vec<u8>) -> Result<()> {
        json(&Tagged { item, tag: self.0 }, out)?;
        out.push(b'\n');
        Ok(())
    }
}

fn json(value: &impl Serialize, out: &mut Vec<u8>) -> Result<()> {
    serde_json::to_writer(out, value).map_err(|error| Error::internal("write an export", error))
}

/// A JSON array whose items come one at a time.
#[derive(Default)]
struct JsonItems {
    has_any: bool,
}

impl JsonItems {
    fn push(&mut self, value: &impl Serialize, out: &mut Vec<u8>) -> Result<()> {
        out.extend(if std::mem::replace(&mut self.has_any, true) { ",\n" } else { "\n" }.bytes());
        json(value, out)
    }
}

/// Spells out the characters that would start a new line, drive a terminal or reorder the text around them.
pub(crate) fn visible(text: &str) -> String {
    let mut shown = String::with_capacity(text.len());
    for letter in text.chars() {
        if letter.is_control() || matches!(letter, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}') {
            shown.extend(letter.escape_default());
        } else {
            shown.push(letter);
        }
    }
    shown
}
