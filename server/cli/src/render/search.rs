use postil_engine::{Commit, CommitHit, Detail, Evaluation, Hit, Hits, PullHit, What, text};

use super::history::{byline, links, story};
use super::{discussions, indented, notes, paragraphs, partial, wrapped};
use crate::terminal::{Style, plain};

const INDENT: &str = "    ";
const MAX_FILES: usize = 3;

pub(crate) fn hits(hits: &Hits, detail: Detail) -> String {
    let shown = hits.hits.iter().map(|one| hit(one, detail));
    let list = match detail {
        _ if hits.hits.is_empty() => "Nothing found.\n".into(),
        Detail::Index => shown.collect(),
        _ => paragraphs(shown),
    };
    let unmatched = (!hits.unmatched.is_empty() && !hits.hits.is_empty())
        .then(|| format!("Nothing has: {}\n", text::line(&hits.unmatched.join(" "), 200)));
    let deep = hits
        .lacks_deleted_code
        .then(|| Style::Dim.paint("Deleted code is found after `postil sync --deep`.") + "\n");
    paragraphs([list, unmatched.into_iter().chain(deep).collect(), partial(&hits.coverage)])
}

fn hit(hit: &Hit, detail: Detail) -> String {
    let repo = if hit.current {
        String::new()
    } else {
        Style::Bold.paint(format!("[{}] ", hit.repo.as_deref().unwrap_or("notebook")))
    };
    let (head, rest) = match &hit.what {
        What::File(file) => {
            let symbol = file
                .symbol
                .as_ref()
                .map(|symbol| format!("  {}", Style::Bold.paint(symbol)))
                .unwrap_or_default();
            let symbol = symbol
                + &file
                    .decision
                    .iter()
                    .map(|record| plain(format!(" (decision, {})", record.standing())))
                    .collect::<String>();
            let below = file
                .excerpt_line
                .filter(|&line| line != file.line)
                .map(|line| format!("{line}:{}", if detail == Detail::Full { "\n" } else { " " }))
                .unwrap_or_default();
            (
                format!("{}{symbol}", Style::Cyan.paint(format!("{}:{}", file.path, file.line))),
                indented(&(below + file.excerpt.as_deref().unwrap_or_default()), INDENT),
            )
        }
        What::Commit(found) => (
            format!("{}  {}", byline(&found.commit), text::line(&found.commit.subject, 100)),
            commit(found, detail),
        ),
        What::Pull(PullHit { pull, excerpt }) => (
            format!("{}  {}", discussions::pull_heading(pull), text::line(&pull.title, 100)),
            match (detail, excerpt) {
                (Detail::Full, _) => indented(&pull.body, "    > "),
                (_, excerpt) => excerpt
                    .iter()
                    .map(|words| wrapped(&format!("“{}”", text::clip(words, 240)), INDENT))
                    .collect(),
            } + &pull
                .url
                .iter()
                .map(|url| format!("{INDENT}{}\n", Style::Dim.paint(url)))
                .collect::<String>(),
        ),
        What::Rule(rule) => {
            let text = text::line(&rule.text, if detail == Detail::Full { usize::MAX } else { 160 });
            let why = rule.commit.iter().map(|commit| {
                origin("from", commit) + &wrapped(commit.reason.as_deref().unwrap_or_default(), INDENT)
            });
            (
                format!("{}  rule: {text}", Style::Cyan.paint(format!("{}:{}", rule.path, rule.line))),
                why.collect(),
            )
        }
        What::Correction(correction) => super::sessions::correction(correction),
        What::Note { note, .. } => match detail {
            Detail::Index => (
                format!("{}  {}", Style::Green.paint(note.label()), text::line(&note.title, 80)),
                String::new(),
            ),
            Detail::Summary => return repo + &notes::entry(note, 240),
            Detail::Full => return repo + &notes::whole_note(note),
        },
    };
    format!("{repo}{head}\n{}", if detail == Detail::Index { "" } else { &rest })
}

fn origin(relation: &str, commit: &Commit) -> String {
    format!(
        "{INDENT}{}\n",
        Style::Dim.paint(format!(
            "{relation} {} {} {}",
            commit.sha.short(),
            commit.day(),
            text::line(&commit.subject, 60)
        ))
    )
}

fn commit(CommitHit { commit, files, symbols }: &CommitHit, detail: Detail) -> String {
    let is_full = detail == Detail::Full;
    let why = if is_full {
        indented(&commit.body, INDENT)
    } else {
        wrapped(&text::clip(commit.reason.as_deref().unwrap_or_default(), 180), INDENT)
    };
    let symbols = symbols.iter().map(|symbol| {
        format!(
            "{INDENT}{}\n",
            plain(format!("{} {} in {}", symbol.change.as_str(), symbol.name, symbol.path))
        )
    });
    let mut names: Vec<String> =
        files.iter().take(if is_full { usize::MAX } else { MAX_FILES }).map(ToString::to_string).collect();
    if files.len() > names.len() {
        names.push(format!("and {} more", files.len() - names.len()));
    }
    let files = (!names.is_empty()).then(|| format!("{INDENT}{}\n", Style::Dim.paint(names.join(", "))));
    [why, discussions::pull_reason(commit), story(commit, is_full)]
        .into_iter()
        .chain(symbols)
        .chain(files)
        .chain([links(commit)])
        .collect()
}

pub(crate) fn evaluation(scored: &Evaluation) -> String {
    format!(
        "Indexed history up to {}, then searched for {} by subject alone.\n\
         A file that it changed was in the first five for {:.0}% of them ({:.0}% by content alone).\n",
        scored.cut.short(),
        text::count(scored.changes, "later commit"),
        scored.hit_at_5 * 100.0,
        scored.content_only_hit_at_5 * 100.0,
    )
}
