//! What a store that can be pruned must do.

use selvage_domain::{Digest, Revision};

use super::fixture::{Fixture, THINGS, put};
use crate::StoreError;

pub async fn deletes_only_what_is_named_and_only_under_a_lease(f: Fixture<'_>) {
    let (other, digests) = (f.for_tenant("other"), [Digest::of("old"), Digest::of("kept")]);
    for tenant in [&f, &other] {
        tenant.revise([put("a", "1"), put("b", "1")]).await;
        tenant.revise([put("a", "2")]).await;
        f.store.put_blobs(&tenant.tenant, digests.map(|digest| (digest, vec![1])).into()).await.unwrap();
    }
    let (lease, first) = (f.begin().await, |key: &str| vec![(key.to_owned(), Revision(1))]);
    for _ in 0..2 {
        f.store.delete_versions(&lease, &THINGS, first("a")).await.unwrap();
        f.store.delete_blobs(&lease, vec![digests[0]]).await.unwrap();
    }
    f.store.publish(&lease, &[]).await.unwrap();
    assert_eq!(f.store.delete_versions(&lease, &THINGS, first("b")).await, Err(StoreError::LeaseLost));
    assert_eq!(f.store.delete_blobs(&lease, vec![digests[1]]).await, Err(StoreError::LeaseLost));
    f.store.compact().await.unwrap();

    assert_eq!(f.history(3, "a").await, [(2, None)]);
    assert_eq!(f.things(3).await, ["a=2", "b=1"]);
    assert_eq!(f.store.missing_blobs(&f.tenant, &digests).await.unwrap(), [digests[0]]);
    assert_eq!(other.things(1).await, ["a=1", "b=1"]);
    assert_eq!(f.store.missing_blobs(&other.tenant, &digests).await.unwrap(), []);
}
