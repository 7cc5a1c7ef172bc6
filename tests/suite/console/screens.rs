//! Risks, agents, people, blast radius, one request and assertions.

use itertools::Itertools as _;
use serde_json::json;

use super::answers::{payroll, site_with};
use super::site::Site;
use crate::authority::asking::route;
use crate::authority::company::{DEV, PROD, statement};
use crate::harness::Graph;
use crate::risks::town::{ADMIN, PII, Town, allow, reads_pii, role_arn, service};

/// `builder` can run code as `admin`, and `export` reads the bucket but for one folder.
fn town() -> Town {
    let passing = json!([allow("iam:PassRole", &role_arn(PROD, "admin")), allow("lambda:*", "*")]);
    let limited = json!([reads_pii(), statement("Deny", "s3:GetObject", &format!("{PII}/hr/*"))]);
    Town::new()
        .role(PROD, "admin", service(), json!(ADMIN))
        .user(PROD, "builder", &[], passing)
        .function(PROD, "export", limited)
}

#[tokio::test]
async fn the_overview_leads_with_the_ranking_and_each_risk_has_its_route_and_a_fix_that_works() {
    let site = site_with(&town()).await;
    let (visit, risks) = (site.admin().await, site.world.items("/risks").await);
    let overview = visit.page("/").await;
    let ids = risks.iter().map(|it| it["id"].as_str().unwrap()).collect_vec();
    assert_eq!(overview.values_after("href=\"/risks/").collect_vec(), ids[..ids.len().min(5)]);
    assert!(overview.text().find("Fix these first") < overview.text().find("Open findings"));

    for (risk, id) in risks.iter().zip(ids) {
        let page = visit.page(&format!("/risks/{id}")).await;
        page.assert_says("class=\"lanes\"");
        assert_eq!(page.html.contains(" escalates\""), risk["escalations"] != json!([]), "{risk:#}");
        visit.page(&page.link("/what-if?")).await.assert_reads("Findings that would close");
    }
    assert!(risks.iter().any(|it| it["escalations"] != json!([])));
}

#[tokio::test]
async fn an_account_has_one_card_and_the_unhealthy_come_first() {
    let site = site_with(&town()).await;
    site.world.send(&Graph::of("zoo").many("identity", 10)).await;
    site.world.send(&Graph::of("zoo").many("identity", 2)).await;
    let cards = site.admin().await.page("/").await.values_after("href=\"/connectors?source=").collect_vec();
    assert!(cards.len() < site.world.items("/connectors/health").await.len() && cards.iter().all_unique());
    assert!(cards[0] == "zoo" && cards.contains(&PROD.to_owned()) && cards.contains(&DEV.to_owned()), "{cards:?}");
}

#[tokio::test]
async fn drawings_show_escalation_and_limits() {
    let visit = site_with(&town()).await.admin().await;
    let marks = async |path: &str| {
        let page = visit.page(path).await;
        let drawing = page.html.split_once("<figcaption").unwrap().0;
        ["mark escalation", "mark limit"].map(|mark| drawing.contains(mark))
    };
    assert_eq!(marks("/entities/export/reach").await, [false, true]);
    assert_eq!(marks("/entities/builder/reach").await, [true, true]);
    assert_eq!(marks("/entities/builder/reach?no_escalation=true").await, [false, true]);
    assert_eq!(marks(&visit.page("/paths?workload=export").await.link("/paths/")).await, [false, true]);
}

#[tokio::test]
async fn one_request_is_explained_layer_by_layer() {
    let visit = site_with(&town()).await.admin().await;
    let ask = async |key: &str| {
        let question = [("who", "export"), ("action", "s3:GetObject"), ("resource", &format!("{PII}/{key}"))];
        visit.page(&route("/can", &question)).await
    };
    let (allowed, denied) = (ask("a.csv").await, ask("hr/a.csv").await);
    allowed.assert_reads("Allowed. export , as export-role , can use s3:GetObject");
    allowed.assert_reads("Identity policy Allows");
    denied.assert_reads("Denied.");
    denied.assert_reads("\"Effect\": \"Deny\"");
    denied.assert_reads("Not taken into account");
    visit.get("/can?who=export").await.assert_reads("Say who asks");
}

#[tokio::test]
async fn a_blast_radius_has_the_api_s_counts_and_each_way_in_full() {
    let site = site_with(&town()).await;
    let (visit, counts) = (site.admin().await, site.world.get("/blast?who=builder").await["counts"].take());
    let page = visit.page("/blast?who=builder").await;
    page.assert_reads(&format!("Administers {} Sensitive data {}", counts["administers"], counts["sensitive"]));
    page.assert_reads("Not taken into account");
    let way = page.values_after("class=\"path\" href=\"").next().unwrap();
    visit.page(&way).await.assert_reads("escalates to");
}

#[tokio::test]
async fn an_agent_s_page_draws_its_callers_tools_and_data() {
    let site = Site::with_lab2().await;
    site.world.import_case("invoke-agent").await;
    let (visit, agents) = (site.admin().await, site.world.items("/agents").await);
    assert_eq!(visit.page("/agents").await.values_after("href=\"/agents/").count(), agents.len());
    let mut drawn = [0; 3];
    for agent in &agents {
        let page = visit.page(&format!("/agents/{}", agent["id"].as_str().unwrap())).await;
        let drawing = page.html.split_once("<figcaption").unwrap().0;
        for (count, list) in drawn.iter_mut().zip(["invokers", "tools", "reads"]) {
            let Some(id) = agent[list][0]["entity_id"].as_str() else { continue };
            assert!(drawing.contains(&format!("/entities/{id}")), "{list} of {agent:#}");
            *count += 1;
        }
        page.assert_reads("Not taken into account");
    }
    assert!(!drawn.contains(&0), "{drawn:?}");
}

#[tokio::test]
async fn a_person_s_page_says_whether_access_remains() {
    let site = Site::empty().await;
    let account = |connector: &str, enabled: bool| {
        let (id, properties) = (format!("ann-{connector}"), json!({"email": "ann@example.com", "enabled": enabled}));
        Graph::of(connector).node_with("human_identity", &id, properties).grant(&id, &format!("ledger-{connector}"))
    };
    site.world.send(&account("one", false)).await;
    site.world.send(&account("two", true)).await;
    let visit = site.admin().await;
    let page = visit.page(&visit.page("/entities/ann-one").await.link("/people?")).await;
    page.assert_reads("Has access: 1 of 2 accounts live");
    page.assert_reads("ledger-two");

    site.world.send(&account("two", false)).await;
    visit.page("/people?who=ann@example.com").await.assert_reads("No access remains");
}

#[tokio::test]
async fn an_assertion_shows_its_breaches_and_one_that_picks_nothing_does_not_hold() {
    let site = Site::empty().await;
    site.world.send(&payroll()).await;
    let rule = |name, from, to| json!({"name": name, "from": [from], "to": [to]});
    let assertions =
        [rule("kept", "data-0", "payroll"), rule("broken", "job", "payroll"), rule("idle", "nobody", "payroll")];
    site.world.set("finding", json!({"assertions": assertions})).await;
    let visit = site.admin().await;
    let page = visit.page("/assertions").await;
    page.assert_reads("the broken first. broken High 1 breach");
    page.assert_reads("idle High No breach, but see the warning");
    visit.page(&page.link("/findings?")).await.assert_reads("1 finding.");
}
