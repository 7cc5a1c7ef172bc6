//! ServiceNow's own rules, from its tables to every kind of answer.

mod cases;
mod instance;
mod naive;
mod rules;
mod techniques;
