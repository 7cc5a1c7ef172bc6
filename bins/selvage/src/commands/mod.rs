//! The command table. Each command has a file with its `Args` and its `run`.

use crate::context::Context;
use crate::failure::{Exit, Result};

macro_rules! commands {
    ($($(#[$attribute:meta])* $name:ident => $module:ident,)+) => {
        #[derive(clap::Subcommand)]
        pub(crate) enum Command {
            $($(#[$attribute])* $name($module::Args),)+
        }

        impl Command {
            pub(crate) async fn run(self, context: &Context<'_>) -> Result<Exit> {
                match self {
                    $(Self::$name(args) => Box::pin($module::run(args, context)).await,)+
                }
            }
        }
    };
}

mod acceptance;
mod agents;
mod alerts;
mod api;
mod assertions;
mod audit;
mod blast;
mod can;
mod changes;
mod check;
mod collect;
mod completions;
mod confirm_removal;
mod connector_keys;
mod connectors;
mod convert;
mod demo;
mod diagnostics;
mod entities;
mod evidence;
mod explain;
mod export;
mod findings;
mod ingest;
mod jobs;
mod keys;
mod link;
mod mcp;
mod paths;
mod person;
mod posture;
mod prune;
mod purge;
mod reach;
mod review_queue;
mod risks;
mod rules;
mod sensitive;
mod serve;
mod settings;
mod status;
mod stitch;
mod store;
mod syncs;
mod unlink;
mod validate;
mod webhooks;
mod what_if;
mod who_can;

commands! {
    /// Load a made-up estate and show what its agents can reach
    Demo => demo,
    /// Take in scans, or exports from AWS, Entra, Azure and ServiceNow
    Ingest => ingest,
    /// Read a live AWS account, Entra tenant or ServiceNow instance
    Collect => collect,
    /// Check scans, with no store
    Validate => validate,
    /// Print exports as scans, one to a line
    Convert => convert,
    /// Show what to fix first: the worst risks, each with its route and its fix
    Risks => risks,
    /// List the AI agents, with their owners, their callers and what they can read and change
    Agents => agents,
    /// Show a person's accounts in every system, or check that a leaver has none left
    Person => person,
    /// Show what workloads and agents can reach, hop by hop
    Paths => paths,
    /// Show all that a person, role or workload can reach
    Reach => reach,
    /// Show who can reach a resource, or act as an identity
    WhoCan => who_can,
    /// Show what a stolen token, a repository or a person can read, change and administer, worst first
    Blast => blast,
    /// Decide one request, and show the statement that decides it at each layer
    Can => can,
    /// Show where an entity or a path comes from, or how two entities are connected
    Explain => explain,
    /// List and search entities
    Entities => entities,
    /// Show the access that opened and closed
    Changes => changes,
    /// Show what is wrong, accept a risk, or fail a build on it
    Findings => findings,
    /// State the company's own rules about who may not reach what, and list their breaches
    Assertions => assertions,
    /// Show what a Terraform plan, an export or a scan would open, and fail a build on it. It writes nothing
    Check => check,
    /// Suggest what to mark as sensitive
    Sensitive => sensitive,
    /// Rank the changes that close the most, or try one on paper
    WhatIf => what_if,
    /// Count the paths and the findings, now and over time
    Posture => posture,
    /// Show the signs that access is really used
    Evidence => evidence,
    /// Write paths, findings or the graph as CSV, JSON Lines, DOT, SARIF or OpenGraph
    Export => export,
    /// Show whether answers are current, and what waits for you
    Status => status,
    /// List, review and roll back scans
    Syncs => syncs,
    /// Remove a stale entity now, before its grace period ends
    ConfirmRemoval => confirm_removal,
    /// Delete removed entities for good
    Purge => purge,
    /// Run the stitcher now, or list and replay its runs
    Stitch => stitch,
    /// List the matches that a rule found and did not link
    ReviewQueue => review_queue,
    /// List the correlation rules, or switch one
    Rules => rules,
    /// Link two entities by hand
    Link => link,
    /// Keep two entities apart, whatever the rules say
    Unlink => unlink,
    /// Show or change the tenant's safety, correlation and finding settings
    Settings => settings,
    /// List and acknowledge alerts
    Alerts => alerts,
    /// Send alerts to Slack, Teams, PagerDuty or your own receiver
    Webhooks => webhooks,
    /// Show each connector's health, and say when its scans are expected
    Connectors => connectors,
    /// Show the settings in force, the queues and the monitor
    Diagnostics => diagnostics,
    /// List queued jobs, or retry a dead one
    Jobs => jobs,
    /// Create, list and revoke API keys
    Keys => keys,
    /// Register, list and revoke the keys with which connectors sign their scans
    ConnectorKeys => connector_keys,
    /// Export, verify and archive the signed record
    Audit => audit,
    /// Run the API, the console and both workers in one process
    Serve => serve,
    /// Answer an AI assistant's questions, as a read-only MCP server on stdin and stdout
    Mcp => mcp,
    /// Upgrade the store, or move to another with all history
    Store => store,
    /// Make any call to the API
    Api => api,
    /// Print a shell's completion script
    Completions => completions,
}
