//! IAM: principals, the policies that they hold, and whom their trust admits.

mod attachments;
mod compute;
mod dump;
mod filter;
mod oidc;
mod policies;
mod role;

pub(crate) use dump::{DUMP, DUMP_LISTS, read};
pub(crate) use role::ROLES;
