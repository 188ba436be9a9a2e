"""Swift's expressions, local scopes and references."""

from tree_sitter import Node

from pullproof.languages.api.facts import (
    CALL,
    INSTANCE,
    SUPER,
    THIS,
    THIS_TYPE,
    UNKNOWN,
    UNWRAP,
    WRAP,
    Arguments,
    Chain,
    Reference,
)
from pullproof.languages.api.reader import Binding
from pullproof.languages.api.trees import child, field, is_field
from pullproof.languages.toolkit.classes import ClassReader, children
from pullproof.model.words import words

_LABELS = words("value_argument_label call_suffix tuple_type_item enum_type_parameters attribute")
_MEMBER_HOLDERS = words("source_file class_body enum_class_body protocol_body")


class Uses(ClassReader):
    names = words("simple_identifier type_identifier")
    blocks = words("""
        statements if_statement while_statement for_statement switch_entry catch_block
        lambda_literal function_declaration init_declaration subscript_declaration
    """)
    transparent = {
        "try_expression": "expr",
        "await_expression": "expr",
        "postfix_expression": "target",
    }
    casts = {"as_expression": -1, "constructor_expression": 0}
    roots = {"self_expression": THIS, "super_expression": SUPER}
    containers = words("Array Set")

    def value_of(self, written: str) -> Chain:
        text = written.removeprefix("inout ").rstrip("?!")
        if text.startswith("[") and ":" not in text:
            return (*self.value_of(text[1:-1]), WRAP)
        return (THIS,) if text == "Self" else super().value_of(text)

    def annotation(self, node: Node) -> Node | None:
        return next(reversed(self.parts(child(node, "type_annotation"))), None)

    def chain_of(self, node: Node) -> Chain:
        match node.type:
            case "simple_identifier" if self.text(node) == "Self":
                return (THIS_TYPE,)
            case "navigation_expression":
                name = self.text(field(field(node, "suffix"), "suffix")) or UNKNOWN
                return (*self.chain(field(node, "target")), name)
            case "call_expression":
                callee = self.chain(self.at(node, 0))
                if self._is_subscript(node):
                    return (*callee, UNWRAP)
                return (
                    (*callee[:-1], INSTANCE)
                    if callee[-1] == "init" and callee[:-1]
                    else (*callee, CALL)
                )
        return super().chain_of(node)

    def _is_subscript(self, call: Node) -> bool:
        suffix = child(call, "call_suffix")
        return suffix is not None and self.source[suffix.start_byte] == ord("[")

    # Scopes

    def binding_at(self, node: Node) -> Binding | None:
        parent = node.parent
        holder = parent and parent.parent
        if node.type != "simple_identifier" or parent is None or holder is None:
            return None
        if parent.type in ("parameter", "lambda_parameter") and is_field(node, parent, "name"):
            return self._parameter_binding(node, self.at(parent, -1))
        if parent.type == "function_declaration" and holder.type == "statements":
            return Binding(holder)
        if parent.type == "pattern":
            return self._pattern_binding(node, holder)
        return self._condition_binding(node, parent)

    def _parameter_binding(self, node: Node, last_part: Node | None) -> Binding | None:
        return self.local(node, lambda: self.typed(last_part if last_part != node else None))

    def _pattern_binding(self, node: Node, holder: Node) -> Binding | None:
        if holder.type == "property_declaration":
            if holder.parent is None or holder.parent.type in _MEMBER_HOLDERS:
                return None
            return self.local(holder, lambda: self.held_by(holder))
        if holder.type == "for_statement":
            return Binding(holder, lambda: (*self.chain(field(holder, "collection")), UNWRAP))
        return None if self.text(node.prev_sibling) == "." else self.local(node)

    def _condition_binding(self, node: Node, parent: Node) -> Binding | None:
        """As in `if let name = value`."""
        equals = node.next_sibling
        if is_field(node, parent, "bound_identifier") and equals and equals.type == "=":
            value = equals.next_sibling or node
            return self.local(value, lambda: self.chain(value))
        return None

    def held_by(self, declaration: Node) -> Chain:
        written = self.annotation(declaration)
        return self.typed(written) if written else self.chain(field(declaration, "value"))

    # References

    def use_at(self, node: Node) -> Reference | None:
        parent = node.parent
        if parent is None or node.type not in self.names or parent.type in _LABELS:
            return None
        if parent.type == "parameter" or self.is_declared_here(node):
            return None
        if parent.type == "navigation_suffix" and parent.parent:
            return self.use(node, parent.parent, _without_init(self.chain(parent.parent)))
        return self._unqualified_use(node, parent)

    def _unqualified_use(self, node: Node, parent: Node) -> Reference | None:
        if parent.type == "user_type":
            path = (n for n in children(parent, "type_identifier") if n.end_byte <= node.end_byte)
            return self.use(node, parent, tuple(map(self.text, path)))
        if self.text(node.prev_sibling) == ".":  # a member of whatever type is expected
            return self.use(node, parent, (UNKNOWN, self.text(node)))
        return None if self.bindings_for(node) else self.use(node, node, self.chain(node))

    def call_at(self, expression: Node) -> tuple[Node, Arguments] | None:
        """`keywords` are the labels in order, empty or not; `positional` counts closures."""
        call = expression.parent
        suffixes = children(call, "call_suffix", "constructor_suffix")
        if call is None or not suffixes or self._is_subscript(call):
            return None
        outer = call.parent
        if (
            outer
            and outer.type == "call_expression"
            and not child(child(outer, "call_suffix"), "value_arguments")
        ):
            call, suffixes = outer, [*suffixes, *children(outer, "call_suffix")]
        given = children(child(suffixes[0], "value_arguments"), "value_argument")
        if any(field(argument, "value") is None for argument in given):
            return None  # `name(label:)` only refers to it
        labels = tuple(self.text(field(argument, "name")).strip("`") for argument in given)
        return call, Arguments(sum(len(children(s, "lambda_literal")) for s in suffixes), labels)

    def is_discarded(self, call: Node) -> bool:
        return call.parent is not None and call.parent.type == "statements"


def _without_init(chain: Chain) -> Chain:
    """`Cart.init(...)` and `self.init(...)` are calls of the type."""
    if chain[-1] != "init" or chain[0] == SUPER or len(chain) == 1:
        return chain
    return (THIS_TYPE,) if chain[0] == THIS else chain[:-1]
