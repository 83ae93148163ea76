//! Each tool: its arguments to an engine call to text.

use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};

use postil_engine::{
    Caller, CodeIndex, DEFAULT_BUDGET, DEFAULT_DIFF_LINES, DEFAULT_EVENTS, Detail, Draft, Engine, Error,
    Filter, Guard, ImpactRequest, Item, Kind, Notes, Result, Revision, Search, State, Subject, SyncMode,
    text,
};
use serde_json::{Map, Value};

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
    pub arguments: Map<String, Value>,
}

impl Call {
    #[tracing::instrument(name = "tool", level = "debug", skip(self))]
    pub(crate) fn run(&self, tool: &str) -> Result<String> {
        let targets = [
            self.list("target")?,
            self.list("at")?,
            self.list("path")?,
            self.list("files")?,
            self.list("file")?,
        ]
        .concat();
        if tool == "repos" {
            return self.repos();
        }
        // A hit from another repository is shown by naming that repository.
        let named = self
            .optional("repo")?
            .filter(|_| tool != "search")
            .map(|name| self.engine.repository(&name, Some(&self.folder), Caller::Agent))
            .transpose()?;
        let folder = named.map_or(self.folder.clone(), |known| known.path.into());
        let mut scope = self.engine.scope(&folder, targets.first().map(OsStr::new), Caller::Agent)?;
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

    /// Models send one value for a list, and a number for text, often enough to allow both.
    fn list(&self, key: &str) -> Result<Vec<String>> {
        let items = self
            .arguments
            .get(key)
            .map_or(&[][..], |value| value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice));
        let text = |item: &Value| match item {
            Value::String(text) => Ok(text.clone()),
            Value::Number(number) => Ok(number.to_string()),
            _ => Err(Error::request(format!("`{key}` takes text"))),
        };
        items.iter().filter(|item| !item.is_null() && item.as_str() != Some("")).map(text).collect()
    }

    fn optional(&self, key: &str) -> Result<Option<String>> {
        let mut values = self.list(key)?;
        if values.len() > 1 {
            Err(Error::request(format!("`{key}` takes one value")))
        } else {
            Ok(values.pop())
        }
    }

    fn required(&self, key: &str) -> Result<String> {
        self.optional(key)?.ok_or_else(|| Error::request(format!("`{key}` is required")))
    }

    fn flag(&self, key: &str) -> bool {
        self.arguments.get(key).is_some_and(|value| value == true || value == "true")
    }

    fn number(&self, key: &str) -> Result<Option<usize>> {
        self.optional(key)?
            .map(|text| text.parse().map_err(|_| Error::request(format!("`{key}` takes a whole number"))))
            .transpose()
    }

    fn why(&self, notes: &Notes) -> Result<String> {
        let repo = notes.repo()?;
        Ok(render::why(&repo.why(&repo.target(self.required("target")?.as_ref())?)?))
    }

    fn search(&self, notes: &Notes) -> Result<String> {
        self.arguments.get("query").ok_or_else(|| Error::request("`query` is required"))?;
        let detail =
            self.optional("detail")?.map(|word| Detail::parse(&word)).transpose()?.unwrap_or_default();
        let limit = self.number("limit")?;
        let search = Search {
            query: self.list("query")?.join(" "),
            kinds: self.list("kind")?,
            repo: self.optional("repo")?,
            author: self.optional("author")?,
            since: self.optional("since")?,
            until: self.optional("until")?,
            path: self.optional("path")?,
            everywhere: self.flag("all"),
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
        if let Some(path) = self.optional("add")? {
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
        let ids = self.list("ids")?;
        if ids.is_empty() || ids.len() > MAX_IDS {
            return Err(Error::request(format!("`ids` takes 1 to {MAX_IDS} commits, notes or sessions")));
        }
        let lines = self.number("lines")?.unwrap_or(DEFAULT_DIFF_LINES).min(MAX_DIFF_LINES);
        let one = |id: &String| {
            if let Some(session) = notes.session(id).ok().filter(|session| session.id == *id) {
                return Ok(render::session(&session));
            }
            if notes.exists(id) || notes.repo().is_err() {
                return Ok(render::whole_note(&notes.show(id)?));
            }
            let repo = notes.repo()?;
            let paths = self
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
        let budget = self.number("budget")?;
        match (self.optional("topic")?, self.optional("target")?) {
            (Some(_), Some(_)) => Err(Error::request("give `target` or `topic`, not both")),
            (Some(topic), None) => Ok(render::topic(&notes.topic(&topic)?)),
            (None, None) if notes.repo().is_err() && !notes.topics().is_empty() => {
                Ok(render::topics(&notes.topics()))
            }
            (None, _) if self.flag("recent") => {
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
        let targets =
            self.list("files")?.iter().map(|typed| repo.target(typed.as_ref())).collect::<Result<_>>()?;
        let request = ImpactRequest {
            targets,
            base: self.optional("base")?,
            intent: self.optional("intent")?,
            limit: self.number("limit")?.map(|limit| limit.min(MAX_HITS)),
        };
        Ok(render::impact(&code.impact(&request)?, request.intent.is_some()))
    }

    fn check(&self, notes: &Notes) -> Result<String> {
        let precedents =
            self.optional("approach")?.map(|approach| notes.precedents(&approach)).transpose()?;
        let checked = match (self.optional("file")?, self.optional("code")?) {
            (Some(file), Some(code)) => {
                Some(notes.repo()?.check_proposal(file.as_ref(), self.optional("old")?, code)?)
            }
            (None, Some(_)) => return Err(Error::request("`code` needs the `file` that it is for")),
            (Some(file), None) => {
                Some(notes.repo()?.check(&Subject::File(notes.repo()?.path_of(file.as_ref())?))?)
            }
            (None, None) => {
                let subject = self.optional("base")?.map(Subject::Since);
                let subject = subject.or(precedents.is_none().then_some(Subject::Uncommitted));
                subject.map(|subject| notes.repo()?.check(&subject)).transpose()?
            }
        };
        Ok(checked.iter().map(render::checked).chain(precedents.iter().map(render::precedents)).collect())
    }

    fn remember(&self, notes: &Notes) -> Result<String> {
        let (text, ids, tags) = (self.required("text")?, self.list("ids")?, self.list("tags")?);
        if let Some(source) = self.optional("source")? {
            let kind = self
                .optional("kind")?
                .filter(|kind| kind != "note")
                .or(tags.first().cloned())
                .unwrap_or_default();
            let item =
                Item { kind, text, quote: self.required("quote")?, about: [self.list("at")?, ids].concat() };
            let note =
                notes.repo()?.answer_material(&source, &item, self.agent.as_deref().unwrap_or("agent"))?;
            return Ok(format!("Saved {}. It waits for a person's review.", note.id));
        }
        let kind =
            self.optional("kind")?.map(|kind| kind.parse::<Kind>().map_err(Error::request)).transpose()?;
        let at: Vec<OsString> = self.list("at")?.into_iter().map(Into::into).collect();
        let rationale = self.optional("rationale")?.unwrap_or_default();
        let action = match self.optional("action")? {
            None if !ids.is_empty() && kind != Some(Kind::Invariant) => {
                return Err(Error::request(
                    "`ids` needs an `action`: supersede, revise, retire or merge, or add to cite them",
                ));
            }
            action => action.unwrap_or("add".into()),
        };
        let agent = self.agent.clone();
        let patterns = [(self.optional("guard")?, false), (self.optional("guard_regex")?, true)];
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
                topic: self.optional("topic")?,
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
                "material" => match notes.repo()?.next_material(self.optional("done")?.as_deref())? {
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
        match self.optional("view")? {
            Some(name) => view(&name),
            None => ["pending", "stale", "duplicates", "patterns"].into_iter().map(view).collect(),
        }
    }
}

fn code_index<'a>(notes: &Notes<'a>) -> Result<CodeIndex<'a>> {
    notes.repo()?.code(SyncMode::Full, &|_, _, _| {})
}
