//! CSV that a spreadsheet opens as text.

use std::collections::BTreeMap;

use itertools::Itertools as _;
use selvage_domain::{Entity, EntityId, EntitySummary};
use selvage_queries::findings::documents::Finding;
use selvage_queries::manifests::RunTag;
use selvage_queries::paths::access_documents::{Access, AccessList};
use selvage_queries::paths::documents::{AuthorityPath, PathList};
use selvage_queries::paths::summary::{AccessSummary, SummaryRow};
use selvage_queries::paths::trail::Trail;
use selvage_revisions::error::{Error, Result};
use selvage_revisions::page::Cursor;
use selvage_rows::export_query::ExportSubject;

use crate::source::{Item, Step};
use crate::writer::{Writer, visible};

pub(crate) struct Csv(pub(crate) ExportSubject, pub(crate) Option<RunTag>);

/// A heading, and how to fill its cell.
type Column<T> = (&'static str, fn(&T) -> String);

const PATHS: &[Column<AuthorityPath>] = &[
    ("id", |path| path.id.to_string()),
    ("workload", |path| name(&path.trail.entities, &path.workload_id)),
    ("workload_source_id", |path| source_id(&path.trail.entities, &path.workload_id)),
    ("identity", |path| name(&path.trail.entities, &path.trail.identity_id)),
    ("identity_source_id", |path| source_id(&path.trail.entities, &path.trail.identity_id)),
    ("destination", |path| name(&path.trail.entities, &path.trail.destination_id)),
    ("destination_source_id", |path| source_id(&path.trail.entities, &path.trail.destination_id)),
    ("actions", |path| path.trail.actions.join(" ")),
    ("not_actions", |path| path.trail.not_actions.join(" ")),
    ("assurance", |path| path.trail.assurance.to_string()),
    ("status", |path| path.status.to_string()),
    ("route", |path| path.trail.route.iter().map(|id| name(&path.trail.entities, id)).join(" > ")),
    ("via_roles", |path| path.trail.via_roles.iter().map(|id| name(&path.trail.entities, id)).join(" | ")),
    ("source_systems", |path| path.trail.source_systems_traversed.join(" ")),
    ("proof", |path| path.usage.proof.to_string()),
    ("last_seen_at", |path| optional(path.usage.last_seen_at)),
    ("opened_at", |path| path.opened_at.to_string()),
    ("levels", |path| itertools::join(path.trail.levels.iter(), " ")),
    ("sure_levels", |path| itertools::join(path.trail.sure_levels.iter(), " ")),
    ("sensitivity", |path| optional(path.trail.sensitivity)),
    ("escalation", |path| path.trail.escalation.to_string()),
    ("escalation_means", |path| means(&path.trail)),
];

const ACCESS: &[Column<Access>] = &[
    ("origin", |access| name(&access.trail.entities, &access.origin_id)),
    ("origin_source_id", |access| source_id(&access.trail.entities, &access.origin_id)),
    ("origin_type", |access| optional(access.trail.entities.get(&access.origin_id).map(|it| it.entity_type))),
    ("identity", |access| name(&access.trail.entities, &access.trail.identity_id)),
    ("identity_source_id", |access| source_id(&access.trail.entities, &access.trail.identity_id)),
    ("destination", |access| name(&access.trail.entities, &access.trail.destination_id)),
    ("destination_source_id", |access| source_id(&access.trail.entities, &access.trail.destination_id)),
    ("sensitivity", |access| optional(access.trail.sensitivity)),
    ("levels", |access| itertools::join(access.trail.levels.iter(), " ")),
    ("sure_levels", |access| itertools::join(access.trail.sure_levels.iter(), " ")),
    ("assurance", |access| access.trail.assurance.to_string()),
    ("escalation", |access| access.trail.escalation.to_string()),
    ("escalation_means", |access| means(&access.trail)),
    ("conditions", |access| access.trail.conditional_actions.iter().map(|it| &it.condition).join(" | ")),
    ("actions", |access| access.trail.actions.join(" ")),
    ("not_actions", |access| access.trail.not_actions.join(" ")),
    ("parts", |access| access.trail.parts.join(" | ")),
    ("route", |access| access.trail.route.iter().map(|id| name(&access.trail.entities, id)).join(" > ")),
    ("via_roles", |access| access.trail.via_roles.iter().map(|id| name(&access.trail.entities, id)).join(" | ")),
    ("source_systems", |access| access.trail.source_systems_traversed.join(" ")),
    ("stale", |access| access.stale.to_string()),
    ("origin_id", |access| access.origin_id.to_string()),
    ("destination_id", |access| access.trail.destination_id.to_string()),
];

/// The sheet for an access review.
const SUMMARY: &[Column<SummaryRow>] = &[
    ("name", |row| row.name.clone()),
    ("email", |row| optional(row.email.as_ref())),
    ("type", |row| optional(row.entity_type)),
    ("source_system", |row| optional(row.source_system.as_ref())),
    ("source_id", |row| optional(row.source_id.as_ref())),
    ("level", |row| optional(row.level)),
    ("assurance", |row| row.assurance.to_string()),
    ("sure_level", |row| optional(row.sure_level)),
    ("escalation", |row| row.escalation.to_string()),
    ("route", |row| row.route.join(" > ")),
    ("destination", |row| row.destination.clone()),
    ("sensitivity", |row| optional(row.sensitivity)),
    ("actions", |row| row.actions.join(" ")),
    ("ways", |row| row.ways.to_string()),
    ("last_used_at", |row| optional(row.last_used_at)),
    ("last_used_by", |row| optional(row.last_used_by.as_ref())),
    ("owner", |row| {
        row.owners.iter().map(|it| it.name.clone() + if it.active == Some(false) { " (gone)" } else { "" }).join(" | ")
    }),
    ("origin_id", |row| row.origin_id.to_string()),
];

const READ_FROM: &[Column<AccessSummary>] =
    &[("revision", |list| list.revision.to_string()), ("manifest_sha256", |list| optional(list.manifest_sha256))];

const FINDINGS: &[Column<Finding>] = &[
    ("id", |finding| finding.id.to_string()),
    ("finding_type", |finding| finding.finding_type.to_string()),
    ("severity", |finding| finding.severity.to_string()),
    ("status", |finding| finding.status.to_string()),
    ("title", |finding| finding.title.clone()),
    ("entity", |finding| name(&finding.entities, &finding.entity_id)),
    ("entity_source_id", |finding| source_id(&finding.entities, &finding.entity_id)),
    ("target", |finding| optional(finding.target_id.map(|id| name(&finding.entities, &id)))),
    ("assurance", |finding| optional(finding.assurance)),
    ("path_count", |finding| finding.path_count.to_string()),
    ("remediation", |finding| finding.remediation.clone()),
    ("opened_at", |finding| finding.opened_at.to_string()),
    ("accepted_until", |finding| optional(finding.acceptance.as_ref().map(|it| it.until))),
    ("accepted_because", |finding| optional(finding.acceptance.as_ref().map(|it| &it.reason))),
];

const ENTITIES: &[Column<Entity>] = &[
    ("id", |entity| entity.id.to_string()),
    ("display_name", |entity| entity.display_name.clone()),
    ("entity_type", |entity| entity.entity_type.to_string()),
    ("subtype", |entity| optional(entity.properties.text("subtype"))),
    ("source_system", |entity| entity.source_system.clone()),
    ("source_id", |entity| entity.source_id.clone()),
    ("status", |entity| entity.status.to_string()),
    ("connector_owners", |entity| entity.connector_owners.iter().join(" | ")),
];

const STEPS: &[Column<Step>] = &[
    ("from_id", |step| step.from.id.to_string()),
    ("from", |step| step.from.display_name.clone()),
    ("edge_type", |step| optional(step.edge_type.as_ref())),
    ("to_id", |step| step.to.id.to_string()),
    ("to", |step| step.to.display_name.clone()),
    ("assurance", |step| step.assurance.to_string()),
    ("connector_id", |step| optional(step.connector_id.as_ref())),
    ("rule_id", |step| optional(step.rule_id.as_ref())),
];

const TAG: &[Column<Option<RunTag>>] = &[
    ("run_id", |tag| optional(tag.map(|tag| tag.run_id))),
    ("manifest_sha256", |tag| optional(tag.map(|tag| tag.manifest_sha256))),
];

/// A page of a list that can be given as CSV.
pub trait CsvPage {
    /// One line for each item, in which no cell is a formula.
    fn to_csv(&self, with_headings: bool) -> Result<Vec<u8>>;

    fn next_cursor(&self) -> Option<Cursor>;

    /// What the lines have no room for.
    fn not_evaluated(&self) -> &[String];
}

macro_rules! csv_page {
    ($page:ty, $columns:ident, $shared:expr) => {
        impl CsvPage for $page {
            fn to_csv(&self, with_headings: bool) -> Result<Vec<u8>> {
                let (mut out, shared): (_, &[Column<Self>]) = (Vec::new(), $shared);
                let rows = self.items.iter().map(|item| [cells($columns, item), cells(shared, self)].concat());
                with_headings
                    .then(|| [headings($columns), headings(shared)].concat())
                    .into_iter()
                    .chain(rows)
                    .try_for_each(|row| write(row, &mut out))?;
                Ok(out)
            }

            fn next_cursor(&self) -> Option<Cursor> {
                self.next_cursor.clone()
            }

            fn not_evaluated(&self) -> &[String] {
                &self.not_evaluated
            }
        }
    };
}

csv_page!(AccessList, ACCESS, &[]);
csv_page!(AccessSummary, SUMMARY, READ_FROM);
csv_page!(PathList<AuthorityPath>, PATHS, &[]);

impl Writer for Csv {
    fn begin(&mut self, out: &mut Vec<u8>) -> Result<()> {
        let own = match self.0 {
            ExportSubject::Paths => headings(PATHS),
            ExportSubject::Findings => headings(FINDINGS),
            ExportSubject::Entities => headings(ENTITIES),
            ExportSubject::Graph => headings(STEPS),
            other => return Err(Error::BadRequest(format!("CSV cannot hold {other}"))),
        };
        write([own, headings(TAG)].concat(), out)
    }

    fn item(&mut self, item: &Item, out: &mut Vec<u8>) -> Result<()> {
        let own = match item {
            Item::Path(path) => cells(PATHS, path),
            Item::Finding(finding) => cells(FINDINGS, finding),
            Item::Entity(entity) => cells(ENTITIES, entity),
            Item::Step(step) => cells(STEPS, step),
        };
        write([own, cells(TAG, &self.1)].concat(), out)
    }
}

fn headings<T>(columns: &[Column<T>]) -> Vec<String> {
    columns.iter().map(|&(heading, _)| heading.to_owned()).collect()
}

fn cells<T>(columns: &[Column<T>], item: &T) -> Vec<String> {
    columns.iter().map(|(_, cell)| inert(&cell(item))).collect()
}

fn write(record: Vec<String>, out: &mut Vec<u8>) -> Result<()> {
    let mut writer = ::csv::WriterBuilder::new().buffer_capacity(1024).from_writer(out);
    writer.write_record(record).and_then(|()| Ok(writer.flush()?)).map_err(|error| Error::internal("write CSV", error))
}

/// An apostrophe makes a spreadsheet read what follows as text. One also goes after a semicolon, where a spreadsheet
/// that splits at semicolons would start a cell.
fn inert(text: &str) -> String {
    let is_formula = |cell: &str| {
        let start = cell.trim_start_matches(|letter: char| letter.is_whitespace() || letter == '"');
        start.starts_with(['=', '+', '-', '@', '＝', '＋', '－', '＠'])
    };
    visible(text).split(';').map(|cell| if is_formula(cell) { format!("'{cell}") } else { cell.to_owned() }).join(";")
}

fn means(trail: &Trail) -> String {
    trail.hops.iter().filter_map(|hop| hop.escalation.as_ref()).map(|escalation| &escalation.means).join(", then ")
}

fn name(entities: &BTreeMap<EntityId, EntitySummary>, id: &EntityId) -> String {
    entities.get(id).map_or_else(|| id.to_string(), |entity| entity.display_name.clone())
}

fn source_id(entities: &BTreeMap<EntityId, EntitySummary>, id: &EntityId) -> String {
    optional(entities.get(id).map(|entity| &entity.source_id))
}

fn optional(value: Option<impl ToString>) -> String {
    value.map(|value| value.to_string()).unwrap_or_default()
}
