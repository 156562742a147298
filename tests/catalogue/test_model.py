import pytest

from cortex.jsonable import jsonable
from tests.support import agent, bloc, document, profile, skill

TAXONOMY = {
    "catalogue/taxonomy/t.md": document(
        "id: t\ntype: taxonomy\nlabel: T\nfamilles: {code: [testing], law: [labour]}"
    )
}


def only_problem(repo):
    (problem,) = repo.workspace.validate().problems
    return problem


def test_the_allowlist_is_the_union_less_the_denials(repo):
    repo.write(
        bloc("git", "tool", "tools: [Bash(git:*), Write]") | bloc("kit", more="composes: [git]")
    )
    repo.write(bloc("safe", "scope", "disallowedTools: Write, Bash"))
    repo.write(profile("a", "tools: Read\nequipeDe: [kit]") | profile("c", "equipeDe: [safe]"))
    repo.write(profile("b", "tools: Read\nequipeDe: [git, safe]"))
    tools = {name: repo.workspace.show(name).tools for name in "abc"}
    assert tools == {"a": ("Bash(git:*)", "Read", "Write"), "b": ("Read",), "c": None}
    assert repo.workspace.show("git").profiles == ("a", "b")


def test_a_variante_inherits_each_field_that_it_does_not_set(repo):
    repo.write(
        bloc("x") | profile("base", "origin: modele\ntools: Read\nequipeDe: [x]\nsectors: [law]")
    )
    repo.write(profile("child", "derivedFrom: base\nmission: Go deeper.", body=""))
    shown = jsonable(repo.workspace.show("child"))
    assert (shown["role"], shown["mission"], shown["origin"]) == (
        "Reviewer",
        "Go deeper.",
        "variante",
    )
    assert (shown["tools"], shown["sectors"], shown["markdown"]) == (
        ["Read"],
        ["law"],
        "Be thorough.",
    )
    assert shown["equipeDe"] == [{"bloc": "x", "weight": "core"}]
    assert "role" not in shown["fields"]


def test_dna_follows_its_formulas(repo):
    kinds = {"a": "skill", "b": "skill", "c": "expertise", "d": "methode", "e": "tool"}
    for name, kind in kinds.items():
        repo.write(bloc(name, kind, f"category: {'qa' if name in 'abc' else name}"))
    equipped = "equipeDe: [a, b, c, d, {bloc: e, weight: support}]\nsectors: [law, health]"
    repo.write(profile("p", equipped) | profile("v", "derivedFrom: p") | profile("bare")).release()
    repo.clock.advance(days=73)
    expected = {"spe": 0.6, "auto": 0.6, "div": 0.8, "exp": 1 / 3, "core": 0.8, "met": 0.2}
    expected |= {"stab": 0.2, "pop": 0.1, "sec": 0.4}
    assert jsonable(repo.workspace.show("p").dna) == pytest.approx(expected, abs=1e-4)
    repo.clock.advance(days=1000)
    assert jsonable(repo.workspace.show("bare").dna) == dict.fromkeys(expected, 0) | {"stab": 1}


def test_people_may_spell_keys_and_terms_their_own_way(repo):
    header = "ID: x\nType: Block\nlabel: 2027\nbloc_type: Méthode\ndescription: D\ntags: a, b\n"
    repo.write(
        {**TAXONOMY, "catalogue/blocs/x.md": document(header + "family: Code\nsub-family: testing")}
    )
    shown = repo.workspace.show("x")
    assert (shown.bloc_type, shown.label, shown.tags) == ("methode", "2027", ("a", "b"))
    assert repo.problems() == []


@pytest.mark.parametrize(
    ("files", "code", "line", "words"),
    [
        (bloc("x", "skil"), "invalid-value", 5, 'Did you mean "skill"'),
        (bloc("X_1"), "invalid-value", 2, "lower-case"),
        (bloc("x", more="status: activ"), "invalid-value", 7, 'Did you mean "active"'),
        (bloc("x", more="data: [1]"), "invalid-value", 7, "a mapping"),
        (bloc("x", more="tools: Bash"), "misplaced-key", 7, "only a tool bloc"),
        (
            bloc("x", more="content: {a: 1}\ncontentRef: https://a.example"),
            "invalid-value",
            8,
            "both",
        ),
        (bloc("x", more="famille: cod"), "unknown-famille", 7, 'Did you mean "code"'),
        (bloc("x", more="famille: code\nsousFamille: labour"), "famille-mismatch", 8, "law"),
        (bloc("x", more="famille: code\nsousFamille: y"), "unknown-famille", 8, '"y"'),
        (bloc("x", more="composes: [x]"), "cycle", 7, "x → x"),
        (profile("p", "equipeDe:\n- tidy\n- tidi") | bloc("tidy"), "broken-reference", 9, '"tidy"'),
        (profile("p", "equipeDe: [t]"), "broken-reference", 7, "takes a bloc"),
        (profile("p", "equipeDe: [{bloc: t, weight: mian}]"), "invalid-value", 7, "core, support"),
        (profile("p", "origin: variante"), "missing-field", 1, "derivedFrom"),
        (profile("p", "scopeOut: [a]\nscope_out: [b]"), "duplicate-key", 8, "line 7"),
        (profile("p", "scopeOut:\n- Note: this"), "invalid-value", 8, "quotes"),
        (
            profile("p", "derivedFrom: q\norigin: modele") | profile("q"),
            "invalid-value",
            6,
            "variante",
        ),
        ({"catalogue/atoms/x.md": "No header."}, "missing-field", 1, "no header"),
        ({"catalogue/atoms/x.md": document("id: x\ntype: atom")}, "missing-field", 1, "label"),
        ({"agents/a.md": agent(more="skills: [gone]")}, "broken-reference", 4, "gone"),
    ],
)
def test_a_fault_is_an_error_with_its_line_and_its_fix(repo, files, code, line, words):
    problem = only_problem(repo.write(TAXONOMY | files))
    assert (problem.code, problem.severity, problem.line) == (code, "error", line)
    assert words in f"{problem.message} {problem.hint}"


def test_every_fault_of_a_file_is_reported(repo):
    repo.write({"catalogue/profiles/p.md": document("id: p\ntype: profile\nscopOut: [a]")})
    assert [code for code, _, _ in repo.problems()] == ["missing-field"] * 3 + ["misspelt-key"]


def test_each_atom_of_a_cycle_is_named_and_its_users_are_not(repo):
    repo.write(bloc("a", more="composes: [b]") | bloc("b", more="composes: [a]"))
    repo.write(profile("p", "equipeDe: [a]"))
    assert [path for _, path, _ in repo.problems()] == [f"catalogue/blocs/{n}.md" for n in "ab"]


def test_using_a_deprecated_atom_is_a_warning(repo):
    repo.write(bloc("old", more="status: deprecated") | profile("p", "equipeDe: [old]"))
    assert repo.problems() == [("deprecated-use", "catalogue/profiles/p.md", 7)]


def test_an_agent_gets_the_nearest_skill_of_that_name(repo):
    repo.write({f"{team}/skills/deploy/SKILL.md": skill() for team in "ab"})
    repo.write({"b/agents/x.md": agent(more="skills: deploy")})
    assert [each.bloc for each in repo.workspace.show("reviewer").equipe_de] == ["b.deploy"]


def test_the_graph_has_every_kind_of_edge(repo):
    repo.write(TAXONOMY | bloc("x", more="famille: code\nsousFamille: testing\ncomposes: [y]"))
    repo.write(bloc("y") | profile("p", "equipeDe: [x]") | profile("v", "derivedFrom: p"))
    graph = repo.workspace.graph("x")
    assert {(edge.from_, edge.type, edge.to) for edge in graph.edges} == {
        ("p", "equipe_de", "x"),
        ("v", "equipe_de", "x"),
        ("v", "derived_from", "p"),
        ("x", "composes", "y"),
        ("x", "belongs_to_famille", "famille:code"),
        ("x", "belongs_to_sous_famille", "sous_famille:code/testing"),
        ("sous_famille:code/testing", "belongs_to_famille", "famille:code"),
    }
    assert "t" not in {node.id for node in graph.nodes}
