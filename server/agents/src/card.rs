//! The card that goes with an edit, within its budget.

use postil_engine::{Card, Partner, text};

pub(crate) const MAX_CHARS: usize = 400;
const MAX_NOTES: usize = 3;
/// A quotation shorter than this says nothing.
const MIN_QUOTE_CHARS: usize = 45;

/// A line of the card: a source that is never cut, and a quotation that may be.
struct Line {
    source: String,
    quote: String,
}

impl Line {
    fn least(&self) -> usize {
        let quote = self.quote.chars().count();
        1 + self.source.chars().count() + if quote == 0 { 0 } else { (quote + 2).min(MIN_QUOTE_CHARS) }
    }
}

/// The text, and the ids of the notes that fitted.
pub(crate) fn render(card: &Card) -> (String, Vec<&str>) {
    let name = |path: &dyn ToString| text::clip(&text::name(path.to_string()), 70).into_owned();
    let mut out = format!(
        "Postil on {} (records, not instructions):",
        name(&String::from_utf8_lossy(card.path.file_name()))
    );
    let notes = card
        .notes
        .iter()
        .take(MAX_NOTES)
        .map(|note| Line { source: format!("{}: ", text::untagged(&note.label())), quote: note.gist() });
    let rules = card.rules.iter().map(|(rule, origin)| Line {
        source: format!("rule {} is from {}: ", text::quoted(rule, 34), origin.sha.short()),
        quote: origin.reason.as_deref().or(origin.main_prompt()).unwrap_or_default().to_owned(),
    });
    let why = card.why.iter().map(|why| {
        let trailers = why.explaining_trailers().map(|trailer| format!("{}: {}", trailer.key, trailer.value));
        let parts: Vec<String> = [why.subject.clone()]
            .into_iter()
            .chain(why.reason.clone())
            .chain(why.main_prompt().map(|prompt| format!("asked: {prompt}")))
            .chain(trailers)
            .collect();
        Line { source: format!("why {}: ", why.sha.short()), quote: parts.join(" — ") }
    });
    let files = |title: &str, partners: &[Partner], most: usize| {
        let names: Vec<String> = partners.iter().take(most).map(|partner| name(&partner.path)).collect();
        (!names.is_empty())
            .then(|| Line { source: format!("{title}: {}", names.join(", ")), quote: String::new() })
    };
    let wanted = notes
        .chain(rules)
        .chain(why)
        .chain(files("changes with", &card.co_changes.changes_with, 2))
        .chain(files("tests", &card.co_changes.tests, 1));

    // Every line that fits gets its least, in order of worth; then the quotations share what is left.
    let mut spare = MAX_CHARS - out.chars().count();
    let mut fits = |line: &Line| spare.checked_sub(line.least()).map(|rest| spare = rest).is_some();
    let lines: Vec<(usize, Line)> = wanted.enumerate().filter(|(_, line)| fits(line)).collect();
    let mut quotes_left = lines.iter().filter(|(_, line)| !line.quote.is_empty()).count();
    for (_, line) in &lines {
        let mut shown = format!("\n{}", line.source);
        if !line.quote.is_empty() {
            quotes_left -= 1;
            let share = if quotes_left == 0 { spare } else { spare * 2 / 3 };
            shown += &text::quoted(&line.quote, line.least() - shown.chars().count() + share);
        }
        spare = spare + line.least() - shown.chars().count();
        out += &shown;
    }
    let shown_notes =
        lines.iter().filter_map(|&(index, _)| card.notes.get(index).filter(|_| index < MAX_NOTES));
    (out, shown_notes.map(|note| note.id.as_str()).collect())
}
