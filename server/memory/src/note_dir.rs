//! Folders of note files. The files are the truth, so every read goes to them.

mod parsed;

use std::fs;
use std::path::{Path, PathBuf};
use std::time::Duration;

use xxhash_rust::xxh3::xxh3_64;

use crate::note::id_from;
use crate::{DataFolder, Error, Note, Problem, Result, Status, files, note_file};

const MAX_FILE_BYTES: u64 = 1 << 20;
const MAX_SLUG_CHARS: usize = 40;
const MAX_DEPTH: usize = 12;

#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Place {
    Private,
    /// In the repository's `.postil/notes/`.
    Shared,
    /// In a topic, and in no repository.
    Notebook,
}

/// One folder of notes, and where its notes go when they are removed.
#[derive(Clone, Debug)]
pub struct NoteDir {
    pub place: Place,
    pub folder: PathBuf,
    trash: PathBuf,
}

#[derive(Clone, Debug)]
pub struct Stored {
    pub note: Note,
    pub place: Place,
    pub file: PathBuf,
    /// The file's path within its folder or the trash.
    pub name: PathBuf,
    pub modified: Option<jiff::Timestamp>,
}

impl NoteDir {
    /// Kept by us at the top of the notebook; not a note.
    pub const MAP: &str = "MAP.md";
    /// The folder within a topic that holds its superseded notes.
    pub const HISTORY: &str = "_history";

    pub fn private(data: &DataFolder, repository: &str) -> Self {
        let trash = data.path().join("trash").join(repository).join("private");
        Self { place: Place::Private, folder: data.path().join("notes").join(repository), trash }
    }

    pub fn shared(data: &DataFolder, repository: &str, worktree: &Path) -> Self {
        let trash = data.path().join("trash").join(repository).join("shared");
        Self { place: Place::Shared, folder: worktree.join(".postil").join("notes"), trash }
    }

    pub fn notebook(data: &DataFolder) -> Self {
        let trash = data.path().join("trash").join("notebook");
        Self { place: Place::Notebook, folder: data.path().join("notebook"), trash }
    }

    /// Every readable note. A broken file adds to `problems` and stops nothing.
    pub fn load(&self, problems: &mut Vec<Problem>) -> Vec<Stored> {
        self.load_from(&self.folder, problems)
    }

    pub fn load_trash(&self, problems: &mut Vec<Problem>) -> Vec<Stored> {
        let mut notes = self.load_from(&self.trash, problems);
        notes.iter_mut().for_each(|stored| stored.note.status = Status::Trashed);
        notes
    }

    /// The files that are kept beside the notes.
    pub fn attachments(&self) -> Vec<PathBuf> {
        list(&self.folder, &mut Vec::new()).into_iter().filter(|file| !is_note(file)).collect()
    }

    /// Changes whenever a note file does, at the cost of listing them.
    pub fn stamp(&self) -> u64 {
        let stamp = |file: &PathBuf| {
            let state = file.metadata().ok().map(|meta| (meta.len(), meta.modified().ok()));
            xxh3_64(format!("{file:?}{state:?}").as_bytes())
        };
        list(&self.folder, &mut Vec::new())
            .iter()
            .filter(|file| is_note(file))
            .map(stamp)
            .fold(0, u64::wrapping_add)
    }

    fn load_from(&self, folder: &Path, problems: &mut Vec<Problem>) -> Vec<Stored> {
        let mut notes = Vec::new();
        for file in list(folder, problems).into_iter().filter(|file| is_note(file)) {
            let name = file.strip_prefix(folder).unwrap_or(&file).to_owned();
            if self.place == Place::Notebook && name == Path::new(Self::MAP) {
                continue;
            }
            match self.read(file, name, problems) {
                Ok(stored) => notes.extend(Some(stored).filter(|stored| !stored.note.text.is_empty())),
                Err(problem) => problems.push(problem),
            }
        }
        notes
    }

    fn read(
        &self,
        file: PathBuf,
        name: PathBuf,
        problems: &mut Vec<Problem>,
    ) -> std::result::Result<Stored, Problem> {
        let problem = |(line, message)| Problem { file: file.clone(), line, message };
        let unreadable = |error: std::io::Error| problem((1, format!("cannot be read: {error}")));
        let meta = file.metadata().map_err(unreadable)?;
        if meta.len() > MAX_FILE_BYTES {
            return Err(problem((
                1,
                format!("is over the {} KiB that a note may have", MAX_FILE_BYTES >> 10),
            )));
        }
        let (mut note, faults) = parsed::file(&file, &meta).map_err(unreadable)?.map_err(problem)?;
        problems.extend(faults.into_iter().map(problem));
        if note.text.is_empty() && meta.len() > 0 {
            problems.push(problem((1, "the note has no text".into())));
        }
        if note.id.is_empty() {
            note.id = Self::id_of(&name);
        }
        if self.place == Place::Notebook {
            let folders = name.parent().into_iter().flatten().take_while(|part| *part != Self::HISTORY);
            note.topic = Some(folders.map(|part| part.to_string_lossy()).collect::<Vec<_>>().join("/"))
                .filter(|t| !t.is_empty());
        }
        let modified = meta.modified().ok().and_then(|time| time.try_into().ok());
        Ok(Stored { note, place: self.place, file, name, modified })
    }

    /// The id of a file that gives none: the same in every clone.
    pub fn id_of(name: &Path) -> String {
        id_from(xxh3_64(name.to_string_lossy().replace('\\', "/").as_bytes()))
    }

    /// Checks text that a person has just edited, before it replaces `file`.
    pub fn parse(file: &Path, text: &str) -> Result<Note> {
        let problem = |(line, message)| Problem { file: file.to_owned(), line, message };
        Ok(note_file::parse(text).map_err(problem)?.0)
    }

    /// All that is wrong with a text, and the note if that is not too much.
    pub fn inspect(file: &Path, text: &str) -> (Option<Note>, Vec<Problem>) {
        let (note, faults) = note_file::parse(&files::decode(text.as_bytes()))
            .map_or_else(|fault| (None, vec![fault]), |(note, faults)| (Some(note), faults));
        (
            note,
            faults
                .into_iter()
                .map(|(line, message)| Problem { file: file.to_owned(), line, message })
                .collect(),
        )
    }

    /// Writes a new note, durably, under a name of its own.
    pub fn add(&self, note: Note) -> Result<Stored> {
        let topic = note.topic.as_deref().filter(|_| self.place == Place::Notebook).unwrap_or_default();
        let name = Path::new(topic).join(format!("{}{}.md", slug(note.title()), note.id));
        let name = create_beside(&self.folder, &name, self.render(&note, "").as_bytes())?;
        Ok(Stored {
            note,
            place: self.place,
            file: self.folder.join(&name),
            name,
            modified: Some(jiff::Timestamp::now()),
        })
    }

    /// Writes a changed note back. Hold [`DataFolder::lock`] from before it was read.
    pub fn save(&self, stored: &Stored) -> Result<()> {
        let earlier = files::read_text(&stored.file)?.unwrap_or_default();
        files::replace(&stored.file, self.render(&stored.note, &earlier).as_bytes())
    }

    fn render(&self, note: &Note, earlier: &str) -> String {
        // In the notebook the folder is the topic.
        let topic = note.topic.clone().filter(|_| self.place != Place::Notebook);
        note_file::render(&Note { topic, ..note.clone() }, earlier)
    }

    pub fn move_to_trash(&self, stored: &Stored) -> Result<Stored> {
        let mut moved = self.relocate(stored, &self.trash, &stored.name)?;
        moved.note.status = Status::Trashed;
        Ok(moved)
    }

    /// Moves a note into this folder as `name`: from its trash, from another folder, or within it.
    pub fn take(&self, stored: &Stored, name: &Path) -> Result<Stored> {
        let moved = self.relocate(stored, &self.folder, name)?;
        Ok(self
            .read(moved.file, moved.name, &mut Vec::new())
            .map(|read| Stored { note: Note { id: moved.note.id, ..read.note }, ..read })?)
    }

    /// Copies first and deletes after, so that a crash leaves two files and never none.
    fn relocate(&self, stored: &Stored, folder: &Path, name: &Path) -> Result<Stored> {
        let bytes = fs::read(&stored.file).map_err(Error::io("read", &stored.file))?;
        let name = create_beside(folder, name, &bytes)?;
        let (file, text) = (folder.join(&name), files::decode(&bytes));
        let typed = Self::parse(&stored.file, &text)?;
        // An id that came from the old name has to be written down.
        if typed.id.is_empty() && Self::id_of(&name) != stored.note.id {
            files::replace(
                &file,
                note_file::render(&Note { id: stored.note.id.clone(), ..typed }, &text).as_bytes(),
            )?;
        }
        fs::remove_file(&stored.file).map_err(Error::io("remove", &stored.file))?;
        Ok(Stored { place: self.place, file, name, ..stored.clone() })
    }

    /// Deletes the half-written files that killed writers left behind.
    pub fn sweep(&self) {
        const SURELY_ABANDONED: Duration = Duration::from_secs(3600);
        for file in list(&self.folder, &mut Vec::new()) {
            let is_ours = file
                .file_name()
                .is_some_and(|name| name.to_string_lossy().starts_with(files::TEMPORARY_PREFIX));
            let age =
                file.metadata().and_then(|meta| meta.modified()).ok().and_then(|time| time.elapsed().ok());
            if is_ours && age.is_some_and(|age| age > SURELY_ABANDONED) {
                let _ = fs::remove_file(file);
            }
        }
    }
}

/// Creates `name` in `folder`, numbered if it is taken, and returns the name used.
fn create_beside(folder: &Path, name: &Path, bytes: &[u8]) -> Result<PathBuf> {
    let stem = name.file_stem().unwrap_or_default().to_string_lossy();
    let (mut free, mut number) = (name.to_owned(), 1);
    while !files::create(&folder.join(&free), bytes)? {
        number += 1;
        free = name.with_file_name(format!("{stem}-{number}.md"));
    }
    Ok(free)
}

fn is_note(file: &Path) -> bool {
    let is_hidden = file.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b"."));
    !is_hidden
        && file
            .extension()
            .is_some_and(|ending| ["md", "markdown"].iter().any(|known| ending.eq_ignore_ascii_case(known)))
}

/// Files below a folder, sorted. Links are not followed: a cloned one could point at any file of the user's.
fn list(folder: &Path, problems: &mut Vec<Problem>) -> Vec<PathBuf> {
    let (mut files, mut folders) = (Vec::new(), vec![(folder.to_owned(), 0)]);
    while let Some((folder, depth)) = folders.pop() {
        match fs::read_dir(&folder) {
            Err(error) if error.kind() == std::io::ErrorKind::NotFound => {}
            Err(error) => problems.push(Problem {
                file: folder,
                line: 1,
                message: format!("cannot be listed: {error}"),
            }),
            Ok(entries) => {
                for entry in entries.flatten() {
                    let is_hidden = entry.file_name().as_encoded_bytes().starts_with(b".");
                    match entry.file_type() {
                        Ok(kind) if kind.is_file() => files.push(entry.path()),
                        Ok(kind) if kind.is_dir() && !is_hidden && depth < MAX_DEPTH => {
                            folders.push((entry.path(), depth + 1))
                        }
                        _ => {}
                    }
                }
            }
        }
    }
    files.sort();
    files
}

/// The title's first words, each followed by a hyphen.
fn slug(title: &str) -> String {
    let mut slug = String::new();
    for word in title.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty()) {
        if slug.chars().count() + word.chars().count() > MAX_SLUG_CHARS {
            break;
        }
        slug = format!("{slug}{}-", word.to_lowercase());
    }
    slug
}
