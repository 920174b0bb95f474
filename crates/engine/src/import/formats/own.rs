//! Our own records, as `export` writes them and as people write them by hand.

use claude_mem_core::capture::classify::importance_of_kind;
use claude_mem_core::id;
use claude_mem_core::memory::{Confidence, Kind, Provenance, Status, metadata, normalise_tags};

use crate::import::{Fields, Item, Reading};

/// What a record leaves out comes from the scope.
pub fn item(fields: &Fields, Reading { scope, now, .. }: &Reading) -> Result<Item, String> {
    let is_empty_file =
        Provenance::parse(fields.text("source")) == Provenance::MEMORY_FILE && fields.text("content").is_empty();
    let content = if is_empty_file {
        fields.get("content").as_str().unwrap_or_default().to_owned()
    } else {
        fields.content("content")?
    };
    let id = fields.label("id")?.unwrap_or_default();
    if !id.is_empty() && !id::is_valid(&id) {
        return Err(format!(
            "`id` may have up to {} letters, digits and -_.: ; put a key of your own in `ref`",
            id::MAX_LENGTH
        ));
    }
    let kind = fields.choice("kind")?.unwrap_or(Kind::Fact);
    let (created_at, updated_at) =
        (fields.time("created_at", now.time_zone())?, fields.time("updated_at", now.time_zone())?);
    let source = fields.label("source")?.unwrap_or_else(|| Provenance::IMPORTED.to_string());
    let mut memory = scope.memory(
        id,
        kind,
        content,
        Provenance::parse(&source),
        created_at.or(updated_at).unwrap_or(now.timestamp()),
    );
    memory.updated_at = updated_at.unwrap_or(memory.created_at);
    // A null project is a global memory, but a null user or role leaves the choice to the caller.
    if fields.has("project") {
        memory.project = fields.label("project")?;
    }
    memory.user = fields.label("user")?.or(memory.user);
    memory.role = fields.label("role")?.or(memory.role);
    memory.status = fields.choice("status")?.unwrap_or(Status::Active);
    memory.confidence = fields.choice("confidence")?.unwrap_or(Confidence::High);
    memory.importance = fields.importance()?.unwrap_or(importance_of_kind(kind));
    memory.tags = normalise_tags(fields.labels("tags")?);
    memory.paths = fields.labels("paths")?;
    memory.disputed_by = fields.labels("disputed_by")?;
    memory.guard_paths = fields.labels("guard_paths")?;
    memory.guard_commands = fields.labels("guard_commands")?;
    memory.replaces = fields.label("replaces")?;
    memory.cites = fields.labels("cites")?;
    memory.quote = fields.label("quote")?;
    memory.reference = fields.label("ref")?;
    memory.conversation = fields.label("conversation")?;
    memory.speaker = fields.label("speaker")?;
    memory.topic = fields.label("topic")?;
    memory.branch = fields.label("branch")?;
    memory.replaced_by = fields.label("replaced_by")?;
    // Other tools' records have all sorts of things under this name, which were never a reason to refuse them.
    memory.metadata =
        fields.get("metadata").as_object().cloned().filter(metadata::is_within_limits).unwrap_or_default();
    Ok(Item::Own { memory: Box::new(memory), is_dated: created_at.is_some() })
}
