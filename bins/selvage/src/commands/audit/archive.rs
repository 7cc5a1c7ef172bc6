//! `selvage audit archive`

use std::cell::RefCell;

use selvage_audit::{Archive, Error, ManifestSource};
use selvage_domain::Revision;
use selvage_pipeline::{List, ManifestDocument};

use crate::client::{Client, Request};
use crate::context::Context;
use crate::failure::{Exit, Failure, Result};
use crate::output::Block;
use crate::views::words;

#[derive(clap::Args)]
pub(super) struct Args {
    /// A folder, or an s3://, az:// or abfss:// URL. Credentials come from the AWS_ or AZURE_ variables
    #[arg(env = "SELVAGE_ARCHIVE", hide_env_values = true, value_name = "DIR|URL")]
    location: String,
}

pub(super) async fn run(args: Args, context: &Context<'_>) -> Result<Exit> {
    let source = Source { client: context.connect().await?, failure: RefCell::default() };
    let tenant = source.client.tenant().await?;
    let archived = Archive::open_with_environment(&args.location)?.copy(&tenant, &source).await;
    let archived = archived.map_err(|error| source.failure.take().unwrap_or(error.into()))?;
    context.screen.show(&archived, || {
        let (copied, through) = (words::count(archived.copied, "manifest"), archived.through);
        Block::of(format!("Copied {copied}. The archive has {tenant} up to revision {through}."))
    });
    Ok(Exit::Done)
}

struct Source {
    client: Client,
    /// The API's own account of a failure, which says more than the archive could.
    failure: RefCell<Option<Failure>>,
}

impl ManifestSource for Source {
    async fn manifests_after(&self, revision: Revision) -> Result<Vec<ManifestDocument>, Error> {
        let page = self.client.send(Request::get("/manifests").param("after", Some(revision)).doing("Archiving")).await;
        page.map(|page: List<ManifestDocument>| page.items).map_err(|failure| {
            self.failure.replace(Some(failure));
            Error::Failed("could not read the manifests".to_owned())
        })
    }
}
