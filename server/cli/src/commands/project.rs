//! `context`, `impact` and `graph`.

use std::ffi::OsString;

use postil_engine::{BlockEdit, DEFAULT_BUDGET, ImpactRequest, Result, SyncMode, files, text};
use serde_json::json;

use crate::app::App;
use crate::args::{ContextArgs, GraphArgs, GraphFormat, ImpactArgs};
use crate::render;
use crate::terminal::{or_stdin, plain, warn, with_progress};

pub(crate) fn context(app: &App, args: &ContextArgs) -> Result<()> {
    let (budget, fitted) = (args.budget.unwrap_or(DEFAULT_BUDGET), |whole: String| {
        text::within(&whole, args.budget.unwrap_or(usize::MAX))
    });
    if let Some(file) = args.write.as_ref().or(args.remove.as_ref()) {
        let kept = app.ask_code(None, |_, code| {
            code.keep_brief(file.as_deref(), args.write.is_some().then_some(budget))
        })?;
        return app.emit(&kept, |kept| match (kept.change, args.write.is_some()) {
            (BlockEdit::Unchanged, true) => format!("The brief in {} is up to date.\n", plain(&kept.path)),
            (BlockEdit::Unchanged, false) => format!("{} has no brief.\n", plain(&kept.path)),
            (_, true) => format!("Wrote the brief into {}.\n", plain(&kept.path)),
            (_, false) => format!("Removed the brief from {}.\n", plain(&kept.path)),
        });
    }
    match (&args.topic, args.target.as_deref()) {
        (Some(topic), _) => app
            .emit(&app.ask_with(SyncMode::Never, None, |notes| notes.topic(topic))?, |topic| {
                fitted(render::topic(topic))
            }),
        (None, Some(target)) => app.emit(
            &app.ask_code(Some(target), |repo, code| code.context(&repo.target(target)?))?,
            |context| fitted(render::context(context)),
        ),
        (None, None) => app.emit(&app.ask_code(None, |_, code| code.brief(budget))?, |brief| {
            brief.text.clone() + &render::partial(&brief.coverage)
        }),
    }
}

pub(crate) fn impact(app: &App, args: &ImpactArgs) -> Result<()> {
    if args.evaluate {
        let scored = app
            .ask_repo(None, |repo| with_progress(|progress| repo.evaluate_impact(args.samples, progress)))?;
        return app.emit(&scored, render::impact_evaluation);
    }
    let intent = args.intent.clone().map(or_stdin).transpose()?;
    let impact = app.ask_code(args.targets.first().map(OsString::as_os_str), |repo, code| {
        let targets = args.targets.iter().map(|typed| repo.target(typed)).collect::<Result<_>>()?;
        code.impact(&ImpactRequest {
            targets,
            base: args.base.clone(),
            intent: intent.clone(),
            limit: args.limit,
        })
    })?;
    app.emit(&impact, |impact| render::impact(impact, args.intent.is_some(), args.base.as_deref()))
}

pub(crate) fn graph(app: &App, args: &GraphArgs) -> Result<()> {
    let target = args.target.as_deref();
    let graph = app.ask_code(target, |repo, code| {
        code.graph_view(target.map(|typed| repo.target(typed)).transpose()?.as_ref())
    })?;
    warn(graph.unparsed.notice().into_iter().collect());
    let by_ending = match args.output.as_ref().and_then(|file| file.extension()?.to_str()) {
        Some("html" | "htm") => GraphFormat::Html,
        Some("dot" | "gv") => GraphFormat::Dot,
        _ => GraphFormat::Mermaid,
    };
    let drawn = || match args.format.unwrap_or(by_ending) {
        GraphFormat::Mermaid => render::mermaid(&graph, args.limit),
        GraphFormat::Dot => render::dot(&graph, args.limit),
        GraphFormat::Html => render::page(&graph),
    };
    let Some(file) = args.output.as_ref().map(|file| app.folder.join(file)) else {
        return app.emit(&graph, |_| drawn());
    };
    files::replace(&file, drawn().as_bytes())?;
    app.emit(&json!({"file": file.to_string_lossy()}), |_| format!("Wrote {}\n", plain(file.display())))
}
