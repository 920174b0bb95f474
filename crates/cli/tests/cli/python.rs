//! The wheel, installed in a clean environment outside the checkout, runs python/tests against the mock of the API.

use std::path::Path;
use std::process::Command;

use crate::api::{Api, KEY};
use crate::proxy_clients::{source, succeed};
use crate::world::World;

#[test]
#[ignore = "needs Python and PyPI, and makes a release build"]
fn the_installed_package_passes_its_tests() {
    let (world, api, root) = (World::new(), Api::start(), source("../.."));
    let published = Path::new(env!("CARGO_TARGET_TMPDIR")).join("published");
    claude_mem_embed::download(&published, &claude_mem_embed::Source::hub(), &mut |_| ()).unwrap();
    let bin = world.folder.join("environment/bin");
    succeed(Command::new("python3").args(["-m", "venv"]).arg(bin.parent().unwrap()));
    succeed(
        Command::new(bin.join("pip")).args(["install", "--quiet", "anthropic==2.25.0", "pytest==9.2.0"]).arg(&root),
    );
    succeed(
        world
            .lend_environment(Command::new(bin.join("pytest")).env_clear())
            .envs([("ANTHROPIC_BASE_URL", api.url.as_str()), ("ANTHROPIC_API_KEY", KEY), ("PYTHONUTF8", "1")])
            .env("PUBLISHED_MODEL", &published)
            .args(["--quiet", "--tb=short", "-p", "no:cacheprovider"])
            .arg(root.join("python/tests"))
            .current_dir(&world.folder),
    );
}
