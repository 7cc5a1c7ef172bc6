//! Deny assignments: whom each is about, where it holds, and what it leaves of a grant.

use itertools::Itertools;
use selvage_authority::{ActionList, Address, Holder, Known, Limit, Relation, Share, Surroundings};
use selvage_wildcards::has_wildcard;

use crate::facts::{Denial, Named, Subtype, blocks, facts, subtype};
use crate::{patterns, planes, scopes};

pub(crate) const LAYER: &str = "deny_assignment";
const ALL: &str = "azure:deny#all";
const ABOVE_SUBSCRIPTIONS: &str = "azure:deny#top";

/// A deny assignment that may be about one holder at one place.
pub(crate) struct Bearing<'a> {
    pub(crate) known: Known<'a>,
    pub(crate) denial: &'a Denial,
    /// What its holding there rests on.
    doubts: Vec<String>,
    /// It holds only for a part of the place.
    pub(crate) is_partial: bool,
}

/// From the least to the most.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Match {
    No,
    Perhaps,
    Yes,
}

pub(crate) fn keys(denial: &Denial) -> Vec<String> {
    let own = scopes::subscription(&denial.scope).map_or_else(|| ABOVE_SUBSCRIPTIONS.to_owned(), of_subscription);
    if denial.audit { Vec::new() } else { vec![own, ALL.to_owned()] }
}

fn of_subscription(id: &str) -> String {
    format!("azure:deny#in {id}")
}

pub(crate) fn bearing_on<'a>(
    holder: &Holder<'_>,
    place: &Address,
    action: Option<&str>,
    around: &'a dyn Surroundings,
) -> Vec<Bearing<'a>> {
    let bearing = |known: Known<'a>| {
        let denial = facts(known.reading)?.denial.as_ref()?;
        let doubts = Vec::from_iter(about_holder(holder, denial)?);
        let realm = known.reading.properties.text("tenant_id");
        let scope = Address { system: place.system, text: denial.scope.clone(), realm };
        let action = action.filter(|action| !has_wildcard(action));
        Bearing { known, denial, doubts, is_partial: false }.placed(&scope, place, action, around)
    };
    near(&place.text, around).into_iter().filter_map(bearing).collect()
}

/// The scopes of those that may be about the holder in a part of the place.
pub(crate) fn scopes_inside<'a>(holder: &Holder<'_>, place: &str, around: &'a dyn Surroundings) -> Vec<&'a str> {
    let is_above_subscriptions = scopes::subscription(place).is_none();
    let is_inside = |scope: &&str| {
        *scope != place && (is_above_subscriptions || scopes::enclosing(scope).any(|outer| outer == place))
    };
    let denials = near(place, around).into_iter().filter_map(|known| facts(known.reading)?.denial.as_ref());
    denials
        .filter(|denial| about_holder(holder, denial).is_some())
        .map(|it| it.scope.as_str())
        .filter(is_inside)
        .collect()
}

fn near<'a>(place: &str, around: &'a dyn Surroundings) -> Vec<Known<'a>> {
    match scopes::subscription(place) {
        Some(id) => [around.under(&of_subscription(id)), around.under(ABOVE_SUBSCRIPTIONS)].concat(),
        None => around.under(ALL),
    }
}

/// `None` if it is not about the holder, and otherwise what that rests on.
fn about_holder(holder: &Holder<'_>, denial: &Denial) -> Option<Option<String>> {
    let among = |list: &[Named]| list.iter().map(|named| is(holder, named)).max().unwrap_or(Match::No);
    let name = &denial.name;
    let named = match () {
        () if denial.everyone => Match::Yes,
        // Whoever gives roles can give them to a principal that is not named.
        () if holder.is_controlled() => Match::No,
        () => among(&denial.principals),
    };
    match (named, among(&denial.excluded)) {
        (Match::No, _) | (_, Match::Yes) => None,
        (Match::Yes, Match::No) => Some(None),
        (Match::Yes, _) => Some(Some(format!("the caller being among those whom deny assignment `{name}` excludes"))),
        (Match::Perhaps, _) => {
            Some(Some(format!("the caller not being among those whom deny assignment `{name}` names")))
        }
    }
}

/// Whether the holder is the principal, or in it. A group stands for its users, whose other groups cannot be seen here.
fn is(holder: &Holder<'_>, named: &Named) -> Match {
    let has_id = |reading| facts(reading).is_some_and(|facts| facts.object_id.as_ref() == Some(&named.id));
    let group = holder.roles.iter().find(|role| has_id(role.reading));
    let (own, may_be_group) = (subtype(holder.reading), matches!(named.subtype, Subtype::Group | Subtype::Other));
    let may_be = match own {
        _ if holder.reading.is_some_and(has_id) => return Match::Yes,
        _ if group.is_some_and(|group| !holder.doubtful_roles.contains(&group.id)) => return Match::Yes,
        _ if group.is_some() || holder.reading.is_none() => true,
        _ if own.is_service_principal() => may_be_group && holder.has_unclaimed_roles,
        Subtype::User | Subtype::AgentUser => may_be_group,
        Subtype::Group => !named.subtype.is_service_principal(),
        _ => true,
    };
    if may_be { Match::Perhaps } else { Match::No }
}

impl Bearing<'_> {
    fn placed(
        mut self,
        scope: &Address,
        place: &Address,
        action: Option<&str>,
        around: &dyn Surroundings,
    ) -> Option<Self> {
        let name = &self.denial.name;
        match (scope.text == place.text, self.denial.this_scope_only, action) {
            (true, false, _) => {}
            (true, true, None) => self.is_partial = true,
            (true, true, Some(action)) if scopes::is_own_action(&place.text, action) => {}
            (true, true, Some(action)) if planes::of_action(action, around) == planes::Plane::Control => return None,
            (true, true, Some(_)) => {
                self.doubts.push(format!("the data lying below the scope of deny assignment `{name}`"))
            }
            _ if scopes::relate(place, &scope.text, around) == Relation::Around => self.is_partial = true,
            (false, true, _) => return None,
            (false, false, _) => match scopes::relate(scope, &place.text, around) {
                Relation::Around => {}
                Relation::Perhaps(_) => {
                    self.doubts.push(format!("it lying outside the scope of deny assignment `{name}`"))
                }
                _ => return None,
            },
        }
        Some(self)
    }

    /// What is left of a share. Each thing that is taken from it is added to `taken`, with whether that is sure.
    pub(crate) fn cut(&self, share: Share, taken: &mut Vec<(Limit, bool)>) -> Vec<Share> {
        let halves =
            blocks(self.known.reading).iter().flat_map(|block| planes::halves(block).iter().map(move |it| (block, it)));
        let halves = halves.filter(|(_, half)| half.is_on_data == share.is_on_data).collect_vec();
        halves.into_iter().fold(vec![share], |shares, (block, half)| {
            let condition = block.condition.as_ref().map(|it| format!("{it} not holding"));
            let doubt = Some(self.doubts.iter().chain(&condition).join(", or on ")).filter(|it| !it.is_empty());
            let doubt = doubt.map(|doubt| format!("depends on {doubt}"));
            shares.into_iter().flat_map(|share| self.cut_by(share, &half.list, doubt.as_deref(), taken)).collect()
        })
    }

    fn cut_by(
        &self,
        share: Share,
        denied: &ActionList,
        doubt: Option<&str>,
        taken: &mut Vec<(Limit, bool)>,
    ) -> Vec<Share> {
        let hit = patterns::without(&patterns::within(&share.list, &denied.actions), &denied.not_actions);
        if hit.actions.is_empty() {
            return vec![share];
        }
        let mut limit = Limit::new(LAYER, self.known.id, None);
        if self.is_partial {
            (limit.parts, limit.actions) = (vec![self.denial.scope.clone()], hit.actions.to_vec());
            taken.push((limit, doubt.is_none()));
            return vec![share];
        }
        taken.push((limit, doubt.is_none()));
        let spared =
            [patterns::without(&share.list, &denied.actions), patterns::within(&share.list, &denied.not_actions)];
        let left = spared.into_iter().map(|list| (list, None)).chain(doubt.map(|doubt| (hit, Some(doubt))));
        let left = left.filter(|(list, _)| !list.actions.is_empty());
        left.map(|(list, doubt)| Share { list, ..share.clone() }.resting_on(doubt)).collect()
    }
}
