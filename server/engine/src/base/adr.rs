//! Reads an architecture decision record, in the forms of Nygard, MADR and their kin.

use postil_git::RepoPath;
use postil_syntax::markdown;
use serde::Serialize;

use super::{paths, text};

const MAX_DECISION_CHARS: usize = 300;
#[rustfmt::skip]
const FOLDERS: &[&str] = &[
    "adr", "adrs", "decisions", "decisionrecords", "decisionlog", "architecturedecisions", "architecturedecisionrecords",
    "architecturaldecisions", "architecturaldecisionrecords", "designdecisions",
];

#[derive(Clone, Debug, Serialize)]
pub struct DecisionRecord {
    pub path: RepoPath,
    pub title: String,
    /// One word in lower case, such as `accepted` or `superseded`. Some forms leave it out.
    pub status: Option<String>,
    /// How its section on the decision opens.
    pub decision: Option<String>,
    pub superseded_by: Option<Successor>,
    /// What it says of its status in all, which is where it names other records.
    #[serde(skip)]
    standing: Vec<String>,
}

#[derive(Clone, Debug, Serialize)]
pub struct Successor {
    pub path: RepoPath,
    pub title: String,
}

fn letters(text: &str) -> String {
    text.chars().filter(|c| c.is_alphanumeric()).flat_map(char::to_lowercase).collect()
}

fn stem_of(path: &RepoPath) -> Option<String> {
    let name = String::from_utf8_lossy(path.file_name()).to_lowercase();
    let (stem, ending) = name.rsplit_once('.')?;
    let is_record = ["md", "markdown", "mdx", "rst", "adoc", "asciidoc", "txt"].contains(&ending)
        && !matches!(stem, "readme" | "index" | "_index" | "toc")
        && !stem.ends_with("template");
    is_record.then(|| stem.to_owned())
}

fn first_number(text: &str) -> Option<u32> {
    text.split(|c: char| !c.is_ascii_digit()).find(|digits| !digits.is_empty())?.parse().ok()
}

/// By its folder or its name. `chosen` is the folder that the project names for them.
pub(crate) fn may_be_record(path: &RepoPath, chosen: Option<&RepoPath>) -> bool {
    let folders: Vec<String> =
        path.parent().parts().map(|part| letters(&String::from_utf8_lossy(part))).collect();
    let is_foreign = paths::is_test(path)
        || folders
            .iter()
            .any(|own| ["vendor", "nodemodules", "thirdparty", "fixtures", "testdata"].contains(&&**own));
    stem_of(path).is_some_and(|stem| {
        let is_named = letters(&stem)
            .strip_prefix("adr")
            .is_some_and(|rest| rest.starts_with(|c: char| c.is_ascii_digit()));
        chosen.is_some_and(|folder| path.is_within(folder))
            || (!is_foreign && (is_named || folders.iter().any(|own| FOLDERS.contains(&&**own))))
    })
}

/// The value in `Key: value`, however that is dressed: in front matter, a list, bold type or a table.
fn value_of<'a>(line: &'a str, keys: &[&str]) -> Option<&'a str> {
    let is_dress = |c: char| c.is_whitespace() || "*-_|:#\"'`".contains(c);
    let (key, value) = line.trim_start_matches(is_dress).split_once([':', '|'])?;
    keys.contains(&&*letters(key)).then(|| value.trim_matches(is_dress)).filter(|value| !value.is_empty())
}

fn is_underline(line: &str) -> bool {
    line.trim().len() >= 3 && line.trim().chars().all(|c| "=-~^*#".contains(c))
}

/// A line's words if it is a heading of Markdown, AsciiDoc or reStructuredText.
fn heading<'a>(lines: &[&'a str], at: usize) -> Option<&'a str> {
    let words = lines[at].trim_start_matches(['#', '=']);
    let is_marked = words.len() < lines[at].len() && words.starts_with(' ');
    let is_underlined = !is_underline(lines[at]) && lines.get(at + 1).is_some_and(|next| is_underline(next));
    Some(words.trim()).filter(|words| (is_marked || is_underlined) && !words.is_empty())
}

/// The lines below the first heading that has one of some names. Subsections follow only if it has no text of its own.
fn section<'a>(lines: &[&'a str], names: &[&str]) -> Vec<&'a str> {
    let is_named =
        |words: &str| names.contains(&letters(words).trim_start_matches(|c: char| c.is_ascii_digit()));
    let start = (0..lines.len()).find(|&at| heading(lines, at).is_some_and(is_named));
    let is_text = |at: usize| heading(lines, at).is_none() && lines[at].contains(char::is_alphanumeric);
    let below = start.into_iter().flat_map(|start| start + 1..lines.len()).skip_while(|&at| !is_text(at));
    below.take_while(|&at| heading(lines, at).is_none()).map(|at| lines[at].trim()).collect()
}

/// Without `12.`, `ADR-012:` and the like.
fn without_number(title: &str) -> &str {
    let rest = title.trim_start_matches('[');
    let rest = rest.strip_prefix("ADR").unwrap_or(rest).trim_start_matches([' ', '-', '#', '_']);
    let after = rest.trim_start_matches(|c: char| c.is_ascii_digit());
    let words = after.trim_start_matches([' ', '.', ':', '-', '–', '—', ']']);
    if after.len() < rest.len() && words.len() < after.len() && !words.is_empty() { words } else { title }
}

fn says_replaced(line: &str) -> bool {
    ["superseded", "superceded", "replacedby"].iter().any(|start| letters(line).starts_with(start))
}

impl DecisionRecord {
    /// `None` for a document with neither a status nor a decision.
    pub(crate) fn parse(path: RepoPath, whole: &str) -> Option<Self> {
        const OPENING_LINES: usize = 30;
        let (front, body) = whole.split_at(markdown::front_matter_end(whole));
        let uncommented: String = body
            .split("<!--")
            .enumerate()
            .map(|(at, part)| part.split_once("-->").filter(|_| at > 0).map_or(part, |(_, rest)| rest))
            .collect();
        let lines: Vec<&str> = uncommented.lines().collect();
        let opening = || front.lines().chain(lines.iter().copied().take(OPENING_LINES));
        let stated = |keys: &[&str]| opening().find_map(|line| value_of(line, keys));

        let mut standing: Vec<String> = match stated(&["status"]) {
            Some(status) => vec![status.to_owned()],
            None => section(&lines, &["status"])
                .into_iter()
                .filter(|line| !line.is_empty())
                .map(str::to_owned)
                .collect(),
        };
        let names_record = |value: &&str| first_number(value).is_some() || value.contains(".md");
        standing.extend(
            stated(&["supersededby", "replacedby"])
                .filter(names_record)
                .map(|by| format!("superseded by {by}")),
        );
        standing.extend(
            stated(&["supersedes", "replaces"]).filter(names_record).map(|old| format!("supersedes {old}")),
        );
        let word = |line: &String| {
            line.split(|c: char| !c.is_alphabetic()).find(|word| word.len() > 2).map(str::to_lowercase)
        };
        let status = match standing.iter().any(|line| says_replaced(line)) {
            true => Some("superseded".to_owned()),
            false => standing.iter().find_map(word).filter(|word| word != "supersedes"),
        };
        let outcome = section(&lines, &["decision", "decisions", "decisionoutcome", "outcome"]);
        // A paragraph that ends in a colon or in "because" needs the list that follows it.
        let mut paragraphs = outcome.split(|line| line.is_empty()).map(|lines| lines.join(" "));
        let decision = paragraphs.next().filter(|first| !first.is_empty()).map(|first| {
            match first.ends_with(':') || first.ends_with("because") {
                true => format!("{first} {}", paragraphs.next().unwrap_or_default()),
                false => first,
            }
        });
        let title = front
            .lines()
            .find_map(|line| value_of(line, &["title"]))
            .or((0..lines.len()).find_map(|at| heading(&lines, at)));
        let title = title.map(str::to_owned).or(stem_of(&path).map(|stem| stem.replace(['-', '_'], " ")))?;
        (status.is_some() || decision.is_some()).then(|| Self {
            title: text::line(without_number(&title), 200),
            decision: decision.map(|words| text::line(&words, MAX_DECISION_CHARS)),
            superseded_by: None,
            path,
            status,
            standing,
        })
    }

    /// Whether it holds today.
    pub fn is_accepted(&self) -> bool {
        const WORDS: &[&str] = &[
            "accepted",
            "active",
            "adopted",
            "agreed",
            "approved",
            "decided",
            "done",
            "final",
            "implemented",
        ];
        self.status.as_deref().is_none_or(|status| WORDS.contains(&status))
    }

    /// Its status in words, with its successor.
    pub fn standing(&self) -> String {
        match &self.superseded_by {
            Some(next) => format!("superseded by {}", next.path),
            None => self.status.clone().unwrap_or("decided".into()),
        }
    }

    /// Whether a line of another record names this one: by its file, or else by its number.
    fn is_named_in(&self, line: &str) -> bool {
        let stem = stem_of(&self.path).unwrap_or_default();
        let (line, number) = (line.to_lowercase(), first_number(&stem));
        line.contains(&stem) || (!line.contains("](") && number.is_some() && first_number(&line) == number)
    }

    /// Either may say so.
    fn is_replaced_by(&self, other: &Self) -> bool {
        let replaces = |line: &&String| {
            ["supersedes", "supercedes", "replaces"].iter().any(|word| letters(line).starts_with(word))
        };
        let is_beside = self.path != other.path && self.path.parent() == other.path.parent();
        is_beside
            && (self.standing.iter().any(|line| says_replaced(line) && other.is_named_in(line))
                || (other.is_accepted()
                    && other.standing.iter().filter(replaces).any(|line| self.is_named_in(line))))
    }
}

/// Points each superseded record to its successor.
pub(crate) fn link_successors(records: &mut [DecisionRecord]) {
    for at in 0..records.len() {
        if let Some(next) = records.iter().find(|other| records[at].is_replaced_by(other)) {
            records[at].superseded_by =
                Some(Successor { path: next.path.clone(), title: next.title.clone() });
            records[at].status = Some("superseded".into());
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parsed(name: &str, text: &str) -> Option<DecisionRecord> {
        DecisionRecord::parse(RepoPath::from_bytes(format!("adr/{name}")), text)
    }

    #[test]
    fn each_usual_form_gives_a_title_a_status_and_a_decision() {
        for (name, text) in [
            (
                "1.md",
                "# 1. Queue mail\n\nDate: 2024-01-01\n\n## Status\n\nAccepted\n\n## Decision\n\nWe\nenqueue.\n\nMore.\n",
            ),
            (
                "1.md",
                "---\r\nstatus: \"accepted\"\r\n---\r\n# Queue mail\r\n## Decision Outcome\r\n<!-- Say which. -->\r\nWe enqueue.\r\n",
            ),
            (
                "1.md",
                "# ADR-001: Queue mail\n\n* **Status:** ✅ Accepted (2024)\n\n## 3. Decision\n\n### Short\n\nWe enqueue.\n",
            ),
            ("1.md", "# Queue mail\n\n| Status | Accepted |\n|---|---|\n\n## Decision\nWe enqueue.\n"),
            (
                "1.rst",
                "Queue mail\n##########\n\nStatus\n******\n\n**Accepted**\n\nDecision\n********\n\nWe enqueue.\n",
            ),
            ("1.adoc", "= Queue mail\n:status: accepted\n\n== Decision\n\nWe enqueue.\n"),
        ] {
            let record = parsed(name, text).unwrap();
            let told = format!("{} | {} | {}", record.title, record.standing(), record.decision.unwrap());
            assert_eq!(told, "Queue mail | accepted | We enqueue.", "{text}");
        }
        assert!(parsed("notes.md", "# Meeting\n\nWe talked.\n").is_none());
    }

    #[test]
    fn either_record_may_name_the_other() {
        for (old, new) in [
            ("Superseded by [2. Queue](0002-queue.md)", "Accepted"),
            ("Accepted\n\nSuperceded by ADR-0002", "Accepted"),
            ("Accepted", "Accepted\n\nSupersedes [1. Inline](0001-inline.md)"),
        ] {
            let mut records = [("0001-inline.md", old), ("0002-queue.md", new)]
                .map(|(name, status)| parsed(name, &format!("# Mail\n\n## Status\n\n{status}\n")).unwrap());
            link_successors(&mut records);
            assert_eq!(records.map(|own| own.standing()), ["superseded by adr/0002-queue.md", "accepted"]);
        }
    }
}
