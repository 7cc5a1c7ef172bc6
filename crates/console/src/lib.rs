//! The console: pages and drawings rendered on the server, with no script at all.
//!
//! This crate must not know about a store or a socket, and works out no answer of its own: it shows what the pipeline
//! says. To add a page, write its handler in `pages/` and give it a route and a role in `pages/mod.rs`.

mod assets;
mod attention;
mod cookies;
mod csrf;
mod drawing;
mod extract;
mod failure;
mod frame;
mod gate;
mod page;
mod pages;
mod removal;
mod router;
mod urls;
mod view;

pub use router::router;
pub use urls::sign_in_link;
