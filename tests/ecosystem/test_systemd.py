"""The units, as systemd's own tools see them."""

import re
import subprocess
import time

from scratch import ROOT, ScratchCase

UNIT = ROOT / "systemd/perfd.service"
AS_NOBODY = ("setpriv", "--reuid", "65534", "--regid", "65534", "--clear-groups")


class SystemdTest(ScratchCase):
    def test_the_service_is_rated_well_confined(self) -> None:
        (self.folder / "perfd.service").write_text(UNIT.read_text().replace("@BINDIR@", "/bin"))
        rating = self.output("systemd-analyze", "security", "--offline=true", "./perfd.service")
        self.assertLessEqual(float(re.findall(r"perfd.service: ([\d.]+)", rating)[0]), 3.0)

    def test_an_activated_daemon_with_the_units_capabilities_serves_a_user(self) -> None:
        names = re.findall(r"CAP_(\w+)", re.findall(r"(?m)^CapabilityBoundingSet=.*",
                                                    UNIT.read_text())[0])
        self.folder.chmod(0o1777)
        self.output("sh", "-c", 'cp "$(command -v perfd)" copy && mkdir -m 1777 perfd perfd/users')
        self.build_callers("job", "-g")
        socket = self.folder / "perfd/socket"
        with subprocess.Popen(
                ["systemd-socket-activate", "--listen", socket, "setpriv", "--no-new-privs",
                 "--bounding-set", ",".join(["-all", *(f"+{name.lower()}" for name in names)]),
                 self.folder / "copy", "daemon"], stderr=subprocess.DEVNULL) as daemon:
            try:
                while not socket.exists():
                    time.sleep(0.01)
                socket.chmod(0o666)
                self.assertIn("a BPF program", self.output(*AS_NOBODY, "./copy", "doctor"))
                self.output(*AS_NOBODY, "./copy", "record", "--", "./job")
                report = self.json(*AS_NOBODY, "./copy", "report", "--json")
            finally:
                daemon.terminate()
        self.assertIn("main", [function["name"] for function in report["functions"]])
