//! The console, over plain HTTP and in a real browser.

mod browser;
mod escaping;
mod findings;
mod guards;
mod journeys;
mod reading;
mod sessions;
mod site;
mod uploads;
mod webhooks;
