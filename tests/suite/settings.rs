//! No write to settings replaces another that its writer has not seen.

use futures::future::join_all;
use selvage_pipeline::{Caller, Error, Queue, Role};
use serde_json::json;

use crate::harness::World;

on_both_stores!(
    a_write_from_an_older_version_is_refused,
    a_document_that_another_admin_has_since_changed_is_not_put_back,
    a_write_with_no_version_undoes_only_what_its_sender_has_seen,
    a_document_shows_any_process_what_its_sender_has_seen,
    of_two_writes_that_are_queued_together_the_second_is_refused,
    changes_made_at_one_moment_are_all_kept,
    an_action_checks_its_caller_s_role_itself,
);

fn route(world: &World, section: &str) -> String {
    format!("/admin/tenants/{}/{section}-settings", world.tenant)
}

async fn a_write_from_an_older_version_is_refused(world: World) {
    for (section, field) in [("safety", "minimum_count"), ("correlation", "debounce_ms"), ("finding", "dormancy_days")]
    {
        let route = route(&world, section);
        let read = world.call("GET", &route, ()).await;
        let version = [("if-match", read.headers["etag"].to_str().unwrap())];
        let put = async |value: u32| world.call_with("PUT", &route, &version, json!({field: value}).to_string()).await;
        assert_eq!((put(7).await.status.as_u16(), put(8).await.status.as_u16()), (200, 412), "{section}");
        assert_eq!(world.get(&route).await[field], 7, "{section}");
    }
}

async fn a_document_that_another_admin_has_since_changed_is_not_put_back(world: World) {
    let (route, other) = (route(&world, "safety"), world.with_role(Role::Admin).await);
    let saved = world.set("safety", json!({"minimum_count": 7})).await;
    world.clock.advance(crate::harness::HOUR);
    world.set("safety", json!({"minimum_count": 8})).await;
    assert_eq!(other.call("PUT", &route, saved.to_string()).await.status, 409);
    assert_eq!(world.set("safety", saved).await["minimum_count"], 7);
}

async fn a_write_with_no_version_undoes_only_what_its_sender_has_seen(world: World) {
    let other = world.with_role(Role::Admin).await;
    for (section, field) in [("safety", "minimum_count"), ("correlation", "debounce_ms"), ("finding", "dormancy_days")]
    {
        let route = route(&world, section);
        let read = other.get(&route).await;
        world.set(section, json!({field: 7})).await;

        for body in [read.clone(), json!({}), json!({field: 8})] {
            let refused = other.call("PUT", &route, body.to_string()).await;
            assert_eq!(refused.status, 409, "{section}");
            assert!(refused.body["detail"].as_str().unwrap().contains(field), "{}", refused.body);
        }
        assert_eq!(other.get(&route).await[field], 7, "{section}");
        assert_eq!(other.set(section, read.clone()).await[field], read[field], "{section}");

        world.get(&route).await;
        world.set(section, json!({field: 9})).await;
        let forced = other.call_with("PUT", &route, &[("if-match", "*")], json!({field: 10}).to_string()).await;
        assert_eq!(forced.success()[field], 10, "{section}");
    }
}

async fn a_document_shows_any_process_what_its_sender_has_seen(world: World) {
    let (route, other) = (route(&world, "correlation"), world.with_role(Role::Admin).await);
    let rules = world.items("/correlation-rules").await;
    let [first, second] = [0, 1].map(|at| rules[at]["rule_id"].as_str().unwrap());
    let mut saved = world.set("correlation", json!({"rules": {first: {"enabled": false}}})).await;
    let mut read = other.get(&route).await;
    read["rules"][first]["enabled"] = true.into();
    world.clock.advance(crate::harness::HOUR);
    assert_eq!(other.restarted(|_| {}).set("correlation", read).await["rules"][first]["enabled"], true);

    saved["rules"][second] = json!({"enabled": false});
    assert_eq!(world.call("PUT", &route, saved.to_string()).await.status, 409);
    assert_eq!(world.get(&route).await["rules"].as_object().unwrap().len(), 1);
}

async fn of_two_writes_that_are_queued_together_the_second_is_refused(world: World) {
    let (api, route) = (world.restarted(|config| config.runs_own_jobs = false), route(&world, "safety"));
    let put = async |count: u32| api.call("PUT", &route, json!({"minimum_count": count}).to_string()).await.status;
    let worker = async {
        while world.items("/admin/jobs").await.len() < 2 {
            tokio::task::yield_now().await;
        }
        while world.service.run_one_job(&world.tenant, &[Queue::Sync]).await.unwrap() {}
    };
    let (seven, eight, ()) = tokio::join!(put(7), put(8), worker);
    let kept = match (seven.as_u16(), eight.as_u16()) {
        (200, 409) => 7,
        (409, 200) => 8,
        other => panic!("{other:?}"),
    };
    assert_eq!(world.get(&route).await["minimum_count"], kept);
}

async fn changes_made_at_one_moment_are_all_kept(world: World) {
    let admin = Caller::local(world.tenant.clone(), "admin");
    let rules = world.service.correlation_rules(&world.tenant, None).await.unwrap().items;
    let switches = rules.iter().take(4).map(|rule| {
        let off = || serde_json::from_value(json!({"enabled": false})).unwrap();
        world.service.change_correlation_settings(&admin, move |it| _ = it.rules.insert(rule.rule_id.clone(), off()))
    });
    assert!(join_all(switches).await.iter().all(Result::is_ok));
    assert_eq!(world.service.correlation_settings(&world.tenant, None).await.unwrap().rules.len(), 4);
}

async fn an_action_checks_its_caller_s_role_itself(world: World) {
    let reader = Caller { role: Role::Read, ..Caller::local(world.tenant.clone(), "reader") };
    let service = &world.service;
    let refusals = [
        service.put_safety_settings(&reader, Default::default()).await.map(drop),
        service.stitch(&reader, Default::default()).await.map(drop),
        service.create_key(&reader, selvage_pipeline::KeyRequest::new(Role::Admin)).await.map(drop),
        service.ingest(&reader, std::io::empty(), Default::default()).await.map(drop),
        service.export_record(&reader, Default::default()).await.map(drop),
    ];
    assert!(refusals.iter().all(|refusal| matches!(refusal, Err(Error::Forbidden(_)))), "{refusals:?}");
}
