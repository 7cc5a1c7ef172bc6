//! The importers on exports, and the collectors on loopback stand-ins.
#![cfg(test)]

mod apart;
mod aws;
mod aws_dumps;
mod aws_organization;
mod aws_resources;
mod aws_tools;
mod aws_workloads;
mod collect_aws;
mod collect_azure;
mod collect_okta;
mod collect_servicenow;
mod csv;
mod estate;
mod files;
mod microsoft;
mod moto;
mod refusals;
mod saved_shapes;
mod servicenow;
mod servicenow_files;
mod stand_in;
