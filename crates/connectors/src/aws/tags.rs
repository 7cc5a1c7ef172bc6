//! Tags, which are the only way that an AWS export can say what is sensitive.

use serde::Deserialize;

use super::{AWS, claim_resource};
use crate::import::{Draft, Extent, Format, ImportError, Listing, Shape};

pub(crate) static TAGGED_RESOURCES: Format = Format {
    system: &AWS,
    id: "tags",
    command: "aws resourcegroupstaggingapi get-resources",
    shape: Shape::Wrapped("ResourceTagMappingList", &["ResourceARN"]),
    // A bucket's ARN has no region, so the listings of two regions can look like two versions of one.
    extent: Extent::Unknown,
    instance: super::account_and_region,
    read,
};

#[derive(Default, Deserialize)]
pub(super) struct Tags(Vec<Tag>);

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct Tag {
    key: String,
    #[serde(default)]
    value: String,
}

#[derive(Deserialize)]
struct TaggedResource {
    #[serde(rename = "ResourceARN")]
    arn: String,
    #[serde(rename = "Tags", default)]
    tags: Tags,
}

fn read(listing: &Listing<'_>, draft: &mut Draft) -> Result<(), ImportError> {
    let account = listing.instance.split('-').next().unwrap_or_default();
    for TaggedResource { arn, tags } in listing.rows()? {
        let Some(sensitivity) = tags.sensitivity() else {
            draft.skip("resources with no sensitivity tag");
            continue;
        };
        // Most grants on a bucket name its objects, which are as sensitive as it is.
        let objects = (arn.contains(":s3:::") && !arn.contains('/')).then(|| format!("{arn}/*"));
        for pattern in objects.iter().chain([&arn]) {
            let resource = claim_resource(draft, account, pattern);
            draft.scan.claim(&resource).set("sensitivity", sensitivity.as_str());
        }
        draft.take("tagged resources");
    }
    Ok(())
}

impl Tags {
    pub(super) fn sensitivity(&self) -> Option<String> {
        self.0.iter().find(|tag| tag.key.eq_ignore_ascii_case("sensitivity")).map(|tag| tag.value.to_lowercase())
    }
}
