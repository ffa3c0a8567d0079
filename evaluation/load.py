"""Opening a saved result."""

from typing import Any

from lossary.adapters.files.file import FilePath
from lossary.evaluation.archive.container import ReadTable, read_archive
from lossary.evaluation.leaderboards.board import Leaderboard
from lossary.evaluation.results.result import Evaluation
from lossary.evaluation.results.saved.reading import evaluation_from_json


def load(path: FilePath) -> Any:
    """The `Evaluation` or `Leaderboard` that its method `save` wrote to `path`.

    The file holds only data, so opening it runs no code. The result can be scored by other
    measures, sliced and compared as a new one can. It has no fitted models.
    """
    return read_archive(path, _result)


def _result(manifest: dict[str, Any], read: ReadTable) -> Evaluation | Leaderboard:
    if "evaluation" in manifest:
        return Evaluation(*evaluation_from_json(manifest["evaluation"], read))
    stored = manifest["leaderboard"]
    evaluations = {
        name: Evaluation(*evaluation_from_json(each, read))
        for name, each in stored["evaluations"].items()
    }
    return Leaderboard._from_json(stored, evaluations)
