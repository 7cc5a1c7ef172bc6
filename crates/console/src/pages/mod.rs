//! Every page, and the role that it needs.

mod acceptance;
mod access;
mod agents;
mod alerts;
mod assertions;
mod blast;
mod can;
mod changes;
mod connectors;
mod entity;
mod findings;
mod link;
mod overview;
mod paths;
mod people;
mod review;
mod risks;
mod search;
mod settings;
mod sign_in;
mod stitching;
mod syncs;
mod system;
mod upload;
mod what_if;

use axum::Router;
use axum::extract::DefaultBodyLimit;
use axum::middleware::from_fn_with_state;
use axum::routing::{get, post};
use selvage_pipeline::{Role, Service};

use crate::gate::{Gate, admit};

const MAX_FORM_BYTES: usize = 1 << 20;

pub(crate) fn routes(service: &Service) -> Router<Service> {
    let gated = |routes: Router<Service>, role, max_form_bytes| {
        let gate = Gate { service: service.clone(), role, max_form_bytes };
        routes.route_layer(from_fn_with_state(gate, admit))
    };
    let uploading = Router::new().route("/upload", post(upload::receive).layer(DefaultBodyLimit::disable()));
    Router::new()
        .route("/sign-in", get(sign_in::form).post(sign_in::with_key))
        .route("/sign-in/link", get(sign_in::link).post(sign_in::with_link))
        .merge(gated(reading(), Role::Read, MAX_FORM_BYTES))
        .merge(gated(administering(), Role::Admin, MAX_FORM_BYTES))
        .merge(gated(uploading, Role::Admin, upload::MAX_BYTES))
        .merge(gated(Router::new().route("/system", get(system::show)), Role::Operator, MAX_FORM_BYTES))
}

fn reading() -> Router<Service> {
    Router::new()
        .route("/", get(overview::show))
        .route("/agents", get(agents::list))
        .route("/agents/{id}", get(agents::show))
        .route("/alerts", get(alerts::list))
        .route("/assertions", get(assertions::list))
        .route("/blast", get(blast::show))
        .route("/can", get(can::show))
        .route("/changes", get(changes::show))
        .route("/connectors", get(connectors::list))
        .route("/entities", get(search::show))
        .route("/entities/{id}", get(entity::show))
        .route("/entities/{id}/history", get(entity::history))
        .route("/entities/{id}/reach", get(access::reach))
        .route("/entities/{id}/reachable-by", get(access::reachable_by))
        .route("/findings", get(findings::list))
        .route("/findings/{id}", get(findings::show))
        .route("/findings/{id}/evidence-pack", get(findings::download))
        .route("/links/{id}", get(link::show))
        .route("/paths", get(paths::list))
        .route("/paths/{id}", get(paths::show))
        .route("/people", get(people::show))
        .route("/review", get(review::list))
        .route("/risks", get(risks::list))
        .route("/risks/{id}", get(risks::show))
        .route("/settings/findings", get(settings::findings::show))
        .route("/settings/rules", get(settings::rules::show))
        .route("/settings/safety", get(settings::safety::show))
        .route("/sign-out", post(sign_in::sign_out))
        .route("/stitching", get(stitching::show))
        .route("/syncs", get(syncs::list))
        .route("/syncs/{id}", get(syncs::show))
        .route("/theme", post(sign_in::choose_theme))
        .route("/what-if", get(what_if::show))
        .route("/who-can", get(access::who_can))
}

fn administering() -> Router<Service> {
    Router::new()
        .route("/alerts/{id}/acknowledge", post(alerts::acknowledge))
        .route("/connectors/retire", post(connectors::retire))
        .route("/entities/{id}/confirm-removal", get(entity::preview_removal).post(entity::confirm_removal))
        .route("/findings/{id}/accept", post(findings::accept))
        .route("/findings/{id}/reopen", post(findings::reopen))
        .route("/links/{id}/disable", post(link::disable))
        .route("/review/decide", post(review::decide))
        .route("/risks/{id}/accept", post(risks::accept))
        .route("/settings/findings", post(settings::findings::save))
        .route("/settings/rules/switch", post(settings::rules::switch))
        .route("/settings/rules/unblock", post(settings::rules::unblock))
        .route("/settings/rules/unlink", post(settings::rules::unlink))
        .route("/settings/safety", post(settings::safety::save))
        .route("/settings/webhooks", get(settings::webhooks::show).post(settings::webhooks::create))
        .route("/settings/webhooks/{id}/delete", post(settings::webhooks::delete))
        .route("/settings/webhooks/{id}/test", post(settings::webhooks::test))
        .route("/stitching", post(stitching::force))
        .route("/syncs/{id}/{decision}", get(syncs::preview_decision).post(syncs::decide))
        .route("/upload", get(upload::form))
        .route("/upload/{id}", get(upload::preview).post(upload::apply))
        .route("/upload/{id}/discard", post(upload::discard))
}
