//! The patch formats in which some clients describe an edit.

use std::path::PathBuf;

use postil_engine::{Edit, Replacement};

/// Of an `apply_patch` text. A deleted file is one rewritten to nothing.
pub(crate) fn edits(patch: &str) -> Vec<(PathBuf, Edit)> {
    let blank = || Replacement { old: String::new(), new: String::new(), everywhere: false };
    let mut files: Vec<(PathBuf, Edit)> = Vec::new();
    for line in patch.lines() {
        match (line.strip_prefix("*** ").and_then(|rest| rest.split_once(" File: ")), files.last_mut()) {
            (Some(("Update", path)), _) => files.push((path.trim().into(), Edit::Replace(vec![blank()]))),
            (Some((_, path)), _) => files.push((path.trim().into(), Edit::Rewrite(String::new()))),
            _ if line.starts_with("*** ") => {}
            (None, Some((_, Edit::Rewrite(text)))) => {
                text.extend(line.strip_prefix('+').map(|line| format!("{line}\n")))
            }
            (None, Some((_, Edit::Replace(hunks)))) if line.starts_with("@@") => hunks.push(blank()),
            (None, Some((_, Edit::Replace(hunks)))) => {
                let (Some(hunk), (mark, rest)) =
                    (hunks.last_mut(), line.split_at_checked(1).unwrap_or((" ", "")))
                else {
                    continue;
                };
                if mark != "+" {
                    hunk.old += &format!("{rest}\n");
                }
                if mark != "-" {
                    hunk.new += &format!("{rest}\n");
                }
            }
            (None, _) => {}
        }
    }
    files
}

/// Of `SEARCH` and `REPLACE` blocks.
pub(crate) fn search_blocks(diff: &str) -> Vec<Replacement> {
    let (mut found, mut old, mut lines) = (Vec::new(), String::new(), String::new());
    for line in diff.split_inclusive('\n') {
        let word = line.trim_start_matches(['-', '<', '=', '+', '>']);
        match word.trim() {
            _ if line.len() - word.len() < 3 => lines += line,
            "SEARCH" => lines.clear(),
            "" if line.starts_with('=') => old = std::mem::take(&mut lines),
            "REPLACE" => found.push(Replacement {
                old: std::mem::take(&mut old),
                new: std::mem::take(&mut lines),
                everywhere: false,
            }),
            _ => lines += line,
        }
    }
    found
}
