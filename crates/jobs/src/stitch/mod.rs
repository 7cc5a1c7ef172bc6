//! The stitch job. Start at [`run`].

pub mod engine;
mod resume;
pub(crate) mod reviews;
pub(crate) mod run;
pub mod stitcher;
pub(crate) mod window;
