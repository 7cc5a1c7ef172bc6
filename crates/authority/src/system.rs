//! The one seam between Selvage and a vendor.

use std::any::Any;
use std::fmt;
use std::sync::OnceLock;

use selvage_domain::{EdgeType, EntityId, EntityType, Properties};
use url::Url;

use crate::about::About;
use crate::address::{InvalidAddress, Relation};
use crate::award::{Award, Passage, Via};
use crate::escalation::{Escalation, Targets, Technique};
use crate::explanation::Explanation;
use crate::level::{Level, Levels};
use crate::linking::Record;
use crate::permit::Permit;
use crate::profile::Profile;

pub trait System: Sync {
    fn about(&self) -> &'static About;

    /// `None` for an entity that the system has nothing to say about. Every write of an entity calls it, so leave what
    /// is slow to [`Reading::detail`].
    fn read(&'static self, record: &Record<'_>) -> Option<Reading>;

    fn evaluator<'a>(&'static self, holder: Holder<'a>, around: &'a dyn Surroundings) -> Box<dyn Evaluator<'a> + 'a>;

    /// `None` for text that is not in the system's form. `realm` says where it is, when the text does not.
    fn parse(&'static self, _text: &str, _realm: Option<&str>) -> Option<Result<Address, InvalidAddress>> {
        None
    }

    /// The addresses that a name as people say it may stand for, the likeliest first.
    fn spellings(&self, _name: &str) -> Vec<String> {
        Vec::new()
    }

    fn relate(&self, granted: &Address, asked: &Address, _around: &dyn Surroundings) -> Relation {
        if granted.text == asked.text { Relation::Inside } else { Relation::Apart }
    }

    /// The keys under which to look for who may have something on a resource.
    fn entrance(&self, _asked: &Address, _around: &dyn Surroundings) -> Entrance {
        Entrance::default()
    }

    /// The same for those who may have a step to an entity that no edge or link offers. It may be another system's.
    fn entrance_to(&self, _target: &Reading, _around: &dyn Surroundings) -> Entrance {
        Entrance::default()
    }

    fn techniques(&self) -> Vec<&'static Technique> {
        Vec::new()
    }

    /// Where to look for those who may escalate to an entity. Resources and scopes among the `callers` stand for
    /// whoever may take control of them.
    fn escalators(&self, _target: &Reading, _around: &dyn Surroundings) -> Vec<Entrance> {
        Vec::new()
    }

    /// What whoever takes control of a resource or scope may do to it. `None` for one that no escalation leads to. It is
    /// asked often, so it must be quick.
    fn control(&self, _resource: &Reading) -> Option<&'static Permit> {
        None
    }

    /// Whether its evaluator reads the permit's own conditions, and so has no use for those of its `GRANTS` edge.
    fn reads_conditions(&self, _permit: &Permit) -> bool {
        false
    }

    /// Whether a permit could give any of these actions, whatever limits it.
    fn may_give(&self, _permit: &Permit, _actions: &[String]) -> bool {
        true
    }

    /// The one thing to protect that an address is, or is a part of.
    fn whole(&self, address: &Address) -> String {
        address.text.clone()
    }

    /// Whether it is a pattern for many resources. Then its realm says where they are, and not only who names them.
    fn is_wide(&self, _address: &Address) -> bool {
        false
    }

    /// The service and the resource's own name in an address, for where there is little room.
    fn label<'t>(&self, _text: &'t str) -> Option<(&'t str, &'t str)> {
        None
    }

    /// The keys of the entities that an address may be a part of, and of its own.
    fn enclosing(&self, _address: &Address) -> Vec<String> {
        Vec::new()
    }

    /// Set when the address stands for a whole account, subscription or the like.
    fn scope(&self, _address: &Address) -> Option<Scope> {
        None
    }

    /// Patterns for the actions that make sense on a resource. Empty when any may.
    fn fitting(&self, _address: &Address) -> Vec<String> {
        Vec::new()
    }

    fn levels(&self, action: &str) -> Levels {
        Levels::by_verb(action)
    }

    /// The action by which a caller becomes the resource.
    fn entry_action(&self, _address: &Address) -> Option<&'static str> {
        None
    }

    /// Where a resource is taken to be, when nothing that was read says so for sure.
    fn assumed_realm(&self, _asked: &Address, _around: &dyn Surroundings) -> Option<String> {
        None
    }

    /// What an answer about a resource, or about one action on it, cannot take into account.
    fn gaps(&self, _asked: &Address, _action: Option<&str>, _around: &dyn Surroundings) -> Vec<String> {
        Vec::new()
    }

    fn profile(&self, _record: &Record<'_>, _profile: &mut Profile) {}

    /// `None` for another system's workload.
    fn controls(&'static self, _workload: &Record<'_>, _around: &dyn Surroundings) -> Option<Controls> {
        None
    }

    /// The [site](crate::site) of a URL whose host many of the vendor's customers share.
    fn shared_site(&self, _url: &Url) -> Option<String> {
        None
    }
}

/// One holder as one system sees it.
pub trait Evaluator<'a> {
    /// One award for each destination through which the holder has something that answers the question.
    fn awards(&self, question: &Question<'_>) -> Vec<Award>;

    /// Why `awards` says what it does about one action on one address.
    fn explain(&self, question: &Question<'_>) -> Explanation;

    /// What becomes of a step that an edge or a link offers. `None` leaves it as it is.
    fn judge(&self, _to: Known<'a>, _via: Via<'_>) -> Option<Passage> {
        None
    }

    /// The steps that the holder can take though no edge or link offers them.
    fn passages(&self) -> Vec<(EntityId, EdgeType, Passage)> {
        Vec::new()
    }

    /// The same where one step leads to each of a [crowd](crate::CROWD).
    fn crowds(&self) -> Vec<(Targets, EdgeType, Passage)> {
        Vec::new()
    }

    /// How the holder can gain rights by using those that it has. Of two that are as sure, the earlier is shown.
    fn escalations(&self) -> Vec<Escalation> {
        Vec::new()
    }

    /// The real resources that the holder may have something on.
    fn resources(&self) -> Vec<Known<'a>> {
        Vec::new()
    }

    /// What its answers cannot take into account.
    fn gaps(&self) -> Vec<String> {
        Vec::new()
    }
}

/// The default asks for all that the holder has, on each destination as it is written.
#[derive(Debug, Clone, Copy, Default)]
pub struct Question<'a> {
    /// The resource, in place of the patterns and scopes that cover it.
    pub address: Option<&'a Address>,
    /// It may hold wildcards.
    pub action: Option<&'a str>,
    /// Only actions at this level or above.
    pub level: Option<Level>,
    /// What the asker knows about the request, as keys and values.
    pub context: &'a [(String, String)],
    /// One award for all the destinations together.
    pub merged: bool,
    /// Leaves out the actions by which the holder acts as the resource, since routes tell of those.
    pub without_entry: bool,
}

/// A resource, a pattern or a scope, in one spelling.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Address {
    pub system: &'static dyn System,
    pub text: String,
    /// The account or tenant that it is in, or whose policy names it.
    pub realm: Option<String>,
}

/// The rights by which a workload is called or changed.
#[derive(Debug, Clone, Default)]
pub struct Controls {
    /// What they are rights on.
    pub address: Option<Address>,
    /// Any one action of a list is enough.
    pub calling: Vec<&'static str>,
    pub changing: Vec<&'static str>,
    /// Whole sentences about callers or editors that no scan shows.
    pub unseen: Vec<&'static str>,
}

/// What a system makes of one entity.
#[derive(Debug)]
pub struct Reading {
    pub system: &'static dyn System,
    pub entity_type: EntityType,
    pub address: Option<Address>,
    /// Its address is that of one thing, and no pattern.
    pub is_one: bool,
    /// It makes requests of its own, on which all of its policies bear.
    pub is_principal: bool,
    /// Its limits bear on what its groups give it, so it holds their grants itself.
    pub holds_for_groups: bool,
    /// It stands for callers outside the estate.
    pub is_outsider: bool,
    /// What [`Surroundings`] find it under. They may lie on three [shelves](shelf) at most.
    pub keys: Vec<String>,
    pub properties: Properties,
    detail: OnceLock<Box<dyn Any + Send + Sync>>,
}

/// The rest of the graph. Whoever asks for a key is derived again when what is under it changes.
pub trait Surroundings {
    /// The live entities under a key, by id.
    fn under(&self, key: &str) -> Vec<Known<'_>>;

    /// Whether there is any, which is cheaper to find out. The key must be a whole shelf.
    fn has_any(&self, key: &str) -> bool;
}

#[derive(Debug, Clone, Copy)]
pub struct Known<'a> {
    pub id: EntityId,
    pub reading: &'a Reading,
    /// It is missing from its connectors' latest scans.
    pub stale: bool,
}

/// An entity with all that it has been given in one system.
#[derive(Debug, Clone)]
pub struct Holder<'a> {
    pub id: EntityId,
    pub reading: Option<&'a Reading>,
    /// Its roles, groups and policies that the system reads.
    pub roles: Vec<Known<'a>>,
    /// Those of them that it has only under a condition.
    pub doubtful_roles: Vec<EntityId>,
    /// It has a role, group or policy that no connector claims.
    pub has_unclaimed_roles: bool,
    pub offers: Vec<Offer<'a>>,
}

/// One permit on one destination.
#[derive(Debug, Clone)]
pub struct Offer<'a> {
    pub permit: &'a Permit,
    pub permission_id: EntityId,
    pub destination_id: EntityId,
    pub destination: Option<&'a Reading>,
    pub address: Option<&'a Address>,
    /// How many groups lie between the holder and the permission.
    pub memberships: usize,
    /// What its `GRANTS` edge rests on.
    pub condition: Option<&'a str>,
    /// What the rest of its chain rests on.
    pub doubt: Option<&'a str>,
}

#[derive(Debug, Clone, Default)]
pub struct Entrance {
    /// The resource that a caller needs a grant on, and the actions of which it needs one.
    pub needs: Option<(Address, Vec<String>)>,
    /// Keys of the destinations that may cover it.
    pub destinations: Vec<String>,
    /// Keys of the entities that may need no grant.
    pub callers: Vec<String>,
}

#[derive(Debug, Clone)]
pub struct Scope {
    /// Whoever may do one of these to all of it can give itself the rest.
    pub admin_actions: &'static [&'static str],
    /// Set when people know it by an account's id.
    pub account_id: Option<String>,
}

/// A store files an entity by the part of each key before `#`. So many fine keys cost one index entry.
pub fn shelf(key: &str) -> &str {
    key.split_once('#').map_or(key, |(shelf, _)| shelf)
}

impl Holder<'_> {
    /// It is a resource or scope that stands for whoever has taken control of it, with [`System::control`] on itself.
    pub fn is_controlled(&self) -> bool {
        self.offers.iter().any(|offer| offer.permission_id == self.id)
    }
}

impl Reading {
    pub fn new(system: &'static dyn System, record: &Record<'_>) -> Self {
        Self {
            system,
            entity_type: record.entity.entity_type,
            address: None,
            is_one: false,
            is_principal: false,
            holds_for_groups: false,
            is_outsider: false,
            keys: Vec::new(),
            properties: record.entity.properties.clone(),
            detail: OnceLock::new(),
        }
    }

    /// The system's own form of the entity, made when it is first needed. `None` for another system's entity.
    pub fn detail<T: Any + Send + Sync>(&self, system: &dyn System, parse: impl FnOnce(&Self) -> T) -> Option<&T> {
        (*self.system == *system).then(|| self.detail.get_or_init(|| Box::new(parse(self))).downcast_ref())?
    }
}

impl PartialEq for Reading {
    fn eq(&self, other: &Self) -> bool {
        (self.system, self.entity_type, &self.properties) == (other.system, other.entity_type, &other.properties)
    }
}

impl Eq for Reading {}

impl<'b> PartialEq<dyn System + 'b> for dyn System + '_ {
    fn eq(&self, other: &(dyn System + 'b)) -> bool {
        std::ptr::eq(self.about(), other.about())
    }
}

impl Eq for dyn System {}

impl fmt::Debug for dyn System {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.about().name)
    }
}
