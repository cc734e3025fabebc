"""What `evidence pack` and `evidence verify` print."""

from msgspec import Struct

from lbs.qa.bundle.matrix import Matrix
from lbs.results import SCHEMA_VERSION, VerdictStatus


class Problem(Struct):
    kind: str  # changed, missing, added, digest, verdict, findings or matrix
    text: str


class Summary(Struct, kw_only=True):
    """Nothing is said of a bundle whose files differ. One run has a `verdict`, and a suite a `matrix`."""

    schema_version: int = SCHEMA_VERSION
    bundle: str = ""
    verified: bool = False
    problems: list[Problem] = []
    verdict: VerdictStatus | None = None
    matrix: Matrix | None = None
    digest: str | None = None
    semantic_digest: str | None = None
    notes: list[str] = []
