"""`postil forge fetch` against a stand-in for GitLab, which follows its API documentation."""

from forge_cases import TOKEN, AnyForge, StandInUser
from forge_server import GitLab, Pull, Reply, Request, Server, tick
from forge_user import ANSWER, FILE, ISSUE, QUESTION, RETRY_COMMENT, RETRY_LINE, TIMEOUT_LINE


class GitLabTest(AnyForge, StandInUser):
    bot = "project_7_bot_4ffca233d8298ea1"

    def setUp(self) -> None:
        self.start(GitLab(self))

    def test_next_page_header_is_enough(self) -> None:
        self.add_pages()
        self.server.gives_links = False
        self.fetch()
        self.assertEqual((self.pages_read(), self.held()), ([1, 2, 3, 4], 7))
        self.assertEqual(self.comments_at(RETRY_LINE), [RETRY_COMMENT])

    def test_project_in_a_subgroup(self) -> None:
        self.server.project = "acme/web/shop"
        self.box.git("remote", "set-url", "origin", f"{self.url}/acme/web/shop.git")
        self.fetch()
        self.assert_story_is_told()

    def test_gitlabs_variable_is_for_its_own_host(self) -> None:
        self.assertIsNone(self.token_sent(GITLAB_TOKEN=TOKEN, GH_TOKEN=TOKEN))
        self.assertIsNone(self.token_sent(GITLAB_TOKEN=TOKEN, GITLAB_HOST=Server(self).url))
        self.assertEqual(self.token_sent(GITLAB_TOKEN=TOKEN, GITLAB_HOST=self.url), TOKEN)

    def test_every_commit_of_a_fast_forward_has_its_merge_request(self) -> None:
        names = "limits.py", "queue.py"
        commits = [self.commit(f"Add {name}", {name: f"NAME = {name!r}\n"}) for name in names]
        self.server.pulls.append(Pull(3, "Throttle", state="merged", head=commits[-1], commits=commits[::-1]))
        self.fetch()
        self.assertEqual([self.pull_request_at(1, name).get("number") for name in names], [3, 3])

    def test_system_notes_and_others_issues_are_left_out(self) -> None:
        def with_more(request: Request) -> Reply:
            reply = self.server.answer(request)
            if request.path.endswith("/discussions"):
                notes = reply.body[0]["notes"]
                notes.append(notes[0] | {"id": tick(), "system": True, "body": "changed line in version 2"})
                general = {"id": tick(), "type": None, "body": "Deploy on Monday", "system": False}
                reply.body.append({"id": "f" * 40, "individual_note": True, "notes": [general]})
            if request.path.endswith("/closes_issues"):
                reply.body += [
                    {"iid": 1, "title": "Of another project", "web_url": f"{self.url}/acme/docs/-/issues/1"},
                    {"id": "SHOP-123", "title": "In an outside tracker"},
                ]
            return reply

        self.server.interfere = with_more
        self.fetch()
        self.assertEqual(self.comments_at(TIMEOUT_LINE), [QUESTION, ANSWER])
        self.assertEqual([issue["title"] for issue in self.pull_request_at(TIMEOUT_LINE)["issues"]], [ISSUE])

    def test_comment_on_a_version_that_is_gone_is_kept_but_on_no_line(self) -> None:
        self.pull.files.pop(FILE)
        self.fetch()
        self.assertEqual(self.comments_at(RETRY_LINE), [])
        self.assertIn(RETRY_COMMENT, self.postil("show", "#2"))
