//! Markdown that the user keeps in the data folder for agents to read: prompts, a persona, a profile, tasks.

use std::path::Path;

use postil_memory::files;

use crate::base::{Result, text};
use crate::worktree::Engine;

#[derive(Debug)]
pub struct UserText {
    pub name: String,
    pub description: String,
    pub text: String,
}

/// `prompts/*.md`, by name.
pub(crate) fn user_prompts(engine: &Engine) -> Result<Vec<UserText>> {
    let files = std::fs::read_dir(engine.data().path().join("prompts"))
        .into_iter()
        .flatten()
        .flatten()
        .map(|entry| entry.path());
    let mut files: Vec<_> = files
        .filter(|file| {
            file.is_file() && file.extension().is_some_and(|ending| ending.eq_ignore_ascii_case("md"))
        })
        .collect();
    files.sort();
    files.iter().filter_map(|file| read(file).transpose()).collect()
}

/// Those of `persona.md`, `profile.md` and `tasks.md` that the settings load at a session's start.
pub(crate) fn session_texts(engine: &Engine) -> Result<Vec<UserText>> {
    let session = engine.user_settings()?.session;
    let wanted =
        [("persona.md", session.persona), ("profile.md", session.profile), ("tasks.md", session.tasks)];
    wanted
        .iter()
        .filter(|(_, is_on)| *is_on)
        .filter_map(|(name, _)| read(&engine.data().path().join(name)).transpose())
        .collect()
}

/// The description is the front matter's, else the first line.
fn read(file: &Path) -> Result<Option<UserText>> {
    let whole = files::read_text(file)?.unwrap_or_default();
    let (stated, body) = postil_memory::described(&whole);
    let description = stated.unwrap_or(body.lines().next().unwrap_or_default().trim_start_matches('#'));
    let name = file
        .file_stem()
        .unwrap_or_default()
        .to_string_lossy()
        .split_whitespace()
        .collect::<Vec<_>>()
        .join("-");
    Ok(Some(UserText { name, description: text::line(description, 120), text: body.to_owned() })
        .filter(|found| !found.text.is_empty()))
}
