"""A feedback's lesson, in the shape of a note, so that knowledge can be searched as one."""

from cortex.documents.records import read_record
from cortex.learning.facts import Feedback
from cortex.learning.relevance import only_points
from cortex.memory.note import Kind, read_time
from cortex.problems import Unreadable
from cortex.search.item import Item
from cortex.secrets import redact_values

LESSON, _EVENT = "lesson-", "event-"


def feedback_id(lesson: str) -> str:
    return _EVENT + lesson.removeprefix(LESSON)


def lesson_item(_: str, data: bytes) -> Item | None:
    """A damaged record has none. `validate` and `learn status` name it."""
    try:
        event = Feedback.from_json(read_record(data)["event"])
    except (Unreadable, LookupError, TypeError, ValueError):
        return None
    if not event.lesson or only_points(event.lesson) or not (time := read_time(event.at)):
        return None
    fields = redact_values(
        {
            "id": LESSON + event.id.removeprefix(_EVENT),
            "kind": Kind.KNOWLEDGE.value,
            "category": "lesson",
            "content": event.lesson,
            "createdAt": event.at,
            "metadata": {"taskId": event.task_id, "outcome": event.outcome.value},
        }
    )
    failed = redact_values([each.summary for each in event.evidence if not each.passed])
    about = {"time": time.timestamp(), "payload": fields, "detail": " ".join(failed)}
    return Item(fields["id"], fields["content"], **about)
