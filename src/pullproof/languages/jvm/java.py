"""Java's definitions, imports, local scopes and references."""

import re
from typing import Any

from tree_sitter import Node

from pullproof.languages.classes import ClassReader, children, within
from pullproof.languages.facts import (
    CALL,
    INSTANCE,
    LOCAL,
    NAMESPACE,
    SUPER,
    THIS,
    THIS_TYPE,
    UNKNOWN,
    UNWRAP,
    WILDCARD,
    WRAP,
    Arguments,
    Chain,
    Kind,
    Parameter,
    Reference,
    Trait,
    Visibility,
    passed,
)
from pullproof.languages.jvm import conventions
from pullproof.languages.reader import Binding, child, field, is_field
from pullproof.languages.words import words

_TYPES: dict[str, Kind] = {
    "class_declaration": "class",
    "record_declaration": "class",
    "interface_declaration": "interface",
    "annotation_type_declaration": "interface",
    "enum_declaration": "enum",
}
_LIBRARIES = words("BDDMockito Mockito Objects Preconditions inOrder")
_STUBBER = re.compile(r"(?:Mockito\.|lenient\(\)\s*\.)?do(?:Answer|Nothing|Return|Throw)\(")
_PRIMITIVES = words("boolean byte char double float int long short void")


class JavaReader(ClassReader):
    blocks = words("""
        block constructor_body switch_block for_statement enhanced_for_statement catch_clause
        try_with_resources_statement lambda_expression method_declaration constructor_declaration
    """)
    transparent = {"parenthesized_expression": 0, "ternary_expression": "consequence"}
    generics = frozenset({"generic_type"})
    accesses = {
        "field_access": ("object", "field"),
        "method_invocation": ("object", "name"),
        "scoped_type_identifier": (0, -1),
        "scoped_identifier": ("scope", "name"),
        "method_reference": (0, -1),
    }
    casts = {"cast_expression": "type"}
    roots = {"this": THIS, "super": SUPER}
    containers = conventions.CONTAINERS
    callbacks = conventions.CALLBACKS
    local_type_words = ("new", "class", "record")

    # Definitions

    def is_local_type(self, node: Node) -> bool:
        return node.type in _TYPES or child(node, "class_body") is not None

    def declare(self, node: Node, owner: str) -> None:
        name = field(node, "name")
        match node.type:
            case "package_declaration":
                self.namespace = self.flat(self.at(node, -1))
            case "import_declaration":
                self._import(node)
            case "enum_body_declarations":
                self.declare_all(node, owner)
            case "object_creation_expression":
                self._anonymous(node, self.type_path(field(node, "type")), owner)
            case "enum_constant" if name:
                own = (owner.rpartition(".")[2], INSTANCE)
                self.define(name, name, "variant", owner=owner, value=own)
                if field(node, "body"):
                    self._anonymous(node, (owner.rpartition(".")[2],), owner)
            case "field_declaration" | "constant_declaration":
                self._fields(node, owner)
            case "method_declaration" | "constructor_declaration" if name:
                self._method(node, name, owner)
            case kind if kind in _TYPES and name:
                self._type(node, name, owner)

    def _import(self, node: Node) -> None:
        dotted = child(node, "scoped_identifier", "identifier")
        if dotted:
            parts, wildcard = self.flat(dotted).split("."), child(node, "asterisk") is not None
            chain = conventions.imported(parts, wildcard=wildcard)
            self.bind_import(
                field(dotted, "name") or dotted, WILDCARD if wildcard else parts[-1], chain
            )

    def _annotations(self, node: Node) -> set[str]:
        written = children(child(node, "modifiers"), "annotation", "marker_annotation")
        return {self.text(field(a, "name")).rpartition(".")[2] for a in written}

    def _access(self, node: Node, traits: Trait = Trait.NONE) -> dict[str, Any]:
        modifiers = child(node, "modifiers")
        said = {part.type for part in modifiers.children} if modifiers else set()
        annotations = self._annotations(node)
        in_interface = node.parent is not None and node.parent.type == "interface_body"
        exposed = in_interface or said & {"public", "protected"}
        visibility: Visibility = (
            "private" if "private" in said else "public" if exposed else "internal"
        )
        if "Override" in annotations:
            traits |= Trait.OVERRIDE
        if conventions.is_registered(annotations) or "native" in said:
            traits |= Trait.ENTRY
        return {"visibility": visibility, "traits": traits | self.traits_of(said)}

    def _type(self, node: Node, name: Node, owner: str) -> None:
        body, inner = field(node, "body"), within(owner, self.text(name))
        clauses = children(node, "superclass", "super_interfaces", "extends_interfaces")
        bases = [t for clause in clauses for t in self.parts(child(clause, "type_list") or clause)]
        annotated = [node, *children(body, "field_declaration")]
        generated = any(self._annotations(part) & conventions.GENERATORS for part in annotated)
        self.define(
            node,
            name,
            _TYPES[node.type],
            owner=owner,
            signature=self.header(node, field(node, "parameters") or body),
            bases=tuple(map(self.type_path, bases)),
            value=self.contents_of(bases),
            **self._access(node, Trait.OPEN | Trait.OPAQUE if generated else Trait.NONE),
        )
        self.declare_all(body, inner)
        if components := field(node, "parameters"):
            self._record(components, name, inner)

    def _record(self, components: Node, name: Node, owner: str) -> None:
        signature = self.text(name) + self.flat(components)
        self.define(
            components,
            name,
            "constructor",
            name="constructor",
            owner=owner,
            signature=signature,
            parameters=self._parameters(components),
        )
        for component in children(components, "formal_parameter"):
            written, token = field(component, "type"), field(component, "name") or component
            self.define_callable(
                component,
                token,
                owner,
                None,
                parameters=(),
                type=self.flat(written),
                value=self.typed(written),
                traits=Trait.SYNTHETIC,
            )

    def _anonymous(self, node: Node, base: Chain, owner: str) -> None:
        body, name = child(node, "class_body") or node, f"<{base[-1]}>"
        self.define(
            body,
            body,
            "object",
            name=name,
            owner=owner,
            bases=(base,),
            visibility="private",
            traits=Trait.LOCAL,
        )
        self.declare_all(body, within(owner, name))

    def _fields(self, node: Node, owner: str) -> None:
        written, said = field(node, "type"), self.text(child(node, "modifiers")).split()
        constant = node.type == "constant_declaration" or {"static", "final"} <= set(said)
        for declarator in node.children_by_field_name("declarator"):
            self.define(
                node,
                field(declarator, "name") or declarator,
                "constant" if constant else "field",
                owner=owner,
                signature=self.header(node, child(declarator, "=")),
                type=self.flat(written),
                content=self.digest(field(declarator, "value")) if constant else "",
                value=self.typed(written),
                **self._access(node),
            )

    def _method(self, node: Node, name: Node, owner: str) -> None:
        body, result = field(node, "body"), field(node, "type")
        traits = Trait.NONE if body else Trait.ABSTRACT
        self.define_callable(
            node,
            name,
            owner,
            body,
            kind="method" if result else "constructor",
            name=self.text(name) if result else "constructor",
            parameters=self._parameters(field(node, "parameters")),
            type=self.flat(result),
            value=self.typed(result),
            **self._access(node, traits | Trait.ENTRY if self.text(name) == "main" else traits),
        )

    def _parameters(self, written: Node | None) -> tuple[Parameter, ...]:
        return tuple(
            self._parameter(self.text(field(p, "name")), self.flat(field(p, "type")))
            if p.type == "formal_parameter"
            else Parameter(self.text(self.at(p, -1)), "rest", type=self.flat(self.at(p, -2)))
            for p in children(written, "formal_parameter", "spread_parameter")
        )

    def _parameter(self, name: str, written: str) -> Parameter:
        return Parameter(name, type=written, passes=self.passed_by(written))

    # Expressions

    def bound_of(self, use: Node, name: str) -> Node | None:
        for above in self.ancestors(use):
            for declared in children(field(above, "type_parameters"), "type_parameter"):
                if self.text(child(declared, "type_identifier")) == name:
                    bounds = self.parts(child(declared, "type_bound"))
                    return bounds[0] if len(bounds) == 1 else None
        return None

    def _result_of(self, call: Node) -> Chain:
        name, given = self.text(field(call, "name")), self.parts(field(call, "arguments"))
        classes = [argument for argument in given if argument.type == "class_literal"]
        if len(classes) == 1 and name in conventions.OF_CLASS_ARGUMENT:
            return self.typed(self.at(classes[0], 0))
        receiver = self.text(field(call, "object"))
        stubs = name == "when" and _STUBBER.match(receiver)
        same = name in conventions.SAME_AS_ARGUMENT and self._is_library(receiver, name)
        return self.chain(given[0]) if given and (stubs or same) else (*self.path_of(call), CALL)

    def _is_library(self, receiver: str, name: str) -> bool:
        if not receiver and any(d.name == name for d in self.outline.definitions):
            return False
        imported = (i.chain for i in self.imports if i.name in (name, WILDCARD))
        owners = {receiver} if receiver else {step for chain in imported for step in chain}
        return not _LIBRARIES.isdisjoint(owners)

    def value_of(self, written: str) -> Chain:
        return super().value_of("String" if written in _PRIMITIVES else written)

    def chain_of(self, node: Node) -> Chain:
        match node.type:
            case "method_invocation":
                return self._result_of(node)
            case "object_creation_expression":
                return self.typed(field(node, "type"))
            case "array_access":
                return (*self.chain(field(node, "array")), UNWRAP)
        return super().chain_of(node)

    def path_of(self, access: Node) -> Chain:
        """With the names by which Java reaches Kotlin's objects and files taken out."""
        path = super().path_of(access)
        if path[-1] == "this":
            return (*path[:-1], INSTANCE)
        if len(path) == 2 and path[0].endswith("Kt"):
            imports = (i.chain[1] for i in self.imports if i.name == path[0])
            return (NAMESPACE, next(imports, self.namespace), path[1])
        return (*(step for step in path[:-1] if step not in ("Companion", "INSTANCE")), path[-1])

    # Scopes

    def binding_at(self, node: Node) -> Binding | None:
        parent = node.parent
        holder = parent and parent.parent
        if node.type != "identifier" or parent is None or holder is None:
            return None
        if parent.type == "inferred_parameters":
            return Binding(holder, lambda: self._lambda_argument(holder, self.parts(parent), node))
        if parent.type == "lambda_expression" and is_field(node, parent, "parameters"):
            return Binding(parent, lambda: self._lambda_argument(parent, [node], node))
        if parent.type in ("type_pattern", "record_pattern_component"):
            return self.local(node, lambda: self.typed(self.at(parent, 0)))
        if not is_field(node, parent, "name"):
            return None
        match parent.type:
            case "formal_parameter" | "resource" | "enhanced_for_statement":
                return self.local(node, lambda: self._declared(field(parent, "type"), parent))
            case "catch_formal_parameter":
                return self.local(node, lambda: self.typed(child(parent, "catch_type")))
            case "instanceof_expression":
                return self.local(node, lambda: self.typed(field(parent, "right")))
            case "variable_declarator" if holder.type == "spread_parameter":
                return self.local(node, lambda: (*self.typed(self.at(holder, -2)), WRAP))
            case "variable_declarator" if holder.type == "local_variable_declaration":
                return self.local(parent, lambda: self._declared(field(holder, "type"), parent))
        return None

    def _declared(self, written: Node | None, variable: Node) -> Chain:
        if self.text(written) != "var":
            return self.typed(written)
        value = self.chain(field(variable, "value"))
        return (*value, UNWRAP) if variable.type == "enhanced_for_statement" else value

    def _lambda_argument(self, function: Node, names: list[Node], name: Node) -> Chain:
        given = self.parts(function.parent)
        call = function.parent and function.parent.parent
        if call is None or call.type != "method_invocation":
            return (LOCAL,)
        if len(names) == 1 and self.text(field(call, "name")) in conventions.ITERATORS:
            return (*self.chain(field(call, "object")), UNWRAP)
        if names[1:] == [name] and self.text(field(call, "name")) == "forEach":
            return (*self.chain(field(call, "object")), UNWRAP)  # a map's values
        return (*self.path_of(call), *passed(given.index(function), names.index(name)))

    # References

    def use_at(self, node: Node) -> Reference | None:
        parent = node.parent
        if parent is None or parent.type in ("labeled_statement", "break_statement"):
            return None
        if parent.type == "explicit_constructor_invocation" and node.type in ("this", "super"):
            return self.use(node, parent, self._delegate(node))
        if parent.type == "element_value_pair" and is_field(node, parent, "key"):
            return None
        if parent.type == "switch_label":  # a constant of whatever is switched on
            switch = self.enclosing(node, ("switch_expression",))
            return self.refer(
                node, "read", (*self.chain(field(switch, "condition")), self.text(node))
            )
        if parent.type == "scoped_identifier":
            top = next(a for a in self.ancestors(node) if a.type != "scoped_identifier")
            if top.type in ("import_declaration", "package_declaration"):
                return self._import_use(node, parent, top)
        return super().use_at(node)

    def _import_use(self, token: Node, dotted: Node, statement: Node) -> Reference | None:
        if statement.type != "import_declaration" or not is_field(token, dotted, "name"):
            return None
        last = dotted.parent == statement and not child(statement, "asterisk")
        if not (last or self.text(token)[0].isupper()):
            return None
        return self.refer(token, "import", conventions.imported(self.flat(dotted).split(".")))

    def _delegate(self, token: Node) -> Chain:
        if token.type == "this":
            return (THIS_TYPE,)
        parent = field(self.enclosing(token, _TYPES), "superclass")
        return self.type_path(self.at(parent, 0)) if parent else (UNKNOWN,)

    def call_at(self, expression: Node) -> tuple[Node, Arguments] | None:
        call = expression
        if call.parent and call.parent.type == "generic_type":
            call = call.parent
        if call.parent and is_field(call, call.parent, "type"):
            call = call.parent
        elif call.type not in ("method_invocation", "explicit_constructor_invocation"):
            return None
        given = field(call, "arguments")
        return (
            (
                given if child(call, "class_body") and given else call,
                Arguments(len(self.parts(given))),
            )
            if given
            else None
        )
