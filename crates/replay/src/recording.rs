//! A recording on disk: the steps, the scans that they sent, and what came of them.

use std::fs::{self, File};
use std::path::{Path, PathBuf};

use anyhow::{Context as _, Result, bail, ensure};
use selvage_domain::TenantId;
use selvage_pipeline::{RecordedJob, RecordedStep, Service};
use serde::{Deserialize, Serialize};

use crate::Outcome;
use crate::player::Player;
use crate::shuffle::shuffle;

const SCRIPT: &str = "steps.json";
const OUTCOME: &str = "outcome.txt";

pub struct Recording {
    folder: PathBuf,
    script: Script,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct Script {
    /// Ids depend on it, and ids break ties.
    tenant: TenantId,
    steps: Vec<Step>,
}

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Step {
    #[serde(flatten)]
    pub(crate) recorded: RecordedStep,
    /// A sync's scan, from the recording's folder.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) scan: Option<PathBuf>,
}

impl Recording {
    /// Writes all that a tenant has done into a folder that is new or empty.
    pub async fn record(service: &Service, tenant: &TenantId, folder: &Path) -> Result<Self> {
        let history = service.recorded_steps(tenant).await?;
        let Some(last) = history.last() else { bail!("the store has nothing for tenant `{tenant}`") };
        let outcome = Outcome::read(service, tenant, last.revision).await?;
        fs::create_dir_all(folder).with_context(|| format!("cannot create {}", folder.display()))?;
        ensure!(fs::read_dir(folder)?.next().is_none(), "{} is not empty", folder.display());

        let mut steps = Vec::new();
        for recorded in history {
            let is_sync = matches!(recorded.job, RecordedJob::Sync { .. });
            let scan = is_sync.then(|| PathBuf::from(format!("scan-{:06}.json", recorded.revision.0)));
            if let Some(name) = &scan {
                let mut bytes = service.recorded_scan(tenant, recorded.revision).await?;
                std::io::copy(&mut bytes, &mut File::create(folder.join(name))?)?;
            }
            steps.push(Step { recorded, scan });
        }
        let recording = Self { folder: folder.to_owned(), script: Script { tenant: tenant.clone(), steps } };
        fs::write(folder.join(SCRIPT), serde_json::to_string_pretty(&recording.script)? + "\n")?;
        recording.accept(&outcome)?;
        Ok(recording)
    }

    pub fn open(folder: &Path) -> Result<Self> {
        let script = serde_json::from_str(&read(folder, SCRIPT)?);
        let script = script.with_context(|| format!("{} is not valid", folder.join(SCRIPT).display()))?;
        Ok(Self { folder: folder.to_owned(), script })
    }

    /// Runs the steps on a scratch store: in the recorded order, or with the scans shuffled by a seed.
    pub async fn replay(&self, seed: Option<u64>) -> Result<Outcome> {
        let mut steps = self.script.steps.clone();
        if let Some(seed) = seed {
            shuffle(&mut steps, seed);
        }
        let mut player = Player::new(self.script.tenant.clone()).await?;
        for step in steps {
            let revision = step.recorded.revision;
            player.play(step, &self.folder).await.with_context(|| format!("the step of revision {revision} failed"))?;
        }
        player.outcome().await
    }

    /// What came of the steps when they were recorded.
    pub fn outcome(&self) -> Result<Outcome> {
        Ok(Outcome::from_text(&read(&self.folder, OUTCOME)?))
    }

    /// Makes this the outcome that replays are compared with.
    pub fn accept(&self, outcome: &Outcome) -> Result<()> {
        let path = self.folder.join(OUTCOME);
        fs::write(&path, outcome.to_string()).with_context(|| format!("cannot write {}", path.display()))
    }
}

fn read(folder: &Path, name: &str) -> Result<String> {
    let path = folder.join(name);
    fs::read_to_string(&path).with_context(|| format!("cannot read {}", path.display()))
}
