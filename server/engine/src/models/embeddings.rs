//! Optional embeddings of notes and commits, so that search finds them in other words.

use std::collections::HashMap;
use std::time::Duration;

use postil_git::Oid;
use postil_memory::{self as memory, Status};
use serde::Serialize;
use xxhash_rust::xxh3::xxh3_64;

use super::{connect_model, metered};
use crate::base::{Error, Model, Result, text};
use crate::index::{Corpus, Progress, Vectors};
use crate::notes::{Notes, claim_of};

const BATCH: usize = 32;
/// Small models read about this much.
const MAX_TEXT_CHARS: usize = 800;
const SEARCH_TIMEOUT: Duration = Duration::from_secs(4);
/// Models differ in how alike they find unrelated texts, so a similarity counts by how far it rises above these.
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
    corpus: Corpus,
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

fn unembedded(notes: &Notes, store: &Vectors, with_commits: bool) -> Result<Vec<Wanted>> {
    let mut all: Vec<Wanted> = UNRELATED
        .iter()
        .map(|text| Wanted { corpus: Corpus::Unrelated, key: text.as_bytes().into(), text: (*text).into() })
        .collect();
    let found =
        notes.all().into_iter().map(|stored| stored.note).filter(|note| note.status != Status::Pending);
    all.extend(found.map(|note| Wanted {
        corpus: Corpus::Notes,
        key: key_of(&note),
        text: claim_of(&note.text).to_owned(),
    }));
    if let Some(repo) = notes.repo.ok().filter(|repo| with_commits && repo.head.is_some()) {
        let messages = repo.index()?.latest_messages(notes.settings.llm.embedded_commits)?.into_iter();
        all.extend(messages.map(|(oid, text)| Wanted {
            corpus: Corpus::Commits,
            key: oid.as_bytes().into(),
            text,
        }));
    }
    let mut known = store.keys()?;
    all.retain(|wanted| !wanted.text.trim().is_empty() && known.insert(wanted.key.clone()));
    Ok(all)
}

fn sendable(notes: &Notes, words: &str) -> String {
    text::line(&notes.impersonal(words), MAX_TEXT_CHARS)
}

/// Stores the batch's vectors. Returns the query's, and whether a change of dimension emptied the store.
fn embed_batch(
    notes: &Notes,
    model: &dyn Model,
    store: &Vectors,
    batch: &[Wanted],
    query: Option<&str>,
) -> Result<(Vec<f32>, bool)> {
    let texts: Vec<String> =
        batch.iter().map(|wanted| &*wanted.text).chain(query).map(|text| sendable(notes, text)).collect();
    let mut vectors = metered(notes, "embedding", || model.embed(&texts, query.map(|_| SEARCH_TIMEOUT)))?;
    let was_emptied = store.fit(vectors[0].len())?;
    store.add(
        batch.iter().zip(&vectors).map(|(wanted, vector)| (wanted.corpus, &wanted.key[..], &vector[..])),
    )?;
    Ok((vectors.pop().unwrap_or_default(), was_emptied))
}

/// Embeds the notes and latest commits that are not yet. What is done stays, if a call fails.
pub(crate) fn embed_all(notes: &Notes, is_dry_run: bool, progress: Progress) -> Result<Embedded> {
    if notes.settings.llm.embedding_model.is_empty() {
        return Err(Error::with_hint(
            "no embedding model is set",
            "run `postil config set llm.embedding_model NAME`",
        ));
    }
    let store = Vectors::open(notes.engine.data(), &notes.settings.llm.embedding_model)?;
    let mut wanted = unembedded(notes, &store, true)?;
    let own = |wanted: &[Wanted]| wanted.iter().filter(|wanted| wanted.corpus != Corpus::Unrelated).count();
    if is_dry_run {
        return Ok(Embedded {
            count: own(&wanted),
            texts: wanted.iter().map(|wanted| sendable(notes, &wanted.text)).collect(),
        });
    }
    let (model, mut count, mut done) = (connect_model(notes)?, 0, 0);
    while done < wanted.len() {
        progress("embedding", done, wanted.len());
        let batch = &wanted[done..wanted.len().min(done + BATCH)];
        (count, done) = (count + own(batch), done + batch.len());
        if embed_batch(notes, &*model, &store, batch, None)?.1 {
            (wanted, done) = (unembedded(notes, &store, true)?, 0);
        }
    }
    Ok(Embedded { count, texts: Vec::new() })
}

/// One call, which also takes in new notes. If it fails, search goes by words alone.
#[tracing::instrument(level = "debug", skip_all)]
pub(crate) fn near_texts(notes: &Notes, query: &str) -> Near {
    if notes.settings.llm.embedding_model.is_empty() || query.trim().is_empty() {
        return Near::default();
    }
    look_near(notes, query).unwrap_or_else(|error| {
        notes.warnings.add(format!("searched by words alone: {}", error.explain()));
        Near::default()
    })
}

fn look_near(notes: &Notes, query: &str) -> Result<Near> {
    let (store, model) =
        (Vectors::open(notes.engine.data(), &notes.settings.llm.embedding_model)?, connect_model(notes)?);
    let mut vector = Vec::new();
    // Once more if the first answer shows that the dimension has changed.
    for _ in 0..2 {
        let (wanted, was_emptied);
        wanted = unembedded(notes, &store, false)?;
        (vector, was_emptied) =
            embed_batch(notes, &*model, &store, &wanted[..wanted.len().min(BATCH)], Some(query))?;
        if wanted.len() > BATCH || was_emptied {
            notes
                .warnings
                .add("not everything is embedded yet; `postil ingest --embed` does the rest".into());
        }
        if !was_emptied {
            break;
        }
    }
    let unrelated = store.nearest(Corpus::Unrelated, &vector)?;
    let floor = (unrelated.iter().map(|(_, similarity)| similarity).sum::<f32>()
        / unrelated.len().max(1) as f32)
        .clamp(0.0, 0.95);
    let near = |corpus| {
        let scaled = |(key, similarity): (Vec<u8>, f32)| {
            (key, (((similarity - floor) / (1.0 - floor) - RISE.0) / (RISE.1 - RISE.0)).min(1.0))
        };
        Result::Ok(
            store.nearest(corpus, &vector)?.into_iter().map(scaled).filter(|(_, nearness)| *nearness > 0.0),
        )
    };
    let commits = near(Corpus::Commits)?
        .filter_map(|(key, nearness)| Some((Oid::from_bytes(&key)?, nearness)))
        .collect();
    Ok(Near { notes: near(Corpus::Notes)?.collect(), commits })
}
