//! Checking a change before it is made, and the assertions that it is held to.

use selvage_credentials::caller::Caller;
use selvage_domain::TenantId;
use selvage_domain::proposal::{Proposal, Surroundings, Wanted};
use selvage_domain::scan::ValidScan;
use selvage_queries::assertions::{AssertionList, assertions};
use selvage_queries::check::CheckReport;
use selvage_queries::surroundings::surroundings;
use selvage_revisions::boxed;
use selvage_revisions::error::Result;
use selvage_revisions::page::AsOf;
use selvage_revisions::payload::Payload;
use selvage_rows::actor::Role;
use selvage_simulation::check::answer::{Checked, check};

use crate::service::Service;

impl Service {
    #[boxed]
    pub async fn assertions(&self, tenant: &TenantId, as_of: Option<AsOf>) -> Result<AssertionList> {
        let place = self.searches.join(tenant)?;
        self.caught_up(tenant, as_of.is_none()).await?;
        let latest = self.latest(tenant).await?;
        place.run(async move || assertions(&latest, as_of).await).await
    }

    #[doc(hidden)]
    #[boxed]
    pub async fn surroundings(&self, tenant: &TenantId, wanted: Wanted) -> Result<Surroundings> {
        let (place, latest) = (self.searches.join(tenant)?, self.latest(tenant).await?);
        let latest = latest.limited(self.config.search_rows, "check a smaller plan");
        place.run(async move || surroundings(&latest, &wanted).await).await
    }

    /// Reads the whole graph, and derives all that the proposal bears on. Nothing is written.
    #[doc(hidden)]
    #[boxed]
    pub async fn check(&self, caller: &Caller, proposal: Proposal) -> Result<CheckReport> {
        caller.require(Role::Read)?;
        let (place, service, caller) = (self.simulations.join(&caller.tenant)?, self.clone(), caller.clone());
        self.simulate(place, None, async move |premise| check(&premise, &service.checked(&caller, proposal)?).await)
            .await
    }

    fn checked(&self, caller: &Caller, proposal: Proposal) -> Result<Checked> {
        let read = |json: &str| ValidScan::read(json.as_bytes(), self.config.limits, self.now());
        let Proposal { scans: proposed, plans: overlays, not_checked, assumptions } = proposal;
        let (mut scans, mut plans) = (Vec::new(), Vec::new());
        for proposed in proposed {
            let (scan, payload) = (read(proposed.scan.get())?, Payload::unkept(proposed.scan.get().as_bytes())?);
            scans.push((proposed.name, self.submission(caller, &scan, payload, false), scan));
        }
        for overlay in overlays {
            plans.push(([read(overlay.before.get())?, read(overlay.after.get())?], overlay.causes));
        }
        Ok(Checked { scans, plans, not_checked, assumptions })
    }
}
