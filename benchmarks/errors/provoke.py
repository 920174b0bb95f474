"""Provoke real errors from real tools, twice each, and print the pairs as JSON Lines.

In every table string, `<%a~b%>` is `a` in the first run and `b` in the recurrence, and `@@` is the name of the
module at fault (another one in the recurrence, for two cases out of three). Everything is local and offline.
Exits with 1 if any run did not give the intended error; such pairs are reported on stderr and not printed.
"""

import argparse
import json
import os
import random
import re
import subprocess
import sys
import tempfile
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

Files = dict[str, str]


@dataclass(frozen=True)
class Case:
    name: str
    expect: str  # a regular expression that both outputs must match
    code: str = ""  # goes into the module at fault; for git, the set-up commands
    cmd: str = ""  # empty: one of the tool's usual commands
    files: Files = field(default_factory=dict)
    setup: str = ""


def rust(code: str, pad: str) -> Files:
    return {
        "Cargo.toml": '[package]\nname = "shop"\nversion = "0.<%1.0~3.2%>"\nedition = "2021"\n',
        "src/lib.rs": "pub mod @@;\npub mod util;\n",
        "src/@@.rs": pad.replace("#", "//") + code,
        "src/util.rs": "#[test]\nfn adds() {}\n<%~#[test]\nfn trims() {}\npub fn spare() { let unused = 1; }\n%>",
    }


def typescript(code: str, pad: str) -> Files:
    return {
        "tsconfig.json": '{"compilerOptions": {"strict": true, "noEmit": true, "target": "es2022", "lib": ["es2022"],'
        ' "module": "preserve", "types": []}, "include": ["src"]}',
        "src/model.ts": "export interface User { id: number; name: string }\nexport interface Order { id: number }\n"
        "export function charge(cents: number, currency: string) { return cents + currency; }\n",
        "src/@@.ts": pad.replace("#", "//") + 'import { type User, type Order, charge } from "./model";\n' + code,
    }


def python(code: str, pad: str) -> Files:
    return {
        "pytest.ini": "[pytest]\npythonpath = .\naddopts = --strict-markers\n",
        "shop.py": pad + "class User:\n    pass\n\ndef setting(key):\n    return {'debug': 1}[key]\n\n"
        "def total(prices):\n    return sum(prices[1:])\n\ndef slug(text):\n    return text.lower()\n",
        "tests/test_util.py": "import warnings, pytest\n@pytest.mark.parametrize('n', range(<%3~11%>))\n"
        "def test_ok(n):\n    <%pass~warnings.warn('old_api() is deprecated', DeprecationWarning)%>\n",
        "tests/test_@@.py": pad + "import pytest\nimport shop\n\n" + code,
    }


def package(**more: object) -> str:
    scripts = {"start": "node src/@@.js", "test": "node --test"}
    return json.dumps({"name": "shop", "version": "1.<%0.0~4.2%>", "scripts": scripts, **more}, indent=2)


def node(code: str, pad: str) -> Files:
    return {"package.json": package(), "src/@@.js": pad.replace("#", "//") + "<%~console.log('starting');\n%>" + code}


def c(code: str, pad: str) -> Files:
    head = "#include <stdio.h>\n#include <stdlib.h>\nstruct user { int id; };\n<%~static int spare;\n%>"
    return {"src/@@.c": pad.replace("#", "//") + head + code, "src/main.c": "int main(void) { return 0; }\n"}


def git(_code: str, pad: str) -> Files:
    return {"README.md": pad, "@@.py": pad, "config.yml": "port: 1\n", "deps.lock": "v1\n"}


# tool -> (project template, usual commands)
TOOLS: dict[str, tuple[Callable[[str, str], Files], list[str]]] = {
    "cargo": (rust, ["cargo check", "cargo check<%~ --offline%>", "cargo <%check~test --offline%>"]),
    "tsc": (typescript, ["tsc --noEmit", "tsc<%~ -p .%>", "tsc --pretty", "tsc", "tsc --noEmit<%~ --pretty%>"]),
    "pytest": (python, ["pytest", "pytest -q", "pytest<%~ -v%>", "pytest <%-q~tests --tb=short%>"]),
    "npm": (node, ["npm start", "node src/@@.js", "<%node src/@@.js~npm start%>"]),
    "gcc": (c, ["gcc -Wall src/*.c -o app", "gcc -Wall<%~ -g%> src/main.c src/@@.c -o <%app~shop%>"]),
    "git": (git, []),
}
GIT_START = """ci() { git add -A; git commit -qm "$1"; }; edit() { echo "$2 $RANDOM" >> "$1"; ci "$2"; }
git init -q -b main; ci init; <%~edit README.md docs; edit README.md typo%>
git init -q --bare -b main ../origin.git; git remote add origin "$(realpath ../origin.git)"; git push -qu origin main
fork() { git switch -qc "$1"; edit "$2" theirs; git switch -q main; }
ahead() { git clone -q ../origin.git ../peer; (cd ../peer; edit peer.txt peer; git push -q); }
"""
CARGO_TEST = "cargo test --offline<%~ --lib%>"
NPM_INSTALL = "npm <%install~i%> --offline"
PACK = 'for d in vendor/*/; do tar czf "${d%/}.tgz" -C vendor "$(basename "$d")"; done'


def peers(plugin: str, host: str) -> Files:
    return {
        "package.json": package(dependencies={n: f"file:vendor/{n}.tgz" for n in (host, plugin)}),
        f"vendor/{host}/package.json": package(name=host, version="2.0.0"),
        f"vendor/{plugin}/package.json": package(name=plugin, version="1.0.0", peerDependencies={host: "^1.0.0"}),
    }


CASES: dict[str, list[Case]] = {
    "cargo": [
        Case("import-serde", "E0432.*`serde`", "use serde::Serialize;"),
        Case("import-regex", "E0432.*`regex`", "use regex::Regex;"),
        Case("undeclared-hashmap", "E0433.*HashMap", "pub fn <%load~index%>() {\n    let _m = HashMap::new();\n}"),
        Case("undeclared-duration", "E0433.*Duration",
             "pub fn <%load~wait%>() {\n    let _d = Duration::from_secs(<%5~30%>);\n}"),
        Case("mismatch-string", "expected `String`, found `&str`", 'pub fn name() -> String {\n    "<%bob~guest%>"\n}'),
        Case("mismatch-usize", "expected `u32`, found `usize`",
             "pub fn <%count~size%>(v: &[u8]) -> u32 {\n    v.len()\n}"),
        Case("no-method-write-all", "E0599.*write_all",
             'pub fn save(mut f: std::fs::File) {\n    f.write_all(b"<%ok~done%>").unwrap();\n}'),
        Case("no-method-read-to-end", "E0599.*read_to_end",
             "pub fn load(mut f: std::fs::File) {\n    f.read_to_end(&mut <%vec![]~Vec::new()%>).unwrap();\n}"),
        Case("no-debug", "E0277.*`User`.*Debug",
             'pub struct User;\npub fn show(u: User) {\n    <%println~eprintln%>!("{:?}", u);\n}'),
        Case("moved", "E0382.*`items`", "pub fn f(items: Vec<u8>) -> usize {\n    drop(items);\n    items.len()\n}"),
        Case("not-mut", "E0596.*`out`", "pub fn f() {\n    let out = Vec::new();\n    out.push(<%1~42%>);\n}"),
        Case("non-exhaustive", "E0004.*Closed", "pub enum State { Open, Closed }\n"
             "pub fn f(s: State) -> u8 {\n    match s {\n        State::Open => <%1~7%>,\n    }\n}"),
        Case("test-total", "total_has_tax ... FAILED",
             "#[test]\nfn total_has_tax() {\n    let total = 100;\n    assert_eq!(total, 120);\n}", CARGO_TEST),
        Case("test-retries", "retries_thrice ... FAILED",
             "#[test]\nfn retries_thrice() {\n    let tries = 2;\n    assert_eq!(tries, 3);\n}", CARGO_TEST),
        Case("test-env", "SHOP_DB.*NotPresent",
             '#[test]\nfn <%opens~migrates%>() {\n    std::env::var("SHOP_DB").expect("SHOP_DB");\n}', CARGO_TEST),
        Case("no-feature", "feature.*tls", cmd="cargo <%check~test%> --offline --features tls"),
    ],
    "tsc": [
        Case("module-zod", "TS2307.*'zod'", 'import { z } from "zod";'),
        Case("module-config", "TS2307.*'./config'", 'import { <%port~host%> } from "./config";'),
        Case("property-email", "TS2339.*'email'.*'User'", "export const <%to~mail%> = (u: User) => u.email;"),
        Case("property-total", "TS2339.*'total'.*'Order'", "export const <%sum~due%> = (o: Order) => o.total;"),
        Case("assign-string", "TS2322.*'string'.*'number'", 'export const <%port~limit%>: number = "<%80~25%>";'),
        Case("assign-null", "TS2322.*'null'.*'User'", "export const <%current~owner%>: User = null;"),
        Case("name-process", "name 'process'", "export const env = process.env.<%PORT~HOME%>;"),
        Case("name-document", "name 'document'", "export const el = document.<%body~title%>;"),
        Case("missing-name", "TS2741.*'name'", "export const <%u~guest%>: User = { id: <%1~0%> };"),
        Case("missing-id", "TS2741.*'id'", "export const <%o~draft%>: Order = {};"),
        Case("argument-count", "TS2554", "charge(<%100~2500%>);"),
        Case("implicit-any", "TS7006.*'req'", "export function <%handle~route%>(req) { return req; }"),
        Case("maybe-undefined", "TS18048.*'user'", "export const f = (user?: User) => user.<%id~name%>;"),
        Case("no-export", "TS2305.*'refund'", 'import { refund } from "./model";'),
        Case("await-outside", "TS1308", "export function <%load~save%>() { await Promise.resolve(); }"),
        Case("bad-option", "TS502[35].*strictNulls",
             files={"tsconfig.json": '{<%~\n"include": ["src"],%>\n"compilerOptions": {"strictNulls": true}}'}),
    ],
    "pytest": [
        Case("module-yaml", "No module named 'yaml'", "import yaml"),
        Case("module-requests", "No module named 'requests'", "<%import requests~from requests import Session%>"),
        Case("fixture-db", "fixture 'db' not found", "def test_<%saves~deletes%>(db):\n    pass"),
        Case("fixture-mocker", "fixture 'mocker' not found", "def test_<%sends~retries%>(mocker):\n    pass"),
        Case("key-database", "KeyError: 'database_url'", "def test_<%open~pool%>():\n    shop.setting('database_url')"),
        Case("key-timeout", "KeyError: 'timeout'", "def test_<%wait~poll%>():\n    shop.setting('timeout')"),
        Case("attribute-email", "no attribute 'email'", "def test_<%mail~invite%>():\n    assert shop.User().email"),
        Case("attribute-save", "no attribute 'save'", "def test_<%store~update%>():\n    shop.User().save()"),
        Case("assert-total", "assert 5 == 15", "def test_total():\n    assert shop.total([10, 5]) == 15"),
        Case("assert-slug", "'a b' == 'a-b'", "def test_slug():\n    assert shop.slug('A B') == 'a-b'"),
        Case("import-name", "cannot import name 'Cart'", "from shop import <%Cart~User, Cart%>"),
        Case("keyword", "keyword argument 'tax'", "def test_<%tax~vat%>():\n    shop.total([1], tax=<%2~19%>)"),
        Case("no-file", "FileNotFoundError.*users.json",
             "def test_load(request):\n    (request.config.rootpath / 'data/users.json').read_text()"),
        Case("marker", "'slow' not found in `markers`", "@pytest.mark.slow\ndef test_<%big~bulk%>():\n    pass"),
        Case("syntax", "SyntaxError: expected ':'", "def test_<%new~empty%>()\n    pass"),
        Case("no-cov", "unrecognized arguments: --cov", cmd="pytest --cov=shop<%~ -q tests%>"),
    ],
    "npm": [
        Case("script-build", 'Missing script: "build"', cmd="npm run<%~-script%> build"),
        Case("script-lint", 'Missing script: "lint"', cmd="npm run lint<%~ -- --fix%>"),
        Case("module-express", "Cannot find module 'express'", "const express = require('express');"),
        Case("module-dotenv", "Cannot find module 'dotenv'", "require('dotenv').config();"),
        Case("enoent-config", "ENOENT.*config.json", "require('fs').readFileSync(process.cwd() + '/config.json');"),
        Case("enoent-cert", "ENOENT.*dev.pem", "require('fs').readFileSync(process.cwd() + '/certs/dev.pem');"),
        Case("peer-ui", "(?s)ERESOLVE.*ui-core", cmd=NPM_INSTALL, files=peers("ui-charts", "ui-core"), setup=PACK),
        Case("peer-lint", "(?s)ERESOLVE.*linter", cmd=NPM_INSTALL, files=peers("style-rules", "linter"), setup=PACK),
        Case("bin-vite", "vite: not found", cmd="npm run dev<%~ -- --open%>",
             files={"package.json": package(scripts={"dev": "vite"})}),
        Case("bin-jest", "jest: not found", cmd="npm <%test~run test%>",
             files={"package.json": package(scripts={"test": "jest<%~ --ci%>"})}),
        Case("bad-json", "EJSONPARSE", cmd=NPM_INSTALL,
             files={"package.json": '{\n  "name": "shop",<%~\n  "private": true,%>\n  "version": "1.0.0",\n}\n'}),
        Case("no-package", "ENOENT.*package.json", cmd="npm <%test~start%>", setup="rm package.json"),
        Case("no-lock", "existing package-lock.json", cmd="npm ci --offline<%~ --omit=dev%>"),
        Case("engine", "EBADENGINE", cmd=NPM_INSTALL,
             files={"package.json": package(engines={"node": ">=99"}), ".npmrc": "engine-strict=true"}),
        Case("require-in-esm", "require is not defined in ES module", "const x = require('<%fs~path%>');",
             files={"package.json": package(type="module")}),
        Case("undefined-port", "reading 'port'", "const config = {};\nconst <%port~p%> = config.server.port;"),
    ],
    "gcc": [
        Case("header-config", "shop_config.h: No such file", '#include "shop_config.h"'),
        Case("header-uv", "uv.h: No such file", "#include <uv.h>"),
        Case("link-sqrt", "undefined reference to `sqrt'",
             "#include <math.h>\ndouble <%norm~dist%>(double x) { return sqrt(x); }"),
        Case("link-log-init", "undefined reference to `log_init'",
             "void log_init(void);\nvoid <%start~boot%>(void) { log_init(); }"),
        Case("undeclared-errno", "errno. undeclared", "int <%last~code%>(void) {\n    return errno;\n}"),
        Case("undeclared-max", "MAX_USERS. undeclared", "int <%cap~room%>(void) {\n    return MAX_USERS;\n}"),
        Case("type-bool", "unknown type name .bool", "bool <%ready~dirty%>;"),
        Case("type-uint32", "unknown type name .uint32_t", "uint32_t <%crc~seed%>;"),
        Case("member-email", "no member named .email", "int <%f~has%>(struct user *u) {\n    return u->email;\n}"),
        Case("member-age", "no member named .age", "int <%f~years%>(struct user *u) {\n    return u->age;\n}"),
        Case("semicolon", "expected .;. before", "int f(void) {\n    return <%1~42%>\n}"),
        Case("few-arguments", "too few arguments.*fopen", 'FILE *f(void) {\n    return fopen("<%a.txt~db.bin%>");\n}'),
        Case("conflict", "conflicting types for .parse", "int parse(char *s);\nlong parse(char *s) { return *s; }"),
        Case("two-mains", "multiple definition of `main'", "int main(void) { return <%0~1%>; }"),
        Case("no-library", "cannot find -lshopdb", cmd="gcc <%~-Wall -g %>src/*.c -o app -lshopdb"),
        Case("werror-format", "Werror=format", 'void f(size_t n) {\n    printf("%d <%rows~bytes%>", n);\n}',
             "gcc -Werror -Wformat -c src/@@.c"),
    ],
    "git": [
        Case("pathspec-develop", "pathspec 'develop'", cmd="git checkout <%~-q %>develop"),
        Case("pathspec-release", "pathspec 'release/2.0'", cmd="git checkout release/2.0"),
        Case("conflict-config", "conflict in config.yml", "fork <%login~search%> config.yml; edit config.yml ours",
             "git merge <%login~search%>"),
        Case("conflict-lock", "conflict in deps.lock", "fork <%bump~update%> deps.lock; edit deps.lock ours",
             "git merge <%bump~--no-ff update%>"),
        Case("remote-upstream", "'upstream' does not appear", cmd="git <%fetch upstream~pull upstream main%>"),
        Case("remote-staging", "'staging' does not appear", cmd="git push staging <%main~HEAD%>"),
        Case("exists-branch", "'hotfix' already exists", "git branch hotfix", "git <%checkout -b~switch -c%> hotfix"),
        Case("exists-tag", "'v1.0' already exists", "git tag v1.0", "git tag <%~-m release %>v1.0"),
        Case("push-behind", "fetch first", "ahead; edit @@.py ours", "git push<%~ origin main%>"),
        Case("no-upstream", "has no upstream branch", "git switch -qc <%login~fix/cart%>", "git push"),
        Case("divergent", "divergent branches", "ahead; edit @@.py ours", "git pull<%~ origin main%>"),
        Case("dirty-checkout", "overwritten by checkout", "fork next @@.py; echo x >> @@.py",
             "git <%checkout~switch%> next"),
        Case("index-lock", "index.lock': File exists", "touch .git/index.lock new.txt", "git add <%.~new.txt%>"),
        Case("identity", "Author identity unknown", "git config --global --unset user.email; echo x >> @@.py",
             "git commit -am '<%Fix totals~Add search%>'"),
        Case("not-a-repository", "not a git repository", "rm -rf .git", "git <%status~log --oneline%>"),
        Case("ignored", "(?s)ignored by.*dist", "echo dist > .gitignore; mkdir dist; touch dist/@@.js",
             "git add dist/@@.js"),
    ],
}  # fmt: skip


def environment(home: Path, bins: list[Path]) -> dict[str, str]:
    """A fresh environment: nothing of the caller's but PATH and the Rust toolchain."""
    return {
        "PATH": os.pathsep.join([*map(str, bins), os.environ["PATH"]]),
        "HOME": str(home), "TMPDIR": str(home), "LANG": "C.UTF-8",
        "RUSTUP_HOME": os.environ.get("RUSTUP_HOME", str(Path.home() / ".rustup")),
        "CARGO_HOME": os.environ.get("CARGO_HOME", str(Path.home() / ".cargo")),
        "CARGO_NET_OFFLINE": "true", "CARGO_BUILD_JOBS": "1", "GOMAXPROCS": "1",
        "npm_config_offline": "true", "npm_config_update_notifier": "false", "npm_config_audit": "false",
        "GIT_CONFIG_NOSYSTEM": "1", "GIT_CEILING_DIRECTORIES": str(home), "GIT_ALLOW_PROTOCOL": "file",
        "GIT_EDITOR": "true",
    }  # fmt: skip


def provoke(tool: str, case: Case, index: int, again: bool, bins: list[Path]) -> tuple[str, int, str]:
    """Build the case's project in a temporary folder, run it and return (command, exit status, output)."""
    rng = random.Random(f"{tool}/{case.name}")
    module = rng.sample(["orders", "billing", "cart", "auth", "report", "sync"], 2)[again and index % 3 != 0]
    folder = rng.sample(["shop", "code/shop", "wt/shop-fix", "dev/shop2", "checkouts/main"], 2)[again]
    pad = "# note\n" * rng.sample(range(1, 140), 2)[again]

    def fill(text: str) -> str:
        return re.sub(r"<%(.*?)~(.*?)%>", lambda m: m[1 + again], text, flags=re.DOTALL).replace("@@", module)

    template, usual = TOOLS[tool]
    command = fill(case.cmd or usual[index % len(usual)])
    setup = fill(f"{GIT_START}{case.code}\n{case.setup}" if tool == "git" else case.setup)
    with tempfile.TemporaryDirectory() as tmp:
        home, root = Path(tmp), Path(tmp, folder)
        (home / ".gitconfig").write_text("[user]\nname = Dev\nemail = dev@example.invalid\nuseConfigOnly = true\n")
        for name, text in (template(case.code + "\n", pad) | case.files).items():
            path = root / fill(name)
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(fill(text))

        def shell(*args: str) -> subprocess.CompletedProcess[str]:
            return subprocess.run(
                ["nice", "bash", *args], cwd=root, env=environment(home, bins), stdin=subprocess.DEVNULL,
                stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, errors="replace", timeout=120, check=False,
            )  # fmt: skip

        if (ready := shell("-ec", setup)).returncode:
            raise RuntimeError(f"set-up of {tool}/{case.name} failed:\n{ready.stdout}")
        done = shell("-c", command)
    return command, done.returncode, done.stdout


def main(cases: dict[str, list[Case]]) -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tsc", type=Path, required=True, help="path of the tsc executable")
    parser.add_argument("--pytest", type=Path, required=True, help="path of the pytest executable")
    parser.add_argument("--only", default="", help="regular expression that tool/case must match")
    args = parser.parse_args()
    bins = [args.tsc.absolute().parent, args.pytest.absolute().parent]
    status = 0
    for tool, table in cases.items():
        for index, case in enumerate(table):
            if not re.search(args.only, f"{tool}/{case.name}"):
                continue
            runs: dict[str, object] = {}
            for key in ("first", "again"):
                command, code, output = provoke(tool, case, index, key == "again", bins)
                failed = code != 0 or " | " in command  # a pipe hides the exit status, as it does in real life
                if failed and re.search(case.expect, output):
                    runs[key] = {"command": command, "exit": code, "output": output}
                else:
                    print(f"UNINTENDED {tool}/{case.name}/{key}, exit {code}:\n{output}", file=sys.stderr)
                    status = 1
            if len(runs) == 2:
                print(json.dumps({"tool": tool, "case": case.name, **runs}), flush=True)
    return status


if __name__ == "__main__":
    sys.exit(main(CASES))
