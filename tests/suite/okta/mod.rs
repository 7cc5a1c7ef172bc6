//! Okta, from its API's replies to every kind of answer.

mod administrators;
mod aws;
mod org;
