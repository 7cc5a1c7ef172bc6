//! One path from top to bottom, with a lane for each system that it passes through.

use itertools::Itertools as _;
use maud::{Markup, html};
use selvage_domain::EntityId;
use selvage_pipeline::{Hop, Trail};

use super::line::{self, Mark};
use super::node::{self, Node};
use crate::view::entity::Names;
use crate::view::{badge, system, text, trail};

const FULL_WIDTH: i32 = 1080;
const PHONE_WIDTH: i32 = 340;
const MIN_LANE: i32 = 250;
const MAX_NODE: i32 = 270;
const TITLE: i32 = 44;
const MARGIN: i32 = 20;
/// From the top of one box to the top of the next.
const STEP: i32 = 98;
/// A hop to another lane has its label beside the boxes, not between them.
const CROSSING_STEP: i32 = 62;

/// What is drawn: hops that follow one another, each with the words on its arrow.
struct Way<'a> {
    route: Vec<EntityId>,
    arrows: Vec<Arrow<'a>>,
    names: &'a Names,
}

struct Arrow<'a> {
    hop: &'a Hop,
    caption: String,
    mark: Option<Mark>,
}

pub(crate) fn draw(trail: &Trail) -> Markup {
    let mut arrows = trail.hops.iter().map(Arrow::of).collect_vec();
    if let Some(last) = arrows.last_mut().filter(|_| !trail.grant_chain.is_empty()) {
        (last.caption, last.mark) = (granted(trail), (!trail.limits.is_empty()).then_some(Mark::Limit));
    }
    Way { route: trail.route.clone(), arrows, names: &trail.entities }.draw()
}

/// `None` unless each starts where the one before ended.
pub(crate) fn draw_hops(hops: &[Hop], names: &Names) -> Option<Markup> {
    let route = [hops.first()?.from_id].into_iter().chain(hops.iter().map(|hop| hop.to_id)).collect();
    let is_one_way = hops.iter().tuple_windows().all(|(one, next)| one.to_id == next.from_id);
    is_one_way.then(|| Way { route, arrows: hops.iter().map(Arrow::of).collect(), names }.draw())
}

impl Way<'_> {
    /// Two drawings, of which the style sheet shows one: lanes side by side, and lanes stacked for a phone.
    fn draw(&self) -> Markup {
        let system_of = |id| self.names.get(id).map_or("Unknown", |entity| entity.source_system.as_str());
        let systems = self.route.iter().map(system_of).collect_vec();
        html! {
            div.on-wide.scrolls { (Layout::side_by_side(&systems).draw(self)) }
            div.on-phone { (Layout::stacked(&systems).draw(self)) }
        }
    }
}

impl<'a> Arrow<'a> {
    fn of(hop: &'a Hop) -> Self {
        Self {
            hop,
            caption: text::shortened(&trail::verb(hop), 22),
            mark: hop.escalation.as_ref().map(|_| Mark::Escalation),
        }
    }
}

/// The id of a hop's evidence on the page.
pub(crate) fn hop_anchor(index: usize) -> String {
    format!("hop-{}", index + 1)
}

struct Layout<'a> {
    width: i32,
    height: i32,
    node_width: i32,
    lanes: Vec<Lane<'a>>,
    /// The middle of the top edge of each box.
    stops: Vec<(i32, i32)>,
}

struct Lane<'a> {
    system: &'a str,
    left: i32,
    top: i32,
    width: i32,
    height: i32,
}

impl<'a> Layout<'a> {
    fn side_by_side(systems: &[&'a str]) -> Self {
        let order = systems.iter().copied().unique().collect_vec();
        let count = order.len().max(1) as i32;
        let width = (FULL_WIDTH / count).max(MIN_LANE);
        let mut stops: Vec<(i32, i32)> = Vec::new();
        for system in systems {
            let x = order.iter().take_while(|it| *it != system).count() as i32 * width + width / 2;
            let below = |&(last_x, last_y): &(i32, i32)| last_y + if last_x == x { STEP } else { CROSSING_STEP };
            stops.push((x, stops.last().map_or(TITLE, below)));
        }
        let height = stops.last().map_or(0, |&(_, y)| y) + node::HEIGHT + MARGIN;
        let lane = |(index, system)| Lane { system, left: index * width + 4, top: 0, width: width - 8, height };
        let lanes = (0..).zip(order).map(lane).collect();
        Self { width: count * width, height, node_width: (width - 44).min(MAX_NODE), lanes, stops }
    }

    fn stacked(systems: &[&'a str]) -> Self {
        let (mut lanes, mut stops, mut top) = (Vec::new(), Vec::new(), 0);
        for (count, &system) in systems.iter().dedup_with_count() {
            let tops = (0..count as i32).map(|index| top + TITLE + index * STEP);
            stops.extend(tops.map(|y| (PHONE_WIDTH / 2, y)));
            let height = TITLE + (count as i32 - 1) * STEP + node::HEIGHT + TITLE;
            lanes.push(Lane { system, left: 0, top, width: PHONE_WIDTH, height });
            top += height + 6;
        }
        Self { width: PHONE_WIDTH, height: top, node_width: MAX_NODE, lanes, stops }
    }

    fn draw(&self, way: &Way<'_>) -> Markup {
        html! {
            svg.lanes viewBox={ "0 0 " (self.width) " " (self.height) } role="group" aria-label="The path, drawn" {
                @for lane in &self.lanes { (lane.draw()) }
                @for (index, (&id, &(x, y))) in way.route.iter().zip(&self.stops).enumerate() {
                    (Node::of(id, way.names).draw(x - self.node_width / 2, y, self.node_width))
                    @if let Some((arrow, &to)) = way.arrows.get(index).zip(self.stops.get(index + 1)) {
                        a.hop.(arrow.hop.assurance).escalates[arrow.hop.escalation.is_some()]
                            href={ "#" (hop_anchor(index)) } { (self.arrow((x, y), to, arrow)) }
                    }
                }
            }
        }
    }

    fn arrow(
        &self,
        (from_x, from_y): (i32, i32),
        (x, y): (i32, i32),
        Arrow { hop, caption, mark }: &Arrow<'_>,
    ) -> Markup {
        let width = 34 + caption.chars().count() as i32 * 66 / 10;
        let (line, centre, middle) = if from_x == x {
            let start = from_y + node::HEIGHT;
            (format!("M{x} {start}V{}", y - 6), x, (start + y) / 2 - 3)
        } else {
            let (side, level) = ((x - from_x).signum(), from_y + node::HEIGHT / 2);
            let start = from_x + side * self.node_width / 2;
            let line = format!("M{start} {level}H{}Q{x} {level} {x} {}V{}", x - side * 10, level + 10, y - 6);
            // In a narrow lane the label covers the corner sooner than the box.
            (line, start + side * ((x - start).abs() / 2).max(width / 2 + 12), level)
        };
        let left = centre - width / 2;
        html! {
            title { (text::label(hop.assurance)) ": " (hop.reason) }
            path.line d=(line) {}
            path.head d={ "M" (x) " " (y - 1) "l-5-8h10z" } {}
            rect.pill x=(left) y=(middle - 11) width=(width) height="22" rx="11" {}
            (badge::assurance_icon(hop.assurance).at(left + 6, middle - 8))
            text x=(left + 25) y=(middle + 4) { (caption) }
            @if let Some(sign) = mark { (line::mark(*sign, left + width + 8, middle)) }
        }
    }
}

impl Lane<'_> {
    fn draw(&self) -> Markup {
        html! {
            g.lane.(system::class(self.system)) {
                rect x=(self.left) y=(self.top) width=(self.width) height=(self.height) rx="10" {}
                circle cx=(self.left + 18) cy=(self.top + 21) r="4" {}
                text x=(self.left + 29) y=(self.top + 25) { (text::shortened(system::name(self.system), 26)) }
            }
        }
    }
}

fn granted(trail: &Trail) -> String {
    let most = match trail.actions.as_slice() {
        [] => "has access".to_owned(),
        [only] => format!("can {}", text::shortened(only, 22)),
        [first, rest @ ..] => format!("can {} +{}", text::shortened(first, 18), rest.len()),
    };
    if trail.not_actions.is_empty() { most } else { format!("{most}, except {}", trail.not_actions.len()) }
}
