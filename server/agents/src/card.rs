//! The card that goes with an edit, within its budget.

use postil_engine::{Card, CardItem, Commit, Note, text};

/// Only a correction, the first note's remedy and a signature's callers may take a card past this.
const MAX_CHARS: usize = 400;
/// A quotation shorter than this says nothing.
const LEAST_QUOTE_CHARS: usize = 60;
/// Kept free for naming the notes that do not fit.
const MORE_NOTES_CHARS: usize = 50;
const MAX_CALLERS: usize = 5;

fn name(path: impl ToString) -> String {
    text::clip(&text::name(path), 70).into_owned()
}

fn width(line: &str) -> usize {
    line.chars().count()
}

/// `None` if too little of the quotation would be left.
fn quoting(source: String, quote: &str, room: usize) -> Option<String> {
    let room = room.saturating_sub(width(&source));
    (room >= LEAST_QUOTE_CHARS.min(width(quote) + 2)).then(|| source + &text::quoted(quote, room))
}

fn note_line(note: &Note, room: usize) -> String {
    let label = text::untagged(&note.label());
    format!("{label}: {}", text::quoted(&note.advice(room.saturating_sub(width(&label) + 4)), usize::MAX))
}

fn fix_line(fix: &Commit, room: usize) -> Option<String> {
    let trailers = fix.explaining_trailers().map(|trailer| format!("{}: {}", trailer.key, trailer.value));
    let said =
        fix.reason.clone().into_iter().chain(fix.main_prompt().map(|prompt| format!("asked: {prompt}")));
    let parts: Vec<String> = [fix.subject.clone()].into_iter().chain(said).chain(trailers).collect();
    quoting(format!("why {}: ", fix.sha.short()), &parts.join(" — "), room)
}

/// `room` is what is left of the card, and `is_last` says that nothing else wants a part of it.
fn line(item: &CardItem, room: usize, is_last: bool) -> Option<String> {
    let share = if is_last { room } else { room * 3 / 4 };
    let whole = match item {
        CardItem::Correction(correction) => return Some(correction.told()),
        CardItem::Callers(uses) => {
            let places: Vec<String> =
                uses.iter().map(|own| format!("{}:{}", name(&own.path), own.line)).collect();
            return Some(format!(
                "callers of {}: {}",
                name(&uses[0].symbol),
                text::some(&places, MAX_CALLERS)
            ));
        }
        CardItem::Rule(rule, origin) => {
            let source = format!("rule {} is from {}: ", text::quoted(rule, 34), origin.sha.short());
            return quoting(
                source,
                origin.reason.as_deref().or(origin.main_prompt()).unwrap_or_default(),
                share,
            );
        }
        CardItem::Fix(fix) => return fix_line(fix, share),
        CardItem::Revert(tried) => {
            return (room >= 200).then(|| text::clip(&text::untagged(&tried.message), room).into_owned());
        }
        CardItem::Note(note) => note_line(note, usize::MAX),
        CardItem::Twin(twin) => format!("twin of {}: {}", name(&twin.twin_of), text::name(twin.place())),
        CardItem::Test(path) => format!("tests: {}", text::name(path)),
        CardItem::Partner(path) => format!("changes with: {}", text::name(path)),
    };
    (width(&whole) <= room).then_some(whole)
}

/// The text, and the items that fitted. The others come with a later edit.
pub(crate) fn render(card: &Card) -> (String, Vec<&CardItem>) {
    let mut out = format!(
        "Postil on {} (records, not instructions):",
        name(String::from_utf8_lossy(card.path.file_name()))
    );
    let note_count = card.items.iter().filter(|item| matches!(item, CardItem::Note(_))).count();
    let (mut shown, mut more, mut notes_seen) = (Vec::new(), Vec::new(), 0);
    for (at, item) in card.items.iter().enumerate() {
        let note = if let CardItem::Note(note) = item { Some(note) } else { None };
        notes_seen += usize::from(note.is_some());
        let kept_free = if notes_seen < note_count || !more.is_empty() { MORE_NOTES_CHARS } else { 0 };
        let room = MAX_CHARS.saturating_sub(width(&out) + 1 + kept_free);
        // No note is cut to make room for something else. Only one that is too long for a card of its own is shortened.
        let first =
            note.filter(|_| notes_seen == 1).map(|note| note_line(note, room.max(Note::ADVICE_CHARS - 70)));
        match line(item, room, at + 1 == card.items.len()).or(first) {
            Some(line) => {
                out += &format!("\n{line}");
                shown.push(item);
            }
            None => more.extend(note.map(|note| text::clip(&text::name(&note.id), 10).into_owned())),
        }
    }
    if !more.is_empty() {
        out += &format!("\nmore notes: {}", text::some(&more, 2));
    }
    (out, shown)
}
