#!/usr/bin/env python3
"""Write the pipeline model's timing tables from what llvm-mca prints.

Usage: generate_tables.py LIST_FORMS FOLDER    (or `make model-tables`)

Loads and stores are taken out of each timing, since the model adds them from
the operands. analyze/model/table.h describes the result.
"""

import re
import subprocess
import sys
import textwrap
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path

LLVM_VERSION = 19
# LLVM's latency for an instruction that it knows nothing about.
PLACEHOLDER_LATENCY = 100
# table.h's TABLE_PORTS_SIZE, and timing.h's TIMING_MAX_USES.
PORTS_SIZE = 48
MAX_GROUPS = 6

# These do other work on memory than on a register.
OWN_MEMORY_FORM = re.compile(
    r"[vk]?p?(mov|broadcast|insert|extract|insr|extr|cvt|expand|compress"
    r"|blendm)|v?ps(ll|rl|ra)[wdq]$|bt[crs]?$|xchg|xadd|cmpxchg|push|pop$"
    r"|call|jmp|vperm(2|[dq]$|p[sd]$)")
DIVIDES = re.compile(r"(v|f|i|fi)?(div|sqrt)")


@dataclass(frozen=True)
class Cpu:
    name: str
    memory_ports: str  # a pattern for the ports that only loads and stores use
    lenders: tuple[str, ...]  # where to look for a form that it lacks

    @property
    def is_amd(self) -> bool:
        return self.name.startswith("znver")


HASWELL_MEMORY = "P[2347]"
GOLDEN_COVE_MEMORY = "P[234789B]"
ZEN_MEMORY = "AGU.|LSU|Load|Store|FPSt|Multiplier"
CPUS = (
    Cpu("haswell", HASWELL_MEMORY, ("broadwell", "skylake-avx512")),
    Cpu("broadwell", HASWELL_MEMORY, ("haswell", "skylake-avx512")),
    Cpu("skylake", HASWELL_MEMORY, ("skylake-avx512",)),
    Cpu("skylake-avx512", HASWELL_MEMORY, ("skylake",)),
    Cpu("icelake-server", "P[234789]", ("skylake-avx512",)),
    Cpu("alderlake", GOLDEN_COVE_MEMORY, ("sapphirerapids", "icelake-server")),
    Cpu("sapphirerapids", GOLDEN_COVE_MEMORY, ("alderlake", "icelake-server")),
    Cpu("znver2", ZEN_MEMORY, ("znver3", "znver4")),
    Cpu("znver3", ZEN_MEMORY, ("znver4", "znver2")),
    Cpu("znver4", ZEN_MEMORY, ("znver3", "znver2")),
)

Group = tuple[str, ...]
Pressure = tuple[tuple[str, float], ...]


@dataclass(frozen=True)
class Form:
    mnemonic: str
    shape: str
    register_shape: str
    loads: bool
    stores: bool
    code: bytes

    @property
    def name(self) -> str:
        return f"{self.mnemonic} {self.shape}".strip()


@dataclass(frozen=True)
class Printed:
    """What llvm-mca says of one instruction."""
    uops: int
    latency: int
    pressure: Pressure


@dataclass(frozen=True, order=True)
class Row:
    latency: int
    uops: int
    divider_cycles: float
    ports: str
    is_borrowed: bool = False


def run(command: list[str], text: str = "") -> str:
    return subprocess.run(command, input=text, capture_output=True, text=True,
                          check=True).stdout


def read_forms(program: str) -> list[Form]:
    lines = (line.split(",") for line in run([program]).splitlines())
    forms = [Form(name, shape, twin, loads == "1", stores == "1",
                  bytes.fromhex(code))
             for name, shape, twin, loads, stores, code in lines]
    present = {(form.mnemonic, form.shape) for form in forms}
    return [form for form in forms
            if form.shape == form.register_shape
            or (form.mnemonic, form.register_shape) not in present
            or OWN_MEMORY_FORM.match(form.mnemonic)]


def disassemble(forms: list[Form]) -> str:
    """Each form in LLVM's syntax, after a move of its index into r15d."""
    lines = []
    for index, form in enumerate(forms):
        for code in (b"\x41\xbf" + index.to_bytes(4, "little"), form.code):
            lines.append("[" + " ".join(hex(byte) for byte in code) + "]")
    # It exits with an error if any one encoding is unknown to it.
    return subprocess.run(
        [f"llvm-mc-{LLVM_VERSION}", "--disassemble", "-triple=x86_64"],
        input="\n".join(lines), capture_output=True, text=True).stdout


def port_name(resource: str) -> str:
    if match := re.search(r"Port(\d+)$", resource):
        return f"P{int(match[1]):X}"
    name = re.sub(r"^Zn\d", "", resource)
    return name.replace("FPU", "FP").replace("BRU1", "BR0")


def ask_llvm(cpu: Cpu, assembly: str) -> dict[int, Printed]:
    text = run([f"llvm-mca-{LLVM_VERSION}", "-mtriple=x86_64",
                f"-mcpu={cpu.name}", "-instruction-tables",
                "-skip-unsupported-instructions=any"], assembly)
    ports = [port_name(name)
             for name in re.findall(r"^\[[\d.]+\] *- (\w+)$", text, re.M)]
    if "FP45" in ports:
        first = ports.index("FP45")
        ports[first:first + 2] = ["FP4", "FP5"]
    infos, pressures = (part.split("\n\n")[0].splitlines()
                        for part in text.split("Instructions:\n")[1:])
    printed = {}
    index = 0
    for info, pressure in zip(infos, pressures, strict=True):
        if marker := re.search(r"movl\s+\$(\d+), %r15d", info):
            index = int(marker[1])
            continue
        cells = zip(ports, pressure.split())
        uops, latency = info.split()[:2]
        printed[index] = Printed(int(uops), int(latency), tuple(
            (port, float(cell)) for port, cell in cells
            if cell != "-" and port != "ADLPPortInvalid"
            and port != "SPRPortInvalid"
            and not re.fullmatch(cpu.memory_ports, port)))
    return printed


def port_groups(printed: dict[int, Printed]) -> tuple[Group, ...]:
    """The sets of ports that some single uop can use, the largest first."""
    groups: set[Group] = set()
    for timing in printed.values():
        shares = dict(timing.pressure)
        groups.update((port,) for port in shares)
        if len(set(shares.values())) == 1 and sum(shares.values()) < 1.05:
            groups.add(tuple(shares))
    groups.update({("FP4", "FP5")})
    return tuple(sorted(groups, key=lambda group: (-len(group), group)))


@cache
def split_pressure(pressure: Pressure, groups: tuple[Group, ...]
                   ) -> tuple[tuple[Group, int], ...] | None:
    """Undo llvm-mca's averaging: whole uops on groups that add up to it."""
    left = {port: share for port, share in pressure if share > 0.03}
    if not left:
        return ()
    groups = tuple(group for group in groups if left.keys() >= set(group))
    if left.keys() != {port for group in groups for port in group}:
        return None
    group = groups[0]
    most = int((min(left.get(port, 0) for port in group) + 0.02) * len(group))
    # Microcode has hundreds of uops, and a full search of those takes minutes.
    for count in [*range(most, max(most - 4, 0), -1), 0]:
        rest = split_pressure(
            tuple((port, round(share - (port in group) * count / len(group), 3))
                  for port, share in left.items()), groups[1:])
        if rest is not None:
            return ((group, count),) + rest if count else rest
    return None


def format_group(group: Group, count: int) -> str:
    units: dict[str, str] = {}
    for port in group:
        units[port[:-1]] = units.get(port[:-1], "") + port[-1]
    names = "|".join(unit + numbers for unit, numbers in units.items())
    return names if count == 1 else f"{count}*{names}"


def load_latency(cpu: Cpu, form: Form) -> int:
    """The part of LLVM's latency that is the load."""
    is_vector = re.search("[xyzXYZ]", form.shape)
    if cpu.is_amd:
        return 7 if is_vector else 4
    return 7 if re.search("[YZ]", form.shape) else 6 if is_vector else 5


def make_row(cpu: Cpu, form: Form, printed: Printed,
             groups: tuple[Group, ...]) -> Row | None:
    if printed.latency == PLACEHOLDER_LATENCY:
        return None
    shares = dict(printed.pressure)
    divider = max(shares.pop("Divider", 0), *(
        [shares.pop(port) for port in list(shares) if "Divider" in port] or [0]))
    if cpu.is_amd and DIVIDES.match(form.mnemonic) and not divider and shares:
        # LLVM holds the whole port for as long as the divider is busy.
        divider = max(shares.values())
        shares = {max(shares, key=lambda port: shares[port]): 1}
    if form.loads or form.stores:
        shares.pop("FP4", 0)
        shares.pop("FP5", 0)
    uses = split_pressure(tuple(shares.items()), groups)
    if uses is None:
        uses = ((tuple(shares), max(round(sum(shares.values())), 1)),)
    uses = uses[:MAX_GROUPS]
    ports = " ".join(format_group(*use) for use in uses)
    assert len(ports) < PORTS_SIZE, ports

    latency, uops = printed.latency, printed.uops
    if form.loads:
        latency = max(latency - load_latency(cpu, form), 1)
    if form.stores:
        latency = min(latency, 3)
    if form.loads or form.stores:
        latency = latency if uses else 0
        if not cpu.is_amd:
            uops = sum(count for _, count in uses)
    return Row(latency, uops, divider, ports)


def make_rows(cpu: Cpu, forms: list[Form], assembly: str) -> dict[Form, Row]:
    printed = ask_llvm(cpu, assembly)
    groups = port_groups(printed)
    rows = {forms[index]: make_row(cpu, forms[index], timing, groups)
            for index, timing in printed.items()}
    return {form: row for form, row in rows.items() if row}


def complete_row(cpu: Cpu, form: Form,
                 tables: dict[str, dict[Form, Row]]) -> Row | None:
    lent = [tables[name][form] for name in cpu.lenders if form in tables[name]]
    row = tables[cpu.name].get(form)
    if not row:
        return replace(lent[0], is_borrowed=True) if lent else None
    # LLVM gives Golden Cove no divider; it has Ice Lake's.
    if DIVIDES.match(form.mnemonic) and not row.divider_cycles and lent:
        return replace(row, divider_cycles=lent[-1].divider_cycles)
    return row


def wrap(items: list[str]) -> list[str]:
    text = " ".join(item.replace(" ", "\0") + "," for item in items)
    return ["\t" + line.replace("\0", " ")
            for line in textwrap.wrap(text, 92, break_on_hyphens=False)]


def write_source(path: Path, subject: str, lines: list[str]) -> None:
    path.write_text("\n".join([
        f"/* {subject}",
        " *",
        " * Written by tools/generate_tables.py; do not edit. The figures are "
        "those that",
        f" * llvm-mca {LLVM_VERSION} prints, from the LLVM Project's "
        "scheduling models",
        " * (Apache-2.0 WITH LLVM-exception).",
        " */",
        '#include "analyze/model/table.h"',
        "",
        "/* clang-format off */",
        *lines, ""]))


def write_forms(folder: Path, class_of: dict[Form, int]) -> None:
    entries: dict[str, list[str]] = {}
    for form, index in class_of.items():
        entries.setdefault(form.mnemonic, []).append(
            f'F({form.mnemonic.upper()}, "{form.shape}", {index})')
    write_source(folder / "forms.c", "Each instruction form's class.", [
        "#define F(mnemonic, shape, class) "
        "{ { ZYDIS_MNEMONIC_##mnemonic, shape }, class }",
        "",
        "const TableForm table_forms[] = {",
        *(line for items in entries.values() for line in wrap(items)),
        "};",
        "",
        "const guint table_form_count = G_N_ELEMENTS(table_forms);"])


def write_table(folder: Path, cpu: Cpu,
                classes: list[tuple[Form, Row | None]]) -> None:
    examples = {row: form for form, row in reversed(classes) if row}
    number = {row: index + 1 for index, row in enumerate(sorted(examples))}
    name = cpu.name.replace("-", "_")
    write_source(folder / f"{name}.c", f"Timings for {cpu.name}.", [
        "/* Latency, uops, divider cycles, ports, borrowed; "
        "then the row's number and a form that has it. */",
        "static const TableRow rows[] = {",
        "\t{ 0 }, /* 0 no data */",
        *(f'\t{{ {row.latency}, {row.uops}, {row.divider_cycles:g}, '
          f'"{row.ports}", {row.is_borrowed:d} }}, '
          f"/* {index} {examples[row].name} */"
          for row, index in number.items()),
        "};",
        "",
        "static const guint16 row_of_class[] = {",
        *wrap([str(number[row] if row else 0) for _, row in classes]),
        "};",
        "",
        f"const Table table_{name} = {{ rows, row_of_class }};"])


def main(program: str, folder: Path) -> None:
    forms = read_forms(program)
    assembly = disassemble(forms)
    tables = {cpu.name: make_rows(cpu, forms, assembly) for cpu in CPUS}

    classes: dict[tuple[Row | None, ...], tuple[int, Form]] = {}
    class_of = {}
    for form in forms:
        rows = tuple(complete_row(cpu, form, tables) for cpu in CPUS)
        if any(rows):
            class_of[form] = classes.setdefault(rows, (len(classes), form))[0]

    write_forms(folder, class_of)
    for column, cpu in enumerate(CPUS):
        write_table(folder, cpu, [(form, rows[column])
                                  for rows, (_, form) in classes.items()])


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    main(sys.argv[1], Path(sys.argv[2]))
