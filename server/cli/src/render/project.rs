use postil_engine::{
    Candidate, Event, Happening, Impact, ImpactEvaluation, Link, Links, NodeView, Recent, TestToRun, Twin,
    Use, text,
};

use super::history::byline;
use super::{paragraphs, partial, titled, wrapped};
use crate::terminal::{Style, plain};

const INDENT: &str = "    ";
const MAX_LINKS: usize = 6;
const MAX_FILES: usize = 12;
const MAX_CALLERS: usize = 200;

pub(crate) fn impact(impact: &Impact, has_intent: bool, base: Option<&str>) -> String {
    if impact.given.is_empty() && !has_intent {
        return match base {
            Some(base) => format!("Nothing has changed since the branch left {}.\n", plain(base)),
            None => "Nothing is uncommitted. Name a file, or give --base or --intent.\n".into(),
        };
    }
    let candidate = |Candidate { path, score, reasons, notes }: &Candidate| {
        let reasons: Vec<&str> = reasons.iter().map(|reason| reason.text.as_str()).collect();
        let notes = notes.iter().take(3).map(|note| {
            format!("      {} {}\n", Style::Green.paint(note.label()), text::line(&note.title, 70))
        });
        format!(
            "{:.2}  {}\n{}{}",
            score.max(0.01),
            Style::Cyan.paint(path),
            wrapped(&reasons.join("; "), "      "),
            notes.collect::<String>()
        )
    };
    let heading = if impact.given.is_empty() {
        "Likely to change".into()
    } else {
        format!("Likely to change with {}", text::some(&impact.given, 3))
    };
    let twin = |twin: &Twin| {
        format!("{INDENT}{}\n{}", Style::Cyan.paint(twin.place()), wrapped(&twin.habit(), "      "))
    };
    let test = |TestToRun { path, command, reason }: &TestToRun| {
        format!(
            "{INDENT}{}  {}\n",
            plain(command.clone().unwrap_or_else(|| path.to_string())),
            Style::Dim.paint(format!("# {reason}"))
        )
    };
    let listed = paragraphs([
        callers(&impact.callers, MAX_CALLERS),
        titled("Twins", impact.twins.iter().map(twin).collect()),
        titled(&heading, impact.guesses().map(candidate).collect()),
    ]);
    paragraphs([
        if listed.is_empty() { "Nothing points to another file.\n".into() } else { listed },
        titled("Tests to run", impact.tests.iter().map(test).collect()),
        partial(&impact.coverage),
    ])
}

pub(super) fn callers(callers: &[Use], most: usize) -> String {
    let row = |own: &Use| {
        format!(
            "{INDENT}{}  {}\n",
            Style::Cyan.paint(format!("{}:{}", own.path, own.line)),
            text::line(&own.text, 80)
        )
    };
    let of_one = |calls: &[Use]| {
        titled(&format!("Callers of {}", calls[0].symbol), capped(calls.iter().map(row), most))
    };
    paragraphs(callers.chunk_by(|a, b| a.symbol == b.symbol).map(of_one))
}

pub(crate) fn impact_evaluation(scored: &ImpactEvaluation) -> String {
    let rows = [
        (scored.hit_at_5, "from the file alone"),
        (scored.with_diff_hit_at_5, "with its diff"),
        (scored.with_intent_hit_at_5, "with the commit's subject as the intent"),
        (scored.with_both_hit_at_5, "with both"),
        (scored.co_change_only_hit_at_5, "by counting co-changes alone"),
    ];
    let heading = format!(
        "Indexed history up to {}, then gave one source file of each of {}.\nAnother that it changed was in the first five for:\n",
        scored.cut.short(),
        text::count(scored.changes, "later commit")
    );
    rows.iter().fold(heading, |out, (share, how)| out + &format!("{INDENT}{:3.0}%  {how}\n", share * 100.0))
}

fn capped(rows: impl ExactSizeIterator<Item = String>, most: usize) -> String {
    let rest = rows.len().saturating_sub(most);
    rows.take(most).chain((rest > 0).then(|| format!("{INDENT}… and {rest} more\n"))).collect()
}

pub(super) fn links(links: &Links, is_folder: bool) -> String {
    let row = |path: &dyn ToString, aside: &str| {
        format!("{INDENT}{}  {}", plain(path.to_string()), Style::Dim.paint(aside)).trim_end().to_owned()
            + "\n"
    };
    let own = match &links.files[..] {
        files if is_folder => titled(
            "Files",
            capped(files.iter().map(|file: &NodeView| row(&file.path, &file.traits())), MAX_FILES),
        ),
        [file] => titled("This file", wrapped(&file.traits(), INDENT)),
        _ => String::new(),
    };
    let groups = links.groups().into_iter().map(|(title, links)| {
        titled(
            title,
            capped(links.iter().map(|link: &&Link| row(&link.path, &link.evidence.to_string())), MAX_LINKS),
        )
    });
    let cycles = links.cycles.iter().take(3).map(|cycle| wrapped(&text::some(cycle, MAX_LINKS), INDENT));
    paragraphs([own].into_iter().chain(groups).chain([titled("In an import cycle", cycles.collect())]))
}

pub(crate) fn recent(recent: &Recent) -> String {
    let event = |event: &Event| match &event.what {
        Happening::Commit { commit, files } => {
            format!(
                "{}  {}\n{}",
                byline(commit),
                text::line(&commit.subject, 100),
                wrapped(&text::some(files, 3), INDENT)
            )
        }
        Happening::Session { session } => super::sessions::row(session),
        Happening::Note { note } => {
            format!(
                "{} {}  {}\n",
                Style::Green.paint(note.label()),
                Style::Dim.paint(event.time.strftime("%Y-%m-%d")),
                text::line(&note.title, 80)
            )
        }
    };
    let events: String = recent.events.iter().map(event).collect();
    paragraphs([
        titled("Uncommitted", wrapped(&text::some(&recent.uncommitted, 8), INDENT)),
        if events.is_empty() { "Nothing happened in that time.\n".into() } else { events },
        partial(&recent.coverage),
    ])
}
