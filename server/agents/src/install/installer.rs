//! Works out every file's change before it writes any.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use postil_engine::{Engine, Release, files};

use super::entry::Edited;
use super::ledger::{Install, Ledger, Original, hash};
use super::{Entry, InstallEnv, InstallError, Launch, Part, Setup};

type Result<T> = std::result::Result<T, InstallError>;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Action {
    Install,
    Uninstall,
    /// Updates what is there, and brings back nothing that the user removed or rewrote.
    Refresh,
}

pub struct Installer<'a> {
    engine: &'a Engine,
    ledger: Ledger,
}

pub struct Plan {
    pub changes: Vec<FileChange>,
    /// With no entries left, if that is the end of it.
    install: Install,
}

pub struct FileChange {
    pub file: PathBuf,
    /// Once it is applied, if there was a file to back up.
    pub backup: Option<PathBuf>,
    /// `None` is no file.
    pub before: Option<String>,
    pub after: Option<String>,
    is_executable: bool,
    is_whole_file: bool,
    is_first: bool,
    /// As [`Original::rest`], if the original can still be restored later.
    rest: Option<String>,
}

/// What a client's settings hold of ours.
#[derive(Default)]
pub struct Presence {
    pub parts: BTreeSet<Part>,
    /// What they start, and whether that is just what we would have written.
    pub launches: BTreeSet<(Part, Launch, bool)>,
    pub outdated: BTreeSet<Part>,
    /// Git's hooks that were installed, and no longer start us.
    pub lost: BTreeSet<PathBuf>,
}

fn unusable(file: &Path) -> impl Fn(String) -> InstallError {
    move |cause| InstallError::Unusable { file: file.to_owned(), cause }
}

fn read(file: &Path) -> Result<Option<String>> {
    use std::io::ErrorKind::{InvalidData, NotADirectory, NotFound};
    match std::fs::read_to_string(file) {
        Err(error) if matches!(error.kind(), NotFound | NotADirectory) => Ok(None),
        Err(error) if error.kind() == InvalidData => Err(unusable(file)("it is not UTF-8 text".into())),
        read => read.map(Some).map_err(|error| unusable(file)(format!("it cannot be read: {error}"))),
    }
}

fn without(entries: &[&Entry], text: Option<&str>) -> Edited {
    entries.iter().try_fold(text.map(str::to_owned), |text, entry| entry.take_out(text.as_deref()))
}

fn is_present(entry: &Entry) -> Result<bool> {
    let text = read(&entry.file)?;
    Ok(entry.take_out(text.as_deref()).map_err(unusable(&entry.file))? != text)
}

fn is_blank(text: &str) -> bool {
    matches!(&*text.split_whitespace().collect::<String>(), "" | "{}" | "{\"version\":1}")
}

impl FileChange {
    pub fn diff(&self) -> Vec<String> {
        postil_engine::text::diff(
            self.before.as_deref().unwrap_or_default(),
            self.after.as_deref().unwrap_or_default(),
        )
    }
}

impl<'a> Installer<'a> {
    pub fn new(engine: &'a Engine) -> Self {
        Self { engine, ledger: Ledger::read(engine.data().path()) }
    }

    pub fn plan(&self, setup: &Setup, site: &InstallEnv, action: Action, parts: &[Part]) -> Result<Plan> {
        let entries = (setup.entries)(site);
        let mut keys =
            self.ledger.install(setup.name, site).map(|install| install.entries.clone()).unwrap_or_default();
        let mut chosen = Vec::new();
        for entry in entries.iter().filter(|entry| parts.contains(&entry.part)) {
            let is_chosen = match action {
                Action::Install => true,
                Action::Uninstall => !self.is_shared(entry, setup, site),
                Action::Refresh => self.wants_refresh(entry, &entries, &keys)?,
            };
            if is_chosen {
                chosen.push(entry);
            }
        }
        let mut changes = Vec::new();
        for file in chosen.iter().map(|entry| &entry.file).collect::<BTreeSet<_>>() {
            let all: Vec<&Entry> = entries.iter().filter(|entry| entry.file == *file).collect();
            let own: Vec<&Entry> = chosen.iter().copied().filter(|entry| entry.file == *file).collect();
            changes.extend(self.change(file, &all, &own, action)?);
        }
        match action {
            Action::Uninstall => {
                keys.retain(|key| {
                    entries.iter().any(|entry| !parts.contains(&entry.part) && entry.key() == *key)
                });
            }
            _ => keys.extend(chosen.iter().map(|entry| entry.key())),
        }
        let install = Install {
            client: setup.name.into(),
            version: Release::OURS.into(),
            site: site.clone(),
            entries: keys,
        };
        Ok(Plan { changes, install })
    }

    /// Some clients read one folder of skills.
    fn is_shared(&self, entry: &Entry, setup: &Setup, site: &InstallEnv) -> bool {
        self.ledger.installs.iter().any(|other| {
            other.client != setup.name
                && other.site.project == site.project
                && other.entries.contains(&entry.key())
        })
    }

    fn wants_refresh(&self, entry: &Entry, all: &[Entry], keys: &BTreeSet<String>) -> Result<bool> {
        if is_present(entry)? {
            let as_written = self.ledger.written.get(&entry.file);
            return Ok(as_written.is_none_or(|written| {
                read(&entry.file).is_ok_and(|text| hash(text.as_deref()) == *written)
            }));
        }
        // New in this version, in a part that is still wanted.
        let is_kept = |other: &Entry| {
            other.part == entry.part && keys.contains(&other.key()) && is_present(other).unwrap_or(false)
        };
        Ok(!keys.contains(&entry.key()) && all.iter().any(is_kept))
    }

    fn change(
        &self,
        file: &Path,
        all: &[&Entry],
        chosen: &[&Entry],
        action: Action,
    ) -> Result<Option<FileChange>> {
        let before = match read(file) {
            // A compiled hook holds no line of ours.
            Err(_) if action == Action::Uninstall && all[0].is_executable() => return Ok(None),
            text => text?,
        };
        let edited = match action {
            Action::Uninstall => without(chosen, before.as_deref()),
            _ => chosen.iter().try_fold(before.clone(), |text, entry| entry.put_in(text.as_deref())),
        };
        let mut after = edited.map_err(unusable(file))?;
        if after == before {
            return Ok(None);
        }
        let [rest_before, rest] =
            [&before, &after].map(|text| without(all, text.as_deref()).unwrap_or_default());
        let original =
            self.ledger.originals.get(file).filter(|original| original.rest == hash(rest_before.as_deref()));
        let (is_first, is_last) = (rest_before == before, rest == after);
        if is_last {
            after = match original
                .map(|original| original.backup.as_deref().map(std::fs::read_to_string).transpose())
            {
                Some(Ok(original)) => original,
                _ => after.filter(|text| !is_blank(text) || file.is_symlink()),
            };
        }
        Ok(Some(FileChange {
            file: file.to_owned(),
            backup: None,
            is_executable: before.is_none() && all[0].is_executable(),
            is_whole_file: all[0].is_whole_file(),
            is_first,
            rest: (!is_last && (is_first || original.is_some())).then(|| hash(rest.as_deref())),
            before,
            after,
        }))
    }

    pub fn apply(&mut self, plan: &mut Plan) -> Result<()> {
        let data = self.engine.data();
        let mut apply = || -> postil_engine::Result<()> {
            let _lock = data.lock()?;
            self.ledger = Ledger::read(data.path());
            // Recorded even if a write fails, so that the files before it can be restored.
            let written = plan.changes.iter_mut().try_for_each(|change| self.write(change));
            self.ledger.installs.retain(|other| !other.is(&plan.install.client, &plan.install.site));
            if !plan.install.entries.is_empty() {
                self.ledger.installs.push(plan.install.clone());
            }
            for folder in self.ledger.folders.iter().rev() {
                let _ = std::fs::remove_dir(folder);
            }
            self.ledger.folders.retain(|folder| folder.exists());
            written.and(self.ledger.write(data.path()))
        };
        Ok(apply()?)
    }

    fn write(&mut self, change: &mut FileChange) -> postil_engine::Result<()> {
        let (file, ledger) = (&change.file, &mut self.ledger);
        let is_as_written = ledger.written.remove(file) == Some(hash(change.before.as_deref()));
        if let Some(before) = change.before.as_ref().filter(|_| !is_as_written) {
            let name = file.file_name().unwrap_or_default().to_string_lossy();
            for number in 1.. {
                let path = self
                    .engine
                    .data()
                    .path()
                    .join(format!("backups/{}.{number}", name.trim_start_matches('.')));
                if files::create_private(change.backup.insert(path), before.as_bytes())? {
                    break;
                }
            }
        }
        ledger
            .folders
            .extend(file.ancestors().skip(1).take_while(|folder| !folder.exists()).map(Path::to_owned));
        match &change.after {
            Some(after) => files::replace(file, after.as_bytes())?,
            // Through a link, which is the user's.
            None => files::remove(&file.canonicalize().unwrap_or(file.clone()))?,
        }
        if change.is_executable {
            files::make_executable(file)?;
        }
        if change.is_whole_file && change.after.is_some() {
            ledger.written.insert(file.clone(), hash(change.after.as_deref()));
        }
        let earlier = ledger.originals.remove(file).and_then(|original| original.backup);
        if let Some(rest) = change.rest.clone() {
            let backup = if change.is_first { change.backup.clone() } else { earlier };
            ledger.originals.insert(file.clone(), Original { backup, rest });
        }
        Ok(())
    }

    pub fn presence(&self, setup: &Setup, site: &InstallEnv) -> Result<Presence> {
        // Entries are not outdated for naming another path to this program than the one now typed.
        let site = &match self.ledger.install(setup.name, site) {
            Some(install) => InstallEnv {
                binary: install.site.binary.clone(),
                data_folder: install.site.data_folder.clone(),
                ..site.clone()
            },
            None => site.clone(),
        };
        let mut presence = Presence::default();
        let expects_all = setup.name == "git" && self.ledger.install(setup.name, site).is_some();
        for entry in (setup.entries)(site) {
            if expects_all && !is_present(&entry).unwrap_or(false) {
                presence.lost.insert(entry.file.clone());
            }
            let Some(text) =
                read(&entry.file).ok().flatten().filter(|text| text.to_lowercase().contains("postil"))
            else {
                continue;
            };
            if is_present(&entry)?
                && !(self.is_shared(&entry, setup, site) && self.ledger.install(setup.name, site).is_none())
            {
                let standard = entry.put_in(None).ok().flatten().and_then(|text| entry.launch(&text));
                presence.parts.insert(entry.part);
                presence.launches.extend(
                    entry.launch(&text).map(|launch| (entry.part, launch.clone(), Some(launch) == standard)),
                );
            }
        }
        for &part in &presence.parts {
            // A server's entry is judged by starting it.
            let is_started = part == Part::Base && presence.launches.iter().any(|(of, ..)| *of == part);
            if !is_started && !self.plan(setup, site, Action::Refresh, &[part])?.changes.is_empty() {
                presence.outdated.insert(part);
            }
        }
        Ok(presence)
    }

    /// Brings up to date what an older version installed for the user. A work tree is changed only when asked.
    pub fn refresh(&mut self, running: &Path) -> Result<Vec<FileChange>> {
        let is_due = |install: &&Install| {
            install.site.project.is_none()
                && install.client != "git"
                && Release::parse(&install.version) < Release::parse(Release::OURS)
                && install.site.binary.canonicalize().ok() == running.canonicalize().ok()
        };
        let (mut changes, mut failure) = (Vec::new(), None);
        for install in self.ledger.installs.iter().filter(is_due).cloned().collect::<Vec<_>>() {
            let Some(setup) = Setup::named(&install.client) else { continue };
            let parts = if setup.name == "neovim" { &Part::ALL[..] } else { &[Part::Hooks, Part::Skills] };
            match self
                .plan(setup, &install.site, Action::Refresh, parts)
                .and_then(|mut plan| self.apply(&mut plan).map(|()| plan))
            {
                Ok(plan) => changes.extend(plan.changes),
                Err(error) => failure = Some(error),
            }
        }
        failure.map_or(Ok(changes), Err)
    }
}
