"""Spares markdown-it the rules that cannot match. The tokens are the same, and come sooner."""

import re
from collections.abc import Callable
from functools import cache, lru_cache

from markdown_it import MarkdownIt
from markdown_it.parser_block import RuleFuncBlockType
from markdown_it.ruler import Ruler
from markdown_it.rules_block import StateBlock
from markdown_it.rules_core import StateCore
from markdown_it.token import Token

# Where an inline rule can start. The parser's own pattern also stops at each "w", "-" and ":".
_MARKUP = re.compile(r"[\n\\`~*_\[\]<&@]|!\[|www\.|:(?://|(?<=mailto:)|(?<=xmpp:))")
_UNDERLINE = re.compile(r"\n(?<!\n\n)[ \t>]*(?:=+|-+)[ \t]*$", re.MULTILINE)
# What a line must start with for each rule. A rule that is not here is tried on every line.
_STARTS = {
    "code": "",
    "fence": "`~",
    "blockquote": ">",
    "hr": "*-_",
    "list": "*-+0123456789",
    "footnote_def": "[",
    "reference": "[",
    "html_block": "<",
    "heading": "#",
}


def shortcuts(parser: MarkdownIt) -> None:
    """A plugin for GitHub's syntax alone. It comes last, as it replaces the rules before it."""
    parser.inline.terminator_re = _MARKUP
    parser.core.ruler.at("inline", _inline)
    parser.block.ruler = _BlockRules(parser.block.ruler)


def _inline(state: StateCore) -> None:
    for token in state.tokens:
        if token.type != "inline":
            continue
        if token.content and not _MARKUP.search(token.content):
            token.children = [Token("text", "", 0, content=token.content)]
        else:
            token.children = state.md.inline.parse(token.content, state.md, state.env, [])


class _BlockRules(Ruler[RuleFuncBlockType]):
    """Gives each chain of rules as one rule, which looks at the line before it tries any."""

    def __init__(self, ruler: Ruler[RuleFuncBlockType]) -> None:
        super().__init__()
        self.__rules__ = ruler.__rules__
        self._chain: Callable[[str], RuleFuncBlockType] = cache(self._as_one)

    def getRules(self, chainName: str = "") -> list[RuleFuncBlockType]:
        return [self._chain(chainName)]

    def _as_one(self, chain: str) -> RuleFuncBlockType:
        rules = [r for r in self.__rules__ if r.enabled and (not chain or chain in r.alt)]

        @lru_cache(maxsize=1024)
        def likely(first: str, has_bar: bool, has_underline: bool) -> list[RuleFuncBlockType]:
            needs = {"table": has_bar, "lheading": has_underline}
            return [r.fn for r in rules if needs.get(r.name, first in _STARTS.get(r.name, first))]

        def rule(state: StateBlock, line: int, end: int, silent: bool) -> bool:
            text = state.src[state.bMarks[line] + state.tShift[line] : state.eMarks[line]]
            # With no first character, as for indented code, every rule is tried.
            first = text[:1] if state.sCount[line] - state.blkIndent < 4 else ""
            for each in likely(first, "|" in text, _has_underline(state.src)):
                if each(state, line, end, silent):
                    return True
            return False

        return rule


@lru_cache(maxsize=1)
def _has_underline(text: str) -> bool:
    return _UNDERLINE.search(text) is not None
