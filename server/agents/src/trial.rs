//! An edit that a hook must deny, with which `doctor` tries an installed one.

use std::path::Path;

use postil_engine::Lock;

use crate::event::{Output, Say};
use crate::{Client, InstallEnv, Setup, advice};

pub struct Trial {
    pub payload: String,
    /// Cursor appends the payload to the command. Where it is installed, it runs Claude Code's entries too.
    pub may_come_as_here_document: bool,
    denial: Output,
}

impl Trial {
    /// `None` for a client that asks no hook before an edit. Files in the data folder are always locked.
    pub fn of(client: &str, data_folder: &Path, site: &InstallEnv) -> Option<Self> {
        let (client, file) = (Client::named(client)?, data_folder.join("config.toml").display().to_string());
        let payload = (client.dialect.sample_edit?)(&file);
        let event = (client.dialect.parse)(&payload, None)?;
        let has_cursor = Setup::named("cursor").is_some_and(|cursor| cursor.is_found(site));
        Some(Self {
            payload: payload.to_string(),
            may_come_as_here_document: client.name == "cursor"
                || (client.name == "claude-code" && has_cursor),
            denial: (client.dialect.reply)(&event, Say::Deny(advice::locked(&Lock::OwnFile(file)))),
        })
    }

    pub fn is_denied_by(&self, stdout: &str, code: Option<i32>) -> bool {
        stdout.trim() == self.denial.stdout && code == Some(self.denial.code.into())
    }
}
