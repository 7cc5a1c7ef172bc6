//! Where an account stands in its organisation, and the control policies that follow from that.

use selvage_authority::Surroundings;
use selvage_aws_policy::Effect;
use selvage_domain::EntityId;

use crate::conditions::Value;
use crate::facts::{Facts, Kind};
use crate::filed::under;
use crate::keys::in_organizations;
use crate::layer::{Layer, Placed, STALE};

/// A root, five units and an account. It also ends a loop in bad input.
const MAX_DEPTH: usize = 7;
const UNPLACED: &str = "its policy being attached above the account, which has not been read";

#[derive(Debug, Default)]
pub(crate) struct Standing<'a> {
    pub(crate) organization: Option<&'a str>,
    /// The organisations that it is known not to be in.
    outside: Vec<&'a str>,
    /// As `aws:PrincipalOrgPaths` has it, when all of it is known.
    path: Option<String>,
    pub(crate) is_management: bool,
    pub(crate) scps: Controls<'a>,
    pub(crate) rcps: Controls<'a>,
}

#[derive(Debug, Default)]
pub(crate) struct Controls<'a> {
    pub(crate) statements: Vec<Placed<'a>>,
    /// Each must allow a request.
    pub(crate) gates: Vec<Gate<'a>>,
    /// Some policy that may apply has not been read.
    pub(crate) has_unread: bool,
    /// All the organisation's policies of this type are known.
    pub(crate) is_listed: bool,
}

/// A root, unit or account whose policies do not allow everything as far as we know.
#[derive(Debug)]
pub(crate) struct Gate<'a> {
    pub(crate) node: &'a str,
    /// One of its policies.
    pub(crate) by: EntityId,
    /// Set when a request that none of them allows may get through all the same.
    pub(crate) doubt: Option<&'static str>,
}

impl<'a> Standing<'a> {
    pub(crate) fn of(account: &str, around: &'a dyn Surroundings) -> Self {
        let node = |id: &str| under(around, &in_organizations(id)).next().map(|(_, facts)| facts);
        let organizations: Vec<_> = under(around, &in_organizations("organizations")).map(|(_, it)| it).collect();
        let managed = organizations.iter().find(|it| it.text("management_account_id") == Some(account));
        let organization = node(account).or(managed.copied()).and_then(|facts| facts.text("organization_id"));
        let mut above = Vec::new();
        while let Some(parent) = node(above.last().copied().unwrap_or(account)).and_then(|it| it.text("parent_id"))
            && above.len() < MAX_DEPTH
        {
            above.push(parent);
        }
        let is_whole = above.last().is_some_and(|top| top.starts_with("r-"));
        let path = above.iter().rev().fold(String::new(), |path, id| path + "/" + id);
        let listed = organizations.iter().filter(|it| it.flag("accounts_listed") == Some(true));
        let mut standing = Self {
            organization,
            outside: listed.filter_map(|it| it.text("organization_id")).filter(|_| organization.is_none()).collect(),
            path: organization.filter(|_| is_whole).map(|id| format!("{id}{path}/")),
            is_management: managed.is_some(),
            ..Self::default()
        };
        if !standing.is_management {
            let own = organization.and_then(node);
            let place = Place { account, above: &above, is_whole, standing: &standing, organization: own };
            (standing.scps, standing.rcps) = (place.controls(Kind::Scp, around), place.controls(Kind::Rcp, around));
        }
        standing
    }

    pub(crate) fn id(&self) -> Value<'_> {
        self.organization.map_or_else(|| self.unplaced(), Value::one)
    }

    pub(crate) fn path(&self) -> Value<'_> {
        self.path.as_deref().map_or_else(|| self.unplaced(), Value::one)
    }

    /// Whether anything is known of its place.
    pub(crate) fn is_known(&self) -> bool {
        self.organization.is_some()
    }

    pub(crate) fn is_outside(&self) -> bool {
        !self.outside.is_empty()
    }

    fn unplaced(&self) -> Value<'_> {
        if self.outside.is_empty() { Value::Unknown } else { Value::Outside(&self.outside) }
    }
}

struct Place<'s, 'a> {
    account: &'s str,
    above: &'s [&'a str],
    is_whole: bool,
    standing: &'s Standing<'a>,
    organization: Option<&'a Facts>,
}

impl<'a> Place<'_, 'a> {
    fn controls(&self, kind: Kind, around: &'a dyn Surroundings) -> Controls<'a> {
        let (layer, name) = match kind {
            Kind::Scp => (Layer::Scp, "SERVICE_CONTROL_POLICY"),
            _ => (Layer::Rcp, "RESOURCE_CONTROL_POLICY"),
        };
        let listed = self.organization.and_then(|facts| facts.list("policies_listed"));
        let mut controls = Controls { is_listed: listed.is_some_and(|it| it.contains(&name)), ..Controls::default() };
        let mut may_lack_an_allow = !controls.is_listed;
        for (known, facts) in under(around, &in_organizations("policies")).filter(|(_, facts)| facts.kind == kind) {
            let Some(nodes) = self.attachments(facts) else { continue };
            controls.has_unread |= !facts.policy.is_read();
            may_lack_an_allow |=
                !facts.policy.is_read() || (nodes.is_empty() && facts.policy.allows().next().is_some());
            for rule in facts.policy.rules() {
                let placed = Placed::new(layer, known.id, rule, known.stale);
                match rule.effect() {
                    Effect::Deny if nodes.is_empty() => {
                        controls.statements.push(Placed { doubt: Some(UNPLACED), ..placed })
                    }
                    Effect::Deny => controls.statements.push(Placed { node: nodes.first().copied(), ..placed }),
                    // AWS keeps its own RCP that allows everything on every root, unit and account.
                    Effect::Allow if kind == Kind::Rcp => {}
                    Effect::Allow => {
                        controls
                            .statements
                            .extend(nodes.iter().map(|&node| Placed { node: Some(node), ..placed.clone() }));
                    }
                }
            }
            for &node in nodes.iter().filter(|_| kind == Kind::Scp) {
                let doubt = known.stale.then_some(STALE);
                match controls.gates.iter_mut().find(|gate| gate.node == node) {
                    Some(gate) => gate.doubt = gate.doubt.or(doubt),
                    None => controls.gates.push(Gate { node, by: known.id, doubt }),
                }
            }
        }
        if may_lack_an_allow {
            // Where only Denies are known, AWS's default policy that allows everything is likely the one not read.
            let allows =
                |node| controls.statements.iter().any(|it| it.node == node && it.rule.effect() == Effect::Allow);
            controls.gates.retain(|gate| allows(Some(gate.node)));
            controls.gates.iter_mut().for_each(|gate| gate.doubt = Some("a policy that has not been read"));
        }
        controls
    }

    /// The nodes at which a policy is surely above the account. Empty if it may be, and `None` if it is not.
    fn attachments(&self, policy: &'a Facts) -> Option<Vec<&'a str>> {
        let theirs = policy.text("organization_id");
        let is_ours = self.standing.organization.zip(theirs).map(|(ours, theirs)| ours == theirs);
        if is_ours == Some(false) || theirs.is_some_and(|id| self.standing.outside.contains(&id)) {
            return None;
        }
        let Some(targets) = policy.list("targets") else { return Some(Vec::new()) };
        let is_above = |id: &&str| {
            *id == self.account || self.above.contains(id) || (id.starts_with("r-") && is_ours == Some(true))
        };
        let may_be_above = !self.is_whole && targets.iter().any(|id| id.starts_with("ou-") || id.starts_with("r-"));
        Some(targets.into_iter().filter(is_above).collect()).filter(|sure: &Vec<_>| may_be_above || !sure.is_empty())
    }
}
