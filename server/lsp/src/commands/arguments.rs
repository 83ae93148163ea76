//! A command's arguments. After the place, they are told apart by their types, so that any may be left out.

use postil_engine::{Error, Repo, Result, Target};
use serde_json::Value;
use tower_lsp::lsp_types::Url;

use crate::places::Place;
use crate::session::Session;

#[derive(Clone)]
pub(super) struct Arguments {
    pub place: Place,
    pub lines: Vec<u32>,
    pub texts: Vec<String>,
    pub options: Value,
}

impl Arguments {
    pub(super) fn read(session: &Session, all: &[Value]) -> Result<Self> {
        let typed = all
            .first()
            .and_then(Value::as_str)
            .ok_or_else(|| Error::request("the first argument must be a file or folder"))?;
        let place = match Url::parse(typed).ok().filter(|uri| uri.scheme().len() > 1) {
            Some(uri) => {
                Place::of(&uri).ok_or_else(|| Error::request("this buffer is no file; save it first"))?
            }
            None => {
                let folder = session.engine.workspace().into_iter().next().unwrap_or_default();
                let file = std::path::absolute(session.engine.expand_home(&folder, typed))
                    .map_err(|error| Error::request(format!("`{typed}` is no path: {error}")))?;
                Place { file, revision: None }
            }
        };
        Ok(Self {
            place,
            lines: all[1..].iter().filter_map(|value| u32::try_from(value.as_u64()?).ok()).collect(),
            texts: all[1..].iter().filter_map(|value| value.as_str().map(str::to_owned)).collect(),
            options: all[1..].iter().find(|value| value.is_object()).cloned().unwrap_or_default(),
        })
    }

    pub(super) fn text(&self, what: &str) -> Result<&str> {
        self.texts
            .first()
            .map(String::as_str)
            .ok_or_else(|| Error::request(format!("{what} must follow the file")))
    }

    /// The lines themselves, not the symbol around them.
    pub(super) fn target(&self, repo: &Repo) -> Result<Target> {
        let mut typed = self.place.file.clone().into_os_string();
        if let Some((from, to)) = self.lines.first().zip(self.lines.last()) {
            typed.push(format!(":{from}-{to}"));
        }
        repo.target(&typed)
    }

    /// Asks about those lines, at the place's revision.
    pub(super) fn ask<T>(&self, repo: &Repo, question: fn(&Repo, &Target) -> Result<T>) -> Result<T> {
        self.place.ask(repo, |repo| question(repo, &self.target(repo)?))
    }
}
