//! Private notes that another clone or copy of this project left behind, and how they come here.

use postil_memory::{NoteDir, Registration, files};

use super::Worktree;
use super::identity::{Known, blank, described, id_file, is_same_project, origin_file, stored_id};
use crate::base::{Error, Result, text};

impl Worktree {
    pub fn known(&self) -> Known {
        Known::of(&self.registration)
    }

    /// The registered repositories, and those of which only a folder of notes is left, as after a lost journal.
    fn all_clones(&self) -> Result<Vec<Registration>> {
        let mut all = self.journal.repositories()?;
        let folders =
            std::fs::read_dir(self.engine.data().path().join("notes")).into_iter().flatten().flatten();
        for id in folders.filter_map(|folder| folder.file_name().into_string().ok()) {
            if all.iter().all(|known| known.id != id) {
                all.push(blank(id));
            }
        }
        Ok(all)
    }

    fn is_copy_of(&self, id: &str) -> bool {
        std::fs::read_to_string(origin_file(self.git.common_dir())).is_ok_and(|origin| origin.trim() == id)
    }

    /// Gives this clone the id, and so the private notes, of one that was deleted or replaced, or that it is a copy of.
    pub fn reattach(&self, id: &str) -> Result<()> {
        let earlier = self.all_clones()?.into_iter().find(|known| known.id == id).ok_or_else(|| {
            Error::with_hint(format!("no repository has the id `{id}`"), "`postil repos` lists them")
        })?;
        if earlier.id == self.id() {
            return Ok(());
        }
        if stored_id(&earlier.common_dir).as_deref() == Some(id) && !self.is_copy_of(id) {
            let message = format!("the repository `{id}` is still at {}", earlier.root.display());
            return Err(Error::with_hint(
                message,
                "to give its notes to another clone, use `postil note share`",
            ));
        }
        let _lock = self.engine.data().lock()?;
        NoteDir::hand_over(self.engine.data(), self.id(), id)?;
        self.journal.move_stories(self.id(), id)?;
        files::replace(&id_file(self.git.common_dir()), format!("{id}\n").as_bytes())?;
        let _ = std::fs::remove_file(origin_file(self.git.common_dir()));
        self.journal.register(&Registration { is_removed: true, ..self.registration.clone() })?;
        Ok(self.journal.register(&described(&self.git, Registration { is_removed: false, ..earlier }))?)
    }

    /// Points out private notes that may be this clone's, where we cannot tell.
    pub fn warn_of_stranded_notes(&self) -> Result<()> {
        for other in self.all_clones()?.into_iter().filter(|other| other.id != self.id()) {
            let (id, root) = (&other.id, other.root.display());
            let is_gone = stored_id(&other.common_dir).as_ref() != Some(id);
            if !(self.is_copy_of(id) || (is_gone && is_same_project(&self.engine, &self.git, &other))) {
                continue;
            }
            let count = NoteDir::private(self.engine.data(), id).load(&mut Vec::new()).len();
            let (notes, step) = (
                text::count(count, "private note"),
                format!("`postil add --reattach {id}` brings them here"),
            );
            match () {
                () if count == 0 => {}
                () if other.root.as_os_str().is_empty() => self.warn(format!("another clone left {notes}; {step}")),
                () if is_gone => self.warn(format!("an earlier clone at {root} left {notes}; {step}")),
                () => self.warn(format!(
                    "this repository and {root} are copies of one, and that one has its {notes}; {step}, or delete {} to leave them there",
                    origin_file(self.git.common_dir()).display()
                )),
            }
        }
        Ok(())
    }

    pub(crate) fn learn_first_commit(&self, first_commit: String) -> Result<()> {
        self.journal
            .register(&Registration { first_commit: Some(first_commit), ..self.registration.clone() })?;
        self.warn_of_stranded_notes()
    }
}
