//! What a page says is what the API says, and is true.

use itertools::Itertools as _;
use serde_json::{Value, json};

use super::site::{Answer, Site};
use crate::authority::asking::route;
use crate::authority::company::{DEV, PROD};
use crate::authority::microsoft;
use crate::harness::Graph;
use crate::risks::town::{PII, Town, allow, reads_pii, service};

fn rows(page: &Answer) -> usize {
    page.html.matches("class=\"path\"").count()
}

/// A workload that reads the restricted `payroll`, and enough else that one loss trips no guard.
pub(super) fn payroll() -> Graph {
    let graph = Graph::of("c").node_with("resource", "payroll", json!({"sensitivity": "restricted"}));
    let graph = graph.node("identity", "role").workload("job", "role").grant("role", "payroll");
    (0..5).fold(graph, |graph, number| graph.grant("role", &format!("data-{number}")))
}

pub(super) async fn site_with(town: &Town) -> Site {
    let site = Site::empty().await;
    site.world.import(&town.files()).await;
    site
}

#[tokio::test]
async fn a_storage_account_s_tab_has_all_that_who_can_gives_and_keeps_the_end_of_a_scope() {
    let site = Site::empty().await;
    microsoft::cases::import(&site.world, "data-plane").await;
    let (visit, account) = (site.admin().await, site.world.items("/entities?q=payroll").await.remove(0));
    let asked = route("/who-can", &[("resource", account["source_id"].as_str().unwrap())]);
    let (expected, tab) =
        (site.world.items(&asked).await, format!("/entities/{}/reachable-by", account["id"].as_str().unwrap()));
    for page in [visit.page(&tab).await, visit.page(&asked).await] {
        assert_eq!(rows(&page), expected.len());
        page.assert_reads("owner-app");
        page.assert_reads("By escalation");
    }
    visit.page("/entities?q=payroll").await.assert_reads("/storageaccounts/payroll");
}

#[tokio::test]
async fn a_bucket_is_found_by_any_of_its_names_and_has_its_findings() {
    let site = site_with(&Town::new().function(PROD, "export", reads_pii())).await;
    let visit = site.admin().await;
    for name in [PII, "customer-pii", "s3://customer-pii"] {
        visit.page(&route("/who-can", &[("resource", name)])).await.assert_reads("export-role");
    }
    let about = visit.page(&route("/findings", &[("entity", PII)])).await;
    about.assert_reads("export");
    about.assert_lacks("No findings here");
}

#[tokio::test]
async fn a_pattern_marks_a_bucket_or_says_that_it_fits_nothing() {
    for pattern in ["bucket-4", "s3://bucket-4", "bucket-5"] {
        let site =
            site_with(&Town::new().function(PROD, "export", allow("s3:GetObject", "arn:aws:s3:::bucket-4/*"))).await;
        let saved = site.admin().await.submit("/settings/findings", &[("restricted_patterns", pattern)]).await;
        let found = site.world.items("/findings?finding_type=reachable_sensitive_domain").await;
        let is_idle = pattern == "bucket-5";
        assert_eq!((found.is_empty(), saved.html.contains("notice warn")), (is_idle, is_idle), "{}", saved.text());
    }
}

#[tokio::test]
async fn changes_between_two_imports_revisions_are_the_second_s_alone() {
    let (site, mut graph, mut syncs) = (Site::empty().await, payroll(), Vec::new());
    for name in ["first", "second", "third"] {
        graph = graph.grant("role", &format!("added-{name}"));
        syncs.push(site.world.send(&graph).await);
    }
    let visit = site.admin().await;
    let between = format!("/changes?since={}&until={}", syncs[0]["revision"], syncs[1]["revision"]);
    for path in [&between, "/changes?sync=s2", &visit.page("/syncs/s2").await.link("/changes?")] {
        let page = visit.page(path).await;
        page.assert_reads("Access opened 2 1 path, 1 grant");
        page.assert_lacks("added-first");
        page.assert_lacks("added-third");
        assert_eq!(page.values_after("href=\"/syncs/").collect_vec(), ["s2", "s2"]);
    }
}

#[tokio::test]
async fn a_sync_counts_only_its_own_access_when_one_run_stitches_several() {
    let site = Site::empty().await;
    site.world.post("/ingest/normalized-graph", site.world.scan_of(&payroll())).await;
    // Their links open indirect access in the same run.
    for scan in crate::harness::lab2::scans() {
        site.world.post("/ingest/normalized-graph", scan).await;
    }
    site.world.send(&Graph::of("other").node("identity", "clerk").grant("clerk", "ledger")).await;
    assert_eq!(site.world.items("/stitch-runs").await.len(), 1);
    let visit = site.admin().await;
    for path in ["/syncs/s2", "/changes?sync=s2"] {
        visit.page(path).await.assert_reads("Access opened 1 1 grant Access closed");
    }
    visit.page("/syncs/s1").await.assert_reads("Access opened 12");
}

#[tokio::test]
async fn a_moment_is_typed_as_on_the_command_line_and_a_wrong_one_keeps_the_form() {
    let site = Site::empty().await;
    site.world.send(&payroll()).await;
    let visit = site.admin().await;
    for since in ["36h", "2026-01-01", "0", "2026-01-01T09:00:00Z"] {
        visit.page(&route("/changes", &[("since", since)])).await.assert_reads("Access opened 12");
    }
    let refused = visit.get("/changes?since=last+week").await;
    refused.assert_reads("From “last week”: expected a revision");
    refused.assert_says("value=\"last week\"");
}

#[tokio::test]
async fn joining_and_leaving_a_group_count() {
    let site = Site::empty().await;
    let apart = payroll().node("human_identity", "ann").node("identity", "staff").grant("staff", "payroll");
    site.world.send(&apart).await;
    site.world.send(&apart.edge("ann", "MEMBER_OF", "staff")).await;
    let visit = site.admin().await;
    visit.page("/changes?sync=s2").await.assert_reads("Access opened 1 1 indirect");

    let step = format!("/what-if?without={}-{}", site.world.id("ann").await, site.world.id("staff").await);
    let trial = visit.page(&step).await;
    trial.assert_reads("Access closed 1 1 indirect");
    trial.assert_reads("Other access that would change");
}

#[tokio::test]
async fn a_replaced_action_is_shown_as_the_difference() {
    let site = Site::empty().await;
    for last in ["write", "tag"] {
        let actions = json!({"actions": ["delete", "read", last]});
        site.world.send(&payroll().node_with("permission", "role:payroll:permission", actions)).await;
    }
    site.admin().await.page("/changes?sync=s2").await.assert_reads("gains tag loses write");
}

#[tokio::test]
async fn a_finding_whose_policy_is_deleted_is_marked_as_going() {
    let site = Site::empty().await;
    site.world.send(&payroll()).await;
    let visit = site.admin().await;
    visit.page("/findings").await.assert_lacks("going");
    site.world.send(&payroll().without(["role:payroll:role", "role:payroll:permission"])).await;

    let finding = visit.page("/findings").await.link("/findings/");
    for path in ["/", "/findings", &finding, "/changes?sync=s2"] {
        visit.page(path).await.assert_reads("Stale, going");
    }
}

#[tokio::test]
async fn a_discarded_scan_is_neither_counted_nor_called_good() {
    let site = Site::empty().await;
    let whole = Graph::of("c").many("identity", 10);
    let good = site.world.send(&whole).await;
    let visit = site.admin().await;
    let without = |count| whole.without((0..count).map(|number| format!("identity-{number}")));
    for (scan, decision) in [(without(4), "reject"), (whole.clone().many("resource", 3), "rollback")] {
        site.world.clock.advance(crate::harness::HOUR);
        site.world.decide(decision, &site.world.send(&scan).await).await.success();
        for path in ["/", "/connectors"] {
            let page = visit.page(path).await;
            page.assert_reads("10 entities");
            page.assert_says(&format!("Good scan <time datetime={}", good["received_at"]));
        }
    }
}

#[tokio::test]
async fn exclusions_stand_beside_a_star() {
    let most = json!({"Effect": "Allow", "NotAction": "iam:*", "Resource": "*"});
    let site = site_with(&Town::new().function(PROD, "builder", most)).await;
    site.admin().await.page("/entities/builder/reach?no_escalation=true").await.assert_reads("* except iam:*");
}

#[tokio::test]
async fn namesakes_are_told_apart_and_choosing_one_keeps_the_question() {
    let town =
        [PROD, DEV].iter().fold(Town::new(), |town, account| town.role(account, "deploy", service(), reads_pii()));
    let site = site_with(&town.function(PROD, "export", reads_pii())).await;
    let visit = site.admin().await;
    let found = visit.page("/entities?q=deploy&entity_type=identity").await;
    found.assert_reads("AWS prod");
    found.assert_reads("AWS dev");

    let trial =
        visit.page("/what-if?entity=export-role").await.values_after("name=\"without\" value=\"").next().unwrap();
    let choice = visit.get(&route("/what-if", &[("without", &trial), ("entity", "deploy")])).await;
    choice.assert_reads("Choose one");
    visit.page(&choice.link("/what-if?without=entity-")).await.assert_reads("Without export-role deploy");
}

#[tokio::test]
async fn a_short_id_works_in_addresses_and_in_the_search() {
    let site = Site::empty().await;
    site.world.send(&payroll()).await;
    let (visit, short) = (site.admin().await, |it: &Value| it["id"].as_str().unwrap()[..8].to_owned());
    for list in ["/entities", "/findings", "/risks"] {
        let first = site.world.items(list).await.remove(0);
        let whole = format!("{list}/{}", first["id"].as_str().unwrap());
        assert_eq!(visit.page(&format!("{list}/{}", short(&first))).await.text(), visit.page(&whole).await.text());
        assert_eq!(visit.page(&format!("/entities?q={}", short(&first))).await.link(&format!("{list}/")), whole);
    }
}

#[tokio::test]
async fn a_long_list_has_an_order_and_a_total() {
    let site = Site::empty().await;
    let graph = (0..59).fold(payroll(), |graph, number| graph.workload(&format!("job-{number}"), "role"));
    site.world.send(&graph).await;
    let visit = site.admin().await;
    for (list, noun) in [("/findings", "findings"), ("/paths", "paths"), ("/entities", "entities match")] {
        let total = site.world.items(&list.replace("/paths", "/authority-paths")).await.len();
        assert!(total > 50, "{list}");
        visit.page(list).await.assert_reads(&format!("{total} {noun}, "));
    }
    site.world.send(&graph).await;
    site.world.send(&graph).await;
    visit.page("/syncs?limit=2").await.assert_reads("3 syncs, the newest first");
    visit.page("/paths?assurance=configured").await.assert_reads("More than 50 paths, ");
}

#[tokio::test]
async fn a_request_about_an_id_is_answered_with_the_resource_s_name() {
    let site = Site::empty().await;
    site.world.send(&payroll()).await;
    let asked = format!("/can?who=role&action=read&resource={}", site.world.id("payroll").await);
    site.admin().await.page(&asked).await.assert_reads("read on payroll");
}

/// Each step that its 1,000 workloads share has a way round it, and trying one looks at them all again.
#[tokio::test]
async fn a_costly_ranking_waits_to_be_asked_for_and_says_where_it_stopped() {
    let graph = Graph::of("c").node_with("resource", "payroll", json!({"sensitivity": "restricted"}));
    let fork = |graph: Graph, number: usize| {
        let [here, next, left, right] = [("at", number), ("at", number + 1), ("left", number), ("right", number)]
            .map(|(name, number)| format!("{name}-{number}"));
        let side = |graph: Graph, side: &String| {
            graph.node("identity", side).edge(&here, "TRUSTED_BY", side).edge(side, "TRUSTED_BY", &next)
        };
        [left, right].iter().fold(graph.node("identity", &next), side)
    };
    let graph = (0..6).fold(graph.node("identity", "at-0"), fork).grant("at-6", "payroll");
    let graph =
        graph.node("permission", "spare").edge("at-6", "GRANTS", "spare").edge("spare", "APPLIES_TO", "payroll");
    let graph = (0..100).fold(graph, |graph, number| graph.grant("at-6", &format!("data-{number}")));
    let site = Site::empty().await;
    site.world.send(&(0..1000).fold(graph, |graph, number| graph.workload(&format!("job-{number}"), "at-0"))).await;

    let visit = site.admin().await;
    visit.page("/what-if").await.assert_reads("Rank the changes");
    let ranked = visit.page("/what-if?rank=true").await;
    ranked.assert_reads("The search stopped at its limit");
    assert!(!ranked.text().contains("No single change"));
}
