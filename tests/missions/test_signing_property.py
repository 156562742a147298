"""Whatever anyone does, in whatever order, only proven work is ever signed."""

import shutil

from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, rule, run_state_machine_as_test

from cortex import Refusal
from cortex.missions.lifecycle import Status
from tests.missions.example import DOCUMENTS, Team, delivery, evidence, mission, odm, review, task
from tests.support import Clock, Repo

CRITERIA = {"fast", "exact"}
ACTORS = st.sampled_from(["dev", "tester", "architect", "lead", "owner"])
PROOFS = st.builds(evidence, st.booleans(), criterion=st.sampled_from([*sorted(CRITERIA), None]))
FULL_PROOF = [evidence(criterion=name) for name in sorted(CRITERIA)]
REVIEWS = st.builds(
    lambda verdict, proof: review(verdict, evidence=proof),
    st.sampled_from(["PASS", "RESERVE", "FAIL", "NOT_OBSERVABLE"]),
    st.just(FULL_PROOF) | st.lists(PROOFS, max_size=3),
)
DELIVERIES = st.sampled_from([delivery(), delivery(), delivery(dod=[], evidence=FULL_PROOF)])
FORWARD = {"IN_PROGRESS": "dev", "DELIVERED": "dev", "QA_IN_PROGRESS": "tester"}
FORWARD |= {"VERDICT_READY": "tester", "SIGNED": "architect"}


def test_no_sequence_of_deeds_signs_unproven_work(team, tmp_path):
    criteria = [{"id": name, "description": name} for name in sorted(CRITERIA)]
    team.launch(mission(odm("o", task("t", acceptanceCriteria=criteria))))
    endings = []

    class Anyone(RuleBasedStateMachine):
        """Keeps its own account of the reports that were taken since the last rework."""

        def __init__(self):
            super().__init__()
            shutil.rmtree(tmp_path / "copy", ignore_errors=True)
            self.team = Team(Repo(shutil.copytree(team.repo.root, tmp_path / "copy"), Clock()))
            self.taken = {}
            self.is_edited = False

        @rule(to=st.sampled_from([*FORWARD, "REWORK", "PAUSED_ASK", *Status]), actor=ACTORS)
        def move(self, to, actor):
            try:
                self.team.move("t", to, actor=actor)
            except Refusal as refusal:
                if to == "SIGNED" and refusal.code == "move-blocked":
                    endings.append("held")
                return
            if to == "REWORK":
                self.taken = {}
            if to == "SIGNED":
                endings.append("signed")
                (author, work), (reviewer, verdict) = self.taken["task"], self.taken["qa"]
                assert (author, reviewer, actor) == ("dev", "tester", "architect")
                assert work["dod"] and not self.is_edited
                assert verdict["verdict"] in ("PASS", "RESERVE")
                assert {e["acceptanceId"] for e in verdict["evidence"] if e["passed"]} >= CRITERIA

        @rule(report=REVIEWS | DELIVERIES, actor=ACTORS)
        def report(self, report, actor):
            try:
                self.team.missions.report("t", report, actor=actor)
            except Refusal:
                return
            self.taken[report["kind"]] = actor, report

        @rule(work=st.none() | DELIVERIES, verdict=st.none() | REVIEWS, rework=st.booleans())
        def push(self, work, verdict, rework):
            """Each right actor tries each step, since blind moves seldom reach a signature."""
            for to, actor in FORWARD.items():
                if report := {"DELIVERED": work, "VERDICT_READY": verdict}.get(to):
                    self.report(report, actor)
                if to == "SIGNED" and rework:
                    self.move("REWORK", "lead")
                self.move(to, actor)

        @rule()
        def drop_or_restore_the_criteria(self):
            keys = ["acceptanceCriteria:", "hopes:"][:: -1 if self.is_edited else 1]
            self.team.repo.edit(f"{DOCUMENTS}/tasks/t.md", *keys)
            self.is_edited = not self.is_edited

        def teardown(self):
            found = [code for code, *_ in self.team.repo.problems()]
            assert found == (["contract-changed"] if self.is_edited else [])

    run_state_machine_as_test(Anyone, settings=settings(max_examples=40, stateful_step_count=8))
    assert set(endings) == {"signed", "held"}
