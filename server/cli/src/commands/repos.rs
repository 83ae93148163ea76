//! `sync`, `add`, `scan`, `repos` and `remove`.

use std::path::Path;

use postil_engine::{Caller, Known, Repo, Result, SyncMode, SyncReport, text};
use serde::Serialize;
use serde_json::json;

use crate::app::App;
use crate::render;
use crate::terminal::{self, Style, plain};

#[derive(Serialize)]
struct Synced {
    #[serde(flatten)]
    repository: Known,
    #[serde(flatten)]
    report: SyncReport,
    /// With `--deep`: how many commits had their symbols read.
    #[serde(skip_serializing_if = "Option::is_none")]
    deepened: Option<usize>,
}

fn bring_up_to_date(mut repo: Repo, mode: SyncMode, is_deep: bool) -> Result<Synced> {
    let report = terminal::with_progress(|progress| {
        let report = repo.sync_all(mode, progress)?;
        Result::Ok((report, is_deep.then(|| repo.deepen(progress)).transpose()?))
    });
    terminal::warn(repo.take_warnings());
    let (report, deepened) = report?;
    Ok(Synced { repository: repo.known(), report, deepened })
}

/// One without commits is registered all the same.
fn register(app: &App, folder: &Path) -> Result<Synced> {
    match app.engine.add(folder, Caller::Person)? {
        repo if repo.head_id().is_some() => bring_up_to_date(repo, app.sync_mode, false),
        repo => Ok(Synced { repository: repo.known(), report: SyncReport::default(), deepened: None }),
    }
}

fn describe(Synced { repository, report, deepened }: &Synced) -> String {
    let work = match (report.added, report.removed) {
        (0, 0) if report.coverage.partial => "nothing new".to_owned(),
        (0, 0) => "up to date".to_owned(),
        (added, 0) => format!("{added} new"),
        (added, removed) => format!("{added} new, {removed} no longer reachable"),
    };
    let work = deepened
        .filter(|&count| count > 0)
        .map_or(work.clone(), |count| format!("{work}; read the symbols of {count}"));
    format!(
        "{}: {} indexed ({work})\n{}",
        Style::Bold.paint(&repository.name),
        text::count(report.commits, "commit"),
        render::partial(&report.coverage)
    )
}

pub(crate) fn sync(app: &App, is_deep: bool, is_background: bool) -> Result<()> {
    let mode = if is_background { SyncMode::Background } else { app.sync_mode };
    let synced =
        app.engine.open(&app.folder, Caller::Person).and_then(|repo| bring_up_to_date(repo, mode, is_deep));
    if let (true, Err(error)) = (is_background, &synced) {
        app.engine.data().log_fault("sync", &error.explain());
    }
    if is_background && synced.is_ok() {
        app.engine.open(&app.folder, Caller::Person)?.refresh_pulls();
    }
    app.emit(&synced?, describe)
}

pub(crate) fn add(app: &App, path: &Path, reattach: Option<&str>) -> Result<()> {
    let folder = app.folder.join(path);
    if let Some(id) = reattach {
        app.engine.add(&folder, Caller::Person)?.reattach(id)?;
    }
    app.emit(&register(app, &folder)?, describe)
}

/// One repository that cannot be read does not stop the others.
pub(crate) fn scan(app: &App, path: &Path) -> Result<()> {
    let roots = terminal::with_progress(|progress| {
        progress("looking for repositories", 0, 0);
        app.engine.scan(&app.folder.join(path), Caller::Person)
    })?;
    let (mut repos, mut failed) = (Vec::<Synced>::new(), Vec::new());
    for (index, root) in roots.iter().enumerate() {
        match register(app, root) {
            // Another worktree of one already listed.
            Ok(synced) if repos.iter().any(|known| known.repository.id == synced.repository.id) => {}
            Ok(synced) => {
                if !app.json {
                    terminal::print(&format!("[{}/{}] {}", index + 1, roots.len(), describe(&synced)))?;
                }
                repos.push(synced);
            }
            Err(error) => {
                terminal::warn(vec![format!("{} was left out: {}", root.display(), error.explain())]);
                failed.push(json!({"path": root.to_string_lossy(), "error": error.explain()}));
            }
        }
    }
    app.emit(&json!({"repos": repos, "failed": failed}), |_| {
        format!("Registered {}.\n", text::count(repos.len(), "repository"))
    })
}

pub(crate) fn remove(app: &App, typed: &str) -> Result<()> {
    let known = app.engine.repository(typed, Some(&app.folder), Caller::Person)?;
    app.engine.remove(&known, Caller::Person)?;
    app.emit(&known, |known| {
        format!("Removed {}. Its notes are kept, and come back with `postil add`.\n", plain(&known.path))
    })
}

pub(crate) fn list(app: &App) -> Result<()> {
    let repos = app.engine.repositories(Caller::Person)?;
    let row = |known: &Known| {
        let missing = if known.missing { Style::Red.paint(" (missing)") } else { String::new() };
        format!("{}  {}{missing}\n", Style::Yellow.paint(&known.id), plain(&known.path))
    };
    app.emit(&json!({"repos": repos}), |_| {
        if repos.is_empty() { "No repositories yet.\n".into() } else { repos.iter().map(row).collect() }
    })
}
