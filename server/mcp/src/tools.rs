//! Each tool: its arguments to an engine call to text.

use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};

use postil_engine::{
    Caller, CodeIndex, DEFAULT_BUDGET, DEFAULT_DIFF_LINES, DEFAULT_EVENTS, Detail, Draft, Engine, Error,
    Filter, Guard, ImpactRequest, Item, Kind, Notes, Result, Revision, Search, State, Subject, SyncMode,
    text,
};

use crate::arguments::Arguments;
use crate::render;

const MAX_IDS: usize = 20;
const USUAL_HITS: usize = 6;
const MAX_HITS: usize = 50;
const MAX_DIFF_LINES: usize = 2000;
/// Claude Code swaps a longer result for a preview.
const MAX_RESULT_CHARS: usize = 40_000;
const MAX_WARNINGS: usize = 3;

pub(crate) struct Call {
    pub engine: Engine,
    pub folder: PathBuf,
    pub agent: Option<String>,
    pub args: Arguments,
}

impl Call {
    #[tracing::instrument(name = "tool", level = "debug", skip(self))]
    pub(crate) fn run(&self, tool: &str) -> Result<String> {
        if tool == "repos" {
            return self.repos();
        }
        // A hit from another repository is shown by naming that repository.
        let named = self
            .args
            .optional("repo")?
            .filter(|_| tool != "search")
            .map(|name| self.engine.repository(&name, Some(&self.folder), Caller::Agent))
            .transpose()?;
        let folder = named.map_or(self.folder.clone(), |known| known.path.into());
        let mut scope =
            self.engine.scope(&folder, self.args.place(tool)?.as_deref().map(OsStr::new), Caller::Agent)?;
        // Saving a note must not wait for a first index.
        let mode = if tool == "remember" { SyncMode::Never } else { SyncMode::Full };
        let answer = scope.answer(mode, &|_, _, _| {}, |notes| match tool {
            "why" => self.why(notes),
            "search" => self.search(notes),
            "show" => self.show(notes),
            "context" => self.context(notes),
            "impact" => self.impact(notes),
            "check" => self.check(notes),
            "remember" => self.remember(notes),
            _ => self.notes(notes),
        });
        // `git init` is no advice for an agent whose client started us in the wrong folder.
        let outside = scope
            .notes()
            .repo()
            .err()
            .filter(|_| !self.engine.is_project(&folder))
            .map(|cause| cause.to_string());
        let answer = answer.map_err(|error| match outside == Some(error.to_string()) {
            true => Error::with_hint(
                format!("this server runs in {}, which is no project", folder.display()),
                "give absolute paths, or add `repo` with a name that `repos` lists; its `add` registers a project",
            ),
            false => error,
        })?;
        if let Ok(repo) = scope.notes().repo() {
            self.engine.index_when_idle(repo.root().to_owned());
        }
        let warnings = scope
            .take_warnings()
            .into_iter()
            .take(MAX_WARNINGS)
            .map(|warning| format!("\nWarning: {}", text::quoted(&warning, 250)));
        Ok(text::clip(answer.trim_end(), MAX_RESULT_CHARS).into_owned() + &warnings.collect::<String>())
    }

    fn why(&self, notes: &Notes) -> Result<String> {
        let repo = notes.repo()?;
        Ok(render::why(&repo.why(&repo.target(self.args.required("target")?.as_ref())?)?))
    }

    fn search(&self, notes: &Notes) -> Result<String> {
        if !self.args.has("query") {
            return Err(Error::request("`query` is required"));
        }
        let detail =
            self.args.optional("detail")?.map(|word| Detail::parse(&word)).transpose()?.unwrap_or_default();
        let limit = self.args.number("limit")?;
        let search = Search {
            query: self.args.list("query")?.join(" "),
            kinds: self.args.list("kind")?,
            repo: self.args.optional("repo")?,
            author: self.args.optional("author")?,
            since: self.args.optional("since")?,
            until: self.args.optional("until")?,
            path: self.args.optional("path")?,
            everywhere: self.args.flag("all"),
            limit: limit.unwrap_or(USUAL_HITS).min(MAX_HITS),
            without_weak_hits: limit.is_none(),
            detail,
            ..Search::default()
        };
        Ok(render::hits(&notes.search(&search, SyncMode::Full, &|_, _, _| {})?, detail))
    }

    /// Added repositories are indexed by the first search, so that this answers at once.
    fn repos(&self) -> Result<String> {
        let mut out = String::new();
        if let Some(path) = self.args.optional("add")? {
            let roots = self.engine.scan(&self.engine.expand_home(&self.folder, &path), Caller::Agent)?;
            for root in &roots {
                out.extend(
                    self.engine
                        .add(root, Caller::Agent)
                        .err()
                        .map(|error| format!("Failed: {}\n", text::quoted(&error.explain(), 250))),
                );
            }
            out += &format!("Found {}.\n", text::count(roots.len(), "repository"));
        }
        Ok(out + &render::repos(&self.engine.repositories(Caller::Agent)?))
    }

    fn show(&self, notes: &Notes) -> Result<String> {
        let ids = self.args.list("ids")?;
        if ids.is_empty() || ids.len() > MAX_IDS {
            return Err(Error::request(format!("`ids` takes 1 to {MAX_IDS} commits, notes or sessions")));
        }
        let lines = self.args.number("lines")?.unwrap_or(DEFAULT_DIFF_LINES).min(MAX_DIFF_LINES);
        let one = |id: &String| {
            if let Some(session) = notes.session(id).ok().filter(|session| session.id == *id) {
                return Ok(render::session(&session));
            }
            if let Some(correction) =
                notes.repo().and_then(|repo| repo.correction(id)).ok().filter(|own| own.id == *id)
            {
                return Ok(correction.told() + "\n");
            }
            if notes.exists(id) || notes.repo().is_err() {
                return Ok(render::whole_note(&notes.show(id)?));
            }
            let repo = notes.repo()?;
            let paths = self
                .args
                .list("path")?
                .iter()
                .map(|path| repo.path_of(Path::new(path)))
                .collect::<Result<Vec<_>>>()?;
            let shown = repo.show(std::slice::from_ref(id), &paths, lines)?;
            Ok(shown
                .pull_requests
                .iter()
                .map(render::pull)
                .chain(shown.commits.iter().map(render::shown))
                .collect())
        };
        Ok(ids.iter().map(one).collect::<Result<Vec<String>>>()?.join("\n"))
    }

    fn context(&self, notes: &Notes) -> Result<String> {
        let budget = self.args.number("budget")?;
        match (self.args.optional("topic")?, self.args.optional("target")?) {
            (Some(_), Some(_)) => Err(Error::request("give `target` or `topic`, not both")),
            (Some(topic), None) => Ok(render::topic(&notes.topic(&topic)?)),
            (None, None) if notes.repo().is_err() && !notes.topics().is_empty() => {
                Ok(render::topics(&notes.topics()))
            }
            (None, _) if self.args.flag("recent") => {
                Ok(render::recent(&notes.repo()?.recent(DEFAULT_EVENTS, None)?))
            }
            (None, None) => {
                let brief = code_index(notes)?.brief(budget.unwrap_or(DEFAULT_BUDGET))?;
                Ok(brief.text + &render::partial(&brief.coverage))
            }
            (None, Some(target)) => {
                let (repo, code) = (notes.repo()?, code_index(notes)?);
                Ok(text::within(
                    &render::context(&code.context(&repo.target(target.as_ref())?)?),
                    budget.unwrap_or(usize::MAX),
                ))
            }
        }
    }

    fn impact(&self, notes: &Notes) -> Result<String> {
        let (repo, code) = (notes.repo()?, code_index(notes)?);
        let targets = self
            .args
            .list("files")?
            .iter()
            .map(|typed| repo.target(typed.as_ref()))
            .collect::<Result<_>>()?;
        let request = ImpactRequest {
            targets,
            base: self.args.optional("base")?,
            intent: self.args.optional("intent")?,
            limit: self.args.number("limit")?.map(|limit| limit.min(MAX_HITS)),
        };
        Ok(render::impact(&code.impact(&request)?, request.intent.is_some()))
    }

    fn check(&self, notes: &Notes) -> Result<String> {
        let precedents =
            self.args.optional("approach")?.map(|approach| notes.precedents(&approach)).transpose()?;
        let checked = match (self.args.optional("file")?, self.args.optional("code")?) {
            (Some(file), Some(code)) => Some(notes.repo()?.check_proposal(
                &file_of(notes, &file),
                self.args.optional("old")?,
                code,
            )?),
            (None, Some(_)) => return Err(Error::request("`code` needs the `file` that it is for")),
            (Some(file), None) => {
                Some(notes.repo()?.check(&Subject::File(notes.repo()?.path_of(&file_of(notes, &file))?))?)
            }
            (None, None) => {
                let subject = self.args.optional("base")?.map(Subject::Since);
                let subject = subject.or(precedents.is_none().then_some(Subject::Uncommitted));
                subject.map(|subject| notes.repo()?.check(&subject)).transpose()?
            }
        };
        Ok(checked.iter().map(render::checked).chain(precedents.iter().map(render::precedents)).collect())
    }

    fn remember(&self, notes: &Notes) -> Result<String> {
        let (text, ids, tags) =
            (self.args.required("text")?, self.args.list("ids")?, self.args.list("tags")?);
        if let Some(source) = self.args.optional("source")? {
            let kind = self
                .args
                .optional("kind")?
                .filter(|kind| kind != "note")
                .or(tags.first().cloned())
                .unwrap_or_default();
            let item = Item {
                kind,
                text,
                quote: self.args.required("quote")?,
                about: [self.args.list("at")?, ids].concat(),
            };
            let note =
                notes.repo()?.answer_material(&source, &item, self.agent.as_deref().unwrap_or("agent"))?;
            return Ok(format!("Saved {}. It waits for a person's review.", note.id));
        }
        let kind = self
            .args
            .optional("kind")?
            .map(|kind| kind.parse::<Kind>().map_err(Error::request))
            .transpose()?;
        let at: Vec<OsString> = self.args.list("at")?.into_iter().map(Into::into).collect();
        let rationale = self.args.optional("rationale")?.unwrap_or_default();
        let action = match self.args.optional("action")? {
            None if !ids.is_empty() && kind != Some(Kind::Invariant) => {
                return Err(Error::request(
                    "`ids` needs an `action`: supersede, revise, retire or merge, or add to cite them",
                ));
            }
            action => action.unwrap_or("add".into()),
        };
        let agent = self.agent.clone();
        let patterns = [(self.args.optional("guard")?, false), (self.args.optional("guard_regex")?, true)];
        let guard = patterns
            .into_iter()
            .find_map(|(pattern, is_regex)| Some(Guard { pattern: pattern?, is_regex, ..Guard::default() }));
        if matches!(action.as_str(), "add" | "supersede") {
            let (sources, supersedes) = if action == "add" { (ids, Vec::new()) } else { (Vec::new(), ids) };
            let draft = Draft {
                text,
                kind: kind.unwrap_or_default(),
                at,
                tags,
                topic: self.args.optional("topic")?,
                supersedes,
                sources,
                agent,
                guard,
                ..Draft::default()
            };
            return Ok(render::added(&notes.add(&draft)?));
        }
        let revision =
            Revision { seen: None, text: Some(text.clone()), kind, at, tags, guard, rationale, agent };
        let note = match (action.as_str(), &ids[..]) {
            ("merge", _) => notes.merge(&ids, &revision)?,
            ("revise", [id]) => notes.revise(id, &revision)?,
            ("retire", [id]) => notes
                .retire(id, &Revision { rationale: format!("{text} {}", revision.rationale), ..revision })?,
            ("revise" | "retire", _) => {
                return Err(Error::request(format!("`{action}` takes one id in `ids`")));
            }
            _ => {
                return Err(Error::request(format!(
                    "unknown action `{action}`; use add, supersede, revise, retire or merge"
                )));
            }
        };
        Ok(render::changed(&note))
    }

    fn notes(&self, notes: &Notes) -> Result<String> {
        let view = |name: &str| {
            Ok(match name {
                "pending" => render::pending(&notes.pending_ids()),
                "stale" => render::stale(
                    &notes
                        .list(&Filter::default())?
                        .into_iter()
                        .filter(|note| note.state() != State::Fresh)
                        .collect::<Vec<_>>(),
                ),
                "duplicates" => render::duplicates(&notes.duplicates()?),
                "patterns" => render::patterns(&notes.patterns()?),
                "material" => match notes.repo()?.next_material(self.args.optional("done")?.as_deref())? {
                    Some((material, waiting)) => format!("{waiting} waiting. {}", material.for_agent()),
                    None => "No material is waiting. `postil ingest` queues it.".into(),
                },
                _ => {
                    return Err(Error::request(format!(
                        "unknown view `{name}`; use pending, stale, duplicates, patterns or material"
                    )));
                }
            })
        };
        if let Some(target) = self.args.optional("target")? {
            let filter = Filter { at: Some(notes.repo()?.target(target.as_ref())?), ..Filter::default() };
            return Ok(render::notes_on(&notes.list(&filter)?));
        }
        match self.args.optional("view")? {
            Some(name) => view(&name),
            None => ["pending", "stale", "duplicates", "patterns"].into_iter().map(view).collect(),
        }
    }
}

/// The file of a target, or else a file that is yet to be written.
fn file_of(notes: &Notes, typed: &str) -> PathBuf {
    let known = notes.repo().and_then(|repo| Ok(repo.target(typed.as_ref())?.path.on_disk(repo.root())));
    known.unwrap_or_else(|_| typed.into())
}

fn code_index<'a>(notes: &Notes<'a>) -> Result<CodeIndex<'a>> {
    notes.repo()?.code(SyncMode::Full, &|_, _, _| {})
}
