use std::os::unix::fs::{PermissionsExt, symlink};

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
    assert_has(&p.read(".claude/settings.json"), &["\"postil hook claude-code || true\""]);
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
