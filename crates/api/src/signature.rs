//! The header in which a connector signs its scan.

use aide::OperationInput;
use aide::generate::GenContext;
use aide::openapi::Operation;
use aide::operation::{ParamLocation, add_parameters, parameters_from_schema};
use axum::extract::FromRequestParts;
use axum::http::request::Parts;
use selvage_attestation::{SCAN_SIGNATURE_HEADER, ScanSignature};

use crate::problem::Failure;
use crate::router::Shared;

/// Well formed, and not yet checked.
pub(crate) struct Signed(pub(crate) Option<ScanSignature>);

impl FromRequestParts<Shared> for Signed {
    type Rejection = Failure;

    async fn from_request_parts(parts: &mut Parts, _: &Shared) -> Result<Self, Failure> {
        let value = parts.headers.get(SCAN_SIGNATURE_HEADER).map(|value| String::from_utf8_lossy(value.as_bytes()));
        let signature = value.map(|value| value.parse()).transpose();
        signature.map(Self).map_err(|error| Failure::bad_request(format!("{SCAN_SIGNATURE_HEADER}: {error}")))
    }
}

impl OperationInput for Signed {
    fn operation_input(context: &mut GenContext, operation: &mut Operation) {
        let description = "`KEY_ID:BASE64`, an Ed25519 signature on `selvage-scan-v1:` and the body's SHA-256 in hex";
        let headers = schemars::json_schema!({
            "type": "object",
            "properties": {SCAN_SIGNATURE_HEADER: {"type": "string", "description": description}},
        });
        let parameters = parameters_from_schema(context, headers, ParamLocation::Header);
        add_parameters(context, operation, parameters);
    }
}
