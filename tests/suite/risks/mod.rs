//! Findings for every kind of start, and the risks that they make.

mod acceptance;
mod assertions;
pub(crate) mod bundles;
mod escalation;
mod events;
mod everyone;
mod ranking;
pub(crate) mod town;

use std::collections::BTreeSet;

use itertools::Itertools;
use serde_json::{Value, json};

use crate::harness::World;

impl World {
    /// Each open finding is in one risk, whose fix closes it on paper.
    pub(crate) async fn try_every_fix(&self) {
        let (risks, mut listed) = (self.items("/risks?all=true&limit=7").await, Vec::new());
        for risk in &risks {
            let answer = self.post("/what-if", json!({"remove": risk["fix"]["remove"], "limit": 1000})).await;
            let closed: BTreeSet<_> = list(&answer["findings_closed"]["items"]).map(|it| text(&it["id"])).collect();
            listed.extend(list(&risk["finding_ids"]).map(text));
            assert!(list(&risk["finding_ids"]).all(|id| closed.contains(text(id))), "{risk:#}\n{closed:?}");
        }
        let open = self.items("/findings?status=open").await;
        itertools::assert_equal(listed.into_iter().sorted(), open.iter().map(|it| text(&it["id"])).sorted());
    }

    /// Every stitch run gives the same rows when a cold worker does it again.
    pub(crate) async fn replay_every_run(&self) {
        for run in self.items("/stitch-runs").await {
            let replay = self.post(&format!("/admin/stitch-runs/{}/replay", text(&run["id"])), json!({})).await;
            assert_eq!((&replay["differences"], &replay["matches"]), (&json!([]), &json!(true)));
        }
    }

    /// In the order of the list.
    pub(crate) async fn titles(&self, path: &str) -> Vec<String> {
        self.items(path).await.iter().map(|item| text(&item["title"]).to_owned()).collect()
    }
}

pub(crate) fn text(value: &Value) -> &str {
    value.as_str().unwrap()
}

pub(crate) fn list(value: &Value) -> impl Iterator<Item = &Value> {
    value.as_array().unwrap().iter()
}
