"""A second, messier set of error pairs, with the arguments, notation and output of provoke.py."""

import sys

from provoke import PACK, Case, Files, main, package


def rows(template: str, first: int, again: int) -> str:
    """`template` repeated with `NN` counting up, a different number of times in each run."""
    a, b = ("".join(template.replace("NN", str(i)) + "\n" for i in range(n)) for n in (first, again))
    return f"<%{a}~{b}%>"


def make(target: str, recipe: str) -> Files:
    return {"Makefile": f"<%~# tasks\n\nV = 1\n%>.PHONY: {target}\n{target}:\n\t@echo '==> {target}'\n\t{recipe}\n"}


def hook(name: str, body: str, where: str = ".git") -> str:
    return f"cat > {where}/hooks/{name} <<'END'\n#!/bin/bash\n{body}\nEND\nchmod +x {where}/hooks/{name}\n"


RS_WARN = rows("fn helper_NN(arg: u8) {}", 4, 9)
RS_TESTS = rows("#[test]\nfn case_NN() {}", 25, 41)
PY_TESTS = rows("def test_case_NN():\n    pass", 20, 37)
C_WARN = rows("int helper_NN(void) { int tmp_NN; return 0; }", 5, 12)
JS_LOG = rows("console.log(`[${new Date().toISOString()}] pid ${process.pid} loaded route NN`);", 14, 33)
JS_TESTS = "const test = require('node:test'), assert = require('assert');\n" + rows("test('ok NN', () => {});", 5, 12)
TS_OPTIONS = '{"compilerOptions": {"strict": true, "noEmit": true, "types": [], %s}, "include": ["src"]}'

CASES: dict[str, list[Case]] = {
    "cargo": [
        Case("new-field", "E0063.*currency", "pub struct Price { pub cents: u32, pub currency: u8 }\n"
             + rows("pub fn p_NN() -> Price { Price { cents: NN } }", 3, 6), "make check",
             make("check", "cargo check --offline")),
        Case("double-borrow", "E0502.*self.rows", RS_WARN + "pub struct T { rows: Vec<u8> }\nimpl T {\n"
             "pub fn grow(&mut self) {\n    for r in &self.rows {\n        self.rows.push(*r);\n    }\n}\n}",
             "cargo check<%~ --tests%>"),
        Case("rc-not-send", "Rc<.*cannot be sent", "pub fn <%run~work%>() {\n    let n = std::rc::Rc::new(1u8);\n"
             "    std::thread::spawn(move || drop(n));\n}", "cargo check 2>&1 | tail -<%40~60%>"),
        Case("index-backtrace", "index out of bounds", RS_TESTS + "pub fn last(v: &[u8]) -> u8 { v[v.len()] }\n"
             "#[test]\nfn last_row() { last(&[0; <%3~8%>]); }", "RUST_BACKTRACE=1 cargo test --offline"),
        Case("overflow-tail", "subtract with overflow", RS_TESTS + "pub fn left(a: u32, b: u32) -> u32 { a - b }\n"
             + rows("#[test]\nfn stock_NN() { left(NN, 50); }", 2, 3), "cargo test --offline 2>&1 | tail -n <%25~30%>"),
        Case("build-script", "schema.proto", cmd="cargo check<%~ -v%>", files={"build.rs": "fn main() {\n"
             + rows('println!("cargo:rerun-if-changed=proto/pNN.proto");', 6, 15)
             + 'std::fs::read("proto/schema.proto").expect("reading schema.proto");\n}'}),
        Case("linker", "shopnative", '#[link(name = "shopnative")]\nextern "C" { fn go(); }\n'
             "#[test]\nfn calls() { unsafe { go() } }", "make test", make("test", "cargo test --offline")),
        Case("trait-items", "E0046.*flush", RS_WARN + "pub struct <%Sink~Tee%>;\n"
             "impl std::io::Write for <%Sink~Tee%> {\n"
             "    fn write(&mut self, b: &[u8]) -> std::io::Result<usize> { Ok(b.len()) }\n}",
             "cargo check --message-format short 2>&1 | grep -v '^ *Checking'"),
        Case("doctest", "cannot find function `double`", "/// ```\n/// assert_eq!(double(2), 4);\n/// ```\n"
             "pub fn double(n: u8) -> u8 { n * 2 }\n" + RS_TESTS, "cargo test --offline<%~ --doc%>"),
        Case("workspace-member", "workspace member.*crates/cli", cmd="make <%~-k %>all",
             files=make("all", "cargo check --workspace"),
             setup="""printf '[workspace]\\nmembers = ["crates/cli"]\\n' >> Cargo.toml"""),
    ],
    "tsc": [
        Case("unknown-catch", "TS18046", rows("export function fNN() {\n  try { charge(NN, 'x'); }"
             " catch (err) { return err.message; }\n}", 5, 9), "make types", make("types", "tsc --pretty")),
        Case("nested-handler", "TS2345.*'Api'", "type Api = { on: { save: (u: User) => { ok: boolean } } };\n"
             "const impl = { on: { save: (u: User) => ({ ok: u.id }) } };\ndeclare function mount(a: Api): void;\n"
             + rows("mount(impl);", 1, 3), "npm run types", {"package.json": package(scripts={"types": "tsc"})}),
        Case("overloads", "TS2769", rows("export const dNN = (o: Order) => new Date(o);", 4, 7), "tsc | tail -n 12"),
        Case("old-lib", "TS2550.*replaceAll", rows("export const sNN = 'aNN'.replaceAll('a', 'b');", 12, 20),
             "tsc --pretty 2>&1 | tail -<%20~30%>", {"tsconfig.json": TS_OPTIONS % '"target": "es2017"'}),
        Case("merge-markers", "TS1185", rows("<<<<<<< HEAD\nconst aNN = 1;\n=======\nconst aNN = 2;\n>>>>>>> x", 1, 3),
             "tsc --noEmit --extendedDiagnostics"),
        Case("implements", "TS2420.*Store", "interface Store { get(): void; put(): void; close(): void }\n"
             "export class MemStore implements Store { get() {} }\n<%~export const n: boolean = 3;%>", "make lint",
             make("lint", "tsc --listFiles")),
        Case("readonly", "TS2540.*'state'", "declare const job: { readonly state: number };\n"
             + rows("job.state = NN;", 30, 18), "tsc 2>&1 | head -<%20~10%>"),
        Case("extensions", "TS2835", cmd="npm run build", files={
             "tsconfig.json": TS_OPTIONS % '"module": "nodenext"', "src/b.ts": "<%export {};~import {} from './@@';%>",
             "package.json": package(type="module", scripts={"prebuild": "date", "build": "tsc -p ."})}),
        Case("index-signature", "TS7053", "const rates = { eur: 1, usd: 2<%~, gbp: 3%> };\n"
             + rows("export const rNN = (k: string) => rates[k];", 2, 5), "time tsc --pretty"),
        Case("type-imports", "TS1484", rows("import { User as UNN } from './model';", 3, 8), "make -C . ci",
             make("ci", "tsc") | {"tsconfig.json": TS_OPTIONS % '"module": "preserve", "verbatimModuleSyntax": true'}),
    ],
    "pytest": [
        Case("sqlite-table", "no such table: accounts", "import sqlite3\n@pytest.fixture\ndef rows():\n"
             "    return sqlite3.connect(':memory:').execute('select * from accounts')\n"
             + rows("def test_q_NN(rows):\n    pass", 3, 7), "make test", make("test", "pytest")),
        Case("chained-json", "bad manifest", "import json\ndef load(s):\n    try:\n        return json.loads(s)\n"
             "    except ValueError as e:\n        raise RuntimeError('bad manifest') from e\n"
             "def test_<%load~boot%>():\n    load('')\n" + PY_TESTS, "pytest<%~ -v%>"),
        Case("recursion", "RecursionError", "class Node:\n    @property\n    def size(self):\n"
             "        return self.size\ndef test_size():\n    Node().size", "pytest --tb=native | tail -<%30~45%>"),
        Case("naive-datetime", "offset-naive", "from datetime import *\n"
             "@pytest.mark.parametrize('d', range(1, <%6~13%>))\n"
             "def test_expiry(d):\n    assert datetime(2024, 1, d) < datetime.now(UTC)", "pytest -l | tail -50"),
        Case("circular", "partially initialized", cmd="python -m pytest<%~ -x -q%>", files={
             "conftest.py": "<%~import os\n%>import models", "models.py": "from views import render\nBase = 1",
             "views.py": "<%~\n\n\n%>from models import Base\nrender = 1"}),
        Case("subprocess", "CalledProcessError", "import subprocess, sys\ndef test_cli(tmp_path):\n"
             "    subprocess.run([sys.executable, '-m', 'zipfile', '-l', tmp_path / 'out.zip'], check=True)",
             "pytest --durations=<%3~5%>"),
        Case("decode-logs", "UnicodeDecodeError", "import logging\ndef test_import(tmp_path):\n"
             "    for i in range(<%15~40%>):\n        logging.warning('row %d of %s', i, tmp_path)\n"
             "    (b'x' * <%12~377%> + b'\\xe9 ').decode()", "pytest --color=yes"),
        Case("dict-diff", "createdAt", "def test_payload():\n    base = {f'k{i}': i for i in range(<%12~20%>)}\n"
             "    assert base | {'createdAt': 1} == base | {'created_at': 1}\n" + PY_TESTS, "make unit",
             make("unit", "pytest -vv")),
        Case("async-group", "ZeroDivisionError", "import asyncio\nasync def mean(v):\n    return sum(v) / len(v)\n"
             "async def run():\n    async with asyncio.TaskGroup() as g:\n        for _ in range(<%2~3%>):\n"
             "            g.create_task(mean([]))\ndef test_stats():\n    asyncio.run(run())\n"
             "<%~def test_flaky():\n    assert 0.31 < 0.3%>", "pytest -q"),
        Case("mock-call", "'notify' to have been called once", "from unittest.mock import Mock\ndef test_once():\n"
             "    m = Mock()\n    m.notify(object())\n    m.notify(object())\n    m.notify.assert_called_once()\n"
             + PY_TESTS, "pytest -rA 2>&1 | tail -n <%80~120%>"),
    ],
    "npm": [
        Case("node-test", "deep-equal", cmd="npm test", files={"test/@@.test.js": JS_TESTS
             + "test('roles', () => assert.deepStrictEqual({ roles: ['user'] }, { roles: ['admin'] }));"}),
        Case("postinstall", "no prebuilt binary", cmd="npm install --offline", setup=PACK, files={
             "package.json": package(dependencies={"imgx": "file:vendor/imgx.tgz"}, allowScripts={
                 "file:vendor/imgx.tgz": True}),
             "vendor/imgx/package.json": package(name="imgx", scripts={"postinstall": "node get.js"}),
             "vendor/imgx/get.js": JS_LOG + "throw new Error('no prebuilt binary for ' + process.platform);"}),
        Case("cause", "ERR_INVALID_URL", JS_LOG + "(async () => {\n  try { new URL(process.env.API_BASE); }\n"
             "  catch (cause) { throw new Error('boot failed', { cause }); }\n})();", "make run",
             make("run", "npm start")),
        Case("stack", "Maximum call stack", JS_LOG + "function walk(n) { return 1 + walk(n); }\nwalk({});",
             "npm start 2>&1 | tail -<%25~40%>"),
        Case("named-export", "export named 'formatDate'", "import { formatDate } from './util.js';",
             "npm start<%~ --loglevel verbose%>",
             {"package.json": package(type="module"), "src/util.js": "export const a = 1;"}),
        Case("workspaces", "Converting circular", cmd="npm run gen --workspaces", files={
             "package.json": package(workspaces=["pk/*"]),
             "pk/<%a~docs%>/package.json": package(name="<%a~docs%>", scripts={"gen": "echo generated"}),
             "pk/web/package.json": package(name="web", scripts={"gen": "node @@.js"}),
             "pk/web/@@.js": JS_LOG + "const o = {};\no.parent = o;\nJSON.stringify(o);"}),
        Case("not-executable", "Permission denied", JS_LOG, "npm run release<%~ -- --dry-run%>", {"pack.sh": "true",
             "package.json": package(scripts={"prerelease": "node src/@@.js", "release": "./pack.sh"})}),
        Case("exports", "ERR_PACKAGE_PATH_NOT_EXPORTED", JS_LOG + "require('ids/v4');",
             "node src/@@.js 2>&1 | tail -30",
             {"node_modules/ids/package.json": package(name="ids", exports={".": "./index.js"})}),
        Case("tree", "ELSPROBLEMS", cmd="make deps", files=make("deps", "npm ls<%~ --all%>") | {
             "package.json": package(dependencies={n: f"file:vendor/{n}" for n in ("log", "db", "<%ui~mail%>")})}),
        Case("hook-not-function", "db.reset is not a function", cmd="node --test --test-reporter=spec | tail -n 60",
             files={"test/@@.test.js": JS_TESTS + "const db = {};\ntest.beforeEach(() => db.reset());"}),
    ],
    "gcc": [
        Case("no-guard", "redefinition of .struct point", '#include "a.h"\n#include "geo.h"\n' + C_WARN, "make app",
             make("app", "gcc -Wall -c src/*.c") | {"src/a.h": '#include "geo.h"\n', "src/geo.h":
             "<%~\n\n%>struct point { int x; };\nenum axis { X, Y<%~, Z%> };\n"}),
        Case("incomplete", "struct stat", C_WARN + "long size(struct stat *s) { return s->st_size; }",
             "gcc -Wall -c src/@@.c 2>&1 | tail -<%15~25%>"),
        Case("macro-chain", "invalid operands", "#define LT(a, b) ((a) < (b))\n#define MIN(a, b) (LT(a, b) ? a : b)\n"
             + rows("void mNN(struct user a, struct user b) { MIN(a, b); }", 2, 5), "gcc <%~-g %>-c src/@@.c"),
        Case("static-assert", "header must be 8", C_WARN + "struct hdr { char k; long n; };\n"
             '_Static_assert(sizeof(struct hdr) == 8, "header must be 8 bytes");', "make -C . obj",
             make("obj", "gcc -Wall -Wextra -c src/*.c")),
        Case("no-pic", "recompile with -fPIC", "int <%hits~calls%>;\nint bump(void) { return ++<%hits~calls%>; }",
             "make lib", make("lib", "gcc -fno-pic -c src/@@.c\n\tgcc -shared @@.o -o libshop.so")),
        Case("asan", "heap-use-after-free", "int drop(void) {\n    int *p = malloc(<%16~48%>);\n    free(p);\n"
             "    return *p;\n}", "gcc -g -fsanitize=address src/*.c -o app && ./app",
             {"src/main.c": "int drop(void);\nint main(void) { return drop(); }\n"}),
        Case("c89", "only allowed in C99", rows("void lNN(void) { for (int i = 0; i < NN; i++) {} }", 6, 11),
             "make old 2>&1 | head -30", make("old", "gcc -std=gnu89 -c src/@@.c")),
        Case("stray-quotes", "stray", rows("void sNN(void) { puts(\u201chello\u201d); }", 2, 4),
             "gcc -fdiagnostics-color=always -c src/@@.c"),
        Case("duplicate-case", "duplicate case value", C_WARN + "enum { GET = 1, PUT = 1 };\n"
             "int op(int k) {\n    switch (k) {\n    case GET: return 1;\n    case PUT: return 2;\n    }\n}",
             "make -k<%~ -s%> top", make("top", "$(MAKE) -C src") | {"src/Makefile": "CFLAGS=-Wall\nx: main.o @@.o\n"}),
        Case("error-directive", "define SHOP_PLATFORM", '#include "port.h"\n' + rows("word wNN;", 4, 9),
             "gcc -c src/*.c 2>&1 | grep -B1 -A2 error",
             {"src/port.h": '<%~\n\n%>#ifndef SHOP_PLATFORM\n#error "define SHOP_PLATFORM"\n#endif\n'}),
    ],
    "git": [
        Case("whitespace-hook", "trailing whitespace", hook("pre-commit", "git diff --cached --check")
             + rows("echo 'x = NN  ' >> @@.py", 8, 19), "git commit -am '<%Tidy~Add rates%>'"),
        Case("protected", "pre-receive hook declined", "edit @@.py ours\n"
             + hook("pre-receive", 'read a b r; echo "checking $a..$b"; echo "$r is protected"; exit 1',
                    "../origin.git"), "git push --progress<%~ origin HEAD%> 2>&1 | tail -20"),
        Case("modify-delete", "modify/delete", "fork topic config.yml; git rm -q config.yml; ci drop\n"
             "git switch -q topic\n" + rows("edit @@.py stepNN", 1, 4), "git log --oneline && git rebase main"),
        Case("patch", "patch does not apply", "fork topic deps.lock; git format-patch -1 topic --stdout > ../p.patch\n"
             "edit deps.lock ours", "make patch", make("patch", "git apply -v ../p.patch")),
        Case("unrelated", "unrelated histories", "git checkout -q --orphan fresh; edit @@.py new\n"
             + rows("git -C ../origin.git branch teamNN main", 7, 16), "git fetch -v && git merge origin/main"),
        Case("untracked", "untracked working tree files", "git switch -qc gen; mkdir gen\n"
             + rows("echo a > gen/@@_NN.py", 14, 27) + "ci gen; git switch -q main; git restore -s gen gen",
             "git merge gen 2>&1 | tail -40"),
        Case("submodule", "No url found for submodule", "git update-index --add --cacheinfo"
             ' "160000,$(git rev-parse HEAD),vendor/lib"', "make setup",
             make("setup", "git status\n\tgit submodule update --init<%~ --recursive%>")),
        Case("empty-object", "is empty", "edit @@.py work; o=.git/objects/$(git rev-parse HEAD | sed 's,..,&/,')\n"
             'rm -f "$o"; touch "$o"', "git fsck<%~ --full%>"),
        Case("worktree", "already used by worktree", "git worktree add -q ../<%review~tmp-wt%> -b stable",
             "bash -ex release.sh", {"release.sh": "git fetch -v\ngit log -3 --stat\ngit checkout stable\n"}),
        Case("tag-clobber", "would clobber existing tag", "git tag nightly; ahead\n"
             + rows("git -C ../origin.git tag build-NN main", 9, 22) + "git -C ../origin.git tag nightly main",
             "git <%fetch~pull --ff-only%> --tags"),
    ],
}  # fmt: skip

if __name__ == "__main__":
    sys.exit(main(CASES))
