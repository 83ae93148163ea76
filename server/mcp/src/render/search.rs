use postil_engine::{Commit, Detail, Hit, Hits, Known, What, text};

use super::history::partial;
use super::{capped, discussions, name};

const MAX_HIT_CHARS: usize = 260;
const MAX_INDEX_CHARS: usize = 130;
const MAX_FULL_CHARS: usize = 2000;

pub(crate) fn hits(hits: &Hits, detail: Detail) -> String {
    let list: String = hits.hits.iter().map(|one| hit(one, detail)).collect();
    let ending = match (list.is_empty(), hits.unmatched.is_empty()) {
        (true, _) => "Nothing found.\n".to_owned(),
        (_, false) => format!("Nothing has {}.\n", text::quoted(&hits.unmatched.join(" "), 120)),
        _ => String::new(),
    };
    list + &ending + &partial(&hits.coverage)
}

/// A line that takes parts, in order of worth, for as long as they fit.
struct Line {
    text: String,
    room: usize,
}

impl Line {
    fn add(&mut self, part: &str) {
        if let Some(room) = self.room.checked_sub(part.chars().count() + 1) {
            self.text += &format!(" {part}");
            self.room = room;
        }
    }

    /// Cut, if it must be, without a mark that would be pasted with it.
    fn code(&mut self, code: &str) {
        let fence = verbatim(code).chars().count().saturating_sub(code.chars().count());
        let fitting: String = code.chars().take(self.room.saturating_sub(fence + 1)).collect();
        if !fitting.is_empty() {
            self.add(&verbatim(&fitting));
        }
    }

    /// Cut to `most`, or to what room is left beyond `reserved`.
    fn quote(&mut self, label: &str, stored: &str, most: usize, reserved: usize) {
        const SHORTEST: usize = 16;
        let limit = most.min(self.room.saturating_sub(reserved + label.len() + 1));
        if limit >= SHORTEST && !stored.is_empty() {
            self.add(&format!("{label}{}", text::quoted(stored, limit)));
        }
    }
}

/// An agent may copy it into an edit, so its spacing and quotes stay, within more backticks than it has in a row.
fn verbatim(code: &str) -> String {
    let longest = code.split(|c| c != '`').map(str::len).max().unwrap_or(0);
    let (fence, space) = ("`".repeat(longest + 1), if longest > 0 { " " } else { "" });
    format!("{fence}{space}{}{space}{fence}", text::untagged(&text::inert(code)))
}

fn stamp(commit: &Commit) -> String {
    format!("{} {}", commit.sha.short(), commit.day())
}

fn hit(hit: &Hit, detail: Detail) -> String {
    let repo = if hit.current {
        String::new()
    } else {
        format!("[{}] ", text::clip(&name(hit.repo.as_deref().unwrap_or("notebook")), 30))
    };
    let head = match &hit.what {
        What::File(file) => format!("file {}:{}", name(&file.path), file.line),
        What::Commit(found) => format!("commit {}", stamp(&found.commit)),
        What::Pull(found) => discussions::pull_heading(&found.pull),
        What::Rule(rule) => format!("rule {}:{}", name(&rule.path), rule.line),
        What::Note { note, .. } => name(note.label()),
        What::Correction(own) => format!("correction {} on {}", own.id, name(&own.places[0])),
    };
    let most = if detail == Detail::Index { MAX_INDEX_CHARS } else { MAX_HIT_CHARS };
    let mut line = Line {
        room: (most - 1).saturating_sub(repo.chars().count() + head.chars().count()),
        text: repo + &head,
    };
    let whole =
        match &hit.what {
            What::File(file) => {
                match &file.decision {
                    Some(record) => {
                        line.quote(&format!("decision ({}) ", name(record.standing())), &record.title, 80, 0)
                    }
                    None => file.symbol.iter().for_each(|symbol| line.add(&name(symbol))),
                }
                match file.excerpt.as_deref().filter(|_| detail == Detail::Summary) {
                    Some(words) if file.decision.is_some() => line.quote("", words, 140, 0),
                    Some(code) => line.code(code),
                    None => {}
                }
                file.excerpt.as_deref()
            }
            What::Commit(found) => {
                let commit = &found.commit;
                line.add(&text::clip(&name(&commit.author.name), 20));
                commit.pull_request.iter().for_each(|pr| line.add(&format!("PR #{}", pr.number)));
                line.quote("", commit.title(), 75, 0);
                found.symbols.iter().take(1).for_each(|symbol| {
                    line.add(&format!("{} {}", symbol.change.as_str(), name(&symbol.name)))
                });
                let first = found.files.first().map(|path| {
                    format!(
                        "in {}{}",
                        name(path),
                        if found.files.len() > 1 {
                            format!(" +{}", found.files.len() - 1)
                        } else {
                            String::new()
                        }
                    )
                });
                if detail != Detail::Index {
                    line.quote(
                        if commit.prompts.is_empty() { "why " } else { "asked " },
                        commit.main_prompt().or(commit.reason.as_deref()).unwrap_or_default(),
                        110,
                        first.as_ref().map_or(0, |first| first.len().min(45) + 1),
                    );
                    first.iter().chain(&commit.url).for_each(|part| line.add(part));
                }
                Some(commit.body.as_str())
            }
            What::Pull(found) => {
                line.quote("", &found.pull.title, 80, 0);
                line.quote(
                    "",
                    found.excerpt.as_deref().filter(|_| detail == Detail::Summary).unwrap_or_default(),
                    140,
                    0,
                );
                Some(found.pull.body.as_str())
            }
            What::Rule(rule) => {
                line.quote("", &rule.text, 110, 0);
                if let Some(commit) = rule.commit.as_ref().filter(|_| detail != Detail::Index) {
                    line.add(&format!("from {}", stamp(commit)));
                    line.quote("", commit.reason.as_ref().unwrap_or(&commit.subject), usize::MAX, 0);
                }
                Some(rule.text.as_str())
            }
            What::Correction(own) => {
                line.quote("the user said ", &own.text, usize::MAX, 0);
                Some(own.text.as_str())
            }
            What::Note { note, .. } => {
                note.anchors
                    .iter()
                    .take(1)
                    .for_each(|anchor| line.add(&format!("on {}", text::clip(&name(&anchor.location), 60))));
                line.quote(
                    "",
                    &if detail == Detail::Index { note.title.clone() } else { note.gist() },
                    usize::MAX,
                    0,
                );
                Some(note.text.as_str())
            }
        };
    let below = whole
        .filter(|_| detail == Detail::Full)
        .map(|whole| text::block_quoted(&text::clip(whole, MAX_FULL_CHARS)));
    format!("{}\n{}", line.text, below.unwrap_or_default())
}

pub(crate) fn repos(repos: &[Known]) -> String {
    let row = |known: &Known| {
        format!(
            "{} {}{}\n",
            name(&known.name),
            name(&known.path),
            if known.missing { " (missing)" } else { "" }
        )
    };
    if repos.is_empty() {
        "No repositories are registered.".into()
    } else {
        capped(repos.iter().map(row), 100)
    }
}
