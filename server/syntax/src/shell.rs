//! Reads a shell command line well enough to tell which programs it runs. Nothing is ever run from here.

/// One program and its arguments.
#[derive(Debug)]
pub struct Simple<'a> {
    pub text: &'a str,
    /// From the program on, without quotes, variables or runners such as `npx`.
    pub words: Vec<String>,
    /// Its exit status is lost, to a pipe or to the next command.
    pub is_masked: bool,
}

impl Simple<'_> {
    /// Without its folder.
    pub fn program(&self) -> &str {
        self.words
            .first()
            .and_then(|word| word.rsplit(['/', '\\']).next())
            .unwrap_or_default()
            .trim_end_matches(".exe")
    }

    /// The arguments that are no flags. `valued` names the flags that take the next word.
    pub fn operands(&self, valued: &[&str]) -> Vec<&str> {
        let pairs = self.words.iter().zip(self.words.iter().skip(1));
        pairs
            .filter(|(before, word)| !word.starts_with(['-', '+']) && !valued.contains(&before.as_str()))
            .map(|(_, word)| word.as_str())
            .collect()
    }

    /// The files that it writes, moves or removes by the look of it.
    pub fn written_files(&self) -> Vec<&str> {
        let is_in_place = || {
            self.words.iter().any(|word| {
                word.starts_with("--in-place")
                    || (word.starts_with('-')
                        && word[1..].starts_with(|c: char| c == 'E' || c.is_ascii_lowercase())
                        && !word.starts_with("-m")
                        && word.contains('i'))
            })
        };
        let mut files = self.operands(&[]);
        match self.program() {
            "sed" | "perl" if is_in_place() => {}
            "tee" | "mv" | "rm" | "touch" | "truncate" | "patch" => {}
            "git" if matches!(files.first(), Some(&("rm" | "mv"))) => drop(files.remove(0)),
            "cp" | "ln" | "install" => drop(files.drain(..files.len().saturating_sub(1))),
            _ => files.clear(),
        }
        let has_redirect = self.text.split(['"', '\'']).step_by(2).any(|unquoted| unquoted.contains('>'));
        for (at, word) in self.words.iter().enumerate().filter(|_| has_redirect) {
            match word
                .split_once('>')
                .filter(|(before, _)| before.len() <= 1)
                .map(|(_, rest)| rest.trim_start_matches('>'))
            {
                Some("") => files.extend(self.words.get(at + 1).map(String::as_str)),
                Some(file) => files.push(file),
                None => {}
            }
        }
        files
    }

    /// It runs a script given on the spot, which may write any file that it names.
    pub fn is_inline_script(&self) -> bool {
        ["python", "node", "ruby", "perl"].iter().any(|name| self.program().starts_with(name))
            && self
                .words
                .iter()
                .any(|word| matches!(word.as_str(), "-" | "-c" | "-e") || word.starts_with("<<"))
    }

    pub fn is_commit(&self) -> bool {
        self.program() == "git" && self.operands(&["-C", "-c"]).first() == Some(&"commit")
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

pub fn commands(line: &str) -> Vec<Simple<'_>> {
    let (bytes, mut found) = (line.as_bytes(), Vec::new());
    let (mut start, mut at, mut quote) = (0, 0, None);
    let mut line_start = 0;
    while at <= bytes.len() {
        let (byte, next) = (bytes.get(at).copied(), bytes.get(at + 1).copied());
        match (byte, quote) {
            (Some(b'\\'), None | Some(b'"')) if next.is_some() => at += 1,
            (Some(closer), Some(open)) => quote = Some(open).filter(|&open| open != closer),
            (Some(open @ (b'"' | b'\'')), None) => quote = Some(open),
            (Some(b'&'), None) if next == Some(b'>') || bytes[..at].ends_with(b">") => {}
            (None, _) | (Some(b';' | b'|' | b'&' | b'\n' | b'(' | b')'), None) => {
                let is_and = bytes[at..].starts_with(b"&&");
                let is_masked =
                    !is_and && byte != Some(b')') && !line[at..].trim_matches([';', '\n', ' ']).is_empty();
                found.extend(simple(line[start..at].trim(), is_masked));
                at += usize::from(is_and);
                if byte == Some(b'\n') {
                    at += here_document(&line[line_start..at], &line[at + 1..]);
                    line_start = at;
                }
                start = at + 1;
            }
            _ => {}
        }
        at += 1;
    }
    found
}

/// How many bytes of `rest` are the text of a here-document that `line` opens.
fn here_document(line: &str, rest: &str) -> usize {
    let opener = line.split_once("<<").map(|(_, after)| after).filter(|after| !after.starts_with('<'));
    let Some(word) = opener.and_then(|after| {
        after.split(|c: char| !(c.is_alphanumeric() || c == '_')).find(|word| !word.is_empty())
    }) else {
        return 0;
    };
    let mut lines = rest.split_inclusive('\n');
    let body: usize = lines
        .by_ref()
        .map(|line| (line.trim() != word).then_some(line.len()))
        .map_while(|length| length)
        .sum();
    body + rest[body..].split_inclusive('\n').next().map_or(0, str::len)
}

fn simple(text: &str, is_masked: bool) -> Option<Simple<'_>> {
    let all = shlex::split(text).unwrap_or_else(|| text.split_whitespace().map(str::to_owned).collect());
    let mut words: &[String] = &all;
    loop {
        let first = words.first()?.rsplit('/').next().unwrap_or_default();
        let skipped = match (first, words.get(1).map_or("", String::as_str)) {
            ("uv" | "poetry" | "pipenv" | "hatch" | "pdm", "run")
            | ("bundle" | "pnpm" | "npm" | "yarn", "exec")
            | ("timeout", _) => 2,
            (python, _) if python.starts_with("python") => {
                words.iter().take(5).position(|word| word == "-m").map_or(0, |at| at + 1)
            }
            (
                "npx" | "bunx" | "uvx" | "env" | "time" | "nice" | "sudo" | "command" | "exec" | "then"
                | "do" | "{" | "!",
                _,
            ) => 1,
            _ => usize::from(
                words[0].starts_with('-')
                    || words[0].split_once('=').is_some_and(|(name, _)| !name.contains('/')),
            ),
        };
        if skipped == 0 {
            return Some(Simple { text, words: words.to_vec(), is_masked });
        }
        words = words.get(skipped..)?;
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
    fn written_files_are_found() {
        let written = |line: &str| {
            commands(line)
                .iter()
                .flat_map(|one| one.written_files().into_iter().map(str::to_owned).collect::<Vec<_>>())
                .collect::<Vec<_>>()
        };
        assert_eq!(
            written("sed -n 1p a; echo x >>b; cp c d; sed -i s/x/y/ e; cat f > 'g h'"),
            ["b", "d", "s/x/y/", "e", "g h"]
        );
    }
}
