//! Our skills, written once for the Claude Code plugin and reshaped for each client's convention.

use std::path::Path;

use super::{Entry, Part};

macro_rules! skills {
    ($($name:literal),*) => {
        &[$(($name, include_str!(concat!("../../../../extensions/claude-code/skills/", $name, "/SKILL.md")))),*]
    };
}

const SKILLS: &[(&str, &str)] =
    skills!["brief", "expand", "impact", "learn", "lesson", "load", "recent", "save", "search", "wrapup"];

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

/// For a client whose skills are not also its slash commands. `arguments` is how it spells what the user typed after one.
pub(crate) fn markdown_commands(folder: &Path, arguments: &str) -> Vec<Entry> {
    let command = |(name, text): &(&str, &str)| {
        let (description, steps) = postil_engine::described(text);
        let description = description?.split(". ").next()?;
        let text = format!("---\ndescription: {description}\n---\n\n{steps}\n{arguments}");
        Some(Entry::file(Part::Skills, folder.join(format!("postil-{name}.md")), text))
    };
    SKILLS.iter().filter_map(command).collect()
}
