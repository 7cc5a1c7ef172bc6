//! The form by which a finding or a risk is accepted for a while.

use maud::{Markup, html};
use selvage_domain::Time;
use selvage_pipeline::AcceptRequest;
use serde::Deserialize;

use crate::failure::{Failure, Result};
use crate::gate::Visitor;
use crate::view::{block, field, text};

const USUAL: &str = "30d";

#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct Typed {
    until: Option<String>,
    /// In place of `until`.
    days: Option<String>,
    reason: Option<String>,
}

impl Typed {
    fn until(&self) -> Option<String> {
        let with_unit = |days: &String| days.parse::<u16>().map_or_else(|_| days.clone(), |days| format!("{days}d"));
        self.until.as_ref().or(self.days.as_ref()).map(with_unit)
    }

    pub(super) fn request(&self, now: Time) -> Result<AcceptRequest> {
        let refusal = Failure::bad_request;
        let typed = self.until().ok_or_else(|| refusal("Say until when the risk is accepted.".to_owned()))?;
        let until = Time::typed_future(&typed, now).map_err(|why| refusal(format!("Until “{typed}”: {why}")))?;
        if until <= now {
            return Err(refusal(format!("Until “{typed}”: {} has passed", text::exact(until))));
        }
        let reason = self.reason.as_ref().ok_or_else(|| refusal("Say why the risk is accepted.".to_owned()))?;
        Ok(AcceptRequest::new(until, reason))
    }
}

/// For the finding or risk whose page is at `url`.
pub(super) fn form(visitor: &Visitor, url: &str, typed: &Typed) -> Markup {
    let body = html! {
        form.padded.fields method="post" action={ (url) "/accept" } {
            (visitor.csrf_field())
            label.field.grows {
                span { "Reason" } input type="text" name="reason" maxlength="500" value=[&typed.reason] required;
            }
            (field::text("until", "Until a date, or for a while", Some(typed.until().as_deref().unwrap_or(USUAL)), "2027-06-30"))
            button { "Accept" }
        }
    };
    block::card_with("Accept the risk", "It opens again when the time is up, or if it gets worse", body)
}
