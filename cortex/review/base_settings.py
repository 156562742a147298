"""The settings that judge a branch, which are its base's, and what the branch changes in them."""

import json
from collections.abc import Iterator
from typing import Any

from cortex.catalogue.catalogue import load_settings
from cortex.documents.settings import ReviewSettings, Settings, SettingsChange
from cortex.layout import SETTINGS_PATH
from cortex.problems import Refusal
from cortex.secrets import redact
from cortex.storage.tree import Tree

JUDGING_KEYS = ("include", "exclude", "dialects", "silence", "gate", "trustedSources")


def settings_or_defaults(tree: Tree) -> Settings:
    """A change must be reviewed even if it breaks the settings, or mends them."""
    try:
        return load_settings(tree)
    except Refusal:
        return Settings()


def review_settings(base: Tree, branch: Tree, own: Settings) -> Settings:
    """`own` are the branch's. They are given back if they judge as the base's do."""
    theirs = settings_or_defaults(base)
    nested = [frozenset(tree.named(SETTINGS_PATH)) for tree in (base, branch)]
    if nested[0] == nested[1] and not any(_differences(theirs, own)):
        return own
    return ReviewSettings(own.values, own.findings, own.header, theirs, nested[0] & nested[1])


def settings_changes(old: Tree, new: Tree) -> Iterator[SettingsChange]:
    """Those that decide what later reviews will see."""
    before, after = settings_or_defaults(old), settings_or_defaults(new)
    for key, was, now in _differences(before, after):
        message = redact(f"{key}: {_shown(was)} → {_shown(now)}")
        yield SettingsChange(SETTINGS_PATH, after.header.line(key), message)
    for path in sorted(set(new.named(SETTINGS_PATH)) - set(old.named(SETTINGS_PATH))):
        yield SettingsChange(path, 1, "its folder becomes another workspace")


def _differences(old: Settings, new: Settings) -> Iterator[tuple[str, Any, Any]]:
    values = (
        (key, old.values.get(key) or None, new.values.get(key) or None) for key in JUDGING_KEYS
    )
    return (each for each in values if each[1] != each[2])


def _shown(value: object) -> str:
    return "none" if value is None else json.dumps(value, ensure_ascii=False).replace('"', "")
