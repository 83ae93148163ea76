//! Our skills, written once for the Claude Code plugin and reshaped for each client's convention.

use std::path::Path;

use super::{Entry, Part};

macro_rules! skills {
    ($($name:literal),*) => {
        &[$(($name, include_str!(concat!("../../../../extensions/claude-code/skills/", $name, "/SKILL.md")))),*]
    };
}

const SKILLS: &[(&str, &str)] =
    skills!["brief", "expand", "impact", "lesson", "load", "recent", "save", "search", "wrapup"];

/// Outside a plugin, names need a prefix of their own.
pub(crate) fn in_folder(folder: &Path) -> Vec<Entry> {
    let skill = |(name, text): &(&str, &str)| {
        Entry::file(
            Part::Skills,
            folder.join(format!("postil-{name}/SKILL.md")),
            text.replacen("name: ", "name: postil-", 1),
        )
    };
    SKILLS.iter().map(skill).collect()
}

/// For a client whose skills are not also its slash commands. `layout` takes the description and the steps.
fn commands(folder: &Path, extension: &str, layout: impl Fn(&str, &str) -> String) -> Vec<Entry> {
    let command = |(name, text): &(&str, &str)| {
        let (head, steps) = text.rsplit_once("---")?;
        let description = head.split_once("description: ")?.1.split(". ").next()?;
        Some(Entry::file(
            Part::Skills,
            folder.join(format!("postil-{name}.{extension}")),
            layout(description.trim(), steps.trim()),
        ))
    };
    SKILLS.iter().filter_map(command).collect()
}

/// `arguments` is how the client spells what the user typed after the command.
pub(crate) fn markdown_commands(folder: &Path, arguments: &str) -> Vec<Entry> {
    commands(folder, "md", |description, steps| {
        format!("---\ndescription: {description}\n---\n\n{steps}\n{arguments}")
    })
}

pub(crate) fn toml_commands(folder: &Path) -> Vec<Entry> {
    commands(folder, "toml", |description, steps| {
        format!(
            "description = {description:?}\nprompt = {}\n",
            toml_edit::Value::from(format!("{steps}\n\n{{{{args}}}}"))
        )
    })
}
