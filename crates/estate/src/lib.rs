//! Makes up a company from a seed, and writes it as its systems' own tools would export it.
//!
//! It must not know Selvage: its files are what the product is checked against.

mod aws;
mod company;
mod dice;
mod files;
mod kubernetes;
mod microsoft;
mod okta;
mod planted;
mod servicenow;
mod truth;

use anyhow::{Context, Result, ensure};

pub use self::aws::ManagedPolicies;
use self::company::Company;
use self::dice::Dice;
pub use self::files::Estate;
pub use self::planted::{PlantedRisk, finding_settings};
pub use self::truth::{PlantedAgent, PlantedJourney, PlantedLeaver};

/// The same options and managed policies give the same bytes.
pub fn generate(options: &Options, managed: &ManagedPolicies) -> Result<Estate> {
    ensure!(options.accounts > 0, "an estate needs at least one account");
    let company = Company::new(&mut Dice::new(options.seed, "company"), options);
    let mut estate = Estate::default();
    let aws = aws::export(options, &company, managed, &mut estate)?;
    let microsoft = microsoft::export(options, &company, &mut estate)?;
    if !options.identities_only {
        servicenow::export(options.seed, &company, &mut estate)?;
    }
    if options.planted {
        let sites = aws.zip(microsoft).filter(|_| !options.identities_only);
        let (aws, microsoft) = sites.context("planting risks needs three accounts, a subscription and every export")?;
        planted::plant(Dice::new(options.seed, "planted"), &company, &aws, &microsoft, &mut estate)?;
    }
    Ok(estate)
}

/// Which company to make up.
#[derive(Clone, Copy, Debug)]
pub struct Options {
    pub seed: u64,
    /// AWS accounts, the management account among them.
    pub accounts: usize,
    /// Roughly how many roles each account has. It has about 30 at least.
    pub roles: usize,
    /// Azure subscriptions. With none, there is no Entra tenant either.
    pub subscriptions: usize,
    /// Leaves out ServiceNow, and what release 0.1 cannot read, such as resource policies. No other file changes.
    pub identities_only: bool,
    /// A careful company with a few known risks, Okta and a cluster. Otherwise it is careless everywhere, which tests an
    /// evaluator better.
    pub planted: bool,
}

impl Options {
    pub const DEFAULT_ROLES: usize = 300;

    pub fn new(seed: u64, accounts: usize) -> Self {
        Self { seed, accounts, roles: Self::DEFAULT_ROLES, subscriptions: 0, identities_only: false, planted: false }
    }
}
