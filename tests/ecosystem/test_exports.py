"""The real readers of each export find in it the figures of `perfd report`."""

import csv
import io
import re
from typing import Any, ClassVar

from scratch import ROOT, ScratchCase

ODD_NAME = b'=cmd|"a";\\\n\xff</script>'
ODD_TEXT = r'=cmd|"a";\\x0a\xff</script>'


class Exports(ScratchCase):
    report: ClassVar[Any]

    @classmethod
    def setUpClass(cls) -> None:
        super().setUpClass()
        cls.build_callers("callers", "-g")
        cls.build_callers("odd")
        cls.output("objcopy", "--redefine-sym", b"solve=" + ODD_NAME, "odd")
        cls.build_callers("moved", "-g", "-Dsolve=moved", "-Ddecay=fade",
                          b"-fdebug-prefix-map=" + bytes(ROOT) + b'=@"a";\n\xff')
        # The default rate falls on a busy host, and leaves the short jobs too few samples.
        cls.output("perfd", "record", "--frequency", "2000", "-o", "p", "--",
                   "sh", "-c", "./callers 200; ./odd 100; ./moved 50")
        cls.report = cls.json("perfd", "report", "p", "--json")

    def export(self, name: str) -> str:
        self.output("perfd", "export", "p", "--format", name, "-o", name)
        return name

    def function(self, name: str) -> Any:
        return next(item for item in self.report["functions"] if item["name"] == name)

    def assert_percent(self, text: str, pattern: str, share: float) -> None:
        match = re.search(pattern, text, re.MULTILINE)
        assert match, f"no {pattern} in {text}"
        self.assertAlmostEqual(float(match[1]), 100 * share, delta=0.1)

    def test_pprof_finds_the_same_shares(self) -> None:
        top = self.output("go", "tool", "pprof", "-top", "-noinlines", "-nodefraction=0",
                          self.export("pprof"))
        solve = self.function("solve")
        self.assert_percent(top, r"^ *\S+ +(\S+)% .* solve$", solve["self"])
        self.assert_percent(top, r" (\S+)% +solve$", solve["total"])
        # pprof takes what stands in <> for template arguments, and hides it.
        self.assertIn(ODD_TEXT.removesuffix("</script>"), top)

    def test_pprof_finds_mappings_build_ids_lines_and_inline_frames(self) -> None:
        raw = self.output("go", "tool", "pprof", "-raw", self.export("pprof"))
        module = next(item for item in self.report["modules"] if item["path"].endswith("/callers"))
        self.assertIn(f"{module['path']} {module['build_id']} [FN][FL][LN][IN]", raw)
        self.assertRegex(raw, r"decay \S+callers\.c:13\b.*\n +solve \S+callers\.c:19\b")
        counts = re.findall(r"^ +(\d+) +\d+: ", raw, re.MULTILINE)
        self.assertEqual(sum(map(int, counts)), self.report["samples"])

    def test_pprof_finds_the_instructions_in_the_binary(self) -> None:
        listing = self.output("go", "tool", "pprof", "-disasm=solve", self.export("pprof"))
        self.assertRegex(listing, r"(?m)^ +\d\S*s +\d\S*s +[0-9a-f]+: ")

    def test_callgrind_annotate_finds_the_same_shares(self) -> None:
        for inclusive, member in (("no", "self"), ("yes", "total")):
            outcome = self.attempt("callgrind_annotate", "--threshold=100", "--show=ns",
                                   f"--inclusive={inclusive}", self.export("callgrind"))
            self.assertEqual((outcome.returncode, outcome.stderr), (0, ""))
            self.assert_percent(outcome.stdout, r"\( *(\S+)%\) +\S+:solve\b",
                                self.function("solve")[member])
            self.assertIn(ODD_TEXT, outcome.stdout)
            self.assertRegex(outcome.stdout, r"%\)\s+decay\(1e-5")

    def test_promtool_accepts_the_metrics(self) -> None:
        metrics = (self.folder / self.export("prometheus")).read_text()
        self.output("promtool", "check", "metrics", stdin=metrics)
        self.assertIn('function="=cmd|', metrics)

    def test_a_csv_reader_finds_the_loops_and_no_formula(self) -> None:
        text = (self.folder / self.export("csv")).read_text()
        rows = list(csv.DictReader(io.StringIO(text), strict=True))
        self.assertEqual([int(row["id"]) for row in rows],
                         [loop["id"] for loop in self.report["loops"]])
        self.assertIn("'" + ODD_TEXT.replace(r"\xff", "\ufffd"),
                      [row["function"] for row in rows])
        for separator in ",;":
            for row in csv.reader(io.StringIO(text), delimiter=separator):
                self.assertEqual([cell for cell in row if re.match(r"\s*[=+@-]", cell)], [])

    def test_folded_stacks_hold_every_sample(self) -> None:
        lines = (self.folder / self.export("folded")).read_text().splitlines()
        self.assertEqual(sum(int(line.rsplit(" ", 1)[1]) for line in lines), self.report["samples"])
