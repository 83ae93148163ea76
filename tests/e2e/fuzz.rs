//! Seeded mutations of real inputs, through the parsers that we wrote. `POSTIL_FUZZ_ROUNDS` makes a longer run.

use postil_engine::{Caller, Engine, Error, Options, Search, SettingsSources, SyncMode};
use serde_json::{Value, json};

use crate::support::{Project, assert_has, fixture};

const ODDITIES: &[&str] = &[
    "\n",
    "\r\n",
    "\0",
    " ",
    ":",
    "#",
    "-",
    "---\n",
    "\"",
    "'",
    "`",
    "\\",
    "/",
    "..",
    "*",
    "(",
    "[",
    "{",
    "<",
    "&&",
    "|",
    "$(",
    "<<E\n",
    "가",
    "😀",
    "e\u{301}",
    "İ",
    "\u{feff}",
    "0",
    "-1",
    "4294967295",
    "99999999999999999999",
    "NEAR",
    "@@",
    "*** ",
    "&a ",
    "*a",
    "postil:note ",
    "</",
    "```",
];

fn rounds(usual: u64) -> std::ops::Range<u64> {
    0..std::env::var("POSTIL_FUZZ_ROUNDS").map_or(usual, |rounds| rounds.parse().unwrap())
}

fn mutated(text: &str, rng: &mut fastrand::Rng) -> String {
    let mut text = text.to_owned();
    for _ in 0..rng.usize(1..5) {
        let start = text.floor_char_boundary(rng.usize(..=text.len()));
        let end = text.floor_char_boundary(start + rng.usize(..12));
        match rng.u8(..8) {
            0 => text.truncate(start),
            1 => text.insert_str(start, &text[start..end].repeat(rng.usize(..40))),
            2 | 3 => text.replace_range(start..end, ""),
            _ => text.insert_str(start, rng.choice(ODDITIES).unwrap()),
        }
    }
    text
}

fn engine(p: &Project) -> Engine {
    let settings = SettingsSources { user_file: p.data().join("config.toml"), environment: Vec::new() };
    Engine::new(Options {
        data_folder: p.data(),
        settings,
        user_home: Some(p.home()),
        unpacker: Vec::new(),
        connect: postil_llm::connect,
        connect_forge: |_, _| unreachable!(),
    })
}

/// Bad input may be refused, but only as bad input.
#[track_caller]
fn assert_answered_or_refused<T>(outcome: postil_engine::Result<T>, input: &str) {
    if let Err(error) = outcome {
        assert!(matches!(error, Error::Request { .. }), "{input:?}: {error}");
    }
}

#[test]
fn targets_queries_and_dates_are_answered_or_refused() {
    let p = Project::with_cart();
    p.text(&["sync"]);
    let repo = engine(&p).open(&p.root, Caller::Person).unwrap();
    for seed in rounds(400) {
        let mut rng = fastrand::Rng::with_seed(seed);
        let mut pick = |samples: &[&str]| mutated(samples[seed as usize % samples.len()], &mut rng);
        let target = pick(&["cart.py:2", "cart.py:1-3", "cart.py#total", "./", "cart.py#Cart.total"]);
        assert_answered_or_refused(
            repo.target(target.as_ref()).and_then(|target| repo.why(&target)),
            &target,
        );
        let search = Search {
            query: pick(&["add the cart", "std::fs \"a.rs\" AND", "충돌을 用户", "rateLimit"]),
            limit: 3,
            ..Search::default()
        };
        assert_answered_or_refused(
            repo.notes().search(&search, SyncMode::Never, &|_, _, _| {}),
            &search.query,
        );
        let (since, author) = (
            pick(&["2024-01-31", "3 weeks ago", "March 2023", "2024-01-01T10:00:00+02:00"]),
            pick(&["Tester <t@example.com>"]),
        );
        let input = format!("{since} {author}");
        let filtered = Search {
            query: "cart".into(),
            since: Some(since).filter(|_| seed % 2 == 0),
            author: Some(author),
            ..search
        };
        assert_answered_or_refused(repo.notes().search(&filtered, SyncMode::Never, &|_, _, _| {}), &input);
    }
}

#[test]
fn a_mangled_note_file_is_read_or_has_a_problem_on_one_of_its_lines() {
    const NOTE: &str = "---\nid: 7k2m9x4q\nkind: lesson\ncreated: 2024-01-31\ntags: [a, b]\nanchors:\n  - at: cart.py:1-2\n  - cart.py#total\nguard:\n  regex: ev(a|l)+\n---\n# Title\n\n## Resolution\nText\n";
    let p = Project::with_cart();
    let (engine, file) = (engine(&p), p.path(".postil/notes/a.md"));
    let repo = engine.open(&p.root, Caller::Person).unwrap();
    for seed in rounds(500) {
        let text = mutated(NOTE, &mut fastrand::Rng::with_seed(seed));
        p.write(&file, &text);
        let (notes, warnings) = (
            repo.notes().list(&Default::default()).unwrap_or_else(|error| panic!("{text:?}: {error}")),
            repo.take_warnings(),
        );
        assert!(notes.len() == 1 || !warnings.is_empty() || text.is_empty(), "{text:?}");
        let lines = text.split(['\n', '\r']).count();
        assert!(
            engine
                .note_problems(&file, &text)
                .unwrap()
                .iter()
                .all(|problem| (1..=lines).contains(&problem.line)),
            "{text:?}"
        );
    }
}

fn mangle(value: &mut Value, rng: &mut fastrand::Rng) {
    match value {
        _ if rng.u8(..60) == 0 => {
            *value = [Value::Null, 7.into(), "".into(), Value::Array(Vec::new())][rng.usize(..4)].clone()
        }
        // A path is cut short of nothing, so that it stays within the test's folder.
        Value::String(text) if text.starts_with('/') => {
            *text += &mutated("", rng).replace("..", "").repeat(usize::from(rng.u8(..8) == 0))
        }
        Value::String(text) if rng.u8(..if text.contains(' ') { 2 } else { 12 }) == 0 => {
            *text = mutated(text, rng)
        }
        Value::Object(fields) => {
            fields.iter_mut().filter(|(key, _)| *key != "cwd").for_each(|(_, value)| mangle(value, rng))
        }
        Value::Array(items) => items.iter_mut().for_each(|item| mangle(item, rng)),
        _ => {}
    }
}

#[test]
fn no_mangled_payload_patch_or_command_denies_or_crashes() {
    let p = Project::new();
    p.commit("Add the cart", &[("src/cart.py", "def total(items):\n    return sum(items)\n")]);
    p.text(&["sync"]);
    let (engine, mut samples) = (engine(&p), Vec::new());
    for client in ["claude-code", "codex", "copilot", "gemini", "opencode"] {
        let mut files: Vec<_> =
            std::fs::read_dir(fixture(client)).unwrap().map(|entry| entry.unwrap().path()).collect();
        files.sort();
        samples.extend(
            files
                .iter()
                .map(|file| (client, p.read(file).replace("/home/dev/shop", p.root.to_str().unwrap()))),
        );
    }
    for seed in rounds(600) {
        let (client, text) = &samples[seed as usize % samples.len()];
        let mut payload: Value = serde_json::from_str(text).unwrap();
        payload["cwd"] = p.root.to_str().into();
        mangle(&mut payload, &mut fastrand::Rng::with_seed(seed));
        let client = postil_agents::Client::named(client).unwrap();
        let call = postil_agents::Call::read(client, None, payload.to_string().as_bytes()).unwrap();
        let reply = call.map(|call| call.answer(&engine)).unwrap_or_default();
        assert!(reply.faults.is_empty(), "{payload}: {:?}", reply.faults);
        let stdout = reply.output.stdout;
        assert!(reply.output.code == 0 && !stdout.contains("\"deny\""), "{payload}: {stdout}");
        assert!(stdout.is_empty() || serde_json::from_str::<Value>(&stdout).is_ok(), "{payload}: {stdout}");
    }
}

#[test]
fn mangled_transcripts_are_imported_or_skipped_and_spoil_no_sound_one() {
    let p = Project::with_cart();
    let session = |id: String, prompt: &str, edit: Value| {
        let row = |role: &str, content: Value| {
            json!({"type": role, "sessionId": id, "cwd": p.root, "timestamp": p.now(),
                   "message": {"role": role, "content": content}})
        };
        let call = |name: &str, input: Value| {
            let asked =
                row("assistant", json!([{"type": "tool_use", "id": name, "name": name, "input": input}]));
            [asked, row("user", json!([{"type": "tool_result", "tool_use_id": name, "content": "1 passed"}]))]
        };
        [
            &[row("user", json!(prompt))][..],
            &call("Edit", edit),
            &call("Bash", json!({"command": "pytest -q"})),
        ]
        .concat()
    };
    let edit =
        |old: &str, new: &str| json!({"file_path": p.path("cart.py"), "old_string": old, "new_string": new});
    let save =
        |name: &str, text: String| p.write(p.home().join(format!(".claude/projects/app/{name}.jsonl")), text);
    let rows = session("model".into(), "Weigh the box too", edit("parcel.grams", "parcel.gross_grams"));
    for seed in rounds(150) {
        let mut rng = fastrand::Rng::with_seed(seed);
        let line = |row: &Value| {
            let mut row = row.clone();
            row["sessionId"] = seed.to_string().into();
            mangle(&mut row, &mut rng);
            if rng.u8(..6) == 0 { mutated(&row.to_string(), &mut rng) + "\n" } else { format!("{row}\n") }
        };
        save(&seed.to_string(), rows.iter().map(line).collect());
    }
    let sound = session("sound".into(), "Count packs as units", edit("item.count", "item.units"));
    save("sound", sound.iter().map(|row| format!("{row}\n")).collect());
    p.edit("cart.py", "item.count", "item.units");
    p.commit("Count", &[]);
    p.json(&["session", "import"]);
    assert_has(&p.text(&["show", "HEAD"]), &["Count packs as units"]);
}
