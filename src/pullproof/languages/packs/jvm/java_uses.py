"""Java's expressions, local scopes and references."""

import re

from tree_sitter import Node

from pullproof.languages.api.facts import (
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
    Reference,
    passed,
)
from pullproof.languages.api.reader import Binding
from pullproof.languages.api.trees import child, field, fills, is_field
from pullproof.languages.packs.jvm import conventions
from pullproof.languages.toolkit.classes import ClassReader, children
from pullproof.model.words import words

TYPES: dict[str, Kind] = {
    "class_declaration": "class",
    "record_declaration": "class",
    "interface_declaration": "interface",
    "annotation_type_declaration": "interface",
    "enum_declaration": "enum",
}
_LIBRARIES = words("BDDMockito Mockito Objects Preconditions inOrder")
_STUBBER = re.compile(r"(?:Mockito\.|lenient\(\)\s*\.)?do(?:Answer|Nothing|Return|Throw)\(")
_ASSERTION = re.compile(r"(?:\w+\.)?(?:assert|then|expect)\w*\(")
_LABELLED = words("labeled_statement break_statement continue_statement")
_PRIMITIVES = words("boolean byte char double float int long short void")


class Uses(ClassReader):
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
        receiver = self.text(field(call, "object"))
        if len(classes) == 1 and name in conventions.OF_CLASS_ARGUMENT:
            return (UNKNOWN,) if _ASSERTION.match(receiver) else self.typed(self.at(classes[0], 0))
        if name == "peek" and given:  # of a stream, and not of a queue
            return self.chain(field(call, "object"))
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
        between = (step for step in path[1:-1] if step not in conventions.OBJECT_FIELDS)
        return (path[0], *between, path[-1]) if path[1:] else path

    # Scopes

    def binding_at(self, node: Node) -> Binding | None:
        parent = node.parent
        holder = parent and parent.parent
        if parent is None or holder is None:
            return None
        if parent.type == "type_parameter" and holder.parent:
            return Binding(holder.parent)
        return self._variable_binding(node, parent, holder) if node.type == "identifier" else None

    def _variable_binding(self, node: Node, parent: Node, holder: Node) -> Binding | None:
        if parent.type == "inferred_parameters":
            return Binding(holder, lambda: self._lambda_argument(holder, self.parts(parent), node))
        if parent.type == "lambda_expression" and is_field(node, parent, "parameters"):
            return Binding(parent, lambda: self._lambda_argument(parent, [node], node))
        if parent.type in ("type_pattern", "record_pattern_component"):
            return self.local(node, lambda: self.typed(self.at(parent, 0)))
        return (
            self._declared_binding(node, parent, holder) if is_field(node, parent, "name") else None
        )

    def _declared_binding(self, node: Node, parent: Node, holder: Node) -> Binding | None:
        """For the name of a declaration that has a type, or `var`."""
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
        if parent is None or parent.type in _LABELLED:
            return None
        if parent.type == "explicit_constructor_invocation" and node.type in ("this", "super"):
            return self.use(node, parent, self._delegate(node))
        if _names_annotation_element(node):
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

    def expression_named(self, token: Node) -> Node:
        """In `Type::new` the last name is the type, and no member of it."""
        named = super().expression_named(token)
        is_constructor = named.type == "method_reference" and named.children[-1].type == "new"
        return named.children[0] if is_constructor else named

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
        parent = field(self.enclosing(token, TYPES), "superclass")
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


def _names_annotation_element(node: Node) -> bool:
    return fills(node, "element_value_pair", "key") or fills(
        node, "annotation_type_element_declaration", "name"
    )
