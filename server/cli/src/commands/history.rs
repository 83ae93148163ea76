//! `why` and `blame`.

use std::ffi::{OsStr, OsString};

use postil_engine::{Error, Repo, Result, Target};

use crate::app::App;
use crate::{render, terminal};

fn ask<T>(
    app: &App,
    typed: &OsStr,
    revision: Option<&str>,
    question: fn(&Repo, &Target) -> Result<T>,
) -> Result<T> {
    app.ask_repo(Some(typed), |repo| {
        let past = revision.map(|revision| repo.at_revision(revision)).transpose()?;
        let repo = past.as_ref().unwrap_or(repo);
        let answer = question(repo, &repo.target(typed)?);
        terminal::warn(past.iter().flat_map(|past| past.take_warnings()).collect());
        answer
    })
}

pub(crate) fn why(app: &App, target: &OsStr, revision: Option<&str>, all: bool) -> Result<()> {
    app.emit(&ask(app, target, revision, Repo::why)?, |why| render::why(why, all))
}

pub(crate) fn blame(
    app: &App,
    mut target: OsString,
    lines: Option<&str>,
    revision: Option<&str>,
) -> Result<()> {
    if let Some(typed) = lines {
        let (from, to) = line_range(typed).ok_or_else(|| {
            Error::with_hint(
                format!("`{typed}` is no range of lines"),
                "give `-L 10,20`, `-L 10,+5` or `-L 10,`",
            )
        })?;
        target.push(format!(":{from}-{to}"));
    }
    let blame = ask(app, &target, revision, Repo::blame)?;
    if app.json { app.emit(&blame, render::blame) } else { terminal::page(&render::blame(&blame)) }
}

/// As git reads it: either end may be left out, and `+N` is a count.
fn line_range(typed: &str) -> Option<(u32, u32)> {
    let (from, to) = typed.split_once([',', '-']).unwrap_or((typed, ""));
    let from = if from.is_empty() { 1 } else { from.parse().ok()? };
    match to.strip_prefix('+') {
        Some(count) => Some((from, from.saturating_add(count.parse::<u32>().ok()?.checked_sub(1)?))),
        None => Some((from, if to.is_empty() { u32::MAX } else { to.parse().ok()? })),
    }
}
