"""The tutorial's commands, as they stand in it."""

import re

from scratch import ROOT, ScratchCase


class TutorialTest(ScratchCase):
    def test_the_round_finds_the_chain_and_confirms_its_cure(self) -> None:
        commands = re.findall(r"(?m)^    \$ (.*)", (ROOT / "docs/tutorial.md").read_text())
        (self.folder / "workloads").symlink_to(ROOT / "workloads")
        self.output("bash", "-ec", "\n".join(["trap 'jobs -p | xargs -r kill' EXIT", *commands]))

        def kinds(session: str) -> list[str]:
            loop = self.json("perfd", "report", session, "--json", "--uarch", "znver3")["loops"][0]
            self.assertEqual((loop["function"], loop["line"]), ("sweep", 12))
            return [advice["kind"] for advice in loop["advice"]]

        self.assertIn("reorder", kinds("before"))
        self.assertNotIn("reorder", kinds("after"))
        loop = self.json("perfd", "diff", "before", "after", "--json")["loops"][0]
        self.assertLess(loop["new"]["bound"], loop["old"]["bound"])
        self.assertIn("sweep", (self.folder / "heat.html").read_text())
