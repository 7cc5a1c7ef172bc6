//! The inventory of agents.

use itertools::Itertools as _;
use selvage_domain::EntityId;
use selvage_pipeline::{Agent, AgentCaller, AgentKind, AgentList, AgentTool, CallerCounts, CallerKind, FindingStatus};

use super::entity::Names;
use super::{access, findings, owners, reachable, trail, words};
use crate::output::{Block, Text, bad, bold, caution, dim, row, text};

const FIRST_SCREEN: usize = 8;
const NOTHING: &str = "Nothing that the scans show.";

pub(crate) fn list(list: &AgentList) -> Block {
    let row = |agent: &Agent| {
        let open = agent.findings.iter().filter(|finding| finding.status == FindingStatus::Open).collect_vec();
        let worst = open.first().map(|worst| text![open.len(), ", worst ", findings::severity(worst.severity)]);
        row![
            &agent.name,
            platform(agent),
            Text::maybe(agent.account.as_ref()),
            owners::named(&agent.owners),
            Text::maybe(agent.last_used_at.map(|time| format!("{:.10}", time.to_string()))),
            counted(agent.totals.invokers),
            reachable::foremost(&agent.reads, agent.totals.reads),
            reachable::foremost(&agent.writes, agent.totals.writes),
            Text::maybe(worst),
        ]
    };
    let headings = ["AGENT", "PLATFORM", "ACCOUNT", "OWNERS", "LAST USED", "CALLED BY", "READS", "CHANGES", "FINDINGS"];
    let mut block = Block::table(headings, list.items.iter().map(row)).or("The scans show no agents.");
    block.part(Block::of(dim(words::count(list.total, "agent"))).only_if(list.total > 0));
    let notes = list.items.iter().flat_map(|agent| &agent.not_evaluated).chain(&list.not_evaluated);
    block.part(access::not_evaluated(&notes.unique().cloned().collect_vec()));
    block
}

pub(crate) fn one(agent: &Agent, is_whole: bool) -> Block {
    let (names, most) = (Names::of(&agent.entities), if is_whole { usize::MAX } else { FIRST_SCREEN });
    let some = |ids: &[EntityId]| {
        let more = (ids.len() > most).then(|| dim(format!(" and {} more", ids.len() - most)));
        text![Text::join(ids.iter().take(most).map(|&id| names.name(id)), ", "), Text::maybe(more)]
    };
    let used_as =
        agent.last_used_by_id.filter(|&id| id != agent.id).map(|id| text![dim(", by its identity "), names.name(id)]);
    let last_used =
        agent.last_used_at.map_or_else(|| dim("no use is known"), |it| text![words::time(it), Text::maybe(used_as)]);
    let mut block = Block::of(bold(&agent.name));
    block.indent(Block::fields([
        ("Platform", platform(agent)),
        ("Model", Text::maybe(agent.model.as_ref())),
        ("Account", Text::maybe(agent.account.as_ref())),
        ("Owners", owners::named(&agent.owners)),
        ("Last used", last_used),
        ("Acts as", some(&agent.identity_ids)),
        ("Shares that with", some(&agent.shares_identity_with)),
        ("Id", agent.id.into()),
    ]));
    block
        .section("Findings", reachable::briefs(&agent.findings))
        .section("Can be called by", callers(&agent.invokers, agent.totals.invokers, most))
        .section("Can be changed by", callers(&agent.changers, agent.totals.changers, most))
        .section("Tools", tools(&agent.tools))
        .section("Knowledge bases", tools(&agent.knowledge_bases))
        .section("Calls the agents", tools(&agent.calls))
        .section("Can read", reachable::lines(&agent.reads, most, agent.totals.reads).or(dim(NOTHING)))
        .section("Can change", reachable::lines(&agent.writes, most, agent.totals.writes).or(dim(NOTHING)))
        .part(access::not_evaluated(&agent.not_evaluated));
    block
}

fn platform(agent: &Agent) -> Text {
    text![&agent.platform, Text::maybe((agent.kind == AgentKind::McpServer).then_some(" (MCP server)"))]
}

fn counted(CallerCounts { outsiders, people, others, is_known, .. }: CallerCounts) -> Text {
    let people = (people, if people == 1 { "1 person".into() } else { format!("{people} people").into() });
    let parts =
        [(outsiders, bad(words::count(outsiders, "outsider"))), people, (others, words::count(others, "other").into())];
    match Text::join(parts.into_iter().filter(|(count, _)| *count > 0).map(|(_, text)| text), ", ") {
        none if none.is_empty() => dim(if is_known { "nobody that the scans show" } else { "not known" }),
        some => some,
    }
}

/// One line for those of a kind that go one way.
fn callers(all: &[AgentCaller], counts: CallerCounts, most: usize) -> Block {
    let way = |it: &AgentCaller| (it.kind, std::cmp::Reverse(it.assurance), it.escalation, it.through.clone());
    let shown = all.iter().filter(|it| it.kind != CallerKind::Intermediate).sorted_by_key(|it| way(it)).collect_vec();
    let groups = shown.chunk_by(|a, b| way(a) == way(b)).collect_vec();
    let line = |group: &&[&AgentCaller]| {
        let (first, names) = (group[0], group.iter().map(|caller| &caller.name).collect_vec());
        let through =
            Text::maybe((!first.through.is_empty()).then(|| text![dim("  through "), first.through.join(" → ")]));
        let gained = Text::maybe(first.escalation.then(|| caution("  by escalation")));
        row![trail::assurance(first.assurance), text![words::some_of(&names, most.max(6) / 2), through, gained]]
    };
    let mut block = Block::of(counted(counts));
    block.append(Block::columns(groups.iter().take(most).map(line))).append(words::and_more(groups.len(), most));
    block
}

fn tools(tools: &[AgentTool]) -> Block {
    Block::columns(tools.iter().map(|tool| {
        let ends = tool.leads_to.iter().chain(&tool.host).join(", ");
        row![
            &tool.name,
            trail::assurance(tool.assurance),
            Text::maybe(
                (!ends.is_empty())
                    .then(|| text![dim("to "), ends])
                    .or(tool.by_right.then(|| dim("by its identity's rights")))
            )
        ]
    }))
}
