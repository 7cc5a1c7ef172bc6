//! The addresses that workloads call, without the parts that are secret or not known until the call.

use selvage_connector_kit::endpoint_uri;
use url::Url;

/// Hosts whose webhook addresses are themselves the secret.
const SECRET_PATH_HOSTS: [&str; 5] =
    ["hooks.slack.com", "webhook.office.com", "discord.com", "hooks.zapier.com", "api.telegram.org"];

pub(crate) fn clean(text: &str) -> Option<Url> {
    let mut url = endpoint_uri(text)?;
    if SECRET_PATH_HOSTS.iter().any(|host| url.host_str().is_some_and(|ours| ours.ends_with(host))) {
        url.set_path("/");
    }
    Some(url)
}

/// The part of an address before its first placeholder, if that holds the whole host.
pub(crate) fn fixed_part(template: &str, placeholder: &str) -> Option<Url> {
    match template.split_once(placeholder) {
        None => clean(template),
        Some((fixed, _)) => clean(fixed).filter(|_| fixed.matches('/').count() > 2 || fixed.contains('?')),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_certain_and_public_part_of_an_address_is_kept() {
        let fixed = |template| fixed_part(template, "${").map(String::from);
        assert_eq!(fixed("https://api.example.com/v1/${id}/x").as_deref(), Some("https://api.example.com/v1/"));
        assert_eq!(fixed("https://api.${region}.example.com/v1"), None);
        assert_eq!(fixed("https://hooks.slack.com/services/T0/B0/SECRET").as_deref(), Some("https://hooks.slack.com/"));
    }
}
