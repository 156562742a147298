"""Limits on what searches, briefs and lessons give."""

import json

from benchmarks.limits.samples import notes
from benchmarks.limits.trial import Limit, Trial
from cortex import Workspace


def _query_words(trial: Trial) -> bool:
    """Only the last word matches."""
    trial.write(notes(1))
    query = " ".join([*(f"w{n}" for n in range(trial.size - 1)), "lesson"])
    return len(trial.ask("memory search", query)["results"]) == (not trial.is_over)


def _file_notes(trial: Trial) -> bool:
    trial.write(notes(trial.size, "files: [a.py]\n"))
    return len(trial.ask("notes a.py")["a.py"]) == trial.kept


def _briefed(trial: Trial, header: str) -> bool:
    """The command and the hook each give the brief."""
    trial.write(notes(trial.size, header))
    event = json.dumps({"hook_event_name": "SessionStart"})
    briefs = trial.run("session start builder"), trial.run("hook claude", given=event)
    return all(brief.output.count("Lesson") == trial.kept for brief in briefs)


def _walk_steps(trial: Trial) -> bool:
    trial.write(notes(trial.size + 1))
    memory = Workspace.open(trial.root).memory
    for n in range(trial.size):
        memory.associate(f"n{n}", f"n{n + 1}", "CAUSAL", 1)
    return len(trial.ask("memory walk n0")["results"]) == trial.kept


def _fail_tasks(trial: Trial) -> None:
    trial.write({})
    evidence = [{"kind": "test", "summary": "It fails.", "passed": False}]
    learning = Workspace.open(trial.root).learning
    for n in range(trial.size):
        learning.preflight({"task": {"id": f"t{n}", "goal": "Win", "strategy_id": f"s{n}"}})
        outcome = {"task_id": f"t{n}", "outcome": "failure", "lesson": f"Lesson {n}."}
        learning.feedback({**outcome, "evidence": evidence})


def _episodes(trial: Trial) -> bool:
    _fail_tasks(trial)
    advice = trial.ask("learn preflight --file -", given="task: {goal: Win}")
    return len(advice["state"]["relevant_memory"]) == trial.kept


def _recent_failures(trial: Trial) -> bool:
    _fail_tasks(trial)
    return len(trial.ask("learn status")["recent_failures"]) == trial.kept


LIMITS = {
    "query words": Limit(64, _query_words, far=250),
    "notes of a file": Limit(3, _file_notes, far=1000),
    "summaries": Limit(3, lambda trial: _briefed(trial, "sessionEnd: explicit\n"), far=1000),
    "blockers": Limit(10, lambda trial: _briefed(trial, "kind: MemoryBlocage\n"), far=300),
    "walk steps": Limit(3, _walk_steps),
    "episodes": Limit(3, _episodes),
    "recent failures": Limit(10, _recent_failures, far=10),
}
