use postil_engine::{Overview, Tally, text};

use super::{paragraphs, partial, titled, wrapped};
use crate::terminal::{Style, plain};

const INDENT: &str = "    ";

pub(crate) fn overview(overview: &Overview) -> String {
    let agents = if overview.agent_commits > 0 {
        format!(", {} made with an agent", overview.agent_commits)
    } else {
        String::new()
    };
    let languages: Vec<String> = overview
        .languages
        .iter()
        .map(|language| format!("{} ({})", language.name, text::count(language.count, "file")))
        .collect();
    let manifests = overview.stack.iter().map(|manifest| {
        let dependencies = if manifest.dependencies.is_empty() {
            String::new()
        } else {
            format!(": {}", manifest.dependencies.join(", "))
        };
        wrapped(&format!("{}{dependencies}", manifest.tool), INDENT)
    });
    let notable = overview.notable.iter().map(|notable| {
        let commit = &notable.commit;
        format!(
            "{INDENT}{} {} {} {}\n",
            Style::Yellow.paint(commit.sha.short()),
            commit.day(),
            text::line(&commit.subject, 60),
            Style::Dim.paint(format!("({})", notable.why_notable))
        )
    });
    paragraphs([
        format!(
            "{}  {}, {}{agents}\n",
            Style::Cyan.paint(&overview.name),
            text::count(overview.files, "text file"),
            text::count(overview.commits, "commit")
        ),
        titled(
            "Stack",
            [wrapped(&languages.join(", "), INDENT)]
                .into_iter()
                .chain(manifests)
                .chain(overview.unparsed.notice().map(|notice| wrapped(&notice, INDENT)))
                .collect(),
        ),
        titled("Commits by quarter", chart(&overview.activity)),
        titled("Busiest folders lately", rows(&overview.folders)),
        titled("Top authors", rows(&overview.authors)),
        titled("Notable commits", notable.collect()),
        partial(&overview.coverage),
    ])
}

fn rows(tallies: &[Tally]) -> String {
    tallies.iter().map(|tally| format!("{INDENT}{:>6}  {}\n", tally.count, plain(&tally.name))).collect()
}

fn chart(quarters: &[Tally]) -> String {
    const BARS: [char; 9] = [' ', '▁', '▂', '▃', '▄', '▅', '▆', '▇', '█'];
    const MAX_WIDTH: usize = 72;
    let shown = &quarters[quarters.len().saturating_sub(MAX_WIDTH)..];
    let (Some(first), Some(last), Some(peak)) =
        (shown.first(), shown.last(), shown.iter().max_by_key(|quarter| quarter.count))
    else {
        return String::new();
    };
    let bars: String =
        shown.iter().map(|quarter| BARS[(quarter.count * 8).div_ceil(peak.count.max(1))]).collect();
    format!(
        "{INDENT}{} {} {}\n{INDENT}{}\n",
        first.name,
        Style::Green.paint(bars),
        last.name,
        Style::Dim.paint(format!("at most {}, in {}", peak.count, peak.name))
    )
}
