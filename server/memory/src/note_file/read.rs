use super::yaml::{self, Yaml};
use super::{Fault, canonical, split};
use crate::dates::parse_date;
use crate::note::fold;
use crate::{Anchor, Guard, GuardAction, Note, Proposal, Status};

/// Keys that someone may write beside `guard` and expect it to obey, as in a rule of ast-grep.
const RULE_KEYS: &[&str] = &[
    "action",
    "all",
    "any",
    "constraints",
    "except",
    "exclude",
    "files",
    "follows",
    "has",
    "ignores",
    "inside",
    "language",
    "not",
    "pattern",
    "precedes",
    "regex",
    "rule",
    "severity",
    "unless",
];

/// The same letters in another order, or with one missing or doubled.
fn is_misspelt_guard(key: &str) -> bool {
    let letters = key.trim_end_matches('s');
    letters.starts_with('g')
        && (4..=6).contains(&letters.len())
        && letters.chars().all(|letter| "guard".contains(letter))
}

fn unread(key: &str) -> String {
    format!(
        "`{key}` is not read, and the guard holds without it; a guard takes `pattern` or `regex`, `action` and `language`"
    )
}

/// The note, with an empty id if the file gives none, and the faults that it can do without.
pub(crate) fn parse(text: &str) -> Result<(Note, Vec<Fault>), Fault> {
    let parts = split(text)?;
    let mut note =
        Note { text: parts.body.trim_start_matches('\n').trim_end().to_owned(), ..Note::default() };
    let (mut faults, mut seen, mut beside_guard) = (Vec::new(), Vec::new(), Vec::new());
    let last_line = parts.front.lines().count();
    for field in
        yaml::fields(parts.front).map_err(|(line, message)| (parts.offset + line.min(last_line), message))?
    {
        let (key, line) = (canonical(&field.key), parts.offset + field.line);
        if seen.contains(&key) {
            return Err((line, format!("`{}` is given twice; keep one", field.key)));
        }
        match read_field(&mut note, &key, &field.value) {
            // Other tools have these keys too, and what they put there must not cost the note.
            Err(message)
                if matches!(
                    key.as_str(),
                    "created" | "updated" | "status" | "author" | "tags" | "sources" | "supersedes"
                ) =>
            {
                faults.push((line, message))
            }
            outcome => outcome.map_err(|message| (line, message))?,
        }
        if RULE_KEYS.contains(&key.as_str()) {
            beside_guard.push((line, field.key));
        } else if key != "guard" && is_misspelt_guard(&key) {
            faults.push((line, format!("`{}` guards nothing; the key is `guard`", field.key)));
        } else if key == "guard" {
            let keys = note.guards.iter().flat_map(|guard| &guard.other).map(|(key, _)| key);
            faults.extend(keys.map(|key| (line, unread(key))));
        }
        seen.push(key);
    }
    for (line, key) in beside_guard {
        if !note.guards.is_empty() {
            faults.push((line, unread(&key)));
        } else if matches!(fold(&key).as_str(), "pattern" | "regex" | "rule") {
            faults.push((line, format!("`{key}` guards nothing; put the pattern under `guard:`")));
        }
    }
    Ok((note, faults))
}

fn read_field(note: &mut Note, key: &str, value: &Yaml) -> Result<(), String> {
    let text = || text_of(key, value);
    match key {
        _ if *value == Yaml::Null => {}
        "id" => note.id = text()?,
        "kind" => note.kind = text()?.parse()?,
        "status" => note.status = status(&list_of(key, value)?.join(" "))?,
        "by" => match text()?.parse() {
            Ok(writer) => note.by = writer,
            // `by: Ada` is a natural thing to type.
            Err(_) => note.author = Some(text()?),
        },
        "author" => {
            note.author = Some(value.items().iter().map(name).collect::<Result<Vec<_>, _>>()?.join(", "))
        }
        "created" => note.created = Some(parse_date(&text()?)?),
        "updated" => note.updated = Some(parse_date(&text()?)?),
        "topic" => note.topic = Some(text()?),
        "tags" => note.tags = list_of(key, value)?,
        "sources" => note.sources = list_of(key, value)?,
        "supersedes" => note.supersedes = list_of(key, value)?,
        "anchors" if matches!(value, Yaml::Text(line) if line.contains(", ")) => {
            note.anchors = text()?.split(", ").map(|at| Anchor::at(at.trim())).collect()
        }
        "anchors" => note.anchors = value.items().iter().map(anchor).collect::<Result<_, _>>()?,
        "guard" => note.guards = value.items().iter().map(guard).collect::<Result<_, _>>()?,
        "proposal" => note.proposal = Some(proposal(value)?),
        _ => {}
    }
    Ok(())
}

/// Decision records have words of their own. Any other leaves a note active.
fn status(typed: &str) -> Result<Status, String> {
    typed.parse().or_else(|unknown| match &*fold(typed.split_whitespace().next().unwrap_or_default()) {
        "accepted" | "adopted" | "approved" | "decided" | "done" | "final" | "implemented" | "published" => {
            Ok(Status::Active)
        }
        "draft" | "proposed" => Ok(Status::Pending),
        "deprecated" | "obsolete" | "rejected" | "superceded" | "superseded" | "withdrawn" => {
            Ok(Status::Archived)
        }
        _ => Err(format!("{unknown}. The note counts as active")),
    })
}

/// Obsidian links a person as `[[Name]]`, which YAML reads as a list in a list.
fn name(value: &Yaml) -> Result<String, String> {
    match value {
        Yaml::List(inner) if inner.len() == 1 => name(&inner[0]),
        _ => Ok(text_of("author", value)?.trim_start_matches("[[").trim_end_matches("]]").to_owned()),
    }
}

fn text_of(key: &str, value: &Yaml) -> Result<String, String> {
    match value.items() {
        [Yaml::Text(text)] => Ok(text.trim().to_owned()),
        _ => Err(format!("`{key}` takes one value")),
    }
}

/// A list, or one line with commas.
fn list_of(key: &str, value: &Yaml) -> Result<Vec<String>, String> {
    match value {
        Yaml::Text(line) => Ok(line
            .split([',', ';'])
            .map(str::trim)
            .filter(|item| !item.is_empty())
            .map(str::to_owned)
            .collect()),
        _ => {
            value.items().iter().filter(|item| **item != Yaml::Null).map(|item| text_of(key, item)).collect()
        }
    }
}

fn anchor(value: &Yaml) -> Result<Anchor, String> {
    let Yaml::Map(entries) = value else { return Ok(Anchor::at(&text_of("anchors", value)?)) };
    let (mut anchor, mut suffix) = (Anchor::default(), String::new());
    for (key, value) in entries.iter().filter(|(_, value)| *value != Yaml::Null) {
        match fold(key).as_str() {
            "at" | "path" | "file" => anchor.at = text_of(key, value)?,
            "symbol" => suffix = format!("#{}", text_of(key, value)?),
            "line" | "lines" if suffix.is_empty() => suffix = format!(":{}", text_of(key, value)?),
            "commit" => anchor.commit = Some(text_of(key, value)?),
            "fingerprint" => anchor.fingerprint = Some(text_of(key, value)?),
            "stale" => anchor.is_stale = fold(&text_of(key, value)?) == "true",
            _ => anchor.other.push((key.clone(), value.clone())),
        }
    }
    if anchor.at.is_empty() {
        return Err("an anchor needs a place, like `at: src/app.py#main`".into());
    }
    anchor.at += &suffix;
    Ok(anchor)
}

fn guard(value: &Yaml) -> Result<Guard, String> {
    let Yaml::Map(entries) = value else {
        return Ok(Guard { pattern: text_of("guard", value)?, ..Guard::default() });
    };
    let mut guard = Guard::default();
    for (key, value) in entries.iter().filter(|(_, value)| *value != Yaml::Null) {
        match fold(key).as_str() {
            "pattern" | "regex" if guard.pattern.is_empty() => {
                (guard.pattern, guard.is_regex) = (text_of(key, value)?, fold(key) == "regex")
            }
            "action" | "severity" | "mode" if fold(&text_of(key, value)?) == "warning" => {
                guard.action = GuardAction::Warn
            }
            "action" | "severity" | "mode" => guard.action = text_of(key, value)?.parse()?,
            "language" => guard.language = Some(text_of(key, value)?),
            _ => guard.other.push((key.clone(), value.clone())),
        }
    }
    if guard.pattern.is_empty() { Err("a guard needs a `pattern` or a `regex`".into()) } else { Ok(guard) }
}

fn proposal(value: &Yaml) -> Result<Proposal, String> {
    let Yaml::Map(entries) = value else {
        return Err("`proposal` takes `action`, `notes` and `rationale`".into());
    };
    let mut proposal = Proposal::default();
    for (key, value) in entries {
        match fold(key).as_str() {
            "action" => proposal.action = text_of(key, value)?.parse()?,
            "notes" => proposal.notes = list_of(key, value)?,
            "seen" => proposal.seen = list_of(key, value)?,
            "rationale" => proposal.rationale = text_of(key, value)?,
            _ => {}
        }
    }
    Ok(proposal)
}
