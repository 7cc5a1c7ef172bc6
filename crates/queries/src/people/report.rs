//! A person's accounts, the ones that may be theirs, and what each can reach.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use itertools::Itertools as _;
use selvage_authority::linking::Record;
use selvage_domain::{Entity, EntityId, EntitySummary, EntityType};
use selvage_findings::{AccountState, Roster};
use selvage_revisions::boxed;
use selvage_revisions::error::{Error, Result};
use selvage_rows::findings::FindingRow;
use selvage_rows::graph::with_handles;
use selvage_rows::stored::Snapshot;
use selvage_rows::{journal, link_settings};
use strum::VariantArray as _;

use crate::blast::named;
use crate::blast::ways::{Blaster, Way, counts, worst_first};
use crate::findings::documents::briefs;
use crate::names::{is_email, records, summaries};
use crate::paths::gaps;
use crate::people::coverage::Coverage;
use crate::people::documents::{Account, Person, PersonQuery, PossibleAccount};
use crate::people::likeness::Likeness;
use crate::people::owning::owned;
use crate::proof::Proofs;
use crate::roster::{Loaded, email};

const MOST_ACCESS: usize = 20;
const UNSEEN: &str = "Sessions, access keys and tokens that were handed out, shared passwords, and accounts under a \
                      name that is unlike theirs are not seen.";

/// Who is meant.
struct Subject {
    home: Option<EntityId>,
    accounts: BTreeSet<EntityId>,
    /// Their addresses and user names, in lower case.
    handles: BTreeSet<String>,
    /// The accounts that the blocklist says are someone else's.
    refused: BTreeSet<EntityId>,
}

#[boxed]
pub async fn person(latest: &Snapshot, query: &PersonQuery) -> Result<Person> {
    let (snapshot, who) = (&journal::snapshot_for(latest, query.as_of, None).await?, query.who.trim());
    let mut loaded = Loaded::new(snapshot).await?;
    let subject = gaps::or_no_data(snapshot, Subject::find(snapshot, &mut loaded, who).await).await?;
    let own = subject.accounts.iter().filter_map(|id| loaded.entities.get(id).cloned());
    let own = own.sorted_by_key(|it| (Some(it.id) != subject.home, it.source_system.clone(), it.id)).collect_vec();

    let likeness = Likeness::of(&subject.handles, own.iter());
    let names =
        own.iter().map(|account| account.display_name.to_lowercase()).chain(subject.handles.clone()).collect_vec();
    let (mut coverage, mut alike, mut tagged) = (Coverage::default(), Vec::new(), Vec::new());
    let mut see = |roster: &Roster, entity: &Entity| {
        tagged.extend(roster.owner_handles(entity.id).any(|handle| names.contains(&handle)).then_some(entity.id));
        if entity.is_live() && roster.accounts.state(entity.id).is_some() {
            coverage.count(entity);
            let is_open = !subject.accounts.contains(&entity.id) && !subject.refused.contains(&entity.id);
            alike.extend(is_open.then(|| likeness.reason(entity)).flatten().map(|reason| (entity.clone(), reason)));
        }
    };
    let types = EntityType::VARIANTS.iter().copied().filter(|&it| it != EntityType::Permission).collect_vec();
    loaded.go_through(&types, &mut see).await?;
    // Refusing one of another person's accounts refuses them all.
    loaded.people(subject.refused.iter().copied().collect()).await?;
    alike.retain(|(it, _)| loaded.roster.accounts.linked(it.id).is_disjoint(&subject.refused));
    alike.sort_by_key(|(it, _)| (loaded.roster.accounts.state(it.id), it.source_system.clone(), it.id));
    let owns = owned(snapshot, &mut loaded, (&subject.accounts, &subject.handles), tagged).await?;
    if own.is_empty() && alike.is_empty() && owns.is_empty() {
        let nobody = Error::NotFound(format!("no scan has had an account with the address `{who}`, or one like it"));
        return gaps::or_no_data(snapshot, Err(nobody)).await;
    }

    let (others, reasons): (Vec<_>, Vec<_>) = alike.into_iter().unzip();
    let all = [&own[..], &others].concat();
    let named = all.iter().map(|it| it.id).chain(owns.iter().map(|it| it.entity_id)).collect_vec();
    let mut entities = summaries(snapshot, named).await?;
    let (mut accounts, gaps) = describe(snapshot, &loaded.roster, &all, &mut entities).await?;
    let access_remains = accounts.iter().any(|account| account.state.is_live());
    let possible = accounts.split_off(own.len()).into_iter().zip(reasons);
    let mut findings: Vec<FindingRow> = snapshot.by_index("entity", &subject.accounts).await?;
    findings.retain(FindingRow::stands);
    findings.sort_by_key(|row| (Reverse(row.observation.severity), row.id));
    Ok(Person {
        name: own.first().map_or_else(|| who.to_owned(), |first| first.display_name.clone()),
        email: is_email(who).then(|| who.to_lowercase()).or_else(|| own.iter().find_map(email)),
        home_id: subject.home,
        access_remains,
        accounts,
        possible_accounts: possible.map(|(account, reason)| PossibleAccount { account, reason }).collect(),
        owns,
        systems_checked: coverage.checked(snapshot).await?,
        findings: briefs(snapshot, &findings).await?,
        not_evaluated: coverage.unchecked().into_iter().chain([UNSEEN.to_owned()]).chain(gaps).collect(),
        entities,
    })
}

impl Subject {
    /// An address that no account has is still looked for, since its home account may have gone before the first scan.
    #[boxed]
    async fn find(snapshot: &Snapshot, loaded: &mut Loaded<'_>, who: &str) -> Result<Self> {
        let mut handles = BTreeSet::from_iter(is_email(who).then(|| who.to_lowercase()));
        let named = match is_email(who) {
            true => with_handles(snapshot, &[who.to_owned()]).await?,
            false => records(snapshot, who).await?,
        };
        loaded.people(named.iter().map(|entity| entity.id).collect()).await?;
        let first = loaded.roster.accounts.foremost(named.iter().map(|entity| entity.id));
        if first.is_none() && !is_email(who) {
            return Err(Error::BadRequest(format!("`{who}` is no person's account. `reach` answers for any entity")));
        }
        let linked = first.iter().flat_map(|&id| loaded.roster.accounts.linked(id)).collect_vec();
        let blocklist = link_settings::load(snapshot).await?.blocklist;
        let pairs = blocklist.iter().flat_map(|it| [(it.entity_a, it.entity_b), (it.entity_b, it.entity_a)]);
        let kept_from = |ids: &[EntityId]| {
            let apart = pairs.clone().filter(|(own, other)| ids.contains(own) && !ids.contains(other));
            apart.map(|(_, other)| other).collect::<BTreeSet<_>>()
        };
        let refused = kept_from(&linked);

        // Two accounts in one system with one address are not linked, and a removed one is no longer.
        let of = |ids: &[EntityId], loaded: &Loaded<'_>| {
            let entities = ids.iter().filter_map(|id| loaded.entities.get(id));
            entities.flat_map(|entity| selvage_systems::handles(&Record::new(entity))).flatten().collect_vec()
        };
        handles.extend(of(&linked, loaded));
        let addresses = handles.iter().filter(|handle| is_email(handle)).cloned().collect_vec();
        let alike = with_handles(snapshot, &addresses).await?.iter().map(|entity| entity.id).collect_vec();
        loaded.people(alike.clone()).await?;
        let accounts = &loaded.roster.accounts;
        let classes = alike.into_iter().map(|id| accounts.linked(id)).filter(|class| class.is_disjoint(&refused));
        let all = classes.flatten().chain(linked).filter(|&id| accounts.state(id).is_some()).collect_vec();
        handles.extend(of(&all, loaded));
        let (home, refused) = (first.and_then(|id| accounts.home(id)), kept_from(&all));
        Ok(Self { home, accounts: all.into_iter().collect(), handles, refused })
    }
}

#[boxed]
async fn describe(
    snapshot: &Snapshot,
    roster: &Roster,
    accounts: &[Entity],
    entities: &mut BTreeMap<EntityId, EntitySummary>,
) -> Result<(Vec<Account>, Vec<String>)> {
    let ids = accounts.iter().map(|account| account.id).collect_vec();
    let (ways, gaps) = Blaster::new(snapshot, true).ways(accounts).await?;
    let is_own = |way: &Way| {
        let route = &way.row.access.route;
        let mut entered = route.entity_ids().skip(1).zip(&route.steps);
        !entered.any(|(id, step)| ids.contains(&id) && step.escalation().is_none())
    };
    let mut ways = ways.into_iter().filter(is_own).into_group_map_by(|way| way.row.access.route.origin_id);
    let (proofs, mut described) = (Proofs::load(snapshot, ids).await?, Vec::new());
    for account in accounts {
        let ways = worst_first(ways.remove(&account.id).unwrap_or_default());
        let worst = ways.iter().unique_by(|way| way.destination()).take(MOST_ACCESS).collect_vec();
        described.push(Account {
            entity_id: account.id,
            name: account.display_name.clone(),
            source_system: account.source_system.clone(),
            source_id: account.source_id.clone(),
            login: selvage_systems::handles(&Record::new(account)).into_iter().rev().flatten().next(),
            state: roster.accounts.state(account.id).unwrap_or(AccountState::Unknown),
            last_used_at: proofs.latest(&[account.id]).map(|(time, _)| time),
            counts: counts(&ways),
            access: named::describe(snapshot, &worst, entities).await?,
        });
    }
    Ok((described, gaps))
}
