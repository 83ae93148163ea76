//! Where a note's code is now, and whether it has changed.
//!
//! A note's file holds only where it was put and a baseline. The rest is worked out from history each time,
//! so following code writes nothing that a person owns.

mod baseline;
mod files;
mod incoming;
mod lines;
mod nearness;
mod resolved;
mod successor;
mod symbols;

use std::ops::Range;
use std::sync::Arc;
use std::time::Duration;

use postil_git::RepoPath;
use postil_memory::Stored;
use postil_syntax::{Fingerprint, Source, patch};
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_64;

use self::baseline::Baseline;
pub(crate) use self::baseline::anchor_at;
pub(crate) use self::nearness::Nearness;
use self::resolved::{Question, Resolved};
use crate::base::{ChangedWords, Result, text};
use crate::history::{Commit, Reach, line_history, load_commit, real_changes};
use crate::index::{Followed, Repo, Sighting};
use crate::worktree::{Location, Part, Version};

const MAX_CHANGE_LINES: usize = 40;
/// Code less like the noted code than this, under a name that fell free, is something else.
const STRANGER: f32 = 0.4;
/// When this much of a file or a class has changed, any note on it is in doubt.
const MUCH_CHANGED: f32 = 0.25;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Deserialize, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum State {
    Fresh,
    Stale,
    Lost,
}

impl State {
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Fresh => "fresh",
            Self::Stale => "stale",
            Self::Lost => "lost",
        }
    }
}

/// An anchor as it stands in the working tree. A lost one gives its last path and no lines.
#[derive(Clone, Debug, Serialize)]
pub struct Anchor {
    #[serde(flatten)]
    pub location: Location,
    pub state: State,
    /// For a stale anchor, in answers that ask for it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub change: Option<AnchorChange>,
    /// From 0 and half-open; a symbol's decorators included.
    #[serde(skip)]
    pub lines: Option<Range<u32>>,
}

/// What happened to the code since its note was written or confirmed.
#[derive(Clone, Debug, Serialize)]
pub struct AnchorChange {
    /// The latest commit that changed it.
    pub commit: Option<Commit>,
    pub uncommitted: bool,
    /// Empty if the earlier text is not to be had.
    pub diff: String,
}

/// Some code in one version of a file.
#[derive(Clone)]
struct Code {
    path: RepoPath,
    source: Arc<Source>,
    bytes: Range<u32>,
}

impl Code {
    fn fingerprint(&self) -> Fingerprint {
        self.source.fingerprint(&self.bytes)
    }

    fn lines(&self) -> Range<u32> {
        let lines = self.source.lines_of(&self.bytes);
        lines.start..lines.end.min(self.source.line_count())
    }
}

/// Resolves anchors, and on being dropped saves what will make that quicker next time.
pub(crate) struct AnchorResolver<'a> {
    repo: &'a Repo,
    /// Content hashes of the working files looked at so far.
    contents: FxHashMap<RepoPath, Option<i64>>,
    /// And of HEAD's.
    committed: FxHashMap<RepoPath, Option<i64>>,
    edits: Option<Option<u64>>,
    is_keeping: Option<bool>,
    resolved: Vec<(String, u64, Resolved)>,
    sightings: Vec<(i64, Sighting)>,
    followed: Vec<(i64, Followed)>,
    time_spent: Duration,
    /// For a baseline's fingerprint, what has changed since. Many notes may share one.
    changes: FxHashMap<String, Option<ChangedWords>>,
}

fn key(anchor: &postil_memory::Anchor) -> i64 {
    xxh3_64(format!("{}\0{:?}\0{:?}", anchor.at, anchor.commit, anchor.fingerprint).as_bytes()) as i64
}

impl<'a> AnchorResolver<'a> {
    pub(crate) fn new(repo: &'a Repo) -> Self {
        Self {
            repo,
            contents: FxHashMap::default(),
            committed: FxHashMap::default(),
            edits: None,
            is_keeping: None,
            resolved: Vec::new(),
            sightings: Vec::new(),
            followed: Vec::new(),
            time_spent: Duration::ZERO,
            changes: FxHashMap::default(),
        }
    }

    fn content(&mut self, path: &RepoPath) -> Result<Option<i64>> {
        if let Some(&known) = self.contents.get(path) {
            return Ok(known);
        }
        let content = self.repo.read_bytes(Version::Working, path)?.map(|bytes| xxh3_64(&bytes) as i64);
        self.contents.insert(path.clone(), content);
        Ok(content)
    }

    /// The file that the anchor was last found in, if that file is still the same.
    fn sighting(&mut self, anchor: &postil_memory::Anchor) -> Result<Option<RepoPath>> {
        let Some((path, content)) = self.repo.index()?.sighting(key(anchor))? else {
            return Ok(None);
        };
        Ok((self.content(&path)? == Some(content)).then_some(path))
    }

    /// False only if the anchor is surely not at or below `path`. Far cheaper than resolving it.
    pub(crate) fn may_be_in(&mut self, anchor: &postil_memory::Anchor, path: &RepoPath) -> Result<bool> {
        if path.is_root() || anchor.at.as_bytes().starts_with(path.as_bytes()) || anchor.at.ends_with('/') {
            return Ok(true);
        }
        Ok(self.sighting(anchor)?.map_or(!self.repo.is_out_of_time(), |seen| seen.is_within(path)))
    }

    /// By its own baseline, unless the code is as another confirmation of the note saw it.
    pub(crate) fn resolve(
        &mut self,
        note: &Stored,
        anchor: &postil_memory::Anchor,
        explain: bool,
    ) -> Result<Anchor> {
        const MAX_ALTERNATIVES: usize = 4;
        let mut best = self.resolve_one(note, anchor, explain)?;
        for other in anchor.alternatives.iter().take(MAX_ALTERNATIVES) {
            if best.state > State::Fresh {
                best =
                    std::cmp::min_by_key(best, self.resolve_one(note, other, explain)?, |found| found.state);
            }
        }
        Ok(best)
    }

    /// Whether uncommitted edits are all that has changed under a stale anchor.
    pub(super) fn is_only_edited(&mut self, note: &Stored, anchor: &postil_memory::Anchor) -> Result<bool> {
        let change = (!self.repo.is_out_of_time()).then(|| self.resolve(note, anchor, true)).transpose()?;
        Ok(change.and_then(|own| own.change).is_some_and(|change| change.commit.is_none()))
    }

    fn resolve_one(
        &mut self,
        note: &Stored,
        anchor: &postil_memory::Anchor,
        explain: bool,
    ) -> Result<Anchor> {
        let question = Question(note, anchor, explain);
        if let Some(kept) = self.recall(question)? {
            return Ok(kept);
        }
        let found = self.follow(question)?;
        self.keep(question, &found)?;
        Ok(found)
    }

    fn follow(&mut self, Question(note, anchor, explain): Question) -> Result<Anchor> {
        let lost = |location| Ok(Anchor { location, state: State::Lost, change: None, lines: None });
        let Some(target) = self.repo.stored_target(&anchor.at)? else {
            return lost(Location::whole(RepoPath::from_bytes(anchor.at.as_str()), false));
        };
        let baseline = Baseline::of(self.repo, note, anchor, target)?;
        let path = baseline.target.path.clone();
        let mut is_broad = baseline.target.part == Part::File;
        let (location, code) = match &baseline.target.part {
            Part::Folder => {
                let Some(now) = files::follow_folder(self.repo, &baseline)? else {
                    return lost(Location::whole(path, true));
                };
                return Ok(Anchor {
                    location: Location::whole(now, true),
                    state: State::Fresh,
                    change: None,
                    lines: None,
                });
            }
            Part::File => {
                let Some(now) = files::follow_file(self.repo, &baseline)? else {
                    return lost(Location::whole(path, false));
                };
                let code = self.repo.read(Version::Working, &now)?.map(|source| Code {
                    path: now.clone(),
                    bytes: source.whole(),
                    source,
                });
                (Location::whole(now, false), code)
            }
            Part::Lines(_) => {
                let Some(code) = lines::follow(self.repo, &baseline)? else {
                    return lost(Location::whole(path, false));
                };
                (Location::of_lines(code.path.clone(), &code.lines()), Some(code))
            }
            Part::Symbol(name) => {
                match symbols::follow(self.repo, &baseline, name, key(anchor), &mut self.followed)? {
                    Some(found) => {
                        is_broad = found.symbol.is_type();
                        (Location::of_symbol(found.path.clone(), &found.symbol), Some(found.code()))
                    }
                    None => {
                        return lost(Location { symbol: Some(name.clone()), ..Location::whole(path, false) });
                    }
                }
            }
        };
        if self.sighting(anchor)?.as_ref() != Some(&location.path)
            && let Some(content) = self.content(&location.path)?
        {
            self.sightings.push((key(anchor), (location.path.clone(), content)));
        }
        let mut stale =
            code.as_ref().filter(|code| baseline.fingerprint.is_some_and(|then| then != code.fingerprint()));
        if let Some(now) = stale.filter(|_| is_broad)
            && self.is_beside_the_point(&baseline, now, &note.note.text)?
        {
            stale = None;
        }
        if let (None, Some(now), Part::Lines(_)) = (stale, &code, &baseline.target.part) {
            stale = lines::changed_block(self.repo, &baseline, now)?.then_some(now);
        }
        Ok(Anchor {
            state: if stale.is_some() || anchor.is_stale { State::Stale } else { State::Fresh },
            change: stale.filter(|_| explain).map(|code| self.change(&baseline, code)).transpose()?,
            lines: code.filter(|_| location.line.is_some()).map(|code| code.lines()),
            location,
        })
    }

    /// Whether a file or a class changed only a little, and in nothing that its note speaks of.
    fn is_beside_the_point(&mut self, baseline: &Baseline, now: &Code, text: &str) -> Result<bool> {
        // An anchor of the first release keeps the meaning that it was made with, until it is confirmed.
        let Some(then) = baseline.fingerprint.filter(|then| !then.is_unversioned()) else { return Ok(false) };
        let key = format!("{then} {} {:?}", now.path, now.bytes);
        if !self.changes.contains_key(&key)
            && !postil_syntax::is_binary(now.source.bytes())
            && !self.repo.is_out_of_time()
        {
            let between =
                |then: Code| ChangedWords::between((&then.source, then.lines()), (&now.source, now.lines()));
            self.changes.insert(key.clone(), baseline.code(self.repo)?.map(between));
        }
        let changed = self.changes.get(&key).and_then(Option::as_ref);
        Ok(changed.is_some_and(|changed| changed.share < MUCH_CHANGED && !changed.bear_on(text)))
    }

    /// Where a version of its file has an anchor's lines just as they were noted.
    pub(crate) fn noted_lines(
        &self,
        note: &Stored,
        anchor: &postil_memory::Anchor,
        source: &Arc<Source>,
    ) -> Result<Option<Range<u32>>> {
        let Some(target) = self.repo.stored_target(&anchor.at)? else { return Ok(None) };
        Ok(Baseline::of(self.repo, note, anchor, target)?.only_window(source).map(|code| code.lines()))
    }

    fn change(&self, baseline: &Baseline, now: &Code) -> Result<AnchorChange> {
        let repo = self.repo;
        let diff =
            baseline.code(repo)?.filter(|_| !postil_syntax::is_binary(now.source.bytes())).map(|then| {
                let lines = patch(&then.source, then.lines(), &now.source, now.lines()).lines;
                let shown =
                    lines.iter().take(MAX_CHANGE_LINES).map(|line| text::clip(line, 200).into_owned() + "\n");
                shown.chain((lines.len() > MAX_CHANGE_LINES).then(|| "…\n".to_owned())).collect()
            });
        let (latest, uncommitted) = match &repo.head {
            None => (None, true),
            Some(head) if baseline.target.part == Part::File => {
                let in_head = repo
                    .read(Version::Tree(head.tree), &now.path)?
                    .map(|source| source.fingerprint(&source.whole()));
                (
                    real_changes(repo, repo.index()?.file_history(&now.path)?.iter(), 1)?.pop(),
                    in_head != Some(now.fingerprint()),
                )
            }
            Some(_) => {
                let history = repo
                    .tolerate(line_history(repo, &now.path, &now.source, &[now.lines()], Reach::LATEST))?
                    .unwrap_or_default();
                (history.commits.first().copied(), !history.uncommitted.is_empty())
            }
        };
        let incoming = incoming::cause(repo, baseline, now)?;
        let commit = match (incoming, latest) {
            (Some((id, _)), _) => Some(load_commit(repo, id)?),
            (None, Some(id)) if !baseline.includes(repo, id)? => Some(load_commit(repo, id)?),
            _ => None,
        };
        let uncommitted = incoming.map_or(uncommitted, |(_, has_own_lines)| has_own_lines);
        // Deleting lines leaves none to be uncommitted.
        let is_edited = || {
            repo.uncommitted_paths().is_ok_and(|paths| paths.contains(&now.path))
                || repo.engine.buffered_paths(repo.root()).contains(&now.path)
        };
        Ok(AnchorChange {
            uncommitted: uncommitted || (commit.is_none() && is_edited()),
            commit,
            diff: diff.unwrap_or_default(),
        })
    }
}

impl Drop for AnchorResolver<'_> {
    fn drop(&mut self) {
        if !(self.sightings.is_empty() && self.followed.is_empty() && self.resolved.is_empty())
            && let Ok(index) = self.repo.index()
        {
            index.keep_anchors(&self.sightings, &self.followed);
            index.note_down_all(self.resolved.iter().map(|(name, stamp, kept)| (&**name, *stamp, kept)));
        }
    }
}

#[cfg(test)]
mod tests {
    use expect_test::expect;

    use super::*;
    use crate::fixture::Fixture;
    use crate::notes::{Draft, Notes, add_note, show_note};

    const TOTAL: &str = "def total(items, discount):\n    subtotal = sum(item.price * item.count for item in items)\n    return subtotal - discount.amount_for(subtotal)\n";
    const SHIPPING: &str = "def shipping(order):\n    weight = sum(parcel.grams for parcel in order.parcels)\n    return RATES.lookup(order.country, weight)\n";

    /// Where a note on the file, on `total` and on its second line stand after a commit.
    fn after(files: &[(&str, &str)]) -> String {
        let mut fixture = Fixture::new();
        fixture.commit("Add", &[("cart.py", &format!("{TOTAL}\n{SHIPPING}"))]);
        let at = ["cart.py", "cart.py#total", "cart.py:2"].map(Into::into).into();
        let id = add_note(
            &Notes::of(&fixture.repo()),
            &Draft { text: "Cents only".into(), at, ..Draft::default() },
        )
        .unwrap()
        .note
        .id;
        let anchors = show_note(&Notes::of(&fixture.commit("Change", files).repo()), &id).unwrap().anchors;
        anchors
            .iter()
            .map(|anchor| format!("{} {}", anchor.location, anchor.state.as_str()))
            .collect::<Vec<_>>()
            .join(", ")
    }

    #[test]
    fn moving_and_reformatting_leave_an_anchor_fresh() {
        expect!["shop/basket.py fresh, shop/basket.py#total fresh, shop/basket.py:2 fresh"]
            .assert_eq(&after(&[("cart.py", ""), ("shop/basket.py", &format!("{TOTAL}\n{SHIPPING}"))]));
        expect!["cart.py fresh, cart.py#total fresh, cart.py:4 fresh"]
            .assert_eq(&after(&[("cart.py", &format!("\n\n{}\n{SHIPPING}", TOTAL.replace(" * ", "*")))]));
        expect!["cart.py stale, sums.py#total fresh, sums.py:2 fresh"]
            .assert_eq(&after(&[("cart.py", SHIPPING), ("sums.py", TOTAL)]));
    }

    #[test]
    fn what_was_resolved_is_kept_until_its_file_changes() {
        let mut fixture = Fixture::new();
        fixture.commit("Add", &[("cart.py", TOTAL)]);
        let draft = Draft { text: "Cents only".into(), at: vec!["cart.py#total".into()], ..Draft::default() };
        add_note(&Notes::of(&fixture.repo()), &draft).unwrap();
        let told = |fixture: &Fixture| {
            let repo = fixture.repo();
            let (stored, mut resolver) = (Notes::of(&repo).all().remove(0), AnchorResolver::new(&repo));
            let was_kept =
                resolver.recall(Question(&stored, &stored.note.anchors[0], true)).unwrap().is_some();
            let Anchor { state, change, .. } =
                resolver.resolve(&stored, &stored.note.anchors[0], true).unwrap();
            (
                was_kept,
                state,
                change.and_then(|own| own.commit).map(|commit| commit.subject).unwrap_or_default(),
            )
        };
        fixture.commit("Add it", &[("cart.py", &TOTAL.replace("subtotal - ", "subtotal + "))]);
        assert_eq!(told(&fixture), (false, State::Stale, "Add it".into()));
        assert_eq!(
            told(fixture.commit("Other", &[("ship.py", SHIPPING)])),
            (true, State::Stale, "Add it".into())
        );
        std::fs::write(fixture.root().join("cart.py"), TOTAL).unwrap();
        assert_eq!(told(&fixture), (false, State::Fresh, String::new()));
        assert_eq!(told(fixture.commit("Drop", &[("cart.py", "")])), (false, State::Lost, String::new()));
        assert_eq!(told(&fixture), (true, State::Lost, String::new()));
        std::fs::write(fixture.root().join("cart.py"), TOTAL).unwrap();
        assert_eq!(told(&fixture), (false, State::Fresh, String::new()));
    }

    #[test]
    fn only_the_anchors_on_what_changed_go_stale_or_get_lost() {
        expect!["cart.py fresh, cart.py#total stale, cart.py:2 fresh"].assert_eq(&after(&[(
            "cart.py",
            &format!("{}\n{SHIPPING}", TOTAL.replace("subtotal - ", "subtotal + ")),
        )]));
        expect!["cart.py fresh, cart.py#amount stale, cart.py:2 fresh"].assert_eq(&after(&[(
            "cart.py",
            &format!("{}\n{SHIPPING}", TOTAL.replace("def total", "def amount")),
        )]));
        expect!["cart.py stale, cart.py#total lost, cart.py lost"]
            .assert_eq(&after(&[("cart.py", SHIPPING)]));
    }
}
