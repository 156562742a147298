"""A profile as an agent should receive it, for the tool and for the prompt."""

from dataclasses import dataclass

from cortex.catalogue.terms import AtomType
from cortex.context.governance import RuleView
from cortex.instances.losses import Loss
from cortex.problems import Refusal
from cortex.workspace.workspace import Workspace, context_of


@dataclass(frozen=True, slots=True)
class CompiledProfile:
    id: str
    target: str
    text: str
    uses: tuple[str, ...]
    """The atoms that come with it, each of which is a resource."""
    governance: tuple[RuleView, ...]
    losses: tuple[Loss, ...]

    def prompt(self) -> str:
        """A file in its host's own dialect is delivered unchanged, and so quotes no rule."""
        rules = [rule for rule in self.governance if rule.label not in self.text]
        parts = {
            "Resources": [f"- cortex://atoms/{identifier}" for identifier in self.uses],
            "Rules in force": [f"- {rule.label}: {rule.message}" for rule in rules],
        }
        added = ("\n".join([f"## {title}\n", *lines]) for title, lines in parts.items() if lines)
        return "\n\n".join([self.text.rstrip(), *added]) + "\n"


def compiled_profile(
    workspace: Workspace, reference: str, host: str, project: str | None
) -> CompiledProfile:
    delivery = workspace.show_as(reference, host, project=project)
    # A profile that is only installed here is not among the atoms.
    atom = context_of(workspace).state().catalogue.atoms.get(delivery.id)
    if atom and atom.type is not AtomType.PROFILE:
        message = f'"{atom.id}" is a {atom.type}, not a profile'
        raise Refusal("invalid-value", 422, message, "Get it as an atom.")
    uses = tuple(dict.fromkeys(file.atom for file in delivery.files if file.atom != delivery.id))
    rules = tuple(workspace.governance.list(project=project))
    return CompiledProfile(
        delivery.id, delivery.target, delivery.text, uses, rules, delivery.losses
    )
