//! Where alerts are sent, and the outbox. Addresses, secrets and the sending itself are a courier's business.

pub mod courier;
pub mod dispatch;
pub mod log;
pub mod news;
pub(crate) mod outbox;
pub mod registry;
