//! Whatever a connector or a person writes stays text.

use std::collections::{BTreeSet, VecDeque};

use itertools::Itertools as _;
use selvage_pipeline::Role;
use serde_json::{Value, json};

use super::browser::Browser;
use super::site::{Site, Visit};
use crate::harness::Graph;

/// It tries to leave an attribute, a title and a drawing, and every element that it would make has one class.
const MARKUP: &str = "\"'></title></svg><script class=x>document.title=1</script><img class=x src=x>";

fn marked(name: &str) -> String {
    format!("{name}{MARKUP}")
}

/// Every name, key and value holds the markup: linked and ambiguous people, paths, a finding, and a held scan.
async fn marked_site() -> Site {
    let site = Site::empty().await;
    let properties = json!({"subtype": MARKUP, MARKUP: MARKUP, "actions": [MARKUP], "sensitivity": "restricted", "tags": {"type": "agent"}});
    let person = |graph: Graph, id: &str, email: &str| {
        graph.node_with(
            "human_identity",
            &marked(id),
            json!({"email": format!("{email}@example.com"), "note": marked(id)}),
        )
    };
    let [job, role, permission, data] = ["job", "role", "permission", "data"].map(marked);
    let mut graph = Graph::of(&marked("one")).system(&marked("system"));
    for (kind, id) in [("workload", &job), ("identity", &role), ("permission", &permission), ("resource", &data)] {
        graph = graph.node_with(kind, id, properties.clone());
    }
    let graph =
        graph.edge(&job, "RUNS_AS", &role).edge(&role, "GRANTS", &permission).edge(&permission, "APPLIES_TO", &data);
    let graph = graph.reference("identity", &marked("elsewhere")).edge(&role, "TRUSTED_BY", &marked("elsewhere"));
    let graph = person(person(person(graph, "a", "linked"), "b", "twice"), "c", "twice");
    site.world.send(&graph).await;
    site.world.send(&person(person(Graph::of("two"), "d", "linked"), "e", "twice")).await;

    let complaining = json!({"mode": "full", "errors": {"permissionDenied": [MARKUP]}});
    let mut held = site.world.scan_of(&graph.without([&job]).field("scanScope", complaining));
    held["syncId"] = MARKUP.into();
    assert_eq!(site.world.send_scan(held).await["metrics"]["quarantined"], true);
    site
}

/// The same for two addresses that differ only in ids and values.
fn shape(path: &str) -> String {
    let (path, query) = path.split_once('?').unwrap_or((path, ""));
    let segments = path.split('/').map(|it| if it.bytes().any(|byte| byte.is_ascii_digit()) { "*" } else { it });
    let names = query.split('&').filter_map(|pair| Some(pair.split_once('=')?.0)).sorted().join("&");
    format!("{}?{names}", segments.format("/"))
}

/// Follows every link. Gives the pages that show the markup.
async fn crawl(visit: &Visit, starts: Vec<String>) -> Vec<String> {
    let (mut seen, mut queue, mut showing) = (BTreeSet::from_iter(starts.clone()), VecDeque::from(starts), Vec::new());
    while let Some(path) = queue.pop_front() {
        let page = visit.page(&path).await;
        if page.headers.get("content-disposition").is_some_and(|it| it.as_bytes().starts_with(b"attachment")) {
            continue;
        }
        assert!(!page.html.contains("<script") && !page.html.contains("<img class=x"), "{path}: {}", page.html);
        let links = page.values_after("href=\"").map(|link| link.split('#').next().unwrap().to_owned());
        // Filters and what-ifs combine without end, and one at a time shows all that they put on a page.
        let is_simple = |link: &String| link.starts_with('/') && !link.contains('&') && !link.contains("%2C");
        queue.extend(links.filter(|link| is_simple(link) && seen.insert(link.clone())));
        showing.extend(page.html.contains("&lt;script").then_some(path));
    }
    showing
}

#[tokio::test]
async fn an_entity_named_with_html_and_script_stays_text_on_every_page() {
    let site = marked_site().await;
    let visit = site.visit(Role::Operator).await;
    let scan = site.world.scan_of(&Graph::of(&marked("three")).node("workload", &marked("new"))).to_string();
    let preview = visit.upload(&[("<script class=x>.json", scan.as_bytes())]).await.leads_to().to_owned();
    let asking = |path: &str, name: &str| {
        let request = visit.request(reqwest::Method::GET, path).query(&[(name, marked("data"))]).build().unwrap();
        format!("{path}?{}", request.url().query().unwrap())
    };
    let showing =
        crawl(&visit, vec!["/".to_owned(), preview, asking("/who-can", "resource"), asking("/entities", "q")]).await;

    let pages: Vec<_> = showing.into_iter().unique_by(|path| shape(path)).collect();
    let shapes: Vec<_> = pages.iter().map(|path| shape(path)).collect();
    let expected = [
        "/?",
        "/paths/*?",
        "/entities/*?",
        "/entities/*/reach?show",
        "/links/*?",
        "/syncs/*/approve?",
        "/upload/*?",
        "/findings/*?",
        "/risks/*?",
        "/agents/*?",
        "/blast?who",
        "/people?who",
        "/connectors?",
    ];
    assert!(expected.iter().all(|it| shapes.iter().any(|shape| shape == it)), "the crawl saw only {shapes:#?}");

    let Some(browser) = Browser::start().await else { return };
    browser.open(&site.origin).await;
    browser.fill("key", &site.key(Role::Operator).await.key).await;
    browser.choose("Sign in").await;
    for path in pages {
        browser.open(&format!("{}{path}", site.origin)).await;
        let probe =
            "[document.querySelectorAll('.x, script').length, document.body.textContent.includes('<script class=x>')]";
        assert_eq!(browser.evaluate(probe).await, json!([0, true]), "{path}");
    }
    browser.close().await;
}

#[tokio::test]
async fn a_script_that_did_get_into_a_page_would_not_run() {
    let site = Site::empty().await;
    let Some(browser) = Browser::on(&site).await else { return };
    let planted = "(document.body.append(Object.assign(document.createElement('script'), {text: 'window.ran = true'})), window.ran)";
    assert_eq!(browser.evaluate(planted).await, Value::Null);
    assert_eq!(browser.evaluate("getComputedStyle(document.querySelector('.shell')).display").await, "grid");
    browser.close().await;
}
