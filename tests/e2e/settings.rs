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
    p.write(&file, "colour = true\n");
    assert_has(&p.run(&["sync"]).stderr, &["no such setting"]);
    assert_has(&p.with("POSTIL_AUTO_ADD", "maybe").error(&["sync"]), &["POSTIL_AUTO_ADD"]);
}
