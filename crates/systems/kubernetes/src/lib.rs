//! Kubernetes: RBAC as its API server decides it, and the ways into a cluster and out of it.
//!
//! A binding is a permission on a namespace or a cluster, and names its role. The role's rules are looked up when a
//! question is asked, so bindings and roles may come in any order.
//!
//! This crate must not know how a graph is kept or searched.

mod clusters;
mod escalation;
mod evaluator;
mod facts;
mod gaps;
mod holding;
mod levels;
mod linking;
mod passages;
mod profile;
mod request;
mod roles;
mod rule;
mod shelves;
mod stock;

pub use linking::RULES;
use selvage_authority::linking::Record;
use selvage_authority::{
    About, Address, Controls, Entrance, Evaluator, Holder, InvalidAddress, Levels, Permit, Plain, Profile, Reading,
    Relation, Scope, SourceSystem, Surroundings, System, Technique,
};

use crate::holding::Holding;
use crate::request::{ANY, Request, SCHEME};

pub static SYSTEM: Kubernetes = Kubernetes;

const SOURCE: &str = "kubernetes";

static ABOUT: About = About {
    name: "Kubernetes",
    source_systems: &[SourceSystem {
        id: SOURCE,
        name: "Kubernetes",
        colours: ["#3b55c4", "#93a5f5"],
        sample: Some("kubectl get sa,roles,clusterroles,rolebindings,clusterrolebindings,deploy -A -o json > k8s.json"),
    }],
    address_property: Some("kubernetes_user"),
    probably_sensitive: &[("k8s://*/secrets/*", "Secrets of a cluster")],
    never_evaluated: "In Kubernetes, admission control, the node and webhook authorizers, the groups in a user's token, \
                      escapes from a pod to its node, and a cloud's rights to let itself into a cluster are not \
                      evaluated.",
    ..About::PLAIN
};

pub struct Kubernetes;

impl System for Kubernetes {
    fn about(&self) -> &'static About {
        &ABOUT
    }

    fn read(&'static self, record: &Record<'_>) -> Option<Reading> {
        facts::read(self, record)
    }

    fn evaluator<'a>(&'static self, holder: Holder<'a>, around: &'a dyn Surroundings) -> Box<dyn Evaluator<'a> + 'a> {
        Box::new(Holding::new(Plain { system: self, holder, around }))
    }

    fn parse(&'static self, text: &str, _: Option<&str>) -> Option<Result<Address, InvalidAddress>> {
        let form = InvalidAddress::Form("k8s://CLUSTER/NAMESPACE/RESOURCE[.GROUP]/NAME[/SUBRESOURCE]");
        text.starts_with(SCHEME).then(|| Request::parse(text).map(|request| request.address(self)).ok_or(form))
    }

    fn relate(&self, granted: &Address, asked: &Address, around: &dyn Surroundings) -> Relation {
        let Some((granted, asked)) = Request::of(granted).zip(Request::of(asked)) else { return Relation::Apart };
        match (granted.relation_to(&asked), clusters::doubt_of_being(granted.cluster, asked.cluster, around)) {
            (Relation::Apart, _) | (_, None) => Relation::Apart,
            (_, Some(Some(doubt))) => Relation::Perhaps(doubt),
            (relation, Some(None)) => relation,
        }
    }

    fn entrance(&self, asked: &Address, around: &dyn Surroundings) -> Entrance {
        let destinations = Request::of(asked).map(|asked| clusters::bearing_keys(&asked, around));
        Entrance { destinations: destinations.unwrap_or_default(), ..Entrance::default() }
    }

    fn entrance_to(&self, target: &Reading, around: &dyn Surroundings) -> Entrance {
        Entrance { callers: passages::entrants(target, around), ..Entrance::default() }
    }

    fn techniques(&self) -> Vec<&'static Technique> {
        escalation::TECHNIQUES.to_vec()
    }

    fn escalators(&self, target: &Reading, around: &dyn Surroundings) -> Vec<Entrance> {
        let Some(own) = facts::facts(target).filter(|it| it.can_be_taken()) else { return Vec::new() };
        let scope = Request::scope(&own.cluster, own.namespace.as_deref().unwrap_or(request::NONE));
        let callers = clusters::bearing_keys(&scope, around);
        vec![Entrance { needs: Some((scope.address(&SYSTEM), Vec::new())), callers, ..Entrance::default() }]
    }

    fn control(&self, resource: &Reading) -> Option<&'static Permit> {
        escalation::control(resource)
    }

    fn is_wide(&self, address: &Address) -> bool {
        address.text.contains(ANY)
    }

    fn label<'t>(&self, text: &'t str) -> Option<(&'t str, &'t str)> {
        let rest = text.strip_prefix(SCHEME)?.trim_end_matches("/*");
        Some(("k8s", rest))
    }

    fn enclosing(&self, address: &Address) -> Vec<String> {
        let Some(Request { cluster, namespace, .. }) = Request::of(address) else { return Vec::new() };
        vec![shelves::scope(cluster, namespace), shelves::secrets(cluster, namespace)]
    }

    fn scope(&self, address: &Address) -> Option<Scope> {
        let request = Request::of(address)?;
        (request == Request::scope(request.cluster, ANY)).then_some(Scope { admin_actions: &["*"], account_id: None })
    }

    fn levels(&self, action: &str) -> Levels {
        let (resource, verb) = action.rsplit_once(':').unwrap_or(("", action));
        levels::of(verb, resource)
    }

    fn gaps(&self, asked: &Address, _: Option<&str>, around: &dyn Surroundings) -> Vec<String> {
        Request::of(asked).map(|asked| gaps::about(&asked, around)).unwrap_or_default()
    }

    fn profile(&self, record: &Record<'_>, profile: &mut Profile) {
        profile::fill(record, profile);
    }

    fn controls(&'static self, workload: &Record<'_>, _: &dyn Surroundings) -> Option<Controls> {
        let address = facts::read(self, workload)?.address;
        let unseen = vec!["Who can call a workload over the cluster's network is not read."];
        Some(Controls { address, calling: Vec::new(), changing: vec!["update", "patch"], unseen })
    }
}
