//! Copies manifests to a write-once location. It keeps no state of its own: the location says what it has.

use std::collections::{BTreeMap, HashSet};
use std::ffi::OsString;
use std::sync::Arc;
use std::time::Duration;

use futures::TryStreamExt as _;
use object_store::local::LocalFileSystem;
use object_store::path::Path;
use object_store::{ObjectStore, ObjectStoreExt as _, ObjectStoreScheme, PutMode};
use selvage_attestation::layout;
use selvage_domain::{Revision, TenantId};
use selvage_pipeline::{ManifestDocument, ManifestQuery, Service};
use serde::Serialize;
use url::Url;

use crate::Error;

const INTERVAL: Duration = Duration::from_secs(10);

pub struct Archive {
    objects: Arc<dyn ObjectStore>,
    prefix: Path,
}

/// One tenant's manifests, in a store or behind a server.
pub trait ManifestSource {
    /// The next manifests after a revision, oldest first. Empty when there are none.
    fn manifests_after(&self, revision: Revision) -> impl Future<Output = Result<Vec<ManifestDocument>, Error>>;
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Archived {
    /// How many manifests this pass wrote.
    pub copied: u64,
    /// The archive has every manifest up to this revision.
    pub through: Revision,
}

impl Archive {
    /// `location` is a folder, or the URL of a place in S3, Azure Blob Storage or OneLake. `variables` is the
    /// environment, of which the `AWS_` or `AZURE_` part says how to reach it.
    pub fn open(location: &str, variables: impl IntoIterator<Item = (String, String)>) -> Result<Self, Error> {
        let unusable = |cause: &dyn std::fmt::Display| Error::BadInput(format!("cannot use the archive: {cause}"));
        if !location.contains("://") {
            std::fs::create_dir_all(location).map_err(|error| unusable(&error))?;
            let folder = LocalFileSystem::new_with_prefix(location).map_err(|error| unusable(&error))?;
            return Ok(Self { objects: Arc::new(folder.with_fsync(true)), prefix: Path::default() });
        }
        let url = Url::parse(location).map_err(|error| unusable(&error))?;
        // The library's errors quote the URL, and they reach the log.
        if url.password().is_some() || url.query().is_some() {
            return Err(unusable(&"give credentials in the environment, not in the URL"));
        }
        let family = match ObjectStoreScheme::parse(&url) {
            Ok((ObjectStoreScheme::AmazonS3, _)) => "AWS_",
            Ok((ObjectStoreScheme::MicrosoftAzure, _)) => "AZURE_",
            _ => return Err(unusable(&"expected a folder, or an s3://, az:// or abfss:// URL")),
        };
        let options = variables.into_iter().filter(|(name, _)| name.starts_with(family));
        let (objects, prefix) = object_store::parse_url_opts(&url, options).map_err(|error| unusable(&error))?;
        Ok(Self { objects: objects.into(), prefix })
    }

    /// [`Archive::open`] with this process's environment.
    pub fn open_with_environment(location: &str) -> Result<Self, Error> {
        let text = |(name, value): (OsString, OsString)| name.into_string().ok().zip(value.into_string().ok());
        Self::open(location, std::env::vars_os().filter_map(text))
    }

    /// Writes the manifests that the archive lacks, and fails if it holds another history.
    pub async fn copy(&self, tenant: &TenantId, source: &impl ManifestSource) -> Result<Archived, Error> {
        let folder = self.path(tenant, "manifests");
        let listed = self.objects.list(Some(&folder)).map_ok(|object| object.location).try_collect().await;
        let listed: HashSet<Path> = listed.map_err(|error| Error::could_not("list the archive", error))?;
        let has = |&revision: &Revision| listed.contains(&self.path(tenant, &layout::manifest(revision)));
        // An archive that was begun after a prune starts where the store then did.
        let number = |path: &Path| path.filename()?.strip_suffix(".json")?.parse().ok();
        let first = listed.iter().filter_map(number).min().unwrap_or(1);
        let through = (first..).map(Revision).take_while(has).last().unwrap_or_default();

        // The last one's hash covers all before it, so comparing it shows whether the store was rewritten.
        let archived = self.copy_after(tenant, source, through.previous()).await?;
        if archived.through < through {
            return Err(Error::Failed(format!(
                "the archive has revision {through} of {tenant}, and the store does not"
            )));
        }
        Ok(archived)
    }

    /// Keeps every tenant's archive current, for as long as the future is polled. Failures are logged and tried again.
    pub async fn follow(&self, service: &Service) {
        let mut done: BTreeMap<TenantId, Revision> = BTreeMap::new();
        loop {
            let tenants = service.recorded_tenants().await;
            for tenant in
                tenants.inspect_err(|error| tracing::error!(%error, "could not archive")).into_iter().flatten()
            {
                let source = (service, &tenant);
                let archived = match done.get(&tenant) {
                    Some(&through) => self.copy_after(&tenant, &source, through).await,
                    None => self.copy(&tenant, &source).await,
                };
                match archived {
                    Ok(Archived { copied, through }) if done.insert(tenant.clone(), through) != Some(through) => {
                        tracing::info!(%tenant, copied, through = through.0, "manifests archived");
                    }
                    Ok(_) => {}
                    Err(error) => tracing::error!(%tenant, %error, "could not archive"),
                }
            }
            tokio::time::sleep(INTERVAL).await;
        }
    }

    async fn copy_after(
        &self,
        tenant: &TenantId,
        source: &impl ManifestSource,
        through: Revision,
    ) -> Result<Archived, Error> {
        let mut archived = Archived { copied: 0, through };
        loop {
            let manifests = source.manifests_after(archived.through).await?;
            if manifests.is_empty() {
                return Ok(archived);
            }
            for manifest in manifests {
                let is_first = archived.through == Revision(0) && through == Revision(0);
                let expected = if is_first { manifest.revision } else { archived.through.next() };
                if manifest.revision != expected {
                    return Err(Error::Failed(format!(
                        "the store has no manifest for revision {expected} of {tenant}. If it was pruned, name a new archive"
                    )));
                }
                archived = Archived {
                    copied: archived.copied + u64::from(self.create(tenant, &manifest).await?),
                    through: expected,
                };
            }
        }
    }

    /// False if the archive had it already. Nothing is ever overwritten.
    async fn create(&self, tenant: &TenantId, manifest: &ManifestDocument) -> Result<bool, Error> {
        let path = self.path(tenant, &layout::manifest(manifest.revision));
        let failed = |error| Error::could_not(format_args!("archive {path}"), error);
        let bytes = manifest.envelope.to_bytes().map_err(|flaw| Error::could_not("write a manifest", flaw))?;
        match self.objects.put_opts(&path, bytes.clone().into(), PutMode::Create.into()).await {
            Ok(_) => Ok(true),
            Err(object_store::Error::AlreadyExists { .. }) => {
                let kept = self.objects.get(&path).await.map_err(failed)?.bytes().await.map_err(failed)?;
                let differs =
                    || Error::Failed(format!("{path} in the archive is not the store's: one of them was rewritten"));
                (kept == bytes).then_some(false).ok_or_else(differs)
            }
            Err(error) => Err(failed(error)),
        }
    }

    fn path(&self, tenant: &TenantId, name: &str) -> Path {
        self.prefix.parts().chain([tenant.as_str().into()]).chain(name.split('/').map(Into::into)).collect()
    }
}

impl ManifestSource for (&Service, &TenantId) {
    async fn manifests_after(&self, revision: Revision) -> Result<Vec<ManifestDocument>, Error> {
        let (service, tenant) = self;
        let mut query = ManifestQuery::default();
        query.after = Some(revision);
        Ok(service.manifests(tenant, query).await.map_err(|error| Error::could_not("read the manifests", error))?.items)
    }
}
