"""The rules and advice that may be published, and the names of their axes."""

from cortex.context.governance import RuleView, rule_views
from cortex.governance.rulebook import WORKSPACE
from cortex.publish.site import Site

AXES = {
    "SAFETY_BASELINE": ("Safety baseline", "What must never happen."),
    "META_COGNITION": ("Metacognition", "How an agent checks its own thinking."),
    "ERROR_RECOVERY": ("Error recovery", "What to do once something has gone wrong."),
    "UNCERTAINTY_MANAGEMENT": ("Uncertainty management", "What to do when the answer is unclear."),
    "SCOPE_CONTROL": ("Scope control", "Keeping to the work that was given."),
    "CONSISTENCY_CONTROL": ("Consistency control", "Keeping the parts in agreement."),
    "GOAL_ALIGNMENT": ("Goal alignment", "Serving the purpose of the work."),
    "DISAGREEMENT_HANDLING": ("Disagreement handling", "What to do when agents differ."),
    "NAVIGATION_STRATEGY": ("Navigation strategy", "Finding a way through a large task."),
    "": ("No axis", "These name none of the nine."),
}


def all_rules(site: Site) -> list[RuleView]:
    return rule_views(site.state)


def is_own(rule: RuleView) -> bool:
    return rule.source == WORKSPACE


def is_published(site: Site, rule: RuleView) -> bool:
    if is_own(rule):
        return rule.id in site.atoms and site.atoms[rule.id].path == rule.path
    return rule.id not in site.left_out and not rule.fault
