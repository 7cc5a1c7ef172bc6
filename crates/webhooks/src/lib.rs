//! Carries notifications over HTTP: where they may go, how each receiver wants them, and the secrets that this takes.
//!
//! This crate must not know about a store, nor when a delivery is due.

mod courier;
mod formats;
mod policy;
mod signature;
mod transport;
mod vault;

pub use courier::HttpCourier;
pub use policy::{Network, TargetPolicy};
pub use vault::{Vault, VaultError};
