//! The prompts that Entire keeps in a repository, for the commits that carry its trailer.

use postil_git::{Oid, RepoPath, Trailer};
use postil_memory::files;

use super::commits::MAX_PROMPTS;
use crate::base::prompt::{MAX_PROMPT_CHARS, own_words};
use crate::base::text;
use crate::index::Repo;

const BRANCH: &str = "entire/checkpoints/v1";
const BETWEEN_PROMPTS: &str = "\n\n---\n\n";
const MAX_SESSIONS: usize = 10;
const MAX_FILE_BYTES: usize = 1 << 20;

/// A checkpoint has a ref of its own, or in older set-ups a folder on one branch.
fn folder_of(repo: &Repo, id: &str) -> Option<Oid> {
    let tree = |name: String| repo.reader.tree_of(repo.git.resolve(&name).ok()?).ok();
    let on_branch = |place: &&str| {
        let path = RepoPath::from_bytes(format!("{}/{}", &id[..2], &id[2..]));
        Some(repo.reader.entry(tree(format!("refs/{place}/{BRANCH}"))?, &path).ok()??.id)
    };
    tree(format!("refs/entire/checkpoints/{}/{id}", &id[id.len() - 2..]))
        .or_else(|| ["heads", "remotes/origin", "remotes/upstream"].iter().find_map(on_branch))
}

/// A checkpoint that was not fetched has none.
pub(super) fn checkpoint_prompts(repo: &Repo, trailers: &[Trailer]) -> Vec<String> {
    let ids = trailers
        .iter()
        .filter(|trailer| trailer.key.eq_ignore_ascii_case("entire-checkpoint"))
        .map(|trailer| trailer.value.trim());
    let mut prompts: Vec<String> = Vec::new();
    for folder in ids
        .filter(|id| id.len() > 2 && id.bytes().all(|byte| byte.is_ascii_alphanumeric()))
        .filter_map(|id| folder_of(repo, id))
    {
        let read = |name: String| {
            let blob = repo.reader.file(folder, &RepoPath::from_bytes(name)).ok()??;
            Some(files::decode(&repo.reader.blob_within(blob, MAX_FILE_BYTES).ok()??))
        };
        let names =
            (0..MAX_SESSIONS).map(|session| format!("{session}/prompt.txt")).chain(["prompt.txt".into()]);
        for file in names.filter_map(read) {
            let own = file.split(BETWEEN_PROMPTS).filter_map(own_words);
            for prompt in own.map(|words| text::clip(&words, MAX_PROMPT_CHARS).into_owned()) {
                prompts.extend((!prompts.contains(&prompt)).then_some(prompt));
            }
        }
    }
    prompts.split_off(prompts.len().saturating_sub(MAX_PROMPTS))
}
