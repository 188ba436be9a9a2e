"""Kotlin's expressions, local scopes and references."""

import re
from collections.abc import Iterator
from typing import Any

from tree_sitter import Node

from pullproof.languages.api.facts import (
    CALL,
    INSTANCE,
    LOCAL,
    SUPER,
    THIS,
    THIS_TYPE,
    UNKNOWN,
    UNWRAP,
    WRAP,
    Arguments,
    Chain,
    Reference,
    passed,
)
from pullproof.languages.api.reader import Binding
from pullproof.languages.api.trees import child, field
from pullproof.languages.packs.jvm import conventions
from pullproof.languages.toolkit import unions
from pullproof.languages.toolkit.classes import ClassReader, children, is_element, labelled
from pullproof.model.words import words

TYPES = ("user_type", "nullable_type", "function_type", "parenthesized_type", "non_nullable_type")
TYPE_DECLARATIONS = words("class_declaration object_declaration object_literal companion_object")
_MEMBER_HOLDERS = words("source_file class_body enum_class_body")
_EXTENSIBLE = words("function_declaration property_declaration")
_SAME_VALUE = words("also apply takeIf takeUnless")
_FIRST_ARGUMENT = words("checkNotNull requireNotNull spy spyk")
_BY_TYPE_ARGUMENT = words("""
    activityViewModels decodeFromJsonElement decodeFromString fromJson get inject mock mockk
    readValue spy spyk viewModel viewModels
""")
_BY_LAMBDA = words("lazy remember synchronized")
_COLLECTIONS = words("arrayOf listOf listOfNotNull mutableListOf mutableSetOf setOf")
_PASS_RECEIVER = words("also let takeIf takeUnless use")
_FUNCTION_TYPE = re.compile(r"\(?(?:suspend )?(?:([\w.]+)\.)?\(([^()]*)\) ?->")
_MAX_RECEIVERS = 4


class Uses(ClassReader):
    blocks = words("block lambda_literal for_statement when_expression catch_block")
    transparent = {"parenthesized_expression": 0, "annotated_expression": -1, "value_argument": -1}
    accesses = {"navigation_expression": (0, -1)}
    casts = {"as_expression": "right"}
    roots = {"super_expression": SUPER}
    containers = conventions.CONTAINERS

    # Expressions

    def value_of(self, written: str) -> Chain:
        # A smart cast can make anything of it.
        return (UNKNOWN,) if written.rstrip("?") == "Any" else super().value_of(written)

    def passed_by(self, written: str) -> tuple[Chain, ...]:
        """The receiver comes first, and is unknown where there is none."""
        match = _FUNCTION_TYPE.match(written)
        given = [match[1] or "", *unions.split(match[2], ",")] if match else []
        return tuple(self.value_of(part.rpartition(":")[2]) for part in given)

    def _passed_to(self, literal: Node, position: int) -> Chain:
        call = self._call_taking(literal)
        if call is None:
            return (UNKNOWN,)
        return (*self.chain(self._callee(call)[0].named_children[0]), *passed(-1, position))

    def chain_of(self, node: Node) -> Chain:
        match node.type:
            case "call_expression":
                return self._call_chain(node)
            case "this_expression":
                return self._this(node)
            case "unary_expression":  # the grammar also binds a prefix tighter than a dot
                return self.chain(field(node, "argument"))
            case "binary_expression" if self.text(field(node, "operator")) == "?:":
                return self.chain(field(node, "left"))
            case "index_expression":
                return (*self.chain(self.at(node, 0)), "get", CALL)
            case "identifier" if self.text(node) == "it" and not self.bindings_for(node):
                return self._implicit_parameter(node)
            case "lambda_literal":
                return (UNKNOWN,)
        return super().chain_of(node)

    def path_of(self, access: Node) -> Chain:
        path = super().path_of(access)
        if path[-1] in ("key", "value") and is_element(path[:-1]):
            return (UNKNOWN, path[-1])  # the elements of a map are entries
        return path[:-1] if path[-1] == "Companion" and len(path) > 1 else path

    def _callee(self, call: Node) -> tuple[Node, Node | None, str]:
        """The call without its trailing lambda, then its receiver and the name called."""
        callee = call.named_children[0]
        if callee.type == "call_expression" and child(call, "annotated_lambda"):
            call, callee = callee, callee.named_children[0]
        if callee.type == "navigation_expression":
            return call, self.at(callee, 0), self.text(self.at(callee, -1))
        return call, None, self.text(callee)

    def _call_chain(self, whole: Node) -> Chain:
        call, receiver, name = self._callee(whole)
        if receiver and name in _SAME_VALUE:
            return self.chain(receiver)
        if given := self._result_from_arguments(call, name, has_lambda=call != whole):
            return given
        if name in _BY_LAMBDA and (block := child(whole, "annotated_lambda")):
            return self.chain(next(reversed(self.parts(child(block, "lambda_literal"))), None))
        return (*self.chain(call.named_children[0]), CALL)

    def _result_from_arguments(self, call: Node, name: str, *, has_lambda: bool) -> Chain:
        """For library functions such as `listOf` and `mock`. Empty for any other."""
        first = next(iter(self.parts(child(call, "value_arguments"))), None)
        written = next(iter(self.parts(child(call, "type_arguments"))), None)
        if name in _COLLECTIONS:
            return (*(self.typed(written) if written else self.chain(first)), WRAP)
        if written and name in _BY_TYPE_ARGUMENT:
            return self.typed(written)
        if name == "mock" and "::class" in self.text(first):
            return self.value_of(self.text(first).partition("::")[0])
        return self.chain(first) if first and self._returns_argument(name, has_lambda) else ()

    def _returns_argument(self, name: str, has_lambda: bool) -> bool:
        return name in _FIRST_ARGUMENT or (
            name == "verify" and not has_lambda and b"mockito" in self.source
        )

    def _call_taking(self, literal: Node) -> Node | None:
        wrapper = literal.parent
        return wrapper.parent if wrapper and wrapper.type == "annotated_lambda" else None

    def _implicit_parameter(self, token: Node) -> Chain:
        for above in self.ancestors(token):
            if above.type == "lambda_literal" and not child(above, "lambda_parameters"):
                call = self._call_taking(above)
                if call is None or self._callee(call)[2] not in ("apply", "run", "with"):
                    return self._lambda_argument(above)
        return (LOCAL,)

    def _lambda_argument(self, literal: Node) -> Chain:
        call = self._call_taking(literal)
        _, receiver, name = self._callee(call) if call else (None, None, "")
        if name in _PASS_RECEIVER:
            return self.chain(receiver)
        if name in conventions.ITERATORS:
            return (*self.chain(receiver), UNWRAP)
        return self._passed_to(literal, 1)

    def receiver_type(self, declaration: Node) -> Node | None:
        """The type that an extension function or property extends."""
        for part in declaration.named_children:
            if part.type in ("identifier", "variable_declaration"):
                break
            if part.type in TYPES:
                return part
        return None

    def _receivers(self, node: Node) -> Iterator[tuple[str, Chain]]:
        """The implicit receivers with their labels, innermost first, up to the nearest type."""
        for above in self.ancestors(node):
            if above.type == "lambda_literal":
                yield self._lambda_receiver(above)
            elif above.type in _EXTENSIBLE and (extended := self.receiver_type(above)):
                yield self.text(field(above, "name")), self.typed(extended)

    def _lambda_receiver(self, literal: Node) -> tuple[str, Chain]:
        if call := self._call_taking(literal):
            inner, receiver, name = self._callee(call)
            if name == "with":
                receiver = next(iter(self.parts(child(inner, "value_arguments"))), None)
            if receiver and name in ("apply", "run", "with"):
                return name, self.chain(receiver)
        return "", self._passed_to(literal, 0)

    def _this(self, node: Node) -> Chain:
        label = self.text(self.at(node, 0))
        for name, chain in self._receivers(node):
            if name and label in ("", name):
                return chain
        return (label, INSTANCE) if label else (THIS,)

    # Scopes

    def binding_at(self, node: Node) -> Binding | None:
        parent = node.parent
        holder = parent and parent.parent
        if node.type != "identifier" or parent is None or holder is None:
            return None
        if parent.type == "function_declaration" and holder.type not in _MEMBER_HOLDERS:
            return Binding(holder, since=parent.start_byte) if holder.type in self.blocks else None
        is_its_name = child(parent, "identifier") == node
        return self._value_binding(node, parent, holder) if is_its_name else None

    def _value_binding(self, node: Node, parent: Node, holder: Node) -> Binding | None:
        written = child(parent, *TYPES)
        match parent.type:
            case "parameter" if holder.type == "function_value_parameters" and holder.parent:
                return Binding(holder.parent, lambda: self._parameter_value(parent), node.end_byte)
            case "catch_block" | "setter":
                return Binding(parent, lambda: self.typed(written))
            case "class_parameter" if not child(parent, "val", "var"):
                return self._constructor_parameter(parent)
            case "variable_declaration":
                return self._variable(parent, holder, written)
        return None

    def _constructor_parameter(self, parameter: Node) -> Binding | None:
        scope = self.enclosing(parameter, TYPE_DECLARATIONS)
        return Binding(scope, lambda: self.typed(child(parameter, *TYPES))) if scope else None

    def _parameter_value(self, parameter: Node) -> Chain:
        value = self.typed(child(parameter, *TYPES))
        return (*value, WRAP) if self.text(parameter.prev_sibling) == "vararg" else value

    def _variable(self, variable: Node, holder: Node, written: Node | None) -> Binding | None:
        if holder.parent and holder.parent.type in _MEMBER_HOLDERS:
            return None

        def value() -> Chain:
            if written:
                return self.typed(written)
            if holder.type == "lambda_parameters" and holder.parent:
                alone = len(self.parts(holder)) == 1
                return self._lambda_argument(holder.parent) if alone else (LOCAL,)
            if holder.type == "for_statement":
                return (*self.chain(variable.next_named_sibling), UNWRAP)
            return self.chain(self.initializer(holder))

        return self.local(holder if holder.type == "property_declaration" else variable, value)

    def initializer(self, declaration: Node) -> Node | None:
        if equals := child(declaration, "="):
            return self.after(equals)
        if delegate := child(declaration, "property_delegate"):
            value = self.at(delegate, 0)
            known = value and value.type == "call_expression"
            return value if value and known and self._callee(value)[2] in _DELEGATES else None
        getter = child(child(declaration, "getter"), "function_body")
        return self.initializer(getter) if getter else None

    def after(self, node: Node) -> Node | None:
        following = node.next_named_sibling
        while following and following.is_extra:
            following = following.next_named_sibling
        return following

    # References

    def is_text(self, node: Node) -> bool:
        return super().is_text(node) and not self._is_interpolated(node)

    def _is_interpolated(self, node: Node) -> bool:
        """A backslash escapes a dollar sign, and so does `$$` before the string."""
        if self.source[node.start_byte - 1 : node.start_byte] != b"$":
            return False
        previous, start = node.prev_sibling, (node.parent or node).start_byte
        escaped = previous is not None and previous.type == "escape_sequence"
        return (
            not escaped and b"$$" not in self.source[max(start - 2, 0) : start + 2].split(b'"')[0]
        )

    def use_at(self, node: Node) -> Reference | None:
        parent = node.parent
        if parent is None:
            return None
        if parent.type == "constructor_delegation_call" and node.type in ("this", "super"):
            return self._delegation(node, parent)
        if node.type == "string_content":
            return self.use_within(node, self.text(node))
        match parent.type:
            case "qualified_identifier":
                return self._import_use(node, parent)
            case "import" | "this_expression" | "return_expression" | "type_parameter" | "label":
                return None
            case "value_argument" | "parameter" if self.text(node.next_sibling) in ("=", ":"):
                return None
            case "user_type":
                return self._type_use(node, parent)
            case "callable_reference" if owner := child(parent, "user_type"):
                return self.refer(node, "read", (*self.type_path(owner), self.text(node)))
            case "infix_expression" if self.at(parent, 1) == node:
                chain = (*self.chain(self.at(parent, 0)), self.text(node))
                return self.refer(node, "call", chain, parent, Arguments(1))
        return super().use_at(node)

    def use_within(self, node: Node, name: str) -> Reference | None:
        """`"$name"` comes as a piece of text after a dollar sign."""
        if node.type != "string_content" or not self.text(node).startswith(name):
            return None
        local = any(
            b.since <= node.start_byte
            for scope in self.scopes_of(node)
            for b in self._bindings_of(name).get(scope.id, ())
        )
        return None if local else self.use(node, node, (name,), name=name)

    def use(self, token: Node, expression: Node, chain: Chain, **details: Any) -> Reference:
        if chain[0][0].isidentifier() and expression.type != "user_type":
            around = dict.fromkeys(receiver for _, receiver in self._receivers(token))
            details["receivers"] = tuple(around)[:_MAX_RECEIVERS]
        return super().use(token, expression, chain, **details)

    def _type_use(self, node: Node, written: Node) -> Reference | None:
        """For one name of a type such as `Outer.Inner`."""
        parts = children(written, "identifier")
        names = tuple(self.text(part) for part in parts if part.end_byte <= node.end_byte)
        if not names:
            return None
        return (
            self.use(node, written, names)
            if len(names) == len(parts)
            else self.refer(node, "type", names)
        )

    def _delegation(self, token: Node, call: Node) -> Reference | None:
        chain: Chain = (THIS_TYPE,)
        if token.type == "super":
            owner = self.enclosing(call, TYPE_DECLARATIONS)
            bases = self.bases(owner) if owner else ()
            chain = bases[0] if bases else (UNKNOWN,)
        return self.refer(token, "call", chain, call, self._arguments(call))

    def bases(self, declaration: Node) -> tuple[Chain, ...]:
        specifiers = self.parts(child(declaration, "delegation_specifiers"))
        written = (child(s, *TYPES) or child(self.at(s, -1), *TYPES) for s in specifiers)
        return tuple(map(self.type_path, written))

    def _import_use(self, token: Node, dotted: Node) -> Reference | None:
        statement = dotted.parent
        if statement is None or statement.type != "import":
            return None
        parts = [self.text(part) for part in self.parts(dotted) if part.end_byte <= token.end_byte]
        last = token.end_byte == dotted.end_byte and not child(statement, "*")
        if not (last or parts[-1][0].isupper()):
            return None
        alias = self.text(child(statement, "identifier")) if last else ""
        return self.refer(token, "import", conventions.imported(parts), alias=alias)

    def call_at(self, expression: Node) -> tuple[Node, Arguments] | None:
        call = expression.parent
        while call and call.type == "unary_expression" and field(call, "argument") == expression:
            expression, call = call, call.parent
        if call is None or call.type not in ("call_expression", "constructor_invocation"):
            return None
        outer = call.parent
        if outer and outer.type == "call_expression" and not child(outer, "value_arguments"):
            return outer, self._arguments(call, trailing=True)
        return call, self._arguments(call, trailing=bool(child(call, "annotated_lambda")))

    def _arguments(self, call: Node, *, trailing: bool = False) -> Arguments:
        given = children(child(call, "value_arguments"), "value_argument")
        counted = [argument for argument in given if not self.text(argument).startswith("*")]
        labels = [self.text(self.at(a, 0)).strip("`") if child(a, "=") else "" for a in counted]
        return labelled(labels, spread=len(counted) < len(given), trailing=trailing)

    def is_discarded(self, call: Node) -> bool:
        return call.parent is not None and call.parent.type == "block"


_DELEGATES = _BY_LAMBDA | _BY_TYPE_ARGUMENT
