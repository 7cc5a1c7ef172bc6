//! Reads that answer for one kind of subject: agents and people.

use selvage_domain::TenantId;
use selvage_queries::agents::documents::{Agent, AgentList, AgentQuery};
use selvage_queries::agents::list::{agent, agents};
use selvage_queries::people::documents::{Person, PersonQuery};
use selvage_queries::people::report::person;
use selvage_revisions::boxed;
use selvage_revisions::error::Result;
use selvage_revisions::page::AsOf;

use crate::service::Service;

impl Service {
    /// Those with the worst open findings come first.
    #[boxed]
    pub async fn agents(&self, tenant: &TenantId, query: AgentQuery) -> Result<AgentList> {
        let (place, latest) = (self.searches.join(tenant)?, self.latest(tenant).await?);
        place.run(async move || agents(&latest, &query).await).await
    }

    /// The same list without the searches for each agent's callers and data, which are slow in a large estate.
    #[doc(hidden)]
    #[boxed]
    pub async fn agent_briefs(&self, tenant: &TenantId, query: AgentQuery) -> Result<crate::AgentBriefs> {
        let (place, latest) = (self.searches.join(tenant)?, self.latest(tenant).await?);
        place.run(async move || selvage_queries::agents::list::agent_briefs(&latest, &query).await).await
    }

    /// `name` is an id, id prefix, source id, ARN or display name.
    #[boxed]
    pub async fn agent(&self, tenant: &TenantId, name: String, as_of: Option<AsOf>) -> Result<Agent> {
        let (place, latest) = (self.searches.join(tenant)?, self.latest(tenant).await?);
        place.run(async move || agent(&latest, &name, as_of).await).await
    }

    #[boxed]
    pub async fn person(&self, tenant: &TenantId, query: PersonQuery) -> Result<Person> {
        let (place, latest) = (self.searches.join(tenant)?, self.latest(tenant).await?);
        place.run(async move || person(&latest, &query).await).await
    }
}
