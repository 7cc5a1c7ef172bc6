//! Known risks, added to a careful company's exports, and the record of what they are.

mod account;
mod cast;
mod journey;
mod risks;
mod tenant;

use std::fmt::Write as _;

use anyhow::Result;

use self::risks::{Garden, RISKS};
use crate::company::Company;
use crate::dice::Dice;
use crate::{Estate, PlantedJourney, PlantedLeaver, aws, microsoft};

/// One risk, in the words of the exports.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct PlantedRisk {
    /// `public`, `external`, `broad`, `agent` or `single`.
    pub exposure: &'static str,
    /// A name on its way that no other risk starts through.
    pub through: &'static str,
    /// The name of the sensitive resource at its end. With none, it ends at an administrator.
    pub target: Option<&'static str>,
    pub story: &'static str,
}

pub(crate) fn plant(
    dice: Dice,
    company: &Company,
    aws: &aws::Sites,
    microsoft: &microsoft::Sites,
    out: &mut Estate,
) -> Result<()> {
    let mut garden = Garden { dice, company: company.name, aws, microsoft, out };
    let planted = RISKS.iter().map(|plant| plant(&mut garden)).collect::<Result<_>>()?;
    cast::plant(&mut garden)?;
    out.journey = Some(journey::plant(&mut garden, company)?);
    out.planted = planted;
    out.add_text("PLANTED.md", record(out)?);
    Ok(())
}

/// What tags do not say, each as an argument of `selvage settings set finding`.
pub fn finding_settings() -> [&'static str; 2] {
    [r#"restricted_patterns=["arn:aws:s3:::payroll-*"]"#, r#"own_domains=["example"]"#]
}

fn record(estate: &Estate) -> Result<String> {
    let (tenant, settings) = (estate.entra_tenant().unwrap_or_default(), finding_settings().join("' '"));
    let mut text = format!(
        "# Planted risks\n\n```sh\nselvage ingest . --complete --entra-tenant {tenant}\n\
         selvage settings set finding '{settings}'\nselvage risks\n```\n\n\
         Other sensitive resources have a `sensitivity` tag.\n\n| Exposure | Through | To | Risk |\n|---|---|---|---|\n"
    );
    for PlantedRisk { exposure, through, target, story } in &estate.planted {
        writeln!(text, "| {exposure} | {through} | {} | {story} |", target.unwrap_or("an administrator"))?;
    }
    writeln!(
        text,
        "\n`selvage agents` lists {} agents and MCP servers. These people have left:\n",
        estate.agents.len()
    )?;
    for PlantedLeaver { email, accounts, possible_accounts, .. } in &estate.leavers {
        let (live, possible) = (accounts.iter().filter(|it| it.1 == "enabled").count(), possible_accounts.len());
        writeln!(text, "- `selvage person {email}` has {live} live accounts, and {possible} that may be theirs.")?;
    }
    if let Some(PlantedJourney { email, through, table }) = &estate.journey {
        writeln!(text, "\n`selvage blast {email} --hops` goes through {} to {table}.", through.join(", "))?;
    }
    Ok(text)
}
