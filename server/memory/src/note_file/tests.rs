use fastrand::Rng;

use super::*;
use crate::files::decode;
use crate::{Anchor, Kind, Note, Proposal, ProposedChange, Status, Writer};

/// Pieces that YAML, Markdown or our own format would take for syntax.
const AWKWARD: &[&str] = &[
    "a", "Z9", " ", ": ", " #", "#", "- ", "---", "...", "\"", "'", "\\", ",", "[", "]", "{", "}", "*", "&",
    "!", "|", ">", "%", "@", "`", "?", "null", "~", "12e45678", "007", "true", "é", "가", "😀", "\t", "\n",
    "\u{85}", "\u{2028}", "\u{1b}",
];

fn word(rng: &mut Rng) -> String {
    let word: String = (0..rng.usize(1..6)).map(|_| AWKWARD[rng.usize(..AWKWARD.len())]).collect();
    Some(word.trim().to_owned()).filter(|word| !word.is_empty()).unwrap_or("x".into())
}

fn words(rng: &mut Rng) -> Vec<String> {
    (0..rng.usize(..3)).map(|_| word(rng)).collect()
}

fn maybe(rng: &mut Rng) -> Option<String> {
    rng.bool().then(|| word(rng))
}

fn any_note(rng: &mut Rng) -> Note {
    let anchor = |rng: &mut Rng| Anchor {
        at: word(rng),
        commit: maybe(rng),
        fingerprint: maybe(rng),
        is_stale: rng.bool(),
        alternatives: Vec::new(),
        other: maybe(rng)
            .map(|text| ("x".to_owned(), Yaml::List(vec![Yaml::Text(text)])))
            .into_iter()
            .collect(),
    };
    Note {
        id: word(rng),
        kind: rng.choice(Kind::WORDS).unwrap().parse().unwrap(),
        status: rng.choice(Status::WORDS).unwrap().parse().unwrap(),
        by: rng.choice(Writer::WORDS).unwrap().parse().unwrap(),
        author: maybe(rng),
        created: rng.bool().then(|| jiff::Timestamp::from_second(rng.i64(0..4_000_000_000)).unwrap()),
        updated: None,
        topic: maybe(rng),
        tags: words(rng),
        anchors: (0..rng.usize(..3)).map(|_| anchor(rng)).collect(),
        proposal: maybe(rng).map(|rationale| Proposal {
            action: ProposedChange::Revise,
            notes: words(rng),
            rationale,
            seen: words(rng),
        }),
        guards: (0..rng.usize(..3))
            .map(|_| crate::Guard {
                pattern: word(rng),
                is_regex: rng.bool(),
                action: rng.choice(crate::GuardAction::WORDS).unwrap().parse().unwrap(),
                language: maybe(rng),
                other: Vec::new(),
            })
            .collect(),
        sources: words(rng),
        supersedes: words(rng),
        text: format!("{}\n{}", word(rng), word(rng)),
    }
}

#[test]
fn any_note_survives_being_written_rewritten_and_saved_by_windows() {
    for seed in 0..500 {
        let rng = &mut Rng::with_seed(seed);
        let (first, second) = (any_note(rng), any_note(rng));
        let file = render(&first, "");
        assert_eq!(parse(&file), Ok((first.clone(), vec![])), "seed {seed}:\n{file}");
        assert_eq!(render(&first, &file), file, "seed {seed}");
        assert_eq!(parse(&render(&second, &file)), Ok((second, vec![])), "seed {seed}");

        let windows = format!("\u{feff}{}", file.replace('\n', "\r\n"));
        let utf16: Vec<u8> = windows.encode_utf16().flat_map(u16::to_le_bytes).collect();
        assert_eq!(
            (decode(windows.as_bytes()), decode(&utf16), decode(&utf16[2..])),
            (file.clone(), file.clone(), file)
        );
    }
}

#[test]
fn damaged_files_give_a_note_or_a_line_that_exists() {
    for seed in 0..1000 {
        let rng = &mut Rng::with_seed(seed);
        let mut chars: Vec<char> = render(&any_note(rng), "").chars().collect();
        let at = rng.usize(..chars.len());
        chars.splice(at..(at + rng.usize(..9)).min(chars.len()), word(rng).chars());
        let file: String = chars.into_iter().collect();
        match parse(&file) {
            Ok((note, _)) => assert_eq!(
                parse(&render(&note, &file)).map(|(again, _)| again.text),
                Ok(note.text),
                "seed {seed}:\n{file}"
            ),
            Err((line, _)) => assert!((1..=file.lines().count()).contains(&line), "seed {seed}"),
        }
    }
}

#[test]
fn a_rewrite_keeps_comments_and_unknown_keys() {
    let file = "---\n# mine\nKind: Lesson # sure\nreviewers:\n  - ada\ntags: a, b\n# more\n---\nText\n";
    let note = Note { id: "x".into(), tags: vec!["c".into()], ..parse(file).unwrap().0 };
    let expected = "---\n# mine\nKind: Lesson # sure\nreviewers:\n  - ada\ntags: [c]\n# more\nid: x\nby: person\n---\nText\n";
    assert_eq!(render(&note, file), expected);
}

#[test]
fn anchors_are_read_however_they_are_typed() {
    for front in [
        "anchors: a.py#f",
        "Anchor: [a.py#f]",
        "at: a.py#f",
        "ANCHORS:\n  At: a.py#f",
        "anchors:\n\t- at: a.py#f",
        "anchors:\n- path: a.py\n  symbol: f",
    ] {
        assert_eq!(
            parse(&format!("\n--- \n{front}\n---\nText")).unwrap().0.anchors,
            [Anchor::at("a.py#f")],
            "{front}"
        );
    }
}

#[test]
fn plain_markdown_is_a_note() {
    for text in ["# Title\n\nkind: lesson", "---\n\nAfter a rule, this says: hello\n\n---\nMore"] {
        assert_eq!(parse(text).unwrap().0, Note { text: text.into(), ..Note::default() });
    }
}

#[test]
fn faults_name_their_line() {
    let line = |text| parse(text).unwrap_err().0;
    assert_eq!(line("---\nid: a\nkind: wisdom\n---\n"), 3);
    assert_eq!(line("---\nid: a\ntags: [a\n---\n"), 3);
    assert_eq!(line("---\nid: a\nkind: goal\nKIND: note\n---\n"), 4);
    assert_eq!(line("\n---\nid: a\nText\n"), 2);
    let (note, faults) = parse("---\nkind: Dead End\ncreated: 01/02/2024\n---\nText").unwrap();
    assert_eq!((note.kind, note.created, faults[0].0), (Kind::DeadEnd, None, 3));
}
