//! The archive, on a folder and on a real S3-compatible server.

use std::fs;
use std::net::TcpListener;
use std::path::PathBuf;
use std::process::Stdio;
use std::time::Duration;

use selvage_attestation::layout;
use selvage_audit::{Archive, Error};
use selvage_domain::Revision;
use tempfile::TempDir;
use tokio::process::{Child, Command};

use super::{Export, estate, signing};
use crate::harness::process::Process;
use crate::harness::{Backend, World};

const SEAWEEDFS_VARIABLE: &str = "SELVAGE_TEST_SEAWEEDFS";

/// `read` gets a file of tenant `default` from the archive, without the archive's own code.
async fn copies_once_and_never_overwrites(archive: &Archive, read: impl AsyncFn(String) -> Vec<u8>) {
    let start = async |seed| signing(&World::start(Backend::InMemory).await.unwrap(), &[seed]);
    let copy = async |world: &World| archive.copy(&world.tenant, &(&world.service, &world.tenant)).await;
    let (world, rewritten) = (start(1).await, start(2).await);
    for (scans, copied, through) in [(1, 2, 2), (0, 0, 2), (2, 4, 6)] {
        for _ in 0..scans {
            world.send(&estate()).await;
        }
        let archived = copy(&world).await.unwrap();
        assert_eq!((archived.copied, archived.through), (copied, Revision(through)));
    }

    rewritten.send(&estate()).await;
    assert!(copy(&rewritten).await.unwrap_err().to_string().ends_with("revision 6 of default, and the store does not"));
    for _ in 0..3 {
        rewritten.send(&estate()).await;
    }
    assert!(copy(&rewritten).await.unwrap_err().to_string().ends_with("one of them was rewritten"));

    let export = Export::whole(&world).await;
    for name in (1..=6).map(Revision).map(layout::manifest) {
        assert_eq!(read(name.clone()).await, fs::read(export.path(&name)).unwrap());
    }
}

#[tokio::test]
async fn a_folder_gets_each_manifest_once_and_keeps_it() {
    let folder = TempDir::new().unwrap();
    let archive = Archive::open(folder.path().join("new archive").to_str().unwrap(), []).unwrap();
    let read = async |name| fs::read(folder.path().join("new archive/default").join(name)).unwrap();
    copies_once_and_never_overwrites(&archive, read).await;
}

#[tokio::test]
async fn a_bucket_gets_each_manifest_once_and_keeps_it() {
    let Some(server) = SeaweedFs::start().await else { return };
    let variables = [
        ("AWS_ENDPOINT", server.url.as_str()),
        ("AWS_ALLOW_HTTP", "true"),
        ("AWS_ACCESS_KEY_ID", "archivist"),
        ("AWS_SECRET_ACCESS_KEY", "test-secret"),
    ];
    let archive =
        Archive::open("s3://record/selvage", variables.map(|(name, value)| (name.into(), value.into()))).unwrap();
    let read = async |name| {
        let reply = reqwest::get(format!("{}/record/selvage/default/{name}", server.url)).await.unwrap();
        reply.error_for_status().unwrap().bytes().await.unwrap().to_vec()
    };
    copies_once_and_never_overwrites(&archive, read).await;
}

#[test]
fn a_location_is_s3_azure_or_onelake_and_holds_no_credential() {
    let variables = [("AZURE_STORAGE_ACCOUNT_NAME", "account"), ("AZURE_STORAGE_TOKEN", "token")];
    let open = |url| Archive::open(url, variables.map(|(name, value)| (name.to_owned(), value.to_owned())));
    for url in ["az://record/selvage", "abfss://security@onelake.dfs.fabric.microsoft.com/audit.Lakehouse/Files"] {
        assert!(open(url).is_ok(), "{url}");
    }
    for url in ["s3://id:hunter2@record", "az://record?sig=hunter2", "memory:///", "ftp://record"] {
        assert!(matches!(open(url), Err(Error::BadInput(message)) if !message.contains("hunter2")), "{url}");
    }
}

#[tokio::test]
async fn the_sync_worker_archives_every_tenant() {
    let folder = TempDir::new().unwrap();
    let (store, archive) = (folder.path().join("store"), folder.path().join("archive"));
    let opened = selvage_service::open_store(store.to_str().unwrap()).await.unwrap();
    let service = selvage_pipeline::Service::new(opened, selvage_pipeline::Config::standalone());
    for tenant in ["one", "two"] {
        let admin = selvage_pipeline::Caller::local(tenant.parse().unwrap(), "test");
        let scan = std::io::Cursor::new(estate().scan("s1", service.now()).to_string());
        service.ingest(&admin, scan, Default::default()).await.unwrap();
        service.run_due_jobs(&admin.tenant).await.unwrap();
    }
    let settings = [("SELVAGE_STORE", store.to_str().unwrap()), ("SELVAGE_ARCHIVE", archive.to_str().unwrap())];
    let worker = Process::start("sync-worker", &[], &settings);
    for tenant in ["one", "two"] {
        worker.logged("manifests archived", |line| line["tenant"] == tenant && line["copied"] == 2).await;
        assert!(archive.join(tenant).join(layout::manifest(Revision(2))).is_file());
    }
}

/// It has a bucket `record`, in which only `archivist` can put objects.
struct SeaweedFs {
    url: String,
    _process: Child,
    _data: TempDir,
}

impl SeaweedFs {
    async fn start() -> Option<Self> {
        let Some(programs) = std::env::var_os(SEAWEEDFS_VARIABLE).map(PathBuf::from) else {
            assert!(std::env::var_os("CI").is_none(), "{SEAWEEDFS_VARIABLE} is not set, and CI may not skip this test");
            eprintln!("SKIPPED the archive on SeaweedFS: {SEAWEEDFS_VARIABLE} is not set");
            return None;
        };
        let data = TempDir::new().unwrap();
        let identities = serde_json::json!({"identities": [
            {"name": "archivist", "credentials": [{"accessKey": "archivist", "secretKey": "test-secret"}], "actions": ["Read", "Write", "List"]},
            {"name": "anonymous", "actions": ["Read"]},
        ]});
        fs::write(data.path().join("s3.json"), identities.to_string()).unwrap();

        let options =
            ["master", "volume", "filer", "s3"].map(|part| [format!("-{part}.port"), format!("-{part}.port.grpc")]);
        let sockets = [(); 8].map(|()| TcpListener::bind("127.0.0.1:0").unwrap());
        let ports = sockets.map(|socket| socket.local_addr().unwrap().port());
        let mut command = Command::new(programs.join("weed"));
        command.args(["server", "-dir=.", "-ip=127.0.0.1", "-s3", "-s3.config=s3.json", "-s3.port.iceberg=0"]);
        command.args(["-master.telemetry=false", "-master.volumeSizeLimitMB=8", "-volume.minFreeSpace=0"]);
        command.args(["-filer.localSocket=filer.sock", "-s3.localSocket=s3.sock"]);
        command.args(options.as_flattened().iter().zip(ports).map(|(option, port)| format!("{option}={port}")));
        command.current_dir(&data).env_clear().stdout(Stdio::null()).stderr(Stdio::null());
        let mut process = command.kill_on_drop(true).spawn().unwrap();

        // A bucket is a folder of the filer's.
        let (client, url) = (reqwest::Client::new(), format!("http://127.0.0.1:{}", ports[6]));
        let bucket = format!("http://127.0.0.1:{}/buckets/record/", ports[4]);
        while client.get(&url).send().await.is_err() {
            assert!(process.try_wait().unwrap().is_none(), "SeaweedFS did not start");
            tokio::time::sleep(Duration::from_millis(200)).await;
        }
        client.post(bucket).send().await.unwrap().error_for_status().unwrap();
        Some(Self { url, _process: process, _data: data })
    }
}
