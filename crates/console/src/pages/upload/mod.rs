//! Dropping in files: the form, the preview of what they would do, and applying them.

mod files;

use std::io::Cursor;

use axum::body::Bytes;
use axum::http::{HeaderMap, StatusCode};
use axum::response::{IntoResponse as _, Redirect, Response};
use maud::{Markup, html};
use selvage_pipeline::{ConnectorSync, Error, IngestOptions, StagedScan, SyncImpact, SyncStatus, UploadId};

use self::files::{Choices, Submitted};
use crate::extract::Segments;
use crate::failure::{Failure, Result};
use crate::gate::Visitor;
use crate::page::{Page, Section};
use crate::urls;
use crate::view::badge::{badge, sync_outcome};
use crate::view::icon::Icon;
use crate::view::impact::{Tense, impact};
use crate::view::notice::{Done, notice};
use crate::view::{Tone, block, field, text};

/// The files are held in memory while they are read. The command line and the API stream larger ones.
pub(super) const MAX_BYTES: usize = 256 << 20;

fn exports() -> impl Iterator<Item = (&'static str, &'static str)> {
    selvage_systems::source_systems().filter_map(|source| Some((source.name, source.sample?)))
}

pub(super) async fn form(visitor: Visitor) -> Page {
    form_page(&visitor, &Choices::default())
}

pub(super) async fn receive(visitor: Visitor, headers: HeaderMap, body: Bytes) -> Result<Response> {
    let submitted = Submitted::read(&headers, &body).await?;
    let (choices, limits, now) = (submitted.choices.clone(), visitor.service.config().limits, visitor.now());
    let scans = tokio::task::spawn_blocking(move || submitted.into_scans(limits, now)).await;
    match scans.map_err(Failure::internal)? {
        Ok(scans) => {
            let id = visitor.service.stage_upload(visitor.tenant(), scans).await?;
            Ok(Redirect::to(&format!("/upload/{id}")).into_response())
        }
        Err(failure) => Ok(form_page(&visitor, &choices).failed(&failure).into_response()),
    }
}

pub(super) async fn preview(visitor: Visitor, Segments(id): Segments<UploadId>) -> Result<Page> {
    let mut previews = Vec::new();
    for scan in visitor.service.staged_upload(visitor.tenant(), id).await? {
        previews.push((visitor.service.preview(&visitor.caller, Cursor::new(scan.body)).await?, scan.notes));
    }
    let actions = html! {
        (visitor.post_button(&format!("/upload/{id}/discard"), "Discard"))
        form method="post" {
            (visitor.csrf_field()) button.primary { "Apply " (text::counted(previews.len(), "scan", "scans")) }
        }
    };
    let lead = html! {
        "Nothing has changed yet."
        @if previews.len() > 1 {
            " Each scan is shown on its own, so paths that need several of them appear once they are applied."
        }
    };
    let body = html! { @for (preview, notes) in &previews { (previewed(preview, notes)) } };
    Ok(Page::new(Section::Upload, "Preview", body).under("/upload", "Upload").lead(lead).actions(actions))
}

/// Each scan has its id by now, so a second click, or a second try after a failure, applies none twice.
pub(super) async fn apply(visitor: Visitor, Segments(id): Segments<UploadId>) -> Result<Response> {
    let Some(scans) = staged(&visitor, id).await? else { return Ok(gone().into_response()) };
    let (total, mut options, mut syncs) = (scans.len(), IngestOptions::default(), Vec::new());
    options.wait = true;
    for scan in scans {
        match visitor.service.ingest(&visitor.caller, Cursor::new(scan.body), options.clone()).await {
            Ok(sync) => syncs.push(sync),
            Err(error) => return Ok(stopped(&visitor, id, &syncs, total).failed(&error.into()).into_response()),
        }
    }
    visitor.service.discard_upload(visitor.tenant(), id).await?;

    let troubled =
        syncs.iter().find(|it| it.is_waiting_for_review() || it.status == SyncStatus::Failed || it.superseded);
    let has_new_paths = syncs.iter().any(|sync| sync.metrics.authority_paths_created > 0);
    let onward = match troubled {
        Some(sync) => Redirect::to(&urls::sync(&sync.sync_id)),
        None => Done::Applied.then(if has_new_paths { "/paths" } else { "/syncs" }),
    };
    Ok(onward.into_response())
}

pub(super) async fn discard(visitor: Visitor, Segments(id): Segments<UploadId>) -> Result<Redirect> {
    let Some(scans) = staged(&visitor, id).await? else { return Ok(Done::UploadGone.then("/syncs")) };
    let mut is_untouched = true;
    // They are applied in order, so the first says whether any was.
    if let Some(first) = scans.into_iter().next() {
        let preview = visitor.service.preview(&visitor.caller, Cursor::new(first.body)).await;
        is_untouched = preview.is_ok_and(|it| it.sync.revision.is_none());
    }
    visitor.service.discard_upload(visitor.tenant(), id).await?;
    Ok(if is_untouched { Done::Discarded.then("/upload") } else { Done::RestDiscarded.then("/syncs") })
}

/// `None` once it has been applied or discarded, or has expired.
async fn staged(visitor: &Visitor, id: UploadId) -> Result<Option<Vec<StagedScan>>> {
    match visitor.service.staged_upload(visitor.tenant(), id).await {
        Err(Error::NotFound(_)) => Ok(None),
        scans => Ok(Some(scans?)),
    }
}

fn gone() -> Page {
    let body = html! { (Done::UploadGone.notice(true)) p { a.button href="/syncs" { "See the syncs" } } };
    Page::new(Section::Upload, "Nothing to apply", body).status(StatusCode::NOT_FOUND)
}

/// What an upload had done by the time that one of its scans failed.
fn stopped(visitor: &Visitor, id: UploadId, taken: &[ConnectorSync], total: usize) -> Page {
    let body = html! {
        @if !taken.is_empty() {
            (block::card("Taken before it stopped", html! {
                ul.rows {
                    @for sync in taken {
                        li { a href=(urls::sync(&sync.sync_id)) { bdi { (sync.connector_id) } } (sync_outcome(sync)) }
                    }
                }
            }))
        }
    };
    let actions = html! {
        (visitor.post_button(&format!("/upload/{id}/discard"), "Discard the rest"))
        (visitor.post_button(&format!("/upload/{id}"), "Try the rest again"))
    };
    let lead = format!("It took {} of {}.", taken.len(), text::counted(total, "scan", "scans"));
    Page::new(Section::Upload, "The upload stopped partway", body)
        .under("/upload", "Upload")
        .lead(lead)
        .actions(actions)
}

fn form_page(visitor: &Visitor, choices: &Choices) -> Page {
    Page::new(Section::Upload, "Upload", html! { (drop_zone(visitor, choices)) (how_to_export()) })
        .lead("Your systems' own exports, or a connector's scans. You see the effect first.")
}

/// What an empty tenant starts with.
pub(super) fn first_steps(visitor: &Visitor) -> Markup {
    html! { (drop_zone(visitor, &Choices::default())) (how_to_export()) }
}

fn drop_zone(visitor: &Visitor, choices: &Choices) -> Markup {
    html! {
        form.card.padded.stack method="post" action="/upload" enctype="multipart/form-data" {
            (visitor.csrf_field())
            label.drop {
                (Icon::Upload)
                b { "Drop files here" }
                span.muted { "As many as you like, up to " (MAX_BYTES >> 20) " MiB in all" }
                input type="file" name="files" multiple required;
            }
            details open[*choices != Choices::default()] {
                summary { "Options, for exports that do not say where they are from" }
                div.fields {
                    (field::text("entra_tenant", "Entra tenant id", choices.entra_tenant.as_deref(), "A GUID"))
                    (field::text(
                        "instance", "Instance", choices.instance.as_deref(), "Account, subscription or instance"
                    ))
                    (field::text(
                        "scanned_at", "Exported at", choices.scanned_at.as_deref(), "Now, a date or a time"
                    ))
                }
                label.check {
                    input type="checkbox" name="complete" checked[choices.complete];
                    "The files hold every record of their kind, so what they lack has gone"
                }
            }
            div { button.primary { "Preview" } }
        }
    }
}

fn how_to_export() -> Markup {
    let commands = html! { dl.facts.padded { @for (system, how) in exports() { (block::fact(system, html! { code { (how) } })) } } };
    block::card_with("Where to get a first file", "Read-only calls", commands)
}

fn previewed(preview: &SyncImpact, notes: &[String]) -> Markup {
    let sync = &preview.sync;
    let verdict = match &sync.review {
        _ if sync.revision.is_some() => badge(Tone::Plain, "Already sent, so it changes nothing"),
        _ if sync.superseded => badge(Tone::Plain, "Older than the last scan, so it changes nothing"),
        _ if sync.status == SyncStatus::Failed => badge(Tone::Bad, "Would be rejected"),
        Some(_) => badge(Tone::Warn, "Would be held for review"),
        None => badge(Tone::Good, "Would apply"),
    };
    let body = html! {
        div.padded.stack {
            @if let Some(review) = &sync.review {
                (notice(Tone::Warn, html! {
                    ul { @for reason in &review.reasons { li { (text::sentence(&reason.message)) } } }
                }))
            }
            ul.notes { @for note in notes { li { (note) } } }
        }
        (impact(&preview.impact, Tense::Previewed))
    };
    block::card_with(html! { bdi { (sync.connector_id) } }, verdict, body)
}
