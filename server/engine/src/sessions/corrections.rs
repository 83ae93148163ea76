//! The corrections that are kept: where each applies now, and what the person can do with them.

use std::ffi::OsString;

use jiff::Timestamp;
use postil_git::RepoPath;
use postil_memory::{CorrectedLines, Kind};
use serde::Serialize;

use crate::base::{Error, Result, text};
use crate::index::Repo;
use crate::notes::{Added, Draft, Notes, add_note};
use crate::worktree::Version;

/// What a person said when they had an agent's edit taken back or replaced.
#[derive(Clone, Debug, Serialize)]
pub struct Correction {
    pub id: String,
    pub session: String,
    pub date: Timestamp,
    pub text: String,
    /// The prompt that had brought the edit.
    pub asked: Option<String>,
    /// Never empty. The one that lost most comes first.
    pub places: Vec<CorrectedPlace>,
}

#[derive(Clone, Debug, Serialize)]
pub struct CorrectedPlace {
    /// By its present name.
    pub path: RepoPath,
    pub symbol: Option<String>,
    #[serde(skip)]
    pub(crate) lines: CorrectedLines,
}

/// As a target.
impl std::fmt::Display for CorrectedPlace {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{}", self.path)?;
        self.symbol.iter().try_for_each(|symbol| write!(f, "#{symbol}"))
    }
}

impl Correction {
    /// On one line, for a model.
    pub fn told(&self) -> String {
        const MAX_CHARS: usize = 500;
        let asked = self.asked.iter().map(|asked| format!(" for {}", text::quoted(asked, 100)));
        let fate = if self.places[0].lines.instead.is_empty() { "taken back" } else { "replaced" };
        format!(
            "correction {} on {}: the user had an agent's edit{} {fate}, saying {}",
            self.id,
            text::name(&self.places[0]),
            asked.collect::<String>(),
            text::quoted(&self.text, MAX_CHARS)
        )
    }

    pub(crate) fn searchable_text(&self) -> String {
        let places = self.places.iter().map(|place| place.to_string());
        [self.text.clone()].into_iter().chain(self.asked.clone()).chain(places).collect::<Vec<_>>().join(" ")
    }

    /// With only those of its places that pass, if any does.
    pub(crate) fn narrowed(mut self, passes: impl Fn(&CorrectedPlace) -> bool) -> Option<Self> {
        self.places.retain(passes);
        (!self.places.is_empty()).then_some(self)
    }
}

/// The latest first.
pub(crate) fn list_corrections(repo: &Repo) -> Result<Vec<Correction>> {
    let place = |lines: CorrectedLines| {
        let mut path = RepoPath::from_bytes(&*lines.path);
        if repo.kind_in(Version::Working, &path)?.is_none() {
            path = repo.index()?.renamed_to(&path)?.unwrap_or(path);
        }
        Ok(CorrectedPlace { path, symbol: lines.symbol.clone(), lines })
    };
    let view = |postil_memory::Correction { id, session, time, text, asked, places }| {
        let date = Timestamp::from_second(time / 1000).unwrap_or_default();
        Ok(Correction {
            id,
            session,
            date,
            text,
            asked,
            places: places.into_iter().map(place).collect::<Result<_>>()?,
        })
    };
    repo.journal.corrections(repo.id())?.into_iter().map(view).collect()
}

/// Without what the person changed their mind about, by having the same lines put back.
pub(crate) fn corrections_in_force(repo: &Repo) -> Result<Vec<Correction>> {
    let mut found: Vec<Correction> = Vec::new();
    for correction in list_corrections(repo)? {
        let is_overruled = |own: &CorrectedPlace| {
            let mut later =
                found.iter().flat_map(|later| &later.places).filter(|later| later.path == own.path);
            later.any(|later| {
                let is_wanted =
                    |line: &&u64| later.lines.instead.contains(line) || later.lines.removed.contains(line);
                own.lines.added.iter().filter(is_wanted).count() * 2 > own.lines.added.len()
            })
        };
        let standing = correction.narrowed(|own| !is_overruled(own));
        found.extend(standing);
    }
    Ok(found)
}

/// By its id, or the start of it.
pub(crate) fn find_correction(repo: &Repo, typed: &str) -> Result<Correction> {
    let mut found = list_corrections(repo)?;
    found.retain(|own| typed.len() >= 3 && own.id.starts_with(typed));
    match found.len() {
        1 => Ok(found.remove(0)),
        0 => Err(Error::with_hint(
            format!("no correction has the id `{typed}`"),
            "`postil correction list` shows them",
        )),
        _ => Err(Error::request(format!("`{typed}` starts several corrections' ids"))),
    }
}

pub(crate) fn forget_correction(repo: &Repo, typed: &str) -> Result<Correction> {
    repo.engine.check_writable()?;
    let correction = find_correction(repo, typed)?;
    if !repo.journal.forget_correction(&correction.id)? {
        repo.warn(super::view::LOG_KEEPS_A_COPY.to_owned());
    }
    Ok(correction)
}

/// Makes a note of it, in other words if `text` gives them, on those of its places that are still there.
pub(crate) fn promote_correction(repo: &Repo, typed: &str, kind: Kind, text: Option<&str>) -> Result<Added> {
    let correction = find_correction(repo, typed)?;
    let existing = |place: &CorrectedPlace| {
        let typed =
            [place.to_string(), place.path.to_string()].map(|own| repo.root().join(own).into_os_string());
        typed.into_iter().find(|typed| repo.target(typed).is_ok())
    };
    let at: Vec<OsString> = correction.places.iter().filter_map(existing).collect();
    let text = text.map_or(correction.text, str::to_owned);
    let added = add_note(&Notes::of(repo), &Draft { text, kind, at, unanchored: true, ..Draft::default() })?;
    repo.journal.forget_correction(&correction.id)?;
    Ok(added)
}
