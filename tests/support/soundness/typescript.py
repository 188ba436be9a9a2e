"""TypeScript programs. The oracle is `tsc --strict`, run once over many of them."""

import json
import re
import shutil
import subprocess
import tempfile
from pathlib import Path

from support.soundness import FOLLOWING, Program, follows, write_tree

COMPILER = Path(__file__).parents[3] / ".tools/typescript/node_modules/typescript/lib/tsc.js"
LACKING = None if COMPILER.exists() and shutil.which("node") else "TypeScript"
_OPTIONS = {
    "strict": True,
    "noEmit": True,
    "target": "es2022",
    "module": "esnext",
    "moduleResolution": "bundler",
    "jsx": "preserve",
    "types": [],
    "lib": ["es2022"],
}
_GLOBALS = "declare namespace JSX { interface Element {} interface IntrinsicElements { p: {} } }\ndeclare const console: { log(...all: any[]): void };\n"
_BATCH = 500

# Uses of `Row`, in which `@` is a literal of it. The library offers `make`, `label` and `all`.
PRODUCERS = (
    "export const row: Row = @;",
    "export function one(): Row { return @; }",
    "export const one = (flag: boolean): Row | null => (flag ? @ : null);",
    "export async function one(): Promise<Row> { return @; }",
    "export function many(ids: number[]): Row[] { return ids.map((n) => (@)); }",
    "export async function many(ids: number[]): Promise<Array<Row>> { return ids.map((n) => { return @; }); }",
    "export const rows: readonly Row[] = [make(), @];",
    "label(@);",
    "export const checked = @ satisfies Row;",
    "all().push(@);",
    "let current = make();\ncurrent = @;",
    "interface Page { rows: Row[] }\nexport const page: Page = { rows: [@] };",
    "interface Wide extends Row { more?: number }\nexport const wide: Wide = @;",
    "export const byName: Record<'a', Row> = { a: @ };",
)
BYSTANDERS = (
    "const picked = make();\nlabel(picked);",
    "export function copy(row: Row): Row { return { ...row, id: 2 }; }",
    "all().map(label);",
    "export const ids = all().filter((row) => row.id > 0).map((row) => row.id);",
    "for (const row of all()) console.log(row);",
    "export function id({ id }: Row): number { return id; }",
    "const other = { id: 1, note: 2 };\nconsole.log(other.id);",
)
# Valid before the change and perhaps not after it, whatever is followed. None may be cleared then.
HAZARDS = (
    "export const names: Record<keyof Row, number> = { id: 1, note: 2 } as Record<'id' | 'note', number>;",
    "export const like: ReturnType<typeof make> = @;",
    "const other: { id: number; extra?: boolean } = make();",
    "function same<T>(a: T) { return (b: T) => b; }\nsame(make())(@);",
    "const box = { item: make() };\nbox.item = @;",
    "const alias = label;\nalias(@);",
    "const loose = @;\nlabel(loose);",
    "export class Repo { find(): Row { return @; } }",
    "export const part: Required<Row> = @;",
    "function inferred() { return make(); }\nlet x = inferred();\nx = @;",
)


def _row(members, literal):
    return (
        f"export interface Row {{ id: number; {members} }}\n"
        f"export function make(): Row {{ return {literal}; }}\n"
        "export function label(row: Row): string { return `${row.id}`; }\n"
        "export function all(): Row[] { return []; }\n"
    )


def _shape(members, literals, readers=()):
    old, new = literals
    uses = [(use.replace("@", old), use.replace("@", new)) for use in PRODUCERS]
    uses += [(use, use) for use in BYSTANDERS] + list(readers) * 2
    hazards = [use.replace("@", old) for use in HAZARDS]
    return _row(members[0], old), _row(members[1], new), "Row make label all", uses, hazards


def _mode(members):
    return f"export type Mode = {members};\nexport function show(mode: Mode): string {{ return mode; }}\n"


def _handoff(result, body):
    return (
        f"export function clone(text: string): {result} {{ {body} }}\n"
        f"export interface Tools {{ clone: (text: string) => {result} }}\n"
        "export function execute(tools: Tools): number { tools.clone('a'); return 1; }\n"
    )


def _card(props):
    return f"export function Card(props: {{ {props} }}) {{ return <p />; }}\n"


def _total(parameters):
    return f"export function total({parameters}): number {{ return 0; }}\n"


# By proof: the library before and after, its exports, uses before and after, and hazards.
CHANGES = {
    "required property added": _shape(
        ("note: string", "note: string; extra: number"),
        ("{ id: 1, note: 'n' }", "{ id: 1, note: 'n', extra: 2 }"),
    ),
    "property narrowed": _shape(
        ("note: string | null", "note: string"),
        ("{ id: 1, note: null }", "{ id: 1, note: 'n' }"),
        [
            ("make().note = null;", "make().note = '';"),
            ("export const text: string | null = make().note;",) * 2,
            ("export function text(row: Row): string { return row.note ?? ''; }",) * 2,
        ],
    ),
    "property removed": _shape(
        ("note: string", ""),
        ("{ id: 1, note: 'n' }", "{ id: 1 }"),
        [
            ("console.log(make().note);", "console.log(make().id);"),
            ("const { note } = make();", "const { id } = make();"),
            ("all().map((row) => row['note']);", "all().map((row) => row['id']);"),
        ],
    ),
    "union member removed": (
        _mode("'a' | 'b' | 'c'"),
        _mode("'a' | 'b'"),
        "Mode show",
        [
            ("show('c');", "show('a');"),
            ("const kept = 'c';\nshow(kept);", "const kept = 'b';\nshow(kept);"),
            (
                "export const modes: readonly Mode[] = ['a', 'c'];",
                "export const modes: readonly Mode[] = ['a'];",
            ),
            (
                "const names: Record<Mode, number> = { a: 1, b: 2, c: 3 };\nexport const n = names.a;",
                "const names: Record<Mode, number> = { a: 1, b: 2 };\nexport const n = names.a;",
            ),
            (
                "export function is(mode: Mode): boolean { return mode === 'c'; }",
                "export function is(mode: Mode): boolean { return mode === 'b'; }",
            ),
            (
                "export function n(mode: Mode): number { switch (mode) { case 'c': return 1; default: return 0; } }",
                "export function n(mode: Mode): number { switch (mode) { case 'a': return 1; default: return 0; } }",
            ),
            ("const modes: Mode[] = ['a'];\nmodes.filter((m) => m !== 'b').map((m) => show(m));",)
            * 2,
        ],
        [
            "export function n(mode: Mode): number { if (mode === 'a' || mode === 'b') return 0; return mode.length; }",
            "export const some: Exclude<Mode, 'a'> = 'c';",
            "const modes: Mode[] = [];\nconst more: typeof modes = ['c'];",
        ],
    ),
    "function handed off": (
        _handoff("void", ""),
        _handoff("string[]", "return [text];"),
        "clone Tools execute",
        [
            ("execute({ clone });",) * 2,
            ("const tools: Tools = { clone: clone };\nexecute(tools);",) * 2,
            ("execute({ clone: (text) => {} });", "execute({ clone: (text) => [text] });"),
            (
                "function own(text: string): void {}\nexecute({ clone: own });",
                "function own(text: string): string[] { return []; }\nexecute({ clone: own });",
            ),
        ],
        [
            "export const nothing: void = clone('a');",
            "export function run(tools: Tools): void { return tools.clone('a'); }",
        ],
    ),
    "optional prop retyped": (
        _card("title: string; size?: number"),
        _card("title: string; size?: 'small' | 'large'"),
        "Card",
        [
            ("export const a = <Card title='t' />;",) * 2,
            ("export const a = <Card title='t'></Card>;",) * 2,
            (
                "export const a = <Card title='t' size={1} />;",
                "export const a = <Card title='t' size='small' />;",
            ),
        ],
        [
            "const props = { size: 1 };\nexport const a = <Card title='t' {...props} />;",
            "Card({ title: 't', size: [1][0] });",
        ],
    ),
    "parameter added": (
        _total("a: number"),
        _total("a: number, b: number"),
        "total",
        [
            ("total(1);", "total(1, 2);"),
            ("export const n = total(\n1,\n);", "export const n = total(\n1,\n2,\n);"),
            ("export function f(total: boolean) { return total ? 1 : 0; }",) * 2,
            ("export interface Flags { total: boolean }",) * 2,
        ],
        ["const f = total;\nf(1);", "total(...([1] as [number]));", "t\\u006ftal(1);"],
    ),
    "parameter retyped": (
        _total("a: number"),
        _total("a: string | boolean"),
        "total",
        [
            ("total(1);", "total('a');"),
            ("const n = 1;\ntotal(n);", "const text = 'a';\ntotal(text);"),
        ],
        ["[1].map(total);"],
    ),
}


def _user(style, names, body):
    if style == "alias" and "\\u" not in body and "{ clone }" not in body:
        imports = ", ".join(f"{name} as {name}2" for name in names)
        body = re.sub(rf"(?<![.\w])({'|'.join(names)})\b(?!:| \?)", r"\g<1>2", body)
        return f"import {{ {imports} }} from './core';\n{body}\n"
    source = {"barrel": ".", "emitted": "./core.js"}.get(style, "./core")
    return f"import {{ {', '.join(names)} }} from '{source}';\n{body}\n"


def generate(rng):
    proof, followed = rng.choice(list(CHANGES)), rng.choice(FOLLOWING)
    before, after, exports, uses, hazards = CHANGES[proof]
    names = exports.split()
    base = {
        "core.tsx": before,
        "index.ts": "export * from './core';\n",
        "tsconfig.json": '{"compilerOptions": {"strict": true}}\n',
    }
    head = base | {"core.tsx": after}
    for index in range(rng.randint(1, 3)):
        style, (old, new) = rng.choice(["plain", "alias", "barrel", "emitted"]), rng.choice(uses)
        base[f"user{index}.tsx"] = head[f"user{index}.tsx"] = _user(style, names, old)
        if follows(rng, followed):
            head[f"user{index}.tsx"] = _user(style, names, new)
    if followed == "partly" and rng.random() < 0.6:
        base["hazard.tsx"] = head["hazard.tsx"] = _user("plain", names, rng.choice(hazards))
    return Program(proof, followed, base, head)


def accepts(trees):
    return [
        ok
        for start in range(0, len(trees), _BATCH)
        for ok in _compiles(trees[start : start + _BATCH])
    ]


def _compiles(trees):
    with tempfile.TemporaryDirectory() as folder:
        files = {
            f"case{i}/{path}": text for i, tree in enumerate(trees) for path, text in tree.items()
        }
        write_tree(
            folder,
            files
            | {
                "globals.d.ts": _GLOBALS,
                "tsconfig.json": json.dumps({"compilerOptions": _OPTIONS}),
            },
        )
        done = subprocess.run(
            ["node", COMPILER, "--pretty", "false"], cwd=folder, capture_output=True, text=True
        )
    errors = [line for line in done.stdout.splitlines() if not line.startswith(" ")]
    # A syntax error, numbered from 1000, would stop the compiler before it checks any type.
    assert all(re.match(r"case\d+/.*error TS(?!1[01]\d\d:)", line) for line in errors), done.stdout[
        :999
    ]
    assert bool(errors) == bool(done.returncode), done.stderr
    failed = {line.partition("/")[0] for line in errors}
    return [f"case{index}" not in failed for index in range(len(trees))]
