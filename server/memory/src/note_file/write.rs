use super::yaml::{self, Yaml, scalar};
use super::{canonical, parse, split};
use crate::{Anchor, Guard, GuardAction, Note, Status};

/// The file for `note`. Whatever `earlier` says that is still true stays as it was typed, comments and
/// unknown keys included, so that a change is a small diff.
pub(crate) fn render(note: &Note, earlier: &str) -> String {
    let front = split(earlier).map_or("", |parts| parts.front);
    let lines: Vec<&str> = front.split_inclusive('\n').collect();
    let typed = yaml::fields(front).unwrap_or_default();
    let before = parse(earlier).map(|(note, _)| blocks(&note)).unwrap_or_default();
    let mut wanted = blocks(note);
    // `by: Ada` gave the author, so it cannot stand in for either key once they are written out.
    let names_author =
        |field: &yaml::Field| matches!(&field.value, Yaml::Text(by) if by.parse::<crate::Writer>().is_err());

    let can_cut = typed.iter().all(|field| field.starts_its_line);
    let mut out = if can_cut {
        lines[..typed.first().map_or(lines.len(), |field| field.line - 1)].concat()
    } else {
        String::new()
    };
    for (index, field) in typed.iter().enumerate() {
        let own = &lines[field.line - 1..typed.get(index + 1).map_or(lines.len(), |next| next.line - 1)];
        let key = canonical(&field.key);
        match wanted.iter().position(|(known, _)| *known == key).map(|at| wanted.remove(at)) {
            Some(block) if !(can_cut && before.contains(&block)) || (key == "by" && names_author(field)) => {
                out += &block.1;
                out.extend(own.iter().copied().filter(|line| line.starts_with('#')));
            }
            _ if can_cut => out += &own.concat(),
            _ => out += &format!("{}: {}\n", scalar(&field.key), field.value.on_one_line()),
        }
    }
    out.extend(wanted.into_iter().map(|(_, block)| block));
    format!("---\n{out}---\n{}\n", note.text)
}

/// Every known key with its lines, which are empty where there is nothing to say.
fn blocks(note: &Note) -> Vec<(&'static str, String)> {
    let one = |key: &'static str, value: Option<String>| {
        (key, value.map_or(String::new(), |value| format!("{key}: {}\n", scalar(&value))))
    };
    let many = |key: &'static str, items: &[String]| {
        (key, if items.is_empty() { String::new() } else { format!("{key}: {}\n", list(items)) })
    };
    let anchors: String = note.anchors.iter().map(anchor).collect();
    let proposal = note.proposal.as_ref().map(|proposal| {
        let (notes, rationale) = (list(&proposal.notes), scalar(&proposal.rationale));
        let seen = if proposal.seen.is_empty() {
            String::new()
        } else {
            format!("  seen: {}\n", list(&proposal.seen))
        };
        format!(
            "proposal:\n  action: {}\n  notes: {notes}\n  rationale: {rationale}\n{seen}",
            proposal.action
        )
    });
    vec![
        one("id", Some(note.id.clone())),
        one("kind", Some(note.kind.to_string())),
        one("status", (note.status != Status::Active).then(|| note.status.to_string())),
        one("by", Some(note.by.to_string())),
        one("author", note.author.clone()),
        one("created", note.created.map(|time| format!("{time:.0}"))),
        one("updated", note.updated.map(|time| format!("{time:.0}"))),
        one("topic", note.topic.clone()),
        many("tags", &note.tags),
        many("sources", &note.sources),
        many("supersedes", &note.supersedes),
        ("proposal", proposal.unwrap_or_default()),
        ("anchors", if anchors.is_empty() { anchors } else { format!("anchors:\n{anchors}") }),
        ("guard", guards(&note.guards)),
    ]
}

fn guards(guards: &[Guard]) -> String {
    let lines = |guard: &Guard| {
        let mut lines =
            vec![format!("{}: {}", if guard.is_regex { "regex" } else { "pattern" }, scalar(&guard.pattern))];
        if guard.action != GuardAction::Block {
            lines.push(format!("action: {}", guard.action));
        }
        lines.extend(guard.language.iter().map(|language| format!("language: {}", scalar(language))));
        lines.extend(
            guard.other.iter().map(|(key, value)| format!("{}: {}", scalar(key), value.on_one_line())),
        );
        lines
    };
    match guards {
        [] => String::new(),
        [only] => format!("guard:\n  {}\n", lines(only).join("\n  ")),
        several => several
            .iter()
            .fold("guard:\n".into(), |out, guard| format!("{out}  - {}\n", lines(guard).join("\n    "))),
    }
}

fn list(items: &[String]) -> String {
    Yaml::List(items.iter().cloned().map(Yaml::Text).collect()).on_one_line()
}

fn anchor(anchor: &Anchor) -> String {
    let stale = anchor.is_stale.then(|| "true".to_owned());
    let baseline = [("commit", &anchor.commit), ("fingerprint", &anchor.fingerprint), ("stale", &stale)];
    let baseline = baseline
        .into_iter()
        .filter_map(|(key, value)| Some(format!("    {key}: {}\n", scalar(value.as_ref()?))));
    let other =
        anchor.other.iter().map(|(key, value)| format!("    {}: {}\n", scalar(key), value.on_one_line()));
    std::iter::once(format!("  - at: {}\n", scalar(&anchor.at))).chain(baseline).chain(other).collect()
}
