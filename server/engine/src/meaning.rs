//! Optional embeddings of notes and commits, so that search finds them in other words.

mod store;

use std::collections::HashMap;
use std::time::Duration;

use postil_git::Oid;
use postil_memory::{self as memory, Status};
use serde::Serialize;
use xxhash_rust::xxh3::xxh3_64;

use self::store::{Shelf, Store};
use crate::index::oid_at;
use crate::{Caller, Error, Model, Notes, Progress, Result, text};

const BATCH: usize = 32;
/// Small models read about this much.
const MAX_TEXT_CHARS: usize = 800;
const SEARCH_PATIENCE: Duration = Duration::from_secs(4);
/// Models differ in how alike they find unrelated texts, so a likeness counts by how far it rises above these.
const UNRELATED: &[&str] = &[
    "Update the changelog for the release.",
    "The meeting was moved to Thursday afternoon.",
    "Rename a variable and fix a typo in a comment.",
    "This function returns the number of items in the list.",
];
/// The rise at which a text starts to count, and that at which it counts in full.
const RISE: (f32, f32) = (0.22, 0.7);

/// How near each is to a query, from 0 to 1.
#[derive(Default)]
pub(crate) struct Near {
    notes: HashMap<Vec<u8>, f32>,
    pub commits: Vec<(Oid, f32)>,
}

#[derive(Debug, Serialize)]
pub struct Embedded {
    /// Now, or in a dry run those that would be.
    pub count: usize,
    /// In a dry run.
    pub texts: Vec<String>,
}

struct Wanted {
    shelf: Shelf,
    key: Vec<u8>,
    text: String,
}

fn key_of(note: &memory::Note) -> Vec<u8> {
    xxh3_64(note.text.as_bytes()).to_le_bytes().into()
}

impl Near {
    pub(crate) fn of_note(&self, note: &memory::Note) -> f32 {
        if self.notes.is_empty() { 0.0 } else { self.notes.get(&key_of(note)).copied().unwrap_or(0.0) }
    }
}

/// Either is evidence on its own, and both are more.
pub(crate) fn fused(by_words: f32, nearness: f32) -> f32 {
    by_words + (1.0 - by_words) * 0.9 * nearness
}

impl Notes<'_> {
    fn store(&self) -> Result<Store> {
        Store::open(&self.engine.data().path().join("index/vectors.db"), &self.settings.llm.embedding_model)
    }

    fn unembedded(&self, store: &Store, with_commits: bool) -> Result<Vec<Wanted>> {
        let mut all: Vec<Wanted> = UNRELATED
            .iter()
            .map(|text| Wanted { shelf: Shelf::Unrelated, key: text.as_bytes().into(), text: (*text).into() })
            .collect();
        let notes =
            self.all().into_iter().map(|stored| stored.note).filter(|note| note.status != Status::Pending);
        all.extend(notes.map(|note| Wanted {
            shelf: Shelf::Notes,
            key: key_of(&note),
            text: crate::notes::claim_of(&note.text).to_owned(),
        }));
        if let Some(repo) = self.repo.ok().filter(|repo| with_commits && repo.head.is_some()) {
            let sql = "SELECT c.oid, m.subject || char(10) || m.body FROM commits c JOIN messages m ON m.commit_id = c.id WHERE c.files > 0 ORDER BY c.rank DESC LIMIT ?";
            all.extend(repo.index()?.rows(sql, [self.settings.llm.embedded_commits], |row| {
                Ok(Wanted {
                    shelf: Shelf::Commits,
                    key: oid_at(row, 0)?.as_bytes().into(),
                    text: row.get(1)?,
                })
            })?);
        }
        let mut known = store.keys()?;
        all.retain(|wanted| !wanted.text.trim().is_empty() && known.insert(wanted.key.clone()));
        Ok(all)
    }

    fn sendable(&self, words: &str) -> String {
        text::line(&self.impersonal(words), MAX_TEXT_CHARS)
    }

    /// Stores the batch's vectors. Returns the query's, and whether a change of dimension emptied the store.
    fn embed_batch(
        &self,
        model: &dyn Model,
        store: &Store,
        batch: &[Wanted],
        query: Option<&str>,
    ) -> Result<(Vec<f32>, bool)> {
        let texts: Vec<String> =
            batch.iter().map(|wanted| &*wanted.text).chain(query).map(|text| self.sendable(text)).collect();
        let mut vectors =
            self.metered("embedding", || model.embed(&texts, query.map(|_| SEARCH_PATIENCE)))?;
        let was_emptied = store.fit(vectors[0].len())?;
        store.add(
            batch.iter().zip(&vectors).map(|(wanted, vector)| (wanted.shelf, &wanted.key[..], &vector[..])),
        )?;
        Ok((vectors.pop().unwrap_or_default(), was_emptied))
    }

    /// Embeds the notes and latest commits that are not yet. What is done stays, if a call fails.
    pub fn embed(&self, is_dry_run: bool, progress: Progress) -> Result<Embedded> {
        if self.settings.llm.embedding_model.is_empty() {
            return Err(Error::with_hint(
                "no embedding model is set",
                "run `postil config set llm.embedding_model NAME`",
            ));
        }
        let store = self.store()?;
        let mut wanted = self.unembedded(&store, true)?;
        let own = |wanted: &[Wanted]| wanted.iter().filter(|wanted| wanted.shelf != Shelf::Unrelated).count();
        if is_dry_run {
            return Ok(Embedded {
                count: own(&wanted),
                texts: wanted.iter().map(|wanted| self.sendable(&wanted.text)).collect(),
            });
        }
        let (model, mut count, mut done) = (self.connect()?, 0, 0);
        while done < wanted.len() {
            progress("embedding", done, wanted.len());
            let batch = &wanted[done..wanted.len().min(done + BATCH)];
            (count, done) = (count + own(batch), done + batch.len());
            if self.embed_batch(&*model, &store, batch, None)?.1 {
                (wanted, done) = (self.unembedded(&store, true)?, 0);
            }
        }
        Ok(Embedded { count, texts: Vec::new() })
    }

    /// One call, which also takes in new notes. If it fails, search goes by words alone.
    pub(crate) fn near(&self, query: &str) -> Near {
        if self.settings.llm.embedding_model.is_empty()
            || self.caller == Caller::Hook
            || query.trim().is_empty()
        {
            return Near::default();
        }
        self.look_near(query).unwrap_or_else(|error| {
            self.warnings.add(format!("searched by words alone: {}", error.explain()));
            Near::default()
        })
    }

    fn look_near(&self, query: &str) -> Result<Near> {
        let (store, model) = (self.store()?, self.connect()?);
        let mut vector = Vec::new();
        // Once more if the first answer shows that the dimension has changed.
        for _ in 0..2 {
            let (wanted, was_emptied);
            wanted = self.unembedded(&store, false)?;
            (vector, was_emptied) =
                self.embed_batch(&*model, &store, &wanted[..wanted.len().min(BATCH)], Some(query))?;
            if wanted.len() > BATCH || was_emptied {
                self.warnings
                    .add("not everything is embedded yet; `postil ingest --embed` does the rest".into());
            }
            if !was_emptied {
                break;
            }
        }
        let unrelated = store.nearest(Shelf::Unrelated, &vector)?;
        let floor = (unrelated.iter().map(|(_, likeness)| likeness).sum::<f32>()
            / unrelated.len().max(1) as f32)
            .clamp(0.0, 0.95);
        let near = |shelf| {
            let scaled = |(key, likeness): (Vec<u8>, f32)| {
                (key, (((likeness - floor) / (1.0 - floor) - RISE.0) / (RISE.1 - RISE.0)).min(1.0))
            };
            Result::Ok(
                store
                    .nearest(shelf, &vector)?
                    .into_iter()
                    .map(scaled)
                    .filter(|(_, nearness)| *nearness > 0.0),
            )
        };
        let commits = near(Shelf::Commits)?
            .filter_map(|(key, nearness)| Some((Oid::from_bytes(&key)?, nearness)))
            .collect();
        Ok(Near { notes: near(Shelf::Notes)?.collect(), commits })
    }
}
