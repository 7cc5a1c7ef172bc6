//! The console, over plain HTTP and in a real browser.

mod actions;
mod answers;
mod browser;
mod deployed;
mod escaping;
mod findings;
mod guards;
mod journeys;
mod reading;
mod screens;
mod sessions;
mod site;
mod uploads;
mod webhooks;
