//! `session import`, and the prompts that Entire keeps. `tests/clients/test_import.py` has real clients' transcripts.

use serde_json::{Value, json};

use crate::support::{CART, Project, assert_has, assert_lacks, each};

/// A transcript of Claude Code, on the project's clock.
struct Transcript<'a> {
    project: &'a Project,
    id: &'static str,
    rows: Vec<Value>,
}

impl<'a> Transcript<'a> {
    fn new(project: &'a Project, id: &'static str) -> Self {
        Self { project, id, rows: Vec::new() }
    }

    fn add(&mut self, role: &str, content: Value) -> &mut Self {
        let time = self.project.now();
        self.rows
            .push(json!({"type": role, "sessionId": self.id, "cwd": self.project.root, "timestamp": time,
                              "message": {"role": role, "content": content}}));
        let rows: String = self.rows.iter().map(|row| format!("{row}\n")).collect();
        self.project.write(self.project.home().join(format!(".claude/projects/app/{}.jsonl", self.id)), rows);
        self
    }

    fn prompt(&mut self, text: &str) -> &mut Self {
        self.add("user", json!(text))
    }

    fn call(&mut self, name: &str, input: Value, is_error: bool) -> &mut Self {
        let id = format!("call{}", self.rows.len());
        self.add("assistant", json!([{"type": "tool_use", "id": id, "name": name, "input": input}]));
        self.add(
            "user",
            json!([{"type": "tool_result", "tool_use_id": id, "content": "", "is_error": is_error}]),
        )
    }

    fn edit(&mut self, file: &str, old: &str, new: &str) -> &mut Self {
        self.project.edit(file, old, new);
        self.call(
            "Edit",
            json!({"file_path": self.project.path(file), "old_string": old, "new_string": new}),
            false,
        )
    }
}

fn imported(p: &Project) -> Vec<String> {
    each(&p.json(&["session", "import"])["commits"], "subject")
}

#[test]
fn each_commit_gets_the_prompts_of_its_own_edits() {
    let p = Project::with_cart();
    p.commit("Add rates", &[("rates.py", "MAXIMUM_GRAMS = 5\n")]);
    let mut session = Transcript::new(&p, "one");
    let secret = ["ghp_", &"Zq81".repeat(9)].concat();
    session.prompt(&format!("Count packs as units, with {secret}")).edit(
        "cart.py",
        "item.count",
        "item.units",
    );
    session.prompt("Try a higher limit").edit("rates.py", "5", "7").edit("rates.py", "7", "5");
    session.prompt("[Request interrupted by user]").call("Bash", json!({"command": "pytest"}), false);
    p.commit("First", &[]);
    session.prompt("Couriers weigh the box too").edit("cart.py", "parcel.grams", "parcel.gross_grams");
    p.commit("Second", &[]);
    p.edit("cart.py", "subtotal -", "round(subtotal) -");
    p.commit("By hand", &[]);

    assert_eq!(imported(&p), ["First", "Second"]);
    assert_eq!(p.prompts("HEAD~2"), ["Count packs as units, with [redacted]", "Try a higher limit"]);
    assert_eq!(p.prompts("HEAD~1"), ["Couriers weigh the box too"]);
    assert_has(
        &p.text(&["why", "cart.py:2"]),
        &["Asked: Count packs", "Passed: pytest", "Dropped: rates.py"],
    );
    assert_lacks(&p.stored_bytes(), &[&secret]);
    assert_eq!(imported(&p), [""; 0]);

    p.git(&["reset", "-q", "--hard", "HEAD~1"]);
    p.git(&["commit", "-q", "--amend", "-m", "Reworded"]);
    assert_eq!(
        p.prompts("HEAD"),
        ["Couriers weigh the box too"],
        "it follows a rewrite as a captured one does"
    );
}

#[test]
fn no_commit_gets_the_prompt_of_an_edit_that_it_cannot_have_come_from() {
    let p = Project::with_cart();
    p.commit("Before the session", &[("cart.py", &CART.replace("item.count", "item.units"))]);
    p.commit("Back", &[("cart.py", CART)]);
    let mut session = Transcript::new(&p, "one");
    session.prompt("Count units").edit("cart.py", "item.count", "item.units");
    let refused =
        json!({"file_path": p.path("cart.py"), "old_string": "parcel.grams", "new_string": "parcel.kilos"});
    session.prompt("Use kilos").call("Edit", refused, true);
    p.commit("By hand", &[("cart.py", &CART.replace("parcel.grams", "parcel.kilos"))]);
    assert_eq!(imported(&p), [""; 0]);

    let other = p.init("other", &[]);
    other.commit("Start", &[("cart.py", CART)]);
    assert_eq!(other.json(&["session", "import"])["transcripts"], 0);
}

#[test]
fn a_forgotten_session_stays_forgotten_and_capture_can_be_off() {
    let p = Project::with_cart();
    Transcript::new(&p, "one").prompt("Count packs as units").edit("cart.py", "item.count", "item.units");
    p.commit("Count", &[]);
    p.write(
        p.home().join(".claude/projects/app/cut.jsonl"),
        format!("{}\n{{\"type\": \"us", json!({"cwd": p.root})),
    );
    assert_has(&p.with("POSTIL_SESSION_CAPTURE", "0").error(&["session", "import"]), &["session.capture"]);
    assert_has(&p.text(&["install", "claude-code"]), &["2 past sessions", "postil session import"]);
    assert_eq!(p.prompts("HEAD"), [""; 0], "installing imports nothing unasked");

    assert_has(&p.run(&["session", "import"]).stderr, &["cut.jsonl"]);
    assert_eq!(p.prompts("HEAD"), ["Count packs as units"]);
    p.text(&["session", "forget", "one"]);
    assert_has(&p.text(&["session", "import"]), &["1 forgotten session"]);
    assert_lacks(&p.stored_bytes(), &["packs as units"]);
}

#[test]
fn entire_s_prompts_show_from_its_branch_and_from_its_refs() {
    let p = Project::with_cart();
    let store = |name: &str, file: &str, prompts: &str| {
        let own = p.init(&name.replace('/', "-"), &[]);
        own.commit("Checkpoint", &[(file, prompts)]);
        p.git(&["fetch", "-q", own.root.to_str().unwrap(), &format!("main:{name}")]);
    };
    let prompts =
        "Count packs as units\n\n---\n\n[Request interrupted by user]\n\n---\n\nNow tidy the readme";
    store("refs/remotes/origin/entire/checkpoints/v1", "a3/b2c4d5e6f7/0/prompt.txt", prompts);
    store("refs/entire/checkpoints/XY/01KCHECKPOINTXY", "0/prompt.txt", "Couriers weigh the box too");
    p.edit("cart.py", "item.count", "item.units");
    p.commit("Count\n\nEntire-Checkpoint: a3b2c4d5e6f7", &[]);
    p.edit("cart.py", "parcel.grams", "parcel.gross_grams + 50");
    p.commit("Weigh\n\nEntire-Checkpoint: 01KCHECKPOINTXY\nEntire-Checkpoint: ../../HEAD", &[]);

    assert_eq!(p.prompts("HEAD~1"), ["Count packs as units", "Now tidy the readme"]);
    assert_has(&p.text(&["why", "cart.py:2"]), &["Asked: Count packs as units"]);
    assert_has(&p.text(&["why", "cart.py:7"]), &["Asked: Couriers weigh the box too"]);
    store(
        "refs/entire/checkpoints/ZZ/01KZZ",
        "0/prompt.txt",
        "Explain the cart\n\n---\n\nBoxes got heavier padding",
    );
    p.edit("cart.py", "+ 50", "+ 80");
    p.commit("Allow for heavier padding\n\nEntire-Checkpoint: 01KZZ", &[]);
    assert_has(&p.text(&["why", "cart.py:7"]), &["Asked: Boxes got heavier padding"]);
}
