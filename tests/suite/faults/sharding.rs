//! Through `mongos`, with every collection sharded over two shards.

use std::path::Path;

use futures::{StreamExt as _, TryStreamExt as _, stream};
use mongodb::bson::{Bson, Document, doc};
use mongodb::{Client, Database};
use selvage_storage::{Table, conformance};
use selvage_storage_mongo::MongoStore;

use super::assert_record_verifies;
use super::cluster::ReplicaSet;
use super::mongod::{self, Server};
use crate::harness::{Backend, World, lab2};

const SHARDS: [&str; 2] = ["left", "right"];
const UNSHARDED: &str = "store_format";
/// The tests have tenants on both sides of it.
const SPLIT: &str = "b";

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
async fn a_sharded_cluster_conforms_and_gives_the_lab_2_paths() {
    let Some(programs) = mongod::programs() else { return };
    let cluster = Cluster::start(&programs).await;
    Box::pin(conforms(&cluster)).await;
    Box::pin(gives_the_lab_2_paths(&cluster)).await;
}

async fn conforms(cluster: &Cluster) {
    let (uri, database) = cluster.sharded_database("conformance", &conformance::TABLES).await;
    let emptied = async || {
        for name in sharded_names(&database).await {
            database.collection::<Document>(&name).delete_many(doc! {}).await.unwrap();
        }
        Some((MongoStore::open(&uri, &conformance::TABLES).await.unwrap(), ()))
    };
    selvage_storage::conformance_tests!(in_turn emptied);
}

async fn gives_the_lab_2_paths(cluster: &Cluster) {
    let (uri, database) = cluster.sharded_database("selvage", selvage_pipeline::TABLES).await;
    let mut world = World::start(Backend::InMemory).await.unwrap();
    world.store = selvage_service::open_store(&uri).await.unwrap();
    let mut expected: Vec<_> = lab2::expected_paths().into_iter().map(|(route, _)| route).collect();
    expected.sort();

    for tenant in ["acme", "zenith"] {
        world.tenant = tenant.parse().unwrap();
        let world = world.restarted(|_| {}).with_role(selvage_pipeline::Role::Admin).await;
        for scan in lab2::scans() {
            world.send_scan(scan).await;
        }
        assert_eq!(world.routes("").await, expected);
        assert_record_verifies(&world.service, &world.tenant).await;
    }

    let entities = database.collection::<Document>("entities");
    let counts: Vec<_> =
        entities.aggregate([doc! { "$collStats": { "count": {} } }]).await.unwrap().try_collect().await.unwrap();
    assert!(counts.len() == 2 && counts.iter().all(|shard| shard.get_i32("count").unwrap() > 0), "{counts:?}");
}

struct Cluster {
    router: Server,
    _sets: [ReplicaSet; 3],
}

impl Cluster {
    async fn start(programs: &Path) -> Self {
        let set = |name, role| ReplicaSet::start(programs, name, 1, Some(role));
        let (config, left, right) =
            tokio::join!(set("config", "--configsvr"), set(SHARDS[0], "--shardsvr"), set(SHARDS[1], "--shardsvr"));
        let router = Server::mongos(programs, &config.seed_list()).await;
        for (name, shard) in SHARDS.into_iter().zip([&left, &right]) {
            router.run(doc! { "addShard": shard.seed_list(), "name": name }).await.unwrap();
            router.run(doc! { "addShardToZone": name, "zone": name }).await.unwrap();
        }
        Self { router, _sets: [config, left, right] }
    }

    /// Every other collection has its halves the other way round, so a tenant's transactions span both shards.
    async fn sharded_database(&self, name: &str, tables: &[&'static Table]) -> (String, Database) {
        let uri = format!("mongodb://{}/{name}?serverSelectionTimeoutMS=120000", self.router.address);
        MongoStore::open(&uri, tables).await.unwrap();
        let database = Client::with_uri_str(&uri).await.unwrap().database(name);
        let shard = async |(index, collection): (usize, String)| {
            let namespace = format!("{name}.{collection}");
            for (half, [min, max]) in [[Bson::MinKey, SPLIT.into()], [SPLIT.into(), Bson::MaxKey]].iter().enumerate() {
                let (min, max, zone) = (doc! { "tenant": min }, doc! { "tenant": max }, SHARDS[(index + half) % 2]);
                self.router
                    .run(doc! { "updateZoneKeyRange": &namespace, "min": min, "max": max, "zone": zone })
                    .await
                    .unwrap();
            }
            self.router.run(doc! { "shardCollection": namespace, "key": { "tenant": 1 } }).await.unwrap();
        };
        stream::iter(sharded_names(&database).await).enumerate().for_each_concurrent(8, shard).await;
        (uri, database)
    }
}

async fn sharded_names(database: &Database) -> Vec<String> {
    let mut names = database.list_collection_names().await.unwrap();
    names.retain(|name| name != UNSHARDED);
    names.sort();
    names
}
