//! Lets the model call our harmless tools without asking, in the tree of a settings file.

use jsonc_parser::cst::{CstNode, CstRootNode};

use crate::claude_code::hooks::FREE_TOOLS;
use crate::install::json::{strict_tree, written};
use crate::install::{Entries, Launch, Part};
use crate::install::{Malformed, SERVER_NAME};

fn names() -> [String; FREE_TOOLS.len()] {
    FREE_TOOLS.map(|tool| format!("mcp__{SERVER_NAME}__{tool}"))
}

fn is_named(element: &CstNode, name: &str) -> bool {
    element.to_serde_value().is_some_and(|value| value == name)
}

pub fn add(root: &CstRootNode) -> Result<(), Malformed> {
    let permissions = root.object_value_or_set().object_value_or_create("permissions");
    let permissions = permissions.ok_or_else(|| Malformed::WrongType("permissions".into(), "an object"))?;
    let allowed = permissions
        .array_value_or_create("allow")
        .ok_or_else(|| Malformed::WrongType("permissions.allow".into(), "a list"))?;
    for name in names() {
        if !allowed.elements().iter().any(|element| is_named(element, &name)) {
            allowed.append(name.into());
        }
    }
    Ok(())
}

/// With every container that this leaves empty.
pub fn remove(root: &CstRootNode) {
    let Some(all) = root.object_value().and_then(|settings| settings.get("permissions")) else { return };
    let Some(permissions) = all.object_value() else { return };
    let Some((allow, allowed)) = permissions.get("allow").zip(permissions.array_value("allow")) else { return };
    let (ours, others): (Vec<_>, Vec<_>) =
        allowed.elements().into_iter().partition(|element| names().iter().any(|name| is_named(element, name)));
    if ours.is_empty() {
        return;
    }
    ours.into_iter().for_each(CstNode::remove);
    if others.is_empty() {
        allow.remove();
    }
    if permissions.properties().is_empty() {
        all.remove();
    }
}

pub struct Permissions;

impl Entries for Permissions {
    fn part(&self) -> Part {
        Part::Hooks
    }

    /// They count only beside the hooks.
    fn are_in(&self, _: &str) -> Result<bool, Malformed> {
        Ok(false)
    }

    fn added_to(&self, text: &str, _: &Launch) -> Result<String, Malformed> {
        let root = strict_tree(text)?;
        add(&root).map(|()| written(text, &root))
    }

    fn removed_from(&self, text: &str) -> Result<String, Malformed> {
        let root = strict_tree(text)?;
        remove(&root);
        Ok(written(text, &root))
    }
}
