//! The real binary, with the real model and SQLite, in throw-away homes. One executable links faster than many.

mod capture;
mod client;
mod context;
mod faults;
mod import;
mod privacy;
mod projects;
mod ranking;
mod setup;
mod verbs;
mod why;
mod world;
