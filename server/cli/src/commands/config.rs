//! `config`.

use postil_engine::{Result, Setting};
use serde_json::json;

use crate::app::App;
use crate::args::ConfigCommand;
use crate::terminal::{self, Style, plain};

pub(crate) fn run(app: &App, command: &ConfigCommand) -> Result<()> {
    let list = |only: Option<&str>| {
        let mut warnings = Vec::new();
        let settings = app.engine.list_settings(&app.folder, only, &mut warnings);
        terminal::warn(warnings);
        settings
    };
    let row = |setting: &Setting| {
        format!(
            "{} = {}  {}\n",
            setting.key,
            plain(&setting.value),
            Style::Dim.paint(format!("# {}", setting.origin))
        )
    };
    let (key, value, is_project) = match command {
        ConfigCommand::List => {
            let settings = list(None)?;
            return app.emit(&json!({"settings": settings}), |_| settings.iter().map(row).collect());
        }
        ConfigCommand::Get { key } => {
            return app.emit(&list(Some(key))?[0], |setting| {
                setting.value.as_str().map_or_else(|| plain(&setting.value), plain) + "\n"
            });
        }
        ConfigCommand::Set { key, value, project } => (key, Some(value.as_str()), *project),
        ConfigCommand::Unset { key, project } => (key, None, *project),
    };
    let file = app.engine.change_setting(is_project.then_some(&app.folder), key, value)?;
    let now = &list(Some(key))?[0];
    if value.is_some() && now.origin != file.display().to_string() {
        terminal::warn(vec![format!(
            "it was saved in {}, but here {} overrides it",
            file.display(),
            now.origin
        )]);
    }
    let llm = app.engine.user_settings()?.llm;
    if now.key == "llm.provider" && llm.provider != postil_engine::Provider::Agent && llm.after_session {
        terminal::remark(
            "With hooks installed, each session's redacted transcript will go to this provider. Set llm.after_session to false to send only what you ingest.\n",
        );
    }
    app.emit(now, row)
}
