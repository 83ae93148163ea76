//! Turns a source into material, leaving out each block that a model has answered before.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use postil_git::RepoPath;
use postil_memory::{Kind, Status, files, id_from};
use postil_syntax::{Language, Source, is_binary};
use rustc_hash::FxHashSet;
use xxhash_rust::xxh3::xxh3_64;

use super::material::{Material, pieces};
use super::task::{READ_IMAGE, Task};
use crate::base::prompt::own_words;
use crate::base::{Error, Model, Question, Result, paths, text, words};
use crate::index::{BestCommits, CodeIndex, Repo};
use crate::models::metered;
use crate::notes::{Filter, Note, Notes, claim_of, find_duplicates, list_notes, named_paths};
use crate::search::{Query, Selection, rank_files};
use crate::worktree::{MAX_PACKED_BYTES, real_path};

const MAX_IMAGE_BYTES: usize = 5 << 20;
const MAX_CHOICES: usize = 20;
const LEAST_CHUNK_BYTES: usize = 500;
const IMAGES: &[(&str, &str)] = &[
    ("png", "image/png"),
    ("jpg", "image/jpeg"),
    ("jpeg", "image/jpeg"),
    ("gif", "image/gif"),
    ("webp", "image/webp"),
];
/// An SVG is more often a logo than a diagram, so it has to be named.
const TEXTS: &[&str] = &["txt", "adoc", "org", "mmd", "mermaid", "puml", "plantuml", "dot", "drawio"];

pub enum Reading {
    /// A document, diagram or image.
    File(PathBuf),
    Conversation(Conversation),
    /// Near-duplicate notes, each group to be drafted as one.
    Duplicates,
    /// The lessons, for rules that they have in common.
    Lessons,
}

/// A transcript, whichever client wrote it.
#[derive(Debug, Default)]
pub struct Conversation {
    pub file: PathBuf,
    /// The client's own id.
    pub session: String,
    pub folder: Option<PathBuf>,
    pub turns: Vec<Turn>,
}

#[derive(Debug, PartialEq)]
pub enum Turn {
    User(String),
    Agent(String),
    Edit(PathBuf),
    Command(String),
    Failure(String),
}

fn ending(file: &Path) -> String {
    file.extension().unwrap_or_default().to_string_lossy().to_lowercase()
}

fn image_type(file: &Path) -> Option<&'static str> {
    IMAGES.iter().find(|(known, _)| *known == ending(file)).map(|(_, media)| *media)
}

impl Reading {
    /// Whether a file that is met in a folder is worth reading.
    pub fn is_design(file: &Path) -> bool {
        Language::of(file.as_os_str().as_encoded_bytes()).is_document()
            || image_type(file).is_some()
            || TEXTS.contains(&&*ending(file))
    }
}

fn blank(task: Task, source: String) -> Material {
    Material { task, source, instruction: task.instruction(), ..Material::default() }
}

fn listed(note: &Note) -> String {
    format!("Note {}:\n{}", note.id, claim_of(&note.text))
}

fn path_inside(repo: &Repo, file: &Path) -> Option<RepoPath> {
    RepoPath::from_relative(real_path(file).strip_prefix(repo.root()).ok()?)
}

/// Of a folder's files, those that git does not ignore. Images come last, as a model may be unable to read any.
pub(crate) fn worth_reading(repo: &Repo, mut files: Vec<PathBuf>) -> Result<Vec<PathBuf>> {
    let known: FxHashSet<&RepoPath> = repo.head_paths()?.iter().chain(repo.uncommitted_paths()?).collect();
    files.retain(|file| path_inside(repo, file).is_none_or(|path| known.contains(&path)));
    files.sort_by_key(|file| image_type(file).is_some());
    Ok(files)
}

pub(super) fn label_of(repo: &Repo, reading: &Reading) -> String {
    match reading {
        Reading::File(file) => path_inside(repo, file).map_or_else(
            || file.file_name().unwrap_or_default().to_string_lossy().into_owned(),
            |path| path.to_string(),
        ),
        Reading::Conversation(talk) => format!("session {}", id_from(xxh3_64(talk.session.as_bytes()))),
        Reading::Duplicates => "similar notes".into(),
        Reading::Lessons => "the lessons".into(),
    }
}

/// With a model, an image is read by it first.
pub(super) fn materials_of(
    code: &CodeIndex,
    reading: &Reading,
    model: Option<&dyn Model>,
) -> Result<Vec<Material>> {
    let repo = code.repo;
    let label = label_of(repo, reading);
    match reading {
        Reading::File(file) => of_file(code, file, label, model),
        Reading::Conversation(talk) => of_conversation(repo, talk, label),
        Reading::Duplicates => {
            let groups = find_duplicates(&Notes::of(repo))?.into_iter();
            let settled = groups.filter(|group| group.iter().all(|note| note.status == Status::Active));
            Ok(settled
                .map(|group| of_notes(repo, Task::Merge, &label, &group))
                .collect::<Result<Vec<_>>>()?
                .concat())
        }
        Reading::Lessons => {
            let mut lessons = list_notes(
                &Notes::of(repo),
                &Filter { statuses: vec![Status::Active], ..Filter::default() },
            )?;
            lessons.retain(|note| matches!(note.kind, Kind::Lesson | Kind::DeadEnd));
            // Neighbours in the code are likeliest to share a cause.
            lessons.sort_by_key(|note| {
                (note.anchors.first().map(|anchor| anchor.location.path.clone()), note.id.clone())
            });
            let average = lessons.iter().map(|note| note.text.len()).sum::<usize>() / lessons.len().max(1);
            let groups =
                lessons.chunks((chunk_bytes(repo) / average.max(1)).max(2)).filter(|group| group.len() > 1);
            Ok(groups
                .map(|group| of_notes(repo, Task::Invariants, &label, group))
                .collect::<Result<Vec<_>>>()?
                .concat())
        }
    }
}

fn chunk_bytes(repo: &Repo) -> usize {
    let (llm, usual) = (&repo.settings.llm, crate::base::Llm::default().chunk_chars);
    // Ollama silently drops what is over its usual context of 4,096 tokens, and no request of ours can raise that.
    let is_tight = llm.provider == crate::base::Provider::Ollama && llm.chunk_chars == usual;
    (if is_tight { usual / 2 } else { llm.chunk_chars } as usize).max(LEAST_CHUNK_BYTES)
}

/// Joins the unsent blocks, in order, into as few materials as will hold them.
fn packed_materials(
    repo: &Repo,
    form: &Material,
    blocks: impl IntoIterator<Item = (u64, String)>,
) -> Result<Vec<Material>> {
    let mut materials: Vec<Material> = Vec::new();
    for (digest, text) in blocks {
        match materials.last_mut() {
            _ if repo.journal.was_sent(repo.id(), digest)? => {}
            Some(last) if last.text.len() + text.len() < chunk_bytes(repo) => {
                last.text += &format!("\n\n{text}");
                last.digests.push(digest);
            }
            _ => {
                materials.push(Material { id: id_from(digest), text, digests: vec![digest], ..form.clone() })
            }
        }
    }
    Ok(materials)
}

fn of_notes(repo: &Repo, task: Task, label: &str, notes: &[Note]) -> Result<Vec<Material>> {
    let mut blocks: Vec<String> = notes.iter().map(listed).collect();
    blocks.sort();
    let text = Notes::of(repo).impersonal(&blocks.join("\n\n"));
    let form =
        Material { choices: notes.iter().map(|note| note.id.clone()).collect(), ..blank(task, label.into()) };
    packed_materials(repo, &form, [(xxh3_64(format!("{task:?}{text}").as_bytes()), text)])
}

fn of_conversation(repo: &Repo, talk: &Conversation, label: String) -> Result<Vec<Material>> {
    let session = id_from(xxh3_64(talk.session.as_bytes()));
    if repo.journal.is_forgotten(&session)? {
        return Ok(Vec::new());
    }
    let (notes, mut edited) = (Notes::of(repo), Vec::new());
    let mut words = |turn: &Turn| {
        Some(match turn {
            Turn::User(prompt) => notes.impersonal(&format!("User: {}", own_words(prompt)?)),
            Turn::Agent(words) => notes.impersonal(&format!("Agent: {words}")),
            Turn::Command(line) => format!("[ran {}]", text::line(&notes.impersonal(line), 200)),
            Turn::Failure(output) => {
                format!("[failed: {}]", text::line(text::tail(&notes.impersonal(output), 300), 300))
            }
            Turn::Edit(file) => {
                let folder = talk.folder.as_deref().unwrap_or(repo.root());
                // The transcript may come from another clone.
                let path = path_inside(repo, &folder.join(file))
                    .or_else(|| RepoPath::from_relative(file.strip_prefix(folder).unwrap_or(file)))?;
                edited.push(path.to_string());
                format!("[edited {path}]")
            }
        })
    };
    let mut blocks = Vec::new();
    for (index, text) in talk.turns.iter().enumerate().filter_map(|(index, turn)| Some((index, words(turn)?)))
    {
        let block = |piece: &str| (xxh3_64(format!("{session}{index}{piece}").as_bytes()), piece.to_owned());
        blocks.extend(pieces(&text, chunk_bytes(repo)).into_iter().map(block));
    }
    let mut materials = packed_materials(
        repo,
        &Material { session: Some(session.clone()), ..blank(Task::Session, label) },
        blocks,
    )?;
    for material in &mut materials {
        let (here, elsewhere): (Vec<String>, _) =
            edited.iter().cloned().partition(|path| material.text.contains(path));
        material.choices = existing_files(repo, [here, named_in(repo, &material.text)?, elsewhere].concat());
    }
    Ok(materials)
}

fn of_file(code: &CodeIndex, file: &Path, label: String, model: Option<&dyn Model>) -> Result<Vec<Material>> {
    let repo = code.repo;
    let limit = if image_type(file).is_some() { MAX_IMAGE_BYTES } else { MAX_PACKED_BYTES };
    if file.metadata().is_ok_and(|meta| meta.len() > limit as u64) {
        return Err(Error::request(format!("it is over {} MB", limit >> 20)));
    }
    let bytes = std::fs::read(file).map_err(postil_memory::Error::io("read", file))?;
    let (digest, name, notes) = (xxh3_64(&bytes), file.as_os_str().as_encoded_bytes(), Notes::of(repo));
    let form = Material {
        document: path_inside(repo, file).map(|path| path.to_string()),
        ..blank(Task::Document, label)
    };
    let text = match (image_type(file), repo.journal.reading(digest)?, model) {
        (Some(_), Some(reading), _) => reading,
        (Some(media), None, Some(model)) if !repo.journal.was_sent(repo.id(), digest)? => {
            let question = Question {
                instruction: READ_IMAGE,
                text: "Read this image.",
                image: Some((media, &bytes)),
                schema: None,
            };
            let reading = notes.impersonal(&metered(&notes, "chat", || model.answer(&question))?);
            repo.journal.record_reading(digest, &reading).map(|()| reading)?
        }
        (Some(_), ..) => {
            return packed_materials(
                repo,
                &Material { image: Some(file.to_owned()), ..form },
                [(digest, String::new())],
            );
        }
        _ if Language::of(name).is_packed() => repo.engine.unpacked(bytes).map_err(Error::request)?,
        _ => Some(files::decode(&bytes))
            .filter(|text| !is_binary(text.as_bytes()))
            .ok_or_else(|| Error::request("it is not text, a PDF, a Word file or an image"))?,
    };
    if text.trim().is_empty() {
        return Err(Error::request("it has no text; a scanned page can be given as an image"));
    }
    let source = Source::new(
        if Language::of(name).is_document() { name } else { b"md" },
        notes.impersonal(&text).into(),
    );
    let headings = source.outline().symbols.iter().map(|section| section.lines.start);
    let starts: Vec<u32> = [0].into_iter().chain(headings).chain([source.line_count()]).collect();
    let mut blocks = Vec::new();
    for pair in starts.windows(2) {
        let section = String::from_utf8_lossy(source.slice(&source.bytes_of(&(pair[0]..pair[1]))));
        blocks.extend(
            pieces(&section, chunk_bytes(repo))
                .into_iter()
                .map(|piece| (xxh3_64(piece.as_bytes()), piece.to_owned())),
        );
    }
    let mut materials = packed_materials(repo, &form, blocks)?;
    for material in &mut materials {
        material.choices = existing_files(
            repo,
            [named_in(repo, &material.text)?, likely_code(code, &material.text)?].concat(),
        );
        material.choices.retain(|path| Some(path) != form.document.as_ref());
    }
    Ok(materials)
}

fn existing_files(repo: &Repo, mut paths: Vec<String>) -> Vec<String> {
    let mut seen = rustc_hash::FxHashSet::default();
    paths.retain(|path| seen.insert(path.clone()) && repo.root().join(path).is_file());
    paths.truncate(MAX_CHOICES);
    paths
}

fn named_in(repo: &Repo, text: &str) -> Result<Vec<String>> {
    Ok(named_paths(repo, text)?.iter().map(|target| target.path.to_string()).collect())
}

/// The source files that best match a text's most frequent words.
fn likely_code(code: &CodeIndex, text: &str) -> Result<Vec<String>> {
    const MAX_WORDS: usize = 24;
    let repo = code.repo;
    let mut counts: BTreeMap<String, usize> = BTreeMap::new();
    for word in text
        .split(|c: char| !c.is_alphanumeric() && c != '_')
        .filter(|word| word.len() < 60 && !words::stems(word).is_empty())
    {
        // An identifier says more than a word.
        *counts.entry(word.to_owned()).or_default() += words::stems(word).len().pow(2);
    }
    let mut ranked: Vec<(String, usize)> = counts.into_iter().collect();
    ranked.sort_by_key(|(_, count)| std::cmp::Reverse(*count));
    let query = Query::parse(
        &ranked.into_iter().take(MAX_WORDS).map(|(word, _)| word).collect::<Vec<_>>().join(" "),
        &Vec::new(),
    )?;
    let files = if query.is_empty() || repo.head.is_none() {
        Vec::new()
    } else {
        rank_files(code, &query, &BestCommits::of(&query.terms()), Selection::ALL)?
    };
    let sources = files
        .into_iter()
        .map(|file| file.document.path)
        .filter(|path| Language::of(path.file_name()).is_code() && !paths::is_test(path));
    Ok(sources.take(MAX_CHOICES / 2).map(|path| path.to_string()).collect())
}
