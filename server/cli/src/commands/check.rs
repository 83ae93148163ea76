use postil_engine::{Caller, Repo, Result, Review, Subject};

use crate::app::App;
use crate::args::{CheckArgs, CheckFormat};
use crate::{environment, render, terminal};

/// False if a finding blocks.
pub(crate) fn run(app: &App, args: &CheckArgs) -> Result<bool> {
    let subject = match (&args.base, args.staged) {
        (Some(revision), _) => Subject::Since(revision.clone()),
        (None, true) => Subject::Staged(environment::git_index()),
        (None, false) => Subject::Uncommitted,
    };
    let bare = |checked| Review { checked, removed: Vec::new(), impact: None };
    let judge = |repo: &Repo| match args.format {
        CheckFormat::Markdown => terminal::with_progress(|progress| repo.review(&subject, progress)),
        _ => repo.check(&subject).map(bare),
    };
    let (Review { checked, removed, impact }, failure) = match app.ask_repo(None, judge) {
        // Guards need nothing from the data folder.
        Err(error) if error.is_of_storage() => {
            let repo = app.engine.without_storage().open(&app.folder, Caller::Person)?;
            let checked = repo.check_without_history(&subject)?;
            terminal::warn(repo.take_warnings());
            (bare(checked), Some(error))
        }
        outcome => (outcome?, None),
    };
    let checked = checked.failing_on(&args.fail_on);
    match args.format {
        CheckFormat::Sarif => terminal::print(&format!("{:#}\n", render::sarif(&checked)))?,
        _ if args.quiet && checked.findings.is_empty() => {}
        CheckFormat::Markdown => {
            app.emit(&checked, |checked| render::review(checked, &removed, impact.as_ref()))?
        }
        CheckFormat::Text => app.emit(&checked, render::checked)?,
    }
    match failure {
        Some(error) if !checked.is_blocked() => return Err(error),
        Some(error) => terminal::warn(vec![error.explain()]),
        None => {}
    }
    Ok(!checked.is_blocked())
}
