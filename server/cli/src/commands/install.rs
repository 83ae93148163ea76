//! `install` and `uninstall`.

mod companions;

use postil_agents::{Action, FileChange, InstallEnv, InstallError, Installer, Part, Setup};
use postil_engine::{Caller, Engine, Error, Result, text};
use serde_json::{Value, json};

use crate::app::App;
use crate::args::InstallArgs;
use crate::package::{Package, copy_program};
use crate::terminal::{self, Style, plain};
use crate::{environment, render};

pub(super) fn explained(error: InstallError) -> Error {
    match error {
        InstallError::Engine(error) => error,
        unusable @ InstallError::Unusable { .. } => {
            Error::with_hint(unusable.to_string(), "mend that file and run this again")
        }
    }
}

struct Request<'a> {
    app: &'a App,
    args: &'a InstallArgs,
    site: InstallEnv,
    action: Action,
}

#[derive(Default)]
struct Report {
    text: String,
    changes: Vec<Value>,
    steps: Vec<String>,
}

pub(crate) fn run(app: &App, args: &InstallArgs, action: Action) -> Result<()> {
    let mut site = environment::site(&app.engine)?;
    let named = args.client.as_deref().and_then(Setup::named);
    let is_git = named.is_some_and(|setup| setup.name == "git");
    if args.project || is_git {
        let repo = app.engine.open(&app.folder, Caller::Person)?;
        site.project = args.project.then(|| repo.root().to_owned());
        if is_git {
            site = site.with_git(&repo)?;
        }
    }
    let request = Request { app, args, site, action };
    let (mut report, mut failures, mut found) = (Report::default(), Vec::new(), Vec::new());
    if let Some(setup) = named {
        request.carry_out(setup, &request.parts(setup), &mut report)?;
    } else {
        found = request.found();
        // One client's broken file does not stop the others.
        for (setup, parts) in request.offer(&found, &mut report)? {
            report.text += &format!("{}\n", Style::Bold.paint(setup.name));
            if let Err(error) = request.carry_out(setup, &parts, &mut report) {
                report.text += "Not changed: see the error below.\n";
                failures.push(error);
            }
        }
    }
    if action == Action::Install && !args.dry_run && !report.changes.is_empty() {
        request.offer_import(&mut report)?;
    }
    let found: Vec<&str> = found.iter().map(|setup| setup.name).collect();
    app.emit(
        &json!({"changes": report.changes, "steps": report.steps, "found": found, "dry_run": args.dry_run}),
        |_| report.text,
    )?;
    let last = failures.pop();
    failures.iter().for_each(terminal::report_error);
    last.map_or(Ok(()), Err)
}

impl Request<'_> {
    fn parts(&self, setup: &Setup) -> Vec<Part> {
        let flags = [(self.args.hooks, Part::Hooks), (self.args.skills, Part::Skills)];
        let named: Vec<Part> =
            flags.into_iter().filter_map(|(is_set, part)| is_set.then_some(part)).collect();
        match self.action {
            _ if setup.name == "git" => vec![Part::Base],
            Action::Uninstall if named.is_empty() => Part::ALL.into(),
            Action::Uninstall => named,
            _ => [vec![Part::Base], named].concat(),
        }
    }

    fn found(&self) -> Vec<&'static Setup> {
        let installer = Installer::new(&self.app.engine);
        let is_meant = |setup: &&Setup| match self.action {
            Action::Uninstall => {
                installer.presence(setup, &self.site).map_or(true, |presence| !presence.parts.is_empty())
            }
            _ => {
                setup.is_found(&self.site)
                    && self.parts(setup).iter().any(|part| setup.offers(&self.site, *part))
            }
        };
        Setup::all().filter(is_meant).collect()
    }

    fn offer(
        &self,
        found: &[&'static Setup],
        report: &mut Report,
    ) -> Result<Vec<(&'static Setup, Vec<Part>)>> {
        let verb = if self.action == Action::Install { "install" } else { "uninstall" };
        let names = |setups: &[&Setup]| setups.iter().map(|setup| setup.name).collect::<Vec<_>>().join(", ");
        let asks = !self.args.yes && !self.args.dry_run;
        if found.is_empty() {
            report.text += &format!(
                "Found nothing to {verb}. You can name one of: {}.\n",
                names(&Setup::all().collect::<Vec<_>>())
            );
        } else if asks && (self.app.json || !terminal::is_interactive()) {
            report.text += &format!(
                "Found {}. Run `postil {verb} CLIENT` for one, or add --yes for all.\n",
                names(found)
            );
            return Ok(Vec::new());
        }
        let mut chosen = Vec::new();
        for setup in found {
            if asks
                && !terminal::confirm(&format!(
                    "{} {}?",
                    if self.action == Action::Install { "Connect" } else { "Disconnect" },
                    setup.name
                ))?
            {
                continue;
            }
            let parts = self.parts(setup);
            let may_add = asks && parts == [Part::Base] && setup.offers(&self.site, Part::Hooks);
            let wants_all = may_add
                && terminal::confirm(
                    "  With hooks (notes before edits, guards, prompts kept with commits) and skills?",
                )?;
            chosen.push((*setup, if wants_all { Part::ALL.into() } else { parts }));
        }
        Ok(chosen)
    }

    /// Prompts are private, so only a person's answer imports them, and `--yes` does not.
    fn offer_import(&self, report: &mut Report) -> Result<()> {
        let app = self.app;
        let Some(root) = app.folder.ancestors().find(|folder| folder.join(".git").exists()) else {
            return Ok(());
        };
        let count = postil_agents::past_transcripts(&self.site, &postil_engine::real_path(root)).len();
        let found = format!("Your agents have {} in this repository.", text::count(count, "past session"));
        if count > 0 && (app.json || self.args.yes || !terminal::is_interactive()) {
            let step = format!("{found} `postil session import` gives their commits their prompts.");
            report.text += &format!("{step}\n");
            report.steps.push(step);
        } else if count > 0 && terminal::confirm(&format!("{found} Give their commits their prompts?"))? {
            report.text += &crate::render::imported(&super::sessions::import(app, false)?);
        }
        Ok(())
    }

    fn carry_out(&self, setup: &Setup, parts: &[Part], report: &mut Report) -> Result<()> {
        let (is_install, is_dry_run) = (self.action == Action::Install, self.args.dry_run);
        let (offered, lacking): (Vec<Part>, Vec<Part>) =
            parts.iter().partition(|part| setup.offers(&self.site, **part));
        if is_install && offered.is_empty() {
            return Err(match self.site.project {
                Some(_) => Error::with_hint(
                    format!("{} takes this only in the user's own settings", setup.name),
                    "leave out --project",
                ),
                None => Error::request(format!("`{}` cannot be installed on this system", setup.name)),
            });
        }
        let mut installer = Installer::new(&self.app.engine);
        let mut plan = installer.plan(setup, &self.site, self.action, parts).map_err(explained)?;
        let (mut said, package) = (Vec::new(), Package::running()?);
        if is_install && self.site.project.is_none() && package.is_passing() {
            (!is_dry_run).then(|| copy_program(&package.program, &self.site.binary)).transpose()?;
            said.push(format!(
                "This copy of Postil is in a package manager's cache, so the entries run a copy at {}.",
                self.site.binary.display()
            ));
        }
        if setup.name == "vscode" && self.site.project.is_none() {
            let vsix = self.args.vsix.as_ref().map(|file| self.app.folder.join(file));
            let has_extension =
                companions::vscode_extension(&self.site, vsix, is_install, is_dry_run, &mut said)?;
            // The extension registers the server itself, and the editor would list every tool twice.
            if is_install && has_extension {
                plan = installer.plan(setup, &self.site, Action::Uninstall, parts).map_err(explained)?;
            }
        }
        if !is_dry_run {
            let service =
                plan.changes.first().filter(|_| setup.name == "service").map(|change| change.file.clone());
            said.extend(
                service
                    .iter()
                    .filter(|_| !is_install)
                    .filter_map(|file| companions::stop_service(&self.site, file)),
            );
            installer.apply(&mut plan).map_err(explained)?;
            said.extend(
                service.iter().filter(|_| is_install).map(|file| companions::start_service(&self.site, file)),
            );
        }
        report.text += &self.describe(&plan.changes);
        report.changes.extend(plan.changes.iter().map(|change| {
            json!({"client": setup.name, "file": change.file.to_string_lossy(), "backup": change.backup.as_ref().map(|path| path.to_string_lossy()), "diff": change.diff().join("\n")})
        }));
        if plan.changes.is_empty() && said.is_empty() {
            report.text +=
                if is_install { "Already installed.\n" } else { "Nothing of Postil's was there.\n" };
        } else if is_install && !is_dry_run {
            said.extend(
                self.site
                    .project
                    .iter()
                    .map(|_| "These entries run `postil` from PATH, so they can be committed. The client may ask you to trust this folder.".to_owned()),
            );
            said.extend(setup.steps(&self.site, &offered).map(str::to_owned));
            let has_hooks = installer
                .presence(setup, &self.site)
                .is_ok_and(|presence| presence.parts.contains(&Part::Hooks));
            if !has_hooks && offered == [Part::Base] && setup.offers(&self.site, Part::Hooks) {
                said.push(
                    "Add --hooks for guards and advice as it works, and --skills for slash commands.".into(),
                );
            }
        }
        said.extend(lacking.iter().filter(|_| is_install && self.args.client.is_some()).map(
            |part| match part {
                Part::Base => format!(
                    "{0} takes MCP servers only in the user's settings: run `postil install {0}` too.",
                    setup.name
                ),
                Part::Hooks => format!("There are no hooks for {}.", setup.name),
                Part::Skills => format!("There are no skills for {}.", setup.name),
            },
        ));
        report.text.extend(said.iter().map(|line| plain(line) + "\n"));
        report.steps.extend(said);
        Ok(())
    }

    fn describe(&self, changes: &[FileChange]) -> String {
        let is_skill = |change: &&FileChange| {
            change.file.iter().rev().take(2).any(|name| name.to_string_lossy().starts_with("postil-"))
        };
        let (skills, others): (Vec<&FileChange>, Vec<&FileChange>) =
            changes.iter().partition(|change| is_skill(change) && change.backup.is_none());
        let line = |change: &&FileChange| match (plain(change.file.display()), &change.backup) {
            (file, _) if self.args.dry_run => {
                format!("Would change {file}:\n{}", render::diff(&change.diff().join("\n"), "  "))
            }
            (file, _) if change.after.is_none() => format!("Removed {file}\n"),
            (file, _) if change.before.is_none() => format!("Created {file}\n"),
            (file, Some(backup)) => format!("Changed {file} (backup: {})\n", plain(backup.display())),
            (file, None) => format!("Changed {file}\n"),
        };
        let folder = skills.first().and_then(|first| {
            first
                .file
                .ancestors()
                .skip(1)
                .find(|folder| skills.iter().all(|skill| skill.file.starts_with(folder)))
        });
        let verb = match (self.args.dry_run, self.action) {
            (true, _) => "Would change",
            (_, Action::Uninstall) => "Removed",
            _ => "Wrote",
        };
        let summary = folder.map(|folder| {
            format!("{verb} {} in {}\n", text::count(skills.len(), "skill file"), plain(folder.display()))
        });
        others.iter().map(line).chain(summary).collect()
    }
}

/// Nobody is watching when a session starts, so a failure goes to the log.
pub(crate) fn refresh(engine: &Engine) {
    if engine.user_settings().is_ok_and(|settings| settings.hooks.refresh)
        && let Ok(running) = std::env::current_exe()
        && let Err(error) = Installer::new(engine).refresh(&running)
    {
        engine.data().log_fault("refresh", &error.to_string());
    }
}
