//! Which addresses a webhook may reach. A tenant's admin chooses the URL, and must not get to call into the network
//! that Selvage runs in. Nothing here does any I/O.

use std::net::{IpAddr, Ipv4Addr, Ipv6Addr};
use std::str::FromStr;

use ipnet::{IpNet, Ipv4Net, Ipv6Net};
use url::{Host, Url};

const fn v4(a: u8, b: u8, c: u8, d: u8, prefix: u8) -> Ipv4Net {
    Ipv4Net::new_assert(Ipv4Addr::new(a, b, c, d), prefix)
}

const fn v6(a: u16, b: u16, prefix: u8) -> Ipv6Net {
    Ipv6Net::new_assert(Ipv6Addr::new(a, b, 0, 0, 0, 0, 0, 0), prefix)
}

const NOT_PUBLIC_V4: [Ipv4Net; 15] = [
    v4(0, 0, 0, 0, 8),        // This network
    v4(10, 0, 0, 0, 8),       // Private
    v4(100, 64, 0, 0, 10),    // Carrier-grade NAT
    v4(127, 0, 0, 0, 8),      // Loopback
    v4(168, 63, 129, 16, 32), // Azure's host agent
    v4(169, 254, 0, 0, 16),   // Link-local
    v4(172, 16, 0, 0, 12),    // Private
    v4(192, 0, 0, 0, 24),     // Protocol assignments
    v4(192, 0, 2, 0, 24),     // Documentation
    v4(192, 88, 99, 0, 24),   // 6to4 relays
    v4(192, 168, 0, 0, 16),   // Private
    v4(198, 18, 0, 0, 15),    // Benchmarking
    v4(198, 51, 100, 0, 24),  // Documentation
    v4(203, 0, 113, 0, 24),   // Documentation
    v4(224, 0, 0, 0, 3),      // Multicast, reserved and broadcast
];
const GLOBAL_UNICAST: Ipv6Net = v6(0x2000, 0, 3);
const NOT_PUBLIC_V6: [Ipv6Net; 4] = [
    v6(0x2001, 0, 23),     // Protocol assignments, with Teredo
    v6(0x2001, 0xdb8, 32), // Documentation
    v6(0x2002, 0, 16),     // 6to4
    v6(0x3fff, 0, 20),     // Documentation
];
const NAT64: Ipv6Net = v6(0x64, 0xff9b, 96);

/// Public addresses over HTTPS, and the networks that the deployment allows over HTTP too.
#[derive(Debug, Clone, Default)]
pub struct TargetPolicy {
    allowed: Vec<Network>,
}

/// An address, or a range such as `10.1.0.0/16`.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Network(IpNet);

/// It names no address, which would tell a tenant what the deployment's DNS holds.
#[derive(Debug, Clone, Copy, PartialEq, Eq, thiserror::Error)]
pub(crate) enum Refusal {
    #[error("it must start with https://")]
    Scheme,
    #[error("its address is not public; whoever runs Selvage can allow that with SELVAGE_WEBHOOK_ALLOW")]
    NotPublic,
    #[error("it must use https, unless its address is in SELVAGE_WEBHOOK_ALLOW")]
    Unencrypted,
}

impl TargetPolicy {
    pub fn allowing(allowed: Vec<Network>) -> Self {
        Self { allowed }
    }

    /// All that can be told without a look-up. The addresses of a name are checked when it is connected to.
    pub(crate) fn check_url(&self, url: &Url) -> Result<(), Refusal> {
        let is_encrypted = match url.scheme() {
            "https" => true,
            "http" => false,
            _ => return Err(Refusal::Scheme),
        };
        let check = |address: IpAddr| self.check_address(address, is_encrypted);
        match url.host().ok_or(Refusal::Scheme)? {
            Host::Ipv4(address) => check(address.into()),
            Host::Ipv6(address) => check(address.into()),
            Host::Domain(name) if name.trim_end_matches('.').rsplit('.').next() == Some("localhost") => {
                check(Ipv4Addr::LOCALHOST.into()).or_else(|_| check(Ipv6Addr::LOCALHOST.into()))
            }
            Host::Domain(_) if !is_encrypted && self.allowed.is_empty() => Err(Refusal::Unencrypted),
            Host::Domain(_) => Ok(()),
        }
    }

    pub(crate) fn check_address(&self, address: IpAddr, is_encrypted: bool) -> Result<(), Refusal> {
        let address = destination(address);
        match address {
            _ if self.allowed.iter().any(|network| network.0.contains(&address)) => Ok(()),
            _ if !is_public(address) => Err(Refusal::NotPublic),
            _ if !is_encrypted => Err(Refusal::Unencrypted),
            _ => Ok(()),
        }
    }
}

/// Where packets end up, for an IPv6 address that stands for an IPv4 one.
fn destination(address: IpAddr) -> IpAddr {
    match address {
        IpAddr::V6(address) if NAT64.contains(&address) => Ipv4Addr::from_bits(address.to_bits() as u32).into(),
        other => other.to_canonical(),
    }
}

fn is_public(address: IpAddr) -> bool {
    match address {
        IpAddr::V4(it) => !NOT_PUBLIC_V4.iter().any(|range| range.contains(&it)),
        IpAddr::V6(it) => GLOBAL_UNICAST.contains(&it) && !NOT_PUBLIC_V6.iter().any(|range| range.contains(&it)),
    }
}

impl FromStr for Network {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let text = text.trim();
        let network = text.parse().or_else(|_| text.parse::<IpAddr>().map(IpNet::from));
        network.map(Self).map_err(|_| "expected an IP address, or a range such as 10.1.0.0/16")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn check(allowed: &[&str], url: &str) -> Result<(), Refusal> {
        TargetPolicy::allowing(allowed.iter().map(|it| it.parse().unwrap()).collect()).check_url(&url.parse().unwrap())
    }

    #[test]
    fn no_spelling_of_an_address_that_is_not_public_passes() {
        let hosts = "0.0.0.0 10.0.0.1 100.64.0.1 100.127.255.255 127.0.0.1 127.255.0.9 169.254.0.1 172.16.0.1 \
                     172.31.255.255 192.0.0.8 192.0.2.1 192.168.1.1 198.19.0.1 224.0.0.1 240.0.0.1 255.255.255.255 \
                     2130706433 0x7f.1 0177.0.0.1 127.1 ①②⑦.0.0.1 example.com@10.0.0.1 \
                     [::] [::1] [::ffff:10.0.0.1] [::ffff:7f00:1] [::10.0.0.1] [64:ff9b::10.0.0.1] [64:ff9b:1::1] \
                     [2001::1] [2001:db8::1] [2002:a00:1::] [fc00::1] [fd12::1] [fe80::1] [fec0::1] [ff02::1] \
                     localhost LOCALHOST. app.localhost";
        for host in hosts.split(' ') {
            assert_eq!(check(&[], &format!("https://{host}/hook")), Err(Refusal::NotPublic), "{host}");
        }
    }

    #[test]
    fn the_public_neighbours_of_private_ranges_pass() {
        let hosts = "9.255.255.255 11.0.0.0 100.63.255.255 100.128.0.0 172.15.255.255 172.32.0.0 223.255.255.255 \
                     [2001:200::1] [2600::1] [::ffff:11.0.0.1] [64:ff9b::11.0.0.1] example.com localhost.example.com";
        for host in hosts.split(' ') {
            assert_eq!(check(&[], &format!("https://{host}/hook")), Ok(()), "{host}");
        }
    }

    #[test]
    fn an_allowed_network_opens_only_itself() {
        let allowed = ["10.1.0.0/16", " 127.0.0.1"];
        for url in ["http://10.1.2.3/", "https://[::ffff:10.1.2.3]/", "http://localhost:9000/"] {
            assert_eq!(check(&allowed, url), Ok(()), "{url}");
        }
        for url in ["https://10.2.0.1/", "https://127.0.0.2/", "https://[::1]/"] {
            assert_eq!(check(&allowed, url), Err(Refusal::NotPublic), "{url}");
        }
    }

    #[test]
    fn nothing_crosses_the_internet_unencrypted() {
        assert_eq!(check(&[], "http://example.com/"), Err(Refusal::Unencrypted));
        assert_eq!(check(&["10.0.0.0/8"], "http://11.0.0.1/"), Err(Refusal::Unencrypted));
        assert_eq!(check(&[], "ftp://example.com/"), Err(Refusal::Scheme));
    }
}
