//! The brief as one marked block in an agents' rule file. Every byte outside the block stays as it is.

use std::path::Path;

use bstr::ByteSlice;
use postil_git::RepoPath;
use postil_memory::files;
use serde::Serialize;

use super::brief_for;
use crate::base::{Error, Result};
use crate::history::{BLOCK_END, BLOCK_START};
use crate::index::CodeIndex;
use crate::worktree::real_path;

const USUAL_FILES: [&str; 2] = ["AGENTS.md", "CLAUDE.md"];

#[derive(Debug, Serialize)]
pub struct BlockChange {
    pub path: RepoPath,
    pub change: BlockEdit,
}

#[derive(Clone, Copy, Debug, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum BlockEdit {
    Written,
    Removed,
    Unchanged,
}

/// Writes the block within `budget`, or with none removes it. With no file named, the one that has it, or that exists.
pub(crate) fn keep_brief(
    code: &CodeIndex,
    file: Option<&Path>,
    budget: Option<usize>,
) -> Result<BlockChange> {
    let repo = code.repo;
    let read = |path: &RepoPath| std::fs::read(path.on_disk(repo.root()));
    let usual = USUAL_FILES.map(RepoPath::from_bytes);
    let likeliest = usual
        .iter()
        .filter(|path| !postil_memory::files::leaves(repo.root(), &path.on_disk(repo.root())))
        .min_by_key(|path| read(path).map_or(2, |text| u8::from(!text.contains_str(BLOCK_START))));
    let path =
        file.map(|file| repo.path_of(file)).transpose()?.unwrap_or(likeliest.unwrap_or(&usual[0]).clone());
    let on_disk = real_path(&path.on_disk(repo.root()));
    if !on_disk.starts_with(repo.root()) || !repo.git.has_worktree() {
        return Err(Error::request(format!("{path} is not a file in the work tree")));
    }
    let before = match read(&path) {
        Err(error) if error.kind() == std::io::ErrorKind::NotFound => Vec::new(),
        outcome => outcome.map_err(postil_memory::Error::io("read", &on_disk))?,
    };
    if postil_syntax::is_binary(&before) {
        return Err(Error::with_hint(format!("{path} is binary or UTF-16"), "save it as UTF-8"));
    }
    let block = budget.map(|budget| brief_for(code, budget, true)).transpose()?.map(|brief| {
        format!(
            "{BLOCK_START} (written by `postil context --write`; edits here are lost) -->\n{}{BLOCK_END}",
            brief.text
        )
    });
    let after = spliced(&before, block.as_deref()).ok_or_else(|| {
        Error::with_hint(
            format!("{path} has the start of Postil's block but not its end"),
            format!("put `{BLOCK_END}` where the block ends; nothing was changed"),
        )
    })?;
    if after.is_empty() && !before.is_empty() && !path.on_disk(repo.root()).is_symlink() {
        files::remove(&on_disk)?;
    } else if after != before {
        files::replace(&on_disk, &after)?;
    }
    let change = if block.is_some() { BlockEdit::Written } else { BlockEdit::Removed };
    Ok(BlockChange { path, change: if after == before { BlockEdit::Unchanged } else { change } })
}

/// A new block brings one line break before it and one after, which go with it again.
fn spliced(text: &[u8], block: Option<&str>) -> Option<Vec<u8>> {
    let newline: &[u8] = if text.contains_str("\r\n") { b"\r\n" } else { b"\n" };
    let block = block.map(|block| block.as_bytes().replace("\n", newline));
    let starts_line = |&at: &usize| at == 0 || text[at - 1] == b'\n';
    let Some(start) = text.find_iter(BLOCK_START).find(starts_line) else {
        let gap = if text.is_empty() { &[] } else { newline };
        return Some(block.map_or_else(|| text.to_vec(), |block| [text, gap, &block, newline].concat()));
    };
    let (above, rest) = text.split_at(start);
    let below = &rest[rest.find(BLOCK_END)? + BLOCK_END.len()..];
    Some(match block {
        Some(block) => [above, &block, below].concat(),
        None => {
            let below = below.strip_prefix(newline).unwrap_or(below);
            let may_trim = |above: &&[u8]| below.is_empty() || above.ends_with(newline);
            [above.strip_suffix(newline).filter(may_trim).unwrap_or(above), below].concat()
        }
    })
}
