//! The webhook settings, against the test's own listener.

use selvage_pipeline::Role;

use super::site::Site;
use crate::alerts::receiver::{Receiver, TOKEN};

#[tokio::test]
async fn a_webhook_is_added_tried_and_deleted_and_its_secrets_show_once_at_most() {
    let receiver = Receiver::answering(&[]).await;
    let site = Site::of(receiver.process(&Site::empty().await.world, "key", &["127.0.0.1"])).await;
    let visit = site.visit(Role::Admin).await;
    let added = visit.post("/settings/webhooks", &[("url", &receiver.url), ("format", "slack"), ("name", "")]).await;
    added.assert_says("whsec_");
    let reloaded = visit.post("/settings/webhooks", &[("url", &receiver.url), ("format", "slack"), ("name", "")]).await;
    reloaded.assert_reads("has not been added again");
    assert_eq!(site.world.items("/settings/webhooks").await.len(), 1);
    let form = |ending| added.values_after("action=\"").find(|action| action.ends_with(ending)).unwrap();

    visit.post(&form("/test"), &[]).await;
    assert_eq!(receiver.requests().len(), 1);
    let page = visit.page("/settings/webhooks").await;
    page.assert_says("Delivered");
    assert!(!page.html.contains("whsec_") && !page.html.contains(TOKEN) && !added.html.contains(TOKEN));

    visit.post(&form("/delete"), &[]).await;
    assert!(site.world.items("/settings/webhooks").await.is_empty());
}
