//! Users, tokens, projects and who may do what.

use jiff::Timestamp;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use strum::{Display, EnumString, VariantNames};

use super::{Done, calls};

calls! {
    WhoAmI: "me" -> Me;
    AddUser: "users/add" -> NewToken;
    ListUsers: "users/list" -> Users;
    RemoveUser: "users/remove" -> Done;
    AddToken: "tokens/add" -> NewToken;
    ListTokens: "tokens/list" -> Tokens;
    RevokeToken: "tokens/revoke" -> Done;
    AddProject: "projects/add" -> Done;
    RemoveProject: "projects/remove" -> Done;
    SetMember: "members/set" -> Done;
    ListMembers: "members/list" -> Members;
    ReadAudit: "audit" -> Audit;
}

/// A reader reads. A writer also shares and edits notes. An admin also accepts them, imports documents and sets members.
#[derive(
    Debug,
    Clone,
    Copy,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Serialize,
    Deserialize,
    JsonSchema,
    Display,
    EnumString,
    VariantNames,
)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase", ascii_case_insensitive)]
pub enum Level {
    Reader = 1,
    Writer = 2,
    Admin = 3,
}

/// The caller, and the projects that they can read.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct WhoAmI {}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct Me {
    pub user: String,
    pub is_admin: bool,
    pub projects: Vec<Project>,
}

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct Project {
    /// `*` is the whole team's, and `~` the caller's own.
    pub name: String,
    /// A project that is made again under an old name has a new one.
    pub id: i64,
    pub level: Level,
    /// The version of its latest change of a note.
    pub revision: i64,
}

/// Adds a user, with a first token. For the team's admins.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct AddUser {
    pub user: String,
    /// An admin of the team is one of every project but the private ones.
    #[serde(default)]
    pub is_admin: bool,
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct NewToken {
    pub id: i64,
    /// It is shown only here; the server keeps its hash.
    pub token: String,
}

/// Lists the users. For the team's admins.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct ListUsers {}

#[derive(Serialize, Deserialize, JsonSchema)]
pub struct Users {
    pub users: Vec<AddUser>,
}

/// Removes a user with their tokens and private notes. What they shared stays. For the team's admins.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct RemoveUser {
    pub user: String,
}

/// Makes a token for the caller or, for the team's admins, for anyone.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct AddToken {
    pub user: Option<String>,
}

/// Lists the caller's tokens or, for the team's admins, everyone's.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct ListTokens {}

#[derive(Serialize, Deserialize, JsonSchema)]
pub struct Tokens {
    pub tokens: Vec<Token>,
}

#[derive(Serialize, Deserialize, JsonSchema)]
pub struct Token {
    pub id: i64,
    pub user: String,
    #[schemars(with = "String")]
    pub created_at: Timestamp,
}

/// Revokes one of the tokens that the caller can list.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct RevokeToken {
    pub id: i64,
}

/// Adds a project. For the team's admins.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct AddProject {
    pub project: String,
}

/// Erases a project with its notes and documents. For the team's admins.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct RemoveProject {
    pub project: String,
}

/// Gives a user a level in a project or, with none, takes it away. For the project's admins.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct SetMember {
    pub project: String,
    pub user: String,
    pub level: Option<Level>,
}

/// Lists a project's members. For its admins.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct ListMembers {
    pub project: String,
}

#[derive(Serialize, Deserialize, JsonSchema)]
pub struct Members {
    pub members: Vec<SetMember>,
}

/// The latest 200 changes in a project, for its admins, or with none to users and projects, for the team's.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct ReadAudit {
    pub project: Option<String>,
    /// Only entries with a lower id.
    pub before: Option<i64>,
}

#[derive(Serialize, Deserialize, JsonSchema)]
pub struct Audit {
    pub entries: Vec<AuditEntry>,
}

#[derive(Serialize, Deserialize, JsonSchema)]
pub struct AuditEntry {
    pub id: i64,
    #[schemars(with = "String")]
    pub at: Timestamp,
    pub user: String,
    pub action: String,
    /// An id or a name, and never a note's text.
    pub subject: String,
}
