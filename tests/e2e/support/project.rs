//! A repository in a sealed world: its own home, data folder and clock, and no inherited git settings.

use std::ffi::OsStr;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::Arc;
use std::sync::atomic::{AtomicI64, Ordering};

use serde_json::{Value, json};
use tempfile::TempDir;

#[derive(Clone)]
pub(crate) struct Project {
    world: Arc<(TempDir, AtomicI64)>,
    pub root: PathBuf,
    variables: Vec<(String, String)>,
}

#[derive(Debug)]
pub(crate) struct Run {
    pub code: i32,
    pub stdout: String,
    pub stderr: String,
}

impl Run {
    pub(crate) fn of(command: &mut Command, stdin: &[u8]) -> Self {
        let mut child =
            command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
        let _ = child.stdin.take().unwrap().write_all(stdin);
        let output = child.wait_with_output().unwrap();
        let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).into_owned();
        Self {
            code: output.status.code().unwrap_or(-1),
            stdout: text(&output.stdout),
            stderr: text(&output.stderr),
        }
    }

    #[track_caller]
    pub(crate) fn ok(self) -> String {
        assert_eq!(self.code, 0, "{self:#?}");
        self.stdout
    }
}

pub(crate) fn fixture(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../../fixtures").join(name)
}

impl Project {
    pub(crate) fn new() -> Self {
        Self::folder().init("app", &[])
    }

    /// With `cart.py` committed.
    pub(crate) fn with_cart() -> Self {
        let project = Self::new();
        project.commit("Add the cart", &[("cart.py", super::CART)]);
        project
    }

    /// A plain folder in a new world.
    pub(crate) fn folder() -> Self {
        let world = Arc::new((TempDir::new().unwrap(), AtomicI64::new(1_700_000_000)));
        let project = Self { root: PathBuf::new(), world, variables: Vec::new() }.at("plain");
        for folder in [&project.root, &project.home()] {
            std::fs::create_dir(folder).unwrap();
        }
        project
    }

    /// Another folder of the same world.
    pub(crate) fn at(&self, name: &str) -> Self {
        Self { root: postil_engine::real_path(self.world.0.path()).join(name), ..self.clone() }
    }

    pub(crate) fn init(&self, name: &str, flags: &[&str]) -> Self {
        let project = self.at(name);
        std::fs::create_dir_all(&project.root).unwrap();
        project.git(&[&["init", "-q", "-b", "main"], flags].concat());
        project
    }

    pub(crate) fn cloned(&self, name: &str, flags: &[&str]) -> Self {
        let clone = self.at(name);
        self.git(
            &[
                &["clone", "-q"],
                flags,
                &[url::Url::from_file_path(&self.root).unwrap().as_str(), clone.root.to_str().unwrap()],
            ]
            .concat(),
        );
        clone
    }

    /// A clone that belongs to someone else, who has their own data folder.
    pub(crate) fn teammate(&self, name: &str) -> Self {
        self.cloned(name, &[]).with("POSTIL_HOME", self.at(&format!("{name}-data")).root.to_str().unwrap())
    }

    pub(crate) fn with(&self, variable: &str, value: &str) -> Self {
        let mut project = self.clone();
        project.variables.push((variable.into(), value.into()));
        project
    }

    /// Whatever it starts from now on writes to [`Self::log`].
    pub(crate) fn logging(&self) -> Self {
        self.with("POSTIL_LOG", "debug").with("POSTIL_LOG_FILE", self.at("log").root.to_str().unwrap())
    }

    pub(crate) fn log(&self) -> String {
        std::fs::read_to_string(self.at("log").root).unwrap_or_default()
    }

    pub(crate) fn home(&self) -> PathBuf {
        self.at("home").root
    }

    pub(crate) fn data(&self) -> PathBuf {
        self.at("data").root
    }

    pub(crate) fn path(&self, name: &str) -> PathBuf {
        self.root.join(name)
    }

    pub(crate) fn command(&self, program: &str) -> Command {
        let date = format!("{} +0100", self.world.1.fetch_add(60, Ordering::Relaxed));
        let mut command = Command::new(program);
        command.current_dir(&self.root).env_clear().env("PATH", std::env::var_os("PATH").unwrap());
        command.env("HOME", self.home()).env("POSTIL_HOME", self.data()).env("GIT_CONFIG_NOSYSTEM", "1");
        if cfg!(windows) {
            let kept = ["SystemRoot", "PATHEXT", "TEMP", "TMP", "ComSpec"];
            command.envs(kept.iter().filter_map(|name| Some((name, std::env::var_os(name)?))));
            command.envs(["USERPROFILE", "APPDATA", "LOCALAPPDATA"].map(|name| (name, self.home())));
        }
        for role in ["AUTHOR", "COMMITTER"] {
            command
                .env(format!("GIT_{role}_NAME"), "Tester")
                .env(format!("GIT_{role}_EMAIL"), "tester@example.com");
            command.env(format!("GIT_{role}_DATE"), &date);
        }
        command.envs(self.variables.iter().cloned());
        command
    }

    pub(crate) fn postil(&self) -> Command {
        self.command(env!("CARGO_BIN_EXE_postil"))
    }

    /// A copy of the program under test.
    #[track_caller]
    pub(crate) fn place_binary(&self, path: &Path) {
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        // By another process, since a file that we have open for writing cannot be run by one that we fork.
        Run::of(self.command("cp").arg(env!("CARGO_BIN_EXE_postil")).arg(path), b"").ok();
    }

    pub(crate) fn git(&self, args: &[&str]) -> String {
        Run::of(self.command("git").args(args), b"").ok().trim().to_owned()
    }

    /// By the clock that its commits are made on.
    pub(crate) fn now(&self) -> jiff::Timestamp {
        let ident = self.git(&["var", "GIT_AUTHOR_IDENT"]);
        jiff::Timestamp::from_second(ident.rsplit(' ').nth(1).unwrap().parse().unwrap()).unwrap()
    }

    pub(crate) fn write(&self, name: impl AsRef<Path>, content: impl AsRef<[u8]>) {
        let file = self.root.join(name);
        std::fs::create_dir_all(file.parent().unwrap()).unwrap();
        std::fs::write(file, content).unwrap();
    }

    pub(crate) fn read(&self, name: impl AsRef<Path>) -> String {
        std::fs::read_to_string(self.root.join(name)).unwrap()
    }

    #[track_caller]
    pub(crate) fn edit(&self, name: &str, old: &str, new: &str) {
        let text = self.read(name);
        assert!(text.contains(old), "no {old:?} in {name}");
        self.write(name, text.replace(old, new));
    }

    /// Writes the files, commits everything, and returns the sha.
    pub(crate) fn commit(&self, message: &str, files: &[(&str, &str)]) -> String {
        files.iter().for_each(|(name, content)| self.write(name, content));
        self.git(&["add", "-A"]);
        self.git(&["commit", "-q", "--allow-empty", "-m", message]);
        self.git(&["rev-parse", "HEAD"])
    }

    /// Commits that each change all of `names`.
    pub(crate) fn change_together(&self, names: &[&str], times: usize, message: &str) {
        for _ in 0..times {
            for name in names {
                let text = std::fs::read_to_string(self.path(name)).unwrap_or_default();
                self.write(name, format!("{text}V{} = '{name}'\n", text.len()));
            }
            self.commit(message, &[]);
        }
    }

    /// Adds a commit for each message, far faster than one by one.
    pub(crate) fn import(&self, messages: impl Iterator<Item = Vec<u8>>) {
        let mut stream = Vec::new();
        for (n, message) in messages.enumerate() {
            let from = if n == 0 { "from refs/heads/main^0\n" } else { "" };
            write!(
                stream,
                "commit refs/heads/main\ncommitter T <t@example.com> {} +0000\ndata {}\n",
                1_710_000_000 + n,
                message.len()
            )
            .unwrap();
            stream.extend(message);
            write!(stream, "\n{from}M 644 inline bulk/{}.txt\ndata 8\n{n:07}\n\n", n % 50).unwrap();
        }
        Run::of(self.command("git").args(["fast-import", "--quiet"]), &stream).ok();
        self.git(&["reset", "-q", "--hard"]);
    }

    pub(crate) fn run(&self, args: &[impl AsRef<OsStr>]) -> Run {
        Run::of(self.postil().args(args), b"")
    }

    #[track_caller]
    pub(crate) fn text(&self, args: &[&str]) -> String {
        self.run(args).ok()
    }

    #[track_caller]
    pub(crate) fn json(&self, args: &[&str]) -> Value {
        serde_json::from_str(&self.text(&[&["--json"], args].concat())).unwrap()
    }

    /// Stderr of a command that must fail as an error.
    #[track_caller]
    pub(crate) fn error(&self, args: &[&str]) -> String {
        let run = self.run(args);
        assert_eq!((run.code, run.stdout.as_str()), (2, ""), "{run:#?}");
        run.stderr
    }

    /// Adds a note and returns its id.
    #[track_caller]
    pub(crate) fn note(&self, text: &str, flags: &[&str]) -> String {
        self.json(&[&["note", "add", text], flags].concat())["id"].as_str().unwrap().to_owned()
    }

    #[track_caller]
    pub(crate) fn shown(&self, id: &str) -> Value {
        self.json(&["note", "show", id])
    }

    pub(crate) fn index_file(&self) -> PathBuf {
        let start = format!("{}-", self.read(".git/postil/id").trim());
        let names =
            std::fs::read_dir(self.data().join("index")).unwrap().flatten().map(|own| own.file_name());
        let mut names = names.filter_map(|name| name.into_string().ok());
        self.data()
            .join("index")
            .join(names.find(|name| name.starts_with(&start) && name.ends_with(".db")).unwrap())
    }

    /// Holds the lock that an indexer holds, so that any sync must wait or give way.
    pub(crate) fn hold_index_lock(&self) -> std::fs::File {
        let lock = std::fs::File::create(self.index_file().with_extension("lock")).unwrap();
        lock.lock().unwrap();
        lock
    }

    /// A recorded payload, moved to this project. It is Claude Code's unless a folder names another client.
    pub(crate) fn payload(&self, name: &str) -> Value {
        let file = fixture(&format!("{}{name}.json", if name.contains('/') { "" } else { "claude-code/" }));
        serde_json::from_str(
            &self.read(file).replace("/home/dev/shop", &self.root.to_str().unwrap().replace('\\', "/")),
        )
        .unwrap()
    }

    /// Why the hook denies a tool call, or nothing.
    #[track_caller]
    pub(crate) fn denial(&self, payload: &Value) -> String {
        let reply: Value =
            serde_json::from_str(&self.hook_of("claude-code", payload).ok()).unwrap_or_default();
        let output = &reply["hookSpecificOutput"];
        output["permissionDecisionReason"]
            .as_str()
            .filter(|_| output["permissionDecision"] == "deny")
            .unwrap_or_default()
            .to_owned()
    }

    /// What the hook tells the user, or nothing.
    #[track_caller]
    pub(crate) fn notice(&self, payload: &Value) -> String {
        let reply: Value =
            serde_json::from_str(&self.hook_of("claude-code", payload).ok()).unwrap_or_default();
        reply["systemMessage"].as_str().unwrap_or_default().to_owned()
    }

    pub(crate) fn shell_payload(&self, command: &str) -> Value {
        let mut payload = self.payload("pre_tool_use-bash-ok");
        payload["tool_input"] = json!({"command": command});
        payload
    }

    /// Each as `kind path:line`, with `!` if it blocks, which the exit code must say too.
    #[track_caller]
    pub(crate) fn findings(&self, flags: &[&str]) -> Vec<String> {
        let run = self.run(&[&["check", "--json"], flags].concat());
        let found: Value = serde_json::from_str(&run.stdout).unwrap_or_else(|_| panic!("{run:#?}"));
        let line = |one: &Value| {
            format!(
                "{} {}:{}{}",
                one["kind"].as_str().unwrap(),
                one["path"].as_str().unwrap(),
                one["line"],
                if one["blocking"] == true { "!" } else { "" }
            )
        };
        let lines: Vec<String> = found["findings"].as_array().unwrap().iter().map(line).collect();
        assert_eq!(run.code, i32::from(lines.iter().any(|line| line.ends_with('!'))));
        lines
    }

    /// A client's hook, whatever it answers.
    pub(crate) fn hook_of(&self, client: &str, payload: &Value) -> Run {
        Run::of(self.postil().arg("hook").args(client.split(' ')), payload.to_string().as_bytes())
    }

    pub(crate) fn edit_payload(&self, file: &str, old: &str, new: &str) -> Value {
        let mut payload = self.payload("pre_tool_use-edit");
        payload["tool_input"] = json!({"file_path": self.path(file), "old_string": old, "new_string": new});
        payload
    }

    /// What the hook tells the model, or nothing.
    #[track_caller]
    pub(crate) fn hook(&self, payload: &Value) -> String {
        let stdout =
            Run::of(self.postil().args(["hook", "claude-code"]), payload.to_string().as_bytes()).ok();
        if stdout.is_empty() {
            return stdout;
        }
        let reply: Value = serde_json::from_str(&stdout).unwrap();
        let text = reply["hookSpecificOutput"]["additionalContext"].as_str().unwrap().to_owned();
        assert_eq!(
            reply,
            json!({"hookSpecificOutput": {"hookEventName": payload["hook_event_name"], "additionalContext": text}})
        );
        text
    }

    /// Every byte that Postil has stored.
    pub(crate) fn stored_bytes(&self) -> String {
        let (mut bytes, mut paths) = (Vec::new(), vec![self.data(), self.path(".postil")]);
        while let Some(path) = paths.pop() {
            paths.extend(std::fs::read_dir(&path).into_iter().flatten().map(|entry| entry.unwrap().path()));
            bytes.extend(std::fs::read(&path).unwrap_or_default());
        }
        String::from_utf8_lossy(&bytes).into_owned()
    }
}
