"""The dashboard's addresses. A page's form is posted to the page itself."""

import hmac
from collections.abc import Callable, Mapping
from typing import NamedTuple
from urllib.parse import quote, unquote

from starlette.requests import Request
from starlette.responses import HTMLResponse, Response
from starlette.routing import Route

from cortex.missions.moves import actor_name
from cortex.problems import Refusal
from cortex.publish.build import read_site
from cortex.publish.page import Page
from cortex.server.dashboard import attention, missions, notes
from cortex.server.dashboard.visit import Visit
from cortex.server.gate import Access, address_of, caller_of, cookie_name, form_of, set_cookie
from cortex.server.hub import Hub
from cortex.server.live_site import LiveSite, Viewer
from cortex.server.operation import Operation
from cortex.server.responses import json_response, redirect

_LONGEST_NAME = 200
# A browser comes back to one of these if its sign-in ended as it posted the form.
_FORMS_ONLY = ("/sign-in", "/act-as", "/sign-out")


class Address(NamedTuple):
    path: str
    page: Callable[..., Page]
    """Takes a `Visit`, and the parts of the path by name."""
    action: Operation | None = None
    """Takes those parts and the form's fields. It leads back, or to its result's `then`."""


ADDRESSES = (
    Address("/", attention.home_page),
    Address("/missions/", missions.missions_page),
    Address("/missions/{project}/{mission}/", missions.subject_page, missions.move),
    Address("/missions/{project}/{mission}/{id}/", missions.subject_page, missions.move),
    Address("/knowledge/", notes.notes_page),
    Address("/new-note/{project}/", notes.new_note_page, notes.store),
    Address("/notes/{project}/{id:path}/", notes.note_page, notes.review),
)


class Dashboard:
    def __init__(self, hub: Hub, site: LiveSite, access: Access) -> None:
        self._hub, self._site, self._access = hub, site, access

    def routes(self) -> list[Route]:
        # The catalogue's templates name a folder's `index.html` in every link.
        pages = [self._route(each, name) for name in ("index.html", "") for each in ADDRESSES]
        return [
            *pages,
            Route("/revision", self._revision),
            Route("/act-as", self._act_as, methods=["POST"]),
            Route("/sign-out", self._sign_out, methods=["POST"]),
            *(Route(path, lambda _: redirect("/")) for path in _FORMS_ONLY),
        ]

    def viewer(self, request: Request) -> Viewer:
        token, cookie = caller_of(request).token, request.cookies.get(cookie_name(request), "")
        declared = unquote(request.cookies.get(_actor_cookie(request), "")) or None
        sign_ins = self._access.sign_ins
        actor, is_signed_in = token.actor if token else declared, bool(sign_ins.secret(cookie))
        return Viewer(token, actor, sign_ins.form_key(cookie), is_signed_in, address_of(request))

    def _route(self, address: Address, name: str) -> Route:
        async def endpoint(request: Request) -> Response:
            if address.action is None or request.method != "POST":
                return await self._shown(request, address)
            form = await self._form(request)
            given = {**form, **request.path_params, "actor": self.viewer(request).actor}
            try:
                result = await self._hub.perform(address.action, given, caller_of(request))
            except Refusal as refusal:
                return await self._shown(request, address, refusal, form)
            return redirect(result.get("then") or address_of(request))

        methods = ["GET", "POST"] if address.action else ["GET"]
        return Route(address.path + name, endpoint, methods=methods)

    async def _shown(
        self,
        request: Request,
        address: Address,
        refusal: Refusal | None = None,
        form: Mapping[str, str] | None = None,
    ) -> Response:
        """After a refusal the page comes back with its cause, and with what was typed."""
        viewer, workspace = self.viewer(request), self._hub.workspace

        def render() -> bytes:
            # The revision is taken first, so that a change while the page is made is noticed.
            revision, site = self._site.revision(), read_site(workspace)
            visit = Visit(workspace, site, viewer.actor, request.query_params)
            page = address.page(visit, **request.path_params)
            return self._site.render(site, page, viewer, revision, refusal=refusal, form=form or {})

        threads = self._hub.searchers if request.query_params.get("q") else None
        status = refusal.status if refusal else 200
        return HTMLResponse(await self._hub.run(render, threads), status)

    async def _form(self, request: Request) -> dict[str, str]:
        form, key = form_of(await request.body()), self.viewer(request).form_key
        if not hmac.compare_digest(form.pop("key", "").encode(), key.encode()):
            message = "this form is from an earlier sign-in, or from another site"
            raise Refusal("foreign-request", 403, message, "Open its page afresh, and try again.")
        return form

    async def _revision(self, _: Request) -> Response:
        return json_response({"revision": await self._hub.run(self._site.revision)})

    async def _act_as(self, request: Request) -> Response:
        form = await self._form(request)
        name = caller_of(request).acting_as(actor_name(form.get("actor", ""))) or ""
        if len(name) > _LONGEST_NAME or not name.isprintable():
            hint = "Give the name that a mission casts you under."
            raise Refusal("invalid-value", 422, "that is not an actor's name", hint)
        response = redirect(form.get("then", "/"))
        set_cookie(request, response, _actor_cookie(request), quote(name))
        return response

    async def _sign_out(self, request: Request) -> Response:
        await self._form(request)
        self._access.sign_ins.end(request.cookies.get(cookie_name(request), ""))
        response = redirect("/")
        for name in (cookie_name(request), _actor_cookie(request)):
            response.delete_cookie(name)
        return response


def _actor_cookie(request: Request) -> str:
    return f"{cookie_name(request)}-actor"
