//! A reply that is too large to hold in memory.

use std::fs::File;
use std::io::{Seek as _, Write as _};

use axum::body::{Body, to_bytes};
use futures::StreamExt as _;

use super::{Client, Reply, Request, Transport, problem};
use crate::failure::{Failure, Result};
use crate::output::Progress;

impl Client {
    /// The whole body in a temporary file, so that nothing is made of one that breaks off.
    pub(crate) async fn download(&self, request: Request) -> Result<File> {
        let _progress = Progress::start(request.doing.clone());
        let reply: axum::http::Response<Body> = match &self.transport {
            Transport::Local(local) => local.call(request).await?,
            Transport::Remote(remote) => axum::http::Response::from(remote.call(request).await?).map(Body::new),
        };
        let (status, broken_off) = (reply.status(), |error| Failure::could_not("read the whole reply", &error));
        if !status.is_success() {
            let body = to_bytes(reply.into_body(), usize::MAX).await.map_err(broken_off)?;
            return Err(problem::failure(&Reply { status, headers: Default::default(), body }));
        }
        let unwritable = |error| Failure::could_not("write a temporary file", &error);
        let (mut file, mut chunks) = (tempfile::tempfile().map_err(unwritable)?, reply.into_body().into_data_stream());
        while let Some(chunk) = chunks.next().await {
            file.write_all(&chunk.map_err(broken_off)?).map_err(unwritable)?;
        }
        file.rewind().map_err(unwritable)?;
        Ok(file)
    }
}
