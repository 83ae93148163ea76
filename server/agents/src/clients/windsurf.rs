//! Windsurf: Cascade, whose hooks can deny but cannot advise, and Devin, whose hooks are shaped like Claude Code's.

use serde_json::{Value, json};

use super::{Dialect, claude_code};
use crate::event::{Event, EventKind, Outcome, Output, Say, folder, text};
use crate::install::{Entry, HOOK_TIMEOUT_SECONDS, InstallEnv, Os, Part, Setup, skills};
use crate::tool;

pub(super) const DIALECT: Dialect = Dialect {
    parse,
    reply: |_, say| match say {
        Say::Deny(text) => Output { stderr: text, code: 2, ..Output::default() },
        _ => Output::default(),
    },
    notice_field: None,
    takes_advice: |_| false,
    sample_edit: Some(|file| {
        let info = json!({"file_path": file, "edits": [{"old_string": "", "new_string": "x"}]});
        json!({"agent_action_name": "pre_write_code", "trajectory_id": "trial", "tool_info": info})
    }),
};

/// Whether its `success` follows a command's exit code is not known.
pub(super) const DEVIN: Dialect = Dialect {
    parse: |payload, _| claude_code::parse(payload, |_| Outcome::default()),
    reply: |event, say| match say {
        Say::Deny(_) => (DIALECT.reply)(event, say),
        other => claude_code::reply(event, other),
    },
    notice_field: None,
    ..claude_code::DIALECT
};

fn parse(payload: &Value, _: Option<&str>) -> Option<Event> {
    let (name, info) = (text(payload, &["agent_action_name"])?, &payload["tool_info"]);
    let kind = match name.split_once('_')? {
        ("pre", "user_prompt") => EventKind::Prompt(text(info, &["user_prompt"])?),
        ("post", "cascade_response") => EventKind::Stop,
        ("pre", action) => EventKind::BeforeTool(tool::of(action, info)),
        (_, action) => EventKind::AfterTool(tool::of(action, info), Outcome::default()),
    };
    Some(Event {
        name,
        session: text(payload, &["trajectory_id"]).unwrap_or_default(),
        subagent: None,
        folder: folder(&[&info["cwd"]]),
        kind,
    })
}

pub(crate) const SETUP: Setup = Setup {
    name: "windsurf",
    programs: &["windsurf"],
    folder: |site| site.home.join(".codeium/windsurf"),
    entries,
    steps: &[(Part::Base, "Restart Windsurf.")],
};

fn entries(site: &InstallEnv) -> Vec<Entry> {
    let (of_user, renamed) = (
        (SETUP.folder)(site),
        if site.os == Os::Windows { site.app_settings() } else { site.xdg_config() }.join("devin"),
    );
    let folder = site.either(".windsurf", of_user.clone());
    // It denies by exit code 2, so only the other failures are turned into success.
    let command = format!("{} hook windsurf || [ $? -ne 2 ] || exit 2", site.program());
    let hook = json!({"command": command, "powershell": site.powershell_hook("windsurf", "")});
    let events = [
        "pre_user_prompt",
        "pre_write_code",
        "post_write_code",
        "post_read_code",
        "pre_run_command",
        "post_run_command",
        "post_cascade_response",
    ];
    let mut entries: Vec<Entry> =
        events.map(|event| Entry::hook(&folder.join("hooks.json"), "hooks", event, hook.clone())).into();
    // Which shell Devin uses on Windows is not known.
    if site.os != Os::Windows {
        const TOOLS: &str = "exec|edit|write|apply_patch";
        let events = [
            ("SessionStart", ""),
            ("UserPromptSubmit", ""),
            ("PreToolUse", TOOLS),
            ("PostToolUse", TOOLS),
            ("Stop", ""),
        ];
        let file = site.either(".devin/hooks.v1.json", renamed.join("config.json"));
        let groups = Entry::hook_groups(&file, &events, &command, HOOK_TIMEOUT_SECONDS).into_iter();
        entries.extend(groups.map(|entry| if site.project.is_some() { entry.at_top() } else { entry }));
    }
    // Its servers are the user's alone.
    if site.project.is_none() {
        let has_servers = |folder: &std::path::Path| folder.join("mcp_config.json").exists();
        let servers = if has_servers(&of_user) && !has_servers(&renamed) { &of_user } else { &renamed };
        entries.push(Entry::server(servers.join("mcp_config.json"), site.mcp_entry()));
    }
    entries.extend(skills::in_folder(&folder.join("skills")));
    entries.extend(skills::markdown_commands(
        &site.either(".windsurf/workflows", of_user.join("global_workflows")),
        "",
    ));
    entries
}
