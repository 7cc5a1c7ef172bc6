//! Reads. Each takes the tenant as it is now, and hands it to a query.

use selvage_queries::paths::access_documents::{AccessList, ReachQuery, WhoCanQuery};
use selvage_queries::paths::decision::{self, AccessDecision, CanQuery};
use selvage_queries::paths::documents::PathList;
use std::collections::BTreeMap;
use std::io::Read;

use selvage_attestation::SigningKey;
use selvage_domain::{CorrelationId, EntityId, EntitySummary, Revision, SyncId, TenantId};
use selvage_path_materializer::PathId;
use selvage_queries::blast::documents::{Blast, BlastQuery};
use selvage_queries::blast::list::blast;
use selvage_queries::changes::documents::{AccessChanges, ChangesQuery};
use selvage_queries::custody::{DestinationReceipt, ReceiptQuery, Watermark, WatermarkQuery};
use selvage_queries::entities::detail::{EntityDetail, EntityVersion, MomentQuery, VersionQuery};
use selvage_queries::entities::events::{Event, EventQuery};
use selvage_queries::entities::list::{EntityDocument, EntityList, EntityQuery};
use selvage_queries::entities::{detail, events};
use selvage_queries::evidence::{DeadLetter, DeadLetterQuery, EvidenceDocument, EvidenceQuery, UsageDocument};
use selvage_queries::findings::documents::{Finding, FindingQuery};
use selvage_queries::findings::posture;
use selvage_queries::findings::posture::{Posture, PostureQuery};
use selvage_queries::findings::risks::{Risk, RiskList, RiskQuery};
use selvage_queries::links::audit::{ReviewItem, ReviewQuery, StitchAuditEntry, StitchAuditQuery};
use selvage_queries::links::correlations::{Correlation, CorrelationQuery};
use selvage_queries::links::explain::LinkExplanation;
use selvage_queries::links::identities::{CorrelationHistory, CorrelationHistoryQuery, Lineage};
use selvage_queries::links::rules::CorrelationRule;
use selvage_queries::links::{audit, correlations, explain, identities, rules};
use selvage_queries::manifests::{AuditStatus, ManifestDocument, ManifestQuery};
use selvage_queries::paths::access;
use selvage_queries::paths::access::Search;
use selvage_queries::paths::documents::{AuthorityPath, PathGroup, PathQuery};
use selvage_queries::paths::summary::AccessSummary;
use selvage_queries::recording::RecordedStep;
use selvage_queries::sensitive::{SensitivityQuery, SensitivitySuggestions, suggestions};
use selvage_queries::status::TenantStatus;
use selvage_queries::stitch_runs::{StitchRun, StitchRunQuery};
use selvage_queries::syncs::{ConnectorSync, SyncQuery};
use selvage_queries::{
    changes, custody, entities, evidence, findings, manifests, names, paths, recording, status, stitch_runs, syncs,
};
use selvage_revisions::boxed;
use selvage_revisions::error::Result;
use selvage_revisions::page::{AsOf, List};
use selvage_storage::JobId;

use crate::service::Service;

impl Service {
    pub async fn manifests(&self, tenant: &TenantId, query: ManifestQuery) -> Result<List<ManifestDocument>> {
        manifests::manifests(&self.latest(tenant).await?, query).await
    }

    /// `id` is a run id or a revision.
    pub async fn manifest(&self, tenant: &TenantId, id: &str) -> Result<ManifestDocument> {
        manifests::manifest(&self.latest(tenant).await?, id).await
    }

    pub async fn audit_status(&self, tenant: &TenantId) -> Result<AuditStatus> {
        let service_keys = self.config.signing_keys.iter().map(SigningKey::public).collect();
        manifests::audit_status(&self.latest(tenant).await?, service_keys).await
    }

    /// Newest first.
    pub async fn receipts(&self, tenant: &TenantId, query: ReceiptQuery) -> Result<List<DestinationReceipt>> {
        custody::receipts(&self.latest(tenant).await?, query).await
    }

    pub async fn watermarks(&self, tenant: &TenantId, query: WatermarkQuery) -> Result<List<Watermark>> {
        custody::watermarks(&self.latest(tenant).await?, query).await
    }

    /// `name` is an id, id prefix, source id, ARN or display name.
    pub async fn entity(&self, tenant: &TenantId, name: &str, query: MomentQuery) -> Result<EntityDetail> {
        detail::entity(&self.latest(tenant).await?, name, query).await
    }

    /// Oldest first.
    pub async fn entity_versions(
        &self,
        tenant: &TenantId,
        name: &str,
        query: VersionQuery,
    ) -> Result<List<EntityVersion>> {
        detail::entity_versions(&self.latest(tenant).await?, name, query).await
    }

    /// Oldest first.
    pub async fn events(&self, tenant: &TenantId, query: EventQuery) -> Result<List<Event>> {
        let (place, latest) = (self.searches.join(tenant)?, self.latest(tenant).await?);
        place.run(async move || events::events(&latest, query).await).await
    }

    /// In the order of their ids.
    pub async fn entities(&self, tenant: &TenantId, query: EntityQuery) -> Result<List<EntityDocument>> {
        let EntityList { items, next_cursor, .. } = self.entity_list(tenant, query).await?;
        Ok(List { items, next_cursor })
    }

    /// [`Service::entities`], with how many a search finds.
    pub async fn entity_list(&self, tenant: &TenantId, query: EntityQuery) -> Result<EntityList> {
        entities::list::entities(&self.latest(tenant).await?, query).await
    }

    /// Names many entities in one read. An id that no entity has is left out.
    pub async fn entity_summaries(
        &self,
        tenant: &TenantId,
        ids: Vec<EntityId>,
    ) -> Result<BTreeMap<EntityId, EntitySummary>> {
        names::entity_summaries(&self.latest(tenant).await?, ids).await
    }

    /// By entity, and then newest first.
    pub async fn evidence(&self, tenant: &TenantId, query: EvidenceQuery) -> Result<List<EvidenceDocument>> {
        evidence::evidence(&self.latest(tenant).await?, query).await
    }

    /// By entity.
    pub async fn evidence_rollups(&self, tenant: &TenantId, query: EvidenceQuery) -> Result<List<UsageDocument>> {
        evidence::evidence_rollups(&self.latest(tenant).await?, query).await
    }

    pub async fn evidence_dead_letters(&self, tenant: &TenantId, query: DeadLetterQuery) -> Result<List<DeadLetter>> {
        evidence::evidence_dead_letters(&self.latest(tenant).await?, query).await
    }

    /// For the posture after one stitch run, ask as of that run's revision.
    pub async fn posture(&self, tenant: &TenantId, as_of: Option<AsOf>) -> Result<Posture> {
        posture::posture(&self.caught_up(tenant, as_of.is_none()).await?, as_of).await
    }

    /// Each posture that differs from the one before it, newest first.
    pub async fn posture_history(&self, tenant: &TenantId, query: PostureQuery) -> Result<List<Posture>> {
        posture::posture_history(&self.caught_up(tenant, query.as_of.is_none() && query.cursor.is_none()).await?, query)
            .await
    }

    /// The most severe first, and then by type.
    pub async fn findings(&self, tenant: &TenantId, query: FindingQuery) -> Result<List<Finding>> {
        findings::list::findings(&self.caught_up(tenant, query.as_of.is_none() && query.cursor.is_none()).await?, query)
            .await
    }

    /// By its id, or by four or more of its first digits. It finds resolved findings too.
    pub async fn finding(&self, tenant: &TenantId, id: &str, as_of: Option<AsOf>) -> Result<Finding> {
        findings::list::finding(&self.caught_up(tenant, as_of.is_none()).await?, id, as_of).await
    }

    /// The open findings, grouped by the change that would close them. The worst first.
    pub async fn risks(&self, tenant: &TenantId, query: RiskQuery) -> Result<RiskList> {
        let asks_about_now = query.as_of.is_none() && query.cursor.is_none();
        findings::risks::risks(&self.caught_up(tenant, asks_about_now).await?, query).await
    }

    /// By its id, or by four or more of its first digits.
    pub async fn risk(&self, tenant: &TenantId, id: &str, as_of: Option<AsOf>) -> Result<Risk> {
        findings::risks::risk(&self.caught_up(tenant, as_of.is_none()).await?, id, as_of).await
    }

    /// Newest run first.
    pub async fn stitch_audit(&self, tenant: &TenantId, query: StitchAuditQuery) -> Result<List<StitchAuditEntry>> {
        audit::stitch_audit(&self.latest(tenant).await?, query).await
    }

    pub async fn review_queue(&self, tenant: &TenantId, query: ReviewQuery) -> Result<List<ReviewItem>> {
        audit::review_queue(&self.latest(tenant).await?, query).await
    }

    /// In order of id.
    pub async fn correlations(&self, tenant: &TenantId, query: CorrelationQuery) -> Result<List<Correlation>> {
        correlations::correlations(&self.latest(tenant).await?, query).await
    }

    pub async fn correlation(&self, tenant: &TenantId, id: CorrelationId, as_of: Option<AsOf>) -> Result<Correlation> {
        correlations::correlation(&self.latest(tenant).await?, id, as_of).await
    }

    /// `a` and `b` are ids or names.
    pub async fn explain_link(
        &self,
        tenant: &TenantId,
        a: &str,
        b: &str,
        as_of: Option<AsOf>,
    ) -> Result<LinkExplanation> {
        explain::explain_link(&self.latest(tenant).await?, a, b, as_of).await
    }

    /// `member` names any record of the identity. An entity that is linked to no other is an identity of one.
    pub async fn lineage(&self, tenant: &TenantId, member: &str, as_of: Option<AsOf>) -> Result<Lineage> {
        identities::lineage(&self.latest(tenant).await?, member, as_of).await
    }

    /// Every correlation, deprecated ones too, that a present member of the identity has ever had.
    pub async fn correlation_history(
        &self,
        tenant: &TenantId,
        member: &str,
        query: CorrelationHistoryQuery,
    ) -> Result<List<CorrelationHistory>> {
        identities::correlation_history(&self.latest(tenant).await?, member, query).await
    }

    /// In the order in which their links join classes.
    pub async fn correlation_rules(&self, tenant: &TenantId, as_of: Option<AsOf>) -> Result<List<CorrelationRule>> {
        rules::correlation_rules(&self.latest(tenant).await?, as_of).await
    }

    /// All that an entity can get to.
    pub async fn reach(&self, tenant: &TenantId, who: &str, query: ReachQuery) -> Result<AccessList> {
        self.search(tenant, Search::From(who.to_owned()), query).await
    }

    /// The same as [`Service::who_can`] with no action.
    pub async fn reachable_by(&self, tenant: &TenantId, what: &str, query: ReachQuery) -> Result<AccessList> {
        self.search(tenant, Search::To { resource: what.to_owned(), action: None, account: None }, query).await
    }

    /// Decides one request, and says why.
    pub async fn can(&self, tenant: &TenantId, query: CanQuery) -> Result<AccessDecision> {
        let (place, latest) = (self.searches.join(tenant)?, self.latest(tenant).await?);
        place.run(async move || decision::can(&latest, &query).await).await
    }

    /// All that can get to a grant on a resource or on what covers it, or act as it.
    pub async fn who_can(&self, tenant: &TenantId, query: WhoCanQuery) -> Result<AccessList> {
        let (search, query) = query.into_search();
        self.search(tenant, search, query).await
    }

    #[boxed]
    async fn search(&self, tenant: &TenantId, search: Search, query: ReachQuery) -> Result<AccessList> {
        let (place, latest, listings) =
            (self.searches.join(tenant)?, self.latest(tenant).await?, self.listings.clone());
        let latest = latest.limited(self.config.search_rows, search.advice());
        place.run(async move || access::search(&latest, &listings, &search, &query).await).await
    }

    /// [`Service::reach`] with one short row for each destination.
    pub async fn reach_summary(&self, tenant: &TenantId, who: &str, query: ReachQuery) -> Result<AccessSummary> {
        self.summarise(tenant, Search::From(who.to_owned()), query).await
    }

    /// [`Service::reachable_by`] with one short row for each person or workload.
    pub async fn reachable_by_summary(
        &self,
        tenant: &TenantId,
        what: &str,
        query: ReachQuery,
    ) -> Result<AccessSummary> {
        self.summarise(tenant, Search::To { resource: what.to_owned(), action: None, account: None }, query).await
    }

    /// The same for [`Service::who_can`].
    pub async fn who_can_summary(&self, tenant: &TenantId, query: WhoCanQuery) -> Result<AccessSummary> {
        let (search, query) = query.into_search();
        self.summarise(tenant, search, query).await
    }

    #[boxed]
    async fn summarise(&self, tenant: &TenantId, search: Search, query: ReachQuery) -> Result<AccessSummary> {
        let (place, latest, listings) =
            (self.searches.join(tenant)?, self.latest(tenant).await?, self.listings.clone());
        let latest = latest.limited(self.config.search_rows, search.advice());
        place.run(async move || access::summarise(&latest, &listings, &search, &query).await).await
    }

    /// What a compromise of an entity, a person or a repository reaches, worst first.
    #[boxed]
    pub async fn blast(&self, tenant: &TenantId, query: BlastQuery) -> Result<Blast> {
        let (place, latest, listings) =
            (self.searches.join(tenant)?, self.latest(tenant).await?, self.listings.clone());
        let latest = latest.limited(self.config.search_rows, "ask about one account or role");
        place.run(async move || blast(&latest, &listings, &query).await).await
    }

    /// How much is marked sensitive, and what probably should be.
    #[boxed]
    pub async fn sensitivity_suggestions(
        &self,
        tenant: &TenantId,
        query: SensitivityQuery,
    ) -> Result<SensitivitySuggestions> {
        let (place, latest) = (self.searches.join(tenant)?, self.latest(tenant).await?);
        place.run(async move || suggestions(&latest, &query).await).await
    }

    pub async fn changes(&self, tenant: &TenantId, query: ChangesQuery) -> Result<AccessChanges> {
        let (place, latest, listings) =
            (self.searches.join(tenant)?, self.latest(tenant).await?, self.listings.clone());
        let latest = latest.limited(self.config.search_rows, "ask about a shorter time, with `since` and `until`");
        place.run(async move || changes::list::changes(&latest, &listings, &query).await).await
    }

    /// By workload, holder and destination.
    pub async fn authority_paths(&self, tenant: &TenantId, query: PathQuery) -> Result<List<AuthorityPath>> {
        paths::list::authority_paths(&self.latest(tenant).await?, query).await
    }

    /// [`Service::authority_paths`], with what the page could not take into account.
    pub async fn path_list(&self, tenant: &TenantId, query: PathQuery) -> Result<PathList<AuthorityPath>> {
        let latest = self.latest(tenant).await?;
        let page = paths::list::authority_paths(&latest, query.clone()).await?;
        let trails: Vec<_> = page.items.iter().map(|path| &path.trail).collect();
        let not_evaluated = paths::list::not_evaluated(&latest, &query, &trails).await?;
        Ok(PathList::new(page, not_evaluated))
    }

    /// The same for [`Service::grouped_paths`].
    pub async fn path_group_list(&self, tenant: &TenantId, query: PathQuery) -> Result<PathList<PathGroup>> {
        let latest = self.latest(tenant).await?;
        let page = paths::list::grouped_paths(&latest, query.clone()).await?;
        let trails: Vec<_> = page.items.iter().flat_map(|group| &group.paths).map(|path| &path.trail).collect();
        let not_evaluated = paths::list::not_evaluated(&latest, &query, &trails).await?;
        Ok(PathList::new(page, not_evaluated))
    }

    /// The paths that span systems or use a correlation.
    pub async fn stitched_paths(&self, tenant: &TenantId, query: PathQuery) -> Result<List<AuthorityPath>> {
        paths::list::stitched_paths(&self.latest(tenant).await?, query).await
    }

    /// Finds removed paths too.
    pub async fn authority_path(&self, tenant: &TenantId, id: PathId, as_of: Option<AsOf>) -> Result<AuthorityPath> {
        paths::list::authority_path(&self.latest(tenant).await?, id, as_of).await
    }

    /// The same paths by workload. `limit` counts workloads.
    pub async fn grouped_paths(&self, tenant: &TenantId, query: PathQuery) -> Result<List<PathGroup>> {
        paths::list::grouped_paths(&self.latest(tenant).await?, query).await
    }

    /// Oldest first.
    pub async fn recorded_steps(&self, tenant: &TenantId) -> Result<Vec<RecordedStep>> {
        recording::recorded_steps(&self.latest(tenant).await?).await
    }

    /// The bytes of the scan that a revision applied, as they were sent.
    pub async fn recorded_scan(&self, tenant: &TenantId, revision: Revision) -> Result<impl Read + use<>> {
        recording::recorded_scan(&self.latest(tenant).await?, revision).await
    }

    pub async fn status(&self, tenant: &TenantId) -> Result<TenantStatus> {
        let (queue, latest) = self.queue_and_latest(tenant).await?;
        status::status(&latest, queue, self.now()).await
    }

    /// Newest first.
    pub async fn stitch_runs(&self, tenant: &TenantId, query: StitchRunQuery) -> Result<List<StitchRun>> {
        stitch_runs::stitch_runs(&self.latest(tenant).await?, query).await
    }

    pub async fn stitch_run(&self, tenant: &TenantId, id: JobId) -> Result<StitchRun> {
        stitch_runs::stitch_run(&self.latest(tenant).await?, id).await
    }

    /// Newest first.
    pub async fn syncs(&self, tenant: &TenantId, query: SyncQuery) -> Result<List<ConnectorSync>> {
        let (queue, latest) = self.queue_and_latest(tenant).await?;
        syncs::syncs(&latest, &queue, query).await
    }

    pub async fn sync(&self, tenant: &TenantId, sync_id: &SyncId) -> Result<ConnectorSync> {
        let (queue, latest) = self.queue_and_latest(tenant).await?;
        Ok(syncs::sync(&latest, &queue, sync_id).await?.into())
    }
}
