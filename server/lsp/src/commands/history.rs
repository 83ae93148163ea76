//! The answers with which a plugin digs through history. Their words are chosen here, so that all editors agree.

use postil_engine::{Commit, Comparison, Error, Part, Repo, RepoPath, Result, Target, text};
use serde_json::{Value, json};

use super::arguments::Arguments;
use crate::places::revision_uri;
use crate::reports;

const MARGIN_COLUMNS: usize = 48;

fn step(commit: &Commit) -> Value {
    let change = commit.change.as_ref();
    let pull = commit.pull_request.as_ref().map(|pull| {
        json!({"number": pull.number, "url": pull.url, "reason": pull.reason, "issues": commit.issues()})
    });
    json!({
        "sha": commit.sha,
        "short": commit.sha.short(),
        "subject": commit.subject,
        "body": commit.body,
        "author": commit.author.name,
        "day": commit.day(),
        "did": change.map(|change| change.kind.as_str()),
        "upkeep": change.is_some_and(|change| !change.kind.is_decision()),
        "path": change.map(|change| &change.path),
        "line": change.map(|change| change.line),
        "before": change.and_then(|change| change.before.as_ref()),
        "after": change.and_then(|change| change.after.as_ref()),
        "reason": commit.reason,
        "prompt": commit.main_prompt(),
        "url": commit.url,
        "pull_request": pull,
        "text": reports::told(commit),
    })
}

pub(super) fn timeline(repo: &Repo, arguments: &Arguments) -> Result<Value> {
    let why = arguments.ask(repo, Repo::why)?;
    let steps = why.commits.iter().map(|commit| {
        let mut step = step(commit);
        if why.explained_by == Some(commit.sha) {
            step["upkeep"] = false.into();
        }
        step
    });
    Ok(json!({
        "path": why.target.path,
        "line": why.target.line,
        "end_line": why.target.end_line,
        "revision": arguments.place.revision,
        "code": why.code,
        "comment": why.comment,
        "uncommitted": why.uncommitted,
        "partial_reason": why.coverage.partial_reason,
        "explained_by": why.explained_by,
        "steps": steps.collect::<Vec<_>>(),
        "skipped": why.skipped,
        "discussion": why.discussion,
        "documents": why.documents,
        "reverted": why.reverted,
        "notes": why.notes,
    }))
}

pub(super) fn blame(repo: &Repo, arguments: &Arguments) -> Result<Value> {
    let blame = arguments.ask(repo, Repo::blame)?;
    let mut answer = json!(blame);
    for (at, commit) in blame.commits.iter().enumerate() {
        let (day, author) = (commit.day(), text::line(&commit.author.name, 30));
        let reason = commit.reason.as_deref().or(commit.pull_reason());
        let said = [Some(commit.title()), reason].into_iter().flatten().collect::<Vec<_>>().join(" — ");
        let own = &mut answer["commits"][at];
        own["annotation"] = format!("{author}, {day} · {}", text::line(&said, 120)).into();
        own["short"] = commit.sha.short().into();
        own["margin"] = text::line(&format!("{day} {}", commit.title()), MARGIN_COLUMNS).into();
    }
    Ok(answer)
}

pub(super) fn read(repo: &Repo, arguments: &Arguments) -> Result<Value> {
    let path = repo.path_of(&arguments.place.file)?;
    let text = arguments.place.ask(repo, |repo| repo.text_of(&path))?;
    Ok(json!({"path": path, "sha": arguments.place.revision, "text": text}))
}

pub(super) fn comparison(repo: &Repo, arguments: &Arguments) -> Result<Comparison> {
    let revision = arguments.texts.first().map(String::as_str);
    if let Some((revision, path)) = revision.zip(arguments.options["path"].as_str()) {
        let line = arguments.options["line"].as_u64().map_or(1, |line| line as u32);
        return repo.compare_at(revision, &RepoPath::from_bytes(path), line);
    }
    if revision.is_none() && arguments.lines.is_empty() {
        return Err(Error::request("a revision or a line must follow the file"));
    }
    arguments.place.ask(repo, |repo| {
        // Without a line, the file need not be there any more.
        let whole = || Ok(Target { path: repo.path_of(&arguments.place.file)?, part: Part::File });
        let target = if arguments.lines.is_empty() { whole() } else { arguments.target(repo) };
        repo.compare(revision, &target?)
    })
}

pub(super) fn change(repo: &Repo, arguments: &Arguments) -> Result<Value> {
    let Comparison { commit, parent, files, file, line, before_line } = comparison(repo, arguments)?;
    let files = files.iter().map(|file| {
        let side = |sha: Option<_>, path: &RepoPath, lacking: &str| {
            revision_uri(sha.filter(|_| file.status != lacking)?, &path.on_disk(repo.root()))
        };
        let mut listed = json!(file);
        listed["before"] = side(parent, file.old_path(), "added").into();
        listed["after"] = side(Some(commit.sha), &file.path, "deleted").into();
        listed
    });
    let files: Vec<Value> = files.collect();
    Ok(
        json!({"commit": step(&commit), "files": files, "file": file, "line": line, "before_line": before_line}),
    )
}

pub(super) fn branch(repo: &Repo, arguments: &Arguments) -> Result<Value> {
    let branch = repo.branch(arguments.texts.first().map(String::as_str))?;
    let mut answer = json!(branch.impact);
    answer["candidates"] = json!(branch.impact.guesses().collect::<Vec<_>>());
    answer["base"] = branch.base.into();
    answer["findings"] = json!(branch.findings);
    Ok(answer)
}
