//! What should be seen from every page: alerts, and whatever keeps the answers from being current.

use maud::{Markup, Render, html};
use selvage_pipeline::{AlertSummary, TenantStatus};

use crate::failure::Result;
use crate::gate::Visitor;
use crate::page::Section;
use crate::urls;
use crate::view::icon::Icon;
use crate::view::notice::notice;
use crate::view::{Tone, block, text};

const MAY_BE_GONE: &str = " Answers may show access that is gone. ";

pub(crate) struct Attention {
    pub(crate) alerts: AlertSummary,
    status: TenantStatus,
}

impl Attention {
    pub(crate) async fn load(visitor: &Visitor) -> Result<Self> {
        let (service, tenant) = (&visitor.service, visitor.tenant());
        let (alerts, status) = tokio::try_join!(service.alert_summary(tenant), service.status(tenant))?;
        Ok(Self { alerts, status })
    }

    pub(crate) fn is_current(&self) -> bool {
        is_settled(&self.status)
    }

    /// A section that shows the matter itself needs no banner for it.
    pub(crate) fn banners(&self, section: Section) -> Markup {
        let status = &self.status;
        html! {
            @if let Some(alert) = self.alerts.banner.as_ref().filter(|_| section != Section::Alerts) {
                (notice(Tone::Bad, html! {
                    b { "Critical: " } (text::sentence(&alert.title)) " " a href="/alerts" { "See the alert" }
                }))
            }
            @if section != Section::Stitching { (self.stitching()) }
            @if section != Section::Syncs { (self.held_scans()) }
            @if status.jobs_pending > 0 {
                (notice(Tone::Info, html! {
                    (text::counted(status.jobs_pending, "job has", "jobs have"))
                    " still to run, so answers may lag behind the latest scans."
                }))
            }
            @if status.jobs_dead > 0 {
                (notice(Tone::Warn, html! {
                    b { (text::counted(status.jobs_dead, "job", "jobs")) " failed every attempt." }
                    " Answers may lag until an operator runs " code { "selvage jobs retry" } "."
                }))
            }
        }
    }

    fn stitching(&self) -> Markup {
        html! {
            @if self.status.halted_run.is_some() {
                (notice(Tone::Warn, html! {
                    b { "Stitching is halted." } " Links, paths and findings are out of date. "
                    a href=(urls::STITCHING) { "Review the run" }
                }))
            }
            @if self.status.removals_held {
                (notice(Tone::Warn, html! {
                    b { "The removal of some paths is held." } (MAY_BE_GONE) a href=(urls::STITCHING) { "Settle it" }
                }))
            }
        }
    }

    fn held_scans(&self) -> Markup {
        let message = match self.status.waiting_for_review.as_slice() {
            [] => return html! {},
            [sync] => html! {
                b { "A scan from " bdi { (sync.connector_id) } " is held." }
                (MAY_BE_GONE) a href=(urls::sync(&sync.sync_id)) { "Review it" }
            },
            _ => html! {
                b { "Several scans are held." } (MAY_BE_GONE) a href="/syncs?waiting_for_review=true" { "Review them" }
            },
        };
        notice(Tone::Warn, message)
    }
}

/// Whether links, paths and findings follow from every scan and setting so far.
pub(crate) async fn is_current(visitor: &Visitor) -> Result<bool> {
    Ok(is_settled(&visitor.service.status(visitor.tenant()).await?))
}

fn is_settled(status: &TenantStatus) -> bool {
    status.halted_run.is_none() && status.jobs_pending == 0 && status.jobs_dead == 0
}

/// In place of an empty list of what is wrong, which is good news only if it is current.
pub(crate) async fn all_clear(visitor: &Visitor, title: &str, advice: impl Render) -> Result<Markup> {
    let advice = advice.render();
    Ok(match is_current(visitor).await? {
        true => block::empty(Icon::Check, title, advice),
        false => block::empty(Icon::Warning, "Not known yet", "The latest scans have not all been stitched."),
    })
}
