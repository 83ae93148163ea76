//! Guards and locks, for an agent that works through the shell.

use crate::guards_hold::guarded;
use crate::support::{Project, assert_has, assert_lacks};

#[test]
fn a_command_is_read_as_a_shell_reads_it() {
    let p = Project::with_cart();
    p.commit(
        "Lock",
        &[
            ("src/gen/a.py", "A = 1\n"),
            ("lib/b.py", "B = 1\n"),
            ("x/lib/c.py", "C = 1\n"),
            (".postil/config.toml", "[locks]\npaths = ['/lib', 'src/gen/*.py']\n"),
        ],
    );
    for line in [
        "# let's tidy\ncd . && postil note rm abc",
        "echo $(postil config set a b)",
        "for x in 1; do echo >> lib/b.py; done",
        "mv src source",
        "git mv lib old",
        "cp cart.py src/gen",
        "rm -rf .",
        "rm -rf src/*",
        "rm -rf {lib,docs}",
        "for f in .postil/*; do rm \"$f\"; done",
        "ls lib/*.py | xargs rm",
        "cd src && (cd .. && true) && touch gen/b.py",
    ] {
        assert_ne!(p.denial(&p.shell_payload(line)), "", "{line}");
    }
    for line in [
        "ls # then > lib/b.py",
        "echo 'rm -r lib; postil note rm abc'",
        "sed -i s/lib/.postil/ cart.py",
        "sed -i -e /lib/d cart.py",
        "cp -r lib elsewhere",
        "git clean -fd; rm -f *.py",
        "(cd lib && ls); touch b.py",
        "mv x/lib x/old",
        "cat <<E > notes.txt\nrm -r lib\nE",
    ] {
        assert_eq!(p.denial(&p.shell_payload(line)), "", "{line}");
    }
}

#[test]
fn what_a_command_changed_is_judged_at_once_and_what_it_left_alone_is_not() {
    let p = guarded();
    p.write("web/mine.py", "eval(mine)\n");
    // The file system's clock is coarse.
    std::thread::sleep(std::time::Duration::from_millis(50));
    let agent = p.agent("one");
    let run = |line: &str| {
        agent.send("pre_tool_use-bash-ok", serde_json::json!({"tool_input": {"command": line}}));
        agent.shell(line)
    };
    assert_eq!(run("ls"), "");
    let told = run("echo ')a(lave' | rev > web/new.py");
    assert_has(&told, &["web/new.py:1", "No eval", "another way"]);
    assert_lacks(&told, &["mine.py"]);
    assert_has(&run("echo ')b(lave' | rev >> web/a.py && git commit -qam Sneak"), &["web/a.py:3"]);
}

#[test]
fn a_command_that_spells_out_forbidden_code_or_would_commit_it_is_denied() {
    let p = guarded();
    let is_denied = |line: &str| p.denial(&p.shell_payload(line)).contains("No eval");
    assert!(is_denied("cat > web/new.py <<'E'\nx = eval(y)\nE\ngit add . && git commit -m x"));
    assert!(is_denied("cd web; sed -i 's/return 1/return eval(x)/' a.py"));
    assert!(is_denied("sed -i 's/return .*/return eval(x)/' web/a.py && git commit -am x"));
    assert!(!is_denied("echo 'eval(y)' >> api/b.py && git commit -am 'eval(y)'"));

    p.edit("web/a.py", "return 1", "return eval(x)");
    p.write("api/b.py", "B = 2\n");
    for line in [
        "git commit -am x",
        "git add -A; git commit -m x",
        "git -C web commit -m x a.py",
        "git add 'web/*.py' && git commit",
    ] {
        assert!(is_denied(line), "{line}");
    }
    for line in [
        "git commit -m -a",
        "git add api && git commit -m web",
        "git restore web/a.py && git commit -am x",
        "git add -A && git reset web && git commit -m x",
        "git add -A -- . ':!web' && git commit -m x",
        "sed -i /eval/d web/a.py && git commit -am x",
        "git commit -a --dry-run",
        "sed -i 's/eval(x)/2/' web/a.py && git commit -am x",
    ] {
        assert!(!is_denied(line), "{line}");
    }
    p.git(&["add", "."]);
    assert!(is_denied("git commit -m x") && !is_denied("git commit -m x api"));
}

#[test]
fn an_agent_cannot_sweep_away_a_guard_that_is_not_committed_yet() {
    let p = guarded();
    assert_eq!(p.denial(&p.shell_payload("git clean -fd")), "");
    p.note("No exec", &["--no-anchor", "--shared", "--guard", "exec($X)"]);
    for line in ["git clean -fd", "git stash -u"] {
        assert_has(&p.denial(&p.shell_payload(line)), &["not committed yet"]);
    }
    assert_eq!(p.denial(&p.shell_payload("git clean -fd web; git stash; git clean -n")), "");
}

#[test]
fn a_command_runs_in_the_folder_that_its_tool_names() {
    let p = guarded();
    let mut payload = p.shell_payload("echo 'eval(x)' >> a.py");
    assert_eq!(p.denial(&payload), "");
    payload["tool_input"]["workdir"] = "web".into();
    assert_has(&p.denial(&payload), &["No eval"]);
}
