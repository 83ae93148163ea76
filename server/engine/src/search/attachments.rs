//! The PDF and Word files that are kept in the notebook's topics.

use postil_git::RepoPath;
use postil_memory::NoteDir;
use postil_syntax::Language;

use super::candidates::{Found, score};
use super::evidence::FileHit;
use super::query::Query;
use crate::base::text;
use crate::notes::Notes;
use crate::worktree::MAX_PACKED_BYTES;

pub(super) fn attachment_candidates(notes: &Notes, query: &Query) -> Vec<(f32, Found)> {
    let dir = NoteDir::notebook(notes.engine.data());
    let candidate = |file: std::path::PathBuf| {
        let path = RepoPath::from_relative(file.strip_prefix(&dir.folder).ok()?)?;
        if !Language::of(path.file_name()).is_packed()
            || file.metadata().ok()?.len() > MAX_PACKED_BYTES as u64
        {
            return None;
        }
        let read = std::fs::read(&file)
            .map_err(|error| error.to_string())
            .and_then(|bytes| notes.engine.unpacked(bytes));
        let whole = read
            .map_err(|cause| notes.warnings.add(format!("{} is not searched: {cause}", file.display())))
            .ok()?;
        let likely: Vec<(&str, u32)> =
            whole.lines().zip(1..).filter(|(line, _)| query.may_match(line)).collect();
        let coverage =
            query.coverage_of(&likely.iter().fold(path.to_string(), |all, (line, _)| all + " " + line));
        let best = likely
            .iter()
            .rev()
            .map(|(words, line)| (query.coverage_of(words), *words, *line))
            .max_by(|a, b| a.0.total_cmp(&b.0));
        let (focus, words, line) = best.unwrap_or((0.0, "", 1));
        let hit = FileHit {
            path,
            line,
            symbol: None,
            symbol_line: None,
            excerpt: Some(text::line(words, 120)),
            excerpt_line: Some(line),
            commit: None,
            decision: None,
        };
        Some((score((coverage + focus) / 2.0, 0.8), Found::Ready(Box::new(hit))))
    };
    dir.attachments().into_iter().filter_map(candidate).collect()
}
