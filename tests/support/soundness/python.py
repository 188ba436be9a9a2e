"""Python programs. The oracle imports every module, which makes every call."""

import subprocess
import sys
import tempfile
from dataclasses import dataclass, replace

from support.soundness import FOLLOWING, Program, follows, write_tree

LACKING = None
_RUN = "import sys; sys.path.insert(0, '.'); [__import__(m) for m in sys.argv[1:]]"


@dataclass(frozen=True)
class Target:
    form: str  # function, method, classmethod, staticmethod, constructor or dataclass
    name: str
    module: str
    required: tuple
    optional: tuple
    keywords: tuple  # optional, and only by name

    @property
    def imported(self):
        return self.name if self.form in ("function", "constructor", "dataclass") else "Box"

    def source(self):
        if self.form == "dataclass":
            fields = [f"{p}: int" for p in self.required] + [f"{p}: int = 0" for p in self.optional]
            fields += [f"{p}: int = field(default=0, kw_only=True)" for p in self.keywords]
            body = "".join(f"    {line}\n" for line in fields or ["pass"])
            return (
                f"from dataclasses import dataclass, field\n@dataclass\nclass {self.name}:\n{body}"
            )
        parameters = [*self.required, *(f"{p}=0" for p in self.optional)]
        parameters += ["*"] * bool(self.keywords) + [f"{p}=0" for p in self.keywords]
        if self.form == "function":
            return f"def {self.name}({', '.join(parameters)}):\n    pass\n"
        receiver = {"classmethod": ["cls"], "staticmethod": []}.get(self.form, ["self"])
        decorator = f"    @{self.form}\n" if self.form in ("classmethod", "staticmethod") else ""
        name = "__init__" if self.form == "constructor" else self.name
        method = f"    def {name}({', '.join(receiver + parameters)}):\n        pass\n"
        return f"class {self.imported}:\n{decorator}{method}"

    def arguments(self, rng):
        passed = [*self.required, *self.optional[: rng.randint(0, len(self.optional))]]
        cut = rng.randint(0, len(passed))
        named = passed[cut:] + [p for p in self.keywords if rng.random() < 0.5]
        return ["1"] * cut + [f"{p}=1" for p in named]


CHANGES = {
    "required parameter added": lambda t: replace(t, required=(*t.required, "extra")),
    "optional parameter added": lambda t: replace(t, optional=(*t.optional, "extra")),
    "required parameter removed": lambda t: replace(t, required=t.required[:-1]),
    "optional parameter removed": lambda t: replace(t, optional=t.optional[:-1], keywords=()),
    "parameter renamed": lambda t: replace(t, required=(*t.required[:-1], "other")),
    "parameter made keyword-only": lambda t: replace(t, optional=(), keywords=t.optional),
    "default removed": lambda t: replace(t, required=t.required + t.optional, optional=()),
    "renamed": lambda t: replace(t, name=f"{t.name}2"),
    "moved": lambda t: replace(t, module="newer"),
}
# How a user gets at the symbol: the lines before the call, and what it then writes.
IMPORTS = (
    ("from pkg.{module} import {name}", "{name}"),
    ("from .{module} import {name}", "{name}"),
    ("from .{module} import {name} as alias", "alias"),
    ("from . import {module}", "{module}.{name}"),
    ("import pkg.{module}", "pkg.{module}.{name}"),
    ("import pkg.{module} as short", "short.{name}"),
    ("from pkg.{module} import *", "{name}"),
    ("from .facade import offered", "offered"),
    ("from .decoy import {name}\nfrom .{module} import *", "{name}"),
)
# Uses of a namesake, which no change concerns.
DECOYS = (
    "from .decoy import {name}\n{name}()\n",
    "from . import core\ndef {name}():\n    pass\n{name}()\n",
    "from . import core\nclass Plain:\n    pass\nthing = Plain()\nthing.{name} = 1\n",
    "from .core import *\ndef run({name}):\n    {name}()\nrun(dict)\n",
    "from . import core\nclass Other:\n    def {name}(self):\n        pass\nOther().{name}()\n",
)


def _user(target, style, rng):
    header, path = (part.format(module=target.module, name=target.imported) for part in style[0])
    arguments, variant = target.arguments(rng), style[1]
    if target.form == "method":
        callee = (f"{path}().{target.name}", f"Heir().{target.name}", f"{path}.{target.name}")
        arguments = [f"{path}()"] * (variant == 2) + arguments
    elif target.form in ("classmethod", "staticmethod"):
        callee = (f"{path}.{target.name}", f"Heir.{target.name}", f"{path}().{target.name}")
    else:
        callee = (path, path if target.form == "function" else "Heir", path)
    heir = f"class Heir({path}):\n    pass\n" if "Heir" in callee[variant] else ""
    call = f"{callee[variant]}({', '.join(arguments)})"
    return f"{header}\n{heir}def run():\n    return {call}\nrun()\n"


def _facade(target):
    return f"from .{target.module} import {target.imported} as offered\n"


def generate(rng):
    form = rng.choice(
        ["function"] * 3 + ["method", "classmethod", "staticmethod", "constructor", "dataclass"]
    )
    name = "Thing" if form in ("constructor", "dataclass") else "work"
    old = Target(
        form,
        name,
        "core",
        ("a", "b")[: rng.randint(1, 2)],
        ("c", "d")[: rng.randint(1, 2)],
        ("e",) * rng.randint(0, 1),
    )
    proof, followed = rng.choice(list(CHANGES)), rng.choice(FOLLOWING)
    new = CHANGES[proof](old)
    root = rng.choice(["", "src/"])
    decoy = f"def {old.imported}():\n    pass\ndef {new.imported}():\n    pass\n"
    base = {
        "__init__": "# a package\n",
        "core": old.source(),
        "decoy": decoy,
        "facade": _facade(old),
    }
    if form == "function" and rng.random() < 0.5:
        base["bystander"] = rng.choice(DECOYS).format(name=name)
    head = base | {"core": "# emptied\n", new.module: new.source()}
    head["facade"] = _facade(new if follows(rng, followed) else old)
    for index in range(rng.randint(1, 3)):
        style = rng.choice(IMPORTS), rng.randrange(3)
        base[f"user{index}"] = head[f"user{index}"] = _user(old, style, rng)
        if follows(rng, followed):
            head[f"user{index}"] = _user(new, style, rng)
    trees = ({f"{root}pkg/{name}.py": text for name, text in side.items()} for side in (base, head))
    return Program(proof, followed, *trees)


def accepts(trees):
    return [_runs({path.removeprefix("src/"): text for path, text in t.items()}) for t in trees]


def _runs(files):
    with tempfile.TemporaryDirectory() as folder:
        write_tree(folder, files)
        modules = [path.removesuffix(".py").replace("/", ".") for path in files]
        command = [sys.executable, "-I", "-S", "-B", "-c", _RUN, *modules]
        return subprocess.run(command, cwd=folder, capture_output=True).returncode == 0
