"""Holds the pins that a change brings to the base's list of trusted sources."""

from collections.abc import Iterator

from cortex.catalogue.projects import instance_paths
from cortex.layout import SETTINGS_PATH
from cortex.pins.instance import Instance, load_instances
from cortex.pins.trust import SETTING, is_trusted
from cortex.powers.entries import PowerDiff
from cortex.powers.power import Kind
from cortex.problems import Finding, error
from cortex.review.report import Report
from cortex.versions.state import State


def untrusted_findings(before: State, state: State) -> Iterator[Finding]:
    for pin in _untrusted(before, state):
        message = f'{pin.source.url} is not among the "{SETTING}" of the base\'s {SETTINGS_PATH}'
        hint = "Have it added there first, in a pull request of its own."
        yield error("untrusted-source", message, pin.record_path, 1, hint)


def add_untrusted(found: PowerDiff, before: State, state: State) -> None:
    for pin in _untrusted(before, state):
        report, words = Report(found, pin.record_path, pin.id, pin.id), "{0} comes from {1}"
        content = f"{pin.source.url} {pin.version}"
        report.gain(
            Kind.PLUGIN, pin.source.url, f"{words}, which is not a trusted source.", content
        )


def _untrusted(before: State, state: State) -> list[Instance]:
    """Those that are new or have moved. One that was there before the list stays as it is."""
    settings = state.settings.judging
    if SETTING not in settings.values or not instance_paths(state.tree):
        return []
    pins = [pin for pin in load_instances(state.tree)[0] if not is_trusted(settings, pin.source)]
    known = load_instances(before.tree)[0] if pins else ()
    return [pin for pin in pins if pin not in known]
