//! What a path says about its file.

use postil_git::RepoPath;

fn has_word(path: &RepoPath, words: &[&str]) -> bool {
    path.to_string().to_lowercase().split(|c: char| !c.is_alphanumeric()).any(|word| words.contains(&word))
}

/// Running text, whether or not we read its headings.
pub(crate) fn is_prose(path: &RepoPath) -> bool {
    const ENDINGS: &[&str] = &[".txt", ".adoc", ".asciidoc", ".org", ".tex", ".texi", ".pod", ".rdoc"];
    const NAMES: &[&str] =
        &["README", "CHANGES", "CHANGELOG", "NEWS", "HISTORY", "LICENSE", "COPYING", "AUTHORS"];
    let name = path.file_name();
    let is_for_a_tool = name == b"CMakeLists.txt" || name.starts_with(b"requirements");
    postil_syntax::Language::of(name).is_document()
        || NAMES.iter().any(|known| known.as_bytes().eq_ignore_ascii_case(name))
        || (ENDINGS.iter().any(|ending| name.ends_with(ending.as_bytes())) && !is_for_a_tool)
}

/// In a programming language, parsed or not.
fn is_program(path: &RepoPath) -> bool {
    let name = path.file_name();
    postil_syntax::Language::of(name).is_code() || postil_syntax::Language::unparsed_name(name).is_some()
}

/// All that ranking asks of a path. The index keeps it, since every search asks it of thousands.
#[derive(Clone, Copy)]
pub(crate) struct Traits(pub u8);

impl Traits {
    pub(crate) const TEST: u8 = 1;
    pub(crate) const ASIDE: u8 = 2;
    pub(crate) const PROSE: u8 = 4;
    pub(crate) const PROGRAM: u8 = 8;
    pub(crate) const RULES: u8 = 16;

    pub(crate) fn of(path: &RepoPath) -> Self {
        let all = [
            (Self::TEST, is_test(path)),
            (Self::ASIDE, is_aside(path)),
            (Self::PROSE, is_prose(path)),
            (Self::PROGRAM, is_program(path)),
            (Self::RULES, is_rule_file(path)),
        ];
        Self(all.into_iter().filter(|(_, holds)| *holds).map(|(bit, _)| bit).sum())
    }

    pub(crate) fn has(self, bit: u8) -> bool {
        self.0 & bit != 0
    }
}

/// A document that names everything once, and describes nothing.
pub(crate) fn is_changelog(path: &RepoPath) -> bool {
    postil_syntax::Language::of(path.file_name()).is_document()
        && (has_word(
            path,
            &["changelog", "changes", "history", "news", "relnotes", "releases", "releasenotes", "whatsnew"],
        ) || (has_word(path, &["release"]) && has_word(path, &["notes"])))
}

/// A document that names code as it once was, and rightly goes on doing so.
pub(crate) fn is_record_of_the_past(path: &RepoPath) -> bool {
    #[rustfmt::skip]
    const WORDS: &[&str] = &[
        "release", "upgrade", "upgrading", "migration", "migrating", "deprecations", "blog", "posts", "adr", "adrs",
        "decisions", "rfcs", "postil", "changeset",
    ];
    is_changelog(path) || (is_prose(path) && has_word(path, WORDS))
}

/// Written by a package manager.
pub(crate) fn is_lock_file(path: &RepoPath) -> bool {
    [
        ".lock",
        ".lockb",
        "-lock.json",
        "-lock.yaml",
        "go.sum",
        ".lockfile",
        ".lock.json",
        ".lock.hcl",
        "shrinkwrap.json",
        "Package.resolved",
    ]
    .iter()
    .any(|ending| path.file_name().ends_with(ending.as_bytes()))
}

/// A document that says how code should be, not how it is.
pub(crate) fn is_specification(path: &RepoPath) -> bool {
    #[rustfmt::skip]
    const WORDS: &[&str] = &[
        "spec", "specs", "specification", "design", "rfc", "rfcs", "adr", "adrs", "requirements", "proposals",
    ];
    has_word(path, WORDS)
}

/// Examples, benchmarks and the like, which use the product and are no part of it.
pub(crate) fn is_aside(path: &RepoPath) -> bool {
    #[rustfmt::skip]
    const FOLDERS: &[&str] = &[
        "example", "examples", "sample", "samples", "doc", "docs", "bench", "benches", "benchmarks", "vendor",
        "node_modules", "fixtures", "testdata", "contrib",
    ];
    is_test(path)
        || path
            .parent()
            .parts()
            .any(|part| part.starts_with(b".") || FOLDERS.iter().any(|folder| folder.as_bytes() == part))
}

/// By the naming habits of the languages that we parse.
pub(crate) fn is_test(path: &RepoPath) -> bool {
    const FOLDERS: &[&str] = &["test", "tests", "t", "spec", "specs", "__tests__", "testing", "e2e"];
    let name = String::from_utf8_lossy(path.file_name());
    let stem = name.rsplit_once('.').map_or(&*name, |(stem, _)| stem);
    let in_test_folder =
        path.parent().parts().map(|part| String::from_utf8_lossy(part).to_lowercase()).any(|part| {
            FOLDERS.contains(&part.as_str())
                || [".tests", ".test", "-tests", "_tests"].iter().any(|ending| part.ends_with(ending))
        });
    // `Spec` ends the names of ordinary types too, and Maven and Gradle keep no tests in `src/main`.
    let is_spec = stem.ends_with("Spec") && !format!("/{path}").contains("/src/main/");
    in_test_folder
        || is_spec
        || matches!(stem, "test" | "tests" | "conftest")
        || ["test_", "test-"].iter().any(|start| stem.starts_with(start))
        || ["_test", "_tests", "-test", ".test", ".spec", "_spec", "Test", "Tests"]
            .iter()
            .any(|ending| stem.ends_with(ending))
}

pub(crate) const RULE_FILE_NAMES: &[&str] =
    &["CLAUDE.md", "AGENTS.md", "GEMINI.md", ".cursorrules", ".windsurfrules"];

/// Each is in a hidden folder, which lets most paths be ruled out cheaply.
pub(crate) const RULE_PLACES: &[&str] = &[
    "/.claude/rules/",
    "/.cursor/rules/",
    "/.kiro/steering/",
    "/.github/copilot-instructions.md",
    "/.github/instructions/",
];

/// A file of instructions for coding agents.
pub(crate) fn is_rule_file(path: &RepoPath) -> bool {
    RULE_FILE_NAMES.iter().any(|name| name.as_bytes() == path.file_name())
        || (path.parent().parts().any(|part| part.starts_with(b"."))
            && RULE_PLACES.iter().any(|place| format!("/{path}").contains(place)))
}

/// One of Postil's own files, such as a shared note.
pub(crate) fn is_own(path: &RepoPath) -> bool {
    path.as_bytes().starts_with(b".postil/")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn tests_are_known_by_name_or_folder() {
        let is_test = |path: &str| is_test(&RepoPath::from_bytes(path));
        assert!(
            [
                "tests/a.py",
                "a/test_b.py",
                "a_test.go",
                "a.spec.ts",
                "src/ATest.java",
                "Lib.Tests/A.cs",
                "ASpec.scala"
            ]
            .into_iter()
            .all(is_test)
        );
        assert!(
            ![
                "src/latest.py",
                "contest/a.rs",
                "src/testing.py",
                "Manifest.java",
                "src/main/java/TypeSpec.java"
            ]
            .into_iter()
            .any(is_test)
        );
    }
}
