"""What the measures of clusterings share."""

from functools import partial

from lossary.catalog.measures.define import Undefined, from_summary
from lossary.catalog.summaries.contingency import Contingency, Sizes

from_contingency = partial(
    from_summary,
    Contingency,
    prediction="cluster",
    direction="maximize",
    bias="is shifted in resamples, where a row drawn twice agrees with itself, so its interval "
    "is unreliable",
)

SKLEARN = "The API reference of scikit-learn, which credits "


def sizes_of(table: Contingency) -> Sizes:
    if len(table.weights) == 1:
        raise Undefined("both sides put every row in one cluster")
    return table.sizes()
