"""The base of the tests here: a scratch folder for each class, and commands that run in it."""

import json
import os
import subprocess
import tempfile
import unittest
from pathlib import Path
from typing import Any, ClassVar, Optional, Union

ROOT = Path(__file__).resolve().parents[2]
Word = Union[str, bytes, Path]


@unittest.skipUnless(os.geteuid() == 0, "profiling needs root; run `sudo make test-ecosystem`")
class ScratchCase(unittest.TestCase):
    folder: ClassVar[Path]
    environment: ClassVar[dict[str, str]]

    @classmethod
    def setUpClass(cls) -> None:
        cls.folder = Path(cls.enterClassContext(tempfile.TemporaryDirectory(prefix="perfd-")))
        cls.environment = {name: value for name, value in os.environ.items()
                           if name != "DEBUGINFOD_URLS" and not name.lower().endswith("_proxy")}
        cls.environment.update(PERFD_DIR=str(cls.folder / "perfd"), PPROF_TMPDIR=str(cls.folder))

    @classmethod
    def attempt(cls, *argv: Word, stdin: Optional[str] = None,
                **variables: str) -> "subprocess.CompletedProcess[str]":
        """Output that is not UTF-8 is an error."""
        return subprocess.run(argv, cwd=cls.folder, env={**cls.environment, **variables},
                              input=stdin, capture_output=True, encoding="utf-8", timeout=300)

    @classmethod
    def output(cls, *argv: Word, stdin: Optional[str] = None) -> str:
        outcome = cls.attempt(*argv, stdin=stdin)
        assert outcome.returncode == 0, f"{argv} failed: {outcome.stdout}{outcome.stderr}"
        return outcome.stdout

    @classmethod
    def json(cls, *argv: Word) -> Any:
        return json.loads(cls.output(*argv))

    @classmethod
    def build_callers(cls, name: str, *flags: Word) -> None:
        cls.output("gcc", "-O2", *flags, "-o", name, ROOT / "tests/programs/callers.c", "-lm")
