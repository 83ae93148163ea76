//! Folders of note files. The files are the truth, so every read goes to them.

mod confirmed;
mod parsed;
mod stamp;
mod versions;

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::time::Duration;

use xxhash_rust::xxh3::xxh3_64;

pub use self::versions::FormerVersion;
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
    versions: PathBuf,
    /// The committed files that a sparse checkout keeps off the disk, by where they would be.
    left_out: BTreeMap<PathBuf, Vec<u8>>,
}

#[derive(Clone, Debug)]
pub struct Stored {
    pub note: Note,
    pub place: Place,
    pub file: PathBuf,
    /// The file's path within its folder or the trash.
    pub name: PathBuf,
    pub modified: Option<jiff::Timestamp>,
    /// Its file bears another note's id, so it goes by [`NoteDir::id_of`] its name.
    pub is_copy: bool,
}

impl NoteDir {
    /// Kept by us at the top of the notebook; not a note.
    pub const MAP: &str = "MAP.md";
    /// The folder within a topic that holds its superseded notes.
    pub const HISTORY: &str = "_history";

    pub fn private(data: &DataFolder, repository: &str) -> Self {
        Self::new(data, Place::Private, data.path().join("notes").join(repository), repository, "private")
    }

    pub fn shared(data: &DataFolder, repository: &str, worktree: &Path) -> Self {
        Self::new(data, Place::Shared, worktree.join(".postil").join("notes"), repository, "shared")
    }

    pub fn notebook(data: &DataFolder) -> Self {
        Self::new(data, Place::Notebook, data.path().join("notebook"), "notebook", "")
    }

    fn new(data: &DataFolder, place: Place, folder: PathBuf, owner: &str, in_trash: &str) -> Self {
        let [trash, versions] = ["trash", "versions"].map(|name| data.path().join(name).join(owner));
        Self { place, folder, trash: trash.join(in_trash), versions, left_out: BTreeMap::new() }
    }

    pub fn with_left_out(self, left_out: BTreeMap<PathBuf, Vec<u8>>) -> Self {
        Self { left_out, ..self }
    }

    fn files_in(&self, folder: &Path, problems: &mut Vec<Problem>) -> Vec<PathBuf> {
        let is_listed = |file: &&PathBuf| {
            let is_hidden = |part: &std::ffi::OsStr| part.as_encoded_bytes().starts_with(b".");
            file.strip_prefix(folder).is_ok_and(|name| !name.iter().any(is_hidden))
        };
        list(folder, problems).into_iter().chain(self.left_out.keys().filter(is_listed).cloned()).collect()
    }

    pub fn bytes_of(&self, file: &Path) -> std::io::Result<Vec<u8>> {
        fs::read(file).or_else(|error| self.left_out.get(file).cloned().ok_or(error))
    }

    /// Every readable note. A broken file adds to `problems` and stops nothing.
    pub fn load(&self, problems: &mut Vec<Problem>) -> Vec<Stored> {
        self.confirmed(self.load_from(&self.folder, problems))
    }

    /// Some of what [`Self::load`] gave before, by [`Stored::name`].
    pub fn load_named<'a>(&self, names: impl Iterator<Item = &'a Path>) -> Vec<Stored> {
        let read = |name: &Path| self.read(self.folder.join(name), name.to_owned(), &mut Vec::new()).ok();
        self.confirmed(names.filter_map(read).collect())
    }

    fn confirmed(&self, mut notes: Vec<Stored>) -> Vec<Stored> {
        let confirmations = if notes.is_empty() { Vec::new() } else { self.confirmations() };
        if !confirmations.is_empty() {
            notes.iter_mut().for_each(|stored| self.apply_confirmations(&mut stored.note, &confirmations));
        }
        notes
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

    fn load_from(&self, folder: &Path, problems: &mut Vec<Problem>) -> Vec<Stored> {
        let mut notes = Vec::new();
        for file in self.files_in(folder, problems).into_iter().filter(|file| is_note(file)) {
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
        let (parsed, size, modified) = match (file.metadata(), self.left_out.get(&file)) {
            (Ok(meta), _) if meta.len() > MAX_FILE_BYTES => {
                return Err(problem((
                    1,
                    format!("is over the {} KiB that a note may have", MAX_FILE_BYTES >> 10),
                )));
            }
            (Ok(meta), _) => {
                (parsed::file(&file, &meta).map_err(unreadable)?, meta.len(), meta.modified().ok())
            }
            (Err(_), Some(bytes)) => (note_file::parse(&files::decode(bytes)), bytes.len() as u64, None),
            (Err(error), None) => return Err(unreadable(error)),
        };
        let (mut note, faults) = parsed.map_err(problem)?;
        problems.extend(faults.into_iter().map(problem));
        if note.text.is_empty() && size > 0 {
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
        let modified = modified.and_then(|time| time.try_into().ok());
        Ok(Stored { note, place: self.place, file, name, modified, is_copy: false })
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
        let text = self.render(&note, "");
        let name = create_beside(&self.folder, &name, text.as_bytes())?;
        self.keep_if_shared(&note.id, &name, text.as_bytes());
        Ok(Stored {
            note,
            place: self.place,
            file: self.folder.join(&name),
            name,
            modified: Some(jiff::Timestamp::now()),
            is_copy: false,
        })
    }

    /// Writes a changed note back, and keeps its former version. Hold [`DataFolder::lock`] from before it was read.
    pub fn save(&self, stored: &Stored) -> Result<()> {
        let earlier = self.bytes_of(&stored.file).map_err(Error::io("read", &stored.file))?;
        self.save_as_typed(stored, &files::decode(&earlier))
    }

    /// As [`Self::save`], with the comments, order and unknown keys of `typed`.
    pub fn save_as_typed(&self, stored: &Stored, typed: &str) -> Result<()> {
        self.keep_current(stored)?;
        self.write(stored, self.render(&stored.note, typed).as_bytes())?;
        self.drop_confirmations(&stored.note.id);
        Ok(())
    }

    fn write(&self, stored: &Stored, bytes: &[u8]) -> Result<()> {
        files::replace(&stored.file, bytes)?;
        self.keep_if_shared(&stored.note.id, &stored.name, bytes);
        Ok(())
    }

    /// Until it is committed, a shared file is one `git clean` away from being gone. It has been written, so a
    /// data folder that takes no copy is no reason to report a failure.
    fn keep_if_shared(&self, id: &str, name: &Path, bytes: &[u8]) {
        if self.place == Place::Shared {
            let _ = self.keep_version(id, name, bytes);
            self.sweep();
        }
    }

    /// Moves a note here from another folder, as `stored` now has it. The file as it was stays as a version.
    pub fn move_from(&self, from: &Self, stored: &Stored) -> Result<Stored> {
        from.keep_current(stored)?;
        let earlier = files::read_text(&stored.file)?.unwrap_or_default();
        let text = self.render(&stored.note, &earlier);
        let name = Path::new(stored.name.file_name().unwrap_or_default());
        let name = create_beside(&self.folder, name, text.as_bytes())?;
        self.keep_if_shared(&stored.note.id, &name, text.as_bytes());
        files::remove(&stored.file)?;
        Ok(Stored { place: self.place, file: self.folder.join(&name), name, ..stored.clone() })
    }

    fn render(&self, note: &Note, earlier: &str) -> String {
        // In the notebook the folder is the topic.
        let topic = note.topic.clone().filter(|_| self.place != Place::Notebook);
        note_file::render(&Note { topic, ..note.clone() }, earlier)
    }

    pub fn move_to_trash(&self, stored: &Stored) -> Result<Stored> {
        if stored.place == Place::Shared && !self.confirmations().is_empty() {
            // The file in the trash must have what its confirmations say.
            self.save(stored)?;
        }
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
        let copy = self.copy_in(stored, folder, name)?;
        files::remove(&stored.file)?;
        Ok(copy)
    }

    fn copy_in(&self, stored: &Stored, folder: &Path, name: &Path) -> Result<Stored> {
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

        Ok(Stored { place: self.place, file, name, ..stored.clone() })
    }

    /// Gives every private file, in the trash and among the versions too, to another repository's id.
    pub fn hand_over(data: &DataFolder, from: &str, to: &str) -> Result<()> {
        let (old, new) = (Self::private(data, from), Self::private(data, to));
        for stored in old.load(&mut Vec::new()) {
            new.take(&stored, &stored.name)?;
        }
        for kind in ["notes", "trash", "versions"] {
            let [old, new] = [from, to].map(|id| data.path().join(kind).join(id));
            for file in list(&old, &mut Vec::new()) {
                let bytes = fs::read(&file).map_err(Error::io("read", &file))?;
                if files::create_private(&new.join(file.strip_prefix(&old).unwrap_or(&file)), &bytes)? {
                    files::remove(&file)?;
                }
            }
        }
        Ok(())
    }

    /// Deletes the half-written files that killed writers left behind.
    pub fn sweep(&self) {
        const SURELY_ABANDONED: Duration = Duration::from_secs(60);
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

/// An id that was typed by hand may be any text.
fn file_name_for(id: &str) -> String {
    let is_plain =
        id.len() <= 64 && id.bytes().all(|byte| byte.is_ascii_lowercase() || byte.is_ascii_digit());
    if is_plain { id.to_owned() } else { id_from(xxh3_64(id.as_bytes())) }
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
