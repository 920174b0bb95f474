use anyhow::Result;

use super::findings;
use crate::args::Common;
use crate::context::Context;

pub fn run(common: &Common) -> Result<()> {
    let context = Context::here(common)?;
    let find = || context.engine.notes().checkup(&context.scope, context.branch.as_deref());
    findings::present(find, "All is in order.", common)
}
