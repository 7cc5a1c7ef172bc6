//! Where alerts are sent, and what became of each delivery.

use axum::response::Redirect;
use maud::{Markup, html};
use selvage_domain::Time;
use selvage_pipeline::{
    AlertSeverity, Delivery, DeliveryQuery, DeliveryStatus, Webhook, WebhookFormat, WebhookId, WebhookRequest,
};

use crate::extract::{Fields, Params, Segments};
use crate::failure::{Failure, Result};
use crate::gate::Visitor;
use crate::page::Page;
use crate::view::badge::badge;
use crate::view::notice::{Done, notice};
use crate::view::{Tone, block, field, text};

const HERE: &str = "/settings/webhooks";
const LABELS: [(&str, &str); 3] = [("name", "Name"), ("url", "URL"), ("routing_key", "PagerDuty routing key")];
const FORMATS: [WebhookFormat; 4] =
    [WebhookFormat::Generic, WebhookFormat::Slack, WebhookFormat::Teams, WebhookFormat::PagerDuty];

pub(crate) async fn show(visitor: Visitor, Params(query): Params<DeliveryQuery>) -> Result<Page> {
    page(&visitor, query, &WebhookRequest::default(), html! {}).await
}

/// It answers with the page and not a redirect, because the secret is shown this once and must not enter a URL.
pub(crate) async fn create(visitor: Visitor, Fields(request): Fields<WebhookRequest>) -> Result<Page> {
    // A reload sends the same form again, and so asks for the same id.
    let form = serde_json::to_string(&request).map_err(Failure::internal)?;
    let id = format!("{:.16}", visitor.fingerprint(&form)).parse().map_err(Failure::internal)?;
    match visitor.service.create_webhook_once(&visitor.caller, id, request.clone()).await {
        Ok(None) => {
            page(&visitor, DeliveryQuery::default(), &WebhookRequest::default(), Done::AlreadyAdded.notice(true)).await
        }
        Ok(Some(made)) => {
            let secret = html! {
                b { "Added. " } "This is its signing secret, which is not shown again: " code { (made.secret) }
            };
            page(&visitor, DeliveryQuery::default(), &WebhookRequest::default(), notice(Tone::Good, secret)).await
        }
        Err(error) => {
            let failure = Failure::from(error).in_terms_of(&LABELS);
            Ok(page(&visitor, DeliveryQuery::default(), &request, html! {}).await?.failed(&failure))
        }
    }
}

pub(crate) async fn delete(visitor: Visitor, Segments(id): Segments<WebhookId>) -> Result<Redirect> {
    visitor.service.delete_webhook(visitor.tenant(), id).await?;
    Ok(Done::Removed.then(HERE))
}

pub(crate) async fn test(visitor: Visitor, Segments(id): Segments<WebhookId>) -> Result<Redirect> {
    visitor.service.test_webhook(&visitor.caller, id).await?;
    Ok(Redirect::to(&format!("{HERE}#deliveries")))
}

async fn page(visitor: &Visitor, mut query: DeliveryQuery, typed: &WebhookRequest, news: Markup) -> Result<Page> {
    query.limit = query.limit.or(block::page_limit());
    let webhooks = visitor.service.webhooks(visitor.tenant()).await?.items;
    let deliveries = visitor.service.deliveries(visitor.tenant(), query).await?;
    let log = html! { @for delivery in &deliveries.items { (delivery_row(delivery, &webhooks, visitor.now())) } };
    let body = html! {
        (news)
        (block::card("Webhooks", html! {
            @if webhooks.is_empty() { p.padded.muted { "None yet. Alerts are shown only here in the console." } }
            ul.rows { @for it in &webhooks { (webhook(visitor, it)) } }
        }))
        (block::card("Add a webhook", form(visitor, typed)))
        @if !deliveries.items.is_empty() {
            div #deliveries {
                (block::card("Deliveries", block::table(&["Alert", "To", "When", "Status", "Last answer"], log)))
            }
            (block::pager(&visitor.here, deliveries.next_cursor.as_ref()))
        }
    };
    Ok(super::page(visitor, body))
}

fn format_name(format: WebhookFormat) -> &'static str {
    match format {
        WebhookFormat::Generic => "Signed JSON",
        WebhookFormat::Slack => "Slack",
        WebhookFormat::Teams => "Teams",
        WebhookFormat::PagerDuty => "PagerDuty",
    }
}

fn name(webhook: &Webhook) -> &str {
    webhook.name.as_deref().unwrap_or(&webhook.host)
}

fn webhook(visitor: &Visitor, webhook: &Webhook) -> Markup {
    html! {
        li {
            div {
                div.headline { b { bdi { (name(webhook)) } } (badge(Tone::Plain, format_name(webhook.format))) }
                div.beneath {
                    (webhook.host) " · " (webhook.min_severity) " and above"
                    @for event in &webhook.events { " · " (text::words(event)) }
                    @if webhook.disabled_at.is_some() { " · It answered 410, and is off until a test is delivered" }
                }
            }
            div.actions {
                (visitor.post_button(&format!("{HERE}/{}/test", webhook.id), "Send a test"))
                details.confirm {
                    summary.button { "Delete" }
                    (visitor.post_button(&format!("{HERE}/{}/delete", webhook.id), "Yes, delete it"))
                }
            }
        }
    }
}

/// The URL and the routing key are secrets, so they are never written back into the page.
fn form(visitor: &Visitor, typed: &WebhookRequest) -> Markup {
    let severities = [AlertSeverity::Info, AlertSeverity::Warning, AlertSeverity::Alert, AlertSeverity::Critical];
    let severities = severities.map(|it| (it.to_string(), format!("{} and above", text::label(it))));
    let severities = [(String::new(), "The format's default".to_owned())].into_iter().chain(severities);
    html! {
        form.padded.stack method="post" action=(HERE) autocomplete="off" {
            (visitor.csrf_field())
            div.fields {
                (field::text("name", "Name", typed.name.as_deref(), "Security on call"))
                (field::select(
                    "format", "Format", Some(&typed.format.to_string()), FORMATS.map(|it| (it, format_name(it)))
                ))
                (field::select(
                    "min_severity", "Send", typed.min_severity.map(|it| it.to_string()).as_deref(), severities
                ))
            }
            div.fields {
                div.grows.most { (field::text("url", "URL", None, "https://…")) }
                (field::text("routing_key", "PagerDuty routing key", None, "For PagerDuty only"))
                button.primary { "Add" }
            }
        }
    }
}

fn delivery_row(delivery: &Delivery, webhooks: &[Webhook], now: Time) -> Markup {
    let (notification, last) = (&delivery.notification, delivery.attempts.last());
    let tone = match delivery.status {
        DeliveryStatus::Pending => Tone::Info,
        DeliveryStatus::Delivered => Tone::Good,
        DeliveryStatus::Failed => Tone::Bad,
    };
    html! {
        tr {
            td.main { (notification.alert.title) div.beneath { (text::label(notification.kind)) } }
            td { bdi { (webhooks.iter().find(|it| it.id == delivery.webhook_id).map_or("A deleted webhook", name)) } }
            td.whole.muted { (text::ago(notification.at, now)) }
            td {
                (badge(tone, text::label(delivery.status)))
                div.beneath { (text::counted(delivery.attempts.len(), "attempt", "attempts")) }
            }
            td.remark {
                @if let Some(error) = last.and_then(|it| it.error.as_ref()) { (text::sentence(error)) }
                @else if let Some(code) = last.and_then(|it| it.status_code) { "HTTP " (code) }
            }
        }
    }
}
