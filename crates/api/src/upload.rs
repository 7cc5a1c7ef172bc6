//! A scan's body, as a blocking reader that decompresses as it goes and gives up on a sender that stalls.

use std::cell::LazyCell;
use std::io::{self, ErrorKind, Read};
use std::sync::Arc;
use std::time::{Duration, Instant};

use aide::OperationInput;
use aide::generate::GenContext;
use aide::openapi::Operation;
use axum::body::{BodyDataStream, HttpBody as _};
use axum::extract::{FromRequest, Request};
use axum::http::StatusCode;
use axum::http::header::CONTENT_ENCODING;
use bytes::{Buf as _, Bytes};
use flate2::read::MultiGzDecoder;
use futures::StreamExt as _;
use schemars::JsonSchema;
use selvage_domain::scan::Scan;
use serde::de::DeserializeOwned;
use tokio::runtime::Handle;
use tokio::sync::{OwnedSemaphorePermit, Semaphore};
use tokio::time::timeout;

use crate::problem::Failure;
use crate::router::Shared;
use crate::{ApiOptions, extract};

/// A sender must average this much, or one that drips bytes could keep its turn for ever.
const SLOWEST_BYTES_PER_SECOND: f64 = 16.0 * 1024.0;
const MAX_LARGE_BODY_MIB: u64 = 128;
const LONGEST_WAIT_FOR_A_TURN: Duration = Duration::from_secs(60);

/// Read it on a thread that may block. It holds one of the turns until it is dropped.
pub(crate) struct Upload(pub(crate) Box<dyn Read + Send>);

impl FromRequest<Shared> for Upload {
    type Rejection = Failure;

    async fn from_request(request: Request, shared: &Shared) -> Result<Self, Failure> {
        let (parts, body) = request.into_parts();
        let encodings: Vec<_> = parts.headers.get_all(CONTENT_ENCODING).iter().map(|value| value.as_bytes()).collect();
        let decode: fn(Wire) -> io::Result<Box<dyn Read + Send>> = match &*encodings.join(&b',').to_ascii_lowercase() {
            b"" | b"identity" => |wire| Ok(Box::new(wire)),
            b"gzip" | b"x-gzip" => |wire| Ok(Box::new(Gzip(LazyCell::new(|| MultiGzDecoder::new(wire))))),
            b"zstd" => |wire| Ok(Box::new(zstd::Decoder::new(wire)?)),
            _ => {
                let detail = "Content-Encoding must be `gzip` or `zstd`, or be left out";
                return Err(Failure::new(StatusCode::UNSUPPORTED_MEDIA_TYPE, "unsupported_encoding", detail));
            }
        };
        let Uploads { turns, stall_limit, max_bytes } = shared.uploads.clone();
        if body.size_hint().lower() > max_bytes {
            return Err(Failure::over_limit(over_limit(max_bytes)));
        }
        let turn = timeout(LONGEST_WAIT_FOR_A_TURN, turns.acquire_owned()).await.ok().and_then(Result::ok);
        let wire = Wire {
            _turn: turn
                .ok_or_else(|| Failure::unavailable("the server is busy with other scans; send this one again"))?,
            chunks: body.into_data_stream(),
            current: Bytes::new(),
            received: 0,
            max_bytes,
            patience: stall_limit,
            stall_limit,
            runtime: Handle::current(),
        };
        decode(wire).map(Self).map_err(Failure::internal)
    }
}

impl OperationInput for Upload {
    fn operation_input(context: &mut GenContext, operation: &mut Operation) {
        extract::describe_body::<Scan>(context, operation, true);
    }
}

/// A JSON body that holds scans, and so comes as they do.
pub(crate) struct LargeBody<T>(pub(crate) T);

impl<T: DeserializeOwned + Send + 'static> FromRequest<Shared> for LargeBody<T> {
    type Rejection = Failure;

    async fn from_request(request: Request, shared: &Shared) -> Result<Self, Failure> {
        let Upload(body) = Upload::from_request(request, shared).await?;
        let read = move || {
            let mut bytes = Vec::new();
            let read = body.take((MAX_LARGE_BODY_MIB << 20) + 1).read_to_end(&mut bytes);
            if read.map_err(|it| Failure::bad_request(format!("could not read the body: {it}")))? as u64
                > MAX_LARGE_BODY_MIB << 20
            {
                return Err(Failure::over_limit(format!("the body is over the limit of {MAX_LARGE_BODY_MIB} MiB")));
            }
            extract::parse(&bytes)?.map(Self).ok_or_else(|| Failure::bad_request("this request needs a JSON body"))
        };
        tokio::task::spawn_blocking(read).await.map_err(Failure::internal)?
    }
}

impl<T: JsonSchema> OperationInput for LargeBody<T> {
    fn operation_input(context: &mut GenContext, operation: &mut Operation) {
        extract::describe_body::<T>(context, operation, true);
    }
}

/// The limits that all uploads share.
#[derive(Clone)]
pub(crate) struct Uploads {
    turns: Arc<Semaphore>,
    pub(crate) stall_limit: Duration,
    max_bytes: u64,
}

impl Uploads {
    pub(crate) fn new(options: &ApiOptions, max_bytes: u64) -> Self {
        let turns = Arc::new(Semaphore::new(options.concurrent_scans.get().min(Semaphore::MAX_PERMITS)));
        Self { turns, stall_limit: options.stall_limit, max_bytes }
    }
}

/// The gzip decoder reads its header when it is made, which must not happen on the runtime's own thread.
struct Gzip<F>(LazyCell<MultiGzDecoder<Wire>, F>);

impl<F: FnOnce() -> MultiGzDecoder<Wire>> Read for Gzip<F> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        LazyCell::force_mut(&mut self.0).read(buffer)
    }
}

/// The bytes as they were sent.
struct Wire {
    chunks: BodyDataStream,
    current: Bytes,
    /// Counted here as well as after decompression, because a stream of empty frames decompresses to nothing.
    received: u64,
    max_bytes: u64,
    /// Waiting uses it up, and bytes earn it back.
    patience: Duration,
    stall_limit: Duration,
    runtime: Handle,
    _turn: OwnedSemaphorePermit,
}

impl Read for Wire {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        while self.current.is_empty() {
            let Some(chunk) = self.next_chunk()? else { return Ok(0) };
            self.current = chunk;
        }
        (&mut self.current).reader().read(buffer)
    }
}

impl Wire {
    fn next_chunk(&mut self) -> io::Result<Option<Bytes>> {
        let started = Instant::now();
        let next = self.runtime.block_on(async { timeout(self.patience, self.chunks.next()).await });
        self.patience = self.patience.saturating_sub(started.elapsed());
        let next =
            next.map_err(|_| io::Error::new(ErrorKind::TimedOut, "the scan stopped arriving, or came too slowly"))?;
        let Some(chunk) = next.transpose().map_err(io::Error::other)? else { return Ok(None) };

        let earned = Duration::from_secs_f64(chunk.len() as f64 / SLOWEST_BYTES_PER_SECOND);
        self.patience = self.patience.saturating_add(earned).min(self.stall_limit);
        self.received += chunk.len() as u64;
        if self.received > self.max_bytes {
            return Err(io::Error::new(ErrorKind::FileTooLarge, over_limit(self.max_bytes)));
        }
        Ok(Some(chunk))
    }
}

fn over_limit(max_bytes: u64) -> String {
    format!("the body is over the limit of {max_bytes} bytes per scan")
}
