//! Okta, as its management API gives it.

mod apps;
mod aws;
mod custom_roles;
mod org;
mod people;
mod roles;

pub(crate) use apps::{APP_GROUPS, APP_USERS, APPS, GRANTS};
pub(crate) use custom_roles::{PERMISSIONS, RESOURCES};
pub(crate) use org::org_name;
pub(crate) use people::{GROUPS, MEMBERS, USERS};
pub(crate) use roles::ROLES;

use crate::import::{Draft, Extent, Format, ImportError, Listing, Shape, System};

pub(crate) static FORMATS: &[&Format] = &[
    &APP_USERS,
    &APP_GROUPS,
    &MEMBERS,
    &USERS,
    &GROUPS,
    &APPS,
    &GRANTS,
    &ROLES,
    &PERMISSIONS,
    &RESOURCES,
    &custom_roles::LABELS,
];

static OKTA: System = System { title: "Okta", connector_type: "okta" };

/// A list's next page is named in a header, so a saved one cannot show that it is whole.
const fn format(
    id: &'static str,
    command: &'static str,
    test: fn(&crate::import::Document) -> bool,
    read: fn(&Listing<'_>, &mut Draft) -> Result<(), ImportError>,
) -> Format {
    Format {
        system: &OKTA,
        id,
        command,
        shape: Shape::Test(test),
        extent: Extent::Unknown,
        instance: org::of_page,
        read,
    }
}
