//! A repository for each group of tables. `migrations/` describes the columns.

mod api_briefs;
pub mod api_turns;
pub mod browsing;
pub mod clauses;
pub mod conversations;
pub mod corrections;
pub mod feedback;
pub mod fixes;
pub mod history;
pub mod jobs;
pub mod log;
pub mod memories;
pub mod notes;
pub mod notices;
pub mod pauses;
pub mod projects;
pub mod secrets;
pub mod sessions;
pub mod soft_deletes;
pub mod summaries;
pub mod switches;
pub mod tags;
pub mod team;
pub mod turns;
pub mod users;
pub mod vectors;
pub mod words;

use crate::Store;

impl Store {
    fn api_briefs(&self) -> api_briefs::ApiBriefs<'_> {
        api_briefs::ApiBriefs { store: self }
    }

    pub fn api_turns(&self) -> api_turns::ApiTurns<'_> {
        api_turns::ApiTurns { store: self }
    }

    pub fn browsing(&self) -> browsing::Browsing<'_> {
        browsing::Browsing { store: self }
    }

    pub fn clauses(&self) -> clauses::Clauses<'_> {
        clauses::Clauses { store: self }
    }

    pub fn conversations(&self) -> conversations::Conversations<'_> {
        conversations::Conversations { store: self }
    }

    pub fn feedback(&self) -> feedback::Feedbacks<'_> {
        feedback::Feedbacks { store: self }
    }

    pub fn fixes(&self) -> fixes::Fixes<'_> {
        fixes::Fixes { store: self }
    }

    pub fn corrections(&self) -> corrections::Corrections<'_> {
        corrections::Corrections { store: self }
    }

    pub fn history(&self) -> history::History<'_> {
        history::History { store: self }
    }

    pub fn jobs(&self) -> jobs::Jobs<'_> {
        jobs::Jobs { store: self }
    }

    pub fn log(&self) -> log::Log<'_> {
        log::Log { store: self }
    }

    pub fn memories(&self) -> memories::Memories<'_> {
        memories::Memories { store: self }
    }

    pub fn notes(&self) -> notes::Notes<'_> {
        notes::Notes { store: self }
    }

    pub fn notices(&self) -> notices::Notices<'_> {
        notices::Notices { store: self }
    }

    pub fn secrets(&self) -> secrets::Secrets<'_> {
        secrets::Secrets { store: self }
    }

    pub fn pauses(&self) -> pauses::Pauses<'_> {
        pauses::Pauses { store: self }
    }

    pub fn projects(&self) -> projects::Projects<'_> {
        projects::Projects { store: self }
    }

    pub fn sessions(&self) -> sessions::Sessions<'_> {
        sessions::Sessions { store: self }
    }

    pub fn soft_deletes(&self) -> soft_deletes::SoftDeletes<'_> {
        soft_deletes::SoftDeletes { store: self }
    }

    pub fn summaries(&self) -> summaries::Summaries<'_> {
        summaries::Summaries { store: self }
    }

    pub fn switches(&self) -> switches::Switches<'_> {
        switches::Switches { store: self }
    }

    pub fn tags(&self) -> tags::Tags<'_> {
        tags::Tags { store: self }
    }

    pub fn team(&self) -> team::Team<'_> {
        team::Team { store: self }
    }

    pub fn turns(&self) -> turns::Turns<'_> {
        turns::Turns { store: self }
    }

    pub fn users(&self) -> users::Users<'_> {
        users::Users { store: self }
    }

    pub fn vectors(&self) -> vectors::Vectors<'_> {
        vectors::Vectors { store: self }
    }

    pub fn words(&self) -> words::Words<'_> {
        words::Words { store: self }
    }
}
