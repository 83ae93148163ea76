//! Finds added lines that hold a credential or the user's home folder. A finding never repeats the secret.

use super::changes::{Change, FileChange};
use super::{Finding, FindingKind};
use crate::index::Repo;

const MAX_FINDINGS_PER_FILE: usize = 10;

pub(crate) fn secret_findings(repo: &Repo, change: &Change) -> Vec<Finding> {
    let finding = |file: &FileChange, line: u32| {
        let text = String::from_utf8_lossy(file.after.line(line));
        let what = postil_memory::credential_in(&text)
            .or_else(|| repo.engine.has_home_path(&text).then(|| "the path of your home folder".into()))?;
        Some(Finding::new(
            FindingKind::Secret,
            &file.path,
            line..line + 1,
            format!("This line adds what looks like {what}."),
        ))
    };
    // Secrets belong in `.env`. If git does not ignore that file, the check before a commit says so.
    let files = change
        .files
        .iter()
        .filter(|file| !(change.is_by_agent && file.path.file_name().starts_with(b".env")));
    files
        .flat_map(|file| {
            file.added_lines().filter_map(move |line| finding(file, line)).take(MAX_FINDINGS_PER_FILE)
        })
        .collect()
}
