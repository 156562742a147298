"""Prints how well the site's search ranks, by typing each question into a built site in Chromium.

    python -m benchmarks.site_search tools.json.xz

The file is ToolE: {tools, questions: [{query, tool}]}. Each tool becomes a bloc, as it does in
`benchmarks.retrieval`. The second figure is for the same questions with a typo: two letters
change places in the middle of the longest word.
"""

import math
import re
import shutil
import tempfile
from pathlib import Path
from statistics import fmean

import click
from playwright.sync_api import sync_playwright

from benchmarks.retrieval import load, workspace_in, write_tools
from cortex.publish.build import build_site

# Once the index is whole, the list is drawn before the next task.
_TYPE = """async (queries) => {
  await cortexSearch("index", () => {});
  const input = document.forms.Browse.elements.q, found = [];
  for (const query of queries) {
    input.value = query;
    input.dispatchEvent(new Event("input", {bubbles: true}));
    await new Promise((resolve) => setTimeout(resolve));
    const ids = [...document.querySelectorAll(".results code")];
    found.push(ids.slice(0, 5).map((id) => id.textContent));
  }
  return found;
}"""


def with_a_typo(query: str) -> str:
    word = max(re.findall(r"\w+", query), key=len)
    at = len(word) // 2
    return query.replace(word, word[: at - 1] + word[at] + word[at - 1] + word[at + 1 :], 1)


@click.command(help=__doc__)
@click.argument("file", type=click.Path(exists=True, dir_okay=False, path_type=Path))
def main(file: Path) -> None:
    tools = load(file)
    queries = [question["query"] for question in tools["questions"]]
    with tempfile.TemporaryDirectory() as scratch, sync_playwright() as playwright:
        root, site = Path(scratch, "tools"), Path(scratch, "site")
        ids = write_tools(root, tools)
        build_site(workspace_in(root, "keywords"), site)
        # Chromium ignores a page that changes its address a thousand times in a few seconds.
        options = ["--disable-ipc-flooding-protection"]
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=options)
        page = browser.new_page()
        page.goto((site / "browse/index.html").as_uri())
        click.echo("| Questions | Count | nDCG@5 |\n|---|---|---|")
        for name, asked in (("As written", queries), ("With a typo", [*map(with_a_typo, queries)])):
            wanted = (ids[question["tool"]] for question in tools["questions"])
            gains = [
                1 / math.log2(found.index(tool) + 2) if tool in found else 0
                for tool, found in zip(wanted, page.evaluate(_TYPE, asked), strict=True)
            ]
            click.echo(f"| {name} | {len(gains)} | {fmean(gains):.3f} |")


if __name__ == "__main__":
    main()
