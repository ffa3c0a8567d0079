"""``--baseline FILE``: a saved result to compare with."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

from lossary._cli.arguments.inputs import check_not_read
from lossary._cli.arguments.splitting import Splitting
from lossary.evaluation.leaderboards.board import Leaderboard
from lossary.evaluation.leaderboards.head_to_head import on_rows_of, scored_like
from lossary.evaluation.load import load
from lossary.evaluation.resampling.folds import described
from lossary.evaluation.results.comparable import check_same_rows
from lossary.evaluation.results.result import Evaluation
from lossary.losses.errors import InputError


class Baseline(NamedTuple):
    name: str
    saved: Evaluation

    @classmethod
    def of(cls, path: Path, *outs: Path | None) -> "Baseline":
        """A saved evaluation, or the best of a saved leaderboard. It must be none of `outs`."""
        for out in outs:
            check_not_read(out, path)
        saved = load(path)
        if isinstance(saved, Leaderboard):
            return cls(f"{next(iter(saved))} in {path.name}", saved._first)
        return cls(path.name, saved)

    def folds_for(self, splitting: Splitting, size: int, queried: bool) -> Any:
        """Its folds, unless the file's rows or the flags rule them out. Queries are groups."""
        saved, unsplit = self.saved, Splitting(groups=splitting.groups, time=splitting.time)
        strategy, repeats = described(splitting.strategy()), splitting.repeats
        with self.blamed():
            if not saved._resampling:
                raise InputError("It holds predictions without folds. Pass it to lossary score.")
            if (rows := saved._fold_scorer.target.size) != size:
                raise InputError(f"It has {rows:,} rows, and there are {size:,} here.")
            if saved._groups is not None and not (splitting.groups or splitting.time or queried):
                raise InputError(
                    "Its folds have groups or dates. Name them with --groups or --time, or --query."
                )
            if splitting != unsplit and (strategy, repeats) != (saved._resampling, saved._repeats):
                raise InputError(
                    f"The flags ask for {strategy} with --repeats {repeats}, but its folds are "
                    f"{saved._resampling} with --repeats {saved._repeats}. Leave out all but "
                    "--groups or --time."
                )
        return saved.train_test_rows

    def name_folds_of(self, result: Evaluation | Leaderboard) -> None:
        """Have a result on its folds call them as it does."""
        for each in result.values() if isinstance(result, Leaderboard) else [result]:
            each._resampling = self.saved._resampling

    def on_folds_of(self, new: Evaluation) -> Evaluation:
        with self.blamed():
            check_same_rows(new, self.saved)
            return scored_like(self.saved, new)

    def on_rows_of(self, new: Evaluation) -> Evaluation:
        with self.blamed():
            return on_rows_of(self.saved, new)

    @contextmanager
    def blamed(self) -> Iterator[None]:
        try:
            yield
        except InputError as error:
            raise InputError(f"Cannot compare with {self.name}. ", error.message) from None
