//! The real binary, with the real model and SQLite, in throw-away homes. One executable links faster than many.

mod capture;
mod checkup;
mod clashes;
mod client;
mod context;
mod faults;
mod forgetting;
mod guards;
mod held_out;
mod import;
mod privacy;
mod projects;
mod ranking;
mod review;
mod setup;
mod verbs;
mod why;
mod world;
