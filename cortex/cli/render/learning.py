"""The learning loop's results as text."""

from collections.abc import Iterator, Mapping
from typing import Any

from cortex.cli.terminal import one_line, styled, table
from cortex.documents.spelling import counted

_TALLY = ("uses", "successes", "partials", "failures", "calibration_error")


def preflight_lines(result: Mapping[str, Any]) -> Iterator[str]:
    prediction, state, strategy = result["prediction"], result["state"], result["strategy"]
    tally = prediction["strategy_evidence"]
    record = f"{counted(tally['uses'], 'use')}, {counted(tally['failures'], 'failure')}"
    rows = [
        ("chance", str(prediction["expected_success_probability"])),
        ("risk", str(prediction["risk_score"])),
        ("strategy", f"{strategy['id']}: {strategy['status']} ({record})"),
        *((key, advice) for key in ("avoid", "prefer") for advice in strategy[key]),
        *(
            ("earlier", f"{each['outcome']}: {each['lesson'] or each['goal']}")
            for each in state["relevant_memory"]
        ),
        *(
            ("pattern", f"{each['statement']} (confidence {each['confidence']})")
            for each in state["relevant_world_patterns"]
        ),
        *(
            ("prove" if each["required"] else "may prove", f"{each['id']}: {each['description']}")
            for each in result["verification"]["acceptance_evidence"]
        ),
    ]
    yield f"Preflight of {styled(one_line(result['task']['id']), 'bold')}"
    yield from table([(styled(name, "dim"), one_line(text)) for name, text in rows], "  ")
    if result["escalation"]["advisor_required"]:
        yield styled("  Ask an advisor before you start.", "yellow")


def feedback_lines(result: Mapping[str, Any]) -> Iterator[str]:
    event, effect = result["event"], result["next_preflight_effect"]
    cause = "" if event["attribution"] == "unknown" else f", attributed to {event['attribution']}"
    yield f"Feedback on {styled(one_line(event['task_id']), 'bold')}: {event['outcome']}{cause}"
    chances = f"{event['expected_success_probability']} → {effect['expected_success_probability']}"
    strategy = effect["strategy"]
    yield f"  {one_line(strategy['id'])}: {strategy['status']}, chance {chances}"
    for pattern in result["state_updates"]["world_patterns"]:
        yield f"  pattern: {one_line(pattern['statement'])} (confidence {pattern['confidence']})"


def status_lines(status: Mapping[str, Any]) -> Iterator[str]:
    tasks, patterns = status["task_count"], status["world_pattern_count"]
    closed = f"{status['feedback_count']:,} with feedback"
    yield f"{counted(tasks, 'task')}, {closed}, {counted(patterns, 'world pattern')}"
    if status["strategies"]:
        titles = ("STRATEGY", *(key.replace("_", " ").upper() for key in _TALLY))
        rows = [
            [one_line(name), *(str(tally[key]) for key in _TALLY)]
            for name, tally in status["strategies"].items()
        ]
        yield ""
        yield from table([[styled(title, "bold") for title in titles], *rows])
    if status["recent_failures"]:
        yield from ("", styled("Newest failures", "bold"))
        yield from table([_failure(event) for event in status["recent_failures"]], "  ")


def _failure(event: Mapping[str, Any]) -> list[str]:
    failed = "; ".join(each["summary"] for each in event["evidence"] if not each["passed"])
    cells = (event["at"], event["task_id"], event["attribution"], event["lesson"] or failed)
    return [one_line(cell) for cell in cells]
