//! ServiceNow, as its Table API gives it.

mod access;
mod integrations;
mod outbound_log;
mod people;
mod row;
mod scripts;
mod tables;

pub(crate) use people::login;
pub(crate) use tables::{FORMATS, TABLES, Table, instance_name};
