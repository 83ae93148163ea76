//! Which files have changed together, by their present names.

use std::collections::{BTreeMap, BTreeSet};

use postil_git::RepoPath;
use postil_memory::{Deed, LineEdit};
use rustc_hash::FxHashMap;

use super::{Edge, EdgeKind, Graph, Role};
use crate::cochange::Partner;
use crate::index::Touch;
use crate::{Repo, Result};

/// How many of the latest commits are read for the whole project.
const WINDOW: usize = 4000;

/// Two files that met only in wide commits are no pair. A commit of just the two counts 1.
const LEAST_FOCUS: f32 = 0.6;

/// One commit.
#[derive(Clone)]
pub(crate) struct Habit {
    pub commit_id: u32,
    /// In commits back from HEAD, so that a project which has paused looks as it did when active.
    pub age: f32,
    pub author: u32,
    pub is_fix: bool,
    pub paths: Vec<u32>,
}

impl Habit {
    /// No commit has this id.
    pub(crate) const SESSION: u32 = 0;

    /// Less with age, and less for each file of a wide change.
    pub(crate) fn weight(&self, half_life: f32) -> f32 {
        0.5_f32.powf(self.age / half_life) / (self.paths.len().max(1) as f32).sqrt()
    }
}

/// The latest commits, newest first, without merges, bulk commits and cherry-picked copies.
pub(crate) struct Habits {
    pub commits: Vec<Habit>,
    /// For each path, its places in `commits`.
    pub by_path: FxHashMap<u32, Vec<usize>>,
    /// The files of each turn of an agent's session that edited several, and whether all is still uncommitted.
    pub turns: Vec<(BTreeSet<RepoPath>, bool)>,
    /// How often sessions have read or edited each file.
    pub uses: FxHashMap<RepoPath, u32>,
}

impl Repo {
    pub(crate) fn habits(&self, with_sessions: bool) -> Result<Habits> {
        self.index()?.at_once(|| self.read_habits(with_sessions))
    }

    fn read_habits(&self, with_sessions: bool) -> Result<Habits> {
        let sql = "SELECT c.id, c.rank, c.is_fix, c.change_key, m.author_id FROM commits c JOIN messages m ON m.commit_id = c.id
            WHERE c.files BETWEEN 1 AND ? ORDER BY c.rank DESC LIMIT ?";
        let mut rows =
            self.index()?.rows(sql, (self.settings.history.bulk_commit_files, 2 * WINDOW as u32), |row| {
                Ok((
                    row.get::<_, u32>(0)?,
                    row.get::<_, i64>(1)?,
                    row.get::<_, bool>(2)?,
                    row.get::<_, i64>(3)?,
                    row.get::<_, u32>(4)?,
                ))
            })?;
        let lineage = self.lineage()?;
        rows.retain(|row| lineage.reaches(row.0));
        let keys: rustc_hash::FxHashSet<i64> = rows.iter().map(|row| row.3).collect();
        rows.retain(|row| row.3 & 1 == 0 || !keys.contains(&(row.3 ^ 1)));
        let mut habits = Habits {
            commits: Vec::new(),
            by_path: FxHashMap::default(),
            turns: Vec::new(),
            uses: FxHashMap::default(),
        };
        for (age, (commit_id, rank, is_fix, _, author)) in rows.into_iter().take(WINDOW).enumerate() {
            let paths = self.present_paths(commit_id, rank)?;
            paths.iter().for_each(|&path| habits.by_path.entry(path).or_default().push(age));
            habits.commits.push(Habit { commit_id, age: age as f32, author, is_fix, paths });
        }
        if with_sessions && self.replay_index.is_none() {
            self.add_sessions(&mut habits)?;
        }
        Ok(habits)
    }

    fn add_sessions(&self, habits: &mut Habits) -> Result<()> {
        let mut records = self.journal.records_of_repository(self.id())?;
        records.sort_by(|a, b| (&a.session, a.id).cmp(&(&b.session, b.id)));
        for turn in records
            .chunk_by(|last, next| last.session == next.session && !matches!(next.deed, Deed::Prompt(_)))
        {
            let mut edited = BTreeSet::new();
            for record in turn {
                if let Deed::Read(path) | Deed::Edit(LineEdit { path, .. }) = &record.deed {
                    *habits.uses.entry(RepoPath::from_bytes(&**path)).or_default() += 1;
                    edited
                        .extend(matches!(record.deed, Deed::Edit(_)).then(|| RepoPath::from_bytes(&**path)));
                }
            }
            if (2..=self.settings.history.bulk_commit_files as usize).contains(&edited.len()) {
                habits.turns.push((edited, turn.iter().all(|record| !record.is_taken)));
            }
        }
        Ok(())
    }

    /// A commit's files, by the names that they have now.
    pub(crate) fn present_paths(&self, commit_id: u32, rank: i64) -> Result<Vec<u32>> {
        let renames = self.renames()?;
        self.index()?.rows("SELECT path_id FROM changes WHERE commit_id = ?", [commit_id], |row| {
            Ok(renames.follow(row.get(0)?, rank))
        })
    }

    /// A file's commits, newest first, those before the window included. Uncommitted turns of sessions
    /// come first, as commits of their own.
    pub(crate) fn habits_of(&self, habits: &Habits, path: &RepoPath) -> Result<Vec<Habit>> {
        const MOST: usize = 400;
        let recent: FxHashMap<u32, &Habit> =
            habits.commits.iter().map(|habit| (habit.commit_id, habit)).collect();
        let habit = |touch: &Touch| match recent.get(&touch.commit_id) {
            Some(&habit) => Ok(habit.clone()),
            None => Ok(Habit {
                commit_id: touch.commit_id,
                age: 1.5 * WINDOW as f32,
                author: 0,
                is_fix: touch.is_fix,
                paths: self.present_paths(touch.commit_id, touch.rank)?,
            }),
        };
        let turn = |paths: &BTreeSet<RepoPath>| {
            let paths = paths
                .iter()
                .filter_map(|path| self.index().and_then(|index| index.path_id(path)).transpose())
                .collect::<Result<_>>()?;
            Ok(Habit { commit_id: Habit::SESSION, age: 0.0, author: 0, is_fix: false, paths })
        };
        let turns = habits
            .turns
            .iter()
            .filter(|(paths, is_open)| *is_open && paths.contains(path))
            .map(|(paths, _)| turn(paths));
        turns
            .chain(self.file_history(path)?.iter().filter(|touch| !self.is_bulk(touch)).take(MOST).map(habit))
            .collect()
    }
}

impl Habits {
    pub(crate) fn of(&self, path: Option<u32>) -> impl Iterator<Item = &Habit> {
        path.and_then(|path| self.by_path.get(&path)).into_iter().flatten().map(|&at| &self.commits[at])
    }

    pub(crate) fn activity(&self, path: Option<u32>, half_life: f32) -> f32 {
        self.of(path).map(|habit| habit.weight(half_life)).sum()
    }

    pub(crate) fn add_session_edges(&self, graph: &mut Graph) {
        let mut pairs: BTreeMap<(usize, usize), u32> = BTreeMap::new();
        for (paths, _) in &self.turns {
            let files: Vec<usize> = paths
                .iter()
                .filter_map(|path| graph.nodes.binary_search_by(|node| node.path.cmp(path)).ok())
                .collect();
            pairs_of(&files).for_each(|pair| *pairs.entry(pair).or_default() += 1);
        }
        let edge = |((from, to), count): (_, u32)| Edge {
            from,
            to,
            kind: EdgeKind::Session,
            count,
            strength: count as f32,
            evidence: format!("in {} of agents", crate::text::count(count as usize, "turn")),
        };
        graph.edges.extend(pairs.into_iter().map(edge));
    }

    /// Pairs that usually change together, and the tests that this shows.
    pub(crate) fn add_edges(&self, graph: &mut Graph) {
        let places = graph.by_path_id();
        let mut pairs: FxHashMap<(usize, usize), (u32, f32, f32)> = FxHashMap::default();
        for habit in &self.commits {
            let files: Vec<usize> = habit.paths.iter().filter_map(|path| places.get(path).copied()).collect();
            for pair in pairs_of(&files) {
                let (count, weight, focus) = pairs.entry(pair).or_default();
                (*count, *weight) = (*count + 1, *weight + habit.weight(1000.0));
                *focus += 1.0 / (habit.paths.len() - 1) as f32;
            }
        }
        let mut pairs: Vec<_> = pairs.into_iter().collect();
        pairs.sort_by_key(|&(pair, _)| pair);
        let tests: FxHashMap<(usize, usize), usize> = graph
            .edges
            .iter()
            .enumerate()
            .filter(|(_, edge)| edge.kind == EdgeKind::Tests)
            .map(|(at, edge)| ((edge.from, edge.to), at))
            .collect();
        for ((a, b), (count, strength, focus)) in pairs {
            let [first, second] = [a, b].map(|at| &graph.nodes[at]);
            let of = self.of(first.path_id).count().min(self.of(second.path_id).count()) as u32;
            if !Partner::is_usual(count, of, false) || focus < LEAST_FOCUS {
                continue;
            }
            graph.edges.push(Edge {
                from: a,
                to: b,
                kind: EdgeKind::CoChange,
                count,
                strength,
                evidence: format!("in {count} commits"),
            });
            let (from, to) = match (first.role, second.role) {
                (Role::Test, Role::Source) => (a, b),
                (Role::Source, Role::Test) => (b, a),
                _ => continue,
            };
            match tests.get(&(from, to)).map(|&at| &mut graph.edges[at]) {
                Some(known) => {
                    known.evidence += ", by history";
                    (known.count, known.strength) = (known.count + count, known.strength + strength);
                }
                None => graph.edges.push(Edge {
                    from,
                    to,
                    kind: EdgeKind::Tests,
                    count,
                    strength,
                    evidence: "by history".into(),
                }),
            }
        }
    }
}

fn pairs_of(files: &[usize]) -> impl Iterator<Item = (usize, usize)> {
    files.iter().flat_map(|&a| files.iter().filter(move |&&b| a < b).map(move |&b| (a, b)))
}
