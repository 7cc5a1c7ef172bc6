//! ServiceNow's Table API.

use std::collections::HashSet;
use std::time::Duration;

use itertools::Itertools;
use selvage_connector_kit::Retry;
use selvage_domain::Time;

use super::api::{Api, Reply, address};
use super::harvest::{Harvest, Replies};
use super::sign_in::{Credential, Session};
use super::{CollectError, DEFAULT_LOG_PERIOD, Failure, Secret};
use crate::import::Extent;
use crate::servicenow::{TABLES, Table, instance_name};
use crate::{Import, ImportOptions};

const PAGE_SIZE: usize = 1000;
/// How an instance says that it lacks a table.
const NO_TABLE: &str = "Invalid table";

/// Reads every table that the importer knows, and asks only for the columns that it uses.
pub async fn servicenow(source: &ServiceNowSource, now: Time) -> Result<Import, CollectError> {
    let is_name = !source.instance.contains(['.', ':', '/']);
    let host = if is_name { format!("{}.service-now.com", source.instance) } else { source.instance.clone() };
    let base = address(&if host.contains("://") { host } else { format!("https://{host}") }, "the instance")?;
    let token_url = base.join("/oauth_token.do").map_err(|_| CollectError::Address("the instance"))?;
    let instance = instance_name(source.name.as_deref().unwrap_or(base.as_str()));
    let api = Api::new(base, Session::new(source.credential.clone(), token_url, None), source.retry)?.sign_in().await?;

    let since = now.minus(source.log_period);
    let mut harvest = Harvest::default();
    for (index, table) in TABLES.iter().enumerate() {
        let replies = read_table(&api, table, since).await;
        // Sending a wrong password once for each table would lock the account.
        if let Some(refusal) = replies.failures.iter().find(|failure| index == 0 && failure.reason.starts_with("401")) {
            return Err(CollectError::SignIn(refusal.to_string()));
        }
        let is_absent = replies.failures.iter().any(|it| it.reason.starts_with("400") && it.reason.contains(NO_TABLE));
        if !(is_absent && table.is_optional()) {
            harvest.add(&table.format, &instance, replies);
        }
    }
    harvest.import(&ImportOptions::new(now))
}

#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct ServiceNowSource {
    /// `acme`, `acme.service-now.com` or a URL.
    pub instance: String,
    /// What source ids call the instance, when it is reached through another host name.
    pub name: Option<String>,
    /// How far back to read the outbound HTTP log. Seven days by default.
    pub log_period: Duration,
    pub retry: Retry,
    credential: Credential,
}

impl ServiceNowSource {
    pub fn with_password(instance: String, user: String, password: Secret) -> Self {
        Self::new(instance, Credential::Password { user, password })
    }

    /// With OAuth's client credentials grant.
    pub fn with_client(instance: String, client_id: String, client_secret: Secret) -> Self {
        Self::new(instance, Credential::Client { id: client_id, secret: client_secret })
    }

    fn new(instance: String, credential: Credential) -> Self {
        Self { instance, name: None, log_period: DEFAULT_LOG_PERIOD, retry: Retry::default(), credential }
    }
}

async fn read_table(api: &Api, table: &Table, since: Time) -> Replies {
    // A fixed order keeps rows from moving between pages.
    let filter = if table.format.extent == Extent::Log {
        let since = format!("{:.19}", since.to_string()).replace('T', " ");
        format!("sys_created_on>={since}^ORDERBYsys_created_on^ORDERBYsys_id")
    } else {
        "ORDERBYsys_id".to_owned()
    };
    let query = url::form_urlencoded::Serializer::new(String::new())
        .append_pair("sysparm_query", &filter)
        .append_pair("sysparm_fields", &table.all_columns().join(","))
        .append_pair("sysparm_display_value", "false")
        .append_pair("sysparm_exclude_reference_link", "true")
        .append_pair("sysparm_limit", &PAGE_SIZE.to_string())
        .finish();
    let mut total = 0;
    let next = |reply: &Reply| {
        total = total_count(reply).unwrap_or(total);
        next_page(reply)
    };
    let mut replies = api.follow(&format!("/api/now/table/{}?{query}", table.format.id), next).await;
    account_for_hidden_rows(&mut replies, table.format.id, total);
    replies
}

/// The row limit applies before the access rules, so a short or empty page is not the end. Only the headers tell.
fn next_page(reply: &Reply) -> Result<Option<String>, &'static str> {
    if let Some(next) = reply.linked_next() {
        return Ok(next);
    }
    let total = total_count(reply).ok_or("the reply has no Link or X-Total-Count header to show that it is whole")?;
    let offset = reply.url.query_pairs().find(|(name, _)| name == "sysparm_offset");
    let offset: usize = offset.and_then(|(_, value)| value.parse().ok()).unwrap_or(0);
    // The instance may have a lower limit than ours. Moving on by what came may repeat rows, and skips none.
    let next = offset + Some(reply.document.rows.len()).filter(|&count| count > 0).unwrap_or(PAGE_SIZE);
    Ok((next < total).then(|| reply.url_with("sysparm_offset", &next.to_string())))
}

fn total_count(reply: &Reply) -> Option<usize> {
    reply.headers.get("x-total-count")?.to_str().ok()?.trim().parse().ok()
}

/// An access rule hides rows without an error. A few hidden rows are normal, but all hidden means forbidden.
fn account_for_hidden_rows(replies: &mut Replies, table: &str, total: usize) {
    replies.documents.iter_mut().for_each(|page| page.rows.retain(|row| row.get("sys_id").is_some()));
    let seen = replies.texts("/sys_id").into_iter().collect::<HashSet<_>>().len();
    if seen >= total || !replies.failures.is_empty() {
        return;
    }
    let reason = format!("access rules hide {} of its {total} rows from this account", total - seen);
    if seen == 0 {
        replies.failures.push(Failure { denied: true, ..Failure::new(table, reason) });
    } else {
        replies.warnings.push(format!("{table}: {reason}"));
    }
}
