//! Who can call a Foundry agent. An agent knows its project only by name, and the project knows its ARM id.

use itertools::Itertools;
use selvage_authority::linking::Record;
use selvage_authority::{Address, Controls, Entrance, Passage, Plain, Reading, Surroundings, System};
use selvage_domain::{EdgeType, EntityId};

use crate::{SYSTEM, rights, scopes};

/// The projects' API takes one right both to run an agent and to edit it.
const WRITE: &str = "Microsoft.CognitiveServices/accounts/AIServices/agents/write";
const CALLING: &[&str] = &["Microsoft.CognitiveServices/accounts/AIServices/endpoints/interact/action", WRITE];
const PROJECTS: &str = "foundry:projects";
const UNPLACED: &str = "Who can call or change a Foundry agent is seen only once its project's listing is imported.";
const PUBLISHED: &str =
    "Callers of a Foundry agent through Teams, Microsoft 365 or a published application are not seen.";

pub(crate) fn read(system: &'static dyn System, record: &Record<'_>) -> Option<Reading> {
    let keys = match record.text("subtype")?.as_str() {
        "foundry_agent" => vec![agents_of(&record.text("project")?)],
        "foundry_project" => vec![PROJECTS.to_owned(), project_named(&record.entity.source_id)],
        _ => return None,
    };
    let mut reading = Reading::new(system, record);
    reading.keys = keys;
    Some(reading)
}

/// `offers` are the positions of those that the holder's groups do not keep from it.
pub(crate) fn calls(plain: &Plain<'_>, offers: &[usize]) -> Vec<(EntityId, EdgeType, Passage)> {
    let may_call = |&offer: &usize| CALLING.iter().any(|it| rights::allows(plain.holder.offers[offer].permit, it));
    let offers = offers.iter().copied().filter(may_call).collect_vec();
    let mut steps = Vec::new();
    for project in offers.first().into_iter().flat_map(|_| plain.around.under(PROJECTS)) {
        let name = project.reading.properties.text("project").unwrap_or_default();
        for agent in plain.around.under(&agents_of(&name)) {
            let place = place_in(project.reading, agent.reading);
            let grounds = place.and_then(|place| rights::best(plain, offers.iter().copied(), CALLING, Some(&place)));
            steps.extend(grounds.map(|grounds| {
                let permissions = grounds.offers.iter().map(|&offer| plain.holder.offers[offer].permission_id);
                let rests_on = permissions.chain(grounds.limits.iter().copied()).collect();
                let passage = Passage::Open { doubt: grounds.doubt(), is_final: true, by_code: true, rests_on };
                (agent.id, EdgeType::INVOKES, passage)
            }));
        }
    }
    steps
}

pub(crate) fn entrance_to(agent: &Reading, around: &dyn Surroundings) -> Entrance {
    let actions = || CALLING.iter().map(|&action| action.to_owned()).collect();
    Entrance { needs: place_of(agent, around).map(|place| (place, actions())), ..Entrance::default() }
}

pub(crate) fn controls(record: &Record<'_>, around: &dyn Surroundings) -> Option<Controls> {
    (record.text("subtype")? == "foundry_agent").then_some(())?;
    let address = read(&SYSTEM, record).and_then(|agent| place_of(&agent, around));
    let unseen = vec![if address.is_some() { PUBLISHED } else { UNPLACED }];
    Some(Controls { address, calling: CALLING.to_vec(), changing: vec![WRITE], unseen })
}

fn place_of(agent: &Reading, around: &dyn Surroundings) -> Option<Address> {
    let project = agent.properties.text("project").filter(|project| agent.keys.contains(&agents_of(project)))?;
    place_in(around.under(&project_named(&project)).first()?.reading, agent)
}

/// A role can be given on one agent, under its project.
fn place_in(project: &Reading, agent: &Reading) -> Option<Address> {
    let scope = format!("{}/agents/{}", project.properties.text("project_scope")?, agent.properties.text("agent_id")?);
    Some(Address { system: &SYSTEM, text: scopes::normalise(&scope), realm: None })
}

fn agents_of(project: &str) -> String {
    format!("foundry:agents:{project}")
}

fn project_named(project: &str) -> String {
    format!("{PROJECTS}#{project}")
}
