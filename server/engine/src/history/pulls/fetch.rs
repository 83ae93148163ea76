//! Reads a forge's feeds from the latest change back, and keeps its place so that any run may be cut short.

use std::cell::Cell;
use std::collections::HashSet;
use std::fs::File;
use std::path::PathBuf;

use jiff::Timestamp;
use postil_git::RepoPath;
use postil_memory::{files, redact};
use serde::{Deserialize, Serialize};

use super::review::own_words;
use super::site::{ForgeChoice, chosen_site};
use crate::base::reason::without_form;
use crate::base::{Error, Fetched, ForgeReader, ForgeSite, Result, text};
use crate::index::{Progress, PullCounts, Pulls, Repo};
use crate::worktree::Version;

const MAX_TITLE_CHARS: usize = 300;
const MAX_BODY_CHARS: usize = 20_000;
const MAX_COMMENT_CHARS: usize = 4000;
const REFRESH_SECONDS: i64 = 3600;

#[derive(Debug, Default, Serialize)]
pub struct ForgeStatus {
    /// `None` if nothing was ever fetched.
    #[serde(flatten)]
    pub site: Option<ForgeSite>,
    #[serde(flatten)]
    pub counts: PullCounts,
    /// When a fetch last reached its end.
    pub fetched: Option<Timestamp>,
    /// False while an interrupted fetch has more to read.
    pub complete: bool,
    pub auto_fetch: bool,
    /// After a fetch: the pull requests that were new or had changed.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub updated: Option<usize>,
}

/// How far one feed has been read. Times are the forge's own, so its clock need not agree with ours.
#[derive(Default, Deserialize, Serialize)]
#[serde(default)]
struct Place {
    /// All that was last changed before this is stored.
    read_until: i64,
    /// Of a pass that is under way: the time of its first entry, of its latest, and its next page.
    newest: Option<i64>,
    reached: Option<i64>,
    next: Option<String>,
    entries: usize,
    total: usize,
}

struct Fetcher<'a> {
    pulls: &'a Pulls,
    site: &'a ForgeSite,
    reader: &'a dyn ForgeReader,
    /// The lines of the project's own forms for pull requests and issues.
    form: HashSet<String>,
    updated: Cell<usize>,
}

fn file_of(repo: &Repo) -> PathBuf {
    repo.engine.data().forge(repo.id())
}

fn lock(repo: &Repo) -> Result<File> {
    repo.engine.check_writable()?;
    let lock = files::open_lock(&file_of(repo).with_extension("lock"))?;
    lock.try_lock().map_err(|_| {
        Error::with_hint("another fetch is running for this repository", "try again when it ends")
    })?;
    Ok(lock)
}

fn status_of(repo: &Repo, pulls: &Pulls) -> Result<ForgeStatus> {
    Ok(ForgeStatus {
        site: pulls.state("site")?,
        counts: pulls.counts()?,
        fetched: pulls.state("fetched")?,
        complete: pulls.state("complete")?.unwrap_or(false),
        auto_fetch: repo.settings.forge.auto_fetch,
        updated: None,
    })
}

pub(crate) fn forge_status(repo: &Repo) -> Result<ForgeStatus> {
    match file_of(repo) {
        file if file.exists() => status_of(repo, &Pulls::open(&file)?),
        _ => Ok(ForgeStatus { auto_fetch: repo.settings.forge.auto_fetch, ..ForgeStatus::default() }),
    }
}

/// Returns what there was, as far as it could be read.
pub(crate) fn forget_pulls(repo: &Repo) -> Result<ForgeStatus> {
    let (_lock, status) = (lock(repo)?, forge_status(repo).unwrap_or_default());
    Pulls::remove(&file_of(repo));
    Ok(status)
}

pub(crate) fn fetch_pulls(repo: &Repo, choice: &ForgeChoice, progress: Progress) -> Result<ForgeStatus> {
    let known = forge_status(repo)?;
    let site = chosen_site(repo, choice, known.site.as_ref())?;
    if let Some(old) = known.site.filter(|old| old.project != site.project && known.counts.pull_requests > 0)
    {
        return Err(Error::with_hint(
            format!("the pull requests that are stored are those of {}", old.project),
            "run `postil forge forget` first",
        ));
    }
    fetch_from(repo, &site, false, progress)
}

/// For a background sync: fetches if the user has done so before and has asked for this, but not often.
pub(crate) fn refresh_pulls(repo: &Repo) {
    let refresh = || {
        let Some(pulls) = repo.settings.forge.auto_fetch.then(|| repo.pulls()).flatten() else {
            return Ok(());
        };
        let is_due = pulls
            .state::<i64>("tried")?
            .is_none_or(|tried| (Timestamp::now().as_second() - tried).abs() >= REFRESH_SECONDS);
        match pulls.state("site")? {
            Some(site) if is_due => {
                pulls.set_state("tried", &Timestamp::now().as_second())?;
                fetch_from(repo, &site, true, &|_, _, _| {}).map(drop)
            }
            _ => Ok(()),
        }
    };
    if let Err(error) = refresh() {
        repo.engine.data().log_fault("forge", &error.explain());
    }
}

fn fetch_from(repo: &Repo, site: &ForgeSite, is_background: bool, progress: Progress) -> Result<ForgeStatus> {
    let _lock = lock(repo)?;
    let reader = (repo.engine.options().connect_forge)(site, is_background)?;
    let pulls = Pulls::open(&file_of(repo))?;
    pulls.refresh_words()?;
    // A mistyped address must not take the place of one that has worked.
    if pulls.counts()?.pull_requests == 0 {
        pulls.set_state("site", site)?;
    }
    let fetcher =
        Fetcher { pulls: &pulls, site, reader: &*reader, form: form_lines(repo)?, updated: Cell::new(0) };
    // What changed while a pass was interrupted has moved to pages that it had read by then.
    if fetcher.read_feeds(progress)? {
        fetcher.read_feeds(progress)?;
    }
    pulls.set_state("fetched", &Timestamp::from_second(Timestamp::now().as_second()).unwrap_or_default())?;
    pulls.set_state("complete", &true)?;
    Ok(ForgeStatus { updated: Some(fetcher.updated.get()), ..status_of(repo, &pulls)? })
}

fn form_lines(repo: &Repo) -> Result<HashSet<String>> {
    let is_form = |path: &&RepoPath| {
        let path = path.to_string().to_lowercase();
        ["pull_request_template", "merge_request_template", "issue_template"]
            .iter()
            .any(|name| path.contains(name))
    };
    let mut lines = HashSet::new();
    for path in repo.head_paths()?.iter().filter(is_form) {
        let form =
            files::decode(&repo.read_bytes(Version::Tree(repo.head()?.tree), path)?.unwrap_or_default());
        lines.extend(without_form(&form).lines().map(|line| line.trim().to_owned()));
    }
    lines.retain(|line| line.contains(char::is_alphabetic) && !line.starts_with("```"));
    Ok(lines)
}

impl Fetcher<'_> {
    /// One pass over every feed. True if it took up one that had been interrupted.
    fn read_feeds(&self, progress: Progress) -> Result<bool> {
        let place = |&feed| Ok((feed, self.pulls.state::<Place>(feed)?.unwrap_or_default()));
        let mut open: Vec<(&str, Place)> = self.reader.feeds().iter().map(place).collect::<Result<_>>()?;
        let (is_resumed, mut finished) = (open.iter().any(|(_, place)| place.newest.is_some()), 0);
        // The feeds go back in step, so that a fetch that is cut short has whole pull requests.
        while let Some(at) = (0..open.len()).rev().max_by_key(|&at| open[at].1.reached.unwrap_or(i64::MAX)) {
            let (done, total) = open.iter().fold((finished, finished), |(done, total), (_, place)| {
                (done + place.entries, total + place.total.max(place.entries + 1))
            });
            let report =
                |more: usize| progress("Fetching pull requests", done + more, total.max(done + more + 1));
            let (feed, place) = &mut open[at];
            let has_more = self.read_page(feed, place, &report)?;
            if !has_more {
                finished += place.entries;
                *place =
                    Place { read_until: place.newest.unwrap_or(0).max(place.read_until), ..Place::default() };
            }
            self.pulls.set_state(feed, place)?;
            if !has_more {
                open.remove(at);
            }
        }
        Ok(is_resumed)
    }

    fn read_page(&self, feed: &str, place: &mut Place, report: &dyn Fn(usize)) -> Result<bool> {
        report(0);
        let page = self.reader.page(feed, place.next.as_deref())?;
        self.pulls.set_state("site", self.site)?;
        self.pulls.set_state("complete", &false)?;
        let times = || page.entries.iter().map(|&(time, _)| time);
        place.newest = place.newest.max(times().max());
        place.reached = times().min();
        // A later pass stops early, so the length of the list says nothing of it.
        place.total = page.total.filter(|_| place.read_until == 0).unwrap_or(place.total);
        place.entries += page.entries.len();
        let goes_on = place.reached.is_some_and(|time| time >= place.read_until);
        let mut batch = Vec::new();
        for (at, (time, fetched)) in page.entries.into_iter().enumerate() {
            match fetched.filter(|_| time >= place.read_until) {
                Some(Fetched::Pull(mut pull)) => {
                    // Times are in whole seconds, so the latest may have changed again within its second.
                    let is_known =
                        self.pulls.pull(pull.number)?.is_some_and(|known| known.updated == pull.updated);
                    if is_known && time != place.read_until {
                        continue;
                    }
                    match (self.reader.details(&mut pull)?, pull.number) {
                        (Some(details), number) => {
                            self.keep([Fetched::Pull(pull)].into_iter().chain(details), Some(number))?
                        }
                        (None, _) => batch.push(Fetched::Pull(pull)),
                    }
                    self.updated.set(self.updated.get() + usize::from(!is_known));
                    report(at + 1);
                }
                other => batch.extend(other),
            }
        }
        self.keep(batch.into_iter(), None)?;
        let has_next = page.next.is_some() && page.next != place.next;
        place.next = page.next;
        Ok(goes_on && has_next)
    }

    fn keep(&self, fetched: impl Iterator<Item = Fetched>, whole: Option<u32>) -> Result<()> {
        self.pulls.add(&fetched.map(|one| self.cleaned(one)).collect::<Vec<_>>(), whole)
    }

    /// Secrets go before anything is cut, and forms and bots' words are not kept at all.
    fn cleaned(&self, mut fetched: Fetched) -> Fetched {
        let line = |typed: &str| text::line(&redact(typed), MAX_TITLE_CHARS);
        let description = |typed: &str| {
            let own = without_form(&redact(typed));
            let lines: Vec<&str> = own.lines().filter(|line| !self.form.contains(line.trim())).collect();
            text::clip(lines.join("\n").trim(), MAX_BODY_CHARS).into_owned()
        };
        // It ends up in links, which it must not be able to close.
        let is_link = |url: &String| {
            ["https://", "http://"].iter().any(|scheme| url.starts_with(scheme))
                && url.chars().all(|c| c.is_alphanumeric() || "-._~/:#%=?&+".contains(c))
        };
        let url = match &mut fetched {
            Fetched::Pull(pull) => {
                (pull.title, pull.author) = (line(&pull.title), line(&pull.author));
                pull.body = if pull.is_by_bot { String::new() } else { description(&pull.body) };
                &mut pull.url
            }
            Fetched::Issue(issue) => {
                (issue.title, issue.body) = (line(&issue.title), description(&issue.body));
                &mut issue.url
            }
            Fetched::Remark(remark) => {
                let words = if remark.is_by_bot { String::new() } else { own_words(&redact(&remark.text)) };
                (remark.text, remark.author) =
                    (text::clip(&words, MAX_COMMENT_CHARS).into_owned(), line(&remark.author));
                remark
                    .quote
                    .above
                    .iter_mut()
                    .chain(&mut remark.quote.lines)
                    .for_each(|line| *line = redact(line));
                &mut remark.url
            }
        };
        url.take_if(|url| !is_link(url));
        fetched
    }
}
