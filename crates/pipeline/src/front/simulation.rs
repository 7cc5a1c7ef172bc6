//! What would happen. Each waits its turn in the one queue for simulations, and fails with `Error::Busy` if it is full.

use selvage_domain::TenantId;
use selvage_revisions::boxed;
use selvage_revisions::error::Result;
use selvage_revisions::page::AsOf;
use selvage_rows::journal::snapshot_for;
use selvage_rows::stitch_runs::rules_enabled;
use selvage_simulation::premise::Premise;
use selvage_simulation::replay::{self, Replay};
use selvage_simulation::what_if::documents::{FixList, FixQuery, WhatIf, WhatIfRequest};
use selvage_simulation::what_if::{answer, ranking};
use selvage_storage::JobId;

use crate::service::Service;
use crate::turns::Place;

impl Service {
    /// Recomputes a stitch run of this build's epoch, with the settings and the time that it had. Nothing is written.
    pub async fn replay_stitch_run(&self, tenant: &TenantId, id: JobId) -> Result<Replay> {
        let (place, revision) = (self.simulations.join(tenant)?, self.stitch_run(tenant, id).await?.revision);
        self.simulate(place, None, async move |premise| replay::replay(&premise.snapshot, revision).await).await
    }

    /// Reads the whole graph, and derives all that leads to what is taken away.
    pub async fn what_if(&self, tenant: &TenantId, request: WhatIfRequest) -> Result<WhatIf> {
        let place = self.simulations.join(tenant)?;
        self.caught_up(tenant, request.as_of.is_none()).await?;
        self.simulate(place, request.as_of, async move |premise| answer::what_if(&premise, &request).await).await
    }

    /// Tries many changes, so it can take as long as a full rescan.
    pub async fn fixes(&self, tenant: &TenantId, query: FixQuery) -> Result<FixList> {
        let place = self.simulations.join(tenant)?;
        self.caught_up(tenant, query.as_of.is_none()).await?;
        self.simulate(place, query.as_of, async move |premise| ranking::fixes(&premise, query.limit).await).await
    }

    pub(crate) async fn simulate<T: Send + 'static>(
        &self,
        place: Place,
        as_of: Option<AsOf>,
        work: impl AsyncFnOnce(Premise) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        let (service, tenant) = (self.clone(), place.tenant.clone());
        place.run(async move || work(service.premise(&tenant, as_of).await?).await).await
    }

    #[boxed]
    async fn premise(&self, tenant: &TenantId, as_of: Option<AsOf>) -> Result<Premise> {
        let snapshot = snapshot_for(&self.latest(tenant).await?, as_of, None).await?;
        let rules_enabled = rules_enabled(&snapshot, self.config.stitcher_enabled).await?;
        Ok(Premise { snapshot, now: self.now(), rules_enabled })
    }
}
