//! A small real repository with a data folder of its own, for the tests beside each feature.

use std::path::PathBuf;
use std::process::Command;

use tempfile::TempDir;

use crate::base::{Error, SettingsSources};
use crate::index::{Repo, SyncMode, sync_history};
use crate::worktree::{Caller, Engine, Options};

pub(crate) struct Fixture {
    folder: TempDir,
    commits: u32,
}

impl Fixture {
    pub(crate) fn new() -> Self {
        let this = Self { folder: TempDir::new().unwrap(), commits: 0 };
        std::fs::create_dir(this.root()).unwrap();
        this.git(&["init", "-q", "-b", "main"]);
        this
    }

    pub(crate) fn root(&self) -> PathBuf {
        crate::worktree::real_path(self.folder.path()).join("app")
    }

    fn git(&self, words: &[&str]) {
        #[expect(clippy::disallowed_methods, reason = "tests start git")]
        let mut git = Command::new("git");
        git.current_dir(self.root()).env_clear().env("PATH", std::env::var_os("PATH").unwrap());
        for role in ["AUTHOR", "COMMITTER"] {
            git.env(format!("GIT_{role}_NAME"), "Tester")
                .env(format!("GIT_{role}_EMAIL"), "tester@example.com");
            git.env(format!("GIT_{role}_DATE"), format!("{} +0000", 1_700_000_000 + 60 * self.commits));
        }
        assert!(git.env("GIT_CONFIG_NOSYSTEM", "1").args(words).status().unwrap().success());
    }

    /// An empty text deletes its file.
    pub(crate) fn commit(&mut self, subject: &str, files: &[(&str, &str)]) -> &mut Self {
        for (name, text) in files {
            let file = self.root().join(name);
            std::fs::create_dir_all(file.parent().unwrap()).unwrap();
            if text.is_empty() { std::fs::remove_file(file) } else { std::fs::write(file, text) }.unwrap();
        }
        self.commits += 1;
        self.git(&["add", "-A"]);
        self.git(&["commit", "-qm", subject]);
        self
    }

    pub(crate) fn engine(&self) -> Engine {
        let data_folder = self.folder.path().join("data");
        Engine::new(Options {
            settings: SettingsSources { user_file: data_folder.join("config.toml"), environment: Vec::new() },
            data_folder,
            user_home: None,
            unpacker: Vec::new(),
            connect: |_| Err(Error::request("these tests have no model")),
            connect_forge: |_, _| unreachable!(),
        })
    }

    /// With its history indexed.
    pub(crate) fn repo(&self) -> Repo {
        let mut repo = Repo::open(&self.engine(), &self.root(), Caller::Person).unwrap();
        sync_history(&mut repo, SyncMode::Full, &|_, _, _| {}).unwrap();
        repo
    }
}
