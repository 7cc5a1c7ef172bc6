//! The linker and its explanations, through the crate's public interface.

#![cfg(test)]

mod canonical;
mod estate;
mod explanations;
mod laws;
mod lookups;
mod rules;
mod settings;
