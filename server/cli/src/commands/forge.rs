//! `forge`.

use postil_engine::{ForgeChoice, ForgeKind, ForgeStatus, Repo, Result, SyncMode, text};

use crate::app::App;
use crate::args::{Forge, ForgeCommand};
use crate::terminal::{self, plain};

const NOTHING: &str =
    "Nothing has been fetched. `postil forge fetch` reads this repository's pull requests.\n";

fn holdings(status: &ForgeStatus) -> Option<String> {
    let (site, counts) = (status.site.as_ref()?, &status.counts);
    Some(format!(
        "{}, {} and {} of {}",
        text::count(counts.pull_requests as usize, "pull request"),
        text::count(counts.comments as usize, "review comment"),
        text::count(counts.issues as usize, "issue"),
        plain(format!("{}/{}", site.url, site.project)),
    ))
}

fn described(status: &ForgeStatus) -> String {
    let Some(holdings) = holdings(status) else { return NOTHING.into() };
    let when = match (status.updated, status.fetched.filter(|_| status.complete)) {
        (Some(0), _) => "Nothing has changed.".to_owned(),
        (Some(count), _) => format!("{count} new or changed."),
        (None, Some(time)) => format!("Last fetched {} UTC.", time.strftime("%Y-%m-%d %H:%M")),
        (None, None) => "The last fetch did not end; `postil forge fetch` goes on from there.".to_owned(),
    };
    let keeping = match status.auto_fetch {
        true => "Background syncs keep them current.",
        false => "`postil config set forge.auto_fetch true` keeps them current.",
    };
    format!("{holdings}. {when}\n{keeping}\n")
}

pub(crate) fn run(app: &App, command: ForgeCommand) -> Result<()> {
    let ask = |question: &dyn Fn(&Repo) -> Result<ForgeStatus>| {
        app.ask_with(SyncMode::Never, None, |notes| question(notes.repo()?))
    };
    match command {
        ForgeCommand::Fetch { kind, url, project } => {
            let kind = kind.map(|kind| match kind {
                Forge::Github => ForgeKind::GitHub,
                Forge::Gitlab => ForgeKind::GitLab,
                Forge::Gitea => ForgeKind::Gitea,
            });
            let choice = ForgeChoice { kind, url, project };
            app.emit(
                &ask(&|repo| terminal::with_progress(|progress| repo.fetch_pulls(&choice, progress)))?,
                described,
            )
        }
        ForgeCommand::Status => app.emit(&ask(&Repo::forge_status)?, described),
        ForgeCommand::Forget => app.emit(&ask(&Repo::forget_pulls)?, |gone| {
            holdings(gone)
                .map_or("Nothing is kept of any forge.\n".into(), |holdings| format!("Forgot {holdings}.\n"))
        }),
    }
}
