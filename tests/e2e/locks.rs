use serde_json::json;

use crate::support::{Project, assert_has};

#[test]
fn an_agent_cannot_write_postils_files_or_speak_for_the_person() {
    let p = Project::with_cart();
    p.write(p.data().join("config.toml"), "[locks]\npaths = ['migrations/', '*.pem']\n");
    p.write(".postil/config.toml", "[locks]\npaths = []\n");
    std::os::unix::fs::symlink(p.data(), p.path("link")).unwrap();
    for file in
        [".postil/notes/a.md", "sub/../.postil/config.toml", "../data/prompts/a.md", "link/config.toml"]
    {
        std::fs::create_dir_all(p.path("sub")).unwrap();
        assert_has(&p.denial(&p.edit_payload(file, "", "x")), &["`remember`"]);
    }
    assert_has(
        &(p.denial(&p.edit_payload("db/migrations/1.sql", "", "x"))
            + &p.denial(&p.edit_payload("a.pem", "", "x"))),
        &["1.sql against", "a.pem against"],
    );

    let shell = |command: &str| {
        let mut payload = p.payload("pre_tool_use-bash-ok");
        payload["tool_input"] = json!({"command": command});
        p.denial(&payload)
    };
    for denied in [
        "postil review --approve x",
        "cd a && /opt/postil --json -C . note add 'x'",
        "bash -c 'postil config set a b'",
        "echo x >> .postil/notes/a.md",
        "cd .postil && rm -r notes",
        "tee $POSTIL_HOME/config.toml",
        "git rm -r .postil",
    ] {
        assert_has(&shell(denied), &["`remember`"]);
    }
    for allowed in [
        "postil note list",
        "postil search review",
        "echo 'postil review'",
        "cat .postil/notes/a.md > /dev/null",
        "git add .postil",
        "grep -rn '>' .postil",
        "postil review --help",
    ] {
        assert_eq!(shell(allowed), "", "{allowed}");
    }
}
