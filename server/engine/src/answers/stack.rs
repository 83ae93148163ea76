//! What a project is built with, from its manifests.

use postil_git::RepoPath;
use postil_syntax::Manifest;
use serde::Serialize;

use crate::base::{Result, paths};
use crate::index::Repo;
use crate::worktree::Version;

const MAX_DEPENDENCIES: usize = 8;

#[derive(Debug, Serialize)]
pub struct Tool {
    pub path: RepoPath,
    pub tool: &'static str,
    /// The first few.
    pub dependencies: Vec<String>,
}

/// For each tool, the manifest nearest to the root, outside tests and examples.
pub(super) fn tools_of(repo: &Repo) -> Result<Vec<Tool>> {
    let mut paths: Vec<&RepoPath> = repo
        .head_paths()?
        .iter()
        .filter(|path| path.parts().count() <= 3 && !paths::is_aside(path))
        .collect();
    paths.sort_by_key(|path| path.parts().count());
    let mut tools: Vec<Tool> = Vec::new();
    for path in paths {
        if let Some(manifest) = Manifest::of(&String::from_utf8_lossy(path.file_name()))
            && tools.iter().all(|known| known.tool != manifest.tool)
        {
            let bytes = repo.read_bytes(Version::Tree(repo.head()?.tree), path)?.unwrap_or_default();
            let mut dependencies = manifest.dependencies(&postil_memory::files::decode(&bytes));
            dependencies.truncate(MAX_DEPENDENCIES);
            tools.push(Tool { path: path.clone(), tool: manifest.tool, dependencies });
        }
    }
    Ok(tools)
}
