"""Plans the repairs of `validate --fix`."""

from collections import defaultdict
from collections.abc import Iterable, Iterator

from cortex.catalogue.catalogue import Catalogue
from cortex.catalogue.dialects import DIALECTS
from cortex.documents.repairs import REPAIRABLE, repaired
from cortex.problems import Finding
from cortex.storage.plan import Write


def repairs(catalogue: Catalogue, findings: Iterable[Finding]) -> Iterator[Write]:
    codes = defaultdict(set)
    for finding in findings:
        if finding.code in REPAIRABLE:
            codes[finding.path].add(finding.code)
    for atom in sorted(catalogue.atoms.values(), key=lambda atom: atom.path):
        if atom.path in codes:
            path, dialect = catalogue.tree.follow(atom.path) or atom.path, DIALECTS[atom.dialect]
            data = catalogue.tree.read(path)
            mended = repaired(data, dialect.syntax, codes[atom.path], dialect.bare_keys)
            if mended != data:
                yield Write(path, mended)
