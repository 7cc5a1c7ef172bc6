//! Which accounts, tenants and hosts are the tenant's own.

use selvage_systems::SYSTEMS;
use std::net::IpAddr;

use foldhash::{HashMap, HashSet};
use selvage_domain::EntityId;
use url::{Host, Url};

/// Names that never leave a network.
const ALWAYS_INSIDE: [&str; 3] = ["localhost", "local", "internal"];

/// An account, a tenant or a site, as its system names it.
pub(crate) type Place = String;

/// Where a connection leads.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) struct Endpoint {
    pub host: String,
    pub site: Place,
}

/// The places that live entities are in, and the entities whose findings depend on each.
#[derive(Debug, Clone, Default)]
pub(crate) struct Territory {
    own_domains: Vec<String>,
    occupants: HashMap<Place, u64>,
    dependents: HashMap<Place, HashSet<EntityId>>,
    flipped: HashSet<Place>,
}

impl Territory {
    pub(crate) fn new(own_domains: Vec<String>) -> Self {
        Self { own_domains, ..Self::default() }
    }

    pub(crate) fn has(&self, place: &Place) -> bool {
        self.occupants.contains_key(place)
    }

    pub(crate) fn is_outside(&self, Endpoint { host, site }: &Endpoint) -> bool {
        let is_under =
            |domain: &str| host.strip_suffix(domain).is_some_and(|rest| rest.is_empty() || rest.ends_with('.'));
        let mut inside = self.own_domains.iter().map(String::as_str).chain(ALWAYS_INSIDE);
        let mut own_hosts = SYSTEMS.iter().flat_map(|system| system.about().own_hosts);
        !(self.has(site) || is_private(host) || inside.any(is_under) || own_hosts.any(|host| is_under(host)))
    }

    pub(crate) fn occupy(&mut self, place: &Place) {
        if let Some(count) = self.occupants.get_mut(place) {
            *count += 1;
        } else {
            self.occupants.insert(place.clone(), 1);
            self.flip(place);
        }
    }

    pub(crate) fn vacate(&mut self, place: &Place) {
        match self.occupants.get_mut(place) {
            Some(count) if *count > 1 => *count -= 1,
            _ => {
                self.occupants.remove(place);
                self.flip(place);
            }
        }
    }

    pub(crate) fn depend(&mut self, id: EntityId, place: Place) {
        self.dependents.entry(place).or_default().insert(id);
    }

    pub(crate) fn release(&mut self, id: EntityId, place: &Place) {
        if let Some(dependents) = self.dependents.get_mut(place) {
            dependents.remove(&id);
        }
    }

    /// The entities that depend on a place that was gained or lost since the last call.
    pub(crate) fn take_affected(&mut self) -> Vec<EntityId> {
        self.flipped.drain().filter_map(|place| self.dependents.get(&place)).flatten().copied().collect()
    }

    fn flip(&mut self, place: &Place) {
        if !self.flipped.remove(place) {
            self.flipped.insert(place.clone());
        }
    }
}

impl Endpoint {
    pub(crate) fn parse(uri: &str) -> Option<Self> {
        let url = Url::parse(uri).ok()?;
        let host = url.host_str()?.trim_end_matches('.').to_lowercase();
        let shared = SYSTEMS.iter().find_map(|system| system.shared_site(&url));
        Some(Self { site: shared.unwrap_or_else(|| selvage_authority::site(&host)), host })
    }
}

/// The host of a URL, as findings spell it.
pub fn host_of(uri: &str) -> Option<String> {
    Endpoint::parse(uri).map(|endpoint| endpoint.host)
}

fn is_private(host: &str) -> bool {
    let address = match Host::parse(host) {
        Ok(Host::Ipv4(address)) => IpAddr::V4(address),
        Ok(Host::Ipv6(address)) => address.to_canonical(),
        _ => return !host.contains('.'),
    };
    match address {
        IpAddr::V4(address) => address.is_private() || address.is_loopback() || address.is_link_local(),
        IpAddr::V6(address) => address.is_unique_local() || address.is_loopback() || address.is_unicast_link_local(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_estate_its_domains_and_private_addresses_are_inside() {
        let mut territory = Territory::new(vec!["example.com".to_owned()]);
        let own_flow = Endpoint::parse("https://prod-1.westus.logic.azure.com:443/workflows/AB").unwrap().site;
        let others = ["keys.vault.azure.net", "acme.service-now.com"].map(selvage_authority::site);
        others.iter().chain([&own_flow]).for_each(|place| territory.occupy(place));
        let is_outside = |rest| territory.is_outside(&Endpoint::parse(&format!("https://{rest}")).unwrap());

        let flow = "prod-1.westus.logic.azure.com/workflows/ab/triggers/manual";
        for inside in
            ["API.example.com.", "10.0.0.7", "[fd00::1]", "db", "keys.vault.azure.net", "acme.service-now.com", flow]
        {
            assert!(!is_outside(inside), "{inside}");
        }
        let other_flow = "prod-1.westus.logic.azure.com/workflows/cd/triggers/manual";
        for outside in ["badexample.com", "example.com.evil.test", "203.0.113.9", "other.vault.azure.net", other_flow] {
            assert!(is_outside(outside), "{outside}");
        }
    }
}
