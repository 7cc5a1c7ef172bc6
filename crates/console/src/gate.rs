//! Finds out whose session a request belongs to and whether they may, before any handler runs.

use std::collections::BTreeMap;
use std::time::Instant;

use axum::extract::{FromRequestParts, MatchedPath, Request, State};
use axum::http::request::Parts;
use axum::middleware::Next;
use axum::response::{IntoResponse as _, Redirect, Response};
use maud::{Markup, html};
use selvage_domain::{Digest, TenantId, Time};
use selvage_pipeline::{Caller, Role, Service};
use uuid::Uuid;

use crate::cookies::{self, Theme};
use crate::failure::Failure;
use crate::urls::Address;
use crate::{csrf, frame, urls};

/// Lets in a signed-in visitor who has the role, and frames the page that the handler makes.
pub(crate) async fn admit(State(gate): State<Gate>, request: Request, next: Next) -> Result<Response, Failure> {
    let (started, (parts, body)) = (Instant::now(), request.into_parts());
    let Some(visitor) = Visitor::of(&gate.service, &parts).await? else {
        let wanted = parts.method.is_safe().then(|| Address::of(&parts.uri));
        return Ok(Redirect::to(&urls::sign_in(wanted)).into_response());
    };
    // The route and not the URL, which holds what people search for.
    let (method, route) = (parts.method.clone(), parts.extensions.get::<MatchedPath>().cloned());

    let response = gate.pass(&visitor, Request::from_parts(parts, body), next).await.into_response();
    let response = frame::for_visitor(&visitor, response).await;

    let Caller { tenant, principal, trace, .. } = &visitor.caller;
    tracing::info!(
        request_id = trace.request_id, %tenant, principal = principal.principal_id, %method,
        route = route.as_ref().map(MatchedPath::as_str), status = response.status().as_u16(),
        millis = started.elapsed().as_millis() as u64, "page answered"
    );
    Ok(response)
}

#[derive(Clone)]
pub(crate) struct Gate {
    pub(crate) service: Service,
    pub(crate) role: Role,
    pub(crate) max_form_bytes: usize,
}

impl Gate {
    async fn pass(&self, visitor: &Visitor, mut request: Request, next: Next) -> Result<Response, Failure> {
        if !visitor.caller.may(self.role) {
            let (needed, held) = (self.role, visitor.caller.role);
            return Err(Failure::forbidden(format!("This needs the {needed} role, and your key has the {held} role.")));
        }
        if !request.method().is_safe() {
            request = csrf::check(request, &visitor.csrf_token, self.max_form_bytes).await?;
        }
        request.extensions_mut().insert(visitor.clone());
        Ok(next.run(request).await)
    }
}

/// Someone who is signed in, and where they are. A handler takes it as an argument.
#[derive(Clone)]
pub(crate) struct Visitor {
    pub(crate) service: Service,
    pub(crate) caller: Caller,
    pub(crate) here: Address,
    pub(crate) theme: Theme,
    csrf_token: String,
}

impl Visitor {
    async fn of(service: &Service, request: &Parts) -> Result<Option<Self>, Failure> {
        let Some(session) = cookies::session(&request.headers) else { return Ok(None) };
        let Some(mut caller) = service.session_caller(&session).await? else { return Ok(None) };
        caller.trace.request_id = Some(Uuid::new_v4().to_string());
        Ok(Some(Self {
            service: service.clone(),
            caller,
            here: Address::of(&request.uri),
            theme: cookies::theme(&request.headers),
            csrf_token: csrf::token_of(&session),
        }))
    }

    pub(crate) fn tenant(&self) -> &TenantId {
        &self.caller.tenant
    }

    pub(crate) fn now(&self) -> Time {
        self.service.now()
    }

    pub(crate) fn may(&self, role: Role) -> bool {
        self.caller.may(role)
    }

    pub(crate) fn is_admin(&self) -> bool {
        self.may(Role::Admin)
    }

    pub(crate) async fn key_names(&self) -> Result<KeyNames, Failure> {
        Ok(KeyNames(self.service.key_names(self.tenant()).await?))
    }

    /// The same for the same text in one session, and of no use for guessing the text.
    pub(crate) fn fingerprint(&self, text: &str) -> Digest {
        Digest::of(format!("{}:{text}", self.csrf_token))
    }

    /// The first field of every form that is posted.
    pub(crate) fn csrf_field(&self) -> Markup {
        html! { input type="hidden" name=(csrf::FIELD) value=(self.csrf_token); }
    }

    /// A form that is only a button.
    pub(crate) fn post_button(&self, action: &str, label: &str) -> Markup {
        html! { form method="post" action=(action) { (self.csrf_field()) button { (label) } } }
    }
}

/// What the tenant's keys are called.
pub(crate) struct KeyNames(BTreeMap<String, String>);

impl KeyNames {
    pub(crate) fn of(&self, principal_id: &str) -> Markup {
        html! { bdi { (self.0.get(principal_id).map_or(principal_id, String::as_str)) } }
    }
}

impl<S: Sync> FromRequestParts<S> for Visitor {
    type Rejection = Failure;

    async fn from_request_parts(parts: &mut Parts, _: &S) -> Result<Self, Failure> {
        parts.extensions.remove().ok_or_else(|| Failure::internal("a page was routed around the gate"))
    }
}
