//! `ingest`: material goes to a model or to the attached agent, and what it can cite comes back as pending notes.

mod accept;
mod material;
mod sources;
mod task;

use std::path::PathBuf;

use postil_memory::files;
use serde::Serialize;

use self::accept::accept_item;
pub use self::accept::{Dropped, Item};
pub use self::material::Material;
pub(crate) use self::sources::worth_reading;
pub use self::sources::{Conversation, Reading, Turn};
use self::sources::{label_of, materials_of};
use crate::base::{Error, Model, ModelError, Provider, Question, Result, text};
use crate::index::{CodeIndex, Progress, Repo};
use crate::models::{connect_model, metered};
use crate::notes::{Note, Notes};

/// A model that answers this many in a row with nonsense will do so with the rest.
const MAX_BAD_REPLIES: usize = 3;

#[derive(Debug, Default, Serialize)]
pub struct Ingested {
    pub notes: Vec<Note>,
    pub dropped: Vec<Dropped>,
    /// Passages that a model answered now.
    pub sent: usize,
    /// Sources with nothing new in them.
    pub unchanged: usize,
    /// What waits for the agent, or in a dry run what would be sent.
    pub materials: Vec<Material>,
    /// Each is left for the next run.
    pub failed: Vec<Failure>,
    /// How many sources were not reached, after a failure that would have met them too.
    pub postponed: usize,
}

#[derive(Debug, Serialize)]
pub struct Failure {
    pub source: String,
    pub error: String,
}

struct Run<'a> {
    code: &'a CodeIndex<'a>,
    is_dry_run: bool,
    model: Option<Box<dyn Model>>,
    bad_replies: usize,
    report: Ingested,
}

#[tracing::instrument(level = "debug", skip_all)]
pub(crate) fn ingest(
    code: &CodeIndex,
    readings: &[Reading],
    is_dry_run: bool,
    progress: Progress,
) -> Result<Ingested> {
    let repo = code.repo;
    let mut run = Run { code, is_dry_run, model: None, bad_replies: 0, report: Ingested::default() };
    if run.calls_model() {
        run.model = Some(connect_model(&Notes::of(repo))?);
    }
    // Two runs at once would each send what the other is sending.
    let _lock = files::lock(&repo.engine.data().path().join("ingest.lock"))?;
    for (index, reading) in readings.iter().enumerate() {
        progress("reading", index, readings.len());
        let (failures, outcome) = (run.report.failed.len(), run.read(reading));
        let must_stop = matches!(outcome, Err(Error::Model(ModelError::Unavailable(_))))
            || run.bad_replies >= MAX_BAD_REPLIES;
        if let Err(error) = outcome {
            run.fail(label_of(repo, reading), &error);
        }
        if let Reading::Conversation(Conversation { file, .. }) = reading
            && run.calls_model()
        {
            repo.journal.settle_transcript(&file.to_string_lossy(), run.report.failed.len() == failures)?;
        }
        if must_stop {
            run.report.postponed = readings.len() - index - 1;
            break;
        }
    }
    Ok(run.report)
}

/// Those that sessions have left, and that are still there.
pub(crate) fn queued_transcripts(repo: &Repo) -> Result<Vec<PathBuf>> {
    let (there, gone): (Vec<String>, _) = repo
        .journal
        .queued_transcripts(repo.id())?
        .into_iter()
        .partition(|path| PathBuf::from(path).is_file());
    gone.iter().try_for_each(|path| repo.journal.settle_transcript(path, true))?;
    Ok(there.into_iter().map(PathBuf::from).collect())
}

/// The next material for the agent, and how many wait. `done` is the one that it has finished with.
pub(crate) fn next_material(repo: &Repo, done: Option<&str>) -> Result<Option<(Material, usize)>> {
    if let Some(id) = done {
        mark_sent(repo, &offered_material(repo, id)?, "agent")?;
    }
    let offers: Vec<Material> = repo.journal.offers(repo.id())?;
    let waiting = offers.len();
    Ok(offers.into_iter().next().map(|material| (material, waiting)))
}

/// An agent's answer to some material, held to the same rules as a model's.
pub(crate) fn answer_material(repo: &Repo, id: &str, item: &Item, agent: &str) -> Result<Note> {
    accept_item(repo, &offered_material(repo, id)?, item, agent)?
        .map_err(|dropped| Error::request(format!("not saved: {}", dropped.reason)))
}

fn offered_material(repo: &Repo, id: &str) -> Result<Material> {
    let offer = repo.journal.offers::<Material>(repo.id())?.into_iter().find(|material| material.id == id);
    offer
        .ok_or_else(|| Error::request(format!("no material with the id `{}` is waiting", text::line(id, 40))))
}

fn mark_sent(repo: &Repo, material: &Material, model: &str) -> Result<()> {
    Ok(repo.journal.record_sent(repo.id(), &material.id, &material.digests, &material.source, model)?)
}

impl Run<'_> {
    fn calls_model(&self) -> bool {
        !self.is_dry_run && self.code.repo.settings.llm.provider != Provider::Agent
    }

    fn fail(&mut self, source: String, error: &Error) {
        self.report.failed.push(Failure { source, error: error.explain() });
    }

    fn read(&mut self, reading: &Reading) -> Result<()> {
        let materials = materials_of(self.code, reading, self.model.as_deref())?;
        self.report.unchanged += usize::from(materials.is_empty());
        for material in materials {
            if !self.calls_model() {
                if !self.is_dry_run {
                    self.code.repo.journal.offer(
                        self.code.repo.id(),
                        &material.id,
                        material.session.as_deref(),
                        &material,
                    )?;
                }
                self.report.materials.push(material);
            } else if self.bad_replies < MAX_BAD_REPLIES {
                match self.send(&material) {
                    Err(error @ Error::Model(ModelError::BadReply(_))) => {
                        self.bad_replies += 1;
                        self.fail(material.source, &error);
                    }
                    outcome => outcome?,
                }
            }
        }
        Ok(())
    }

    fn send(&mut self, material: &Material) -> Result<()> {
        let (Some(model), name) = (&self.model, &self.code.repo.settings.llm.model) else { return Ok(()) };
        let question = Question {
            instruction: &material.instruction,
            text: &material.prompt(),
            image: None,
            schema: Some(&material.schema()),
        };
        let mut items =
            accept::items_in(&metered(&Notes::of(self.code.repo), "chat", || model.answer(&question))?)?;
        // A sentence of a document may name two files, but one of a session says one thing.
        let mut quotes = rustc_hash::FxHashSet::default();
        items.retain(|item| material.task != task::Task::Session || quotes.insert(item.quote.clone()));
        for item in items {
            match accept_item(self.code.repo, material, &item, name)? {
                Ok(note) => self.report.notes.push(note),
                Err(dropped) => self.report.dropped.push(dropped),
            }
        }
        (self.bad_replies, self.report.sent) = (0, self.report.sent + 1);
        mark_sent(self.code.repo, material, name)
    }
}
