//! What a person says when they have an agent's edit taken back, and who hears it later.

use serde_json::{Value, json};

use crate::support::{Agent, Peer, Project, assert_has, assert_lacks, each};

const MODELS: &str = "class Request:\n    def __init__(self, url):\n        self.url = url\n\n    def describe(self):\n        return f'GET {self.url}'\n";
const URL: &str = "self.url = url";
const WITH_DEFAULT: &str = "self.url = url\n        self.timeout = Timeout(DEFAULT_SECONDS)";
const ASKED: &str = "send() ignores the timeout setting. Fix it.";
const REASON: &str = "silently overrides what the client set";
const CORRECTION: &str = "No, a default in Request silently overrides what the client set.";

/// A session whose first turn has made an edit.
fn edited() -> (Project, Agent) {
    let p = Project::new();
    p.commit("Start", &[("models.py", MODELS), ("other.py", "LIMIT = 10\n")]);
    p.json(&["sync"]);
    let agent = p.agent("one");
    agent.prompt(ASKED);
    agent.edit("models.py", URL, WITH_DEFAULT);
    agent.stop();
    (p, agent)
}

fn corrected() -> Project {
    let (p, agent) = edited();
    agent.prompt(CORRECTION);
    agent.shell("git checkout models.py");
    agent.stop();
    p
}

fn listed(p: &Project) -> Value {
    p.json(&["correction", "list"])["corrections"].clone()
}

/// The words of the corrections that some steps leave after the first turn.
fn after(steps: impl FnOnce(&Project, &Agent)) -> Vec<String> {
    let (p, agent) = edited();
    steps(&p, &agent);
    agent.stop();
    each(&listed(&p), "text")
}

#[test]
fn the_prompt_that_has_an_edit_undone_or_replaced_is_kept_in_any_language() {
    let korean = "아니요, 기본값은 클라이언트 설정을 덮어씁니다";
    let undone = after(|_, agent| {
        agent.prompt(korean);
        agent.edit("models.py", WITH_DEFAULT, URL);
    });
    assert_eq!(undone, [korean]);
    let replaced = after(|_, agent| {
        agent.prompt(CORRECTION);
        agent.edit("models.py", "Timeout(DEFAULT_SECONDS)", "None");
    });
    assert_eq!(replaced, [CORRECTION]);
    let agreed = after(|_, agent| {
        agent.prompt(CORRECTION);
        agent.stop();
        agent.prompt("yes");
        agent.shell("git restore .");
    });
    assert_eq!(agreed, [format!("{CORRECTION}\nyes")]);
    let by_hand = after(|p, agent| {
        p.git(&["checkout", "models.py"]);
        agent.prompt(CORRECTION);
    });
    assert_eq!(by_hand, [CORRECTION]);
    let committed = after(|p, agent| {
        p.commit("Set a timeout", &[]);
        agent.prompt(CORRECTION);
        agent.shell("git revert --no-edit HEAD");
    });
    assert_eq!(committed, [CORRECTION]);
    let next_session = after(|p, _| {
        p.agent("two").prompt(CORRECTION);
        p.agent("two").shell("git checkout models.py");
    });
    assert_eq!(next_session, [CORRECTION]);
}

#[test]
fn lines_that_the_user_has_put_back_are_a_correction_too() {
    let (p, agent) = edited();
    agent.prompt("Drop the dead code from models");
    agent.write(
        "models.py",
        &p.read("models.py").replace("\n    def describe(self):\n        return f'GET {self.url}'\n", ""),
    );
    agent.prompt("Plugins call describe by reflection, so it has to stay");
    agent.shell("printf '\\n    def describe(self):\\n        return f\"GET {self.url}\"\\n' >> models.py");
    assert_eq!(listed(&p)[0]["places"], json!([{"path": "models.py", "symbol": "Request.describe"}]));
    assert_has(
        &p.agent("two").propose("models.py", "def describe(self):", "def _unused(self):"),
        &["by reflection"],
    );
}

#[test]
fn other_ways_for_lines_to_go_correct_nothing() {
    let nothing = |prompt: &str, steps: &dyn Fn(&Project, &Agent)| {
        let found = after(|p, agent| {
            agent.prompt(prompt);
            steps(p, agent);
        });
        assert_eq!(found, [""; 0], "{prompt}");
    };
    nothing("Let the timeout take a label", &|_, agent| {
        agent.edit("models.py", "(DEFAULT_SECONDS)", "(DEFAULT_SECONDS, label=url)")
    });
    nothing("Put the timeout work aside for now", &|_, agent| drop(agent.shell("git stash")));
    nothing("Give the module a better name", &|_, agent| drop(agent.shell("git mv models.py request.py")));
    nothing("Run the formatter over the project", &|p, agent| {
        p.edit("models.py", "(DEFAULT_SECONDS)", "(\n            DEFAULT_SECONDS,\n        )");
        agent.shell("true");
    });
    nothing("Commit this on a branch and look at the release", &|_, agent| {
        agent.shell("git checkout -qb work && git commit -qam Timeout");
        agent.stop();
        agent.prompt("Now look at the release branch");
        agent.shell("git checkout -q -");
    });
    nothing("Does the suite fail without the timeout?", &|_, agent| {
        agent.edit("models.py", WITH_DEFAULT, URL);
        agent.edit("models.py", URL, WITH_DEFAULT);
    });
    nothing("Commit this on a branch and go back", &|_, agent| {
        drop(agent.shell("git checkout -qb work && git commit -qam Timeout && git checkout -q -"))
    });
    nothing("Stash it, the description comes first", &|_, agent| {
        agent.shell("git stash");
        agent.edit("models.py", "'GET ", "'POST ");
    });
    nothing("Run the tests and mend what fails", &|_, agent| {
        agent.report("pytest", false, "NameError: DEFAULT_SECONDS");
        agent.edit("models.py", "DEFAULT_SECONDS", "5");
    });
    nothing("Good. Rename timeout to deadline", &|_, agent| {
        agent.edit(
            "models.py",
            "self.timeout = Timeout(DEFAULT_SECONDS)",
            "deadline = Timeout(DEFAULT_SECONDS); self.use(deadline)",
        );
    });
    nothing("Sketch the retries, and trace them", &|_, agent| {
        agent.write(
            "other.py",
            "LIMIT = 10\nprint('retrying', LIMIT)\ndef retry():\n    raise NotImplementedError\n",
        );
        agent.write("PLAN.md", "- Write the retries\n");
        agent.prompt("Now fill in the retries and clean up");
        agent.write("other.py", "LIMIT = 10\ndef retry():\n    return backoff(LIMIT)\n");
        agent.write("PLAN.md", "- Done\n");
    });
    nothing("Thanks for the timeout", &|p, _| {
        p.agent("two").prompt("We are adding regions, so take the seconds from the region");
        p.agent("two").edit("models.py", "DEFAULT_SECONDS", "region.seconds");
    });
    nothing("go on", &|_, agent| agent.edit("models.py", "Timeout(DEFAULT_SECONDS)", "None"));
    nothing("Raise the limit of connections", &|_, agent| {
        agent.edit("other.py", "LIMIT = 10", "LIMIT = cores()");
        agent.edit("other.py", "LIMIT = cores()", "LIMIT = 20");
    });
    let moved_on = after(|p, agent| {
        p.git(&["checkout", "models.py"]);
        agent.prompt("Write the release announcement for Friday");
    });
    assert_eq!(moved_on, [""; 0]);
}

#[test]
fn a_later_session_hears_it_at_the_place_the_prompt_the_read_and_the_tools() {
    let p = corrected();
    let journal = rusqlite::Connection::open(p.data().join("journal.db")).unwrap();
    journal.execute("UPDATE records SET time = time - 30 * 86400000", []).unwrap();
    p.git(&["mv", "models.py", "request.py"]);
    p.commit("Rename", &[]);
    p.json(&["sync"]);

    let other_words = "self.url = url\n        self.deadline = fallback()";
    let (agent, told) = (p.agent("edits"), [REASON, "request.py#Request.__init__", "ignores the timeout"]);
    assert_eq!(agent.propose("request.py", "'GET ", "'POST "), "");
    assert_has(&agent.propose("request.py", URL, other_words), &told);
    assert_eq!(agent.propose("request.py", URL, other_words), "");
    assert_eq!(
        p.agent("repeats").propose("request.py", URL, WITH_DEFAULT).matches("ignores the timeout").count(),
        1
    );
    assert_has(&p.agent("reads").read("request.py"), &told);
    assert_has(&p.agent("cats").shell("sed -n 1,3p request.py"), &told);
    assert_eq!(
        p.agent("reads").read("other.py") + &p.agent("asks").prompt("Describe the release process"),
        ""
    );
    assert_has(&p.agent("asks").prompt("The timeout setting is ignored when sending"), &told);

    let mut tools = Peer::mcp(&p);
    assert_has(&tools.call("check", json!({"approach": "give Request a default timeout"})), &told);
    assert_has(&tools.call("check", json!({"file": "request.py", "old": URL, "code": other_words})), &told);
    assert_has(&tools.call("search", json!({"query": "default timeout"})), &[REASON]);
    assert_has(&tools.call("context", json!({"symbol": "request.Request"})), &told);
    assert_has(&tools.call("show", json!({"ids": [listed(&p)[0]["id"]]})), &told);
    assert_has(&p.text(&["search", "default timeout", "--kind", "correction"]), &told);
    p.edit("request.py", URL, WITH_DEFAULT);
    let findings = &p.json(&["check"])["findings"];
    assert_eq!(each(findings, "kind"), ["reverted"]);
    assert_has(&each(findings, "message")[0], &told);
}

#[test]
fn the_change_that_was_asked_for_is_no_finding_and_a_change_of_mind_ends_a_correction() {
    let (p, agent) = edited();
    agent.prompt(CORRECTION);
    agent.edit("models.py", "Timeout(DEFAULT_SECONDS)", "None");
    assert_eq!(p.json(&["check"])["findings"], json!([]));
    agent.prompt("On second thought, callers hang forever without a default");
    agent.edit("models.py", "None", "Timeout(DEFAULT_SECONDS)");
    let told = p.agent("two").read("models.py");
    assert_has(&told, &["hang forever"]);
    assert!(!told.contains(&format!("saying \"{CORRECTION}")), "{told}");
}

#[test]
fn making_the_edit_again_corrects_nothing_and_any_encoding_will_do() {
    let (p, agent) = edited();
    agent.prompt(CORRECTION);
    agent.edit("models.py", WITH_DEFAULT, URL);
    p.agent("two").prompt(ASKED);
    p.agent("two").edit("models.py", URL, WITH_DEFAULT);
    assert_eq!(each(&listed(&p), "text"), [CORRECTION]);

    let windows = |text: &str| text.replace('\n', "\r\n");
    let wide =
        |text: &str| format!("\u{feff}{}", windows(text)).encode_utf16().flat_map(u16::to_le_bytes).collect();
    let latin = |text: &str| [b"# caf\xe9\n", text.as_bytes()].concat();
    let crlf = |text: &str| windows(text).into_bytes();
    for saved in [&crlf as &dyn Fn(&str) -> Vec<u8>, &wide, &latin] {
        let (p, changed) = (Project::new(), saved(&MODELS.replace(URL, WITH_DEFAULT)));
        p.write("models.py", saved(MODELS));
        p.commit("Start", &[]);
        let agent = p.agent("one");
        agent.prompt(ASKED);
        p.write("models.py", &changed);
        agent.report("sed -i x models.py", true, "");
        agent.prompt(CORRECTION);
        agent.shell("git checkout models.py");
        p.write("models.py", &changed);
        assert_has(&p.text(&["check"]), &["brings back", "Request.__init__"]);
    }
}

#[test]
fn the_person_promotes_or_forgets_one_and_an_agent_does_neither() {
    let p = corrected();
    let id = each(&listed(&p), "id").remove(0);
    assert_has(&p.text(&["correction", "list"]), &[&id, "models.py#Request.__init__", ASKED]);
    let mut command = p.payload("pre_tool_use-bash-ok");
    command["tool_input"]["command"] = format!("postil correction forget {id}").into();
    assert_has(
        &crate::support::Run::of(p.postil().args(["hook", "claude-code"]), command.to_string().as_bytes())
            .stdout,
        &["deny"],
    );
    assert_has(&p.error(&["correction", "forget", "zzzz"]), &["postil correction list"]);
    let note = p.json(&["correction", "promote", &id[..4]]);
    assert_eq!(
        [&note["kind"], &note["text"], &note["anchors"][0]["symbol"]],
        ["constraint", CORRECTION, "Request.__init__"]
    );
    assert_eq!(listed(&p), json!([]));

    for what in ["correction", "session"] {
        let p = corrected();
        let id = each(&listed(&p), "id").remove(0);
        p.json(&[what, "forget", if what == "session" { "one" } else { &id }]);
        p.agent("one").prompt("Next, the documentation of models");
        assert_eq!(listed(&p), json!([]));
        assert_lacks(&p.agent("two").propose("models.py", URL, WITH_DEFAULT), &[REASON]);
    }
}

#[test]
fn a_correction_holds_no_code_and_no_secret_and_needs_capture() {
    let (p, agent) = edited();
    agent.prompt(&format!("{CORRECTION} Use token ghp_{}", "aB3dE5fG7h".repeat(3) + "J9kL1m"));
    agent.shell("git checkout models.py");
    let stored =
        ["journal.db", "journal.db-wal"].map(|name| std::fs::read(p.data().join(name)).unwrap_or_default());
    let stored = String::from_utf8_lossy(&stored.concat()).into_owned();
    assert_has(&stored, &[REASON]);
    assert_lacks(&stored, &["DEFAULT_SECONDS", "aB3dE5fG7h"]);

    let (p, _) = edited();
    let unheard = p.with("POSTIL_SESSION_CAPTURE", "false").agent("one");
    unheard.prompt(CORRECTION);
    unheard.shell("git checkout models.py");
    assert_eq!(listed(&p), json!([]));
}

#[test]
fn a_compaction_gives_back_the_task_the_corrections_and_what_failed() {
    let (_p, agent) = edited();
    agent.prompt(CORRECTION);
    assert_has(&agent.shell("git checkout models.py"), &["`remember`"]);
    assert_eq!(agent.shell("ls"), "");
    agent.report("ruff check", false, "unused import");
    agent.report("ruff check", true, "");
    agent.report("pytest -k send", false, "ReadTimeout was not raised");
    let told = agent.send("session_start-compact", json!({}));
    assert_has(&told, &[ASKED, "pytest -k send", "ReadTimeout was not raised"]);
    assert_eq!(told.matches(REASON).count(), 1);
    assert_lacks(&told, &["ruff"]);
    assert_lacks(&agent.send("session_start-compact", json!({"source": "clear"})), &[ASKED]);
}
