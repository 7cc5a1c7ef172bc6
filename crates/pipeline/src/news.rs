//! Carries what each job did to findings to the webhooks that want it.

use selvage_alerts::webhooks::news::{Story, subscribers};
use selvage_domain::TenantId;
use selvage_queries::findings::news::news;
use selvage_revisions::boxed;
use selvage_revisions::error::Result;
use selvage_rows::findings::FindingRow;
use selvage_rows::journal;

use crate::service::Service;

impl Service {
    /// Tells of every job that nobody has told of. A worker does so after each, and the monitor if the worker died.
    #[boxed]
    pub(crate) async fn tell_of_findings(&self, tenant: &TenantId) -> Result<()> {
        let Some(subscribers) = subscribers(&self.db, tenant).await? else { return Ok(()) };
        let latest = self.latest(tenant).await?;
        for entry in journal::entries_since(&latest, subscribers.told_through).await? {
            let mut stories = Vec::new();
            if entry.wrote::<FindingRow>() {
                stories.extend(news(&latest.at(entry.revision)).await?.into_iter().map(|(risk, news)| Story {
                    news,
                    title: risk.title,
                    route: risk.route_names.join(" → "),
                    fix: risk.fix.title,
                    is_folded: risk.folded.is_some(),
                }));
            }
            if !stories.is_empty() || entry.revision == latest.revision {
                subscribers.tell(&self.db, (entry.revision, entry.published_at), &stories).await?;
            }
        }
        Ok(())
    }
}
