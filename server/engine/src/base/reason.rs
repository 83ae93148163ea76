//! Picks a commit's reason out of its message: the part about some code, or else the first prose.

use std::collections::BTreeSet;

use postil_git::Message;

use super::message::has_key;
use super::{LineChange, text, words};

const MAX_REASON_CHARS: usize = 400;
const REASON_KEYS: &[&str] = &["why", "reason", "rationale"];

/// What a reader is asking about, as stems.
#[derive(Default)]
pub(crate) struct Topic {
    /// Of what the commit changed in the code.
    pub changed: BTreeSet<String>,
    /// Of the rest of the line, its comment, its function and its file's name.
    pub around: BTreeSet<String>,
}

impl Topic {
    /// `around` are other words of the line's place.
    pub(crate) fn of_change(change: &LineChange, around: &str) -> Self {
        let stems = |text: &Option<String>| -> BTreeSet<String> {
            words::stems(text.as_deref().unwrap_or_default()).into_iter().collect()
        };
        let (before, after) = (stems(&change.before), stems(&change.after));
        let file = String::from_utf8_lossy(change.path.file_name());
        let place = words::significant(&format!("{around} {}", file.split('.').next().unwrap_or_default()));
        Self { changed: &before ^ &after, around: &(&before & &after) | &place }
    }
}

/// A paragraph or a bullet.
struct Part {
    text: String,
    /// One of the subjects that a squash lists, with the body that followed it.
    is_squashed: bool,
    /// The paragraph that it is a bullet of.
    paragraph: usize,
    is_bullet: bool,
}

/// A `Why` trailer, else the part of the body that bears most on the topic, else the first paragraph of prose.
pub(crate) fn reason(message: &Message, topic: &Topic) -> Option<String> {
    let stated = message.trailers.iter().find(|trailer| has_key(trailer, REASON_KEYS));
    let found = stated.map(|trailer| trailer.value.clone()).or_else(|| {
        let parts = parts_of(message);
        most_relevant(&parts, topic).or_else(|| first_prose(&parts))
    });
    found.map(|reason| text::line(&reason, MAX_REASON_CHARS)).filter(|reason| !reason.is_empty())
}

fn parts_of(message: &Message) -> Vec<Part> {
    let body = without_templates(&message.body, false);
    let mut parts: Vec<Part> = Vec::new();
    for (paragraph, text) in body.split("\n\n").take_while(|text| !text.starts_with("Conflicts:")).enumerate()
    {
        let lines: Vec<&str> = text.lines().filter(|line| is_prose(line, &message.subject)).collect();
        let is_squashed = matches!(lines[..], [only] if only.starts_with("* "));
        for (at, line) in lines.iter().enumerate() {
            let bullet = ["- ", "* ", "• "].iter().find_map(|mark| line.trim_start().strip_prefix(mark));
            let number = line.split_once(". ").filter(|(number, _)| number.trim().parse::<u8>().is_ok());
            match (bullet.or(number.map(|(_, rest)| rest)), parts.last_mut()) {
                (None, Some(last)) if at > 0 => last.text += &format!(" {}", line.trim()),
                (item, _) => parts.push(Part {
                    text: item.unwrap_or(line).trim().to_owned(),
                    is_squashed,
                    paragraph,
                    is_bullet: item.is_some(),
                }),
            }
        }
    }
    let lead_ins: Vec<usize> = (0..parts.len()).filter(|&at| leads_in(&parts, at)).collect();
    for at in lead_ins {
        parts[at].paragraph = parts[at + 1].paragraph;
        parts[at + 1].is_squashed = false;
    }
    parts
}

/// "This makes three changes:" says nothing without its list.
fn leads_in(parts: &[Part], at: usize) -> bool {
    let Part { text, is_bullet, .. } = &parts[at];
    text.ends_with([':', ','])
        && !text.contains(". ")
        && !is_bullet
        && parts.get(at + 1).is_some_and(|next| next.is_bullet)
}

/// A description as its writer meant it: without the form that it was typed into.
pub(crate) fn without_form(body: &str) -> String {
    let kept = without_templates(body, true);
    let is_box = |line: &str| {
        let rest = line.trim_start().trim_start_matches(['-', '*', '+']).trim_start();
        ["[ ]", "[x]", "[X]"].iter().any(|mark| rest.starts_with(mark))
    };
    let lines: Vec<&str> = kept.lines().filter(|line| !is_box(line)).collect();
    let paragraphs = lines.split(|line| line.is_empty()).filter(|lines| !lines.is_empty());
    paragraphs.map(|lines| lines.join("\n")).collect::<Vec<_>>().join("\n\n")
}

/// Without HTML comments, headings, and the sections of a pull request's form that hold no reason.
fn without_templates(body: &str, keeps_code: bool) -> String {
    const SECTIONS: &[&str] = &[
        "checklist",
        "how has this been",
        "how to test",
        "screenshot",
        "test plan",
        "testing",
        "type of change",
        "types of change",
    ];
    let (mut kept, mut closer, mut is_in_section) = (String::new(), None, false);
    for line in body.lines() {
        let lower = line.trim().to_lowercase();
        let is_bold =
            lower.starts_with("**") && lower.trim_end_matches(':').ends_with("**") && lower.len() < 50;
        let was_code = closer == Some("```");
        match closer {
            Some(end) => closer = closer.filter(|_| !lower.contains(end)),
            None if lower.starts_with("<!--") => closer = Some("-->").filter(|end| !lower.contains(end)),
            None if lower.starts_with("<details") => {
                closer = Some("</details>").filter(|end| !lower.contains(end))
            }
            None if lower.starts_with("```") => closer = Some("```"),
            None if lower.starts_with("##") || lower.starts_with("# ") || is_bold => {
                is_in_section = SECTIONS.iter().any(|name| lower.contains(name));
                kept.push('\n');
            }
            None if is_in_section => {}
            None => kept += &format!("{}\n", line.trim_end()),
        }
        if keeps_code && !is_in_section && (was_code || closer == Some("```")) {
            kept += &format!("{}\n", line.trim_end());
        }
    }
    kept
}

/// It tells how things were before the commit.
fn is_of_the_past(text: &str) -> bool {
    const OPENINGS: &[&str] = &[
        "before this",
        "before,",
        "currently",
        "historically",
        "in the past",
        "originally",
        "previously",
        "prior to",
        "right now",
        "today,",
        "until now",
        "up to now",
        "we used to",
    ];
    const TURNS: &[&str] =
        &[" now ", "instead", " so ", "this commit", "this change", "this patch", "this pr "];
    let lower = text.to_lowercase();
    OPENINGS.iter().find_map(|start| lower.strip_prefix(start)).is_some_and(|rest| {
        !rest
            .split_once(". ")
            .is_some_and(|(_, later)| TURNS.iter().any(|turn| format!(" {later}").contains(turn)))
    })
}

fn most_relevant(parts: &[Part], topic: &Topic) -> Option<String> {
    let stems: Vec<BTreeSet<String>> =
        parts.iter().map(|part| words::stems(&part.text).into_iter().collect()).collect();
    // A word that every part has tells none from another.
    let worth = |stem: &String| 1.0 / stems.iter().filter(|own| own.contains(stem)).count() as f32;
    let score = |at: usize| {
        let sum = |wanted: &BTreeSet<String>| stems[at].intersection(wanted).map(worth).sum::<f32>();
        let fit = (2.0 * sum(&topic.changed) + sum(&topic.around)) / (1.0 + stems[at].len() as f32 / 60.0);
        // Most messages open with their reason, so a later part must be clearly nearer.
        let lead = if at == 0
            && !parts[0].is_squashed
            && parts.get(1).is_none_or(|next| next.paragraph != parts[0].paragraph)
        {
            1.0
        } else {
            0.0
        };
        (fit + lead) * if is_of_the_past(&parts[at].text) { 0.25 } else { 1.0 }
    };
    let is_sentence = |at: &usize| {
        (parts[*at].text.split_whitespace().count() >= 3 || !parts[*at].text.is_ascii())
            && !leads_in(parts, *at)
    };
    let best = (0..parts.len())
        .filter(is_sentence)
        .rev()
        .max_by(|&a, &b| score(a).total_cmp(&score(b)))
        .filter(|&at| score(at) > 0.8)?;
    if topic.changed.is_empty() && topic.around.is_empty() {
        return None;
    }
    let body = parts.get(best + 1).filter(|next| parts[best].is_squashed && !next.is_squashed);
    let text = body.map_or(parts[best].text.clone(), |body| {
        format!("{}. {}", parts[best].text.trim_end_matches('.'), body.text)
    });
    Some(from_the_point(&text, topic))
}

/// A part that is too long to show whole starts at its sentence about the topic.
fn from_the_point(text: &str, topic: &Topic) -> String {
    let bears = |sentence: &&str| words::stems(sentence).iter().any(|stem| topic.changed.contains(stem));
    let skipped: usize =
        text.split_inclusive(". ").take_while(|sentence| !bears(sentence)).map(str::len).sum();
    if skipped < text.len() && skipped > MAX_REASON_CHARS / 2 && text.len() > MAX_REASON_CHARS {
        format!("… {}", &text[skipped..])
    } else {
        text.to_owned()
    }
}

/// None of the subjects that a squash lists is the reason for all of it.
fn first_prose(parts: &[Part]) -> Option<String> {
    let joined = |own: &[Part]| {
        own.iter()
            .map(|part| part.text.as_str())
            .collect::<Vec<_>>()
            .join("; ")
            .replace(".; ", ". ")
            .replace(":; ", ": ")
            .replace(",; ", ": ")
    };
    let paragraphs =
        parts.chunk_by(|a, b| a.paragraph == b.paragraph).filter(|own| !own[0].is_squashed).map(joined);
    let prose: Vec<String> =
        paragraphs.filter(|text| text.split_whitespace().count() >= 3 || !text.is_ascii()).take(2).collect();
    prose.iter().find(|text| !is_of_the_past(text)).or(prose.first()).cloned()
}

fn is_prose(line: &str, subject: &str) -> bool {
    #[rustfmt::skip]
    const BOILERPLATE: &[&str] = &[
        "(cherry picked from", "this reverts commit", "see merge request", "git-svn-id:", "co-authored-by:",
        "signed-off-by:", "reviewed-by:", "change-id:", "🤖", "generated with [", "---", "- [ ]", "- [x]", "* [ ]", "* [x]",
        "for more information, see", "by submitting this", "![", "<img", "|", "acks for ", "top commit has no acks", "tree-sha512:",
        "--hg--", "branch : ", "extra : ", "rename : ",
    ];
    const POINTERS: &str = "also and based builds close closes depends fix fixed fixes follow-up followup issue of on part \
        pr-url ref refs related replaces resolves retry see supersedes to top";
    let line = line.trim().to_lowercase();
    let is_link = |word: &str| word.contains("://") || word.contains('#');
    let is_pointer = |word: &str| {
        is_link(word) || POINTERS.split(' ').any(|known| known == word.trim_matches([':', ',', '.']))
    };
    !(line.is_empty()
        || BOILERPLATE.iter().any(|start| line.starts_with(start))
        || (is_link(&line) && line.split_whitespace().all(is_pointer))
        || line == subject.to_lowercase()
        || subject.to_lowercase().rsplit_once(" (#").is_some_and(|(title, _)| line == title))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn about(changed: &str, message: &str) -> Option<String> {
        reason(
            &Message::parse(message),
            &Topic { changed: words::stems(changed).into_iter().collect(), ..Topic::default() },
        )
    }

    #[test]
    fn a_reason_is_prose_or_a_why_trailer() {
        for (message, expected) in [
            ("Retry\n\nThe server drops\nidle sockets.\n\nMore.", Some("The server drops idle sockets.")),
            ("Retry\n\nSome long body here.\n\nWhy: sockets drop", Some("sockets drop")),
            (
                "Retry\n\nFixes #12 and #13\n\n## Summary\nSockets drop when idle.",
                Some("Sockets drop when idle."),
            ),
            (
                "Retry\n\n<!--\nSay why you did it.\n-->\n## Test plan\nRan all the tests.\n## Why\nSockets drop when idle.",
                Some("Sockets drop when idle."),
            ),
            (
                "Retry\n\nPreviously we tried once.\n\nSockets drop when idle.",
                Some("Sockets drop when idle."),
            ),
            (
                "Retry\n\nBuilds on top of #1, #2. Replaces #3.\n\nSockets drop, which is an\nissue.",
                Some("Sockets drop, which is an issue."),
            ),
            (
                "Retry\n\nThis makes two changes:\n\n* wait longer\n* try again",
                Some("This makes two changes: wait longer; try again"),
            ),
            ("Retry (#4)\n\n* add the retry loop\n\n* fix the linter", None),
            ("Retry\n\nSigned-off-by: A B <a@example.com>", None),
            ("Retry\n\n--HG--\nbranch : trunk\nextra : convert_revision : 4f2a", None),
        ] {
            assert_eq!(about("", message).as_deref(), expected, "{message}");
        }
    }

    #[test]
    fn of_a_long_message_the_part_about_the_code_is_its_reason() {
        let squash = "Fixes (#1)\n\n* Explain the install\n\nNew users got lost.\n\n* Raise retries to 9\n\nThe mirror drops calls.";
        assert_eq!(about("RETRIES", squash).unwrap(), "Raise retries to 9. The mirror drops calls.");
        let list = "Tune\n\n- Log less at start-up\n- Wait longer, since the\n  timeout hit slow disks";
        assert_eq!(about("readTimeout", list).unwrap(), "Wait longer, since the timeout hit slow disks");
        let announced =
            "Tune\n\nSome follow-ups on the timeout:\n\n- Log less\n- Slow disks need a longer timeout";
        assert_eq!(about("timeout", announced).unwrap(), "Slow disks need a longer timeout");
        let past = "Tune\n\nCurrently the timeout is 5 seconds.\n\nSlow disks need a longer timeout.";
        assert_eq!(about("timeout", past).unwrap(), "Slow disks need a longer timeout.");
    }
}
