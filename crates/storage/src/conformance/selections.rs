//! Selections and paging, checked against plain filters.

use selvage_domain::Revision;

use super::fixture::*;
use crate::{Boundary, Effect, Expect, Order, Page, Row, Select, VersionPage, Write};

/// Text that means something to SQL, BSON, a pattern or a collation, or that sits at an edge of Unicode.
const KEYS: &[&str] = &[
    "",
    " ",
    "$ne",
    "%",
    "'; --",
    "(",
    ".*",
    "01",
    "1",
    "A",
    "\\",
    "\\E|",
    "^",
    "_",
    "a",
    "a b",
    "a.b",
    "a/",
    "a/1",
    "a/2",
    "a0",
    "axb",
    "a|b",
    "a|c",
    "e\u{301}",
    "é",
    "\u{d7ff}",
    "\u{d7ff}x",
    "\u{e000}",
    "\u{ffff}",
    "😀",
    "\u{10ffff}",
    "\u{10ffff}\u{10ffff}",
];
const GROUPS: [Option<&str>; 5] = [Some("$gt"), Some(""), None, Some("1"), Some("01")];
const ORDERS: [Order; 2] = [Order::Ascending, Order::Descending];

pub async fn every_selection_pages_as_a_plain_filter_would(f: Fixture<'_>) {
    let longest = "k".repeat(600);
    let keys = KEYS.iter().copied().chain([longest.as_str()]);
    let rows: Vec<_> = keys.zip(GROUPS.iter().cycle()).map(|(key, group)| row(key, *group, "1")).collect();
    f.revise([Write::Put(&THINGS, row("a/gone", Some("1"), "0")), Write::Put(&THINGS, row("a", Some("1"), "0"))]).await;
    f.revise(rows.iter().map(|row| Write::Put(&THINGS, row.clone())).chain([close("a/gone")])).await;
    f.revise([Write::Put(&THINGS, row("a/later", Some("1"), "3")), close("a/1")]).await;
    let records: Vec<_> = rows.iter().map(|row| Effect::Put(&RECEIPTS, row.clone(), Expect::Absent)).collect();
    f.store.commit(&f.tenant, &records).await.unwrap();

    for select in selections() {
        for (order, limit) in ORDERS.into_iter().flat_map(|order| [(order, 2), (order, 100)]) {
            let matching = rows.iter().filter(|row| matches(&select, row));
            let expected = sorted(matching.map(|row| row.key.clone()), order);
            assert_pages(&f, &select, &expected, Page { after: None, limit, order }).await;
        }
    }
    assert_pages(&f, &Select::All, &[], Page::first(0)).await;
}

fn selections() -> Vec<Select> {
    let texts = |texts: &[&str]| texts.iter().map(|text| (*text).to_owned()).collect::<Vec<_>>();
    let mut selections = vec![
        Select::All,
        Select::Keys(Vec::new()),
        Select::Keys(texts(&["a"])),
        Select::Keys(texts(KEYS)),
        Select::Keys(texts(&["é", "a", "a", "absent", "$ne", "a/gone", "a/later", "1"])),
        Select::Prefixes(Vec::new()),
        Select::Prefixes(texts(&["a/", "a", "a/1", "A", "\0"])),
        Select::Index("group", Vec::new()),
        Select::Index("group", texts(&["1"])),
        Select::Index("group", texts(&["$gt", "", "01", "01", "absent"])),
        Select::Index("spare", texts(&["1", ""])),
    ];
    for prefix in KEYS {
        selections.extend([Select::Prefixes(texts(&[prefix])), Select::Prefixes(texts(&[prefix, "k"]))]);
    }
    selections
}

fn matches(select: &Select, row: &Row) -> bool {
    match select {
        Select::All => true,
        Select::Keys(keys) => keys.contains(&row.key),
        Select::Prefixes(prefixes) => prefixes.iter().any(|prefix| row.key.starts_with(prefix)),
        Select::Index(index, values) => {
            let position = THINGS.indexes.iter().position(|name| name == index).unwrap();
            row.index_values[position].as_ref().is_some_and(|value| values.contains(value))
        }
    }
}

/// Reads both tables page by page, the revisioned one at revision 2, and one page past the end.
async fn assert_pages(f: &Fixture<'_>, select: &Select, expected: &[String], mut page: Page) {
    for expected in expected.chunks(page.limit.max(1)).chain([&[][..]]) {
        let rows = f.store.rows(&f.tenant, &THINGS, Revision(2), select, &page).await.unwrap();
        assert!(rows.iter().all(|row| row.valid_from == Revision(2) && row.valid_to.is_none()), "{rows:?}");
        assert_eq!(rows.into_iter().map(|row| row.key).collect::<Vec<_>>(), expected, "{select:?} {page:?}");
        let records = f.store.records(&f.tenant, &RECEIPTS, select, &page).await.unwrap();
        assert_eq!(records.into_iter().map(|row| row.key).collect::<Vec<_>>(), expected, "{select:?} {page:?}");
        page.after = expected.last().cloned();
    }
}

pub async fn versions_page_by_revision_and_then_key(f: Fixture<'_>) {
    f.revise([put("b", "1"), put("a", "1"), put("c", "1")]).await;
    f.revise([put("c", "2"), close("a"), put("d", "2")]).await;
    f.revise([]).await;
    f.revise([put("a", "4"), put("b", "4"), close("d")]).await;
    let versions: [(&str, u64, Option<u64>); 7] = [
        ("a", 1, Some(2)),
        ("b", 1, Some(4)),
        ("c", 1, Some(2)),
        ("c", 2, None),
        ("d", 2, Some(4)),
        ("a", 4, None),
        ("b", 4, None),
    ];

    for (boundary, order) in
        [Boundary::Opened, Boundary::Closed].into_iter().flat_map(|it| ORDERS.map(|order| (it, order)))
    {
        for (since, through, limit) in [(0, 4, 1), (0, 4, 2), (1, 4, 100), (0, 2, 2), (2, 3, 2), (4, 4, 2)] {
            let expected = versions.iter().filter_map(|&(key, from, to)| {
                let position = if boundary == Boundary::Opened { from } else { to? };
                let seen = (key.to_owned(), from, to.filter(|to| *to <= through));
                (since < position && position <= through).then_some((position, seen))
            });
            let (since, through) = (Revision(since), Revision(through));
            let mut page = VersionPage { boundary, since, through, after: None, limit, order };
            for expected in sorted(expected, order).chunks(limit).chain([&[][..]]) {
                let found = f.store.versions(&f.tenant, &THINGS, &page).await.unwrap();
                let found: Vec<_> =
                    found.into_iter().map(|it| (it.key, it.valid_from.0, it.valid_to.map(|to| to.0))).collect();
                assert_eq!(found, expected.iter().map(|(_, seen)| seen.clone()).collect::<Vec<_>>(), "{page:?}");
                page.after = expected.last().map(|(position, (key, ..))| (Revision(*position), key.clone()));
            }
        }
    }
}

pub async fn a_selection_takes_a_thousand_values(f: Fixture<'_>) {
    let numbers: Vec<_> = (0..Select::MAX_VALUES).map(|number| format!("{number:04}")).collect();
    // Each key's group lies far from its neighbours' groups.
    let rows = numbers.iter().enumerate().map(|(n, key)| row(key, Some(&numbers[n * 331 % numbers.len()]), "1"));
    f.revise([]).await;
    f.revise(rows.clone().map(|row| Write::Put(&THINGS, row))).await;
    let records: Vec<_> = rows.map(|row| Effect::Put(&RECEIPTS, row, Expect::Absent)).collect();
    f.store.commit(&f.tenant, &records).await.unwrap();

    let values = || numbers.clone();
    for select in [Select::Keys(values()), Select::Prefixes(values()), Select::Index("group", values())] {
        for order in ORDERS {
            assert_pages(&f, &select, &sorted(values(), order), Page { after: None, limit: 350, order }).await;
        }
    }
}

pub async fn hostile_bodies_come_back_unchanged(f: Fixture<'_>) {
    let large = format!("\"{}\"", "é".repeat(500_000));
    for body in [r#"{"$oid":"x", "a.b":"\u0000", "n":18446744073709551616.0}"#, "$body", "a\0b", "007", "", &large] {
        f.revise([put("a", body)]).await;
        assert_eq!(f.things(f.head().await).await, [format!("a={body}")]);

        let receipt = Effect::Put(&RECEIPTS, row("r", None, body), Expect::Anything);
        f.store.commit(&f.tenant, &[receipt, Effect::Enqueue(job(body))]).await.unwrap();
        assert_eq!(f.receipts(Select::All).await[0].body, body);
        assert_eq!(f.run(SYNC, 0).await.unwrap(), body);
    }
}

fn sorted<T: Ord>(items: impl IntoIterator<Item = T>, order: Order) -> Vec<T> {
    let mut items: Vec<_> = items.into_iter().collect();
    items.sort();
    if order == Order::Descending {
        items.reverse();
    }
    items
}
