//! OpenCode, whose hooks are JavaScript: our plugin passes each handler's arguments on.

use serde_json::{Value, json};

use super::Dialect;
use crate::event::{Event, EventKind, Outcome, Output, Say, Start, folder, text};
use crate::install::{Entry, InstallEnv, Launch, Part, Setup, skills};
use crate::tool;

pub(super) const DIALECT: Dialect = Dialect {
    parse,
    reply,
    takes_advice: |kind| matches!(kind, EventKind::AfterTool(..) | EventKind::BeforeModel),
    notice_field: Some("notice"),
    sample_edit: Some(
        |file| json!({"input": {"tool": "write", "sessionID": "trial"}, "output": {"args": {"filePath": file, "content": "x"}}}),
    ),
};

fn parse(payload: &Value, name: Option<&str>) -> Option<Event> {
    let (input, output) = (&payload["input"], &payload["output"]);
    let kind = match (input["tool"].as_str(), input["type"].as_str(), output["parts"].as_array()) {
        _ if name == Some("system") => EventKind::BeforeModel,
        (Some(tool), ..) if input["args"].is_null() => EventKind::BeforeTool(tool::of(tool, &output["args"])),
        (Some(tool), ..) => {
            let outcome = Outcome {
                passed: output["metadata"]["exit"].as_i64().map(|code| code == 0),
                output: text(output, &["output"]).unwrap_or_default(),
                original: None,
            };
            EventKind::AfterTool(tool::of(tool, &input["args"]), outcome)
        }
        (_, Some("session.created"), _) => EventKind::SessionStart(Start::Plain),
        (_, Some("session.compacted"), _) => EventKind::SessionStart(Start::Compacted),
        (_, Some("session.idle"), _) => EventKind::Stop,
        (.., Some(parts)) => {
            let typed = parts
                .iter()
                .filter(|part| part["synthetic"] != true)
                .filter_map(|part| part["text"].as_str())
                .collect::<Vec<_>>()
                .join("\n");
            // `opencode run` puts its argument in quotes.
            EventKind::Prompt(serde_json::from_str(&typed).unwrap_or(typed))
        }
        _ => return None,
    };
    let (own, parent) = (
        text(input, &["sessionID"]).or(text(&input["properties"], &["sessionID"]))?,
        text(payload, &["parent"]),
    );
    let folder = folder(&[&payload["cwd"], &input["properties"]["info"]["directory"]]);
    Some(Event {
        name: String::new(),
        subagent: parent.as_ref().map(|_| own.clone()),
        session: parent.unwrap_or(own),
        folder,
        kind,
    })
}

fn reply(_: &Event, say: Say) -> Output {
    match say {
        Say::Nothing => Output::default(),
        Say::Advice(text) => json!({"context": text}).into(),
        Say::Deny(text) => json!({"deny": text}).into(),
    }
}

const PLUGIN: &str = include_str!("../../../../extensions/opencode/postil.js");
/// Starts the plugin's line that names the program.
const LAUNCH: &str = "const LAUNCH = ";

pub(crate) const SETUP: Setup = Setup {
    name: "opencode",
    programs: &["opencode"],
    folder: |site| {
        site.variable("OPENCODE_CONFIG_DIR").map_or_else(|| site.xdg_config().join("opencode"), Into::into)
    },
    entries,
    steps: &[(Part::Base, "Restart OpenCode.")],
};

fn entries(site: &InstallEnv) -> Vec<Entry> {
    let folder = site.either(".opencode", (SETUP.folder)(site));
    let [plain, commented] =
        ["opencode.json", "opencode.jsonc"].map(|name| site.project.as_ref().unwrap_or(&folder).join(name));
    let chosen = site.variable("OPENCODE_CONFIG").filter(|_| site.project.is_none()).map(Into::into);
    let settings = chosen.unwrap_or(if commented.exists() { commented } else { plain });

    let (program, data_folder) = site.launch();
    let variables = data_folder.map(|folder| json!({"POSTIL_HOME": folder}));
    let mut server = json!({"type": "local", "command": [program, "mcp"]});
    if let Some(variables) = &variables {
        server["environment"] = variables.clone();
    }
    let launch = format!("{LAUNCH}{};", json!({"program": program, "env": variables.unwrap_or(json!({}))}));
    let plugin = PLUGIN
        .lines()
        .flat_map(|line| [if line.starts_with(LAUNCH) { &launch } else { line }, "\n"])
        .collect();

    let mut entries = vec![
        Entry::server_under("mcp", settings, server),
        Entry::file(Part::Hooks, folder.join("plugins/postil.js"), plugin),
    ];
    entries.extend(skills::in_folder(&folder.join("skills")));
    entries.extend(skills::markdown_commands(&folder.join("commands"), "\n$ARGUMENTS\n"));
    entries
}

pub(crate) fn launch_of_plugin(text: &str) -> Option<Launch> {
    let launch: Value =
        serde_json::from_str(text.lines().find_map(|line| line.strip_prefix(LAUNCH))?.trim_end_matches(';'))
            .ok()?;
    Some(Launch::Program {
        words: [launch["program"].as_str()?, "hook", "opencode"].map(str::to_owned).into(),
        environment: launch["env"]["POSTIL_HOME"]
            .as_str()
            .map(|folder| ("POSTIL_HOME".into(), folder.into()))
            .into_iter()
            .collect(),
    })
}
