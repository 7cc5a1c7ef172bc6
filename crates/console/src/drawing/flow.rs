//! Many paths at once, in three columns: who starts, whose grant they use, and what they reach.

use std::collections::BTreeMap;

use itertools::Itertools as _;
use maud::{Markup, html};
use selvage_domain::{Assurance, EntityId};
use selvage_pipeline::Access;

use super::bundles::{Bundle, bundle};
use super::line::Line;
use super::node::{self, Look, Node};
use crate::urls::Address;
use crate::view::entity::{self, Names};
use crate::view::{system, text};

const NODE_WIDTH: i32 = 264;
const GAP: i32 = 140;
const ROW: i32 = 58;
const TITLE: i32 = 34;
/// More than this between two columns are drawn fainter, so that they do not merge into a blot.
const MOST_BOLD_LINES: usize = 16;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Column {
    Origin,
    Holder,
    Destination,
}

impl Column {
    pub(crate) const ALL: [Self; 3] = [Self::Origin, Self::Holder, Self::Destination];

    pub(crate) fn of(self, access: &Access) -> EntityId {
        match self {
            Self::Origin => access.origin_id,
            Self::Holder => access.trail.identity_id,
            Self::Destination => access.trail.destination_id,
        }
    }

    /// The parameter that narrows this column to one entity, by id, or to one kind.
    pub(crate) fn parameter(self) -> &'static str {
        match self {
            Self::Origin => "from",
            Self::Holder => "via",
            Self::Destination => "to",
        }
    }

    fn title(self) -> &'static str {
        match self {
            Self::Origin => "Who",
            Self::Holder => "With the grant of",
            Self::Destination => "Reaches",
        }
    }
}

/// Each box is a link that narrows the view at `here` to the paths through it.
pub(crate) fn draw(accesses: &[&Access], names: &Names, here: &Address) -> Markup {
    let mut stacks = Column::ALL.map(|column| Stack::of(column, accesses, names));
    untangle(&mut stacks, accesses);
    let rows = stacks.iter().map(|stack| stack.bundles.len()).max().unwrap_or_default();
    let size = format!("0 0 {} {}", 3 * NODE_WIDTH + 2 * GAP + 6, TITLE + rows as i32 * ROW);
    let [origins, holders, destinations] = &stacks;
    let joins = [Joins::between(origins, holders, accesses), Joins::between(holders, destinations, accesses)];
    let is_dense = joins.iter().any(|joins| joins.lines.len() > MOST_BOLD_LINES);
    let boxed = |stack: &Stack, row: usize| {
        stack.node(&stack.bundles[row], names, here).draw(stack.left(), stack.top(row, rows), NODE_WIDTH)
    };
    html! {
        div.on-wide.scrolls {
            svg.flow.dense[is_dense] viewBox=(size) role="group" aria-label="The paths, drawn" {
                @for stack in &stacks {
                    text.column x=(stack.left() + 2) y="16" { (stack.column.title()) }
                    @for row in 0..stack.bundles.len() {
                        // A holder is grouped with its lines, so that pointing at it can pick them out.
                        g.holder[stack.column == Column::Holder] {
                            @if stack.column == Column::Holder { @for joins in &joins { (joins.draw(row, rows)) } }
                            (boxed(stack, row))
                        }
                    }
                }
            }
        }
        div.on-phone.listed {
            @for stack in &stacks {
                h3.divider { (stack.column.title()) }
                ul.rows { @for bundle in &stack.bundles { (stack.node(bundle, names, here).listed()) } }
            }
        }
    }
}

/// The boxes of one column, from the top.
struct Stack {
    column: Column,
    bundles: Vec<Bundle>,
    paths: BTreeMap<EntityId, usize>,
}

impl Stack {
    fn of(column: Column, accesses: &[&Access], names: &Names) -> Self {
        let paths = accesses.iter().map(|access| column.of(access)).counts().into_iter().collect();
        Self { column, bundles: bundle(&paths, names), paths }
    }

    /// The row that each path passes through.
    fn rows(&self, accesses: &[&Access]) -> Vec<usize> {
        let members =
            self.bundles.iter().enumerate().flat_map(|(row, it)| it.members().iter().map(move |id| (id, row)));
        let row_of: BTreeMap<_, _> = members.collect();
        accesses.iter().map(|access| row_of[&self.column.of(access)]).collect()
    }

    fn left(&self) -> i32 {
        1 + self.column as i32 * (NODE_WIDTH + GAP)
    }

    fn top(&self, row: usize, rows: usize) -> i32 {
        TITLE + (rows - self.bundles.len()) as i32 * ROW / 2 + row as i32 * ROW
    }

    fn node(&self, bundle: &Bundle, names: &Names, here: &Address) -> Node {
        let members = bundle.members();
        let paths = text::counted(members.iter().map(|id| self.paths[id]).sum::<usize>(), "path", "paths");
        let narrowed = |to: &dyn std::fmt::Display| Some(here.with(self.column.parameter(), to).to_string());
        let (first, count) = (Node::of(members[0], names), text::number(members.len()));
        let system_name = names.get(&members[0]).map_or("", |entity| system::name(&entity.source_system));
        let account = names.get(&members[0]).and_then(|entity| entity.account_name.as_deref());
        match bundle {
            // The only box of a column has nothing to narrow, so it leads to its entity.
            Bundle::One(_) if self.bundles.len() == 1 => first.with(system_name),
            Bundle::One(id) => Node { url: narrowed(id), ..first.with(paths) },
            Bundle::Kind(kind, _) => Node {
                name: format!("{count} × {}", names.get(&members[0]).map_or(kind.clone(), entity::kind)),
                full_name: None,
                traits: vec![account.unwrap_or(system_name).to_owned(), paths],
                url: narrowed(kind),
                look: Look::Bundle,
                ..first
            },
            Bundle::Rest(_) => Node::rest(members.len(), format!("{paths}, listed below"), Some("#list".to_owned())),
        }
    }
}

/// Puts each outer box level with the holders that it is joined to, so that few lines cross.
fn untangle([origins, holders, destinations]: &mut [Stack; 3], accesses: &[&Access]) {
    let holder_rows = holders.rows(accesses);
    for stack in [origins, destinations] {
        let joined = stack.rows(accesses).into_iter().zip(&holder_rows).into_group_map();
        let level = |row| joined[&row].iter().copied().sum::<usize>() * 100 / joined[&row].len();
        let bundles = std::mem::take(&mut stack.bundles).into_iter().enumerate();
        let ordered = bundles.sorted_by_key(|(row, bundle)| (matches!(bundle, Bundle::Rest(_)), level(*row)));
        stack.bundles = ordered.map(|(_, bundle)| bundle).collect();
    }
}

/// The lines between two columns: one for all the paths between two boxes.
struct Joins<'a> {
    from: &'a Stack,
    to: &'a Stack,
    /// By the rows at their ends.
    lines: BTreeMap<(usize, usize), Line>,
}

impl<'a> Joins<'a> {
    fn between(from: &'a Stack, to: &'a Stack, accesses: &[&Access]) -> Self {
        let ends = from.rows(accesses).into_iter().zip(to.rows(accesses));
        let lines = ends.zip(accesses.iter().map(|access| line_into(to.column, access))).into_grouping_map();
        Self { from, to, lines: lines.reduce(|all, _, one| all.beside(one)).into_iter().collect() }
    }

    /// Those that touch one holder.
    fn draw(&self, holder_row: usize, rows: usize) -> Markup {
        let touches =
            |&(from, to): &(usize, usize)| holder_row == if self.to.column == Column::Holder { to } else { from };
        let middle = |stack: &Stack, row| stack.top(row, rows) + node::HEIGHT / 2;
        html! {
            @for (&(from, to), line) in self.lines.iter().filter(|(ends, _)| touches(ends)) {
                (line.draw((self.from.left() + NODE_WIDTH, middle(self.from, from)), (self.to.left(), middle(self.to, to))))
            }
        }
    }
}

/// For the part of a path that ends in this column.
fn line_into(column: Column, access: &Access) -> Line {
    let hops = &access.trail.hops;
    let (route, grant) = hops.split_at(hops.len() - usize::from(!access.trail.grant_chain.is_empty()));
    let part = if column == Column::Destination { grant } else { route };
    let assurance = part.iter().map(|hop| hop.assurance).min().unwrap_or(Assurance::Configured);
    let is_limited = column == Column::Destination && !access.trail.limits.is_empty();
    Line::one(assurance, part.iter().any(|hop| hop.escalation.is_some()), is_limited)
}
