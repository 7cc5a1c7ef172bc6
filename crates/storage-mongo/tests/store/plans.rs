use futures::TryStreamExt;
use mongodb::Database;
use mongodb::bson::doc;
use selvage_domain::Revision;
use selvage_storage::conformance::{Fixture, THINGS, put, row};
use selvage_storage::{Boundary, Order, Page, Select, Store, VersionPage, Write};
use serde::Deserialize;

use crate::{fresh_store, raw};

#[tokio::test]
async fn a_page_costs_its_own_size_and_no_sort() {
    let Some((store, database)) = fresh_store().await else { return };
    let (f, db) = (Fixture::new(&store), raw(&database).await);
    let rows =
        (0..3000).map(|n| Write::Put(&THINGS, row(&format!("{}.|{n:04}", n % 6), Some(&(n % 4).to_string()), "1")));
    f.revise(rows.clone()).await;
    f.revise(rows).await;
    let texts = |texts: &[&str]| texts.iter().map(ToString::to_string).collect::<Vec<_>>();
    let selections = [
        Select::All,
        Select::Keys(texts(&["0.|0000", "5.|0005"])),
        Select::Prefixes(texts(&["3.|"])),
        Select::Prefixes(texts(&["0.|", "5.|"])),
        Select::Index("group", texts(&["1"])),
        Select::Index("group", texts(&["1", "2", "3"])),
    ];
    for order in [Order::Ascending, Order::Descending] {
        let after = "3.|1503".to_owned();
        for select in &selections {
            let page = Page { after: Some(after.clone()), limit: 10, order };
            let read = store.rows(&f.tenant, &THINGS, Revision(2), select, &page);
            assert!(keys_examined(&db, read).await <= 30, "{select:?} {order:?}");
        }
        for boundary in [Boundary::Opened, Boundary::Closed] {
            let after = Some((Revision(2), after.clone()));
            let page = VersionPage { boundary, since: Revision(0), through: Revision(2), after, limit: 10, order };
            assert!(keys_examined(&db, store.versions(&f.tenant, &THINGS, &page)).await <= 12, "{page:?}");
        }
    }
}

#[tokio::test]
async fn reading_one_key_does_not_walk_its_history() {
    let Some((store, database)) = fresh_store().await else { return };
    let (f, db) = (Fixture::new(&store), raw(&database).await);
    for _ in 0..10 {
        f.revise([put("a", "1")]).await;
    }
    let (select, page) = (Select::Keys(vec!["a".to_owned()]), Page::first(1));
    assert_eq!(keys_examined(&db, store.rows(&f.tenant, &THINGS, Revision(10), &select, &page)).await, 1);
}

/// Fails if the server scanned the collection or sorted in memory.
async fn keys_examined<T, E: std::fmt::Debug>(db: &Database, read: impl Future<Output = Result<T, E>>) -> u64 {
    let profile = db.collection::<Operation>("system.profile");
    db.run_command(doc! { "profile": 2 }).await.unwrap();
    read.await.unwrap();
    db.run_command(doc! { "profile": 0 }).await.unwrap();
    let finds: Vec<_> = profile.find(doc! { "command.find": "things" }).await.unwrap().try_collect().await.unwrap();
    profile.drop().await.unwrap();

    assert!(!finds.is_empty());
    assert!(finds.iter().all(|find| find.plan_summary.starts_with("IXSCAN") && !find.has_sort_stage), "{finds:?}");
    finds.iter().map(|find| find.keys_examined).sum()
}

#[derive(Debug, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Operation {
    plan_summary: String,
    keys_examined: u64,
    #[serde(default)]
    has_sort_stage: bool,
}
