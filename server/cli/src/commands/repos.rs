//! `sync`, `add` and `repos`.

use std::path::Path;

use postil_engine::{Caller, Known, Repo, Result, SyncMode, SyncReport, text};
use serde::Serialize;
use serde_json::json;

use crate::app::App;
use crate::render;
use crate::terminal::{self, Progress, Style, plain};

#[derive(Serialize)]
struct Synced {
    #[serde(flatten)]
    repository: Known,
    #[serde(flatten)]
    report: SyncReport,
}

fn bring_up_to_date(mut repo: Repo, mode: SyncMode) -> Result<Synced> {
    let progress = Progress::new();
    let report = repo.sync(mode, &|stage, done, total| progress.report(stage, done, total));
    drop(progress);
    terminal::warn(repo.take_warnings());
    Ok(Synced { repository: repo.known(), report: report? })
}

fn describe(Synced { repository, report }: &Synced) -> String {
    let work = match (report.added, report.removed) {
        (0, 0) if report.coverage.partial => "nothing new".to_owned(),
        (0, 0) => "up to date".to_owned(),
        (added, 0) => format!("{added} new"),
        (added, removed) => format!("{added} new, {removed} no longer reachable"),
    };
    format!(
        "{}: {} indexed ({work})\n{}",
        Style::Bold.paint(&repository.name),
        text::count(report.commits, "commit"),
        render::partial(&report.coverage)
    )
}

pub(crate) fn sync(app: &App, is_background: bool) -> Result<()> {
    let mode = if is_background { SyncMode::Background } else { app.sync_mode };
    let synced = app.engine.open(&app.folder, Caller::Person).and_then(|repo| bring_up_to_date(repo, mode));
    if let (true, Err(error)) = (is_background, &synced) {
        app.engine.data().log_fault("sync", &error.explain());
    }
    app.emit(&synced?, describe)
}

pub(crate) fn add(app: &App, path: &Path, reattach: Option<&str>) -> Result<()> {
    let open = || app.engine.add(&app.folder.join(path), Caller::Person);
    if let Some(id) = reattach {
        open()?.reattach(id)?;
    }
    let repo = open()?;
    let synced = if repo.head_id().is_some() {
        bring_up_to_date(repo, app.sync_mode)?
    } else {
        Synced { repository: repo.known(), report: SyncReport::default() }
    };
    app.emit(&synced, describe)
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
