"""Go's expressions, local scopes and references."""

from tree_sitter import Node

from pullproof.languages.api.facts import (
    CALL,
    INSTANCE,
    LITERAL,
    LOCAL,
    UNKNOWN,
    UNWRAP,
    WRAP,
    Arguments,
    Chain,
    Destination,
    Reference,
    Role,
)
from pullproof.languages.api.reader import Binding, Reader
from pullproof.languages.api.trees import child, field, is_field, type_of
from pullproof.model.words import words

_FUNCTIONS = frozenset({"function_declaration", "method_declaration", "func_literal"})
_SCOPES = words("""
    block if_statement for_statement expression_switch_statement type_switch_statement
    expression_case type_case default_case communication_case
""")
_SPECS = frozenset({"var_spec", "const_spec", "type_spec", "type_alias"})
_PARAMETERS = frozenset({"parameter_declaration", "variadic_parameter_declaration"})
_NAMED = _FUNCTIONS | _SPECS | _PARAMETERS | {"type_parameter_declaration"}
_CONTAINERS = frozenset(
    {"slice_type", "array_type", "implicit_length_array_type", "map_type", "channel_type"}
)
_TAKE_ONE_VALUE = words("""
    binary_expression index_expression literal_element range_clause selector_expression
    unary_expression
""")
_NAMES = frozenset({"identifier", "type_identifier", "package_identifier"})


class Uses(Reader):
    def chain_of(self, node: Node) -> Chain:
        match node.type:
            case kind if kind in _NAMES:
                return self.name_chain(node)
            case "selector_expression":
                return (*self.chain(field(node, "operand")), self.text(field(node, "field")))
            case "qualified_type":
                return (*self.chain(field(node, "package")), self.text(field(node, "name")))
            case "call_expression":
                return self._call_chain(node)
            case "type_conversion_expression" if (
                made := field(node, "type")
            ) and made.type == "generic_type":
                return (*self.chain(made), CALL)  # or a generic function's call, which looks alike
            case "composite_literal" | "type_assertion_expression" | "type_conversion_expression":
                return self.typed(field(node, "type"))
            case "unary_expression":
                received = self.text(field(node, "operator")) == "<-"
                operand = self.chain(field(node, "operand"))
                return (*operand, UNWRAP) if received else operand
            case "index_expression":
                return (*self.chain(field(node, "operand")), UNWRAP)
            case "slice_expression":
                return self.chain(field(node, "operand"))
            case "generic_type":
                return self.chain(field(node, "type"))
            case "parenthesized_expression" | "parenthesized_type" | "pointer_type" | "type_elem":
                return self.chain(next(iter(self.parts(node)), None))
        return (LITERAL,) if node.type.endswith("string_literal") else (UNKNOWN,)

    def _call_chain(self, call: Node) -> Chain:
        callee, given = self.chain(field(call, "function")), self.parts(field(call, "arguments"))
        if callee in (("new",), ("make",)) and given:
            return self.typed(given[0])
        return (*callee, CALL)

    def typed(self, written: Node | None) -> Chain:
        """The chain of a value that has this type."""
        if written and written.type in _CONTAINERS:
            return (*self.typed(field(written, "element") or field(written, "value")), WRAP)
        return (*self.chain(written), INSTANCE)

    # Scopes

    def binding_at(self, node: Node) -> Binding | None:
        parent = node.parent
        if parent is None or parent.parent is None:
            return None
        if parent.parent.type == "type_arguments":
            return self._receiver_type_parameter(node)
        if parent.type == "expression_list":
            return self._short_binding(node, parent, parent.parent)
        if not is_field(node, parent, "name"):
            return None
        if parent.type in _SPECS and (scope := self.enclosing(parent, _SCOPES)):
            since = node.start_byte if parent.type == "type_spec" else parent.end_byte
            return Binding(scope, lambda: self.declared(node, parent), since)
        return self._parameter_binding(parent, parent.parent.parent)

    def _receiver_type_parameter(self, node: Node) -> Binding | None:
        """In a method's receiver, a type argument declares its name."""
        method = self.enclosing(node, ("method_declaration",))
        receiver = field(method, "receiver")
        return (
            Binding(method) if method and receiver and node.end_byte < receiver.end_byte else None
        )

    def _parameter_binding(self, parent: Node, owner: Node | None) -> Binding | None:
        if owner and parent.type == "type_parameter_declaration":
            return Binding(owner)
        body = field(owner, "body") if parent.type in _PARAMETERS else None
        steps = (WRAP,) if parent.type.startswith("variadic") else ()
        return Binding(body, lambda: (*self.typed(field(parent, "type")), *steps)) if body else None

    def declared(self, token: Node, spec: Node) -> Chain:
        """The value of one name of a `var` or `const`."""
        if spec.type.startswith("type"):
            return (LOCAL,)
        if written := field(spec, "type"):
            return self.typed(written)
        names = [name for name in spec.children_by_field_name("name") if name.is_named]
        return self._nth(names.index(token), len(names), self.parts(field(spec, "value")))

    def _nth(self, index: int, count: int, values: list[Node]) -> Chain:
        known = len(values) == count or (len(values) == 1 and index == 0)
        return self.chain(values[index]) if known else (LOCAL,)

    def _short_binding(self, node: Node, names: Node, statement: Node) -> Binding | None:
        if is_field(names, statement, "alias"):
            return Binding(statement, since=(field(statement, "value") or names).end_byte)
        scope = self.enclosing(statement, _SCOPES)
        if not (scope and is_field(names, statement, "left") and child(statement, ":=")):
            return None
        index, count, right = (
            self.parts(names).index(node),
            len(self.parts(names)),
            field(statement, "right"),
        )

        def value() -> Chain:
            if statement.type == "range_clause":
                return (*self.chain(right), UNWRAP) if index else (LOCAL,)
            several = right is not None and right.type == "expression_list"
            return self._nth(index, count, self.parts(right) if several or not right else [right])

        return Binding(scope, value, statement.end_byte)

    def name_chain(self, token: Node) -> Chain:
        """In a type switch, the variable has the type of the case around it."""
        bindings = self.bindings_for(token)
        if bindings and bindings[-1].scope.type == "type_switch_statement":
            switch = bindings[-1].scope
            case = switch.child_with_descendant(token)
            types = case.children_by_field_name("type") if case else []
            is_alias = self.text(field(switch, "alias")) == self.text(token)
            if is_alias and len(types) == 1:
                return self.typed(types[0])
        return super().name_chain(token)

    # References

    def use_at(self, node: Node) -> Reference | None:
        parent = node.parent
        if parent is None:
            return None
        if node.type == "field_identifier":
            selects = parent.type == "selector_expression"
            return self._use(node, parent, self.chain(parent)) if selects else None
        if parent.type == "qualified_type" and node.type == "type_identifier":
            return self._use(node, parent, self.chain(parent))
        if node.type not in ("identifier", "type_identifier") or self.binding_at(node):
            return None
        if parent.type in _NAMED and is_field(node, parent, "name"):
            return None
        if parent.type == "literal_element" and is_field(parent, parent.parent, "key"):
            return self._key_use(node, parent)
        chain = self.bare_chain(node)
        return self._use(node, node, chain) if chain else None

    def _key_use(self, token: Node, element: Node) -> Reference | None:
        """A key of a composite literal: a field of a struct, but a value in a map or an array."""
        body = element.parent.parent if element.parent else None
        literal = self._literal_value(body)
        if literal[-1] == WRAP:
            chain = self.bare_chain(token)
            return self.refer(token, "read", chain) if chain else None
        return self.refer(token, "write", (*literal, self.text(token)))

    def _literal_value(self, body: Node | None) -> Chain:
        holder = body.parent if body else None
        if holder is None or holder.type == "composite_literal":
            return self.chain(holder)
        if is_field(holder, holder.parent, "key"):
            return (UNKNOWN,)
        outer = self._literal_value(
            self.enclosing(holder, ("literal_value",))
        )  # its type is elided
        return outer[:-1] if outer[-1] == WRAP else (UNKNOWN,)

    def _target(self, written: Node) -> Destination | None:
        """Where a value that is made of this type goes, as in `return &T{}` or `(*T)(nil)`."""
        value = self._value_made_of(written)
        group = value and value.parent
        holder = group and group.parent
        if value is None or group is None or holder is None:
            return None
        return self._destination(holder, group, self.parts(group).index(value))

    def _value_made_of(self, written: Node) -> Node | None:
        value = written.parent
        if value is None:
            return None
        if value.type in ("unary_expression", "pointer_type") and self.text(value)[0] == "*":
            value = value.parent and value.parent.parent
            if value is None or not self.flat(value).endswith(")(nil)"):
                return None
        elif value.type != "composite_literal":
            return None
        return value.parent if type_of(value.parent) == "unary_expression" else value

    def _destination(self, holder: Node, group: Node, index: int) -> Destination | None:
        """For the value at `index` of the list `group`, which is part of `holder`."""
        if group.type == "argument_list":
            return Destination(self.chain(field(holder, "function")), index)
        if holder.type == "keyed_element" and is_field(group, holder, "value"):
            return Destination(
                (*self._literal_value(holder.parent), self.text(field(holder, "key")))
            )
        if holder.type == "assignment_statement" and is_field(group, holder, "right"):
            left = next(iter(self.parts(field(holder, "left"))[index:]), None)
            return Destination(self.chain(left)) if type_of(left) == "selector_expression" else None
        declared = self._type_wanted_by(holder, len(self.parts(group)), index)
        is_plain = type_of(declared) in ("type_identifier", "qualified_type")
        return Destination(self.chain(declared)) if is_plain else None

    def _type_wanted_by(self, holder: Node, count: int, index: int) -> Node | None:
        if holder.type == "var_spec":
            return field(holder, "type")
        if holder.type == "literal_value":
            return field(field(holder.parent, "type"), "element")
        if holder.type != "return_statement":
            return None
        result = field(self.enclosing(holder, _FUNCTIONS), "result")
        several = self.parts(result) if type_of(result) == "parameter_list" else []
        return field(several[index], "type") if len(several) == count else result

    def _use(self, token: Node, expression: Node, chain: Chain) -> Reference:
        parent = expression.parent
        instantiates = type_of(parent) in ("index_expression", "generic_type")
        if parent and instantiates and parent.named_children[0] == expression:
            expression, parent = parent, parent.parent
        if instantiates and type_of(parent) == "type_conversion_expression":  # `f[T](x)`
            lone = type_of(field(parent, "operand")) == "call_expression"
            return self.refer(token, "call", chain, parent, Arguments(1, lone_call=lone))
        if parent and is_field(expression, parent, "function"):
            return self._call(token, chain, parent)
        role: Role = "type" if token.type == "type_identifier" else "read"
        return self.refer(token, role, chain, target=self._target(expression))

    def _call(self, token: Node, chain: Chain, call: Node) -> Reference:
        given = [argument.type for argument in self.parts(field(call, "arguments"))]
        spread, lone = given[-1:] == ["variadic_argument"], given == ["call_expression"]
        return self.refer(
            token,
            "call",
            chain,
            call,
            Arguments(len(given), spread=spread, lone_call=lone),
            discarded=type_of(call.parent)
            in ("expression_statement", "go_statement", "defer_statement"),
            results=self._results(call),
        )

    def _results(self, call: Node) -> int | None:
        holder = call.parent
        if holder is None or holder.type in _TAKE_ONE_VALUE:
            return 1
        if holder.type not in ("expression_list", "argument_list"):
            return None
        if len(self.parts(holder)) > 1:
            return 1
        statement = holder.parent
        match type_of(statement):
            case "short_var_declaration" | "assignment_statement":
                return len(self.parts(field(statement, "left")))
            case "return_statement":
                return self._count_of(field(self.enclosing(call, _FUNCTIONS), "result"))
        return None

    def _count_of(self, result: Node | None) -> int | None:
        """How many values a function returns. `(a, b int)` declares two."""
        if result is None:
            return None
        if result.type != "parameter_list":
            return 1
        named = (p.children_by_field_name("name") for p in self.parts(result))
        return sum(max(sum(n.is_named for n in names), 1) for names in named)
