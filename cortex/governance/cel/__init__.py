"""The Common Expression Language, with its string, optional and binding extensions.

No CEL library both installs everywhere and can bound what an expression costs. The C++ one has no
build for Alpine or for Windows on ARM. The Python one needs a compiler on Alpine, takes longer to
start than the whole hook may, and lacks the extensions. A test holds this to the C++ one's answers.
"""

from cortex.governance.cel.evaluation import Program
from cortex.governance.cel.values import ExpressionError

__all__ = ["ExpressionError", "Program"]
