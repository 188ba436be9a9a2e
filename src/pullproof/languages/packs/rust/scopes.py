"""Rust's `use` trees, patterns and local scopes."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

from tree_sitter import Node

from pullproof.languages.api.facts import FIELD, INSTANCE, LOCAL, UNWRAP, Chain
from pullproof.languages.api.reader import Binding
from pullproof.languages.api.trees import child, field, is_field
from pullproof.languages.packs.rust import standard
from pullproof.languages.packs.rust.expressions import Expressions
from pullproof.model.words import words

ITEMS = words("""
    function_item function_signature_item struct_item enum_item union_item trait_item type_item
    const_item static_item mod_item macro_definition associated_type enum_variant
""")
_WRAPPING_PATTERNS = frozenset({"ref_pattern", "mut_pattern", "reference_pattern", "match_pattern"})


class Leaf(NamedTuple):
    """One import of a `use` tree. `token` is the name that it binds, or the `*`."""

    segments: list[Node]
    token: Node


class _Within(NamedTuple):
    """Where a name lies in a pattern."""

    steps: Chain = ()  # from the matched value to the name's
    is_known: bool = True
    of_field: Chain = ()  # its whole chain, if it is a field of a struct that the pattern names

    def value(self, matched: Callable[[], Chain]) -> Chain:
        if self.of_field:
            return self.of_field
        return (*matched(), *self.steps) if self.is_known else (LOCAL,)


class Scopes(Expressions):
    def leaves(self, tree: Node | None, prefix: tuple[Node, ...] = ()) -> Iterator[Leaf]:
        if tree is None:
            return
        if tree.type in ("use_list", "scoped_use_list"):
            below = (*prefix, *self.segments(field(tree, "path")))
            for item in self.parts(field(tree, "list") or tree):
                yield from self.leaves(item, below)
        elif tree.type == "use_wildcard":
            source = next(iter(self.parts(tree)), None)
            yield Leaf([*prefix, *self.segments(source)], tree.children[-1])
        else:
            segments = [
                *prefix,
                *self.segments(field(tree, "path") if field(tree, "alias") else tree),
            ]
            if len(segments) > 1 and segments[-1].type == "self":
                segments.pop()
            yield Leaf(segments, field(tree, "alias") or segments[-1])

    def imported(self, leaf: Leaf, *, module: bool = False) -> Chain:
        """A `use` never starts from a local variable, nor from what it binds itself."""
        self._in_use = True
        try:
            return self.path_chain(leaf.segments, module=module)
        finally:
            self._in_use = False

    _in_use = False

    def bindings_for(self, token: Node) -> list[Binding]:
        return [] if self._in_use else super().bindings_for(token)

    def binding_at(self, node: Node) -> Binding | None:
        parent = node.parent
        if parent is None or node.type in ("field_identifier", "self"):
            return None
        if parent.type in ITEMS:
            block = parent.parent if is_field(node, parent, "name") else None
            return Binding(block) if block and block.type == "block" else None
        if parent.type == "type_parameter" and is_field(node, parent, "name") and parent.parent:
            return Binding(parent.parent.parent or parent, lambda: self._bound(parent))
        if parent.type in ("use_list", "use_as_clause", "scoped_identifier", "use_declaration"):
            return self._use_binding(node)
        return None if self.text(node)[0].isupper() else self._pattern_binding(node)

    def _bound(self, parameter: Node) -> Chain:
        """A type parameter with one bound acts as that trait."""
        bounds = self.parts(field(parameter, "bounds"))
        function = parameter.parent.parent if parameter.parent else None
        simple = len(bounds) == 1 and child(function, "where_clause") is None
        return self.chain(bounds[0]) if simple else (LOCAL,)

    def _use_binding(self, node: Node) -> Binding | None:
        statement = self.enclosing(node, ("use_declaration",))
        block = statement.parent if statement else None
        if block is None or block.type != "block":
            return None
        leaf = next((x for x in self.leaves(field(statement, "argument")) if x.token == node), None)
        return Binding(block, lambda: self.imported(leaf)) if leaf else None

    def _pattern_binding(self, token: Node) -> Binding | None:
        """Climbs to the whole pattern, noting how the name's value lies within the matched one."""
        node, within = token, _Within()
        while (parent := node.parent) and parent.type.endswith("_pattern"):
            if is_field(node, parent, "type") or is_field(node, parent, "condition"):
                return None
            node, within = parent, self._one_level_up(within, node, parent)
        found = self._declared_by(node, parent) if parent else None
        if found is None or within == _Within():
            return found
        matched = found.value
        return found._replace(value=lambda: within.value(matched))

    def _one_level_up(self, within: _Within, node: Node, pattern: Node) -> _Within:
        if not within.of_field and within.is_known and pattern.type == "field_pattern":
            member = FIELD + self.text(field(pattern, "name"))
            struct = self.chain(field(pattern.parent, "type"))
            return within._replace(of_field=(*struct, INSTANCE, member, *within.steps))
        if self.text(field(pattern, "type")) in ("Some", "Ok"):
            return within._replace(steps=(UNWRAP, *within.steps))
        if pattern.type in _WRAPPING_PATTERNS or _is_pair_value(node, pattern):
            return within
        return within._replace(is_known=False)

    def _declared_by(self, pattern: Node, holder: Node) -> Binding | None:
        if holder.type == "closure_parameters" and holder.parent:
            closure = holder.parent
            return Binding(closure, lambda: self._visited(closure), holder.end_byte)
        if not is_field(pattern, holder, "pattern") or holder.parent is None:
            return None
        written, value = field(holder, "type"), field(holder, "value")
        match holder.type:
            case "parameter" if holder.parent.parent:
                return Binding(
                    holder.parent.parent, lambda: self.typed(written), holder.parent.end_byte
                )
            case "let_declaration":
                source = (lambda: self.typed(written)) if written else (lambda: self.chain(value))
                return Binding(holder.parent, source, holder.end_byte)
            case "let_condition":
                scope = self.enclosing(holder, ("if_expression", "while_expression", "match_arm"))
                body = field(scope, "consequence") or scope
                return Binding(body or holder, lambda: self.chain(value), holder.end_byte)
            case "for_expression" if value:
                return Binding(holder, lambda: (*self.chain(value), UNWRAP), value.end_byte)
            case "match_arm":
                matched = field(holder.parent.parent, "value")
                return Binding(holder, lambda: self.chain(matched), pattern.start_byte + 1)
        return None

    def _visited(self, closure: Node) -> Chain:
        """The parameter of a closure that a method such as `map` calls with what it wraps."""
        call = closure.parent.parent if closure.parent else None
        method = field(call, "function")
        if self.text(field(method, "field")) not in standard.VISITS:
            return (LOCAL,)
        return (*self.chain(field(method, "value")), UNWRAP)


def _is_pair_value(node: Node, pattern: Node) -> bool:
    """The `v` of `(k, v)`. Tuples have no chains, so a known element is a map's value."""
    parts = [part for part in pattern.children if part.is_named or part.type == "_"]
    return pattern.type == "tuple_pattern" and len(parts) == 2 and parts[1] == node
