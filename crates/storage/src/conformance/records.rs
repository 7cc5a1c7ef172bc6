//! What lies outside a tenant's history: records and blobs.

use selvage_domain::Digest;

use super::fixture::*;
use crate::{Effect, Expect, Record, Select, StoreError};

fn receipt(key: &str, body: &str, expect: Expect) -> Effect {
    Effect::Put(&RECEIPTS, row(key, None, body), expect)
}

fn record(key: &str, body: &str, generation: u64) -> Record {
    Record { key: key.to_owned(), body: body.to_owned(), generation }
}

pub async fn a_record_counts_its_generations(f: Fixture<'_>) {
    for (generation, expect) in (1..).zip([Expect::Absent, Expect::Generation(1), Expect::Anything]) {
        f.store.commit(&f.tenant, &[receipt("r", "same", expect)]).await.unwrap();
        assert_eq!(f.receipts(Select::All).await, [record("r", "same", generation)]);
    }
    let deletes = ["r", "never there"].map(|key| Effect::Delete(&RECEIPTS, key.to_owned()));
    f.store.commit(&f.tenant, &deletes).await.unwrap();
    f.store.commit(&f.tenant, &[]).await.unwrap();
    assert_eq!(f.receipts(Select::All).await, []);
}

pub async fn an_unmet_expectation_applies_no_effect(f: Fixture<'_>) {
    f.store.commit(&f.tenant, &[receipt("r", "first", Expect::Anything)]).await.unwrap();
    for (key, expect) in [("r", Expect::Absent), ("r", Expect::Generation(2)), ("absent", Expect::Generation(1))] {
        let effects = [receipt("new", "1", Expect::Absent), Effect::Enqueue(job("j")), receipt(key, "second", expect)];
        let outcome = f.store.commit(&f.tenant, &effects).await;
        assert_eq!(outcome, Err(StoreError::Conflict { table: "receipts", key: key.to_owned() }));
    }
    assert_eq!(f.receipts(Select::All).await, [record("r", "first", 1)]);
    assert_eq!(f.jobs().await, []);
}

pub async fn a_changed_record_moves_in_its_index(f: Fixture<'_>) {
    for group in [Some("old"), Some("new"), None] {
        f.store.commit(&f.tenant, &[Effect::Put(&RECEIPTS, row("r", group, "1"), Expect::Anything)]).await.unwrap();
        for value in ["old", "new"] {
            let found = f.receipts(Select::Index("group", vec![value.to_owned()])).await;
            assert_eq!(found.len(), usize::from(group == Some(value)));
        }
    }
}

pub async fn blobs_are_kept_once_and_read_in_order(f: Fixture<'_>) {
    let largest: Vec<u8> = (0..=255).cycle().take(4 << 20).collect();
    let [a, b, c, d, e, empty, absent] = ["a", "b", "c", "d", "e", "empty", "absent"].map(Digest::of);
    f.store.put_blobs(&f.tenant, [a, b, c, d, e].map(|digest| (digest, largest.clone())).into()).await.unwrap();
    f.store.put_blobs(&f.tenant, vec![(a, vec![1]), (empty, Vec::new()), (empty, Vec::new())]).await.unwrap();
    f.store.put_blobs(&f.tenant, Vec::new()).await.unwrap();

    let found = f.store.blobs(&f.tenant, &[empty, absent, a, b, c, d, e, a]).await.unwrap();
    assert_eq!(found[..2], [Some(Vec::new()), None]);
    assert_eq!(found[2..].iter().filter(|blob| blob.as_ref() == Some(&largest)).count(), 6);
    let other = Digest::of("other");
    assert_eq!(f.store.missing_blobs(&f.tenant, &[other, a, absent, empty]).await.unwrap(), [other, absent]);
}
