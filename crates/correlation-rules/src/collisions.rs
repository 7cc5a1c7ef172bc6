//! Decides which of the entities that share keys are linked.

use std::collections::BTreeSet;
use std::sync::Arc;

use itertools::Itertools;
use selvage_authority::linking::{Direction, Key};
use selvage_domain::{Assurance, ConnectorId, EdgeType, EntityId};
use smallvec::SmallVec;

use crate::blocklist::Blocklist;
use crate::ledger::Conclusion;
use crate::matched::{Match, Origin, Step};
use crate::{Cause, CollisionPolicy, MAX_CLASS_SIZE, Rule};
use selvage_authority::linking::{Effect, Hop, Pairing};

/// How many of an ambiguous entity's candidates are named. Listing all would be quadratic.
const CANDIDATES_NAMED: usize = 5;

const WRONG_WAY: Hop = Hop(Assurance::Inferred, "they have the same id, but it is used only in the other direction");

pub(crate) struct Contest<'a> {
    pub(crate) origin: Origin,
    pub(crate) rule: &'static Rule,
    pub(crate) blocklist: &'a Blocklist,
}

/// The entities with one key, on each side in order of id.
pub(crate) struct Field<'a> {
    pub(crate) key: &'a Arc<str>,
    pub(crate) a: SmallVec<[Entrant<'a>; 3]>,
    pub(crate) b: SmallVec<[Entrant<'a>; 3]>,
}

#[derive(Clone, Copy)]
pub(crate) struct Entrant<'a> {
    pub(crate) id: EntityId,
    pub(crate) key: &'a Key,
    pub(crate) connectors: &'a [ConnectorId],
}

type Pair<'a> = [Entrant<'a>; 2];

impl Contest<'_> {
    /// `fields` must hold every shared key of every entity in them.
    pub(crate) fn decide(&self, fields: &[Field<'_>]) -> Vec<Conclusion> {
        let (mut pairs, mut conclusions) = (Vec::new(), Vec::new());
        for field in fields {
            match self.rule.pairing {
                Pairing::AcrossConnectors => self.pair_peers(field, &mut pairs, &mut conclusions),
                _ => self.pair_sides(field, &mut pairs, &mut conclusions),
            }
        }
        // Two entities can share several keys. The surest stands for them.
        pairs.sort_by_key(|&[a, b]| (a.id, b.id, a.key.doubt.is_some() || b.key.doubt.is_some(), a.key, b.key));
        pairs.dedup_by_key(|pair| ids(*pair));
        let blocked = pairs.extract_if(.., |[a, b]| self.blocklist.blocks(a.id, b.id));
        conclusions.extend(blocked.map(|pair| self.setback(Cause::Blocked, ids(pair), &pair[0].key.value)));

        match (self.rule.pairing, self.rule.on_collision) {
            (Pairing::AcrossSides, CollisionPolicy::FirstMatchWins) => self.first_match_wins(&pairs, &mut conclusions),
            (Pairing::AcrossSides, CollisionPolicy::DropAllAmbiguous) => {
                conclusions.extend(pairs.chunk_by(|x, y| x[0].id == y[0].id).map(|rivals| self.only_match(rivals)));
            }
            _ => conclusions.extend(pairs.into_iter().map(|pair| self.link(pair))),
        }
        conclusions
    }

    fn pair_sides<'a>(&self, field: &Field<'a>, pairs: &mut Vec<Pair<'a>>, conclusions: &mut Vec<Conclusion>) {
        let drops_ambiguous = self.rule.on_collision == CollisionPolicy::DropAllAmbiguous;
        // A key that a crowd has on both sides identifies nobody, and its pairs would grow as the square.
        if !drops_ambiguous && field.a.len().min(field.b.len()) > MAX_CLASS_SIZE {
            return conclusions.extend(self.setbacks(Cause::Ambiguous, field.a.iter().chain(&field.b), field.key));
        }
        for &a in &field.a {
            let limit =
                if drops_ambiguous { CANDIDATES_NAMED + self.blocklist.blocked_from(a.id).count() } else { usize::MAX };
            let fitting = field.b.iter().filter(|b| a.id != b.id && a.key.agrees_with(b.key));
            pairs.extend(fitting.take(limit).map(|&b| [a, b]));
            let chosen = self.blocklist.chosen_for(a.id).filter_map(|id| field.b.iter().find(|b| b.id == id));
            pairs.extend(chosen.filter(|b| a.key.agrees_with(b.key)).map(|&b| [a, b]));
        }
    }

    fn pair_peers<'a>(&self, field: &Field<'a>, pairs: &mut Vec<Pair<'a>>, conclusions: &mut Vec<Conclusion>) {
        let (shut_out, peers): (Vec<Entrant<'a>>, Vec<_>) =
            field.a.iter().partition(|one| self.is_shut_out(one, field));
        for &one in &shut_out {
            pairs.extend(
                strangers(one, field).map(|&other| if one.id < other.id { [one, other] } else { [other, one] }),
            );
        }
        if peers.iter().flat_map(|peer| peer.connectors).sorted_unstable().tuple_windows().any(|(a, b)| a == b) {
            // What is left once some are linked by hand is never paired by elimination.
            let is_peer = |id: EntityId| peers.binary_search_by_key(&id, |peer| peer.id).is_ok();
            let open = peers.iter().filter(|one| !self.blocklist.chosen_for(one.id).any(is_peer)).collect_vec();
            if open.len() == peers.len() || !open.iter().map(|one| one.connectors).all_equal() {
                conclusions.extend(self.setbacks(Cause::Ambiguous, open, field.key));
            }
            return;
        }
        if peers.len() > MAX_CLASS_SIZE {
            conclusions.extend(self.setbacks(Cause::ClassTooLarge, &peers, field.key));
        }
        // Joining every pair in order of id would fill one class after another, so the other pairs need not be made.
        pairs.extend(peers.chunks(MAX_CLASS_SIZE).flat_map(|class| class.iter().copied().array_combinations::<2>()));
    }

    /// Blocking a duplicate from everyone it could be paired with is how an operator settles an ambiguous key.
    fn is_shut_out(&self, one: &Entrant<'_>, field: &Field<'_>) -> bool {
        self.blocklist.blocked_from(one.id).next().is_some()
            && strangers(*one, field).all(|other| self.blocklist.blocks(one.id, other.id))
    }

    fn first_match_wins(&self, pairs: &[Pair<'_>], conclusions: &mut Vec<Conclusion>) {
        let mut paired = BTreeSet::new();
        for &pair in pairs {
            if ids(pair).iter().all(|id| !paired.contains(id)) {
                paired.extend(ids(pair));
                conclusions.push(self.link(pair));
            } else {
                let setback = self.setback(Cause::LostCollision, ids(pair), &pair[0].key.value);
                conclusions.extend((!self.is_chosen(pair)).then_some(setback));
                conclusions.extend(self.loser_bridges(pair));
            }
        }
    }

    /// A collision must never hide access, so each step that is more than an inference stays.
    fn loser_bridges(&self, pair: Pair<'_>) -> impl Iterator<Item = Conclusion> {
        let Match { id, key, edge_type, forward, backward, .. } = self.matched(pair);
        let [first, second] = id.ends;
        let steps = [([first, second], forward)].into_iter().chain(backward.map(|step| ([second, first], step)));
        steps.filter(|(_, step)| step.assurance != Assurance::Inferred).map(move |(ends, step)| {
            let edge_type = edge_type.clone().unwrap_or(EdgeType::AUTHENTICATES_TO);
            Conclusion::Match(Match::bridge(id.origin, ends, Arc::clone(&key), edge_type, step))
        })
    }

    /// `rivals` are all the pairs of one A.
    fn only_match(&self, rivals: &[Pair<'_>]) -> Conclusion {
        let [a, _] = rivals[0];
        let chosen = rivals.iter().find(|&&pair| self.is_chosen(pair));
        if let Some(only) = chosen.or(rivals.iter().exactly_one().ok()) {
            return self.link(*only);
        }
        let named = rivals.iter().take(CANDIDATES_NAMED).map(|[_, b]| b.id);
        self.setback(Cause::Ambiguous, named.chain([a.id]), &a.key.value)
    }

    fn is_chosen(&self, [a, b]: Pair<'_>) -> bool {
        self.blocklist.chosen_for(a.id).contains(&b.id)
    }

    fn link(&self, pair: Pair<'_>) -> Conclusion {
        Conclusion::Match(self.matched(pair))
    }

    fn matched(&self, [a, b]: Pair<'_>) -> Match {
        let key = Arc::clone(&a.key.value);
        let step = |hop: Hop| Step::from(hop).resting_on(a.key.doubt.as_deref().or(b.key.doubt.as_deref()));
        let unless = |direction, hop| step(if a.key.direction == Some(direction) { WRONG_WAY } else { hop });
        match &self.rule.effect {
            Effect::SameEntity { a_to_b, b_to_a } => {
                let steps = [unless(Direction::Inbound, *a_to_b), unless(Direction::Outbound, *b_to_a)];
                Match::same_entity(self.origin, [a.id, b.id], key, steps)
            }
            Effect::BridgeFromA(edge, hop) => {
                Match::bridge(self.origin, [a.id, b.id], key, (*edge).clone(), step(*hop))
            }
            Effect::BridgeFromB(edge, hop) => {
                Match::bridge(self.origin, [b.id, a.id], key, (*edge).clone(), step(*hop))
            }
        }
    }

    fn setbacks<'a>(
        &self,
        cause: Cause,
        entrants: impl IntoIterator<Item = &'a Entrant<'a>>,
        key: &Arc<str>,
    ) -> Vec<Conclusion> {
        let ids: Vec<_> = entrants.into_iter().map(|entrant| entrant.id).sorted().dedup().collect();
        ids.chunks(MAX_CLASS_SIZE).map(|part| self.setback(cause, part.iter().copied(), key)).collect()
    }

    fn setback(&self, cause: Cause, ids: impl IntoIterator<Item = EntityId>, key: &Arc<str>) -> Conclusion {
        Conclusion::Setback { origin: self.origin, cause, entity_ids: ids.into_iter().collect(), key: Arc::clone(key) }
    }
}

fn ids(pair: Pair<'_>) -> [EntityId; 2] {
    pair.map(|entrant| entrant.id)
}

/// The peers that share no connector with `one`.
fn strangers<'f, 'a>(one: Entrant<'_>, field: &'f Field<'a>) -> impl Iterator<Item = &'f Entrant<'a>> {
    field
        .a
        .iter()
        .filter(move |other| other.id != one.id && !other.connectors.iter().any(|c| one.connectors.contains(c)))
}
