//! The formats of the store, as the SQL that leads from each to the next.

/// Only ever appended to. A store's `user_version` says how many it has had.
pub const MIGRATIONS: &[&str] = &[
    include_str!("../migrations/0001_first.sql"),
    include_str!("../migrations/0002_api_turns.sql"),
    include_str!("../migrations/0003_browsing.sql"),
    include_str!("../migrations/0004_team.sql"),
    include_str!("../migrations/0005_rules.sql"),
    include_str!("../migrations/0006_history.sql"),
    include_str!("../migrations/0007_fixes.sql"),
    include_str!("../migrations/0008_programs.sql"),
    include_str!("../migrations/0009_told.sql"),
];
pub const LATEST: usize = MIGRATIONS.len();
