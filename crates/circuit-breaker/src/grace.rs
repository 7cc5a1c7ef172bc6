//! What becomes of a stale claim between scans.

use selvage_domain::{Claim, Edge, Removal, Time};

use crate::{Permitted, SafetySettings};

/// Removes the claims whose grace has passed. `edges` are at least those that touch them.
pub fn expire(claims: Vec<Claim>, edges: Vec<Edge>, settings: &SafetySettings, now: Time) -> Permitted {
    remove(claims.into_iter().filter(|claim| settings.expiry(claim).is_some_and(|expiry| expiry <= now)), edges, now)
}

/// Removes stale claims on an operator's word, with no grace. A claim that is not stale stays.
pub fn confirm_removal(claims: Vec<Claim>, edges: Vec<Edge>, now: Time) -> Permitted {
    remove(claims, edges, now)
}

/// Clears the marks that held scans left on these claims. An absence that a trusted scan counted stays.
pub fn clear_stale_marks(claims: Vec<Claim>) -> Permitted {
    let marked = |claim: &Claim| claim.is_live() && claim.absence.as_ref().is_some_and(|absence| absence.counted == 0);
    let claims = claims.into_iter().filter(marked).map(|claim| Claim { absence: None, ..claim }).collect();
    Permitted { claims, ..Permitted::default() }
}

impl SafetySettings {
    /// When the claim's grace ends. No clock runs until a trusted scan has missed it.
    pub fn expiry(&self, claim: &Claim) -> Option<Time> {
        let absence = claim.absence.as_ref().filter(|absence| claim.is_live() && absence.counted > 0)?;
        Some(absence.since.plus(self.grace(claim.entity_type)))
    }
}

/// Each removal is stamped with the sync that began the absence, so rolling that sync back restores it.
fn remove(claims: impl IntoIterator<Item = Claim>, edges: Vec<Edge>, now: Time) -> Permitted {
    let removed = claims.into_iter().filter(Claim::is_live).filter_map(|claim| {
        let sync_id = claim.absence.as_ref()?.sync_id.clone();
        Some(Claim { removal: Some(Removal { sync_id, at: now, undone: false }), ..claim })
    });
    let mut permitted = Permitted { claims: removed.collect(), ..Permitted::default() };
    permitted.remove_edges_of_removed_claims(edges);
    permitted
}
