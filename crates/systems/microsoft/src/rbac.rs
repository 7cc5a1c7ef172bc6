//! What one role assignment or access policy gives on an Azure scope.

use selvage_authority::{ActionList, Address, Limit, Plain, Question, Share};
use selvage_wildcards::has_wildcard;

use crate::planes::{self, Half, Plane};
use crate::{denials, levels, patterns, scopes, vaults};

/// A question, with the plane of its action if it is about exactly one.
pub(crate) struct Request<'q> {
    pub(crate) question: &'q Question<'q>,
    pub(crate) plane: Option<Plane>,
}

#[derive(Default)]
pub(crate) struct Ruling {
    /// Before any deny assignment.
    pub(crate) allowed: Vec<Share>,
    pub(crate) left: Vec<Share>,
    /// What deny assignments take, each with whether that is sure.
    pub(crate) taken: Vec<(Limit, bool)>,
    /// Why a vault ignores the offer.
    pub(crate) ignored: Option<&'static str>,
}

/// `offered` is the offer as it is written, on the scope `granted`.
pub(crate) fn rule(plain: &Plain<'_>, offered: &Share, granted: &Address, request: &Request<'_>) -> Ruling {
    let (permit, question) = (plain.holder.offers[offered.offer].permit, request.question);
    let place = question.address.filter(|_| offered.part.is_none()).unwrap_or(granted);
    // Whoever controls a vault gets in by either model, and neither a key nor a new policy asks a deny assignment.
    let is_control =
        plain.holder.is_controlled() && vaults::enclosing(&granted.text).is_none_or(|it| it == granted.text);
    let is_beside_roles = vaults::is_access_policy(permit) || (is_control && permit.actions.is_empty());
    let mut ruling = Ruling::default();
    for half in planes::halves(permit) {
        let list = asked_for(half, &place.text, request);
        let is_vault_s = half.is_on_data && !list.actions.is_empty() && !is_control;
        match is_vault_s.then(|| vaults::refusal(permit, &place.text, plain.around)).flatten() {
            Some(reason) => ruling.ignored = Some(reason),
            None if list.actions.is_empty() => {}
            None => ruling
                .allowed
                .push(Share { list, is_on_data: half.is_on_data, ..offered.clone() }.resting_on(half.doubt)),
        }
    }
    ruling.left.clone_from(&ruling.allowed);
    // A vault with access policies does not ask Azure's roles, and so not their deny assignments either.
    if !ruling.allowed.is_empty() && !is_beside_roles {
        for denial in denials::bearing_on(&plain.holder, place, question.action, plain.around) {
            let left = std::mem::take(&mut ruling.left);
            ruling.left = left.into_iter().flat_map(|share| denial.cut(share, &mut ruling.taken)).collect();
        }
    }
    for shares in [&mut ruling.allowed, &mut ruling.left] {
        doubt_plane(shares, offered, request);
    }
    let limits: Vec<_> = ruling.taken.iter().map(|(limit, _)| limit.clone()).collect();
    ruling.left.retain_mut(|share| {
        share.limits.clone_from(&limits);
        set_levels(share, &place.text, question)
    });
    ruling
}

fn asked_for(half: &Half, place: &str, request: &Request<'_>) -> ActionList {
    let other = if half.is_on_data { Plane::Control } else { Plane::Data };
    let fitting = scopes::fitting_actions(place);
    let list = match (request.question.action, request.plane) {
        // A role that names an action in one of its lists shows which plane it is on.
        (Some(action), Some(plane)) if plane == other && !names(&half.list, action) => ActionList::default(),
        (Some(action), _) => {
            let list = patterns::within(&half.list, &[action.to_owned()]);
            patterns::only(&list, |it| !has_wildcard(it) || planes::of_pattern(it) != other)
        }
        (None, _) if request.question.address.is_some() && !fitting.is_empty() => {
            fit(&half.list, &fitting, half.is_on_data)
        }
        (None, _) => half.list.clone(),
    };
    patterns::only(&list, |it| scopes::provider(place).is_none_or(|provider| !planes::is_foreign(it, provider)))
}

/// The part of a list that makes sense on a resource. A bare word such as `read` names no service.
fn fit(list: &ActionList, fitting: &[String], is_on_data: bool) -> ActionList {
    let fitted = patterns::within(list, fitting);
    let own = fitted.actions.iter().filter(|it| !(is_on_data && *it == scopes::ASSIGN_ROLE));
    let bare = list.actions.iter().filter(|action| !action.contains([':', '/', '*']));
    patterns::tidy(own.chain(bare).cloned(), &list.not_actions)
}

fn names(list: &ActionList, action: &str) -> bool {
    list.actions.iter().any(|named| named.eq_ignore_ascii_case(action))
}

/// An action that may be on either plane is sure only if it is allowed on both.
fn doubt_plane(shares: &mut Vec<Share>, offered: &Share, request: &Request<'_>) {
    let has = |is_on_data| shares.iter().any(|it| it.is_on_data == is_on_data && it.doubt == offered.doubt);
    if request.plane != Some(Plane::Unknown) || (has(true) && has(false)) {
        return;
    }
    let doubt = |share: &Share| match share.is_on_data {
        true => "depends on this being a data action, which is not known",
        false => "depends on this not being a data action, which is not known",
    };
    *shares = shares.iter().map(|share| share.clone().resting_on(Some(doubt(share)))).collect();
}

/// Whether anything is left at the level that is asked for.
fn set_levels(share: &mut Share, place: &str, question: &Question<'_>) -> bool {
    let (table, fitting) =
        (if share.is_on_data { levels::DATA } else { levels::CONTROL }, scopes::fitting_actions(place));
    let is_on_data = share.is_on_data;
    let levels_of = |list: &ActionList| {
        let fitted =
            Some(fit(list, &fitting, is_on_data)).filter(|fitted| !fitting.is_empty() && !fitted.actions.is_empty());
        levels::of_list(table, fitted.as_ref().unwrap_or(list))
    };
    if let Some(level) = question.level {
        let alone = |action: &str| ActionList::new([action.to_owned()], share.list.not_actions.clone());
        share.list = patterns::only(&share.list, |action| levels_of(&alone(action)).reaches(level));
    }
    share.levels = levels_of(&share.list);
    !share.list.actions.is_empty()
}
