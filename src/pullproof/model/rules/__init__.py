"""The rule catalogue: every `Rule` that the modules of this package define."""

from pullproof.model.rule import Rule
from pullproof.model.rules import code, description, history, policy, review

RULES: dict[str, Rule] = {
    rule.id: rule
    for module in (code, description, history, policy, review)
    for rule in vars(module).values()
    if isinstance(rule, Rule)
}
