//! What counts as sensitive, as outside, and as dormant.

use axum::response::{IntoResponse as _, Response};
use maud::{Markup, html};
use selvage_pipeline::{FindingSettings, SettingsSection};
use serde::Deserialize;

use crate::extract::Fields;
use crate::failure::Result;
use crate::gate::Visitor;
use crate::page::Page;
use crate::view::notice::Done;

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
    dormancy_days: Option<u32>,
    version: Option<u64>,
}

pub(crate) async fn show(visitor: Visitor) -> Result<Page> {
    let version = visitor.service.settings_version(visitor.tenant(), SettingsSection::Finding).await?;
    Ok(form(&visitor, &visitor.service.finding_settings(visitor.tenant()).await?.settings, Some(version.0)))
}

pub(crate) async fn save(visitor: Visitor, Fields(typed): Fields<Typed>) -> Response {
    let lines = |text: &str| text.lines().map(str::trim).filter(|line| !line.is_empty()).map(str::to_owned).collect();
    // What the form does not show, such as the assertions, stays as it is.
    let mut settings = match visitor.service.finding_settings(&visitor.caller.tenant).await {
        Ok(present) => present.settings,
        Err(error) => return form(&visitor, &FindingSettings::default(), None).failed(&error.into()).into_response(),
    };
    settings.sensitive_patterns = lines(&typed.sensitive_patterns);
    settings.restricted_patterns = lines(&typed.restricted_patterns);
    settings.own_domains = lines(&typed.own_domains);
    settings.owner_tags = typed.owner_tags.as_deref().map_or(settings.owner_tags, lines);
    settings.agent_tags = typed.agent_tags.as_deref().map_or(settings.agent_tags, lines);
    settings.mcp_server_tags = typed.mcp_server_tags.as_deref().map_or(settings.mcp_server_tags, lines);
    settings.dormancy_days = typed.dormancy_days.unwrap_or(FindingSettings::default().dormancy_days);
    match visitor.service.replace_finding_settings(&visitor.caller, settings.clone(), super::seen(typed.version)).await
    {
        Ok(_) => Done::Saved.then("/settings/findings").into_response(),
        Err(error) => form(&visitor, &settings, typed.version).failed(&error.into()).into_response(),
    }
}

fn form(visitor: &Visitor, settings: &FindingSettings, version: Option<u64>) -> Page {
    super::page(
        visitor,
        html! {
            form.card.padded method="post" {
                (visitor.csrf_field()) (super::version_field(version))
                fieldset.stack disabled[!visitor.is_admin()] {
                    p.muted {
                        "One entry on each line. "
                        "A pattern is compared with a resource's ARN, ARM id, source id and name, with "
                        code { "*" } " and " code { "?" } " as wildcards. Findings follow with the next stitch run."
                    }
                    div.columns {
                        (list(
                            "sensitive_patterns", "Confidential resources", &settings.sensitive_patterns, "*customer*"
                        ))
                        (list(
                            "restricted_patterns", "Restricted resources", &settings.restricted_patterns, "*payroll*"
                        ))
                    }
                    (list(
                        "own_domains", "Your own domains, which are not egress", &settings.own_domains, "example.com"
                    ))
                    (list("owner_tags", "Keys of the tags that name an owner", &settings.owner_tags, "owner"))
                    div.columns {
                        (list("agent_tags", "Tags that mark an agent", &settings.agent_tags, "type=agent"))
                        (list("mcp_server_tags", "Tags that mark an MCP server", &settings.mcp_server_tags, "mcp"))
                    }
                    label.check {
                        "Access is dormant after"
                        input type="number" name="dormancy_days" min="1" value=(settings.dormancy_days);
                        "days without use"
                    }
                    @if visitor.is_admin() { div { button.primary { "Save" } } }
                }
            }
        },
    )
}

fn list(name: &str, label: &str, entries: &[String], example: &str) -> Markup {
    html! {
        label.field {
            span { (label) }
            textarea name=(name) rows="4" placeholder=(example) spellcheck="false" { (entries.join("\n")) }
        }
    }
}
