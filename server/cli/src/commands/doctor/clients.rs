//! Each client's entries, judged by starting what they name.

use postil_agents::{InstallEnv, Installer, Part, Presence, Setup, Trial};
use postil_engine::{Caller, Release, text};

use super::{Check, probe, quoted};
use crate::app::App;

pub(super) fn check(app: &App, site: &InstallEnv) -> Vec<Check> {
    let repo = app.engine.open(&app.folder, Caller::Person).ok();
    let of_user = repo.as_ref().and_then(|repo| site.clone().with_git(repo).ok()).unwrap_or(site.clone());
    let sites: Vec<InstallEnv> = [of_user]
        .into_iter()
        .chain(repo.map(|repo| InstallEnv { project: Some(repo.root().to_owned()), ..site.clone() }))
        .collect();
    let (installer, mut checks, mut unconnected) = (Installer::new(&app.engine), Vec::new(), Vec::new());
    for setup in Setup::all() {
        let earlier = checks.len();
        for site in &sites {
            let name = format!("{}{}", setup.name, if site.project.is_some() { " --project" } else { "" });
            match installer.presence(setup, site) {
                Ok(Presence { lost, .. }) if !lost.is_empty() => {
                    let files: Vec<_> = lost.iter().map(|file| file.display()).collect();
                    let message = format!(
                        "its line is gone from {}; a hook manager may have replaced it",
                        text::some(&files, 2)
                    );
                    checks.push(Check::warning(&name, message, "postil install git"));
                }
                Ok(presence) if presence.parts.is_empty() => {}
                Ok(presence) => {
                    checks.extend(judge(app, site, setup, &name, &presence));
                    if presence.parts.contains(&Part::Hooks) && setup.awaits_trust(site) {
                        checks.push(Check::warning(
                            &name,
                            "hooks: not trusted yet, so they are skipped",
                            "run /hooks in Codex, and trust them",
                        ));
                    }
                }
                Err(postil_agents::InstallError::Unusable { file, cause }) => {
                    checks.push(Check::problem(
                        &name,
                        format!("{}: {cause}", file.display()),
                        format!("$EDITOR {}", quoted(&file)),
                    ));
                }
                Err(error) => checks.push(Check::problem(&name, error, format!("postil install {name}"))),
            }
        }
        // VS Code's extension, which leaves no entry, may be what connects it.
        if checks.len() == earlier && setup.name != "vscode" && setup.is_found(site) {
            unconnected.push(setup.name);
        }
    }
    if !unconnected.is_empty() {
        checks.push(Check::warning(
            "clients",
            format!("found, with no entry of ours: {}", unconnected.join(", ")),
            "postil install",
        ));
    }
    checks
}

fn judge(app: &App, site: &InstallEnv, setup: &Setup, name: &str, presence: &Presence) -> Vec<Check> {
    let words = |part: &Part| match part {
        Part::Base => ("entry", ""),
        Part::Hooks => ("hooks", " --hooks"),
        Part::Skills => ("skills", " --skills"),
    };
    let (mut checks, mut is_started, mut has_denied) = (Vec::new(), false, false);
    let are_hooks_on = app.engine.user_settings().is_ok_and(|settings| settings.hooks.enabled);
    for part in &presence.parts {
        let ((what, flag), is_project) = (words(part), site.project.is_some());
        let fix = format!("postil install {name}{flag}");
        let verdict = |(_, launch, is_standard): &(Part, _, bool)| {
            // A cloned repository does not get to choose what runs here.
            if is_project && !is_standard {
                return Some(Check::warning(
                    name,
                    format!("{what}: not what Postil writes, so it was not started"),
                    &fix,
                ));
            }
            is_started = true;
            match probe::start(launch, site) {
                Err(cause) if is_project => {
                    Some(Check::problem(name, format!("{what}: {cause}"), "put postil on PATH"))
                }
                Err(cause) => Some(Check::problem(name, format!("{what}: {cause}"), &fix)),
                Ok(found) if found.data_folder != probe::Identity::of(&app.engine).data_folder => {
                    let message = format!(
                        "{what}: it sees the data folder {}, not this one",
                        found.data_folder.display()
                    );
                    Some(if is_project {
                        Check::warning(name, message, fix.replace(" --project", ""))
                    } else {
                        Check::problem(name, message, &fix)
                    })
                }
                Ok(found) if found.version != Release::OURS => {
                    Some(Check::warning(name, format!("{what}: it starts Postil {}", found.version), &fix))
                }
                Ok(found) if *part == Part::Hooks && are_hooks_on => {
                    let outcome =
                        probe::try_hook(launch, site, &Trial::of(setup.name, &found.data_folder, site)?);
                    has_denied = true;
                    outcome.err().map(|cause| Check::problem(name, format!("{what}: {cause}"), &fix))
                }
                Ok(_) => None,
            }
        };
        let outdated = || {
            presence.outdated.contains(part).then(|| Check::warning(name, format!("{what}: outdated"), &fix))
        };
        checks.extend(
            presence.launches.iter().filter(|(of, ..)| of == part).find_map(verdict).or_else(outdated),
        );
    }
    if checks.is_empty() {
        let parts: Vec<&str> = presence.parts.iter().map(|part| words(part).0).collect();
        checks.push(Check::ok(
            name,
            format!(
                "{} in place{}",
                parts.join(", "),
                match (is_started, has_denied) {
                    (_, true) => "; it starts and answers, and denies an edit of a locked file",
                    (true, _) => "; it starts and answers",
                    _ => "",
                }
            ),
        ));
    }
    checks
}
