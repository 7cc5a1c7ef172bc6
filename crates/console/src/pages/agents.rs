//! The AI agents, and one of them with its callers, its tools and the data that it reaches.

use itertools::Itertools as _;
use maud::{Markup, html};
use selvage_domain::{EntityId, Time};
use selvage_pipeline::{
    Agent, AgentBrief, AgentCaller, AgentKind, AgentQuery, AgentTool, CallerCounts, CallerKind, FindingStatus,
};

use crate::drawing::{agent, legend};
use crate::extract::{Params, Segments};
use crate::failure::Result;
use crate::gate::Visitor;
use crate::page::{Page, Section};
use crate::urls;
use crate::view::badge::{self, badge};
use crate::view::entity::{self, Names};
use crate::view::icon::Icon;
use crate::view::notice::not_evaluated;
use crate::view::{Tone, block, finding, reachable, text};

pub(super) async fn list(visitor: Visitor, Params(mut query): Params<AgentQuery>) -> Result<Page> {
    query.limit = query.limit.or(block::page_limit());
    let list = visitor.service.agent_briefs(visitor.tenant(), query).await?;
    let advice = html! { "A workload counts as one by its kind, or by " a href="/settings/findings" { "a tag" } "." };
    let rows = html! { @for agent in &list.items { (row(agent)) } };
    let body = html! {
        (block::total(list.total as u64, ["agent", "agents"], "those with the worst findings first"))
        div.card {
            @if list.items.is_empty() { (block::empty(Icon::Agent, "The scans show no agents", advice)) }
            @else { (block::table(&["Agent", "Owners", "Open findings", "The worst"], rows)) }
        }
        (block::pager(&visitor.here, list.next_cursor.as_ref()))
        (not_evaluated(&list.not_evaluated, list.items.is_empty()))
    };
    Ok(Page::new(Section::Agents, "Agents", body).lead("Open one to see who can call it, and what it can then reach."))
}

pub(super) async fn show(visitor: Visitor, Segments(name): Segments<String>) -> Result<Page> {
    let it = visitor.service.agent(visitor.tenant(), name, None).await?;
    let (names, totals) = (&it.entities, &it.totals);
    let reach = |items: &[_], total| reachable::table(&items[..items.len().min(block::ROWS_PER_PAGE)], total, names);
    let body = html! {
        figure.card.drawing { (agent::draw(&it)) (legend()) }
        (finding::briefs(&it.findings))
        div.columns {
            (facts(&it, visitor.now()))
            div.stack {
                (callers("Can be called by", &it.invokers, totals.invokers, names))
                (callers("Can be changed by", &it.changers, totals.changers, names))
            }
        }
        (tools("Tools", &it.tools, names))
        (tools("Knowledge bases", &it.knowledge_bases, names))
        (tools("Calls the agents", &it.calls, names))
        (block::card_with("Can read", text::number(totals.reads), reach(&it.reads, totals.reads)))
        (block::card_with("Can change", text::number(totals.writes), reach(&it.writes, totals.writes)))
        (not_evaluated(&it.not_evaluated, false))
    };
    let actions = html! {
        a.button href=(urls::blast(it.id)) { "Blast radius" } a.button href=(urls::entity(it.id)) { "Its record" }
    };
    let lead = place(&it.platform, it.kind, it.account.as_deref());
    Ok(Page::new(Section::Agents, &it.name, body).under("/agents", "Agents").lead(lead).actions(actions))
}

fn place(platform: &str, kind: AgentKind, account: Option<&str>) -> String {
    [platform].into_iter().chain((kind == AgentKind::McpServer).then_some("MCP server")).chain(account).join(" · ")
}

fn row(agent: &AgentBrief) -> Markup {
    let open = agent.findings.iter().filter(|finding| finding.status == FindingStatus::Open).collect_vec();
    html! {
        tr {
            td.main {
                a href=(urls::agent(agent.id)) { bdi { (agent.name) } }
                div.beneath { (place(&agent.platform, agent.kind, agent.account.as_deref())) }
            }
            td data-label="Owners" { (reachable::owners(&agent.owners)) }
            @if let Some(worst) = open.first() {
                td { span.tallied { (finding::severity(worst.severity)) (open.len()) } }
                td.main.widest { (worst.title) }
            } @else { td { (text::nothing()) } td {} }
        }
    }
}

fn counted(CallerCounts { outsiders, people, others, is_known, .. }: CallerCounts) -> Markup {
    let inside = [(people, "person", "people"), (others, "other", "others")].into_iter().filter(|it| it.0 > 0);
    html! {
        @if outsiders > 0 { (badge(Tone::Bad, text::counted(outsiders, "outsider", "outsiders"))) " " }
        (inside.map(|(count, one, many)| text::counted(count, one, many)).join(", "))
        @if outsiders + people + others == 0 {
            span.muted { @if is_known { "Nobody that the scans show" } @else { "Not known" } }
        }
    }
}

fn facts(agent: &Agent, now: Time) -> Markup {
    let listed = |ids: &[EntityId]| html! { @for &id in ids { div { (entity::link_by_id(id, &agent.entities)) } } };
    let used_as = agent.last_used_by_id.filter(|&id| id != agent.id);
    let last_used = html! {
        @if let Some(at) = agent.last_used_at { (text::ago(at, now)) } @else { span.muted { "No use is known" } }
        @if let Some(id) = used_as { ", by its identity " bdi { (entity::name(id, &agent.entities)) } }
    };
    let facts = html! {
        dl.facts.padded {
            (block::fact("Owners", reachable::owners(&agent.owners)))
            @if let Some(model) = &agent.model { (block::fact("Model", html! { code { (model) } })) }
            (block::fact("Last used", last_used))
            @for (label, ids) in [("Acts as", &agent.identity_ids), ("Shares that with", &agent.shares_identity_with)] {
                @if !ids.is_empty() { (block::fact(label, listed(ids))) }
            }
        }
    };
    block::card("This agent", facts)
}

fn callers(title: &str, all: &[AgentCaller], counts: CallerCounts, names: &Names) -> Markup {
    let row = |caller: &AgentCaller| {
        html! {
            li {
                div {
                    (entity::link_by_id(caller.entity_id, names))
                    @if !caller.through.is_empty() { div.beneath { "through " (caller.through.join(" → ")) } }
                }
                span.badges { (badge::assurance(caller.assurance)) (badge::escalation(caller.escalation)) }
            }
        }
    };
    let shown = all.iter().filter(|it| it.kind != CallerKind::Intermediate).map(row).collect_vec();
    block::card_with(title, counted(counts), block::first_rows(&shown))
}

fn tools(title: &str, tools: &[AgentTool], names: &Names) -> Markup {
    let row = |tool: &AgentTool| {
        let ends = tool.leads_to.iter().chain(&tool.host).join(", ");
        html! {
            li {
                div {
                    (entity::link_by_id(tool.entity_id, names))
                    div.beneath { @if !ends.is_empty() { "to " (ends) } @else if tool.by_right { "by its identity's rights" } }
                }
                (badge::assurance(tool.assurance))
            }
        }
    };
    html! { @if !tools.is_empty() { (block::card(title, block::first_rows(&tools.iter().map(row).collect_vec()))) } }
}
