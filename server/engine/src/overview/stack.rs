//! What a project is built with, from its manifests.

use postil_git::RepoPath;
use serde::Serialize;

const MAX_DEPENDENCIES: usize = 8;

#[derive(Debug, Serialize)]
pub struct Manifest {
    pub path: RepoPath,
    pub tool: &'static str,
    /// The first few.
    pub dependencies: Vec<String>,
}

pub(super) fn tool_of(path: &RepoPath) -> Option<&'static str> {
    Some(match &*String::from_utf8_lossy(path.file_name()) {
        "Cargo.toml" => "Rust (Cargo)",
        "package.json" => "Node.js (npm)",
        "deno.json" => "Deno",
        "pyproject.toml" | "requirements.txt" | "setup.py" => "Python",
        "go.mod" => "Go modules",
        "pom.xml" => "Java (Maven)",
        "build.gradle" | "build.gradle.kts" => "Gradle",
        "Gemfile" => "Ruby (Bundler)",
        "composer.json" => "PHP (Composer)",
        "pubspec.yaml" => "Dart (pub)",
        "Package.swift" => "Swift packages",
        "CMakeLists.txt" => "CMake",
        "meson.build" => "Meson",
        "Makefile" => "Make",
        "Dockerfile" => "Docker",
        name if name.ends_with(".csproj") => ".NET",
        _ => return None,
    })
}

/// A manifest that cannot be parsed still names its tool.
pub(super) fn read(path: RepoPath, tool: &'static str, text: &str) -> Manifest {
    let package = |requirement: &str| {
        requirement
            .split(|c: char| !(c.is_alphanumeric() || "-_./@".contains(c)))
            .next()
            .unwrap_or_default()
            .to_owned()
    };
    let after = |start: &str| {
        text.split(start)
            .skip(1)
            .map(|rest| package(rest.trim_start_matches(['"', '\'', ' '])))
            .collect::<Vec<_>>()
    };
    let listed = |manifest: Option<serde_json::Value>, places: &[&str]| {
        let manifest = manifest.unwrap_or_default();
        let names = places.iter().filter_map(|place| manifest.pointer(place)).flat_map(|list| {
            let keys = list.as_object().into_iter().flat_map(|table| table.keys().map(String::as_str));
            keys.chain(list.as_array().into_iter().flatten().filter_map(serde_json::Value::as_str))
        });
        names.map(package).collect::<Vec<_>>()
    };
    let lines = || text.lines().map(str::trim);
    let mut dependencies = match &*String::from_utf8_lossy(path.file_name()) {
        "Cargo.toml" | "pyproject.toml" => listed(
            toml::from_str(text).ok(),
            &[
                "/dependencies",
                "/workspace/dependencies",
                "/project/dependencies",
                "/tool/poetry/dependencies",
            ],
        ),
        "package.json" | "composer.json" => listed(
            serde_json::from_str(text).ok(),
            &["/dependencies", "/require", "/peerDependencies", "/devDependencies"],
        ),
        "requirements.txt" => {
            lines().filter(|line| line.starts_with(char::is_alphabetic)).map(package).collect()
        }
        "go.mod" => lines()
            .filter(|line| line.contains(" v") && !line.contains("//") && !line.contains("=>"))
            .map(|line| package(line.trim_start_matches("require ")))
            .collect(),
        "pom.xml" => text
            .split("<dependency>")
            .skip(1)
            .filter_map(|block| Some(package(block.split_once("<artifactId>")?.1)))
            .collect(),
        "Gemfile" => after("\ngem "),
        "pubspec.yaml" => text
            .lines()
            .skip_while(|line| *line != "dependencies:")
            .skip(1)
            .take_while(|line| !line.starts_with(char::is_alphabetic))
            .filter_map(|line| line.strip_prefix("  "))
            .map(package)
            .collect(),
        "build.gradle" | "build.gradle.kts" => lines()
            .filter(|line| line.starts_with("implementation") || line.starts_with("api"))
            .filter_map(|line| line.split(':').nth(1))
            .map(package)
            .collect(),
        _ => after("<PackageReference Include="),
    };
    dependencies.retain(|name| !name.is_empty());
    dependencies.truncate(MAX_DEPENDENCIES);
    Manifest { path, tool, dependencies }
}
