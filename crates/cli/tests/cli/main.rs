//! The real binary, with the real model and SQLite, in throw-away homes. One executable links faster than many.

mod agents;
mod capture;
mod checkup;
mod clashes;
mod client;
mod context;
mod faults;
mod forgetting;
mod guards;
mod harness;
mod held_out;
mod import;
mod mcp;
mod plugin;
mod privacy;
mod projects;
mod ranking;
mod review;
mod setup;
mod summaries;
mod verbs;
mod why;
mod world;
