"""The commented files that `cortex new` writes."""

import json

from cortex.catalogue.terms import AtomType, BlocType

_SHARED = """\
# status: draft            # draft, active (the default) or deprecated; a draft is not released
# famille: engineering     # its family, which a taxonomy must declare
# sousFamille: testing     # its sub-family
# tags: [example]
"""

_BLOC_FIELDS = {
    BlocType.TOOL: "tools: [Read]              # what a profile with this bloc may use\n",
    BlocType.SCOPE: "disallowedTools: [Bash]    # what a profile with this bloc may not use\n",
}

_FIELDS = {
    AtomType.ATOM: """\
description: Say what this holds.
# composes: [one-id, another-id]   # members make it a composite
# data: {any: mapping}
""",
    AtomType.BLOC: """\
description: Say what this does, and when an agent should use it.
# category: testing
""",
    AtomType.PROFILE: """\
role: Say which part this agent plays.
mission: Say what it is to accomplish.
origin: sur_mesure         # modele (template), sur_mesure (custom) or variante (variant)
tools: [Read, Grep, Glob]  # with no tools here or in its blocs, it may use every tool
# derivedFrom: parent-id   # a variante inherits each field that it does not set
# mindset: [evidence_first]
# responsibilities: [One duty]
# scopeIn: [What it does]
# scopeOut: [What it must not do]
# equipeDe:                # the blocs that it is equipped with
#   - a-core-bloc
#   - {bloc: another-bloc, weight: support}
""",
    AtomType.GOVERNANCE: """\
description: Say what this rule protects.
axis: SAFETY_BASELINE      # one of the nine axes of governance
""",
    AtomType.TAXONOMY: """\
familles:                  # each family, with its sub-families
  engineering: [testing, delivery]
""",
}

_BODIES = {
    AtomType.ATOM: "Write the content here.",
    AtomType.BLOC: "Write the instructions here, as you would for a capable colleague.",
    AtomType.PROFILE: "Add here whatever else the agent should know of itself.",
    AtomType.GOVERNANCE: "Tell agents the rule here, with its reason.",
    AtomType.TAXONOMY: "Say here how to choose a famille.",
}


def template(kind: AtomType, identifier: str, bloc_type: BlocType = BlocType.SKILL) -> str:
    label = identifier.replace("-", " ").replace(".", " ").capitalize()
    header = f"id: {_plain(identifier)}\ntype: {kind}\nlabel: {_plain(label)}\n"
    if kind is AtomType.BLOC:
        header += (
            f"{f'blocType: {bloc_type}':<27}# skill, expertise, methode (method), tool or scope\n"
        )
        header += _BLOC_FIELDS.get(bloc_type, "")
    return f"---\n{header}{_FIELDS[kind]}{_SHARED}---\n\n{_BODIES[kind]}\n"


def _plain(text: str) -> str:
    return json.dumps(text) if text == "null" else text
