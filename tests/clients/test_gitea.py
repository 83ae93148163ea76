"""`postil forge fetch` against a real Gitea."""

from forge_user import (
    AFTER,
    ANSWER,
    BEFORE,
    DESCRIPTION,
    FILE,
    GIVEN_UP,
    ISSUE,
    LATER_COMMENT,
    QUESTION,
    RETRY_COMMENT,
    RETRY_LINE,
    TIMEOUT_LINE,
    TITLE,
    ForgeUser,
)
from gitea import USER, Gitea
from sandbox import Sandbox
from waiting import eventually

REPO = f"repos/{USER}/shop"
LARGEST_PAGE = 50


class GiteaTest(ForgeUser):
    kind = "gitea"

    def setUp(self) -> None:
        self.gitea = Gitea(self)
        self.box, self.url = Sandbox(self), self.gitea.url
        # In the environment, so that no file has a token that Postil did not put there.
        self.box.env |= {
            "GIT_CONFIG_COUNT": "1",
            "GIT_CONFIG_KEY_0": f"http.{self.url}.extraHeader",
            "GIT_CONFIG_VALUE_0": f"Authorization: token {self.gitea.token}",
        }
        self.reader = {"POSTIL_FORGE_TOKEN": self.gitea.reading_token}
        self.gitea.call("POST", "user/repos", name="shop", private=True, default_branch="main")
        self.commit("Add the client", {FILE: BEFORE})
        self.box.git("remote", "add", "origin", f"{self.url}/{USER}/shop.git")
        self.box.git("push", "--set-upstream", "origin", "main")

    def propose(self, title: str, body: str, *changes: dict[str, str]) -> int:
        """Opens a pull request with a commit for each change."""
        branch = title.lower().replace(" ", "-")
        self.box.git("switch", "--create", branch)
        for files in changes:
            self.commit(f"Change {', '.join(files)}", files, "--date=1 hour ago")
        self.box.git("push", "origin", branch)
        self.box.git("switch", "main")
        # Gitea takes in a push after it has answered.
        opening = {"title": title, "body": body, "head": branch, "base": "main"}
        _, pull = eventually(
            lambda: self.gitea.send("POST", f"{REPO}/pulls", **opening), lambda r: r[0] != 404
        )
        return pull["number"]

    def review(self, number: int, *comments: tuple[int, str]) -> None:
        placed = [{"path": FILE, "new_position": line, "body": text} for line, text in comments]
        self.gitea.call(
            "POST", f"{REPO}/pulls/{number}/reviews", event="COMMENT", body="Read", comments=placed
        )

    def merge(self, number: int, style: str, **more: str) -> None:
        # It is refused until Gitea has looked for conflicts.
        path = f"{REPO}/pulls/{number}/merge"
        status, reply = eventually(
            lambda: self.gitea.send("POST", path, Do=style, **more), lambda r: r[0] != 405
        )
        self.assertEqual(status, 200, reply)
        self.box.git("pull", "--ff-only")

    def test_squash_merge_is_explained_with_the_server_stopped(self) -> None:
        self.gitea.call("POST", f"{REPO}/issues", title=ISSUE)
        number = self.propose(TITLE, f"{DESCRIPTION}\n\nCloses #1", {FILE: AFTER})
        self.review(number, (TIMEOUT_LINE, QUESTION), (RETRY_LINE, RETRY_COMMENT))
        self.review(number, (TIMEOUT_LINE, ANSWER))
        self.review(number, (TIMEOUT_LINE, "LGTM"))
        self.merge(number, "squash")
        self.assert_lacks(self.postil("why", f"{FILE}:{TIMEOUT_LINE}"), DESCRIPTION, ISSUE, QUESTION)

        self.assert_has(self.refusal(), "private", "set POSTIL_FORGE_TOKEN", "read:repository")
        wrong = self.refusal(POSTIL_FORGE_TOKEN="0" * 40)
        self.assert_has(wrong, "refused the token from POSTIL_FORGE_TOKEN", "still valid")
        self.fetch(**self.reader)
        self.gitea.stop()

        self.assert_story_is_told()
        self.assert_not_stored(self.gitea.reading_token)

    def test_other_merges_and_one_given_up(self) -> None:
        expected = {}
        for style in "rebase", "merge":
            names = f"{style}_first.py", f"{style}_second.py"
            number = self.propose(
                f"Try {style}", f"Why {style}", *({name: f"NAME = {name!r}\n"} for name in names)
            )
            # With the base moved on, a rebase must make new commits.
            self.commit("Work on main", {f"before_{style}.py": f"BEFORE = {style!r}\n"})
            self.box.git("push")
            self.merge(number, style, **({"MergeTitleField": "Land it"} if style == "merge" else {}))
            expected |= dict.fromkeys(names, f"Why {style}") | {f"before_{style}.py": None}
        given_up = self.propose(
            GIVEN_UP, "Stale replies charged customers twice.", {"cache.py": "TTL = 60\n"}
        )
        self.gitea.call("PATCH", f"{REPO}/pulls/{given_up}", state="closed")

        self.fetch(**self.reader)
        self.assert_given_up(given_up)
        self.assertEqual({name: self.pull_request_at(1, name).get("body") for name in expected}, expected)

    def test_long_lists_are_paged_and_a_later_comment_is_picked_up(self) -> None:
        number = self.propose(TITLE, DESCRIPTION, {FILE: AFTER})
        for _ in range(LARGEST_PAGE):
            self.review(number)
        self.review(number, (RETRY_LINE, RETRY_COMMENT))
        self.merge(number, "squash")
        self.fetch(**self.reader)
        self.assertEqual(self.comments_at(RETRY_LINE), [RETRY_COMMENT])

        self.review(number, (RETRY_LINE, LATER_COMMENT))
        self.fetch(**self.reader)
        self.assertEqual(self.comments_at(RETRY_LINE), [RETRY_COMMENT, LATER_COMMENT])
