//! One agent in four columns: who calls it, itself, what it uses, and the data that those lead to.

use itertools::Itertools as _;
use maud::{Markup, html};
use selvage_domain::Assurance;
use selvage_pipeline::{Agent, BlastEffect, CallerKind, Reachable};

use super::line::Line;
use super::node::{self, Node};
use crate::view::text;

const TITLES: [&str; 4] = ["Called by", "Agent", "Acts as, and uses", "Reaches"];
const NODE_WIDTH: i32 = 222;
const GAP: i32 = 64;
const ROW: i32 = 58;
const TITLE: i32 = 34;
const MOST_ROWS: usize = 8;

/// A column and a row.
type Place = (usize, usize);

/// A box, with the line that joins it to the agent's side of the drawing.
struct Stop {
    node: Node,
    line: Line,
    /// Without one, the agent.
    from: Option<Place>,
}

pub(crate) fn draw(agent: &Agent) -> Markup {
    let uses = uses(agent);
    let data = data(agent, &uses);
    let own = Stop::new(Node::of(agent.id, &agent.entities), Assurance::Configured, false);
    let columns = [callers(agent), vec![own], uses, data];
    let rows = columns.iter().map(Vec::len).max().unwrap_or_default();
    let corner = |(column, row): Place| {
        let above = (rows - columns[column].len()) as i32 * ROW / 2;
        (1 + column as i32 * (NODE_WIDTH + GAP), TITLE + above + row as i32 * ROW)
    };
    let line = |place: Place, stop: &Stop| {
        let other = stop.from.unwrap_or((1, 0));
        let [(x1, y1), (x2, y2)] = [place.min(other), place.max(other)].map(corner);
        stop.line.draw((x1 + NODE_WIDTH, y1 + node::HEIGHT / 2), (x2, y2 + node::HEIGHT / 2))
    };
    let stops = columns
        .iter()
        .enumerate()
        .flat_map(|(column, stops)| (0..).zip(stops).map(move |(row, it)| ((column, row), it)));
    let size = format!("0 0 {} {}", 4 * NODE_WIDTH + 3 * GAP + 6, TITLE + rows as i32 * ROW);
    html! {
        div.on-wide.scrolls {
            svg.flow viewBox=(size) role="group" aria-label="The agent, drawn" {
                @for (column, title) in TITLES.iter().enumerate() { text.column x=(corner((column, 0)).0 + 2) y="16" { (title) } }
                @for (place, stop) in stops.clone().filter(|((column, _), _)| *column != 1) { (line(place, stop)) }
                @for (place, stop) in stops { @let (x, y) = corner(place); (stop.node.draw(x, y, NODE_WIDTH)) }
            }
        }
        div.on-phone.listed {
            @for (title, stops) in TITLES.iter().zip(&columns).filter(|(_, stops)| !stops.is_empty()) {
                h3.divider { (title) }
                ul.rows { @for stop in stops { (stop.node.listed()) } }
            }
        }
    }
}

impl Stop {
    fn new(node: Node, assurance: Assurance, escalates: bool) -> Self {
        Self { node, line: Line::one(assurance, escalates, false), from: None }
    }
}

/// The first of `total`, and one box for the rest.
fn shortened(stops: impl Iterator<Item = Stop>, total: usize) -> Vec<Stop> {
    let mut stops = stops.collect_vec();
    if total.max(stops.len()) > MOST_ROWS && stops.len() >= MOST_ROWS {
        let (count, rest) = (total.max(stops.len()) - MOST_ROWS + 1, stops.split_off(MOST_ROWS - 1));
        let line = rest.into_iter().map(|it| it.line).reduce(Line::beside);
        stops.extend(line.map(|line| Stop {
            node: Node::rest(count, "Listed below".to_owned(), None),
            line,
            from: None,
        }));
    }
    stops
}

fn callers(agent: &Agent) -> Vec<Stop> {
    let callers = agent.invokers.iter().filter(|it| it.kind != CallerKind::Intermediate);
    let stops = callers.map(|it| Stop::new(Node::of(it.entity_id, &agent.entities), it.assurance, it.escalation));
    let counts = agent.totals.invokers;
    shortened(stops, counts.outsiders + counts.people + counts.others)
}

fn uses(agent: &Agent) -> Vec<Stop> {
    // An identity is at least as sure as what is reached through it.
    let identities = agent.identity_ids.iter().filter_map(|id| {
        let name = &agent.entities.get(id)?.display_name;
        let beyond = agent.reads.iter().chain(&agent.writes).filter(|it| it.through.first() == Some(name));
        Some((*id, beyond.map(|it| it.assurance).max()?))
    });
    let tools = agent.tools.iter().chain(&agent.knowledge_bases).chain(&agent.calls);
    let all = identities.chain(tools.map(|it| (it.entity_id, it.assurance)));
    shortened(all.unique_by(|(id, _)| *id).map(|(id, sure)| Stop::new(Node::of(id, &agent.entities), sure, false)), 0)
}

/// What is administered or sensitive comes first, whether it is read or changed.
fn data(agent: &Agent, uses: &[Stop]) -> Vec<Stop> {
    let stop = |item: &Reachable| {
        let plain = item.entity_id.map_or_else(|| Node::unscanned(&item.name), |id| Node::of(id, &agent.entities));
        let mark = if item.effect == BlastEffect::Administers {
            Some(text::label(item.effect))
        } else {
            item.sensitivity.map(text::label)
        };
        let traits = mark.into_iter().chain([item.levels.iter().join(", ")]).collect();
        let row_of = |name: &String| uses.iter().position(|it| it.node.full_name.as_ref() == Some(name));
        let from = item.through.iter().find_map(row_of).map(|row| (2, row));
        Stop { from, ..Stop::new(Node { traits, ..plain }, item.assurance, item.escalation) }
    };
    let all = agent.writes.iter().chain(&agent.reads).unique_by(|it| (it.entity_id, &it.resource));
    shortened(all.sorted_by_key(|it| (it.effect.min(BlastEffect::Changes), it.is_wildcard)).map(stop), 0)
}
