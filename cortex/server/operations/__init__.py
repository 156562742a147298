"""The operation table. A set's operations are tools and routes; the dashboard's are routes."""

from cortex.server.operation import Operation
from cortex.server.operations import catalogue, dashboard, knowledge, learning, missions, recall

_MODULES = {
    "knowledge": knowledge,
    "recall": recall,
    "catalogue": catalogue,
    "missions": missions,
    "learning": learning,
    "dashboard": dashboard,
}
SETS = {
    name: [value for value in vars(module).values() if isinstance(value, Operation)]
    for name, module in _MODULES.items()
}
