use postil_engine::{Detail, Result, Search};

use crate::app::App;
use crate::args::SearchArgs;
use crate::render;
use crate::terminal::{or_stdin, with_progress};

pub(crate) fn run(app: &App, args: SearchArgs) -> Result<()> {
    if args.evaluate {
        return app.emit(
            &app.ask_repo(None, |repo| {
                with_progress(|progress| repo.evaluate_search(args.samples, progress))
            })?,
            render::evaluation,
        );
    }
    let SearchArgs { query, more_words, kind, repo, all, path, author, since, until, limit, detail, .. } =
        args;
    let query = or_stdin(query.into_iter().chain(more_words).collect::<Vec<_>>().join(" "))?;
    if args.samples {
        return app.emit(&app.ask_code(None, |_, code| code.sample_report(&query))?, |_| String::new());
    }
    let search = Search {
        query,
        kinds: kind,
        repo,
        author,
        since,
        until,
        path,
        everywhere: all,
        with_last_commits: app.json,
        limit,
        detail: Detail::parse(&detail)?,
        ..Search::default()
    };
    let hits =
        app.ask(None, |notes| with_progress(|progress| notes.search(&search, app.sync_mode, progress)))?;
    app.emit(&hits, |hits| render::hits(hits, search.detail))
}
