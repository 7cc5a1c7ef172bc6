//! Writes the OpenAPI document and the JSON Schemas into a folder. `cargo xtask schemas` runs it.

use std::error::Error;
use std::path::PathBuf;

use schemars::schema_for;
use selvage_api::Problem;
use selvage_domain::scan::Scan;
use selvage_pipeline::{
    Alert, AuthorityPath, ConnectorSync, Correlation, CorrelationSettings, EntityDetail, EvidencePack, Finding,
    Lineage, ManifestDocument, StitchRun, TenantFindingSettings, TenantSafetySettings,
};

fn main() -> Result<(), Box<dyn Error>> {
    let folder = PathBuf::from(std::env::args_os().nth(1).ok_or("name the folder to write to")?);
    let documents = [
        ("openapi.json", serde_json::to_value(selvage_api::openapi())?),
        ("alert.schema.json", schema_for!(Alert).to_value()),
        ("authority-path.schema.json", schema_for!(AuthorityPath).to_value()),
        ("correlation.schema.json", schema_for!(Correlation).to_value()),
        ("correlation-settings.schema.json", schema_for!(CorrelationSettings).to_value()),
        ("entity.schema.json", schema_for!(EntityDetail).to_value()),
        ("evidence-pack.schema.json", schema_for!(EvidencePack).to_value()),
        ("finding.schema.json", schema_for!(Finding).to_value()),
        ("finding-settings.schema.json", schema_for!(TenantFindingSettings).to_value()),
        ("lineage.schema.json", schema_for!(Lineage).to_value()),
        ("manifest.schema.json", schema_for!(ManifestDocument).to_value()),
        ("normalized-graph.schema.json", schema_for!(Scan).to_value()),
        ("problem.schema.json", schema_for!(Problem).to_value()),
        ("safety-settings.schema.json", schema_for!(TenantSafetySettings).to_value()),
        ("stitch-run.schema.json", schema_for!(StitchRun).to_value()),
        ("sync.schema.json", schema_for!(ConnectorSync).to_value()),
    ];
    for (name, mut document) in documents {
        // Otherwise the order would depend on whether some crate in the build asks serde_json to preserve it.
        document.sort_all_objects();
        std::fs::write(folder.join(name), format!("{document:#}\n"))?;
    }
    Ok(())
}
