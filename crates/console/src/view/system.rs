//! What source systems are called, and their colours.

use maud::{Markup, html};

/// A system that is not known here keeps the name that its connector gave it.
pub(crate) fn name(source_system: &str) -> &str {
    match source_system {
        "aws_iam" => "AWS",
        "aws_identity_center" => "AWS Identity Center",
        "azure" => "Azure",
        "azure_foundry" => "Azure AI Foundry",
        "entra_id" => "Entra ID",
        "servicenow" => "ServiceNow",
        other => other,
    }
}

/// The style that gives the system its colour.
pub(crate) fn class(source_system: &str) -> &'static str {
    match source_system.split(['_', '-']).next() {
        Some("aws") => "in-aws",
        Some("azure") => "in-azure",
        Some("entra") => "in-entra",
        Some("servicenow") => "in-servicenow",
        _ => "in-other",
    }
}

pub(crate) fn chips<'a>(source_systems: impl IntoIterator<Item = &'a String>) -> Markup {
    html! { span.systems { @for system in source_systems { span.system.(class(system)) { bdi { (name(system)) } } } } }
}
