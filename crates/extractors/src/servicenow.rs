//! Keys of ServiceNow's OAuth clients.

use crate::{Direction, Extractor, Key};

pub static OAUTH_CLIENT_ID_LOWER: Extractor = Extractor {
    id: "oauth_client_id_lower",
    needs: "`client_id` or `app_id`",
    key_types: &["oauth_client_id", "client_id", "entra_app_id", "app_id"],
    read: |record| Key::each(record.text("client_id").or_else(|| record.text("app_id"))),
    qualify: |record, key| {
        key.direction = match record.text("direction").as_deref() {
            Some("outbound") => Some(Direction::Outbound),
            Some("inbound") => Some(Direction::Inbound),
            _ => None,
        };
    },
    ..Extractor::PLAIN
};
