//! `install` and `uninstall`.

use postil_agents::{Client, InstallError, Parts, Site};
use postil_engine::{Caller, Error, Result};
use serde_json::json;

use crate::app::App;
use crate::args::InstallArgs;
use crate::terminal::plain;
use crate::{environment, render};

fn explained(error: InstallError) -> Error {
    match error {
        InstallError::Engine(error) => error,
        unusable @ InstallError::Unusable { .. } => {
            Error::with_hint(unusable.to_string(), "mend that file and run this again; nothing was changed")
        }
    }
}

pub(crate) fn run(app: &App, args: &InstallArgs, is_install: bool) -> Result<()> {
    let site = Site {
        home: std::env::home_dir().ok_or_else(|| Error::request("there is no home folder"))?,
        project: args
            .project
            .then(|| app.engine.open(&app.folder, Caller::Person).map(|repo| repo.root().to_owned()))
            .transpose()?,
        binary: environment::stable_binary()?,
        data_folder: environment::chosen_data_folder(),
        environment: environment::variables(),
    };
    let changes = match (Client::named(&args.client), is_install) {
        (Some(client), true) => client.install(&site, Parts { mcp: true, hooks: args.hooks }),
        (Some(client), false) => client.uninstall(&site, Parts { mcp: !args.hooks, hooks: true }),
        (None, _) => postil_agents::git_hooks(
            &site,
            &app.engine.open(&app.folder, Caller::Person)?.hooks_folder()?,
            is_install,
        ),
    };
    let (mut report, mut files) = (String::new(), Vec::new());
    for change in changes.map_err(explained)? {
        let file = plain(change.file.display());
        let mut backup = None;
        if args.dry_run {
            report += &format!("Would change {file}:\n{}", render::diff(&change.diff().join("\n"), "  "));
        } else {
            app.engine.data().create()?;
            backup = change
                .apply(&app.engine.data().path().join("backups"))
                .map_err(explained)?
                .map(|path| plain(path.display()));
            report += &backup.as_ref().map_or_else(
                || format!("Created {file}\n"),
                |backup| format!("Changed {file} (backup: {backup})\n"),
            );
        }
        files.push(json!({"file": file, "backup": backup, "diff": change.diff().join("\n")}));
    }
    report += match (files.is_empty(), is_install) {
        (true, true) => "Already installed.\n",
        (true, false) => "Nothing of Postil's was there.\n",
        _ if args.dry_run || args.client == "git" => "",
        (false, true) if args.project => {
            "The entries run `postil` from PATH. Start a new session, and approve the project's server when asked.\n"
        }
        (false, _) => "Start a new session for it to take effect.\n",
    };
    app.emit(&json!({"changes": files, "dry_run": args.dry_run}), |_| report)
}
