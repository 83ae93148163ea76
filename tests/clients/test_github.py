"""`postil forge fetch` against a stand-in for GitHub. Its OpenAPI description judges both sides."""

import json
import subprocess

from forge_cases import TOKEN, AnyForge, StandInUser
from forge_server import GITHUB_SCHEMA, GitHub, Reply, Request, Server
from sandbox import HERE, PATIENCE, TOOLS, installed

# As the real one does, it hands out GH_TOKEN for any host.
GH = """\
#!/bin/sh
if [ -n "$GH_TOKEN" ]; then echo "$GH_TOKEN"; exit; fi
[ "$*" = "auth token --hostname $LOGGED_IN_TO" ] && echo "$STORED_TOKEN"
"""


def violations(requests: list[Request]) -> list[str]:
    """A reply that a test has made something other than JSON is not judged."""
    exchanges = [
        {"path": request.path, "query": request.query, "status": request.reply.status}
        | ({} if isinstance(request.reply.body, bytes) else {"body": request.reply.body})
        for request in requests
    ]
    found = subprocess.check_output(
        [TOOLS / "node/bin/node", HERE / "validate_github.cjs", TOOLS / GITHUB_SCHEMA],
        env={"NODE_PATH": str(TOOLS / "github-schema/node_modules")},
        input=json.dumps(exchanges).encode(),
        timeout=PATIENCE,
    )
    return json.loads(found)


class GitHubTest(AnyForge, StandInUser):
    bot = "reviewer[bot]"

    @classmethod
    def setUpClass(cls) -> None:
        cls.servers = []

    @classmethod
    def tearDownClass(cls) -> None:
        """All at once, since the description takes long to load."""
        requests = [request for server in cls.servers for request in server.requests]
        if requests and (found := violations(requests)):
            raise AssertionError("\n".join(found))

    def setUp(self) -> None:
        installed(self, "Node.js", "node/bin/node")
        installed(self, "GitHub's OpenAPI description", GITHUB_SCHEMA)
        self.start(GitHub(self))
        self.servers.append(self.server)
        gh = self.box.root / "bin/gh"
        gh.parent.mkdir()
        gh.write_text(GH)
        gh.chmod(0o755)
        self.box.env["PATH"] = f"{gh.parent}:{self.box.env['PATH']}"

    def test_validator_finds_a_wrong_path_parameter_value_and_reply(self) -> None:
        path, empty = self.server.pulls_path, Reply(200, [])
        wrong = [
            Request(f"{path}/remarks", {}, None, empty),
            Request(path, {"limit": "50"}, None, empty),
            Request(path, {"state": "merged"}, None, empty),
            Request(path, {}, None, Reply(200, [{"number": 1}])),
        ]
        self.assertEqual(len(violations(wrong)), len(wrong))

    def test_githubs_variables_are_for_their_own_hosts(self) -> None:
        here, other = self.server.host, Server(self).host
        self.assertIsNone(self.token_sent(GH_TOKEN=TOKEN, GITHUB_TOKEN=TOKEN, GITLAB_TOKEN=TOKEN))
        self.assertIsNone(self.token_sent(GH_TOKEN=TOKEN, GH_HOST=here))
        self.assertIsNone(self.token_sent(GH_ENTERPRISE_TOKEN=TOKEN))
        self.assertIsNone(self.token_sent(GH_ENTERPRISE_TOKEN=TOKEN, GH_HOST=other))
        self.assertEqual(self.token_sent(GH_ENTERPRISE_TOKEN=TOKEN, GH_HOST=here), TOKEN)

    def test_gh_is_asked_for_this_hosts_token(self) -> None:
        self.assertIsNone(self.token_sent(STORED_TOKEN=TOKEN, LOGGED_IN_TO=Server(self).host))
        self.assertEqual(self.token_sent(STORED_TOKEN=TOKEN, LOGGED_IN_TO=self.server.host), TOKEN)
        self.assert_not_stored(TOKEN)

    def test_secondary_limit_is_waited_for(self) -> None:
        refusal = {"message": "You have exceeded a secondary rate limit"}
        self.server.fail_with(Reply(403, refusal, {"Retry-After": "0"}))
        self.fetch()
        self.assertEqual((self.pages_read(), self.held()), ([1, 1], 1))
