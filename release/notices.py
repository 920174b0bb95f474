"""Writes the notices for others' work in a release, as LICENSE-THIRD-PARTY*. Usage: python3 release/notices.py FOLDER

One set serves the command and the Python module, on every target of deny.toml.
"""

import json
import re
import shutil
import subprocess
import sys
import tomllib
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parent.parent
NOTICE = re.compile(r"(?i)(un)?licen[cs]e|^(copying|copyright|notice)")
# What is in these folders of a crate, or has these endings, is not a notice for anything that is linked in.
UNLINKED = {"benches", "examples", "perl", "test", "test_data", "tests"}
CODE = {".c", ".h", ".py", ".rs", ".sh", ".toml", ".yml"}

INTRODUCTION = """\
claude-mem includes the work of others, under the licences below. Each text follows the parts that it covers.

The Rust standard library has its notices in LICENSE-THIRD-PARTY-RUST.html. SQLite is in the public domain.
The embedding model, ibm-granite/granite-embedding-97m-multilingual-r2 (Apache-2.0), is downloaded separately;
the program holds only adapters that were fitted to it.
"""

Crate = dict[str, Any]


def output(*command: str) -> str:
    done = subprocess.run(command, cwd=ROOT, stdout=subprocess.PIPE, encoding="utf-8")
    if done.returncode:
        sys.exit(f"could not gather the notices, since `{' '.join(command)}` failed")
    return done.stdout


def read(path: Path) -> str:
    return path.read_text(encoding="utf-8").strip()


def dependencies(edges: str) -> set[tuple[str, str]]:
    targets = tomllib.loads(read(ROOT / "deny.toml"))["graph"]["targets"]
    options = [f"--edges={edges}", "--package=claude-mem-cli", "--package=claude-mem-python"]
    tree = output("cargo", "tree", "--locked", "--prefix=none", *options, *(f"--target={each}" for each in targets))
    return set(re.findall(r"(?m)^(\S+) v(\S+)", tree))


def linked_crates() -> list[Crate]:
    # A -src crate is a build dependency, but it carries C code that is linked in, such as OpenSSL and SQLCipher.
    linked = dependencies("normal,no-proc-macro")
    linked |= {crate for crate in dependencies("normal,build") if crate[0].endswith("-src")}
    crates = json.loads(output("cargo", "metadata", "--locked", "--format-version=1"))["packages"]
    return [crate for crate in crates if crate["source"] and (crate["name"], crate["version"]) in linked]


def crate_notices(crate: Crate) -> Iterator[tuple[str, str]]:
    folder = Path(crate["manifest_path"]).parent
    title = f"{crate['name']} {crate['version']} ({crate['license']})"
    files = [
        path.relative_to(folder)
        for path in sorted(folder.rglob("*"))
        if NOTICE.search(path.name) and path.is_file() and path.suffix not in CODE
    ]
    files = [file for file in files if UNLINKED.isdisjoint(file.parts)]
    for file in files:
        yield f"{title}: {file.as_posix()}", read(folder / file)
    if not files:
        if "MIT" not in re.split(r" OR |/", crate["license"] or ""):
            sys.exit(f"{title} comes with no licence text; add its text in release/notices.py")
        authors = ", ".join(crate["authors"]) or f"the authors of {crate['repository'] or crate['name']}"
        terms = read(ROOT / "LICENSE").partition("Permission")
        yield f"{title}: it comes with no text, and is used under MIT", f"Copyright {authors}\n\n{''.join(terms[1:])}"


def notices() -> Iterator[tuple[str, str]]:
    for script in sorted((ROOT / "crates/server/page/vendor").glob("*.js")):
        licence = script.with_suffix(".LICENSE")
        yield f"{script.name}, in the web page: {licence.name}", read(licence)
    yield "Credit for the prompts on which the built-in models were fitted", read(ROOT / "training/SOURCES.md")
    for crate in linked_crates():
        yield from crate_notices(crate)


def main(folder: Path) -> None:
    parts = defaultdict(list)
    for part, text in notices():
        parts[text].append(part)
    sections = ["\n".join(["=" * 80, *covered, "-" * 80, text, ""]) for text, covered in parts.items()]
    (folder / "LICENSE-THIRD-PARTY").write_text("\n".join([INTRODUCTION, *sections]), encoding="utf-8", newline="\n")
    sysroot = Path(output("rustc", "--print", "sysroot").strip())
    shutil.copyfile(sysroot / "share/doc/rust/COPYRIGHT-library.html", folder / "LICENSE-THIRD-PARTY-RUST.html")


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit("usage: python3 release/notices.py FOLDER")
    main(Path(sys.argv[1]))
