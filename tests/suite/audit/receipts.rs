//! A destination's receipt is checked, and joins the chain.

use std::fs;

use futures::TryStreamExt as _;
use selvage_attestation::layout;
use selvage_domain::{Digest, Revision};
use selvage_pipeline::Role;
use serde_json::json;

use super::{Export, estate, load_lab_2, signing, trusting};
use crate::harness::{HOUR, World};

on_both_stores!(only_a_receipt_for_the_right_bytes_joins_the_chain, an_export_names_its_run_and_takes_a_receipt_later);

async fn only_a_receipt_for_the_right_bytes_joins_the_chain(world: World) {
    let world = signing(&world, &[1]);
    world.send(&estate()).await;
    let (destination, manifest) = (world.with_role(Role::Ingest).await, world.get("/manifests/2").await);
    let stored = Digest::of(fs::read(Export::whole(&world).await.path(&layout::manifest(Revision(2)))).unwrap());
    let receipt = json!({
        "destination": "onelake://security/manifests/2", "run_id": manifest["run_id"],
        "manifest_sha256": manifest["sha256"], "sha256": stored,
    });
    let other = json!(Digest::of("other"));
    for (field, value, status) in
        [("sha256", &other, 409), ("manifest_sha256", &other, 409), ("destination", &json!("a?sig=x"), 400)]
    {
        let mut wrong = receipt.clone();
        wrong[field] = value.clone();
        let reply = destination.call("POST", "/receipts", wrong.to_string()).await;
        assert!(reply.status == status && reply.body["detail"].as_str().unwrap().starts_with(field), "{reply:?}");
    }
    assert_eq!(world.neighbour().await.call("POST", "/receipts", receipt.to_string()).await.status, 404);

    let recorded = destination.post("/receipts", receipt.clone()).await;
    assert_eq!(destination.post("/receipts", receipt).await, recorded);
    assert_eq!(world.items("/receipts").await, [recorded]);
    assert_eq!(world.get("/manifests/3").await["manifest"]["header"]["inputs"][0]["sha256"], json!(stored));
    assert_eq!(Export::whole(&world).await.verified(&trusting(&[1])).await.replayed["receipt"], 1);
}

async fn an_export_names_its_run_and_takes_a_receipt_later(world: World) {
    load_lab_2(&world).await;
    let manifest = world.get("/manifests?limit=1").await["items"][0].take();
    let mut receipts = Vec::new();
    for format in ["csv", "jsonl", "dot", "sarif", "opengraph"] {
        let query = json!({"format": format});
        let export = world.service.export(&world.tenant, serde_json::from_value(query.clone()).unwrap()).await.unwrap();
        let tag = json!(export.tag);
        assert_eq!(tag, json!({"run_id": manifest["run_id"], "manifest_sha256": manifest["sha256"]}));
        let text = String::from_utf8(export.chunks.try_concat().await.unwrap()).unwrap();
        let is_tagged = ["run_id", "manifest_sha256"].iter().all(|name| text.contains(tag[name].as_str().unwrap()));
        assert_eq!(is_tagged, format != "opengraph", "{format}");
        receipts.push(json!({
            "destination": "lakehouse", "run_id": tag["run_id"], "manifest_sha256": tag["manifest_sha256"],
            "export": query, "sha256": Digest::of(text),
        }));
    }

    world.send(&estate()).await;
    world.pass(100 * HOUR).await;
    for mut receipt in receipts {
        world.post("/receipts", receipt.clone()).await;
        receipt["sha256"] = json!(Digest::of("a row short"));
        assert_eq!(world.call("POST", "/receipts", receipt.to_string()).await.status, 409);
    }
    assert_eq!(Export::whole(&world).await.verified(&trusting(&[])).await.replayed["receipt"], 5);
}
