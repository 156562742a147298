"""The quick parser against markdown-it as it comes."""

import random

from markdown_it import MarkdownIt
from mdit_py_plugins.gfm import gfm_plugin

from cortex.publish.prose import shortcuts

STARTS = (
    *("", "", "", " ", "  ", "    ", "\t", "> ", ">", "- ", "* ", "+ ", "1. ", "7) ", "- [x] "),
    *("# ", "```", "~~~", "---", "===", "-", "___", "| ", "|-|-|", "-|-", "[a]: ", "[^n]: "),
    *("> [!NOTE]", "<div>"),
)
WORDS = (
    *("a", "word", " ", "  ", "|", "*", "**", "_", "~", "~~", "`", "\\", "&amp;", "&", "!", ":"),
    *("[a]", "[^n]", "[", "]", "(x)", "![i](p.png)", "<b>", "<https://a.example>", "é", "#", "-"),
    *("www.a.example", "https://a.example/w_x", "me@a.example", "mailto:me@a.example"),
    "xmpp:me@a.example/r",
)


def test_the_shortcuts_change_no_token():
    stock, quick = (MarkdownIt("js-default").use(gfm_plugin) for _ in range(2))
    quick.use(shortcuts)
    chance = random.Random(4)

    def some(parts, most):
        return "".join(chance.choices(parts, k=chance.randint(0, most)))

    for _ in range(1500):
        text = "\n".join(some(STARTS, 2) + some(WORDS, 4) for _ in range(chance.randint(1, 8)))
        assert quick.parse(text) == stock.parse(text), text
