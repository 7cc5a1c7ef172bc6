//! Finds the agents, ranks them, and gathers what there is to say about those on one page.

use std::cmp::Reverse;
use std::collections::HashMap;
use std::mem::take;
use std::slice::from_ref;

use itertools::Itertools as _;
use selvage_authority::Level;
use selvage_domain::{Entity, EntityId, EntityType};
use selvage_findings::{Detail, FindingType};
use selvage_revisions::boxed;
use selvage_revisions::error::{Error, Result};
use selvage_revisions::page::{AsOf, List};
use selvage_rows::findings::{FindingRow, FindingStatus, of_types};
use selvage_rows::journal;
use selvage_rows::stored::Snapshot;

use crate::agents::callers::Search;
use crate::agents::documents::{Agent, AgentBrief, AgentBriefs, AgentList, AgentQuery, AgentTotals};
use crate::agents::tools;
use crate::blast::documents::BlastEffect;
use crate::blast::named;
use crate::blast::ways::{Blaster, Way, worst_first};
use crate::findings::documents::briefs;
use crate::findings::labels::Directory;
use crate::names::{resolve_among, summaries};
use crate::paths::access_documents::DestinationKind;
use crate::paths::gaps;
use crate::proof::Proofs;
use crate::ranking::page_of;
use crate::roster::Loaded;

const MOST_IN_A_LIST: usize = 100;
const UNMARKED: &str = "A workload counts as an agent only if its system, its connector or one of its tags says so.";

struct Inventory<'a> {
    snapshot: &'a Snapshot,
    loaded: Loaded<'a>,
    /// By agent, the worst first.
    findings: HashMap<EntityId, Vec<FindingRow>>,
}

#[boxed]
pub async fn agents(latest: &Snapshot, query: &AgentQuery) -> Result<AgentList> {
    let snapshot = &journal::snapshot_for(latest, query.as_of, query.cursor.as_ref()).await?;
    let inventory = Inventory::load(snapshot).await?;
    let (List { items, next_cursor }, total) = inventory.page(query)?;
    let items = inventory.describe(&items, MOST_IN_A_LIST).await?;
    Ok(AgentList { items, next_cursor, total, not_evaluated: inventory.gaps().await? })
}

#[boxed]
pub async fn agent_briefs(latest: &Snapshot, query: &AgentQuery) -> Result<AgentBriefs> {
    let snapshot = &journal::snapshot_for(latest, query.as_of, query.cursor.as_ref()).await?;
    let inventory = Inventory::load(snapshot).await?;
    let ((page, total), mut items) = (inventory.page(query)?, Vec::new());
    for entity in page.items {
        items.extend(inventory.brief(entity, MOST_IN_A_LIST).await?);
    }
    Ok(AgentBriefs { items, next_cursor: page.next_cursor, total, not_evaluated: inventory.gaps().await? })
}

#[boxed]
pub async fn agent(latest: &Snapshot, name: &str, as_of: Option<AsOf>) -> Result<Agent> {
    let snapshot = &journal::snapshot_for(latest, as_of, None).await?;
    let inventory = Inventory::load(snapshot).await?;
    let not_found = || Error::NotFound(format!("no agent has the id, ARN or name `{}`", name.trim()));
    let found = resolve_among(snapshot, name, &|it| inventory.loaded.roster.agents().contains_key(&it.id)).await;
    let found = found.map_err(|error| if matches!(error, Error::NotFound(_)) { not_found() } else { error });
    inventory.describe(&[&gaps::or_no_data(snapshot, found).await?], usize::MAX).await?.pop().ok_or_else(not_found)
}

impl<'a> Inventory<'a> {
    async fn load(snapshot: &'a Snapshot) -> Result<Self> {
        let mut loaded = Loaded::new(snapshot).await?;
        loaded.go_through(&[EntityType::Workload, EntityType::Identity, EntityType::Resource], &mut |_, _| {}).await?;
        let marked = loaded.roster.marked();
        loaded.ownership(marked.clone()).await?;
        loaded.actors(marked.iter().flat_map(|&id| loaded.roster.identities(id)).collect()).await?;
        loaded.roster.settle();

        let mut rows: Vec<FindingRow> = snapshot.by_index("entity", marked).await?;
        rows.retain(|row| row.stands() && row.observation.finding_type() != FindingType::BorrowedAccess);
        rows.extend(of_types(snapshot, &[FindingType::BorrowedAccess]).await?);
        rows.sort_by_key(|row| (Reverse(row.observation.severity), Reverse(row.observation.exposure), row.id));
        let findings = rows.into_iter().into_group_map_by(|row| match *row.observation.detail {
            Detail::Borrowed { agent_id, .. } => agent_id,
            _ => row.observation.entity_id,
        });
        Ok(Self { snapshot, loaded, findings })
    }

    /// With how many there are on all pages.
    fn page(&self, query: &AgentQuery) -> Result<(List<&Entity>, usize)> {
        let is_wanted = |agent: &&Entity| {
            query.platform.as_ref().is_none_or(|wanted| self.platform(agent).eq_ignore_ascii_case(wanted.trim()))
        };
        let all = self.loaded.roster.agents().keys().filter_map(|id| self.loaded.entities.get(id));
        let ranked = all.filter(is_wanted).sorted_by_cached_key(|agent| {
            let open = self.findings_of(agent.id).iter().filter(|row| row.status == FindingStatus::Open);
            let severities = open.map(|row| row.observation.severity).collect_vec();
            (Reverse(severities), agent.display_name.to_lowercase(), agent.id)
        });
        let ranked = ranked.collect_vec();
        let List { items, next_cursor } =
            page_of(&ranked, (query.limit, query.cursor.as_ref()), self.snapshot.revision)?;
        Ok((List { items: items.into_iter().copied().collect(), next_cursor }, ranked.len()))
    }

    async fn gaps(&self) -> Result<Vec<String>> {
        Ok(vec![if gaps::is_empty(self.snapshot).await? { gaps::NO_DATA } else { UNMARKED }.to_owned()])
    }

    /// `None` for what is no agent.
    async fn brief(&self, entity: &Entity, most: usize) -> Result<Option<AgentBrief>> {
        let Some(known) = self.loaded.roster.agents().get(&entity.id) else { return Ok(None) };
        let (id, findings) = (entity.id, self.findings_of(entity.id));
        let account =
            ["project", "instance", "tenant_id", "account_id"].iter().find_map(|it| entity.properties.text(it));
        Ok(Some(AgentBrief {
            id,
            name: entity.display_name.clone(),
            kind: known.marked.kind,
            platform: self.platform(entity),
            account: Directory::load(self.snapshot, vec![id]).await?.label(id).account.or(account),
            owners: self.loaded.owners(id),
            findings: briefs(self.snapshot, &findings[..findings.len().min(most)]).await?,
        }))
    }

    #[boxed]
    async fn describe(&self, agents: &[&Entity], most: usize) -> Result<Vec<Agent>> {
        let (snapshot, roster) = (self.snapshot, &self.loaded.roster);
        let (mut blaster, mut search, mut all) =
            (Blaster::new(snapshot, true), Search::new(snapshot, most), Vec::new());
        for (&entity, known) in agents.iter().filter_map(|it| Some((it, roster.agents().get(&it.id)?))) {
            let Some(AgentBrief { id, name, kind, platform, account, owners, findings }) =
                self.brief(entity, most).await?
            else {
                continue;
            };
            let identity_ids = roster.identities(id);
            let (invokers, changers, unseen) = search.about(entity).await?;
            let (ways, gaps) = blaster.ways(from_ref(entity)).await?;
            let tools = tools::of(snapshot, &blaster.closure.estate, roster, id).await?;
            let (ways, mut entities) = (worst_first(ways), take(&mut search.entities));
            let (reads, writes) =
                (with_levels(&ways, &[Level::Read]), with_levels(&ways, &[Level::Write, Level::Manage]));
            let proofs = Proofs::load(snapshot, [&[id], &identity_ids[..]].concat()).await?;
            let used = proofs.latest(&[id]).or_else(|| proofs.latest(&identity_ids));

            let shares_identity_with = known.sharers().filter(|&other| other != id).take(most).collect_vec();
            let called =
                [&tools.tools, &tools.knowledge_bases, &tools.agents].into_iter().flatten().map(|it| it.entity_id);
            let named = identity_ids.iter().chain(&shares_identity_with).copied().chain(called).chain([id]);
            let named = named.chain(owners.iter().filter_map(|owner| owner.entity_id)).collect_vec();
            entities.extend(summaries(snapshot, named).await?);
            all.push(Agent {
                id,
                name,
                kind,
                platform,
                model: entity.properties.text("model"),
                account,
                owners,
                last_used_at: used.map(|(time, _)| time),
                last_used_by_id: used.map(|(_, id)| id),
                identity_ids,
                shares_identity_with,
                totals: AgentTotals {
                    invokers: invokers.counts,
                    changers: changers.counts,
                    reads: reads.len(),
                    writes: writes.len(),
                },
                invokers: invokers.listed,
                changers: changers.listed,
                tools: tools.tools,
                knowledge_bases: tools.knowledge_bases,
                calls: tools.agents,
                reads: named::describe(snapshot, &reads[..reads.len().min(most)], &mut entities).await?,
                writes: named::describe(snapshot, &writes[..writes.len().min(most)], &mut entities).await?,
                findings,
                not_evaluated: unseen.into_iter().map(str::to_owned).chain(gaps).collect(),
                entities,
            });
        }
        Ok(all)
    }

    fn findings_of(&self, agent: EntityId) -> &[FindingRow] {
        self.findings.get(&agent).map_or(&[], Vec::as_slice)
    }

    fn platform(&self, agent: &Entity) -> String {
        let own = self.loaded.roster.agents().get(&agent.id).and_then(|it| it.marked.platform).map(str::to_owned);
        own.or_else(|| agent.properties.text("platform"))
            .unwrap_or_else(|| selvage_systems::source_name(&agent.source_system).to_owned())
    }
}

/// One for each destination. Actions that are not stated may do anything. A call neither reads nor changes.
fn with_levels<'w>(ways: &'w [Way], wanted: &[Level]) -> Vec<&'w Way> {
    let has = |way: &&Way| way.levels().is_empty() || way.levels().iter().any(|level| wanted.contains(&level));
    let only_uses = |way: &Way| {
        let actions = way.row.access.grant.iter().flat_map(|grant| grant.actions.iter());
        actions.map(|action| selvage_systems::only_uses(action)).all_equal_value() == Ok(true)
    };
    let mut found =
        ways.iter().filter(has).filter(|way| !only_uses(way)).unique_by(|way| way.destination()).collect_vec();
    found.sort_by_key(|way| way.effect > BlastEffect::Sensitive && way.row.kind == DestinationKind::Wildcard);
    found
}
