//! Replica sets of a test's own.

use std::path::Path;

use futures::future::join_all;
use itertools::Itertools as _;
use mongodb::bson::doc;
use selvage_pipeline::{Config, Service, TABLES};
use selvage_storage_mongo::MongoStore;

use super::eventually;
use super::mongod::Server;

pub(super) struct ReplicaSet {
    name: &'static str,
    pub(super) members: Vec<Server>,
}

impl ReplicaSet {
    /// `role` is `--configsvr` or `--shardsvr`, for a part of a sharded cluster.
    pub(super) async fn start(programs: &Path, name: &'static str, size: usize, role: Option<&str>) -> Self {
        let options: Vec<_> = ["--replSet", name].into_iter().chain(role).collect();
        let members = join_all((0..size).map(|_| Server::mongod(programs, &options))).await;
        let listed = members.iter().zip(0..).map(|(member, id)| doc! { "_id": id, "host": &member.address });
        let config = doc! {
            "_id": name,
            "configsvr": role == Some("--configsvr"),
            "members": listed.collect_vec(),
            "settings": { "electionTimeoutMillis": 4000, "heartbeatIntervalMillis": 500 },
        };
        members[0].run(doc! { "replSetInitiate": config }).await.unwrap();
        let set = Self { name, members };
        set.primary_once_whole().await;
        set
    }

    /// As a sharded cluster names it.
    pub(super) fn seed_list(&self) -> String {
        format!("{}/{}", self.name, self.hosts())
    }

    pub(super) fn uri(&self) -> String {
        format!("mongodb://{}/selvage?replicaSet={}", self.hosts(), self.name)
    }

    /// Selvage in the test's own process, which creates the collections and waits out any election.
    pub(super) async fn service(&self) -> Service {
        let uri = format!("{}&serverSelectionTimeoutMS=120000", self.uri());
        let store = eventually("the store to open", async || MongoStore::open(&uri, TABLES).await.ok()).await;
        Service::new(std::sync::Arc::new(store), Config::default())
    }

    /// Waits until every member is the primary or a secondary, and gives the primary's index.
    pub(super) async fn primary_once_whole(&self) -> usize {
        eventually("a whole replica set", async || {
            let mut others = Vec::new();
            for (index, member) in self.members.iter().enumerate() {
                others.extend((!member.is("secondary").await).then_some(index));
            }
            let [primary] = others[..] else { return None };
            self.members[primary].is("isWritablePrimary").await.then_some(primary)
        })
        .await
    }

    fn hosts(&self) -> String {
        self.members.iter().map(|member| &member.address).join(",")
    }
}
