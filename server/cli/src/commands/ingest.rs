//! `ingest`.

use std::io::Read;
use std::path::{Path, PathBuf};

use postil_engine::{Caller, Embedded, Error, Ingested, Reading, Repo, Result, text};
use serde::Serialize;

use crate::app::App;
use crate::args::IngestArgs;
use crate::render;
use crate::terminal::{self, Style, plain};

#[derive(Serialize)]
struct Report {
    #[serde(flatten)]
    ingested: Ingested,
    embedded: Option<Embedded>,
    dry_run: bool,
}

pub(crate) fn run(app: &App, args: &IngestArgs) -> Result<()> {
    let outcome = ingest(app, args);
    if let (true, Err(error)) = (args.background, &outcome) {
        app.engine.data().log_fault("ingest", &error.explain());
    }
    outcome
}

fn ingest(app: &App, args: &IngestArgs) -> Result<()> {
    let mut repo = app.engine.open(&app.folder, Caller::Person)?;
    let readings = readings(app, args, &repo)?;
    let embeds = args.embed || (args.background && !repo.settings().llm.embedding_model.is_empty());
    let outcome = terminal::with_progress(|progress| {
        repo.sync_all(app.sync_mode, progress)?;
        let ingested = if readings.is_empty() {
            Ingested::default()
        } else {
            repo.code(app.sync_mode, progress)?.ingest(&readings, args.dry_run, progress)?
        };
        Result::Ok((ingested, embeds.then(|| repo.notes().embed(args.dry_run, progress)).transpose()))
    });
    terminal::warn(repo.take_warnings());
    let (ingested, mut embedded) = outcome?;
    let report =
        Report { ingested, embedded: embedded.as_mut().ok().and_then(Option::take), dry_run: args.dry_run };
    app.emit(&report, |report| describe(report, !readings.is_empty() || !args.embed))?;
    let Ingested { failed, postponed, .. } = &report.ingested;
    let Some((last, others)) = failed.split_last() else { return embedded.map(drop) };
    terminal::warn(others.iter().map(|failure| format!("{}: {}", failure.source, failure.error)).collect());
    let rest = if *postponed > 0 {
        format!(", and {} not reached", text::count(*postponed, "source"))
    } else {
        String::new()
    };
    Err(Error::with_hint(
        format!("{}: {}", last.source, last.error),
        format!("nothing is lost: the same command takes up what failed{rest}"),
    ))
}

fn readings(app: &App, args: &IngestArgs, repo: &Repo) -> Result<Vec<Reading>> {
    let mut readings = Vec::new();
    for path in args.paths.iter().map(|path| app.folder.join(path)) {
        match path.extension().and_then(|ending| ending.to_str()) {
            _ if path.is_dir() => {
                readings.extend(repo.worth_reading(files_in(&path))?.into_iter().filter_map(found))
            }
            _ if !path.is_file() => {
                return Err(Error::request(format!("there is no file {}", path.display())));
            }
            Some("jsonl" | "json") => {
                readings.push(Reading::Conversation(postil_agents::read_transcript(&path)?))
            }
            _ => readings.push(Reading::File(path)),
        }
    }
    let mut transcripts =
        if args.sessions || args.background { repo.queued_transcripts()? } else { Vec::new() };
    if args.sessions {
        transcripts.extend(super::sessions::transcripts(app, repo)?);
    }
    let mut seen = std::collections::HashSet::new();
    for file in transcripts.into_iter().filter(|file| seen.insert(file.clone())) {
        // One that cannot be read counts as empty, which takes it off the queue.
        let talk =
            postil_agents::read_transcript(&file).map_err(|error| terminal::warn(vec![error.explain()]));
        readings.push(Reading::Conversation(
            talk.unwrap_or(postil_engine::Conversation { file, ..Default::default() }),
        ));
    }
    readings.extend([Reading::Duplicates, Reading::Lessons].into_iter().filter(|_| args.notes));
    Ok(readings)
}

/// Most files of a folder are neither a design nor a transcript.
fn found(file: PathBuf) -> Option<Reading> {
    match file.extension() {
        Some(ending) if ending == "jsonl" => {
            postil_agents::read_transcript(&file).ok().map(Reading::Conversation)
        }
        _ => Reading::is_design(&file).then_some(Reading::File(file)),
    }
}

/// Hidden folders, dependencies and links are not entered.
fn files_in(folder: &Path) -> Vec<PathBuf> {
    let is_own = |entry: &std::fs::DirEntry| {
        entry.file_name().to_str().is_some_and(|name| {
            !name.starts_with('.') && !["node_modules", "vendor", "target", "venv"].contains(&name)
        })
    };
    let below = |entry: std::fs::DirEntry| match entry.file_type() {
        Ok(kind) if kind.is_dir() => files_in(&entry.path()),
        Ok(kind) if kind.is_file() => vec![entry.path()],
        _ => Vec::new(),
    };
    let mut files: Vec<PathBuf> =
        std::fs::read_dir(folder).into_iter().flatten().flatten().filter(is_own).flat_map(below).collect();
    files.sort();
    files
}

fn describe(Report { ingested, embedded, dry_run }: &Report, has_read: bool) -> String {
    let mut parts = Vec::new();
    for material in ingested.materials.iter().filter(|_| *dry_run) {
        let body = material
            .image
            .as_ref()
            .map_or_else(|| material.prompt(), |file| format!("The image {}, as it is.", file.display()));
        parts.push(format!(
            "{}\n{}",
            Style::Bold.paint(format!("From {}:", material.source)),
            render::indented(&format!("{}\n\n{body}", material.instruction), "  ")
        ));
    }
    if !ingested.notes.is_empty() {
        parts.push(render::notes(&ingested.notes));
    }
    let passages = text::count(ingested.materials.len(), "passage");
    let mut summary = match ingested.materials.first() {
        Some(_) if *dry_run => format!("Would send {passages}.\n"),
        // An agent that ran this can start at once.
        Some(first) if !terminal::is_interactive() => {
            format!("Queued {passages} for the agent. {}\n", plain(first.for_agent()))
        }
        Some(_) => format!(
            "Queued {passages} for your agent: run its postil-learn skill, or ask it to read Postil's material.\nTo use a model of your own, set llm.provider.\n"
        ),
        None if ingested.sent > 0 => format!(
            "Read {}: {} for `postil review`.\n",
            text::count(ingested.sent, "passage"),
            text::count(ingested.notes.len(), "new note")
        ),
        None if has_read && ingested.failed.is_empty() => "Nothing new to read.\n".into(),
        None => String::new(),
    };
    let mut reasons = std::collections::BTreeMap::new();
    ingested.dropped.iter().for_each(|dropped| *reasons.entry(dropped.reason).or_insert(0) += 1);
    summary.extend(
        reasons.iter().map(|(reason, count)| Style::Dim.paint(format!("Dropped {count}: {reason}.")) + "\n"),
    );
    if let Some(Embedded { count, texts }) = embedded {
        parts.push(render::indented(&texts.join("\n"), "  "));
        summary +=
            &format!("{} {count} notes and commits.\n", if *dry_run { "Would embed" } else { "Embedded" });
    }
    render::paragraphs(parts.into_iter().chain([summary]))
}

/// The engine runs this in a child process. False, with the cause as its output, for a file that cannot be read.
pub(crate) fn unpack() -> Result<bool> {
    let mut bytes = Vec::new();
    let text = std::io::stdin()
        .read_to_end(&mut bytes)
        .map_err(|error| error.to_string())
        .and_then(|_| postil_engine::unpack_text(&bytes));
    terminal::print(text.as_ref().unwrap_or_else(|cause| cause)).map(|()| text.is_ok())
}
