//! Keys of people.

use std::collections::BTreeMap;

use selvage_authority::linking::{Extractor, Key, Record};

pub static EMAIL_LOWER: Extractor = Extractor {
    id: "email_lower",
    needs: "an address in `email`, or in a `upn` that is not a guest's",
    key_types: &["email", "upn"],
    read: |record| Key::each(record.text("email").or_else(|| record.text("upn"))),
    normalise: address,
    ..Extractor::PLAIN
};

/// A user that is no person's record, such as an IAM user, has no field for an address.
pub static USER_EMAIL_TAG: Extractor = Extractor {
    id: "user_email_tag",
    needs: "the `subtype` `iam_user`, and an address as its name or in the tag `email`",
    read: |record| Key::each(tagged(record)),
    normalise: address,
    ..Extractor::PLAIN
};

fn tagged(record: &Record<'_>) -> Option<String> {
    (record.text("subtype")? == "iam_user").then_some(())?;
    let is_email = |key: &str| {
        let letters: String = key.chars().filter(char::is_ascii_alphabetic).collect();
        ["email", "mail", "emailaddress", "useremail"].iter().any(|name| letters.eq_ignore_ascii_case(name))
    };
    let tags = record.get::<BTreeMap<String, String>>("tags").into_iter().flatten();
    let values = tags.filter(|(key, _)| is_email(key)).map(|(_, value)| value);
    values.chain([record.entity.display_name.clone()]).find(|text| address(text.trim()).is_some())
}

/// Placeholders such as `n/a` would join strangers, and a guest's UPN is nobody's mailbox.
fn address(text: &str) -> Option<String> {
    let (name, domain) = text.rsplit_once('@')?;
    let address = text.to_lowercase();
    (!name.is_empty() && !domain.is_empty() && !address.contains("#ext#")).then_some(address)
}
