//! What a path says about its file.

use postil_git::RepoPath;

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
    in_test_folder
        || matches!(stem, "test" | "tests" | "conftest")
        || ["test_", "test-"].iter().any(|start| stem.starts_with(start))
        || ["_test", "_tests", "-test", ".test", ".spec", "_spec", "Test", "Tests", "Spec"]
            .iter()
            .any(|ending| stem.ends_with(ending))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn tests_are_known_by_name_or_folder() {
        let is_test = |path: &str| is_test(&RepoPath::from_bytes(path));
        assert!(
            ["tests/a.py", "a/test_b.py", "a_test.go", "a.spec.ts", "src/ATest.java", "Lib.Tests/A.cs"]
                .into_iter()
                .all(is_test)
        );
        assert!(
            !["src/latest.py", "contest/a.rs", "src/testing.py", "Manifest.java"].into_iter().any(is_test)
        );
    }
}
