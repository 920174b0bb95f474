//! The flags that every verb takes.

use std::str::FromStr;

use clap::builder::{PossibleValuesParser, TypedValueParser};
use strum::VariantNames;

#[derive(clap::Args, Clone, Default)]
#[command(next_help_heading = "Options of every command")]
pub struct Common {
    /// Print one JSON value on stdout
    #[arg(long, global = true)]
    pub json: bool,
    /// Use this project instead of the current folder's
    #[arg(long, global = true, env = "CLAUDE_MEM_PROJECT", hide_env_values = true, value_name = "NAME")]
    pub project: Option<String>,
    /// Act for this user, who sees only their own memories
    #[arg(long, global = true, value_name = "NAME", value_parser = clap::builder::NonEmptyStringValueParser::new())]
    pub user: Option<String>,
    /// Act in this role, which sees its own memories and those with no role
    #[arg(long, global = true, env = "CLAUDE_MEM_ROLE", hide_env_values = true, value_name = "NAME")]
    pub role: Option<String>,
}

#[derive(clap::Args, Default)]
pub struct Seen {
    /// Refuse unless the memory still has this version, as `show` gives it; repeat it for several
    #[arg(long = "if-version", value_name = "VERSION")]
    pub versions: Vec<String>,
}

/// One of the names of `T`, which `--help` lists.
pub fn choice<T>() -> impl TypedValueParser<Value = T>
where
    T: FromStr<Err = strum::ParseError> + VariantNames + Clone + Send + Sync + 'static,
{
    PossibleValuesParser::new(T::VARIANTS).try_map(|name| name.parse::<T>())
}
