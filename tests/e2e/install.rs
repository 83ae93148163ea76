use std::collections::BTreeMap;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use crate::support::{Project, Run, assert_has, assert_lacks};

const SETTINGS: &str = "{\r\n\t// mine\r\n\t\"hooks\": {\r\n\t\t\"SessionStart\": [\r\n\t\t\t{\"hooks\": [{\"type\": \"command\", \"command\": \"greet\"}]}\r\n\t\t]\r\n\t}\r\n}\r\n";

#[test]
fn fault_01_only_our_entries_change_and_uninstalling_restores_the_rest() {
    let p = Project::folder();
    let (link, real) = (p.home().join(".claude/settings.json"), p.path("dotfiles.json"));
    p.write(&real, SETTINGS);
    std::fs::set_permissions(&real, PermissionsExt::from_mode(0o600)).unwrap();
    std::fs::create_dir(link.parent().unwrap()).unwrap();
    symlink(&real, &link).unwrap();

    assert_has(
        &p.text(&["install", "claude-code", "--hooks", "--dry-run"]),
        &["Would change", "hook claude-code"],
    );
    assert_eq!(p.read(&real), SETTINGS);
    p.text(&["install", "claude-code", "--hooks"]);
    let installed = p.read(&real);
    assert_has(&installed, &["// mine", "greet", "PreToolUse", "mcp__postil__why"]);
    assert_lacks(&installed, &["mcp__postil__remember"]);
    assert_eq!(p.read(p.data().join("backups/settings.json.1")), SETTINGS);
    assert_has(&p.text(&["install", "claude-code", "--hooks"]), &["Already installed"]);
    assert_eq!(p.read(&real), installed);

    p.text(&["uninstall", "claude-code"]);
    assert_eq!(p.read(&real), SETTINGS);
    assert!(link.is_symlink());
    assert_eq!(real.metadata().unwrap().permissions().mode() & 0o777, 0o600);
}

#[test]
fn the_installed_hook_command_runs_without_our_environment() {
    let p = Project::with_cart();
    let p = p.with("POSTIL_HOME", p.at("my data").root.to_str().unwrap());
    p.note("Cents only", &["--at", "cart.py"]);
    p.text(&["install", "claude-code", "--hooks"]);
    let settings: Value = serde_json::from_str(&p.read(p.home().join(".claude/settings.json"))).unwrap();
    let command = settings["hooks"]["PreToolUse"][0]["hooks"][0]["command"].as_str().unwrap();
    let payload = p.edit_payload("cart.py", "count", "units").to_string();
    assert_has(
        &Run::of(p.command("sh").env_remove("POSTIL_HOME").args(["-c", command]), payload.as_bytes()).ok(),
        &["Cents only"],
    );
}

#[test]
fn project_entries_hold_no_personal_path() {
    let p = Project::with_cart();
    p.text(&["install", "claude-code", "--hooks", "--project"]);
    let servers: Value = serde_json::from_str(&p.read(".mcp.json")).unwrap();
    assert_eq!(
        servers["mcpServers"]["postil"],
        json!({"command": "postil", "args": ["mcp"], "alwaysLoad": true})
    );
    assert_has(&p.read(".claude/settings.json"), &["\"{ postil hook claude-code || true; }\""]);
    assert!(!p.home().join(".claude.json").exists());
}

#[test]
fn a_file_that_cannot_be_parsed_stops_the_whole_install() {
    let p = Project::folder();
    for broken in ["{\"hooks\": ", "{\"hooks\": []}"] {
        p.write(p.home().join(".claude/settings.json"), broken);
        assert_has(&p.error(&["install", "claude-code", "--hooks"]), &["settings.json was left alone"]);
        assert_eq!(p.read(p.home().join(".claude/settings.json")), broken);
        assert!(!p.home().join(".claude.json").exists());
    }
}

const AGENTS: [&str; 10] = [
    "claude-code",
    "claude-desktop",
    "cursor",
    "codex",
    "gemini",
    "copilot",
    "opencode",
    "windsurf",
    "cline",
    "antigravity",
];

/// Every folder and file, with its content.
fn tree(folder: &Path) -> BTreeMap<PathBuf, Option<String>> {
    let below = |entry: std::io::Result<std::fs::DirEntry>| {
        let path = entry.unwrap().path();
        tree(&path).into_iter().chain([(path.clone(), std::fs::read_to_string(&path).ok())])
    };
    std::fs::read_dir(folder)
        .into_iter()
        .flatten()
        .flat_map(below)
        .filter(|(path, _)| !path.iter().any(|part| part == ".git"))
        .collect()
}

#[test]
fn every_client_installs_once_and_leaves_no_trace() {
    let p = Project::with_cart();
    p.write(
        p.home().join(".codex/config.toml"),
        "# mine\r\nmodel = 'o'\r\n[mcp_servers]\r\nother = { command = 'x' }",
    );
    p.write(
        p.home().join(".cursor/hooks.json"),
        "\u{feff}{\"hooks\":{\"stop\":[{\"command\":\"greet\"}],\"preToolUse\":[]}}",
    );
    p.write(p.home().join(".config/helix/languages.toml"), "[[language]]\nname = 'rust' # mine\nlanguage-servers = ['mine']\n[[language]]\nname = 'go'\nauto-format = false\n");
    p.write(".gemini/settings.json", "{}");
    let before = (tree(&p.home()), tree(&p.root));
    let for_user = AGENTS.iter().chain(&["vscode", "neovim", "helix"]).map(|client| (*client, "--yes"));
    let requests: Vec<_> = for_user
        .chain(
            AGENTS.iter().filter(|client| **client != "claude-desktop").map(|client| (*client, "--project")),
        )
        .collect();
    for (client, flag) in &requests {
        assert_ne!(
            p.json(&["install", client, flag, "--hooks", "--skills"])["changes"],
            json!([]),
            "{client}"
        );
        assert_eq!(
            p.json(&["install", client, flag, "--hooks", "--skills"])["changes"],
            json!([]),
            "{client}"
        );
    }
    let personal = [p.data(), env!("CARGO_BIN_EXE_postil").into()].map(|path| path.display().to_string());
    tree(&p.root).values().flatten().for_each(|text| assert_lacks(text, &[&personal[0], &personal[1]]));
    assert_has(
        &p.read(p.home().join(".config/helix/languages.toml")),
        &["# mine", "['mine', \"postil\"]", "\"gopls\""],
    );
    assert_has(
        &p.read(p.home().join(".codex/config.toml")),
        &["# mine\r\n", "[mcp_servers.postil]\r\n", &personal[0]],
    );

    let checks = p
        .with("PATH", &format!("{}:/usr/bin:/bin", Path::new(&personal[1]).parent().unwrap().display()))
        .text(&["doctor"]);
    AGENTS.iter().for_each(|client| assert_has(&checks, &[&format!("ok       {client}: entry")]));

    for (client, flag) in &requests {
        p.text(&["uninstall", client, flag]);
    }
    assert_eq!((tree(&p.home()), tree(&p.root)), before);
}

#[test]
fn fault_26_a_commented_file_is_the_one_edited_and_keeps_later_changes() {
    let p = Project::with_cart();
    p.write("opencode.jsonc", "{\n  // mine\n  \"theme\": \"dark\",\n}\n");
    p.text(&["install", "opencode", "--project"]);
    assert_has(&p.read("opencode.jsonc"), &["// mine", "\"mcp\""]);
    assert!(!p.path("opencode.json").exists());
    p.edit("opencode.jsonc", "dark", "light");
    p.text(&["uninstall", "opencode", "--project"]);
    assert_eq!(p.read("opencode.jsonc"), "{\n  // mine\n  \"theme\": \"light\",\n}\n");

    for (client, file, broken) in [
        ("opencode", "opencode.jsonc", "{\"a\": 1 \"b\": 2}"),
        ("codex", ".codex/config.toml", "a = 1\n[b"),
        ("cline", ".clinerules/hooks/TaskStart", "greet"),
    ] {
        p.write(file, broken);
        assert_has(
            &p.error(&["install", client, "--project", "--hooks"]),
            &[&format!("{file} was left alone")],
        );
        assert_eq!(p.read(file), broken);
    }
}

#[test]
fn fault_27_entries_name_the_link_and_doctor_notices_when_it_breaks() {
    let p = Project::with_cart();
    let link = p.at("My Tools").path("postil");
    let release = |version: &str| {
        let binary = p.at("My Tools").path(version).join("postil");
        p.place_binary(&binary);
        let _ = std::fs::remove_file(&link);
        symlink(&binary, &link).unwrap();
    };
    release("1.0");
    for client in ["gemini", "cursor", "windsurf"] {
        Run::of(p.command(link.to_str().unwrap()).args(["install", client, "--hooks"]), b"").ok();
    }
    release("1.1");
    std::fs::remove_dir_all(p.at("My Tools").path("1.0")).unwrap();
    assert_has(&p.text(&["doctor"]), &["ok       gemini: entry, hooks in place; it starts"]);

    std::fs::remove_file(&link).unwrap();
    let broken = p.run(&["doctor"]);
    assert_eq!(broken.code, 1);
    assert_has(
        &broken.stdout,
        &["problem  gemini: entry: cannot start", "fix: postil install gemini --hooks"],
    );
    let hooks = [
        (".gemini/settings.json", "BeforeTool/0/hooks", ""),
        (".cursor/hooks.json", "preToolUse", "{}\n"),
        (".codeium/windsurf/hooks.json", "pre_write_code", ""),
    ];
    for (file, place, neutral) in hooks {
        let settings: Value = serde_json::from_str(&p.read(p.home().join(file))).unwrap();
        let command = settings.pointer(&format!("/hooks/{place}/0/command")).unwrap().as_str().unwrap();
        assert_eq!(Run::of(p.command("sh").args(["-c", command]), b"").ok(), neutral);
    }
}

#[test]
fn a_newer_version_refreshes_what_is_there_and_restores_nothing() {
    let p = Project::with_cart();
    p.text(&["install", "claude-code", "--hooks", "--skills"]);
    let (settings, ledger, skills) = (
        p.home().join(".claude/settings.json"),
        p.data().join("installs.json"),
        p.home().join(".claude/skills"),
    );
    let read = |file: &Path| serde_json::from_str::<Value>(&p.read(file)).unwrap();
    // An older version had another timeout and no Stop hook; the user has since removed one hook and changed two skills.
    let (mut old, mut record) = (read(&settings), read(&ledger));
    old["hooks"]["PreToolUse"][0]["hooks"][0]["timeout"] = 60.into();
    old["hooks"].as_object_mut().unwrap().retain(|event, _| event != "Stop" && event != "UserPromptSubmit");
    record["installs"][0]["version"] = "0.0.1".into();
    record["installs"][0]["entries"]
        .as_array_mut()
        .unwrap()
        .retain(|key| !key.as_str().unwrap().ends_with("#Stop"));
    p.write(&settings, old.to_string());
    p.write(&ledger, record.to_string());
    std::fs::remove_dir_all(skills.join("postil-brief")).unwrap();
    p.write(skills.join("postil-save/SKILL.md"), "My own way with Postil");
    assert_has(&p.text(&["doctor"]), &["claude-code: hooks: outdated"]);

    let start = p.payload("session_start-startup");
    p.with("POSTIL_HOOKS_REFRESH", "0").hook(&start);
    assert_eq!(read(&settings), old);
    p.hook(&start);
    let hooks = read(&settings)["hooks"].take();
    assert_eq!(hooks["PreToolUse"][0]["hooks"][0]["timeout"], 5);
    assert!(hooks["Stop"].is_array() && hooks["UserPromptSubmit"].is_null());
    assert!(!skills.join("postil-brief").exists());
    assert_eq!(p.read(skills.join("postil-save/SKILL.md")), "My own way with Postil");
    assert_lacks(&p.text(&["doctor"]), &["outdated"]);
}

#[test]
fn parts_come_out_on_their_own_and_variables_choose_the_folder() {
    let p = Project::with_cart();
    let folder = p.at("codex home").root;
    let p = p.with("CODEX_HOME", folder.to_str().unwrap());
    assert_has(
        &p.text(&["install", "codex", "--hooks", "--skills"]),
        &["Run /hooks", "Wrote 10 skill files"],
    );
    assert_has(&p.text(&["doctor"]), &["not trusted yet"]);
    p.text(&["uninstall", "codex", "--hooks"]);
    let skill = p.home().join(".agents/skills/postil-impact/SKILL.md");
    assert!(!folder.join("hooks.json").exists());
    assert_has(&p.read(&skill), &["name: postil-impact"]);
    p.text(&["uninstall", "codex", "--skills"]);
    assert!(!skill.exists() && folder.join("config.toml").exists());
}

#[test]
fn with_no_client_named_those_found_are_offered() {
    let p = Project::folder().with("PATH", "/nowhere");
    p.write(p.home().join(".cursor/argv.json"), "{}");
    p.write(p.home().join(".gemini/settings.json"), "{");
    assert_has(&p.text(&["install"]), &["Found cursor, gemini.", "--yes"]);
    assert!(!p.home().join(".cursor/mcp.json").exists());
    assert_has(&p.run(&["install", "--yes"]).stderr, &["settings.json was left alone"]);
    assert!(p.home().join(".cursor/mcp.json").exists());
    p.text(&["uninstall", "--yes"]);
    assert!(!p.home().join(".cursor/mcp.json").exists());
}

#[test]
fn the_plugin_has_the_entries_that_a_project_install_writes() {
    let p = Project::with_cart();
    p.text(&["install", "claude-code", "--hooks", "--project"]);
    let read = |file: PathBuf| serde_json::from_str::<Value>(&p.read(file)).unwrap();
    let plugin = |name: &str| read(crate::support::fixture("../extensions/claude-code").join(name));
    assert_eq!(plugin("hooks/hooks.json")["hooks"], read(p.path(".claude/settings.json"))["hooks"]);
    assert_eq!(plugin(".mcp.json"), read(p.path(".mcp.json")));
    assert_eq!(plugin(".claude-plugin/plugin.json")["version"], env!("CARGO_PKG_VERSION"));
}

#[cfg(target_os = "linux")]
#[test]
fn the_service_is_written_and_a_step_left_when_it_cannot_be_started() {
    let p = Project::folder().with("PATH", "/nowhere");
    assert_has(
        &p.text(&["install", "service"]),
        &["not running yet", "systemctl --user enable --now postil.service"],
    );
    let unit = p.home().join(".config/systemd/user/postil.service");
    assert_has(
        &p.read(&unit),
        &["postil\" watch", &format!("Environment=\"POSTIL_HOME={}\"", p.data().display())],
    );
    p.text(&["uninstall", "service"]);
    assert!(!unit.exists());
}
