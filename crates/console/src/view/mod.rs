//! The parts that pages are put together from.

pub(crate) mod accesses;
pub(crate) mod badge;
pub(crate) mod block;
pub(crate) mod entity;
pub(crate) mod field;
pub(crate) mod finding;
pub(crate) mod icon;
pub(crate) mod impact;
pub(crate) mod notice;
pub(crate) mod reachable;
pub(crate) mod risk;
pub(crate) mod system;
pub(crate) mod text;
pub(crate) mod trail;

pub(crate) use badge::Tone;
