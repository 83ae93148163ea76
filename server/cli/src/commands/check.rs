use postil_engine::{Result, Subject};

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
    let checked = app.ask_repo(None, |repo| repo.check(&subject))?;
    if args.format == CheckFormat::Sarif {
        terminal::print(&format!("{:#}\n", render::sarif(&checked)))?;
    } else if !(args.quiet && checked.findings.is_empty()) {
        app.emit(&checked, render::checked)?;
    }
    Ok(!checked.is_blocked())
}
