//! Each client's entries, judged by starting what they name.

use postil_agents::{InstallEnv, Installer, Part, Presence, Setup};
use postil_engine::{Caller, Release};

use super::{Check, probe, quoted};
use crate::app::App;

pub(super) fn check(app: &App, site: &InstallEnv) -> Vec<Check> {
    let repo = app.engine.open(&app.folder, Caller::Person).ok();
    let of_user =
        InstallEnv { git_hooks: repo.as_ref().and_then(|repo| repo.hooks_folder().ok()), ..site.clone() };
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
                Ok(presence) if presence.parts.is_empty() => {}
                Ok(presence) => {
                    checks.extend(judge(app, site, &name, &presence));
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

fn judge(app: &App, site: &InstallEnv, name: &str, presence: &Presence) -> Vec<Check> {
    let words = |part: &Part| match part {
        Part::Base => ("entry", ""),
        Part::Hooks => ("hooks", " --hooks"),
        Part::Skills => ("skills", " --skills"),
    };
    let (mut checks, mut is_started) = (Vec::new(), false);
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
                if is_started { "; it starts and answers" } else { "" }
            ),
        ));
    }
    checks
}
