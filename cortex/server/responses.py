"""Answers over HTTP. A refusal is JSON for a program, and a page for a browser."""

from collections.abc import Mapping

from starlette.requests import Request
from starlette.responses import HTMLResponse, RedirectResponse, Response

from cortex.jsonable import jsonable
from cortex.problems import Refusal
from cortex.publish.pages import encoded, page_templates
from cortex.secrets import redact_json
from cortex.server.shapes import compact_json

_TITLES = {
    401: "Sign in",
    403: "That is not allowed",
    404: "Not found",
    405: "That cannot be opened as a page",
    500: "Something went wrong",
}


def json_response(
    data: object, status: int = 200, headers: Mapping[str, str] | None = None
) -> Response:
    return Response(compact_json(redact_json(jsonable(data))), status, headers, "application/json")


def redirect(place: str) -> Response:
    """To an address on this server, whatever `place` says."""
    return RedirectResponse("/" + place.lstrip("/\\"), 303)


def refusal_response(
    request: Request, refusal: Refusal, headers: Mapping[str, str] | None = None, then: str = "/"
) -> Response:
    """`then` is where signing in leads. The page says nothing of the workspace but the refusal."""
    if "text/html" not in request.headers.get("accept", ""):
        return json_response(refusal, refusal.status, headers)
    title = _TITLES.get(refusal.status, "That could not be done")
    template = page_templates().get_template("live/refusal.html")
    page = template.render(refusal=refusal, title=title, then=then)
    return HTMLResponse(encoded(page), refusal.status, headers)
