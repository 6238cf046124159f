"""JMESPath on data of which a script computes some parts. A result that depends on such a part is unknown too."""

from dataclasses import replace
from typing import Any

from jmespath.exceptions import JMESPathTypeError
from jmespath.visitor import TreeInterpreter

from wiccap_scrapy.page.javascript import OTHER_KEYS, Expression, expression_in

_LOOKS_AT_FIRST_CHILD = frozenset(
    {"projection", "value_projection", "filter_projection", "flatten", "and_expression", "not_expression"}
)
# The functions that don't look at the entries of their arguments.
_SHALLOW_FUNCTIONS = frozenset(
    {"length", "keys", "values", "map", "sort_by", "min_by", "max_by", "reverse", "to_array"}
)


def search_known(parsed: Any, document: Any) -> Any:
    """Returns the result of a parsed JMESPath, with an Expression for each part of it that can't be known."""
    interpreter = _Interpreter()
    try:
        return interpreter.visit(parsed, document)
    except (JMESPathTypeError, TypeError):
        return interpreter.last_met and replace(interpreter.last_met, is_doubtful=True)


class _Interpreter(TreeInterpreter):
    last_met: Expression | None = None

    def visit(self, node: Any, *args: Any, **_options: Any) -> Any:
        obstacle = self._obstacle(node, args[0])
        result = replace(obstacle, is_doubtful=True) if obstacle else super().visit(node, *args)
        if isinstance(result, Expression):
            self.last_met = result
        return result

    def _obstacle(self, node: Any, value: Any) -> Expression | None:
        """Returns an Expression whose value this step would need."""
        kind, children = node["type"], node["children"]
        if kind in ("identity", "current", "literal"):
            return None
        if isinstance(value, Expression):
            return value
        needed = []
        if kind == "field" and isinstance(value, dict) and node["value"] not in value:
            needed = [value.get(OTHER_KEYS)]
        elif kind in ("comparator", "function_expression"):
            needed = [self.visit(child, value) for child in children]
            if node["value"] not in _SHALLOW_FUNCTIONS:
                return expression_in(needed)
        elif kind in _LOOKS_AT_FIRST_CHILD:
            needed = [self.visit(children[0], value)]
            if kind == "filter_projection" and isinstance(needed[0], list):
                needed = [self.visit(children[2], entry) for entry in needed[0]]
        return next((each for each in needed if isinstance(each, Expression)), None)
