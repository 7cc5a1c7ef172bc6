//! A notification as each kind of receiver wants it. Titles and reasons hold connectors' text, so each format puts them
//! only where they cannot be read as markup.

mod generic;
mod pagerduty;
mod slack;
mod teams;

use selvage_pipeline::{AlertTier, Notification, NotificationKind, WebhookFormat};

pub(crate) fn body(format: WebhookFormat, notification: &Notification, routing_key: Option<&str>) -> String {
    let body = match format {
        WebhookFormat::Generic => generic::payload(notification),
        WebhookFormat::Slack => slack::message(&Summary::of(notification)),
        WebhookFormat::Teams => teams::message(&Summary::of(notification)),
        WebhookFormat::PagerDuty => pagerduty::event(notification, routing_key),
    };
    body.to_string()
}

/// At most this many bytes, with a mark where it is cut. A receiver refuses the whole of a message that is too long.
fn clipped(text: &str, bytes: usize) -> String {
    match text.len() <= bytes {
        true => text.to_owned(),
        false => format!("{}…", &text[..text.floor_char_boundary(bytes - '…'.len_utf8())]),
    }
}

/// What a chat message says.
struct Summary<'a> {
    /// Only our own words.
    headline: String,
    title: &'a str,
    lines: Vec<String>,
    footer: String,
}

impl<'a> Summary<'a> {
    fn of(Notification { kind, tenant_id, alert, .. }: &'a Notification) -> Self {
        let state = match kind {
            NotificationKind::Resolved if alert.details.risk.is_some() => " (risk closed)",
            NotificationKind::Raised => "",
            NotificationKind::Escalated => " (escalated)",
            NotificationKind::Reminder => " (still not acknowledged)",
            NotificationKind::Acknowledged => " (acknowledged)",
            NotificationKind::Resolved => " (resolved)",
        };
        let mut lines: Vec<_> = alert.reasons.iter().map(|reason| format!("• {reason}")).collect();
        if alert.tier != AlertTier::P3 && *kind != NotificationKind::Resolved {
            lines.push(format!("{} {}", alert.details.action_taken, alert.recommended_action));
        }
        let sync = alert.sync_id.as_ref().map(|id| format!(" · sync {id}")).unwrap_or_default();
        let (rank, subject) = match &alert.details.risk {
            Some(news) => {
                (news.severity.to_string(), news.risk_id.map(|id| format!(" · risk {id}")).unwrap_or_default())
            }
            None => (alert.tier.to_string(), format!(" · alert {}", alert.id)),
        };
        Self {
            headline: format!("Selvage {rank}: {}{state}", alert.event.to_string().replace('_', " ")),
            title: &alert.title,
            lines,
            footer: format!("tenant {tenant_id}{sync}{subject}"),
        }
    }
}
