use postil_engine::{Caller, Result, Subject};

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
    let (checked, failure) = match app.ask_repo(None, |repo| repo.check(&subject)) {
        // Guards need nothing from the data folder.
        Err(error) if error.is_of_storage() => {
            let repo = app.engine.without_storage().open(&app.folder, Caller::Person)?;
            let checked = repo.check_without_history(&subject)?;
            terminal::warn(repo.take_warnings());
            (checked, Some(error))
        }
        outcome => (outcome?, None),
    };
    if args.format == CheckFormat::Sarif {
        terminal::print(&format!("{:#}\n", render::sarif(&checked)))?;
    } else if !(args.quiet && checked.findings.is_empty()) {
        app.emit(&checked, render::checked)?;
    }
    match failure {
        Some(error) if !checked.is_blocked() => return Err(error),
        Some(error) => terminal::warn(vec![error.explain()]),
        None => {}
    }
    Ok(!checked.is_blocked())
}
