//! Tells which programs a shell command line runs, and what they do to files. Nothing is ever run from here.
//!
//! `parse` reads the line with the bash grammar, and `writes` knows what the usual programs write.

mod parse;
mod writes;

pub use self::parse::commands;
pub use self::writes::Writing;

/// One program and its arguments.
#[derive(Debug, Default)]
pub struct Simple {
    pub text: String,
    /// From the program on, without quotes, variables or runners such as `npx`.
    pub words: Vec<String>,
    /// Its exit status is lost, to a pipe or to the next command.
    pub is_masked: bool,
    /// Each `cd` that applies to it, in order.
    pub folders: Vec<String>,
    /// The files that its output goes to, and whether it is added to them.
    outputs: Vec<(String, bool)>,
    /// What it reads, where the line itself gives that.
    input: Option<String>,
}

impl Simple {
    /// Without its folder.
    pub fn program(&self) -> &str {
        /// PowerShell's and `cmd`'s names for what the usual programs do.
        const SYNONYMS: [(&str, &[&str]); 4] = [
            ("rm", &["remove-item", "del", "erase", "rd"]),
            ("mv", &["move-item", "rename-item", "move", "ren"]),
            ("cp", &["copy-item", "copy"]),
            ("tee", &["set-content", "add-content", "clear-content", "out-file"]),
        ];
        let name = self.words.first().and_then(|word| word.rsplit(['/', '\\']).next()).unwrap_or_default();
        let name =
            [".exe", ".cmd", ".ps1"].iter().find_map(|suffix| name.strip_suffix(suffix)).unwrap_or(name);
        let usual =
            SYNONYMS.iter().find(|(_, others)| others.iter().any(|own| own.eq_ignore_ascii_case(name)));
        usual.map_or(name, |(usual, _)| usual)
    }

    /// The arguments that are no flags. `valued` names the flags that take the next word.
    pub fn operands(&self, valued: &[&str]) -> Vec<&str> {
        let pairs = self.words.iter().zip(self.words.iter().skip(1));
        pairs
            .filter(|(before, word)| !word.starts_with(['-', '+']) && !valued.contains(&before.as_str()))
            .map(|(_, word)| word.as_str())
            .collect()
    }

    /// It runs a script given on the spot, which may write any file that it names.
    pub fn is_inline_script(&self) -> bool {
        ["python", "node", "ruby", "perl"].iter().any(|name| self.program().starts_with(name))
            && (self.input.is_some()
                || self.words.iter().any(|word| matches!(word.as_str(), "-" | "-c" | "-e")))
    }

    /// For git: its subcommand and what follows.
    pub fn git_words(&self) -> Option<(&str, &[String])> {
        let is_subcommand =
            |pair: &[String]| !pair[1].starts_with('-') && !matches!(pair[0].as_str(), "-C" | "-c");
        let at = self.words.windows(2).position(is_subcommand).filter(|_| self.program() == "git")? + 1;
        Some((&self.words[at], &self.words[at + 1..]))
    }

    pub fn is_commit(&self) -> bool {
        self.git_words().is_some_and(|(subcommand, _)| subcommand == "commit")
    }

    pub fn is_check(&self) -> bool {
        const CHECKERS: &str = "ava biome clippy-driver ctest cypress eslint flake8 golangci-lint jest mocha mypy nosetests nox oxlint phpstan \
            phpunit playwright pre-commit pylint pyright pytest py.test rspec rubocop ruff shellcheck staticcheck swiftlint tox tsc ty \
            unittest vitest vue-tsc";
        const BUILDERS: &str = "bazel bun cargo composer dart deno dotnet flutter go gradle gradlew just make meson mix mvn mvnw ninja npm \
            pnpm rake sbt swift task yarn zig";
        let is_in = |list: &str| list.split(' ').any(|name| name == self.program());
        let is_task = |word: &str| {
            let mut parts = word.split(|c: char| !c.is_ascii_alphabetic());
            parts.any(|part| {
                matches!(
                    part,
                    "test"
                        | "tests"
                        | "lint"
                        | "check"
                        | "typecheck"
                        | "clippy"
                        | "vet"
                        | "verify"
                        | "nextest"
                        | "spec"
                        | "analyze"
                )
            })
        };
        let operands = self.operands(&["-C", "--prefix", "--filter", "-f"]);
        let task = operands.iter().find(|word| **word != "run").copied().unwrap_or_default();
        match self.program() {
            _ if self.words.iter().any(|word| matches!(word.as_str(), "--version" | "--help")) => false,
            "ruff" | "biome" | "playwright" | "pre-commit" => !matches!(task, "format" | "install"),
            _ if is_in(CHECKERS) => true,
            "cargo" | "go" | "dotnet" | "swift" if task == "build" => true,
            _ if is_in(BUILDERS) => is_task(task) && !task.contains('/'),
            "node" if self.words.iter().any(|word| word == "--test") => true,
            "node" | "python" | "python3" | "ruby" | "bash" | "sh" => is_task(task) && !task.contains(' '),
            _ => self
                .words
                .first()
                .is_some_and(|script| script.contains('/') && !script.starts_with("/usr") && is_task(script)),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn checks_are_told_from_commands_that_only_name_one() {
        let checks = |line: &str| {
            commands(line)
                .iter()
                .filter(|one| one.is_check())
                .map(|one| format!("{}{}", one.text, if one.is_masked { "?" } else { "" }))
                .collect::<Vec<_>>()
                .join(", ")
        };
        for line in [
            "CI=1 uv run pytest -q",
            "python3 -m unittest",
            "npm run test:unit",
            "cargo +nightly clippy",
            "./tests/run 2>&1",
            "npx tsc --noEmit",
            "make -C a check",
        ] {
            assert_eq!(checks(line), line);
        }
        for line in [
            "git commit -m 'a; pytest'",
            "cat tests/a.py",
            "test -f a",
            "pip install pytest",
            "npm install jest",
            "cat > a <<'E'\npytest\nE",
            "ruff format .",
            "echo 'open",
        ] {
            assert_eq!(checks(line), "", "{line}");
        }
        assert_eq!(checks("(cd a && go vet ./... && go test ./... | tail)"), "go vet ./..., go test ./...?");
        assert_eq!(checks("cat > a <<E\nx\nE\npytest"), "pytest");
    }

    #[test]
    fn only_files_count_as_written() {
        let written = |line: &str| {
            let paths = |one: &Simple| {
                one.written_files()
                    .iter()
                    .map(|file| [&one.folders[..], &[(*file).to_owned()]].concat().join("/"))
                    .collect::<Vec<_>>()
            };
            commands(line).iter().flat_map(paths).collect::<Vec<_>>().join(", ")
        };
        assert_eq!(
            written("sed -n 1p a; echo x >>b; cp c d; sed -i s/x/y/ e; cat f > 'g h' 2>&1"),
            "b, d, e, g h"
        );
        assert_eq!(written("# let's rm a\necho 'b > c' \"rm d\" # > e\nsed -i.bak -e s/f/g/ -e 1d h"), "h");
        assert_eq!(written("(cd a && touch b); cd c; touch d; git -C e rm f"), "a/b, c/d, c/e/f");
        assert_eq!(
            written("D=a; x=$(rm $D/b) && sh -c 'cd c; tee d' && if true; then mv e f; fi"),
            "a/b, c/d, e, f"
        );
        assert_eq!(written("cat <<E > a && touch b\nrm c\nE\nbash <<E\nrm d\nE"), "a, b, d");
        assert_eq!(
            written("perl -pi -e 's/a/b/' c; cp -t d e f; dd if=g of=h; find i -name j -delete"),
            "c, d, h, i"
        );
    }

    #[test]
    fn what_is_written_is_known_where_the_line_spells_it() {
        let writings = |line: &str| {
            format!("{:?}", commands(line).iter().flat_map(Simple::writings).collect::<Vec<_>>())
        };
        assert_eq!(writings("echo 'a(b)' >> c"), r#"[("c", Appended("a(b)\n"))]"#);
        assert_eq!(writings("cat > c <<'E'\na\nb\nE"), r#"[("c", Whole("a\nb\n"))]"#);
        assert_eq!(writings("printf 'a\\n' | tee -a c"), r#"[("c", Appended("a\n"))]"#);
        assert_eq!(
            writings("sed -i 's|a(1)|b|g' c"),
            r#"[("c", Replaced { old: "a(1)", new: "b", everywhere: true })]"#
        );
        assert_eq!(
            writings("sed -i 's/a.*/b/;$a d' c; make > e"),
            r#"[("c", Somewhere("b")), ("c", Somewhere("d"))]"#
        );
    }
}
