"""C#'s expressions, local scopes and references."""

import re

from tree_sitter import Node

from pullproof.languages.api.facts import (
    CALL,
    LOCAL,
    LOOKUP,
    NAMESPACE,
    SUPER,
    THIS,
    THIS_TYPE,
    UNKNOWN,
    UNWRAP,
    Arguments,
    Chain,
    Kind,
    Reference,
    Role,
    passed,
)
from pullproof.languages.api.reader import Binding
from pullproof.languages.api.trees import child, field, fills, is_field
from pullproof.languages.toolkit.classes import ClassReader, children, is_element, labelled
from pullproof.model.words import words

TYPES: dict[str, Kind] = {
    "class_declaration": "class",
    "record_declaration": "class",
    "struct_declaration": "struct",
    "interface_declaration": "interface",
    "enum_declaration": "enum",
}
_BUILT_IN = words("bool byte char decimal double float int long object short string uint ulong")
_ITERATORS = words(
    "All Any Count First FirstOrDefault ForEach OrderBy Select SelectMany Single Where"
) | words("Setup SetupGet SetupSequence Verify VerifyGet")  # a mock is a container of its object
_PICKERS = words("ElementAt First FirstOrDefault Last LastOrDefault Single SingleOrDefault")
_SAME_OBJECT = words("DidNotReceive DidNotReceiveWithAnyArgs Received ReceivedWithAnyArgs")
_MAKER = re.compile(
    r"(?:Mock\.Of|\.For|\.Fake|\.Resolve|Assert\.(?:IsType|IsAssignableFrom|Throws)|Service|Deserialize\w*)<([\w.]+)>$"
)
_LABELS = words("argument attribute_argument tuple_element type_parameter")
_CONSTRUCTS_BY_KEYWORD = (
    ("this", "constructor_initializer"),
    ("base", "constructor_initializer"),
    ("new", "implicit_object_creation_expression"),
)

_UNTYPED_BINDERS = words("""
    let_clause join_clause parenthesized_variable_designation tuple_pattern
    local_function_statement recursive_pattern var_pattern
""")


class Uses(ClassReader):
    blocks = words("""
        block compilation_unit for_statement foreach_statement catch_clause using_statement
        lambda_expression method_declaration constructor_declaration local_function_statement
        operator_declaration indexer_declaration arrow_expression_clause class_declaration
        struct_declaration query_expression
    """)
    transparent = {
        "parenthesized_expression": 0,
        "postfix_unary_expression": 0,
        "conditional_access_expression": -1,
        "with_expression": 0,
        "alias_qualified_name": -1,
    }
    generics = frozenset({"generic_name"})
    accesses = {
        "member_access_expression": ("expression", "name"),
        "qualified_name": ("qualifier", "name"),
        "member_binding_expression": ("expression", "name"),
    }
    casts = {
        "cast_expression": "type",
        "as_expression": "right",
        "object_creation_expression": "type",
    }
    roots = {"this": THIS, "base": SUPER}
    containers = words("""
        Dictionary HashSet ICollection IDictionary IEnumerable IList IQueryable IReadOnlyCollection
        IReadOnlyDictionary IReadOnlyList ImmutableArray List Queue Stack Task ValueTask
        ConcurrentBag ConcurrentDictionary ConcurrentQueue IAsyncEnumerable IOptions ISet
        ImmutableList Lazy Mock ObservableCollection ReadOnlySpan Span
    """)
    callbacks = {"Action": None, "Predicate": None, "Func": -1}

    def bound_of(self, use: Node, name: str) -> Node | None:
        for above in self.ancestors(use):
            for clause in children(above, "type_parameter_constraints_clause"):
                if self.text(self.at(clause, 0)) == name:
                    bounds = [b for c in self.parts(clause) if (b := field(c, "type"))]
                    return bounds[0] if len(bounds) == 1 else None
        return None

    def value_of(self, written: str) -> Chain:
        written = written.replace("global::", "")
        if written == "dynamic":
            return (UNKNOWN,)
        return super().value_of("String" if written.rstrip("?") in _BUILT_IN else written)

    def chain_of(self, node: Node) -> Chain:
        match node.type:
            case "invocation_expression" if made := _MAKER.search(
                self.flat(field(node, "function"))
            ):
                return self.value_of(made[1])
            case "invocation_expression":
                callee = self.chain(field(node, "function"))
                return callee[:-1] if callee[-1] in _SAME_OBJECT else (*callee, CALL)
            case "await_expression" | "element_access_expression":
                return (*self.chain(self.at(node, 0)), UNWRAP)
            case "conditional_expression":
                sides = (field(node, "consequence"), field(node, "alternative"))
                values = {self.chain(s) for s in sides if s and s.type != "null_literal"}
                return values.pop() if len(values) == 1 else (UNKNOWN,)
            case "binary_expression" if self.text(field(node, "operator")) == "??":
                return self.chain(field(node, "left"))
        return super().chain_of(node)

    def path_of(self, access: Node) -> Chain:
        path = super().path_of(access)
        if path[-1] in ("Key", "Value") and is_element(path[:-1], _PICKERS):
            return (UNKNOWN, path[-1])  # the elements of a dictionary are pairs
        if access.type != "member_binding_expression":
            return path
        for above in self.ancestors(access):
            condition = (
                field(above, "condition") if above.type == "conditional_access_expression" else None
            )
            if condition and condition.end_byte <= access.start_byte:
                return (*self.chain(condition), *path)
        return (UNKNOWN, *path)

    def bases(self, declaration: Node | None) -> tuple[Chain, ...]:
        written = self.parts(child(declaration, "base_list"))
        return tuple(self.type_path(base) for base in written if base.type != "argument_list")

    # Scopes

    def binding_at(self, node: Node) -> Binding | None:
        parent = node.parent
        holder = parent and parent.parent
        if parent is None or holder is None:
            return None
        if node.type == "implicit_parameter":
            return Binding(parent, lambda: self._lambda_argument(parent))
        if fills(node, "foreach_statement", "left"):
            return Binding(parent, lambda: self._declared(parent, field(parent, "right"), UNWRAP))
        if node.type != "identifier" or not is_field(node, parent, "name"):
            return None
        if parent.type in ("parameter", "receiver_parameter"):
            return self._parameter_binding(node, parent, holder)
        return self._variable_binding(node, parent, holder)

    def _parameter_binding(self, node: Node, parameter: Node, listed: Node) -> Binding | None:
        if parameter.type == "receiver_parameter":
            return Binding(listed, lambda: self._declared(parameter, None))
        function = listed.parent
        if function is None or function.type == "record_declaration":
            return None  # a record's parameters are its properties
        if not field(parameter, "type"):
            position = self.parts(listed).index(parameter)
            return Binding(function, lambda: self._lambda_argument(function, position))
        return Binding(function, lambda: self._declared(parameter, None), node.end_byte)

    def _variable_binding(self, node: Node, parent: Node, holder: Node) -> Binding | None:
        if parent.type == "from_clause":
            return Binding(
                holder, lambda: self._declared(parent, self.at(parent, -1), UNWRAP), parent.end_byte
            )
        if parent.type in _UNTYPED_BINDERS:
            scope = self.enclosing(parent, self.blocks)
            return Binding(scope) if scope else None
        match parent.type:
            case (
                "parameter_list"
                | "catch_declaration"
                | "declaration_expression"
                | "declaration_pattern"
            ):
                return self.local(node, lambda: self._declared(parent, None))
            case "variable_declarator" if holder.parent and "field" not in holder.parent.type:
                value = self.at(parent, -1) if child(parent, "=") else None
                return self.local(parent, lambda: self._declared(holder, value))
        return None

    def _declared(self, declaration: Node, value: Node | None, *steps: str) -> Chain:
        written = field(declaration, "type")
        if written and written.type != "implicit_type":
            return self.typed(written)
        if declaration.type == "declaration_expression":  # `out var`
            call = self.enclosing(declaration, ("invocation_expression",))
            *holder, name = self.chain(field(call, "function"))
            return (*holder, UNWRAP) if holder and name == "TryGetValue" else (UNKNOWN,)
        return (*self.chain(value), *steps)

    def _lambda_argument(self, function: Node, position: int = 0) -> Chain:
        argument = function.parent
        given = argument and argument.parent
        call = given and given.parent
        if not (argument and call) or call.type != "invocation_expression":
            return (LOCAL,)
        callee = self.chain(field(call, "function"))
        if callee[-1] in _ITERATORS and callee[:-1]:
            return (LOCAL,) if position else (*callee[:-1], UNWRAP)
        if argument.type != "argument" or field(argument, "name"):
            return (LOCAL,)
        return (*callee, *passed(self.parts(given).index(argument), position))

    # References

    def use_at(self, node: Node) -> Reference | None:
        parent = node.parent
        if parent is None or (parent.type in _LABELS and is_field(node, parent, "name")):
            return None
        if (node.type, parent.type) in _CONSTRUCTS_BY_KEYWORD:
            chain = self._constructed(node, parent)
            return (
                self.refer(node, "call", chain, parent, self._arguments(parent)) if chain else None
            )
        if node.type == "identifier" and (built := self._initialized(node, parent)):
            return self.refer(node, "write", (*built, self.text(node)))
        if fills(node, "attribute", "name"):
            return self._attribute(node, parent)
        if directive := self.enclosing(node, ("using_directive",)):
            return self._import_use(node, directive)
        return super().use_at(node)

    def _constructed(self, keyword: Node, call: Node) -> Chain | None:
        """The type whose constructor `this(...)`, `base(...)` or `new(...)` calls."""
        if keyword.type == "new":
            return self._target_type(call)
        if keyword.type == "this":
            return (THIS_TYPE,)
        return next(iter(self.bases(self.enclosing(keyword, TYPES))), (UNKNOWN,))

    def _attribute(self, token: Node, attribute: Node) -> Reference:
        """It calls a constructor. An argument with `=` sets a property afterwards."""
        name = self.text(token).removesuffix("Attribute") + "Attribute"
        given = children(child(attribute, "attribute_argument_list"), "attribute_argument")
        labels = [
            self.text(self.at(argument, 0)) if child(argument, ":") else ""
            for argument in given
            if not child(argument, "=", "assignment_expression")
        ]
        return self.refer(token, "call", (name,), attribute, labelled(labels))

    def _import_use(self, token: Node, directive: Node) -> Reference | None:
        alias, chain = field(directive, "name"), self.imported(directive)
        if (
            token == alias
            or self.text(token) != chain[-1]
            or not (alias or child(directive, "static"))
        ):
            return None
        return self.refer(token, "import", chain, alias=self.text(alias))

    def imported(self, directive: Node) -> Chain:
        """What an alias or a `using static` names. The pack finds where its first name is."""
        first, *rest = self.type_path(self.parts(directive)[-1])
        blocks = (a for a in self.ancestors(directive) if a.type == "namespace_declaration")
        around = ".".join(reversed([self.flat(field(block, "name")) for block in blocks]))
        return (LOOKUP, around, first, *rest) if rest else (NAMESPACE, "", first)

    def type_path(self, node: Node | None) -> Chain:
        path = super().type_path(node)
        return path[1:] if path[0] == "global" and path[1:] else path

    def _initialized(self, token: Node, parent: Node) -> Chain | None:
        """The object whose member is named in an initializer or a pattern."""
        holder = parent.parent
        if self.at(parent, 0) != token or holder is None or token.next_sibling is None:
            return None
        if parent.type == "assignment_expression" and holder.type == "initializer_expression":
            return self.chain(holder.parent)
        if parent.type == "with_initializer":
            return self.chain(holder)
        named = parent.type in ("subpattern", "anonymous_object_creation_expression")
        return (UNKNOWN,) if named and token.next_sibling.type in ("=", ":") else None

    def _target_type(self, creation: Node) -> Chain | None:
        """The type that `new(...)` makes, where a declaration says."""
        holder = creation.parent
        while holder and holder.type in ("variable_declarator", "arrow_expression_clause"):
            holder = holder.parent
        if holder and holder.type == "return_statement":
            holder = self.enclosing(
                holder, ("method_declaration", "lambda_expression", "local_function_statement")
            )
        declares = holder and holder.type.endswith("_declaration")
        written = field(holder, "type") or field(holder, "returns") if declares else None
        return self.type_path(written) if written else None

    def role_of(self, token: Node, expression: Node) -> Role:
        holder = expression.parent
        listed = holder is not None and holder.type in ("type_argument_list", "base_list")
        typed = is_field(expression, holder, "type") or is_field(expression, holder, "returns")
        return "type" if listed or typed else super().role_of(token, expression)

    def call_at(self, expression: Node) -> tuple[Node, Arguments] | None:
        call = expression.parent
        if (
            call
            and call.type == "conditional_access_expression"
            and self.at(call, -1) == expression
        ):
            expression, call = call, call.parent
        if call is None or self.at(call, 0) != expression:
            return None
        if call.type == "object_creation_expression":
            return child(call, "argument_list") or expression, self._arguments(call)
        callers = ("invocation_expression", "base_list", "primary_constructor_base_type")
        called = call.type in callers and child(call, "argument_list")
        return (call, self._arguments(call)) if called else None

    def _arguments(self, call: Node) -> Arguments:
        names = [
            self.text(field(a, "name")) for a in children(child(call, "argument_list"), "argument")
        ]
        return labelled(names)
