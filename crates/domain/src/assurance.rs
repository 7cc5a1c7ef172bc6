use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// How sure we are that a hop can be taken. Ordered from weakest to strongest, so a route's assurance is the `min`
/// of its hops'.
#[derive(
    Debug,
    Clone,
    Copy,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Hash,
    Serialize,
    Deserialize,
    JsonSchema,
    strum::Display,
    strum::EnumString,
)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Assurance {
    /// The two records are linked as one identity, but nothing shows that the first can act as the second.
    Inferred,
    /// It rests on something that we cannot check, such as a policy condition.
    Conditional,
    /// The configuration says so.
    Configured,
}
