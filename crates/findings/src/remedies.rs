//! What to change, in plain words. It names only what the customer can change.

use itertools::Itertools;
use selvage_authority::Party;
use selvage_domain::EntityId;

use crate::wording::{capitalised, counted, more};
use crate::{Detail, Edit, EditKind, Labels, Observation, Risk};

/// How many kinds of edit one fix spells out.
const MOST_WORDED: usize = 3;

impl Labels<'_> {
    /// With the entity that it asks to change.
    pub(crate) fn remediation(self, observation: &Observation) -> (String, EntityId) {
        let name = &|id| self.exact(id);
        if let Some(upkeep) = self.upkeep(&[observation], name) {
            return (upkeep, observation.entity_id);
        }
        let Some(cause) = observation.cause.as_deref().filter(|_| observation.witness.is_some()) else {
            let by_witness = self.by_witness(observation);
            return by_witness.unwrap_or_else(|| (self.without_edits(observation, name), observation.entity_id));
        };
        let mut text = self.fix(observation, &[observation], &cause.edits, name);
        text.extend(self.alternatives(observation, &cause.edits));
        (text, cause.edits.first().map_or(observation.entity_id, Edit::object_id))
    }

    pub fn risk_fix(self, risk: &Risk<'_>) -> String {
        let all = risk.findings.iter().map(|(_, observation)| *observation).collect_vec();
        if let Some(upkeep) = self.upkeep(&all, &|id| self.placed(id)) {
            return upkeep;
        }
        match risk.lead() {
            lead if lead.cause.is_some() && lead.witness.is_some() => {
                self.fix(lead, &all, &risk.edits(), &|id| self.placed(id))
            }
            lead => self.without_edits(lead, &|id| self.placed(id)),
        }
    }

    /// For what is put right by other means than taking access away. The lead comes first.
    fn upkeep(self, all: &[&Observation], name: &dyn Fn(EntityId) -> String) -> Option<String> {
        let (lead, others) = (all.first()?, all.iter().map(|it| it.entity_id).unique().count() as u64 - 1);
        let (itself, others) = (name(lead.entity_id), more(others, "other", "others"));
        Some(match &*lead.detail {
            Detail::Orphaned { .. } => format!("Give {itself} an active owner, or remove it."),
            Detail::SharedIdentity { identity_ids, .. } => {
                let shared = identity_ids.iter().map(|&id| name(id)).join(" and ");
                format!("In place of {shared}, give {itself}{others} an identity that nothing else uses.")
            }
            Detail::Leaver { .. } => {
                let account = |it: &&Observation| format!("{} in {}", name(it.entity_id), self.0(it.entity_id).system);
                format!("Disable or remove {}.", all.iter().unique_by(|it| it.entity_id).map(account).join(", and "))
            }
            _ => return None,
        })
    }

    /// A finding that an earlier release stored has a way and no edits.
    fn by_witness(self, observation: &Observation) -> Option<(String, EntityId)> {
        let witness = observation.witness.as_ref().filter(|_| !observation.is_neglect())?;
        let holder = witness.holder_id()?;
        let [roles @ .., permission, destination] = &witness.chain[..] else {
            let edits = [Edit::new(EditKind::Remove, holder, holder)];
            return Some((self.fix(observation, &[observation], &edits, &|id| self.exact(id)), holder));
        };
        let detach = format!("{} from {}", self.name(*roles.first().unwrap_or(permission)), self.exact(holder));
        let (text, object_id) = match &*observation.detail {
            Detail::Sensitive { resource, resource_id, .. } => {
                let (statement, named) = (self.exact(*permission), self.name(*destination));
                let edit = match resource_id {
                    Some(id) if id == destination => format!("Remove {named} from {statement}"),
                    _ => format!("Change {statement}, which applies to {named}, so that it leaves out {resource}"),
                };
                (format!("{edit}, or detach {detach}."), *permission)
            }
            _ => (format!("Detach {detach}, and grant only what it needs."), holder),
        };
        Some((text + &self.stopping(&witness.route).unwrap_or_default(), object_id))
    }

    fn stopping(self, route: &[EntityId]) -> Option<String> {
        let [caller, holder] = route.last_chunk()?.map(|id| self.name(id));
        Some(format!(" If others need that, stop {caller} from acting through {holder}."))
    }

    /// For a trust, and for a risk whose findings have no edits.
    fn without_edits(self, observation: &Observation, name: &dyn Fn(EntityId) -> String) -> String {
        let itself = name(observation.entity_id);
        match &*observation.detail {
            Detail::Trust { party, .. } => format!("In the trust policy of {itself}, {}.", party.remedy()),
            _ => format!("Remove {itself}, or take away its access."),
        }
    }

    fn fix(
        self,
        lead: &Observation,
        all: &[&Observation],
        edits: &[Edit],
        name: &dyn Fn(EntityId) -> String,
    ) -> String {
        if let Detail::Egress { host } | Detail::WayOut { host, .. } = lead.detail.first() {
            let connections = edits.iter().take(MOST_WORDED).map(|edit| name(edit.to_id)).join(", ");
            let others = more(edits.len().saturating_sub(MOST_WORDED) as u64, "more", "more");
            return format!(
                "Remove the connection {connections}{others}, or add {host} to `own_domains` if it is yours."
            );
        }
        let trusted = |observation: &'_ Observation| match &*observation.detail {
            Detail::Trust { party, .. } => Some(party.clone()),
            _ => observation.party.clone(),
        };
        let party = all.iter().find_map(|observation| trusted(observation));
        // Edits that differ in only one of their entities make one phrase.
        let subject = |edit: &Edit| match edit.kind {
            EditKind::Narrow | EditKind::Unassign | EditKind::Stop => (edit.kind, edit.from_id),
            _ => (edit.kind, edit.to_id),
        };
        let alike = edits.iter().into_group_map_by(|edit| subject(edit));
        let kinds = edits.iter().map(subject).unique().collect_vec();
        let phrases = kinds.iter().take(MOST_WORDED).map(|kind| self.phrase(lead, party.as_ref(), &alike[kind], name));
        let left = kinds.len().saturating_sub(MOST_WORDED) as u64;
        let left = (left > 0).then(|| format!("make {} like these", counted(left, "more change", "more changes")));
        let mut text = capitalised(&phrases.chain(left).join("; and ")) + ".";
        let by_right = edits.first().is_some_and(|edit| !matches!(edit.kind, EditKind::Distrust | EditKind::Restrict));
        if let Some(escalation) = lead.escalations().first()
            && let [right, others @ ..] = &escalation.rights[..]
        {
            let beside = if others.is_empty() { String::new() } else { format!(" beside {}", others.join(" and ")) };
            let (start, who) = (if by_right { "The point is to" } else { "Or" }, self.name(escalation.from_id));
            text += &format!(" {start} stop {who} from having {right}{beside}.");
        }
        if let Some(provisioner) = lead.cause.as_ref().and_then(|cause| cause.provisioner.as_ref()) {
            text += &format!(" The role comes from a permission set, so make the change in {provisioner}.");
        }
        text
    }

    /// `edits` are of one kind, and share an entity.
    fn phrase(
        self,
        lead: &Observation,
        party: Option<&Party>,
        edits: &[&Edit],
        name: &dyn Fn(EntityId) -> String,
    ) -> String {
        let (Edit { kind, from_id, to_id, owner_id }, others) =
            (*edits[0], more(edits.len() as u64 - 1, "other", "others"));
        let (from, to) = (self.name(from_id), self.name(to_id));
        let statement = |id| name(id) + &owner_id.map(|id| format!(" of {}", self.placed(id))).unwrap_or_default();
        let caller = self.0(from_id).party;
        let party = caller.as_ref().or(party.filter(|_| kind == EditKind::Restrict));
        match (kind, lead.detail.reached()) {
            (
                EditKind::Narrow,
                Detail::Sensitive { resource, resource_id, .. } | Detail::Resource { resource, resource_id },
            ) if *resource_id != Some(to_id) && !to.starts_with(resource.as_str()) => {
                let resource = resource_id.map_or_else(|| resource.clone(), |id| self.name(id));
                format!(
                    "change {}, which applies to {to}{others}, so that it leaves out {resource}",
                    statement(from_id)
                )
            }
            (EditKind::Narrow, _) => format!("remove {to}{others} from {}", statement(from_id)),
            (EditKind::Revoke, _) => format!("remove {}, or narrow it to what is needed", statement(to_id)),
            (EditKind::Detach, _) => {
                format!("detach {to} from {}{others}, and grant only what is needed", name(from_id))
            }
            (EditKind::Unassign, _) => format!("replace the assignment of {from} to {to}{others} with a narrower one"),
            (EditKind::Distrust | EditKind::Restrict, _) => match party {
                Some(party) => format!("in the trust policy of {}, {}", name(to_id), party.remedy()),
                None => format!("narrow the trust of {} so that it leaves out {}{others}", name(to_id), name(from_id)),
            },
            (EditKind::Stop, _) => format!("stop {} from using {to}{others}", name(from_id)),
            (EditKind::Exclude, _) => format!("change the {to} so that it no longer admits {from}"),
            (EditKind::Remove, _) => format!("remove {}, or take away its access", name(to_id)),
        }
    }

    /// A way can be cut at its grant or at a trust. These are the one that the edits are not.
    fn alternatives(self, observation: &Observation, edits: &[Edit]) -> Option<String> {
        let witness = observation.witness.as_ref().filter(|witness| witness.escalations.is_empty())?;
        let holder = witness.holder_id()?;
        match (edits.first()?.kind, &witness.route[..], &witness.chain[..]) {
            (EditKind::Remove | EditKind::Unassign, ..) => None,
            (EditKind::Distrust | EditKind::Restrict | EditKind::Stop, _, [role, _, _, ..]) => Some(format!(
                " Or, if nobody needs that access, detach {} from {}.",
                self.name(*role),
                self.exact(holder)
            )),
            (EditKind::Distrust | EditKind::Restrict | EditKind::Stop, ..) => None,
            (EditKind::Narrow, [_], [role, _, _, ..]) => Some(format!(" Or detach {} from it.", self.name(*role))),
            (_, route, _) => self.stopping(route),
        }
    }
}
