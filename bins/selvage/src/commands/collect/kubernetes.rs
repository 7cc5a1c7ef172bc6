//! `selvage collect kubernetes`

use std::path::PathBuf;

use selvage_connectors::collect::KubernetesSource;

#[derive(clap::Args)]
pub(super) struct KubernetesArgs {
    /// What to call the cluster in addresses [default: its name in the kubeconfig]
    #[arg(long, value_name = "NAME")]
    instance: Option<String>,
    /// In place of KUBECONFIG, or of ~/.kube/config
    #[arg(long, value_name = "FILE")]
    kubeconfig: Option<PathBuf>,
    /// In place of the kubeconfig's current one
    #[arg(long, value_name = "NAME")]
    context: Option<String>,
}

impl KubernetesArgs {
    pub(super) fn source(self) -> KubernetesSource {
        let mut source = KubernetesSource::default();
        (source.name, source.kubeconfig, source.context) = (self.instance, self.kubeconfig, self.context);
        source
    }
}
