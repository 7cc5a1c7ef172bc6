//! How much a verb does.

use selvage_authority::{Level, Levels};

/// A `get` of one of these opens a connection that can do anything there.
const TUNNELS: [&str; 4] = ["/exec", "/attach", "/portforward", "/proxy"];

/// `resource` is `RESOURCE[.GROUP][/SUBRESOURCE]`, or empty. A list gives whole objects, so it reads.
pub(crate) fn of(verb: &str, resource: &str) -> Levels {
    let level = match verb {
        "*" => return Levels::ALL,
        "get" | "list" | "watch" if !TUNNELS.iter().any(|tunnel| resource.contains(tunnel)) => Level::Read,
        "bind" | "escalate" | "impersonate" | "approve" | "sign" => Level::Manage,
        _ if resource.contains(".rbac.authorization.k8s.io") => Level::Manage,
        _ => Level::Write,
    };
    Levels::from_iter([level])
}
