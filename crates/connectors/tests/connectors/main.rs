//! The importers on exports, and the collectors on loopback stand-ins.
#![cfg(test)]

mod apart;
mod aws;
mod collect_aws;
mod collect_azure;
mod collect_servicenow;
mod estate;
mod files;
mod microsoft;
mod servicenow;
mod stand_in;
