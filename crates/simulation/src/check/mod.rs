//! Lays scans and plans over the live graph, and tells what would open and close. Nothing is written.

pub mod answer;
mod causes;
mod overlay;
