"""The page that `postil graph --format html` writes, in real Chromium, judged by what it displays."""

from __future__ import annotations

import json
import unittest

from chromium import Chromium
from sandbox import Sandbox

TITLE = "Amounts are in euros"
ORDERS, STOCK, CHECKOUT = "store/orders.py", "store/stock.py", "store/web/checkout.py"
FILES = {
    ORDERS: "import billing\nfrom store import stock\n\n\ndef place(items):\n"
    "    stock.reserve(items)\n    return billing.total(items, 1.2)\n",
    STOCK: "from store import orders\n\n\ndef reserve(items):\n    return orders.place([]) or items\n",
    CHECKOUT: "from store import orders\n\n\ndef submit(cart):\n    return orders.place(cart)\n",
    "README.md": "# Shop\n\nTotals come from `billing.py`.\n",
}

# The two characters around each place where an element's text goes to a new line.
BREAKS = """{
  const walker = document.createTreeWalker(e, NodeFilter.SHOW_TEXT), range = new Range(), breaks = [];
  for (let last; walker.nextNode(); ) {
    [...walker.currentNode.data].forEach((character, at) => {
      range.setStart(walker.currentNode, at);
      range.setEnd(walker.currentNode, at + 1);
      const { top } = range.getBoundingClientRect();
      if (last && top > last.top + 5) breaks.push(last.character + character);
      last = { top, character };
    });
  }
  return breaks;
}"""


def by_path(path: str) -> str:
    return f"[data-file={json.dumps(path)}]"


class GraphPageTest(unittest.TestCase):
    def setUp(self) -> None:
        self.box = Sandbox(self)
        self.browser = Chromium(self, self.box.home)
        self.commit(FILES)
        self.box.add_note(TITLE, "total")
        self.url = (self.box.root / "graph.html").as_uri()

    def tearDown(self) -> None:
        self.assertEqual({request.partition("#")[0] for request in self.browser.requests}, {self.url})
        self.assertEqual(self.browser.complaints, [])

    def commit(self, files: dict[str, str]) -> None:
        for path, text in files.items():
            (self.box.repo / path).parent.mkdir(parents=True, exist_ok=True)
            (self.box.repo / path).write_text(text)
        self.box.run("git", "add", "--all")
        self.box.run("git", "commit", "--message", "Add files")

    def open_page(self, *target: str) -> None:
        self.box.postil("graph", *target, "--format", "html", "--output", str(self.box.root / "graph.html"))
        self.browser.open(self.url)

    def text(self, selector: str) -> str:
        return "\n".join(self.browser.each(selector, "e.innerText"))

    def files(self, selector: str) -> list[str]:
        return self.browser.each(f"{selector}[data-file]", "e.dataset.file")

    def section(self, heading: str) -> str:
        sections = self.browser.each("#details section", "e.innerText")
        return "\n".join(text for text in sections if text.startswith(heading))

    def assert_view(self, folder: str, details: str) -> None:
        self.assertEqual((self.text("#crumbs [aria-current]"), self.text("#details h2")), (folder, details))

    def test_every_file_has_a_tile_and_the_area_is_its_lines(self) -> None:
        self.open_page()
        nodes = json.loads(self.box.postil("graph", "--json"))["nodes"]
        self.assertCountEqual(self.files(".tile"), [node["path"] for node in nodes])
        lines = {node["path"]: node["lines"] for node in nodes}
        areas = dict(self.browser.each(".tile", "[e.dataset.file, e.offsetWidth * e.offsetHeight]"))
        self.assertAlmostEqual(
            areas["billing.py"] / areas["README.md"], lines["billing.py"] / lines["README.md"], delta=0.1
        )
        self.assertEqual(self.files(".noted"), ["billing.py"])

    def test_selecting_a_file_shows_its_note_and_links_and_lights_its_neighbours(self) -> None:
        self.open_page()
        self.browser.click(".tile" + by_path("billing.py"))
        self.assert_view("shop", "billing.py")
        self.assertIn(TITLE, self.section("Notes"))
        self.assertIn(ORDERS, self.section("Imported by"))
        self.assertIn(ORDERS, self.files(".lit"))
        self.assertNotIn(CHECKOUT, self.files(".lit"))
        self.assertEqual(len(self.browser.each("#links path")), len(self.files(".lit")) - 1)

    def test_zoom_narrows_the_map_and_the_rankings_and_back_undoes_it(self) -> None:
        self.open_page()
        self.browser.click(".tile[data-folder=store]")
        self.assert_view("store", "store/")
        self.assertCountEqual(self.files(".tile"), [ORDERS, STOCK, CHECKOUT])
        self.assertCountEqual(self.files("#list .row"), [ORDERS, STOCK, CHECKOUT])
        self.browser.click("#crumbs button:first-child")
        self.assert_view("shop", "shop")
        self.browser.back()
        self.assert_view("store", "store/")

    def test_following_a_link_out_of_the_folder_zooms_out(self) -> None:
        self.open_page()
        self.browser.click(".tile[data-folder=store]")
        self.browser.click(".tile" + by_path(ORDERS))
        self.browser.click(
            f"#details section:nth-child(1 of :has({by_path('billing.py')})) {by_path('billing.py')}"
        )
        self.assert_view("shop", "billing.py")

    def test_address_restores_the_view(self) -> None:
        self.open_page()
        self.browser.click(".tile[data-folder=store]")
        self.browser.click(".tile" + by_path(STOCK))
        address = self.browser.evaluate("location.href")
        self.browser.open("about:blank")
        self.browser.open(address)
        self.assert_view("store", STOCK)

    def test_page_for_a_folder_opens_on_it(self) -> None:
        self.open_page("store")
        self.assert_view("store", "store/")

    def test_search_finds_paths_and_notes(self) -> None:
        self.open_page()
        self.browser.press("/", *"web/CHECK")
        self.assertEqual(self.files("#list .row"), [CHECKOUT])
        self.assertEqual(self.files(".lit"), [CHECKOUT])
        self.browser.press("Escape", *"euros")
        self.assertIn(TITLE, self.text("#list"))
        self.browser.press("Enter")
        self.assert_view("shop", "billing.py")
        self.browser.press("Escape", *" dollars")
        self.assertEqual(self.text("#caption"), "0 files found")

    def test_rankings_list_hot_spots_couplings_notes_and_cycles(self) -> None:
        for fee in range(3):
            self.commit({path: f"{FILES[path]}FEE = {fee}\n" for path in [STOCK, CHECKOUT]})
        self.open_page()
        self.browser.click("#measure")
        self.browser.press("N", "Enter")
        self.assertEqual(self.files("#list .row"), ["billing.py"])
        self.assertEqual(self.files('.tile:not([data-heat="0"])'), ["billing.py"])
        self.browser.click("#tabs :nth-child(2)")
        self.assertLessEqual({STOCK, CHECKOUT}, set(self.files("#list .row")))
        self.browser.click("#tabs :nth-child(3)")
        self.assertIn(TITLE, self.text("#list"))
        self.browser.click("#tabs :nth-child(4)")
        self.assertCountEqual(self.files("#list .row"), [ORDERS, STOCK])

    def test_notes_show_their_text_and_those_on_folders_are_listed_and_found(self) -> None:
        self.box.postil("note", "add", "Stock is eventual\n\nThe warehouse syncs nightly", "--at", "store/")
        self.box.postil("note", "add", "Prices include tax", "--at", ".")
        self.open_page()
        self.assertIn("Prices include tax", self.section("Notes"))
        self.assertIn("3 notes", self.text("#summary"))
        self.assertEqual(self.browser.each(".noted[data-folder]", "e.dataset.folder"), ["store"])
        self.browser.click("#tabs :nth-child(3)")
        self.assertEqual(self.text("#caption"), "3 notes on 1 file and 2 folders")
        self.browser.press("/", *"warehouse", "Enter")
        self.assert_view("store", "store/")
        self.assertIn("Stock is eventual\n\nThe warehouse syncs nightly", self.section("Notes"))
        self.browser.click(".tile" + by_path(CHECKOUT))
        self.assertIn("Prices include tax", self.section("Notes on the whole project"))
        self.browser.click("#details section:first-of-type summary")
        self.assertIn("syncs nightly", self.section("Notes on store/"))

    def test_changelog_leads_no_ranking_and_activity_is_explained(self) -> None:
        for n, path in enumerate([STOCK, CHECKOUT] * 4):
            self.commit({path: f"{FILES[path]}FEE = {n}\n", "CHANGELOG.md": "- Fees\n" * (n + 1)})
        self.open_page()
        self.assertEqual(self.browser.each("#list .figure")[0], "100")
        self.assertIn("100 is the busiest file", self.text("#meaning"))
        self.assertNotIn("CHANGELOG.md", self.files("#list .row"))
        self.assertIn("CHANGELOG.md", self.files('.tile[data-heat="0"]'))
        self.browser.click("#tabs :nth-child(2)")
        self.assertNotIn("CHANGELOG.md", self.files("#list .row"))
        self.browser.click(".tile" + by_path(STOCK))
        self.assertIn("CHANGELOG.md", self.section("Changes with"))

    def test_partners_are_ranked_by_the_commits_that_they_share(self) -> None:
        test = "tests/test_stock.py"
        # Both files are so busy that four commits in common do not make them a usual pair.
        changes = [[STOCK], [CHECKOUT]] * 24 + [[STOCK, CHECKOUT]] * 4 + [[STOCK, test]] * 3
        for n, paths in enumerate(changes):
            self.commit({path: f"from store import stock\nFEE = {n}\n" for path in paths})
        self.open_page()
        self.browser.click(".tile" + by_path(STOCK))
        self.assertRegex(self.section("Changes with"), r"(?s)checkout\.py\s+5\s+in 5 of .*test_stock\.py\s+3\s")
        self.assertRegex(self.section("Tested by"), r"test_stock\.py\s+3\s")

    def test_labels_break_between_words_only(self) -> None:
        names = [f"warehouse/inventory_reconciliation/scheduledReplenishment-{n}.py" for n in range(150)]
        self.commit(dict.fromkeys(names, "SIZE = 1\n"))
        self.open_page()
        wrapped = self.browser.each(".tile span, .path, .name", BREAKS)
        breaks = {pair for pairs in wrapped for pair in pairs}
        self.assertIn("dR", breaks)
        self.assertEqual([pair for pair in breaks if pair.isalpha() and pair.islower()], [])

    def test_keyboard_alone_filters_zooms_selects_and_goes_back(self) -> None:
        self.open_page()
        self.browser.press("Tab", "S")
        self.assertNotIn("README.md", self.files(".tile"))
        for _ in range(30):
            if not self.browser.each(".tile:focus"):
                self.browser.press("Tab")
        self.browser.press("Enter")
        self.assert_view("store", "store/")
        self.assertEqual(self.files(".tile:focus"), [ORDERS])
        self.assertIn(ORDERS, self.text("#readout"))
        self.browser.press("Enter")
        self.assert_view("store", ORDERS)
        self.assertEqual(self.text("#details h2:focus"), ORDERS)
        self.browser.press("ArrowDown")
        self.assertEqual(len(self.files("#details .row:focus")), 1)
        self.browser.press("Escape")
        self.assertEqual(self.files(".tile:focus"), [ORDERS])
        self.assert_view("store", ORDERS)
        self.browser.press("ArrowDown", "ArrowRight")
        self.assertEqual(len(self.browser.each(f".tile:focus:not({by_path(ORDERS)})")), 1)
        self.browser.press("Escape", "Escape")
        self.assert_view("shop", "shop")

    def test_large_flat_folder_is_drawn_whole_and_listed_in_pages(self) -> None:
        self.commit({f"parts/part_{n}.py": f"SIZE = {n}\n" * (1 + n % 9) for n in range(500)})
        self.open_page()
        self.browser.click(".tile[data-folder=parts]")
        self.assertEqual(len(self.files(".tile")), 500)
        self.assertEqual(self.text("#details .more"), "450 more")
        self.browser.click("#details .more")
        self.assertEqual(len(self.files("#details .row")), 100)

    def test_markup_in_paths_and_notes_stays_text(self) -> None:
        path = "__proto__/<img src=x onerror=console.error(1)>&amp;.py"
        title = "</script><script>console.error(2)</script><!-- /*SCRIPT*/ /*STYLE*/ /*DATA*/"
        self.commit({path: "def run():\n    return 1\n", "evil\u202eyp.py": "A = 1\nB = 2\n"})
        self.box.postil("note", "add", title, "--at", path)
        self.box.postil("note", "add", f"On the folder\n\n{title}", "--at", "__proto__/")
        self.open_page()
        self.assertIn("evil\\u{202e}yp.py", self.text("#list"))
        self.browser.click("#tabs :nth-child(3)")
        self.assertIn(title, self.text("#list"))
        self.browser.click(".tile" + by_path(path))
        self.assert_view("shop", path)
        self.assertIn(title, self.section("Notes"))
        self.browser.click("#details details:not([open]) summary")
        self.assertIn(title, self.section("Notes on __proto__/"))
        self.assertEqual(self.browser.each("img, script", "e.tagName"), ["SCRIPT", "SCRIPT"])

    def test_policy_refuses_loading_and_markup_from_strings(self) -> None:
        self.open_page()
        self.assertEqual(
            self.browser.evaluate("fetch('data:,').then(() => 'loaded', () => 'refused')"), "refused"
        )
        with self.assertRaisesRegex(AssertionError, "TrustedHTML"):
            self.browser.evaluate("document.body.innerHTML = '<b>'")
        self.assertTrue(self.browser.complaints, "the browser's complaints are not being heard")
        self.browser.complaints.clear()
