//! Reading and replacing the tenant's settings documents.

use axum::http::StatusCode;
use axum::http::header::ETAG;
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::{Client, Request, segment};
use crate::failure::Result;

/// Each failed attempt means that another admin's went through, so this many can act at one moment.
const ATTEMPTS: usize = 16;

#[derive(Debug, Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
pub(crate) enum Section {
    /// The guards' thresholds and the grace periods
    Safety,
    /// The rules' switches and parameters, the blocklist and the manual links
    Correlation,
    /// What is sensitive, which domains are your own, and when access is dormant
    #[value(alias = "findings")]
    Finding,
}

impl Client {
    pub(crate) async fn settings<T: DeserializeOwned>(&self, section: Section) -> Result<T> {
        self.send(Request::get(self.settings_route(section).await?)).await
    }

    /// Returns once they have taken effect. Without `overwrites`, it fails rather than undo a change that is unseen.
    pub(crate) async fn put_settings<T: Serialize + DeserializeOwned>(
        &self,
        section: Section,
        settings: &T,
        overwrites: bool,
    ) -> Result<T> {
        self.send(put(&self.settings_route(section).await?, settings)?.header("if-match", overwrites.then_some("*")))
            .await
    }

    /// Makes one change and keeps the rest, starting again if someone else saves first.
    pub(crate) async fn change_settings<T: Serialize + DeserializeOwned>(
        &self,
        section: Section,
        reason: Option<&str>,
        change: impl Fn(&mut T) -> Result<()>,
    ) -> Result<T> {
        let (route, mut attempts) = (self.settings_route(section).await?, 1..ATTEMPTS);
        loop {
            let read = self.exchange(Request::get(&route)).await?;
            let mut settings = read.document()?;
            change(&mut settings)?;
            let version = read.headers.get(ETAG).and_then(|tag| tag.to_str().ok());
            let saved =
                self.exchange(put(&route, &settings)?.param("reason", reason).header("if-match", version)).await?;
            if saved.status != StatusCode::PRECONDITION_FAILED || attempts.next().is_none() {
                return saved.document();
            }
        }
    }

    async fn settings_route(&self, section: Section) -> Result<String> {
        Ok(format!("/admin/tenants/{}/{}-settings", segment(self.tenant().await?)?, section.name()))
    }
}

fn put(route: &str, settings: &impl Serialize) -> Result<Request> {
    Ok(Request::put(route).json(settings)?.doing("Applying the settings"))
}

impl Section {
    pub(crate) fn name(self) -> &'static str {
        match self {
            Self::Safety => "safety",
            Self::Correlation => "correlation",
            Self::Finding => "finding",
        }
    }
}
