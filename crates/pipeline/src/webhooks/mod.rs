//! Where alerts are sent, and the outbox that gets them there at least once.
//!
//! Addresses, secrets and the sending itself are a [`Courier`]'s business.

mod courier;
mod dispatch;
mod log;
mod outbox;
mod registry;

pub use courier::{Courier, Notification, NotificationKind, Parcel, ParcelReceipt, SealedTarget};
pub use log::{Delivery, DeliveryAttempt, DeliveryId, DeliveryQuery, DeliveryStatus};
pub(crate) use outbox::Outbox;
pub(crate) use registry::StoredWebhook;
pub use registry::{NewWebhook, Webhook, WebhookFormat, WebhookId, WebhookRequest};
