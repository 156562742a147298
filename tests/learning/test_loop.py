"""The loop's rules. Each case runs on the state file and on a workspace's records."""

import pytest

from cortex.learning import COGNITIVE_IR_SCHEMA, CordisRuntime, CordisValidationError
from tests.support import Clock, Repo

GOOD = {"kind": "test", "summary": "passed", "passed": True}
PROOF = GOOD | {"acceptance_id": "criterion-1"}


def bad(kind="test", **more):
    return {"kind": kind, "summary": "broke", "passed": False, **more}


@pytest.fixture(params=["file", "workspace"])
def loop(request, tmp_path):
    if request.param == "file":
        return CordisRuntime(tmp_path / "state.json")
    return Repo(tmp_path, Clock()).write({"cortex.yml": "format: 1\n"}).workspace.learning


def ask(loop, request=None, **task):
    return loop.preflight({"task": {"goal": "Ship it", **task}, **(request or {})})


def run(loop, outcome, *evidence, task=None, **more):
    identifier = ask(loop, **(task or {}))["task"]["id"]
    request = {"task_id": identifier, "outcome": outcome, "evidence": evidence or [GOOD], **more}
    return loop.feedback(request)


def figures(result):
    return result["prediction"]["expected_success_probability"], result["prediction"]["risk_score"]


def test_a_first_preflight_has_the_defaults(loop):
    criteria = ["It builds", {"id": "docs", "description": "Documented", "required": False}]
    assert ask(loop, {"acceptance_evidence": criteria}, id="t") == {
        "schema": COGNITIVE_IR_SCHEMA,
        "task": {"id": "t", "goal": "Ship it", "domain": "general", "project_id": "global"}
        | {"strategy_id": "default", "stakes": "medium"},
        "state": {"relevant_memory": [], "relevant_world_patterns": []}
        | {"capability_uncertainty": 0, "relevant_notes": [], "qa_findings": []},
        "prediction": {
            "expected_success_probability": 0.5,
            "sample_size": 0,
            "borrowed_sample_size": 0,
            "risk_score": 0.275,
            "strategy_entropy": None,
            "strategy_evidence": dict.fromkeys(
                ("uses", "successes", "failures", "partials", "calibration_error"), 0
            ),
        },
        "strategy": {"id": "default", "status": "available", "prefer": [], "avoid": []}
        | {"exploration_required": False},
        "verification": {
            "acceptance_evidence": [
                {"id": "criterion-1", "description": "It builds", "required": True},
                criteria[1],
            ],
            "unknowns": [],
        },
        "escalation": {"advisor_required": False},
    }


def test_a_failed_strategy_is_avoided_in_its_own_project_and_domain_until_it_succeeds(loop):
    run(loop, "failure", bad(), attribution="strategy", lesson="Do not rush")
    after = ask(loop)
    assert figures(after) == (0.333, 0.289)
    assert after["strategy"]["status"] == "avoid_until_revalidated"
    assert after["strategy"]["avoid"] == ["repeat_failed_strategy:default"]
    assert after["strategy"]["prefer"] == ["compare_alternative_strategy"]
    assert after["escalation"]["advisor_required"]
    assert figures(ask(loop, strategy_id="other")) == (0.333, 0.289)
    for elsewhere in (ask(loop, domain="web"), ask(loop, project_id="shop")):
        assert (figures(elsewhere), elsewhere["state"]["relevant_memory"]) == ((0.5, 0.275), [])
    run(loop, "success")
    assert ask(loop)["strategy"]["status"] == "available"


def test_risk_adds_up_and_calls_for_an_advisor(loop):
    hard = ask(loop, {"complexity": 7, "unknowns": list("abcdefgh")}, stakes="high")
    assert (figures(hard)[1], hard["escalation"]["advisor_required"]) == (0.725, True)
    assert len(hard["verification"]["unknowns"]) == 8
    critical = ask(loop, {"complexity": 0}, stakes="critical")
    assert (figures(critical)[1], critical["escalation"]["advisor_required"]) == (0.25, True)


def test_one_strategy_used_twice_calls_for_exploration(loop):
    run(loop, "success")
    assert ask(loop)["prediction"]["strategy_entropy"] is None
    run(loop, "success")
    assert ask(loop)["strategy"]["prefer"] == ["seek_strategy_diversity"]
    assert not ask(loop, strategy_id="new")["strategy"]["exploration_required"]
    run(loop, "success", task={"strategy_id": "new"})
    after = ask(loop)
    assert after["prediction"]["strategy_entropy"] == 0.918
    assert not after["strategy"]["exploration_required"]


REFUSED = {
    "no evidence": {"outcome": "failure", "evidence": []},
    "an unknown task": {"task_id": "u"},
    "an unknown criterion": {"evidence": [PROOF, GOOD | {"acceptance_id": "x"}]},
    "success with failed evidence": {"evidence": [PROOF, bad()]},
    "success with an unproven criterion": {"evidence": [GOOD]},
    "failure with no failed evidence": {"outcome": "failure"},
    "partial with all proven": {"outcome": "partial"},
    "a contrary score": {"outcome_score": 0},
    "blame for a success": {"attribution": "world"},
    "a contrary hint": {"outcome": "failure", "evidence": [bad("tool")], "attribution": "world"},
    "text for a flag": {"evidence": [PROOF | {"passed": "yes"}]},
    "no number": {"outcome_score": float("nan")},
    "a misspelt key": {"atribution": "world"},
}


def test_each_refusal_leaves_the_task_open_and_feedback_is_final(loop):
    ask(loop, {"acceptance_evidence": ["It builds"]}, id="t")
    sound = {"task_id": "t", "outcome": "success", "evidence": [PROOF]}
    for fault in REFUSED.values():
        with pytest.raises(CordisValidationError):
            loop.feedback(sound | fault)
    assert loop.feedback(sound)["event"]["attribution_source"] == "no_failure_to_attribute"
    with pytest.raises(ValueError, match="already has its feedback"):
        loop.feedback(sound)
    with pytest.raises(ValueError, match="already been used"):
        ask(loop, id="t")
    assert (loop.status()["task_count"], loop.status()["feedback_count"]) == (1, 1)


def test_an_unproven_criterion_allows_a_partial_outcome(loop):
    ask(loop, {"acceptance_evidence": ["It builds"]}, id="t")
    event = loop.feedback({"task_id": "t", "outcome": "partial", "evidence": [GOOD]})["event"]
    assert (event["outcome_score"], event["difference"]) == (0.5, 0)
    assert loop.status()["strategies"]["global:general:default"]["partials"] == 1


@pytest.mark.parametrize(
    ("kind", "hint", "attribution", "source", "raised"),
    [
        ("network", None, "world", "evidence_kind", ["world_uncertainty"]),
        ("Executor", None, "capability", "evidence_kind", ["capability_uncertainty"]),
        ("plan", "strategy", "strategy", "workflow_hint", ["review_pressure"]),
        ("validation", None, "evidence", "evidence_kind", []),
        ("test", "world", "world", "workflow_hint", ["world_uncertainty"]),
        ("test", None, "unknown", "insufficient_evidence", []),
    ],
)
def test_a_failure_moves_only_the_state_it_is_due_to(loop, kind, hint, attribution, source, raised):
    event = run(loop, "failure", GOOD | {"kind": "tool"}, bad(kind), attribution=hint)["event"]
    assert (event["attribution"], event["attribution_source"]) == (attribution, source)
    domain = loop.status()["domains"]["global:general"]
    assert [key for key, value in domain.items() if value == 0.1] == ["calibration_error", *raised]


def test_a_world_pattern_needs_two_tasks_and_two_sources(loop):
    def see(lesson, *sources):
        run(loop, "failure", *(bad("network", source_id=s) for s in sources), lesson=lesson)
        return ask(loop)["state"]["relevant_world_patterns"]

    assert see("DNS is slow", "a", "b") == []
    assert see("The API limits us", "a") == see("The API limits us", "a") == []
    (pattern,) = see("the api  limits us.", None)
    assert (pattern["statement"], pattern["confidence"]) == ("The API limits us", 0.7)
    assert [p["confidence"] for p in see("DNS is slow", "c")] == [0.8, 0.7]
    assert loop.status()["world_pattern_count"] == 2


def test_relevance_chooses_memory_and_the_counts_keep_everything(loop):
    run(loop, "failure", bad(), task={"goal": "Rotate the certificates"})
    for number in range(11):
        last = run(loop, "failure", bad(), task={"goal": f"Chore {number}"})
    goals = [m["goal"] for m in ask(loop, goal="New certificates")["state"]["relevant_memory"]]
    assert goals == ["Rotate the certificates"]
    status = loop.status()
    assert (status["episode_count"], len(status["recent_failures"])) == (12, 10)
    assert status["recent_failures"][0] == last["event"]
    assert status["domains"]["global:general"] == last["state_updates"]["domain"]


def test_names_with_colons_stay_apart(loop):
    run(loop, "failure", bad(), task={"project_id": "a:b", "domain": "c"})
    assert figures(ask(loop, project_id="a", domain="b:c")) == (0.5, 0.275)
    assert len(loop.status()["domains"]) == 2
