//! The materializer through its public interface.

mod covers;
mod definitions;
mod laws;
mod ledger;
mod limits;
mod naive;
mod routes;
mod sketch;
