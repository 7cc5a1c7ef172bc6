//! The inventory of AI agents and MCP servers.

mod callers;
pub mod documents;
pub mod list;
mod tools;
