//! The company on AWS. A plan names everything first, so that policies can name each other's subjects.

mod iam;
mod identity_center;
mod kind;
mod managed;
mod model;
mod organizations;
mod plan;
pub(crate) mod policies;
mod resources;
mod workloads;

use anyhow::Result;

use self::identity_center::IdentityCenter;
pub use self::managed::ManagedPolicies;
pub(crate) use self::model::HOME_REGION;
use self::model::Scope;
pub(crate) use self::workloads::MODEL;
use crate::company::Company;
use crate::dice::Dice;
use crate::{Estate, Options};

/// Where risks can be planted.
pub(crate) struct Sites {
    pub(crate) management: String,
    pub(crate) production: String,
    pub(crate) development: String,
    /// Identity Center's instance, its identity store, and the support team's group in that.
    pub(crate) center: String,
    pub(crate) store: String,
    pub(crate) support: String,
}

/// An organisation of fewer than three accounts has no sites.
pub(crate) fn export(
    options: &Options,
    company: &Company,
    managed: &ManagedPolicies,
    out: &mut Estate,
) -> Result<Option<Sites>> {
    let dice = |part: &str| Dice::new(options.seed, &format!("aws/{part}"));
    let org = plan::organization(&mut dice("plan"), company, options);
    let center = IdentityCenter::new(&mut dice("identity-center"), &org);
    let support = center.export(&mut dice("people"), company, &org, out)?;
    for account in &org.accounts {
        let (scope, dice) = (Scope { org: &org, account }, |part: &str| dice(&format!("{}/{part}", account.id)));
        let dump = iam::dump(&mut dice("iam"), scope, &center, managed)?;
        out.add(&format!("{}/iam", account.id), dump)?;
        workloads::export(&mut dice("workloads"), scope, out)?;
        resources::export_tags(account, out)?;
        if !options.identities_only {
            resources::export_policies(&mut dice("resources"), scope, out)?;
        }
    }
    if !options.identities_only {
        organizations::export(&mut dice("organizations"), &org, out)?;
    }
    let [management, production, development, ..] = &org.accounts[..] else { return Ok(None) };
    let [management, production, development] = [management, production, development].map(|it| it.id.clone());
    Ok(Some(Sites { management, production, development, center: center.instance, store: center.store, support }))
}
