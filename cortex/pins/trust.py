"""Whether `trustedSources` in the settings lets a source in."""

import re
from urllib.parse import unquote

from cortex.documents.settings import Settings
from cortex.pins.instance import HERE, Provenance

SETTING = "trustedSources"
_URL = re.compile(
    r"(?!file:)\w+://(?:[^/]*@)?([^/:]*)(?::\d*)?/?(.*)|(?:[^/@]+@)?([^/:]{2,}):(?!//)/?(.*)"
)


def is_trusted(settings: Settings, provenance: Provenance) -> bool:
    """With no such setting every source is. The workspace's own catalogue always is.

    An entry covers all that is below it, over any protocol. A `*` stays within one name.
    """
    if (entries := settings.values.get(SETTING)) is None or provenance.url == HERE:
        return True
    source = _plain(provenance.url)
    # A server may resolve `..`, and so serve another owner's repository.
    if re.search(r"[^./]/\.\.(/|$)|[#\\]", unquote(source)):
        return False
    patterns = (re.escape(_plain(entry)).replace(r"\*", "[^/]*") for entry in entries)
    return any(re.fullmatch(rf"(?i){pattern}(/.*)?", source) for pattern in patterns if pattern)


def _plain(url: str) -> str:
    if parts := _URL.fullmatch(url):
        url = "/".join(filter(None, parts.groups()))
    elif not url.startswith(("file://", "/", ".", "~")) and "." not in url.partition("/")[0]:
        url = f"github.com/{url}"
    return url.removeprefix("file://").rstrip("/").removesuffix(".git")
