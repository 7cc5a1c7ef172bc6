//! Form controls, each with its label.

use maud::{Markup, html};
use selvage_pipeline::ActionRequest;
use serde::Deserialize;

use crate::gate::Visitor;
use crate::urls::Address;

pub(crate) fn text(name: &str, label: &str, value: Option<&str>, example: &str) -> Markup {
    html! {
        label.field {
            span { (label) } input type="text" name=(name) value=[value] placeholder=(example) spellcheck="false";
        }
    }
}

/// For an entry on each line.
pub(crate) fn lines(name: &str, label: &str, value: Option<&str>, example: &str) -> Markup {
    html! {
        label.field {
            span { (label) }
            textarea name=(name) rows="4" placeholder=(example) spellcheck="false" { (value.unwrap_or_default()) }
        }
    }
}

/// Recorded with an action, beside who took it.
pub(crate) fn reason(typed: Option<&str>) -> Markup {
    html! {
        label.field.grows {
            span { "Reason" }
            input type="text" name="reason" value=[typed] maxlength="500" placeholder="Kept in the audit trail";
        }
    }
}

/// What a form with only [`reason`] posts.
#[derive(Deserialize)]
pub(crate) struct Reason {
    pub(crate) reason: Option<String>,
}

impl From<Reason> for ActionRequest {
    fn from(form: Reason) -> Self {
        let mut request = Self::default();
        request.reason = form.reason;
        request
    }
}

/// Ends a page that shows an action's effect, and posts to that page's address.
pub(crate) fn confirmation(visitor: &Visitor, button: &str, cancel_url: &str) -> Markup {
    html! {
        form.card.padded.fields method="post" {
            (visitor.csrf_field()) (reason(None)) button.primary { (button) } a.button href=(cancel_url) { "Cancel" }
        }
    }
}

/// `options` are values and their names.
pub(crate) fn select<V: ToString, N: AsRef<str>>(
    name: &str,
    label: &str,
    chosen: Option<&str>,
    options: impl IntoIterator<Item = (V, N)>,
) -> Markup {
    html! {
        label.field {
            span { (label) }
            select name=(name) {
                @for (value, name) in options {
                    @let value = value.to_string();
                    option value=(value) selected[chosen == Some(&value)] { (name.as_ref()) }
                }
            }
        }
    }
}

/// Carries parameters that a filter form has no control for.
pub(crate) fn kept(here: &Address, names: &[&str]) -> Markup {
    html! {
        @for name in names { @if let Some(value) = here.get(name) { input type="hidden" name=(name) value=(value); } }
    }
}
