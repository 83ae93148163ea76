//! `doctor`: what is set up, what is wrong, and the command that mends it.

mod clients;
pub(crate) mod probe;

use std::path::Path;

use postil_engine::{Caller, IndexHealth, Known, Provider, Release, Result, text};
use serde::Serialize;
use serde_json::json;

use crate::app::App;
use crate::environment;
use crate::package::{Origin, Package};
use crate::terminal::{Style, plain};

const MAX_FAULTS_SHOWN: usize = 3;

#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
enum Level {
    Ok,
    /// Worth knowing; it does not fail the check.
    Warning,
    Problem,
}

#[derive(Serialize)]
struct Check {
    name: String,
    status: Level,
    message: String,
    fix: Option<String>,
}

impl Check {
    fn ok(name: &str, message: impl ToString) -> Self {
        Self { name: name.into(), status: Level::Ok, message: message.to_string(), fix: None }
    }

    fn warning(name: &str, message: impl ToString, fix: impl ToString) -> Self {
        Self { status: Level::Warning, fix: Some(fix.to_string()), ..Self::ok(name, message) }
    }

    fn problem(name: &str, message: impl ToString, fix: impl ToString) -> Self {
        Self { status: Level::Problem, ..Self::warning(name, message, fix) }
    }

    fn render(&self) -> String {
        let mark = match self.status {
            Level::Ok => Style::Green.paint("ok     "),
            Level::Warning => Style::Yellow.paint("warning"),
            Level::Problem => Style::Red.paint("problem"),
        };
        let fix = self
            .fix
            .as_ref()
            .map(|fix| format!("         fix: {}\n", Style::Cyan.paint(fix)))
            .unwrap_or_default();
        format!(
            "{mark}  {}: {}\n{fix}",
            Style::Bold.paint(&self.name),
            plain(&self.message).replace('\n', "\n           ")
        )
    }
}

fn quoted(path: impl AsRef<Path>) -> String {
    shlex::try_quote(&path.as_ref().to_string_lossy()).unwrap_or_default().into_owned()
}

pub(crate) fn run(app: &App) -> Result<bool> {
    let site = environment::site(&app.engine)?;
    let mut checks = vec![binary(&site), git()];
    checks.extend(settings(app));
    match app.engine.check_data_folder().and_then(|()| app.engine.repositories(Caller::Person)) {
        Ok(known) => {
            checks.push(Check::ok("data folder", app.engine.data().path().display()));
            checks.extend(known.iter().flat_map(|known| repository(app, known)));
        }
        Err(error) => checks.push(unusable_data(app, &error)),
    }
    checks.extend(clients::check(app, &site));
    checks.extend(model(app, &site));
    checks.extend(faults(app));
    let is_fine = checks.iter().all(|check| check.status != Level::Problem);
    app.emit(&json!({"ok": is_fine, "checks": checks}), |_| checks.iter().map(Check::render).collect())?;
    Ok(is_fine)
}

fn binary(site: &postil_agents::InstallEnv) -> Check {
    let here = format!("postil {} at {}", Release::OURS, site.binary.display());
    let folder = site.binary.parent().unwrap_or(&site.binary);
    let fix = if cfg!(windows) {
        format!("add {} to PATH", folder.display())
    } else {
        format!("export PATH={}:\"$PATH\"", quoted(folder))
    };
    // What npm puts on PATH may be a script.
    let is_from_npm = Package::running().is_ok_and(|package| package.origin == Origin::Npm);
    match site.find_program("postil") {
        Some(found) if is_from_npm || found.canonicalize().ok() == site.binary.canonicalize().ok() => {
            Check::ok("binary", here)
        }
        Some(other) => {
            Check::warning("binary", format!("{here}, but PATH leads to {}", other.display()), fix)
        }
        None => Check::warning("binary", format!("{here}, which is not on PATH"), fix),
    }
}

fn git() -> Check {
    postil_engine::git_version().map_or_else(
        |error| Check::problem("git", error, "install git, and put it on PATH"),
        |version| Check::ok("git", version),
    )
}

fn settings(app: &App) -> Vec<Check> {
    let mut warnings = Vec::new();
    let edit = |file: &Path| format!("$EDITOR {}", quoted(file));
    let mut checks = match app.engine.list_settings(&app.folder, None, &mut warnings) {
        Ok(_) => Vec::new(),
        Err(postil_engine::Error::Settings(problem)) => {
            vec![Check::problem("settings", &problem, edit(&problem.file))]
        }
        Err(error) => vec![Check::problem("settings", error, "correct or unset what it names")],
    };
    checks.extend(warnings.iter().map(|warning| {
        Check::warning("settings", warning, "remove that line; `postil config list` names the settings")
    }));
    if app.engine.user_settings().is_ok_and(|settings| !settings.hooks.enabled) {
        checks.push(Check::warning(
            "hooks",
            "switched off, guards included",
            "postil config unset hooks.enabled",
        ));
    }
    checks
}

fn unusable_data(app: &App, error: &postil_engine::Error) -> Check {
    let (data, journal) = (quoted(app.engine.data().path()), quoted(app.engine.data().journal()));
    let fix = match error {
        _ if error.is_damaged_journal() => format!(
            "mv {journal} {journal}.damaged && postil add  # notes are kept, captured prompts are not"
        ),
        _ if error.is_newer_format() => "postil update".to_owned(),
        _ => format!("chmod -R u+rwX {data} && df -h {data}  # or set POSTIL_HOME to another folder"),
    };
    Check::problem("data folder", error, fix)
}

fn repository(app: &App, known: &Known) -> Vec<Check> {
    let (name, there) = (format!("repository {}", known.name), format!("-C {}", quoted(&known.path)));
    if known.missing {
        return vec![Check::warning(
            &name,
            format!("{} is gone", known.path),
            format!("postil remove {}  # if it moved, `postil add` there", known.id),
        )];
    }
    let health = match app.engine.open(Path::new(&known.path), Caller::Person).and_then(|repo| repo.health())
    {
        Ok(health) => health,
        Err(error) => return vec![Check::problem(&name, error.explain(), format!("postil {there} sync"))],
    };
    let mut checks = vec![match health.index {
        IndexHealth::Current { commits } => {
            Check::ok(&name, format!("{} indexed", text::count(commits, "commit")))
        }
        IndexHealth::Behind => Check::warning(
            &name,
            "its index is behind; the next question brings it up to date",
            format!("postil {there} sync"),
        ),
        IndexHealth::Damaged(file) => Check::problem(
            &name,
            "its index is damaged",
            format!("rm {} && postil {there} sync", quoted(file)),
        ),
    }];
    checks.extend(health.unparsed.notice().map(|notice| Check::ok(&name, notice)));
    if !health.has_identity {
        checks.push(Check::warning(
            "identity",
            format!("in {}, git does not know who you are", known.name),
            "git config --global user.email ADDRESS",
        ));
    }
    checks.extend(health.warnings.iter().map(|warning| {
        Check::warning(&name, warning, format!("mend it; `postil {there} note list` shows when it is"))
    }));
    checks
}

/// It calls nothing.
fn model(app: &App, site: &postil_agents::InstallEnv) -> Option<Check> {
    let llm = app.engine.user_settings().ok()?.llm;
    if let Err(cause) = postil_llm::check(&llm) {
        return Some(Check::problem(
            "model",
            cause,
            "set what it names, or `postil config unset llm.provider`",
        ));
    }
    if llm.provider != Provider::Agent {
        return Some(Check::ok(
            "model",
            format!(
                "{} is set, and was not called",
                if llm.model.is_empty() { llm.embedding_model } else { llm.model }
            ),
        ));
    }
    let has_ollama = site.find_program("ollama").is_some() || site.home.join(".ollama").is_dir();
    let vendors =
        [(Provider::Anthropic, "anthropic"), (Provider::OpenAi, "openai"), (Provider::Gemini, "gemini")];
    let key_of = |(provider, name): (Provider, &'static str)| {
        postil_llm::key_variables(provider)
            .iter()
            .find(|key| std::env::var_os(key).is_some_and(|value| !value.is_empty()))
            .map(|key| (*key, name))
    };
    let (found, name) =
        has_ollama.then_some(("Ollama", "ollama")).or_else(|| vendors.into_iter().find_map(key_of))?;
    Some(Check::ok(
        "model",
        format!(
            "none is used. {found} is here: `postil config set llm.provider {name}`, and llm.model, would let `ingest` use it"
        ),
    ))
}

fn faults(app: &App) -> Option<Check> {
    let faults = app.engine.data().recent_faults();
    let latest = faults[faults.len().saturating_sub(MAX_FAULTS_SHOWN)..]
        .iter()
        .map(|fault| format!("\n{}", text::line(fault, 200)));
    let message =
        format!("{} in the last week:{}", text::count(faults.len(), "error"), latest.collect::<String>());
    (!faults.is_empty()).then(|| {
        Check::warning(
            "log",
            message,
            format!("rm {}  # once the cause is mended", quoted(app.engine.data().log())),
        )
    })
}
