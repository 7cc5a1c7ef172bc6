//! The options that every command takes, and those that several share.

use std::num::NonZeroUsize;
use std::time::SystemTime;

use clap::builder::NonEmptyStringValueParser;
use clap::parser::ValueSource;
use clap::{ArgMatches, Args};
use selvage_domain::{TenantId, Time};
use selvage_pipeline::{ActionRequest, AsOf};

pub(crate) const DEFAULT_STORE: &str = ".selvage";
pub(crate) const SEVERITIES: [&str; 4] = ["low", "medium", "high", "critical"];
pub(crate) const ASSURANCES: [&str; 3] = ["configured", "conditional", "inferred"];

#[derive(Args)]
#[command(next_help_heading = "Global options")]
pub(crate) struct GlobalOptions {
    /// A directory for the embedded store, or a mongodb:// URI [default: .selvage]
    #[arg(long, global = true, env = "SELVAGE_STORE", hide_env_values = true, value_name = "DIR|URI")]
    #[arg(value_parser = NonEmptyStringValueParser::new())]
    store: Option<String>,
    /// The estate to work on. Tenants share nothing
    #[arg(long, global = true, env = "SELVAGE_TENANT", default_value = "default", value_name = "NAME")]
    tenant: TenantId,
    /// Talk to this server instead of opening a store
    #[arg(long, global = true, env = "SELVAGE_SERVER", hide_env_values = true, value_name = "URL")]
    server: Option<String>,
    /// The key for --server. It decides the tenant
    #[arg(long, global = true, env = "SELVAGE_API_KEY", hide_env_values = true, value_name = "KEY")]
    api_key: Option<String>,
    /// Print JSON
    #[arg(long, global = true)]
    pub(crate) json: bool,
}

/// Where commands act. It has no `Debug`, because the key and the store's URI are secrets.
#[derive(Clone)]
pub(crate) struct Target {
    /// As the user gave it.
    pub(crate) store: Option<String>,
    pub(crate) tenant: TenantId,
    pub(crate) tenant_is_named: bool,
    pub(crate) server: Option<String>,
    pub(crate) api_key: Option<String>,
}

impl GlobalOptions {
    pub(crate) fn target(self, matches: &ArgMatches) -> Target {
        // What was typed wins over what the environment happens to hold.
        let store_wins = matches.value_source("store") > matches.value_source("server");
        Target {
            store: self.store,
            tenant: self.tenant,
            tenant_is_named: matches.value_source("tenant") != Some(ValueSource::DefaultValue),
            server: self.server.filter(|_| !store_wins),
            api_key: self.api_key,
        }
    }
}

impl Target {
    pub(crate) fn store(&self) -> &str {
        self.store.as_deref().unwrap_or(DEFAULT_STORE)
    }

    /// Whether the store is a URI with a user or with options that can hold a password.
    pub(crate) fn store_is_secret(&self) -> bool {
        let store = self.store().to_lowercase();
        store.contains("://") && ["@", "password", "authmechanismproperties"].iter().any(|sign| store.contains(sign))
    }

    pub(crate) fn with_tenant(&self, tenant: TenantId) -> Self {
        Self { tenant, tenant_is_named: true, ..self.clone() }
    }

    /// Where the data is, in words that are safe to print.
    pub(crate) fn place(&self) -> String {
        match &self.server {
            Some(server) => format!("the server {server}"),
            None if self.store().contains("://") => "the MongoDB store".to_owned(),
            None => format!("the store {}", self.store()),
        }
    }
}

/// How much of a list to print.
#[derive(Default, Args)]
pub(crate) struct Extent {
    /// Print at most this many [default: 50, or all with --json]
    #[arg(long, value_name = "N")]
    limit: Option<NonZeroUsize>,
    /// Print all of them
    #[arg(long, conflicts_with = "limit")]
    all: bool,
}

impl Extent {
    pub(crate) fn most(&self, json: bool) -> usize {
        self.limit.map_or(if self.all || json { usize::MAX } else { 50 }, NonZeroUsize::get)
    }

    /// A list that may be cut is asked for with the most important first.
    pub(crate) fn order(&self, is_for_programs: bool) -> Option<&'static str> {
        (self.most(is_for_programs) < usize::MAX).then_some("importance")
    }

    pub(crate) fn is_given(&self) -> bool {
        self.all || self.limit.is_some()
    }
}

/// For a list that a spreadsheet can hold.
#[derive(Args)]
pub(crate) struct Layout {
    /// Print every item as a line of CSV
    #[arg(long, value_parser = ["csv"], conflicts_with = "json")]
    format: Option<String>,
}

impl Layout {
    pub(crate) fn is_csv(&self) -> bool {
        self.format.is_some()
    }
}

#[derive(Args)]
pub(crate) struct Moment {
    /// Answer as of a revision, a time, a date, or a while ago such as 36h or 7d
    #[arg(long, value_name = "WHEN", value_parser = parse_moment)]
    pub(crate) as_of: Option<AsOf>,
}

pub(crate) fn parse_moment(text: &str) -> Result<AsOf, &'static str> {
    AsOf::typed(text, SystemTime::now().into())
}

pub(crate) fn parse_expiry(text: &str) -> Result<Time, &'static str> {
    Time::typed_future(text, SystemTime::now().into())
}

/// What an operator's action is recorded with.
#[derive(Args)]
pub(crate) struct ActionOptions {
    /// Why, for the record
    #[arg(long, value_name = "TEXT")]
    pub(crate) reason: Option<String>,
    /// Show what would happen, and change nothing
    #[arg(long)]
    pub(crate) dry_run: bool,
}

impl ActionOptions {
    pub(crate) fn request(&self) -> ActionRequest {
        let mut request = ActionRequest::default();
        request.reason.clone_from(&self.reason);
        request.dry_run = self.dry_run;
        request
    }
}

pub(crate) const LEVELS: [&str; 4] = ["list", "read", "write", "manage"];
