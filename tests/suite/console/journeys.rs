//! What people come to the console to do, in a real browser.

use std::path::Path;
use std::process::Stdio;

use itertools::Itertools as _;
use serde_json::json;
use tempfile::TempDir;
use tokio::io::{AsyncBufReadExt as _, BufReader};
use tokio::process::{Child, Command};

use super::browser::Browser;
use super::site::Site;
use crate::harness::process::binary;
use crate::harness::{Graph, lab2};

/// `selvage serve` on a new store, and the link that it prints.
async fn serve(store: &Path) -> (Child, String) {
    let mut command = Command::new(binary("selvage"));
    command.env_clear().arg("serve").arg("--store").arg(store).args(["--listen", "127.0.0.1:0"]);
    let mut server = command.stdout(Stdio::piped()).stderr(Stdio::null()).kill_on_drop(true).spawn().unwrap();
    let mut lines = BufReader::new(server.stdout.as_mut().unwrap()).lines();
    loop {
        let line = lines.next_line().await.unwrap().unwrap();
        if line.trim().starts_with("http://") {
            return (server, line.trim().to_owned());
        }
    }
}

#[tokio::test]
async fn a_newcomer_gets_from_the_printed_link_through_an_upload_to_a_drawn_path() {
    let Some(browser) = Browser::start().await else { return };
    let store = TempDir::new().unwrap();
    let (_server, link) = serve(&store.path().join("new")).await;
    browser.open(&link).await;
    browser.choose("Open the console").await;
    browser.assert_shows("Drop in an export").await;

    let files =
        Path::new(env!("CARGO_MANIFEST_DIR")).join("../fixtures/lab2").canonicalize().unwrap().read_dir().unwrap();
    browser.fill("files", &files.map(|file| file.unwrap().path().display().to_string()).join("\n")).await;
    browser.choose("Preview").await;
    browser.assert_shows("Nothing has changed yet").await;
    browser.choose("Apply 5 scans").await;
    assert_eq!(browser.evaluate("document.querySelectorAll('a.path').length").await, lab2::expected_paths().len());

    browser.search("bedrock-hr-agent").await;
    browser.choose("Reach →").await;
    browser.choose("6 hops →").await;
    let drawn =
        |css: &str, what: &str| format!("[...document.querySelectorAll('.on-wide {css}')].map(it => it.{what})");
    assert_eq!(browser.evaluate(&drawn(".lane text", "textContent")).await, json!(["AWS", "Entra ID", "ServiceNow"]));
    assert_eq!(browser.evaluate(&drawn(".node", "tagName")).await.as_array().unwrap().len(), 7);
    assert_eq!(browser.evaluate(&drawn(".hop", "classList[1]")).await[3], "inferred");

    browser.click(".on-wide .hop.inferred .pill ~ text").await;
    let evidence = browser.text("li:target").await;
    assert!(evidence.contains("aws-oidc-federation-to-entra-sp") && evidence.contains("Inferred"), "{evidence}");
    browser.close().await;
}

#[tokio::test]
async fn a_held_scan_is_reviewed_and_approved() {
    let site = Site::with_held_scan().await;
    let Some(browser) = Browser::on(&site).await else { return };
    browser.choose("Review it").await;
    browser.assert_shows("5 of 5 workloads are missing").await;

    browser.choose("Approve").await;
    browser.assert_shows("Removed\n5").await;
    browser.assert_shows("Access closed\n25").await;
    assert_eq!(site.world.paths().await.len(), 25, "showing the effect must not have it");

    browser.fill("reason", "The jobs were retired").await;
    browser.choose("Approve").await;
    browser.assert_shows("The jobs were retired").await;
    assert_eq!(site.world.paths().await.len(), 0);
    assert_eq!(site.world.source_ids("status=removed").await.len(), 5);
    browser.close().await;
}

#[tokio::test]
async fn a_sync_is_rolled_back() {
    let site = Site::empty().await;
    let whole = (0..5).fold(Graph::of("c").node("identity", "role").workload("job", "role"), |graph, n| {
        graph.grant("role", &format!("data-{n}"))
    });
    site.world.send(&whole).await;
    site.world.send(&whole.without_edge("role", "role:data-0:role")).await;
    let Some(browser) = Browser::on(&site).await else { return };

    browser.choose("Syncs").await;
    browser.follow("//tr[contains(., 's2')]//a").await;
    browser.choose("Roll back").await;
    browser.assert_shows("Access opened\n2\n1 path, 1 grant").await;
    assert_eq!(site.world.paths().await.len(), 4, "showing the effect must not have it");

    browser.choose("Roll back").await;
    browser.assert_shows("Rolled back").await;
    assert_eq!(site.world.paths().await.len(), 5);
    browser.close().await;
}

#[tokio::test]
async fn a_link_is_disabled_and_brought_back() {
    let site = Site::with_lab2().await;
    let Some(browser) = Browser::on(&site).await else { return };
    let canonical_id = async || site.world.entity(lab2::ROLE).await["canonical_identity_id"].clone();
    browser.open(&format!("{}/entities/{}", site.origin, site.world.id(lab2::ROLE).await)).await;
    browser.assert_shows("Linked across 3 systems").await;

    browser.follow("//li[contains(., 'aws-oidc-federation-to-entra-sp')]/a[. = 'Disable this link']").await;
    browser.assert_shows("4 paths").await;
    browser.fill("reason", "Not the same thing").await;
    browser.choose("Disable this link").await;
    assert!(canonical_id().await.is_null());
    assert_eq!(site.world.paths().await.len(), 6);

    browser.choose("Settings").await;
    browser.assert_shows("Not the same thing").await;
    browser.choose("Lift the block").await;
    assert!(canonical_id().await.is_string());
    assert_eq!(site.world.paths().await.len(), 10);
    browser.close().await;
}
