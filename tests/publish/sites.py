"""A catalogue with awkward text in it, and ways to read a built site."""

import contextlib
import functools
import http.server
import posixpath
import re
import threading
from html.parser import HTMLParser
from urllib.parse import unquote, urlsplit

from cortex.publish.build import read_site
from cortex.publish.pages import Pages
from tests.support import agent, bloc, document, profile, skill

# Put together here, so that this file holds nothing of a credential's shape.
TOKEN = "ghp_" + "k3Vq8ZxT1mWb7RcN5yHd" + "2LsJ9fPa4GeU6oXi"
PIXEL = bytes.fromhex(
    "89504e470d0a1a0a0000000d49484452000000010000000108060000001f15c489"
    "0000000d49444154789c6360606060000000050001a5f645400000000049454e44ae426082"
)
AWKWARD = """\
# Title <script>window.ran = 1</script>

<script>window.ran = 1</script>
<img src=x onerror="window.ran = 1">

See <example>, List<String>, {{ x }}, {% raw %} and <!-- note -->.

[script](javascript:window.ran=1) [data](data:text/html,x) [gone](missing.md) [nowhere](#nowhere)
![remote](https://pictures.invalid/a.png) ![drawn](logo.svg) ![dot](dot.png)

A paragraph
{: onclick="window.ran = 1" }

--8<-- "cortex.yml"

Steps:
- first
  - nested
- [x] done

| Name | Value |
|---|---|
| `a\\|b` | *c* |

## Read on

[the API](references/api.md#calls), [the reviewer](../../agents/reviewer.md), [up](#read-on)

```python
def greet():
    return "</code></pre><script>window.ran = 1</script>"
```

```
--8<-- "cortex.yml"
```

Zero\u200bwidth, and a quokka.
"""


def fill(repo):
    """Two releases, an edit after them, and a project that lags behind."""
    repo.write(
        {
            "cortex.yml": "format: 1\nname: Team <b>\n# private-remark\n",
            "ops/skills/deploy/SKILL.md": skill(body=AWKWARD),
            "ops/skills/deploy/references/api.md": "# API\n\n## Calls\n\n[Back](../SKILL.md)\n",
            "ops/skills/deploy/page.html": "<script>window.ran = 1</script>",
            "ops/skills/deploy/logo.svg": '<svg onload="window.ran = 1"></svg>',
            "ops/skills/deploy/dot.png": PIXEL,
            "ops/agents/reviewer.md": agent(more="tools: Read", body="Read the whole change."),
            "ops/agents/zealot.md": agent("zealot"),
            "catalogue/atoms/markup.md": document(
                'id: markup\ntype: atom\nlabel: "Use <dl>"\nstatus: deprecated\ntags: [html]\n'
                """description: '"><img src=x onerror="window.ran = 1">'"""
            ),
            **bloc("shell", "tool", "tools: [Read, 'Bash(git log:*)']"),
            **bloc("triage", "methode"),
            **profile("lead", "equipeDe: [shell, {bloc: triage, weight: support}]"),
            **profile("deputy", "derivedFrom: lead"),
        }
    ).release()
    repo.workspace.install("reviewer", target="claude")
    repo.clock.advance(days=3)
    repo.edit("ops/agents/reviewer.md", "tools: Read", "tools: Read, Bash")
    repo.edit("ops/agents/reviewer.md", "whole", "entire").release()
    return repo.edit("ops/agents/zealot.md", "Read the change.", "Read the change twice.")


def pages_of(repo):
    pages = Pages(read_site(repo.workspace))
    return {path: data.decode(errors="replace") for path, data in pages}


def files_in(folder):
    files = (file for file in folder.rglob("*") if file.is_file())
    return {f.relative_to(folder).as_posix(): f.read_text("utf-8", "replace") for f in files}


class Html(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.elements, self.text = [], ""
        self.feed(html)

    def handle_starttag(self, tag, attrs):
        self.elements.append((tag, dict(attrs)))

    def handle_data(self, data):
        self.text += data

    def values(self, *names):
        return [found[name] for _, found in self.elements for name in names if name in found]


def text(site, folder):
    spaced = re.sub("</(?:dt|dd|td|th)>", " ", site[f"{folder}index.html"])
    return " ".join(Html(spaced).text.split())


def dead_links(files):
    pages = {path: Html(text) for path, text in files.items() if path.endswith(".html")}
    dead = []
    for path, page in pages.items():
        for link in map(urlsplit, page.values("href", "src", "action")):
            if link.scheme or path == "404.html":
                continue
            target = posixpath.join(posixpath.dirname(path), unquote(link.path))
            target = posixpath.normpath(target) if link.path else path
            if target not in files:
                target = posixpath.normpath(f"{target}/index.html")
            anchor = unquote(link.fragment)
            if target not in files or (anchor and anchor not in pages[target].values("id")):
                dead.append((path, link.geturl()))
    return dead


@contextlib.contextmanager
def served(folder):
    class Handler(http.server.SimpleHTTPRequestHandler):
        def log_message(self, *_):
            pass

    handler = functools.partial(Handler, directory=folder)
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}/"
        finally:
            server.shutdown()
