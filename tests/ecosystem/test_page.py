"""Chromium draws the HTML page, which shows the figures of `perfd report`.

With PERFD_SCREENSHOTS set to a folder, a picture of each view is left there.
"""

import os
import re
from pathlib import Path
from typing import Any, ClassVar

from browser import Browser
from scratch import ROOT, ScratchCase

MARKUP = b"</script><img src=x onerror='window.ran=1'>\"&amp;<!--\xff"
MARKUP_TEXT = MARKUP.decode(errors="replace")
TABS = ["summary", "loops", "functions", "flame", "time", "threads", "mix", "roofline"]
# Two flop for each 16 bytes.
SCALE_PROGRAM = """
double values[1024];
int main(int argc, char **argv)
{
    for (long i = 0; i < 400000000L * argc; i++)
        values[i % 1024] = values[i % 1024] * 0.5 + 1;
}
"""


class Page(ScratchCase):
    browser: ClassVar[Browser]
    report: ClassVar[Any]

    @classmethod
    def setUpClass(cls) -> None:
        super().setUpClass()
        source = (ROOT / "tests/programs/callers.c").read_bytes()
        odd_file = b"<b>\"'\xff.c"
        (cls.folder / os.fsdecode(odd_file)).write_bytes(
            source.replace(b"round++)", b"round++) // " + MARKUP))
        cls.output("gcc", "-O2", "-g", "-o", "callers", odd_file, "-lm")
        cls.build_callers("odd")
        cls.output("objcopy", "--redefine-sym", b"solve=" + MARKUP, "odd")
        cls.output("perfd", "record", "-o", "p", "--", "sh", "-c", "./callers 300; ./odd 100")
        cls.output("perfd", "export", "p", "--format", "html", "-o", "p.html")
        cls.report = cls.json("perfd", "report", "p", "--json")
        cls.browser = Browser()
        cls.addClassCleanup(cls.browser.close)

    def open(self, fragment: str = "", page: str = "p.html") -> None:
        self.browser.open(self.folder / page, fragment)

    def tearDown(self) -> None:
        faults, self.browser.faults = self.browser.faults, []
        self.assertEqual(faults, [])
        self.assertEqual([url for url in self.browser.requests
                          if not url.startswith(self.folder.as_uri())], [])

    def address(self) -> str:
        return str(self.browser.evaluate("location.hash"))

    def inner_loop(self) -> Any:
        return next(loop for loop in self.report["loops"]
                    if loop["function"] == "solve" and loop["level"] == "innermost")

    def open_solve(self) -> None:
        self.open("#/functions")
        self.browser.click("a.name", "solve")

    def all_views(self) -> list[str]:
        return (TABS + [f"loop/{loop['id']}" for loop in self.report["loops"]]
                + [f"code/{index}" for index in range(self.browser.evaluate("data.code.length"))])

    def test_every_view_draws_and_no_name_becomes_markup(self) -> None:
        self.open()
        for view in self.all_views():
            self.browser.go(f"#/{view}")
            text = self.browser.texts("main")[0]
            self.assertEqual(len(self.browser.texts("main h1")), 1, view)
            self.assertNotRegex(text, r"\bNaN\b|\bundefined\b|\bnull\b|\[object ", view)
            self.assertEqual(self.browser.texts("img, main script"), [], view)
        self.assertIsNone(self.browser.evaluate("window.ran"))

    def test_symbols_paths_and_source_stay_text(self) -> None:
        self.open("#/functions")
        self.assertIn(MARKUP_TEXT, self.browser.evaluate(
            "[...document.querySelectorAll('.name')].map(e => e.title)"))
        self.open_solve()
        self.assertEqual(self.browser.texts(".file strong")[0], "<b>\"'\ufffd.c")
        self.assertIn(MARKUP_TEXT, self.browser.texts(".pane")[0])

    def test_the_policy_forbids_any_other_script(self) -> None:
        page = (self.folder / "p.html").read_text()
        (self.folder / "more.html").write_text(page + "<script>window.ran = 1</script>")
        self.open(page="more.html")
        self.assertIsNone(self.browser.evaluate("window.ran"))
        self.assertIn("Content Security Policy", self.browser.faults.pop())

    def test_it_opens_on_the_reports_figures_and_advice(self) -> None:
        self.open()
        self.assertIn(f"{self.report['in_loops']:.1%}", self.browser.texts(".tile strong"))
        self.assertEqual(self.browser.texts(".advice p:last-child"),
                         [advice["text"] for advice in self.report["advice"]])
        self.assertIn(f"{self.report['loops'][0]['self']:.1%}", self.browser.texts("tbody tr")[0])

    def test_loops_are_sorted_and_searched_and_the_address_keeps_that(self) -> None:
        self.open("#/loops?flat=1")
        self.browser.click("th button", "Total")
        totals = [float(text.strip("<%")) for text in self.browser.texts("td:nth-child(4)")]
        self.assertEqual(totals, sorted(totals, reverse=True))
        self.browser.press("/", *"SOLVE")
        self.assertCountEqual(self.browser.texts("td:nth-child(6)"), ["decay", "solve"])

        rows = self.browser.texts("tbody tr")
        self.open(self.address())
        self.assertEqual(self.browser.texts("tbody tr"), rows)

    def test_source_and_assembly_are_linked_both_ways(self) -> None:
        self.open_solve()
        self.browser.click("[aria-label=Source] .row", "exp(-rate")
        self.assertRegex(" ".join(self.browser.texts(".linked")), r"call.*exp")

        self.browser.click("[aria-label=Assembly] .row", "<exp")
        for _ in ("as clicked", "from its address"):
            lines = [text.strip() for text in self.browser.texts(".linked code")]
            self.assertEqual(lines, ["values[i] += exp(-rate * i);", "decay(1e-5 * round);"])
            self.open(self.address())

    def test_a_loops_page_has_the_models_figures(self) -> None:
        loop = self.inner_loop()
        path = self.json("perfd", "loop", str(loop["id"]), "p", "--json")["loop"]["paths"][0]
        self.open(f"#/loop/{loop['id']}")
        self.assertAlmostEqual(float(self.browser.texts(".bars dd")[4]), path["cycles"], delta=0.01)
        self.assertEqual(self.browser.texts(".ports small:last-child"), list(path["ports"]))
        self.assertIn(f"{path['instructions']} instructions", self.browser.texts(".node")[0])

    def test_the_roofline_has_a_counted_loop_under_its_ceilings(self) -> None:
        (self.folder / "scale.c").write_text(SCALE_PROGRAM)
        self.output("gcc", "-O1", "-g", "-o", "scale", "scale.c")
        self.output("perfd", "record", "-o", "scale.perfd", "--", "./scale")
        self.output("perfd", "export", "scale.perfd", "--format", "html", "-o", "scale.html")
        loop = self.json("perfd", "report", "scale.perfd", "--json")["loops"][0]
        self.open("#/roofline", "scale.html")
        intensity, gflops, _ = self.browser.texts(".card:last-child tr:first-child td.number")
        self.assertEqual(intensity, "0.125")
        self.assertAlmostEqual(float(gflops.split()[0]) / loop["gflop_per_second"]["value"], 1,
                               delta=0.01)
        self.assertTrue(self.browser.evaluate(
            "document.querySelector('.point').getBoundingClientRect().bottom > "
            "document.querySelector('.roof').getBoundingClientRect().top"))
        self.assertIn("at the measured", self.browser.texts("td.wide")[0])

    def test_the_flame_graph_has_loops_as_frames_and_zooms(self) -> None:
        self.open("#/flame")
        self.browser.click(".flames a", "solve")
        frames = self.browser.texts(".flames a:not(.above) span")
        self.assertEqual([re.sub(r" .*:", " ", name) for name in frames[:4]],
                         ["solve", "loop 18", "decay", "loop 12"])
        self.browser.press("ArrowDown", "Enter")
        self.assertTrue(self.browser.texts(".flames a:not(.above)")[0].startswith("loop"))

    def test_the_keyboard_reaches_a_loop_and_back_returns(self) -> None:
        self.open()
        self.browser.press("2", "/", *"solve", "Enter", "j", "Enter")
        self.assertEqual(self.address(), f"#/loop/{self.inner_loop()['id']}")
        self.browser.evaluate("history.back(); new Promise(done => onhashchange = () => done())")
        self.assertEqual(self.address(), "#/loops?q=solve")
        self.browser.press("?")
        self.assertIn("Search", self.browser.texts("dialog")[0])

    def test_light_and_dark_follow_the_system_and_a_key(self) -> None:
        colours = []
        for scheme in ("light", "dark"):
            self.browser.prefer(scheme)
            self.open()
            for view in TABS + ["loop/1", "code/0"] if "PERFD_SCREENSHOTS" in os.environ else []:
                self.browser.go(f"#/{view}")
                name = f"{view.split('/')[0]}-{scheme}.png"
                self.browser.screenshot(Path(os.environ["PERFD_SCREENSHOTS"]) / name)
            for _ in range(2):
                colours.append(self.browser.evaluate("getComputedStyle(document.body).color"))
                self.browser.press("t")
        self.assertNotEqual(colours[0], colours[1])
        self.assertEqual(colours, colours[::-1])

    def test_pages_with_little_in_them_and_wrong_addresses_draw(self) -> None:
        self.output("perfd", "record", "-o", "idle", "-F", "1", "--", "true")
        thread = str(self.report["threads"][0]["tid"])
        for options in (["idle"], ["p", "--no-source", "--thread", thread, "--top", "1"]):
            self.output("perfd", "export", *options, "--format", "html", "-o", "bare.html")
            self.open(page="bare.html")
            for view in TABS + ["loop/1", "loop/2?path=9", "code/0?at=x", "code/map", "loop/x",
                                "flame/99999", "loops?sort=%", "roofline?memory=-1", "other"]:
                self.browser.go(f"#/{view}")
                self.assertNotRegex(self.browser.texts("main")[0], r"^$|NaN|undefined", view)
