"""What the three searches for notes share: a page of hits now, and a walk later."""

from typing import Any

from cortex.server.calls import Call
from cortex.server.shapes import LARGEST_PAGE, page
from cortex.workspace.memory.collection import Collection


def search_notes(
    call: Call, notes: Collection, query: str, limit: int, offset: int, **options: Any
) -> dict[str, Any]:
    end = offset + min(limit, LARGEST_PAGE)
    # Asking for one more would count it as recalled, so a full page is taken to have a next.
    found = notes.search(query, end, **options)
    shown = page(found, limit, offset)
    hits, following = shown["results"], shown["nextOffset"] or (end if len(found) == end else None)
    if hits and options.get("associations", True):
        call.walk = call.walks.add(hits[0]["project"], [hit["id"] for hit in hits])
    deeper = call.walk.uri if call.walk else None
    return found.to_json() | {"results": hits, "nextOffset": following, "deeper": deeper}
