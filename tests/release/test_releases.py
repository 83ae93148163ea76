"""Holds a build to every release in fixtures/releases. POSTIL_TEST_BINARY names another than the debug one."""

import json
import os
import re
import shutil
import tempfile
import unittest
from pathlib import Path

import answers
from fixture import RELEASES
from names import breaks, names

CHECKOUT = RELEASES.parent.parent
DEBUG_BINARY = CHECKOUT / (os.environ.get("CARGO_TARGET_DIR") or "target") / "debug" / "postil"
POSTIL = Path(os.environ.get("POSTIL_TEST_BINARY") or DEBUG_BINARY).absolute()


class ReleaseCase(unittest.TestCase):
    def pinned(self, name: str) -> list[tuple[Path, str]]:
        """Each fixture that has this file, with its text. An older one lacks what was added since."""
        self.assertTrue(POSTIL.exists(), f"{POSTIL} is missing; tests/run builds it")
        files = sorted(RELEASES.glob(f"*/{name}"))
        self.assertTrue(files, f"no release has {name}")
        return [(file.parent.parent, file.read_text(encoding="utf-8")) for file in files]

    def assert_none(self, problems: list[str]) -> None:
        if problems:
            self.fail("\n".join(["", *problems]))


class StoredData(ReleaseCase):
    def hold(self, reader: answers.Reader) -> None:
        for fixture, saved in self.pinned(f"answers/{reader.__name__}.json"):
            with self.subTest(release=fixture.name):
                found = answers.answer(reader, fixture, POSTIL)
                self.assert_none(list(answers.differences(json.loads(saved), found)))

    def test_notes_keep_their_text_and_anchors(self) -> None:
        self.hold(answers.notes)

    def test_shared_notes_keep_their_anchors_in_another_clone(self) -> None:
        self.hold(answers.shared_notes)

    def test_waiting_notes_can_be_approved_and_restored(self) -> None:
        self.hold(answers.review)

    def test_guards_and_locks_deny_the_same_edits(self) -> None:
        self.hold(answers.guards)

    def test_settings_keep_their_values(self) -> None:
        self.hold(answers.settings)

    def test_the_users_texts_are_served(self) -> None:
        self.hold(answers.user_texts)

    def test_installs_work_and_can_be_undone(self) -> None:
        self.hold(answers.installs)

    def test_repositories_stay_registered(self) -> None:
        self.hold(answers.repositories)

    def test_sessions_keep_their_records_and_follow_commits(self) -> None:
        self.hold(answers.sessions)

    def test_the_notes_ref_can_be_pulled(self) -> None:
        self.hold(answers.notes_ref)


class PublicNames(ReleaseCase):
    def hold(self, kind: str) -> None:
        for fixture, saved in self.pinned(f"names/{kind}.txt"):
            with self.subTest(release=fixture.name):
                self.assert_none(list(breaks(set(saved.splitlines()), names(kind, fixture, POSTIL))))

    def test_commands_flags_and_values(self) -> None:
        self.hold("commands")

    def test_json_fields_and_types(self) -> None:
        self.hold("json")

    def test_mcp_tools_inputs_and_prompts(self) -> None:
        self.hold("mcp")

    def test_lsp_commands_and_settings(self) -> None:
        self.hold("lsp")

    def test_settings(self) -> None:
        self.hold("settings")


class Comparisons(ReleaseCase):
    """A comparison that saw no difference would let every other test pass."""

    def test_other_fingerprints_are_noticed(self) -> None:
        fixture, saved = self.pinned("answers/shared_notes.json")[0]
        with tempfile.TemporaryDirectory() as folder:
            altered = Path(shutil.copytree(fixture, Path(folder) / "altered"))
            history = altered / "repository.fast-import"
            history.write_bytes(re.sub(rb"(?<=fingerprint: )\w{16}", b"f" * 16, history.read_bytes()))
            found = answers.answer(answers.shared_notes, altered, POSTIL)
        problems = "\n".join(answers.differences(json.loads(saved), found))
        self.assertIn("/Fresh though its commit is gone/0/state was 'fresh'", problems)

    def test_an_answer_may_only_gain_fields(self) -> None:
        self.assert_none(list(answers.differences({"a": [1]}, {"a": [1], "b": 2})))
        for found in ({"b": [1]}, {"a": [2]}, {"a": [1, 2]}, {"a": [True]}):
            self.assertTrue(list(answers.differences({"a": [1]}, found)), found)

    def test_names_may_only_be_added(self) -> None:
        saved = {"tool a", "tool a input b string"}
        self.assert_none(list(breaks(saved | {"tool a requires b"}, saved | {"tool c requires d"})))
        for found in ({"tool a"}, {"tool a", "tool a input b array"}, saved | {"tool a requires b"}):
            self.assertTrue(list(breaks(saved, found)), found)
