//! Gaining rights by using them, in AWS.

mod answers;
mod crowds;
mod iam;
mod laws;
mod techniques;
