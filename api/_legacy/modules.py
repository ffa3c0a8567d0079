"""Stand-ins for the private modules that released pickles name."""

from importlib import import_module
from importlib.abc import Loader
from importlib.machinery import ModuleSpec
from types import ModuleType

from lossary._legacy.states import CHANGED, FUNCTIONS

_MOVED = {
    "adapters._classes": "adapters.columns.classes",
    "adapters._labels": "adapters.columns.labels",
    "adapters._margins": "adapters.margins",
    "adapters._missing": "adapters.columns.missing",
    "adapters._threads": "losses.threads",
    "catalog._accumulator": "catalog.accumulator",
    "catalog._binned": "catalog.summaries.binned",
    "catalog._builtin._explained": "catalog.measures.regression.explained",
    "catalog._confusion": "catalog.summaries.confusion",
    "catalog._confusion_matrix": "catalog.confusion_matrix",
    "catalog._cost_matrix": "catalog.measures.classification.cost_matrix",
    "catalog._define": "catalog.measures.define",
    "catalog._elsewhere._foreign": "catalog.registry.elsewhere.foreign",
    "catalog._elsewhere._translate": "catalog.lookup.translate",
    "catalog._entry": "catalog.lookup.entry",
    "catalog._from_function": "catalog.registry.from_function",
    "catalog._from_loss": "catalog.registry.from_loss",
    "catalog._laws": "catalog.laws.check",
    "catalog._measure": "catalog.measures.measure",
    "catalog._options": "catalog.kinds.options",
    "catalog._ranking": "catalog.summaries.ranking",
    "catalog._registry": "catalog.registry.names",
    "catalog._reliability": "catalog.summaries.reliability",
    "catalog._rows": "catalog.kinds.rows",
    "catalog._score": "catalog.score",
    "catalog._search": "catalog.lookup.search",
    "catalog._specs": "catalog.registry.specs",
    "catalog._stream": "catalog.scoring.stream",
    "catalog._summaries": "catalog.summaries.base",
    "catalog._tally": "catalog.scoring.tally",
    "catalog._tweedie": "catalog.summaries.tweedie",
    "evaluation._compare": "evaluation.uncertainty.results",
    "evaluation._curve": "evaluation.curves.curve",
    "evaluation._curve_kinds": "evaluation.curves.curve_kinds",
    "evaluation._curves": "evaluation.curves.functions",
    "evaluation._evaluate": "evaluation.results.evaluate",
    "evaluation._interval": "evaluation.uncertainty.results",
    "evaluation._judge": "evaluation.folds.fold_scorer",
    "evaluation._learning_curve": "evaluation.tuning.learning_curve",
    "evaluation._loss_plot": "evaluation.curves.loss_plot",
    "evaluation._machine": "evaluation.machine",
    "evaluation._operations": "evaluation.folds.response_methods",
    "evaluation._range": "evaluation.tuning.range",
    "evaluation._report": "evaluation.reports.report",
    "evaluation._report_table": "evaluation.reports.report_table",
    "evaluation._resampling": "evaluation.resampling.strategies",
    "evaluation._result": "evaluation.results.result",
    "evaluation._run": "evaluation.folds.run",
    "evaluation._sample": "evaluation.resampling.sample",
    "evaluation._searches": "evaluation.tuning.searches",
    "evaluation._target": "evaluation.folds.target",
    "evaluation._threshold_curve": "evaluation.curves.threshold_curve",
    "evaluation._training_size_curve": "evaluation.tuning.training_size_curve",
    "evaluation._tuned_model": "evaluation.tuning.tuned_model",
    "evaluation._tuning_history": "evaluation.tuning.tuning_history",
    "evaluation._worst": "evaluation.results.worst",
    "integrations._booster": "integrations.boosting.booster",
    "integrations._descent": "integrations.boosting.descent",
    "integrations._eval_metric": "integrations.boosting.eval_metric",
    "integrations._gauge": "integrations.criterion",
    "integrations._libraries": "integrations.boosting.libraries",
    "integrations._objective": "integrations.boosting.objective",
    "integrations._scorer": "integrations.scorer",
    "losses._asymmetric": "losses.asymmetric",
    "losses._base": "losses.base",
    "losses._bounded": "losses.bounded",
    "losses._errors": "losses.errors",
    "losses._facts": "losses.facts",
    "losses._hinge": "losses.hinge",
    "losses._log_link": "losses.log_link",
    "losses._logistic": "losses.logistic",
    "losses._powers": "losses.powers",
    "losses._redescending": "losses.redescending",
    "losses._robust": "losses.robust",
    "losses._traits": "losses.traits",
    "losses._wrappers": "losses.wrappers",
}
_PACKAGES = ("catalog._builtin", "catalog._elsewhere")
_RENAMED = {
    "Judge": "FoldScorer",
    "Channel": "ResponseMethod",
    "Kept": "StoredRows",
    "Gauge": "Criterion",
    "Piece": "TargetTally",
    "_Scorer": "Scorer",
}


class _StandIn(Loader):
    """Fills an old module with today's names, and with converters for those that have changed."""

    def exec_module(self, module: ModuleType) -> None:
        if new := _MOVED.get(module.__name__.removeprefix("lossary.")):
            today = vars(import_module(f"lossary.{new}"))
            names = {name: each for name, each in today.items() if not name.startswith("__")}
            names |= {old: today[name] for old, name in _RENAMED.items() if name in today}
            names |= {old: convert(names[old]) for old, convert in CHANGED.items() if old in names}
            vars(module).update(names, **FUNCTIONS)


def spec_of(name: str) -> ModuleSpec | None:
    short = name.removeprefix("lossary.")
    known = short in _MOVED or short in _PACKAGES
    return ModuleSpec(name, _StandIn(), is_package=short in _PACKAGES) if known else None
