//! All that can get to something, with the records of one person taken together.

use std::collections::HashSet;

use itertools::Itertools as _;
use selvage_domain::{Assurance, EntityId};
use selvage_path_materializer::{Audience, Grant, Inquiry, Origin};
use selvage_revisions::error::Result;
use selvage_rows::links::canonical_ids;
use selvage_rows::stored::Snapshot;

use crate::paths::closure::Closure;

/// The places in an audience of a person's records, or of one other origin. The one with the best way comes first.
pub(crate) struct Party(Vec<usize>);

/// Loads all that can get to the grants, or act as what the inquiry is about.
pub(crate) async fn audience(
    closure: &mut Closure<'_>,
    inquiry: &Inquiry<'_>,
    grants: Vec<Grant>,
    wanted: Option<Assurance>,
) -> Result<Audience> {
    closure.routes_to(grants.iter().map(|grant| grant.holder_id).chain(inquiry.entered()).unique().collect()).await?;
    Ok(Audience::of(&closure.estate, inquiry, grants, wanted))
}

impl Party {
    /// The most important first.
    pub(crate) async fn all(snapshot: &Snapshot, audience: &Audience) -> Result<Vec<Self>> {
        let origins = &audience.origins;
        let classes = canonical_ids(snapshot, origins.iter().map(|origin| origin.id).collect_vec()).await?;
        let people: HashSet<_> =
            origins.iter().filter(|it| it.is_person).filter_map(|it| classes.get(&it.id)).collect();
        let party = |id: EntityId| classes.get(&id).filter(|class| people.contains(class)).map_or(id, |class| *class);
        let places = (0..origins.len()).into_group_map_by(|&place| party(origins[place].id));
        Ok(places.into_values().sorted().map(Self).collect())
    }

    pub(crate) fn best<'a>(&self, audience: &'a Audience) -> &'a Origin {
        &audience.origins[self.0[0]]
    }

    pub(crate) fn records<'a>(&self, audience: &'a Audience) -> impl Iterator<Item = &'a Origin> {
        self.0.iter().map(|&place| &audience.origins[place])
    }

    pub(crate) fn is_intermediate(&self, audience: &Audience) -> bool {
        self.records(audience).all(|origin| origin.is_intermediate)
    }
}
