//! Compressed, oversized and stalled scans.

use std::io::{self, Write as _};
use std::num::NonZeroUsize;
use std::time::Duration;

use axum::body::Body;
use axum::http::Request;
use flate2::Compression;
use flate2::write::GzEncoder;
use futures::{FutureExt as _, StreamExt as _, stream};
use tokio::sync::oneshot;

use crate::harness::{Api, INGEST, Reply, scan};

#[tokio::test]
async fn a_compressed_scan_is_the_same_scan() {
    let text = scan("s", &["a"]).to_string();
    let plain = send(&Api::start().await, "identity", text.clone()).await.expect(202);
    for encoding in ["gzip", "zstd"] {
        let sync = send(&Api::start().await, encoding, compress(encoding, text.as_bytes())).await.expect(202);
        assert_eq!(sync["payload_sha256"], plain["payload_sha256"]);
    }
}

#[tokio::test]
async fn a_damaged_or_mislabelled_body_is_refused_and_nothing_is_kept() {
    let (api, text) = (Api::start().await, scan("s", &["a"]).to_string());
    for encoding in ["gzip", "zstd"] {
        let whole = compress(encoding, text.as_bytes());
        send(&api, encoding, whole[..whole.len() - 2].to_vec()).await.problem(400);
        send(&api, encoding, text.clone()).await.problem(400);
    }
    send(&api, "br", text).await.problem(415);
    assert_eq!(api.get("/syncs").await.expect(200)["items"], serde_json::json!([]));
}

#[tokio::test]
async fn an_endless_compression_bomb_is_refused_by_the_name_of_a_limit() {
    let api = Api::start().await;
    for encoding in ["gzip", "zstd"] {
        for (start, filler) in [(r#"{"syncId": ""#, b'a'), (r#"{"nodes": ["#, b' ')] {
            let bomb = endless(compress(encoding, start.as_bytes()), compress(encoding, &[filler; 1 << 16]));
            let problem = send(&api, encoding, bomb).await.problem(413);
            assert!(problem.detail.contains("over the limit of 1 MiB"), "{}", problem.detail);
        }
    }
}

#[tokio::test]
async fn the_scan_limit_counts_bytes_both_before_and_after_decompression() {
    let api = Api::configured(|config, _| config.limits.scan_bytes = 4096).await;
    let large = format!("{}{}", scan("s", &["a"]), " ".repeat(4096));
    let empty_frames = endless(Vec::new(), compress("zstd", b""));
    for (encoding, body) in
        [("zstd", compress("zstd", large.as_bytes()).into()), ("identity", large.into()), ("zstd", empty_frames)]
    {
        assert!(send(&api, encoding, body).await.problem(413).detail.contains("4096 bytes"));
    }
}

#[tokio::test]
async fn a_sender_that_stalls_or_drips_is_refused_and_gives_up_its_turn() {
    let api = Api::configured(|_, options| {
        options.concurrent_scans = NonZeroUsize::MIN;
        options.stall_limit = Duration::from_millis(50);
    })
    .await;
    let silence = || Body::from_stream(stream::pending::<io::Result<Vec<u8>>>());
    let drip =
        stream::repeat(()).then(|()| tokio::time::sleep(Duration::from_millis(10)).map(|()| io::Result::Ok(" ")));

    for (encoding, body) in [("identity", silence()), ("gzip", silence()), ("identity", Body::from_stream(drip))] {
        assert_eq!(send(&api, encoding, body).await.problem(408).code, "stalled");
    }
    api.call("POST", "/api/v1/admin/keys", silence()).await.problem(408);
    api.ingest(&scan("s", &["a"])).await;
}

#[tokio::test]
async fn a_scan_waits_for_its_turn() {
    let api = Api::configured(|_, options| options.concurrent_scans = NonZeroUsize::MIN).await;
    let ((reading, is_reading), (finish, may_finish)) = (oneshot::channel(), oneshot::channel());
    let held = stream::once(async {
        reading.send(()).unwrap();
        may_finish.await.map(|()| scan("first", &["a"]).to_string())
    });
    let second = async {
        is_reading.await.unwrap();
        let mut second = Box::pin(send(&api, "identity", scan("second", &["a"]).to_string()));
        assert!(tokio::time::timeout(Duration::from_millis(300), &mut second).await.is_err());
        finish.send(()).unwrap();
        second.await
    };

    let (first, second) = tokio::join!(send(&api, "identity", Body::from_stream(held)), second);

    assert_eq!((first.status, second.status), (202, 202));
}

async fn send(api: &Api, encoding: &str, body: impl Into<Body>) -> Reply {
    api.send(Request::post(INGEST).header("content-encoding", encoding), body).await
}

fn compress(encoding: &str, bytes: &[u8]) -> Vec<u8> {
    if encoding == "zstd" {
        return zstd::encode_all(bytes, 0).unwrap();
    }
    let mut encoder = GzEncoder::new(Vec::new(), Compression::fast());
    encoder.write_all(bytes).unwrap();
    encoder.finish().unwrap()
}

/// It yields between chunks, as a socket does.
fn endless(first: Vec<u8>, rest: Vec<u8>) -> Body {
    let chunks = stream::iter([first]).chain(stream::repeat(rest));
    Body::from_stream(chunks.then(|chunk| tokio::task::yield_now().map(|()| io::Result::Ok(chunk))))
}
