//! Reading and replacing the tenant's settings documents.

use serde::Serialize;
use serde::de::DeserializeOwned;

use super::{Client, Request, segment};
use crate::failure::Result;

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

    /// Returns once they have taken effect.
    pub(crate) async fn put_settings<T: Serialize + DeserializeOwned>(
        &self,
        section: Section,
        settings: &T,
    ) -> Result<T> {
        self.send(Request::put(self.settings_route(section).await?).json(settings)?.doing("Applying the settings"))
            .await
    }

    async fn settings_route(&self, section: Section) -> Result<String> {
        Ok(format!("/admin/tenants/{}/{}-settings", segment(self.tenant().await?)?, section.name()))
    }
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
