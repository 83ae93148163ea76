"""The release archive, the wheel and the npm packages, made from the debug build and installed offline."""

import hashlib
import json
import shutil
import subprocess
import sys
import tarfile
import tempfile
import tomllib
import unittest
import zipfile
from pathlib import Path

from sandbox import CHECKOUT, PATIENCE, POSTIL, REASON, Sandbox, installed

PACKAGE = CHECKOUT / "scripts/package"
VERSION = tomllib.loads((CHECKOUT / "Cargo.toml").read_text())["workspace"]["package"]["version"]
TARGET = "x86_64-unknown-linux-gnu"


class PackageTest(unittest.TestCase):
    @classmethod
    def setUpClass(cls) -> None:
        folder = Path(cls.enterClassContext(tempfile.TemporaryDirectory(prefix="postil-")))
        (folder / "built.vsix").write_text("extension")
        # Copying the binary is what these tests spend their time on.
        subprocess.run(["strip", "-o", folder / "stripped", POSTIL], check=True)
        options = ("--target", TARGET, "--vsix", "built.vsix", "--out", "my dist", "--quick")
        cls.printed = subprocess.check_output(
            [PACKAGE, "--binary", "stripped", *options], cwd=folder, text=True, timeout=PATIENCE
        )
        cls.dist = folder / "my dist"
        (cls.wheel,) = cls.dist.glob("*.whl")
        (cls.npm_binary,) = cls.dist.glob("postil-cli-*.tgz")
        cls.npm_launcher = cls.dist / f"postil-{VERSION}.tgz"

    def setUp(self) -> None:
        self.box = Sandbox(self)

    def use_npm(self) -> None:
        node = installed(self, "Node.js", "node/bin/node")
        self.box.env["PATH"] = f"{node.parent}:{self.box.env['PATH']}"
        self.box.env |= {"npm_config_offline": "true", "npm_config_update_notifier": "false"}

    def pip_install(self, venv: Path) -> Path:
        self.box.run(sys.executable, "-m", "venv", "--without-pip", venv)
        pip = (installed(self, "pip", "venv/bin/python"), "-m", "pip", "--python", venv / "bin/python")
        self.box.run(*pip, "install", "--no-index", self.wheel)
        return venv / "bin/postil"

    def assert_answers(self, *command: str | Path) -> None:
        self.assertIn(REASON, self.box.run(*command, "why", f"billing.py:{self.box.taxed_line}"))

    def assert_refuses_update(self, program: Path, reason: str) -> None:
        said = self.box.run("sh", "-c", '"$0" update 2>&1', program, status=2)
        self.assertIn(reason, said)

    def assert_offers_extension(self, program: Path) -> None:
        said = self.box.run("env", "PATH=", program, "install", "vscode", "--dry-run")
        self.assertEqual(
            Path(said.rpartition("choose ")[2].strip().removesuffix(".")).read_text(), "extension"
        )

    def assert_entries_work_with_only_git(self) -> None:
        """Claude Code's, as a client started from a desktop would run them: with no Node and no Python."""
        box = self.box
        box.add_guard()
        (box.root / "bare").mkdir()
        (box.root / "bare/git").symlink_to(shutil.which("git"))
        bare = ("env", "-i", f"HOME={box.home}", f"PATH={box.root / 'bare'}")
        server = json.loads((box.home / ".claude.json").read_text())["mcpServers"]["postil"]
        self.assertEqual(box.run(*bare, server["command"], "--version"), f"postil {VERSION}\n")

        hooks = json.loads((box.home / ".claude/settings.json").read_text())["hooks"]
        payload = json.loads((CHECKOUT / "fixtures/claude-code/pre_tool_use-edit.json").read_text())
        edit = {"file_path": str(box.billing), "old_string": "math.ceil", "new_string": "math.floor"}
        (box.root / "edit.json").write_text(json.dumps(payload | {"cwd": str(box.repo), "tool_input": edit}))
        line = f"exec <../edit.json; {hooks['PreToolUse'][0]['hooks'][0]['command']}"
        self.assertIn('"deny"', box.run(*bare, "/bin/sh", "-c", line))

    def test_archive_unpacks_and_its_binary_answers_outside_the_checkout(self) -> None:
        box, name = self.box, f"postil-{VERSION}-{TARGET}"
        self.assertEqual(self.printed, f"my dist/{name}.tar.gz\n")
        archive = self.dist / f"{name}.tar.gz"
        digest = hashlib.sha256(archive.read_bytes()).hexdigest()
        self.assertEqual(Path(f"{archive}.sha256").read_text(), f"{digest}  {archive.name}\n")

        box.run("tar", "-xzf", archive, "-C", box.root)
        folder = box.root / name
        for file in ("README.md", "LICENSE-APACHE", "LICENSE-MIT", "docs/agents.md"):
            self.assertEqual((folder / file).read_bytes(), (CHECKOUT / file).read_bytes())
        self.assertEqual((folder / "postil.vsix").read_text(), "extension")
        for file in ("postil.bash", "_postil", "postil.fish", "_postil.ps1"):
            self.assertIn("uninstall", (folder / "completions" / file).read_text())
        self.assert_answers(folder / "postil")

    def test_wheel_installs_the_binary_as_a_script(self) -> None:
        program = self.pip_install(self.box.root / "my venv")
        self.assert_answers(program)
        self.box.run(program, "install", "claude-code", "--hooks")
        self.assertIn(str(program), (self.box.home / ".claude.json").read_text())
        self.assert_entries_work_with_only_git()
        self.assert_offers_extension(program)
        self.assert_refuses_update(program, "from a wheel")

    def test_entries_outlast_the_cache_of_uvx_or_pipx(self) -> None:
        # Both keep their environments below a folder with this tag.
        cache = self.box.root / "cache"
        program = self.pip_install(cache / "archive-v0/a1")
        (cache / "CACHEDIR.TAG").write_text("Signature: 8a477f597d28d172789f06886806bc55")
        self.box.run(program, "install", "claude-code", "--hooks")
        shutil.rmtree(cache)
        self.assert_entries_work_with_only_git()

    def test_npm_installs_the_binary_globally(self) -> None:
        self.use_npm()
        box, prefix = self.box, self.box.root / "my prefix"
        box.run("npm", "install", "--global", "--prefix", prefix, self.npm_binary)
        # As fnm does, with a link that goes when the shell ends.
        of_shell = box.root / "shell-1"
        of_shell.symlink_to(prefix)
        box.env["PATH"] = f"{of_shell / 'bin'}:{box.env['PATH']}"
        self.assert_answers("postil")
        box.run("postil", "install", "claude-code", "--hooks")
        of_shell.unlink()
        self.assert_entries_work_with_only_git()
        self.assert_offers_extension(prefix / "bin/postil")
        self.assert_refuses_update(prefix / "bin/postil", "with npm")

    def test_npm_launcher_starts_the_binary_in_a_project_and_then_gives_way_to_it(self) -> None:
        self.use_npm()
        box, project = self.box, self.box.root / "project"
        box.run("npm", "install", "--prefix", project, "--ignore-scripts", self.npm_launcher, self.npm_binary)
        launcher = project / "node_modules/postil/postil.js"
        self.assertFalse(launcher.is_symlink())
        self.assert_answers(launcher)
        box.run(launcher, "why", "absent.py:1", status=2)
        box.run(launcher, "install", "claude-code", "--hooks")
        self.assert_entries_work_with_only_git()

        box.run("npm", "rebuild", "--prefix", project)
        for command in (launcher, project / "node_modules/.bin/postil"):
            self.assertEqual(box.run("env", "PATH=", command, "--version"), f"postil {VERSION}\n")

    def test_npm_launcher_alone_names_the_missing_package(self) -> None:
        self.use_npm()
        prefix = self.box.root / "prefix"
        self.box.run("npm", "install", "--global", "--prefix", prefix, self.npm_launcher)
        said = self.box.run("sh", "-c", '"$0" --version 2>&1', prefix / "bin/postil", status=2)
        self.assertIn("@postil/cli-linux-", said)

    def test_entries_outlast_the_cache_of_npx(self) -> None:
        self.use_npm()
        self.box.run(
            "npx", "--yes", "--package", self.npm_binary, "postil", "install", "claude-code", "--hooks"
        )
        shutil.rmtree(self.box.home / ".npm")
        self.assert_entries_work_with_only_git()

    def test_each_platform_has_its_tags_and_the_launcher_asks_for_its_package(self) -> None:
        box = self.box
        (box.repo / "program").write_bytes(b"\0GLIBC_2.2.5\0GLIBC_2.28\0GLIBC_2.9\0")
        with tarfile.open(self.npm_launcher) as launcher:
            wanted = json.load(launcher.extractfile("package/package.json"))["optionalDependencies"]
        for target, tag, system, cpu, program in (
            (TARGET, "manylinux_2_28_x86_64", "linux", "x64", "postil"),
            ("aarch64-unknown-linux-gnu", "manylinux_2_28_aarch64", "linux", "arm64", "postil"),
            ("x86_64-apple-darwin", "macosx_11_0_x86_64", "darwin", "x64", "postil"),
            ("aarch64-apple-darwin", "macosx_11_0_arm64", "darwin", "arm64", "postil"),
            ("x86_64-pc-windows-msvc", "win_amd64", "win32", "x64", "postil.exe"),
        ):
            options = ("--binary", "program", "--version", VERSION, "--target", target, "--out", ".")
            box.run(sys.executable, CHECKOUT / "packaging/packages.py", *options)
            with zipfile.ZipFile(box.repo / f"postil-{VERSION}-py3-none-{tag}.whl") as wheel:
                self.assertIn(f"postil-{VERSION}.data/scripts/{program}", wheel.namelist())
            with tarfile.open(box.repo / f"postil-cli-{system}-{cpu}-{VERSION}.tgz") as package:
                self.assertIn(f"package/{program}", package.getnames())
                manifest = json.load(package.extractfile("package/package.json"))
            self.assertEqual((manifest["os"], manifest["cpu"]), ([system], [cpu]))
            self.assertEqual(wanted.pop(manifest["name"]), manifest["version"])
        self.assertEqual(wanted, {})

    def test_bad_arguments_write_nothing(self) -> None:
        box = self.box
        for arguments in (["--binary", "absent"], ["--vsix", "absent"], ["--vsix"], ["--unknown"]):
            box.run(PACKAGE, "--binary", POSTIL, "--target", TARGET, "--out", "dist", *arguments, status=1)
        self.assertFalse((box.repo / "dist").exists())

    def test_extensions_have_the_binarys_version(self) -> None:
        for file in ("vscode/package.json", "extensions/claude-code/.claude-plugin/plugin.json"):
            self.assertEqual(json.loads((CHECKOUT / file).read_text())["version"], VERSION, file)
