//! One name for a repository, however it was cloned.

use std::path::Path;

/// From `origin`, or else the first remote.
pub fn name(git_folder: &Path, root: &Path) -> Option<String> {
    let config = gix_config::File::from_path_no_includes(git_folder.join("config"), gix_config::Source::Local).ok()?;
    let first = || config.sections_by_name("remote")?.find_map(|remote| remote.value("url"));
    normalise(&config.string("remote.origin.url").or_else(first)?.to_string(), root)
}

/// Without scheme, credentials, port or `.git`.
fn normalise(url: &str, root: &Path) -> Option<String> {
    let url = gix_url::parse(url).ok()?;
    let path = url.path.to_string();
    let Some(host) = url.host().map(str::to_lowercase) else {
        return Some(super::real(&root.join(path)).to_string_lossy().into_owned());
    };
    let path = path.split(['?', '#']).next().unwrap_or_default().to_lowercase();
    // Azure DevOps and Bitbucket Server put these in only one of a repository's two addresses.
    let is_noise = |at: usize, part: &str| part == "_git" || (at == 0 && matches!(part, "v3" | "scm"));
    let parts: Vec<&str> = path.split('/').filter(|part| !part.is_empty()).collect();
    let kept = parts.iter().enumerate().filter(|(at, part)| parts.len() <= 2 || !is_noise(*at, part));
    let host = host.trim_start_matches("ssh.").trim_start_matches("www.").to_owned();
    Some(kept.fold(host, |name, (_, part)| name + "/" + part).trim_end_matches(".git").to_owned())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_way_to_clone_gives_one_name() {
        for url in [
            "git@example.com:Team/api.git",
            "https://bot:s3cret@Example.com/team/api/",
            "ssh://git@ssh.example.com:443/team/api.git",
            "https://example.com/scm/team/api.git?token=s3cret",
            "https://example.com/team/_git/api",
        ] {
            assert_eq!(normalise(url, Path::new("/")).as_deref(), Some("example.com/team/api"), "{url}");
        }
    }
}
