//! A ServiceNow instance, as its Table API gives it.

mod acls;
mod instance;
mod people;
mod workloads;

use anyhow::Result;

use self::instance::Instance;
use crate::company::Company;
use crate::dice::Dice;
use crate::files::Estate;

pub(crate) fn export(seed: u64, company: &Company, estate: &mut Estate) -> Result<()> {
    let mut instance = Instance::new(company.name, Dice::new(seed, "servicenow"));
    let roles = acls::add(&mut instance, company);
    let accounts = people::add(&mut instance, company, &roles);
    estate.agents.extend(workloads::add(&mut instance, company, &accounts));
    instance.replies().try_for_each(|(table, reply)| estate.add(&format!("servicenow/{table}"), reply))
}
