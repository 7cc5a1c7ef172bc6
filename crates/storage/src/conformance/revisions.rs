//! Rows and their history.

use selvage_domain::{Digest, TenantId};

use super::fixture::*;
use crate::{Effect, Expect, Select, Write};

pub async fn each_revision_stays_readable(f: Fixture<'_>) {
    f.revise([put("a", "1"), put("b", "1"), close("never there")]).await;
    f.revise([put("a", "2"), close("b")]).await;
    f.revise([put("b", "3")]).await;

    assert_eq!(f.head().await, 3);
    assert!(f.things(0).await.is_empty());
    assert_eq!(f.things(1).await, ["a=1", "b=1"]);
    assert_eq!(f.things(2).await, ["a=2"]);
    assert_eq!(f.things(3).await, ["a=2", "b=3"]);
    assert_eq!(f.history(3, "b").await, [(1, Some(2)), (3, None)]);
    assert_eq!(f.history(1, "b").await, [(1, None)]);
}

pub async fn nothing_is_seen_before_it_is_published(f: Fixture<'_>) {
    f.revise([put("a", "1"), put("b", "1")]).await;
    let lease = f.begin().await;
    f.store.write(&lease, vec![put("a", "2"), close("b"), put("c", "2")]).await.unwrap();

    assert_eq!(f.head().await, 1);
    assert_eq!(f.things(1).await, ["a=1", "b=1"]);
    assert_eq!(f.history(1, "a").await, [(1, None)]);

    f.store.publish(&lease, &[]).await.unwrap();
    assert_eq!(f.things(2).await, ["a=2", "c=2"]);
}

pub async fn repeating_a_batch_changes_nothing(f: Fixture<'_>) {
    f.revise([put("a", "1"), put("b", "1")]).await;
    let lease = f.begin().await;
    let batch = vec![put("a", "2"), close("b"), put("c", "2")];
    for batch in [batch.clone(), Vec::new(), batch] {
        f.store.write(&lease, batch).await.unwrap();
    }
    f.store.publish(&lease, &[]).await.unwrap();

    assert_eq!(f.history(2, "a").await, [(1, Some(2)), (2, None)]);
    assert_eq!(f.history(2, "b").await, [(1, Some(2))]);
    assert_eq!(f.history(2, "c").await, [(2, None)]);
}

pub async fn erase_deletes_only_closed_versions(f: Fixture<'_>) {
    f.revise([put("a", "1"), put("b", "1")]).await;
    f.revise([put("a", "2"), put("b", "2")]).await;
    f.revise([close("a"), Write::Erase(&THINGS, "a".to_owned())]).await;

    assert_eq!(f.history(3, "a").await, [(2, Some(3))]);
    assert_eq!(f.history(3, "b").await, [(1, Some(2)), (2, None)]);
}

pub async fn tenants_share_nothing(f: Fixture<'_>) {
    let other = f.for_tenant("$tenant' --");
    let deployment = Fixture { store: f.store, tenant: TenantId::deployment() };
    f.revise([put("a", "mine")]).await;
    other.revise([put("a", "theirs")]).await;
    other.revise([close("a")]).await;
    let receipt = Effect::Put(&RECEIPTS, row("r", Some("g"), "1"), Expect::Absent);
    deployment.store.commit(&deployment.tenant, &[receipt]).await.unwrap();
    let digest = Digest::of("blob");
    f.store.put_blobs(&other.tenant, vec![(digest, b"blob".to_vec())]).await.unwrap();
    other.enqueue([job("theirs")]).await;

    assert_eq!((f.head().await, other.head().await, deployment.head().await), (1, 2, 0));
    assert_eq!(f.things(1).await, ["a=mine"]);
    assert_eq!(f.history(2, "a").await, [(1, None)]);
    assert_eq!(f.receipts(Select::Index("group", vec!["g".to_owned()])).await, []);
    assert_eq!(f.store.blobs(&f.tenant, &[digest]).await.unwrap(), [None]);
    assert_eq!(f.store.missing_blobs(&f.tenant, &[digest]).await.unwrap(), [digest]);
    assert_eq!(f.jobs().await, []);
    assert_eq!(f.store.jobs(None).await.unwrap(), other.jobs().await);
    assert_eq!(f.store.tenants().await.unwrap(), [other.tenant, f.tenant]);
}
