//! What counts as sensitive, as outside, and as dormant.

use axum::response::{IntoResponse as _, Response};
use maud::{Markup, html};
use selvage_pipeline::{FindingSettings, SettingsSection};
use serde::Deserialize;

use crate::extract::Fields;
use crate::failure::{Failure, Result};
use crate::gate::Visitor;
use crate::page::Page;
use crate::view::notice::{Done, notice};
use crate::view::{Tone, field, text};

const DORMANCY: &str = "Access is dormant after";
const LABELS: [(&str, &str); 7] = [
    ("sensitive_patterns", "Confidential resources"),
    ("restricted_patterns", "Restricted resources"),
    ("own_domains", "Your own domains, which are not egress"),
    ("owner_tags", "Keys of the tags that name an owner"),
    ("agent_tags", "Tags that mark an agent"),
    ("mcp_server_tags", "Tags that mark an MCP server"),
    ("dormancy_days", DORMANCY),
];

/// Each list has an entry on each line.
#[derive(Default, Deserialize)]
#[serde(default)]
pub(crate) struct Typed {
    sensitive_patterns: String,
    restricted_patterns: String,
    own_domains: String,
    /// A form that lacks one of these three leaves it at its default.
    owner_tags: Option<String>,
    agent_tags: Option<String>,
    mcp_server_tags: Option<String>,
    dormancy_days: Option<String>,
    version: Option<u64>,
}

pub(crate) async fn show(visitor: Visitor) -> Result<Page> {
    let version = visitor.service.settings_version(visitor.tenant(), SettingsSection::Finding).await?;
    let settings = visitor.service.finding_settings(visitor.tenant()).await?.settings;
    let mut idle = Vec::new();
    if !(settings.sensitive_patterns.is_empty() && settings.restricted_patterns.is_empty()) {
        idle = visitor.service.sensitivity_suggestions(visitor.tenant(), Default::default()).await?.warnings;
    }
    let warnings = html! { @for warning in &idle { (notice(Tone::Warn, text::with_code(&text::sentence(warning)))) } };
    Ok(form(&visitor, &settings, &settings.dormancy_days.to_string(), Some(version.0), warnings))
}

pub(crate) async fn save(visitor: Visitor, Fields(typed): Fields<Typed>) -> Result<Response> {
    let lines = |text: &str| text.lines().map(str::trim).filter(|line| !line.is_empty()).map(str::to_owned).collect();
    // What the form does not show, such as the assertions, stays as it is.
    let mut settings = visitor.service.finding_settings(visitor.tenant()).await?.settings;
    settings.sensitive_patterns = lines(&typed.sensitive_patterns);
    settings.restricted_patterns = lines(&typed.restricted_patterns);
    settings.own_domains = lines(&typed.own_domains);
    settings.owner_tags = typed.owner_tags.as_deref().map_or(settings.owner_tags, lines);
    settings.agent_tags = typed.agent_tags.as_deref().map_or(settings.agent_tags, lines);
    settings.mcp_server_tags = typed.mcp_server_tags.as_deref().map_or(settings.mcp_server_tags, lines);
    let days = typed.dormancy_days.unwrap_or_else(|| FindingSettings::default().dormancy_days.to_string());
    let saved = async {
        let mut settings = settings.clone();
        let refusal = |_| Failure::bad_request(format!("“{DORMANCY}” takes a whole number of days, not “{days}”."));
        settings.dormancy_days = days.parse().map_err(refusal)?;
        let saved = visitor.service.replace_finding_settings(&visitor.caller, settings, super::seen(typed.version));
        saved.await.map_err(|error| Failure::from(error).in_terms_of(&LABELS))
    };
    Ok(match saved.await {
        Ok(_) => Done::Saved.then("/settings/findings").into_response(),
        Err(failure) => form(&visitor, &settings, &days, typed.version, html! {}).failed(&failure).into_response(),
    })
}

fn form(visitor: &Visitor, settings: &FindingSettings, days: &str, version: Option<u64>, warnings: Markup) -> Page {
    super::page(
        visitor,
        html! {
            (warnings)
            form.card.padded method="post" {
                (visitor.csrf_field()) (super::version_field(version))
                fieldset.stack disabled[!visitor.is_admin()] {
                    p.muted {
                        "One entry on each line. "
                        "A pattern is compared with a resource's ARN, ARM id, source id and name, with "
                        code { "*" } " and " code { "?" } " as wildcards. A bucket's name is enough."
                    }
                    div.columns {
                        (list("sensitive_patterns", &settings.sensitive_patterns, "*customer*"))
                        (list("restricted_patterns", &settings.restricted_patterns, "*payroll*"))
                    }
                    (list("own_domains", &settings.own_domains, "example.com"))
                    (list("owner_tags", &settings.owner_tags, "owner"))
                    div.columns {
                        (list("agent_tags", &settings.agent_tags, "type=agent"))
                        (list("mcp_server_tags", &settings.mcp_server_tags, "mcp"))
                    }
                    label.check {
                        (DORMANCY)
                        input type="number" name="dormancy_days" min="1" value=(days);
                        "days without use"
                    }
                    @if visitor.is_admin() { div { button.primary { "Save" } } }
                }
            }
        },
    )
}

fn list(name: &str, entries: &[String], example: &str) -> Markup {
    let label = LABELS.iter().find(|(field, _)| *field == name).map_or(name, |(_, label)| label);
    field::lines(name, label, Some(&entries.join("\n")), example)
}
