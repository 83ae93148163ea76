//! The commands that run a project's tests, or one file of them. They are put together from fixed words, and never
//! copied from the repository's files.

use bstr::ByteSlice;
use postil_git::RepoPath;
use postil_memory::files;
use postil_syntax::{Ecosystem, Source, SymbolKind};

use crate::base::paths;
use crate::index::Repo;
use crate::worktree::Version;

/// A word of a `package.json`, and how that runs one file.
const NODE_RUNNERS: &[(&str, &str)] = &[
    ("vitest", "npx vitest run"),
    ("jest", "npx jest"),
    ("mocha", "npx mocha"),
    ("ava", "npx ava"),
    ("@playwright/test", "npx playwright test"),
    ("bun test", "bun test"),
    ("--test", "node --test"),
];

/// The one that the `test` script starts, else one that another script starts, else one that is a dependency or has settings.
fn node_runner(manifest: &str) -> Option<&'static str> {
    let manifest: serde_json::Value = serde_json::from_str(manifest).ok()?;
    let entries = |key: &str| manifest[key].as_object().into_iter().flatten();
    let scripts: Vec<&str> = entries("scripts").filter_map(|(_, script)| script.as_str()).collect();
    let keys = entries("devDependencies").chain(entries("dependencies")).chain(manifest.as_object()?);
    let packages: Vec<&str> = keys.map(|(name, _)| &**name).collect();
    let named_in = |text: String| {
        let words = format!(" {} ", text.replace(['&', ';', '"', '\''], " "));
        NODE_RUNNERS.iter().find(|(word, _)| words.contains(&format!(" {word} "))).map(|&(_, start)| start)
    };
    let own = manifest["scripts"]["test"].as_str().unwrap_or_default().to_owned();
    [own, scripts.join(" "), packages.join(" ")].into_iter().find_map(named_in)
}

fn text_at(repo: &Repo, folder: &RepoPath, name: &str) -> Option<String> {
    repo.read_bytes(Version::Working, &folder.join(name.as_bytes())).ok()?.map(|bytes| files::decode(&bytes))
}

fn has(repo: &Repo, name: &str) -> bool {
    repo.root().join(name).exists()
}

fn pytest(repo: &Repo) -> &'static str {
    if has(repo, ".venv/bin/pytest") { ".venv/bin/pytest -q" } else { "pytest -q" }
}

fn node_script(repo: &Repo) -> &'static str {
    let managers =
        [("pnpm-lock.yaml", "pnpm test"), ("yarn.lock", "yarn test"), ("bun.lock", "bun run test")];
    managers.into_iter().find(|(lock, _)| has(repo, lock)).map_or("npm test", |(_, command)| command)
}

/// One for each kind of project that the root holds.
pub(crate) fn project_test_commands(repo: &Repo) -> Vec<String> {
    let read = |name: &str| text_at(repo, &RepoPath::default(), name).unwrap_or_default();
    let manifest: serde_json::Value = serde_json::from_str(&read("package.json")).unwrap_or_default();
    let has_script =
        manifest["scripts"]["test"].as_str().is_some_and(|script| !script.contains("no test specified"));
    let mut names = ["", "tests", "test"]
        .into_iter()
        .flat_map(|folder| std::fs::read_dir(repo.root().join(folder)).into_iter().flatten().flatten())
        .map(|entry| entry.file_name().to_string_lossy().into_owned());
    let has_pytest =
        names.any(|name| {
            name == "pytest.ini"
                || name == "conftest.py"
                || name.ends_with("_test.py")
                || (name.starts_with("test_") && name.ends_with(".py"))
        }) || ["pyproject.toml", "setup.cfg", "tox.ini"].iter().any(|name| read(name).contains("pytest"));
    let found = [
        (has(repo, "Cargo.toml"), "cargo test"),
        (has_script, node_script(repo)),
        (has_pytest, pytest(repo)),
        (has(repo, "go.mod"), "go test ./..."),
    ];
    found.into_iter().filter(|(is_there, _)| *is_there).map(|(_, command)| command.to_owned()).collect()
}

/// As opposed to helpers and fixtures, which live among tests too.
pub(super) fn holds_tests(path: &RepoPath, source: &Source) -> bool {
    let has_any = |signs: &[&str]| signs.iter().any(|sign| source.bytes().contains_str(sign));
    let name = path.file_name().to_ascii_lowercase();
    let is_named = (name.contains_str("test") || name.contains_str("spec"))
        && !name.contains_str("helper")
        && !name.starts_with(b"conftest");
    let is_test = paths::is_test(path) && source.language().is_code();
    // It is named as a test is, but none of its functions is one.
    let is_helper = |signs: &[&str]| {
        !has_any(signs) && source.outline().symbols.iter().any(|own| own.kind == SymbolKind::Function)
    };
    match source.language().ecosystem {
        Ecosystem::Rust => {
            has_any(&["#[test]", "::test]", "::test(", "#[rstest"]) || (is_test && has_any(&["test!("]))
        }
        Ecosystem::Go => name.ends_with(b"_test.go"),
        Ecosystem::Python => is_test && is_named && !is_helper(&["def test", "class Test", "TestCase"]),
        Ecosystem::Jvm if name.ends_with(b".java") => {
            is_test
                && is_named
                && !is_helper(&[
                    "@Test",
                    "Test(",
                    "Test\n",
                    "Test\r",
                    "void test",
                    "@RunWith",
                    "@Theory",
                    " extends ",
                ])
        }
        Ecosystem::Ruby | Ecosystem::Jvm | Ecosystem::Php | Ecosystem::DotNet => is_test && is_named,
        Ecosystem::Node => is_test && (is_named || has_any(&["test(", "it(", "describe(", "test."])),
        _ => is_test,
    }
}

/// For a POSIX shell in the repository's root.
pub(super) fn command_for(repo: &Repo, path: &RepoPath) -> Option<String> {
    let mut folders =
        std::iter::successors(Some(path.parent()), |folder| (!folder.is_root()).then(|| folder.parent()));
    let nearest = |names: &[&str]| {
        folders.clone().find(|folder| names.iter().any(|name| text_at(repo, folder, name).is_some()))
    };
    let whole = path.to_string();
    let (stem, ending) = whole.rsplit('/').next()?.rsplit_once('.')?;
    let below = |folder: &RepoPath| whole.strip_prefix(&format!("{folder}/")).unwrap_or(&whole).to_owned();
    let (folder, start, argument) = match ending {
        "py" => (RepoPath::default(), pytest(repo), whole.clone()),
        "go" => {
            let module = nearest(&["go.mod"]).unwrap_or_default();
            let package =
                below(&module).rsplit_once('/').map_or(".".into(), |(package, _)| format!("./{package}"));
            (module, "go test", package)
        }
        "rs" => {
            let package = nearest(&["Cargo.toml"])?;
            let inside = below(&package);
            let parts = inside
                .trim_end_matches(".rs")
                .split('/')
                .skip(1)
                .filter(|part| !matches!(*part, "mod" | "lib" | "main"));
            let parts: Vec<&str> = parts.collect();
            match (inside.starts_with("tests/"), &parts[..]) {
                (true, [only]) => (package, "cargo test --test", (*only).to_owned()),
                (true, [.., last]) => (package, "cargo test", (*last).to_owned()),
                _ => (package, "cargo test", parts.join("::")),
            }
        }
        "js" | "jsx" | "mjs" | "cjs" | "ts" | "tsx" | "mts" | "cts" => {
            let package = nearest(&["package.json"]).unwrap_or_default();
            let runner = folders.find_map(|folder| {
                node_runner(&text_at(repo, &folder, "package.json")?).map(|start| (folder, start))
            });
            let script = if node_script(repo) == "npm test" { "npm test --" } else { node_script(repo) };
            let (folder, start) = runner.unwrap_or((package, script));
            (folder.clone(), start, below(&folder))
        }
        "java" | "kt" | "scala" | "groovy" => {
            match (nearest(&["pom.xml"]), nearest(&["build.gradle", "build.gradle.kts"])) {
                (Some(module), _) => (module, "mvn test", format!("-Dtest={stem}")),
                (_, Some(module)) => {
                    let program = if has(repo, "gradlew") { "./gradlew" } else { "gradle" };
                    let module = if module.is_root() {
                        String::new()
                    } else {
                        format!(" -p {}", quoted(&module.to_string())?)
                    };
                    return Some(format!("{program}{module} test --tests {}", quoted(stem)?));
                }
                _ => (nearest(&["build.sbt"])?, "sbt", format!("testOnly *{stem}")),
            }
        }
        "rb" if stem.ends_with("_spec") => (RepoPath::default(), "bundle exec rspec", whole.clone()),
        "rb" => (RepoPath::default(), "bundle exec ruby -Ilib -Itest", whole.clone()),
        "php" => (RepoPath::default(), "vendor/bin/phpunit", whole.clone()),
        "cs" => (RepoPath::default(), "dotnet test --filter", stem.to_owned()),
        "swift" => (RepoPath::default(), "swift test --filter", stem.to_owned()),
        "exs" => (RepoPath::default(), "mix test", whole.clone()),
        "dart" => (RepoPath::default(), "dart test", whole.clone()),
        "zig" => (RepoPath::default(), "zig test", whole.clone()),
        _ => return None,
    };
    let argument = if argument.is_empty() || argument.starts_with("-Dtest=") {
        argument
    } else {
        unlike_a_flag(&argument)
    };
    let command =
        if argument.is_empty() { start.to_owned() } else { format!("{start} {}", quoted(&argument)?) };
    if folder.is_root() {
        Some(command)
    } else {
        Some(format!("(cd {} && {command})", quoted(&unlike_a_flag(&folder.to_string()))?))
    }
}

fn unlike_a_flag(path: &str) -> String {
    if path.starts_with('-') { format!("./{path}") } else { path.to_owned() }
}

fn quoted(word: &str) -> Option<String> {
    shlex::try_quote(word).ok().filter(|_| !word.contains(char::is_control)).map(Into::into)
}

#[cfg(test)]
mod tests {
    use super::node_runner;

    #[test]
    fn a_node_runner_is_named_by_a_whole_word_and_scripts_come_first() {
        for (manifest, runner) in [
            (r#"{"scripts": {"test": "xo&&ava"}, "devDependencies": {"jest": "1"}}"#, Some("npx ava")),
            (r#"{"devDependencies": {"jest-leak-detector": "1", "mocha": "1"}}"#, Some("npx mocha")),
            (r#"{"scripts": {"test": "npm run unit", "unit": "node --test"}}"#, Some("node --test")),
            (r#"{"description": "Like jest", "devDependencies": {"@types/mocha": "1"}}"#, None),
        ] {
            assert_eq!(node_runner(manifest), runner, "{manifest}");
        }
    }
}
