//! What surrounds every page: the navigation, the search box, the bell and the banners.

use axum::http::HeaderValue;
use axum::http::header::{CONTENT_LENGTH, CONTENT_TYPE};
use axum::response::Response;
use maud::{DOCTYPE, Markup, html};
use selvage_pipeline::Role;
use strum::VariantArray as _;

use crate::assets::{LOGO_URL, STYLES_URL};
use crate::attention::Attention;
use crate::cookies::Theme;
use crate::gate::Visitor;
use crate::page::{Page, Section};
use crate::view::icon::Icon;
use crate::view::notice::{Done, notice};
use crate::view::{Tone, text};

type Destination = (Section, &'static str, &'static str, Icon, Role);

const NAVIGATION: &[(&str, &[Destination])] = &[
    (
        "Risk",
        &[
            (Section::Overview, "/", "Overview", Icon::Overview, Role::Read),
            (Section::Risks, "/risks", "Risks", Icon::Warning, Role::Read),
            (Section::Findings, "/findings", "Findings", Icon::Flag, Role::Read),
            (Section::Assertions, "/assertions", "Assertions", Icon::Role, Role::Read),
            (Section::Changes, "/changes", "Changes", Icon::Clock, Role::Read),
            (Section::WhatIf, "/what-if", "What if", Icon::Scissors, Role::Read),
        ],
    ),
    (
        "Access",
        &[
            (Section::Agents, "/agents", "Agents", Icon::Agent, Role::Read),
            (Section::People, "/people", "People", Icon::Person, Role::Read),
            (Section::Entities, "/entities", "Entities", Icon::Identity, Role::Read),
            (Section::Paths, "/paths", "Paths", Icon::Path, Role::Read),
            (Section::WhoCan, "/who-can", "Who can", Icon::Target, Role::Read),
            (Section::Can, "/can", "Can it", Icon::Stack, Role::Read),
            (Section::Blast, "/blast", "Blast radius", Icon::Burst, Role::Read),
        ],
    ),
    (
        "Data",
        &[
            (Section::Upload, "/upload", "Upload", Icon::Upload, Role::Admin),
            (Section::Connectors, "/connectors", "Connectors", Icon::Connection, Role::Read),
            (Section::Syncs, "/syncs", "Syncs", Icon::Sync, Role::Read),
            (Section::Review, "/review", "Review queue", Icon::Link, Role::Read),
        ],
    ),
    (
        "Manage",
        &[
            (Section::Alerts, "/alerts", "Alerts", Icon::Bell, Role::Read),
            (Section::Settings, "/settings/rules", "Settings", Icon::Sliders, Role::Read),
            (Section::System, "/system", "System", Icon::Resource, Role::Operator),
        ],
    ),
];

pub(crate) async fn for_visitor(visitor: &Visitor, mut response: Response) -> Response {
    let Some(page) = response.extensions_mut().remove::<Page>() else { return response };
    let attention = Attention::load(visitor).await;
    let body = html! {
        a.skip href="#main" { "Skip to the content" }
        div.shell {
            (navigation(visitor, page.section))
            (top_bar(visitor, attention.as_ref().ok()))
            main #main tabindex="-1" {
                @match &attention {
                    Ok(attention) => div.banners { (attention.banners(page.section)) },
                    Err(_) => (notice(Tone::Warn, "Alerts and held scans could not be read just now.")),
                }
                @if let Some(done) = Done::of(&visitor.here) { (done.notice(attention.as_ref().is_ok_and(Attention::is_current))) }
                (page)
            }
        }
    };
    write(response, &page, visitor.theme, body)
}

/// Frames a page that no visitor is known for. Any other response is left as it is.
pub(crate) fn for_anyone(mut response: Response) -> Response {
    let Some(page) = response.extensions_mut().remove::<Page>() else { return response };
    write(response, &page, Theme::System, html! { main.alone { (brand()) div.card.padded { (page) } } })
}

fn write(mut response: Response, page: &Page, theme: Theme, body: Markup) -> Response {
    let document = html! {
        (DOCTYPE)
        html lang="en" data-theme=(theme) {
            head {
                meta charset="utf-8";
                meta name="viewport" content="width=device-width, initial-scale=1";
                title { (page.title) " · Selvage" }
                link rel="icon" href=(LOGO_URL);
                link rel="stylesheet" href=(*STYLES_URL);
            }
            body { (body) }
        }
    };
    response.headers_mut().remove(CONTENT_LENGTH);
    response.headers_mut().insert(CONTENT_TYPE, HeaderValue::from_static("text/html; charset=utf-8"));
    response.map(|_| document.into_string().into())
}

fn brand() -> Markup {
    html! { a.brand href="/" { img src=(LOGO_URL) alt="" width="26" height="26"; span { "Selvage" } } }
}

fn navigation(visitor: &Visitor, current: Section) -> Markup {
    html! {
        div.corner { (brand()) }
        nav.sections aria-label="Sections" {
            div {
                @for (group, destinations) in NAVIGATION {
                    p { (group) }
                    @for &(section, url, name, icon, role) in *destinations {
                        @if visitor.may(role) {
                            a href=(url) aria-current=[(section == current).then_some("page")] { (icon) (name) }
                        }
                    }
                }
            }
        }
    }
}

fn top_bar(visitor: &Visitor, attention: Option<&Attention>) -> Markup {
    html! {
        header.top {
            form.search action="/entities" role="search" {
                (Icon::Search)
                input type="search" name="q" accesskey="/" aria-label="Search entities"
                    placeholder="Search by name, id or ARN";
            }
            a.bell href="/alerts" {
                (Icon::Bell) span.unseen { "Open alerts" }
                @if let Some(open @ 1..) = attention.map(|it| it.alerts.open) { span.tally { (open) } }
            }
            (account(visitor))
        }
    }
}

fn account(visitor: &Visitor) -> Markup {
    let caller = &visitor.caller;
    html! {
        details.account {
            summary { (Icon::Person) span { (caller.tenant) } }
            div.card.padded {
                p { b { (text::principal(&caller.principal)) } br; span.muted { (text::label(caller.role)) " role" } }
                form.segments method="post" action="/theme" aria-label="Theme" {
                    (visitor.csrf_field())
                    input type="hidden" name="next" value=(visitor.here);
                    @for &theme in Theme::VARIANTS {
                        button name="theme" value=(theme) aria-pressed=(theme == visitor.theme) { (text::label(theme)) }
                    }
                }
                (visitor.post_button("/sign-out", "Sign out"))
            }
        }
    }
}
