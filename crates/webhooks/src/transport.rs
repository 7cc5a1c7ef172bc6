//! One POST. The client is given only addresses that passed the policy, so a name cannot change between the check
//! and the connection, and neither a redirect nor a proxy can lead anywhere else.

use std::error::Error;
use std::net::SocketAddr;
use std::sync::OnceLock;
use std::time::{Duration, UNIX_EPOCH};

use reqwest::dns::{Addrs, Name, Resolve, Resolving};
use reqwest::header::{CONTENT_TYPE, RETRY_AFTER};
use reqwest::{Client, redirect};
use selvage_domain::Time;
use url::Url;

use crate::TargetPolicy;
use crate::policy::Refusal;

const TIMEOUT: Duration = Duration::from_secs(15);
const USER_AGENT: &str = concat!("selvage/", env!("CARGO_PKG_VERSION"));

#[derive(Debug)]
pub(crate) struct Transport {
    policy: TargetPolicy,
    /// One for each scheme, since the policy differs. Each is built when first used, as that reads the trust store.
    http: OnceLock<Result<Client, String>>,
    https: OnceLock<Result<Client, String>>,
}

/// All that is read of an answer. Its body never is, so it cannot reach a tenant or fill the memory.
pub(crate) struct Answer {
    pub(crate) status: u16,
    retry_after: Option<String>,
}

impl Answer {
    /// `Retry-After` is a number of seconds or a date.
    pub(crate) fn not_before(&self, now: Time) -> Option<Time> {
        let text = self.retry_after.as_deref()?.trim();
        let date = || httpdate::parse_http_date(text).ok()?.duration_since(UNIX_EPOCH).ok();
        let is_number = !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit());
        let wait = is_number.then(|| now.plus(Duration::from_secs(text.parse().unwrap_or(u64::MAX))));
        wait.or_else(|| Some(Time::EPOCH.plus(date()?)))
    }
}

impl Transport {
    pub(crate) fn new(policy: TargetPolicy) -> Self {
        Self { policy, http: OnceLock::new(), https: OnceLock::new() }
    }

    pub(crate) async fn post(&self, url: Url, headers: [(&str, String); 3], body: String) -> Result<Answer, String> {
        // A literal address never goes through the resolver.
        self.policy.check_url(&url).map_err(|refusal| refused(&refusal))?;
        let request = self.client(url.scheme() == "https")?.post(url).header(CONTENT_TYPE, "application/json");
        let request = headers.into_iter().fold(request, |request, (name, value)| request.header(name, value));
        let response = request.body(body).send().await.map_err(describe)?;
        let retry_after = response.headers().get(RETRY_AFTER).and_then(|value| value.to_str().ok());
        Ok(Answer { status: response.status().as_u16(), retry_after: retry_after.map(str::to_owned) })
    }

    fn client(&self, is_encrypted: bool) -> Result<Client, String> {
        let build = || {
            Client::builder()
                .dns_resolver(CheckingResolver { policy: self.policy.clone(), is_encrypted })
                .redirect(redirect::Policy::none())
                .no_proxy()
                .timeout(TIMEOUT)
                .user_agent(USER_AGENT)
                .build()
                .map_err(describe)
        };
        (if is_encrypted { &self.https } else { &self.http }).get_or_init(build).clone()
    }
}

#[derive(Clone)]
struct CheckingResolver {
    policy: TargetPolicy,
    is_encrypted: bool,
}

impl Resolve for CheckingResolver {
    fn resolve(&self, name: Name) -> Resolving {
        let resolver = self.clone();
        Box::pin(async move {
            let found = tokio::net::lookup_host((name.as_str(), 0)).await?.collect();
            Ok(Box::new(resolver.permitted(found)?.into_iter()) as Addrs)
        })
    }
}

impl CheckingResolver {
    fn permitted(&self, mut found: Vec<SocketAddr>) -> Result<Vec<SocketAddr>, Refusal> {
        let check = |address: &SocketAddr| self.policy.check_address(address.ip(), self.is_encrypted);
        let refusal = found.iter().find_map(|address| check(address).err());
        found.retain(|address| check(address).is_ok());
        refusal.filter(|_| found.is_empty()).map_or(Ok(found), Err)
    }
}

/// The innermost cause only. The outer ones quote the URL.
fn describe(error: reqwest::Error) -> String {
    if error.is_timeout() {
        return format!("there was no answer within {} seconds", TIMEOUT.as_secs());
    }
    let error = error.without_url();
    let causes = std::iter::successors(Some(&error as &(dyn Error + 'static)), |&cause| cause.source());
    let cause = causes.last().unwrap_or(&error);
    cause.downcast_ref().map_or_else(|| format!("could not reach the receiver: {cause}"), refused)
}

fn refused(refusal: &Refusal) -> String {
    format!("the URL was refused: {refusal}")
}

#[cfg(test)]
mod tests {
    use super::*;

    fn permitted(is_encrypted: bool, found: &[&str]) -> Result<Vec<String>, Refusal> {
        let resolver = CheckingResolver { policy: TargetPolicy::default(), is_encrypted };
        let kept = resolver.permitted(found.iter().map(|it| it.parse().unwrap()).collect())?;
        Ok(kept.iter().map(ToString::to_string).collect())
    }

    #[test]
    fn a_name_is_connected_to_only_at_its_permitted_addresses() {
        assert_eq!(permitted(true, &["10.0.0.1:0", "11.0.0.1:0", "[::1]:0"]), Ok(vec!["11.0.0.1:0".to_owned()]));
        assert_eq!(permitted(true, &["10.0.0.1:0", "[::1]:0"]), Err(Refusal::NotPublic));
        assert_eq!(permitted(false, &["11.0.0.1:0"]), Err(Refusal::Unencrypted));
    }

    #[test]
    fn a_wait_is_seconds_or_a_date_and_anything_else_is_none() {
        let now: Time = "2026-05-01T00:00:00Z".parse().unwrap();
        let wait =
            |text: &str| Some(Answer { status: 429, retry_after: Some(text.into()) }.not_before(now)?.since(now));
        assert_eq!([wait("90"), wait("Fri, 01 May 2026 00:01:30 GMT")], [Some(Duration::from_secs(90)); 2]);
        assert_eq!([wait("soon"), wait("-1")], [None; 2]);
        for huge in [&u64::MAX.to_string(), &"9".repeat(40), "Fri, 31 Dec 9999 23:59:59 GMT"] {
            assert!(wait(huge) > Some(Duration::from_hours(24)), "{huge}");
        }
    }

    #[tokio::test]
    async fn the_client_cannot_connect_to_what_the_resolver_refuses() {
        let listener = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
        listener.set_nonblocking(true).unwrap();
        let url = format!("http://localhost:{}/secret", listener.local_addr().unwrap().port());

        let error = Transport::new(TargetPolicy::default()).client(false).unwrap().post(url).send().await.unwrap_err();

        assert_eq!(describe(error), refused(&Refusal::NotPublic));
        assert!(listener.accept().is_err());
    }
}
