use crate::support::{Project, assert_has, each};

#[test]
fn later_sources_win_and_a_repository_sets_only_its_own_keys() {
    let p = Project::new();
    p.change_together(&["a.py", "b.py", "c.py"], 3, "Change");
    let partners =
        |project: &Project| each(&project.json(&["context", "a.py"])["changes_with"], "path").len();
    p.write(p.data().join("config.toml"), "\u{feff}[History]\r\nbulk-commit-files = 2\r\n");
    assert_eq!(partners(&p), 0);
    p.write(".postil/config.toml", "history.bulk_commit_files = 3\nreview.agent_notes = 'none'\n");
    assert_eq!(partners(&p), 2);
    assert_eq!(partners(&p.with("POSTIL_HISTORY_BULK_COMMIT_FILES", "2")), 0);
    assert_has(
        &p.run(&["sync"]).stderr,
        &["config.toml:2", "`review.agent_notes` is ignored: a repository cannot set it"],
    );
}

#[test]
fn a_bad_setting_is_named_with_its_line() {
    let p = Project::with_cart();
    let file = p.data().join("config.toml");
    p.write(&file, "[review]\nagent_notes = 'some'\n");
    assert_has(&p.error(&["sync"]), &["config.toml:2", "`rules`, `all`, `none`"]);
    p.write(&file, "\n\n[review\n");
    assert_has(&p.error(&["sync"]), &["config.toml:3"]);
    p.write(&file, "auto_add =\u{a0}true\n");
    assert_has(&p.error(&["sync"]), &["config.toml:1", "no-break space"]);
    p.write(&file, "colour = true\n");
    assert_has(&p.run(&["sync"]).stderr, &["no such setting"]);
    assert_has(&p.with("POSTIL_AUTO_ADD", "maybe").error(&["sync"]), &["POSTIL_AUTO_ADD"]);
}

#[test]
fn config_validates_keeps_comments_and_names_each_origin() {
    let p = Project::with_cart();
    let file = p.data().join("config.toml");
    p.write(&file, "# mine\r\n[Session]\r\nprompt-tokens = 10 # few\r\n");
    p.text(&["config", "set", "session.prompt_tokens", "20"]);
    assert_eq!(p.read(&file), "# mine\r\n[Session]\r\nprompt-tokens = 20 # few\r\n");
    assert_has(&p.error(&["config", "set", "session.capture", "maybe"]), &["session.capture", "maybe"]);
    assert_has(&p.error(&["config", "set", "capture", "off"]), &["perhaps session.capture"]);
    assert_has(&p.error(&["config", "set", "update.source", "x", "--project"]), &["a repository cannot set"]);
    p.text(&["config", "set", "code.exclude", "gen/, *.pb.go", "--project"]);
    assert_has(
        &p.with("POSTIL_AUTO_ADD", "0").text(&["config", "list"]),
        &[
            "auto_add = false  # POSTIL_AUTO_ADD",
            "session.capture = true  # default",
            "[\"gen/\", \"*.pb.go\"]  # /",
            ".postil/config.toml",
        ],
    );
    p.text(&["config", "unset", "session.prompt_tokens"]);
    assert_eq!(p.text(&["config", "get", "session.prompt_tokens"]), "300\n");
}

#[test]
fn settings_silence_advice_or_the_hooks_altogether() {
    let p = Project::with_cart();
    p.note("No eval", &["--at", "cart.py", "--guard", "eval($X)"]);
    let (harmless, guarded) =
        (p.edit_payload("cart.py", "count", "units"), p.edit_payload("cart.py", "item.count", "eval(item)"));
    let quiet = p.with("POSTIL_HOOKS_ADVICE", "off");
    assert_eq!(quiet.hook(&harmless), "");
    assert_has(&quiet.denial(&guarded), &["No eval"]);
    assert_eq!(p.with("POSTIL_HOOKS_ENABLED", "off").hook_of("claude-code", &guarded).stdout, "");
}
