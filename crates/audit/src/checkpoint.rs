//! The start of a pruned record: the signed checkpoint, and the rows that it covers.

use selvage_attestation::{Attested, Manifest, layout};
use selvage_pipeline::{Replayer, Resumed};

use crate::Difference;
use crate::export::Folder;

pub(crate) struct Start {
    /// Of the prune, which comes later in the chain.
    pub(crate) signed_by: Attested<Manifest>,
    /// Of the horizon.
    pub(crate) first: Attested<Manifest>,
    pub(crate) resumed: Resumed,
}

/// `None` for a record that starts with its first revision.
pub(crate) async fn restore(folder: &Folder, replayer: &mut Replayer) -> Result<Option<Start>, Difference> {
    if folder.names_under(layout::CHECKPOINT_FOLDER).next().is_none() {
        return Ok(None);
    }
    let open = |[manifest, journal]: [&str; 2]| {
        let manifest = folder.manifest(manifest)?;
        Ok((folder.journal(journal, &manifest.predicate)?, manifest))
    };
    let ((prune, signed_by), (entry, first)) = (open(layout::CHECKPOINT_RUN)?, open(layout::HORIZON_RUN)?);
    let files = folder.names_under(layout::CHECKPOINT_ROWS).map(|name| folder.read(name));
    let resumed = replayer.resume((&prune, &signed_by), (&entry, &first), files).await;
    let resumed = resumed.map_err(|error| Difference::new(format!("{}*", layout::CHECKPOINT_FOLDER), error))?;
    Ok(Some(Start { signed_by, first, resumed }))
}
