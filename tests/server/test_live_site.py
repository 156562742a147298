"""Every served page, of a workspace that the first release wrote."""

import re
from urllib.parse import urljoin, urlsplit

from tests.promises.fixture import unpack
from tests.publish.sites import Html
from tests.server.support import serving


def test_every_link_leads_to_a_page(tmp_path):
    repo = unpack(tmp_path)
    with serving(repo, "--no-token") as http:
        key = re.search(r'name="key" value="(\w+)"', http.get("/").text)[1]
        http.post("/act-as", data={"key": key, "actor": "lead"})
        waiting = ["/", "/knowledge/?archived=on"]
        for address in waiting:
            answer = http.get(address)
            assert answer.status_code == 200, (address, answer.text)
            # The site's own tests follow its links. Here its pages need only open.
            if re.match(r"/(index|missions|knowledge|notes|catalogue/|$)", address):
                assert "Acting as <b>lead" in answer.text
                links = (urljoin(address, link) for link in Html(answer.text).values("href", "src"))
                places = (link.partition("#")[0] for link in links if not urlsplit(link).scheme)
                waiting += {place: None for place in places if place not in waiting}
    opened = " ".join(waiting)
    assert "/missions/shop/first-frost/stack/" in opened
    assert all(f"/notes/shop/{note.id}/" in opened for note in repo.workspace.knowledge.list())


def test_a_search_is_no_change_to_the_workspace(team):
    team.workspace.memory.store("The cache is cold.")
    with serving(team) as http:
        before = http.get("/revision").json()
        assert "The cache is cold." in http.get("/knowledge/?q=cache").text
        assert http.get("/revision").json() == before
        team.workspace.memory.store("The cache is warm.")
        assert http.get("/revision").json() != before
