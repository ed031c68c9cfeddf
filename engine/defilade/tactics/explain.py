"""Reading the log of queries that were run."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from defilade.compiled import F32
from defilade.tactics.candidates import FIXED_VERDICTS, PASSED
from defilade.tactics.query import Explanation, Query, Verdict
from defilade.tactics.scoring import LOG_HEAD


class Wording(NamedTuple):
    """All that an explanation needs of a query. Its filters come first."""

    name: str
    terms: tuple[str, ...]
    filters: int

    @classmethod
    def of(cls, query: Query) -> "Wording":
        filters = sum(term.curve == "filter" for term in query.terms)
        return cls(query.name, tuple(term.name for term in query.terms), filters)


def entries(log: F32) -> Iterator[F32]:
    start = 0
    while start < len(log):
        _, _, spots, finalists, terms = map(int, log[start : start + len(LOG_HEAD)])
        end = start + len(LOG_HEAD) + 3 * spots + finalists * (1 + 2 * terms)
        if min(spots, finalists, terms) < 0:
            raise ValueError("a query has a negative count")
        yield log[start:end]
        start = end


def explain(runs: Sequence[tuple[F32, Wording]], width: int) -> Explanation:
    """The account of one choice, from the log's entry for the query and for each fallback that it tried."""
    entry, wording = runs[-1]
    _, _, count, finalists, term_count = map(int, entry[: len(LOG_HEAD)])
    cells, verdicts, scores = entry[len(LOG_HEAD) :][: 3 * count].reshape(3, count).tolist()
    details = {}
    for which, *numbers in entry[len(LOG_HEAD) + 3 * count :].reshape(finalists, 1 + 2 * term_count).tolist():
        details[int(which)] = tuple(zip(wording.terms, numbers[::2], numbers[1::2], strict=True))[wording.filters :]
    ranked = dict.fromkeys([*details, *range(count)])
    chosen = [*details][:1]
    order = sorted(
        ranked, key=lambda which: (which not in chosen, verdicts[which] != PASSED, which not in details, -scores[which])
    )
    reasons = FIXED_VERDICTS | dict(enumerate(wording.terms))
    candidates = tuple(
        Verdict(
            (int(cells[which]) % width, int(cells[which]) // width),
            scores[which] if verdicts[which] == PASSED else None,
            reasons.get(int(verdicts[which])),
            details.get(which, ()),
        )
        for which in order
    )
    earlier = explain(runs[:-1], width) if len(runs) > 1 else None
    return Explanation(wording.name, candidates[0].point if finalists else None, candidates, earlier)
