"""Stand-ins for the private modules that released pickles name."""

import dataclasses
from importlib import import_module
from importlib.abc import Loader
from importlib.machinery import ModuleSpec
from types import ModuleType

_MOVED = {
    "adapters._cell_labels": "adapters.files.cell_labels",
    "adapters._cell_numbers": "adapters.files.cell_numbers",
    "adapters._classes": "adapters.columns.classes",
    "adapters._cluster": "adapters.parallel.cluster",
    "adapters._column_names": "adapters.files.column_names",
    "adapters._columns": "adapters.columns.arrays",
    "adapters._csv_layout": "adapters.files.csv_layout",
    "adapters._csv_part": "adapters.files.csv_part",
    "adapters._display": "adapters.display.tables",
    "adapters._extras": "adapters.extras",
    "adapters._file_parts": "adapters.files.parts",
    "adapters._files": "adapters.files.reader",
    "adapters._hyperparameters": "adapters.models.hyperparameters",
    "adapters._joined_files": "adapters.files.joined",
    "adapters._json_part": "adapters.files.json_part",
    "adapters._labels": "adapters.columns.labels",
    "adapters._margins": "adapters.margins",
    "adapters._missing": "adapters.columns.missing",
    "adapters._model_inputs": "adapters.models.features",
    "adapters._models": "adapters.models.estimators",
    "adapters._parquet_part": "adapters.files.parquet_part",
    "adapters._plots": "adapters.display.plots",
    "adapters._probabilities": "adapters.columns.probabilities",
    "adapters._read_options": "adapters.files.read_options",
    "adapters._source": "adapters.files.source",
    "adapters._strict_json": "adapters.display.strict_json",
    "adapters._threads": "adapters.parallel.threads",
    "adapters._weights": "adapters.columns.weights",
    "catalog._accumulator": "catalog.accumulator",
    "catalog._against_rest": "catalog.measures.classification.against_rest",
    "catalog._binned": "catalog.summaries.binned",
    "catalog._builtin._agreement": "catalog.measures.classification.agreement",
    "catalog._builtin._areas": "catalog.measures.classification.areas",
    "catalog._builtin._correlations": "catalog.measures.regression.correlations",
    "catalog._builtin._cutoffs": "catalog.measures.classification.cutoffs",
    "catalog._builtin._deviances": "catalog.measures.regression.deviances",
    "catalog._builtin._diagnostic": "catalog.measures.classification.diagnostic",
    "catalog._builtin._error_rates": "catalog.measures.classification.error_rates",
    "catalog._builtin._errors": "catalog.measures.regression.errors",
    "catalog._builtin._explained": "catalog.measures.regression.explained",
    "catalog._builtin._four_counts": "catalog.measures.classification.four_counts",
    "catalog._builtin._intervals": "catalog.measures.regression.intervals",
    "catalog._builtin._rates": "catalog.measures.classification.rates",
    "catalog._builtin._relative_errors": "catalog.measures.regression.relative_errors",
    "catalog._builtin._rivals": "catalog.measures.classification.rivals",
    "catalog._builtin._scoring_rules": "catalog.measures.classification.scoring_rules",
    "catalog._class_order": "catalog.measures.classification.class_order",
    "catalog._confusion": "catalog.summaries.confusion",
    "catalog._confusion_matrix": "catalog.confusion_matrix",
    "catalog._cost_matrix": "catalog.measures.classification.cost_matrix",
    "catalog._dask_feed": "catalog.sources.dask_collections",
    "catalog._define": "catalog.measures.define",
    "catalog._elsewhere._calls": "catalog.registry.elsewhere.calls",
    "catalog._elsewhere._exact": "catalog.registry.elsewhere.exact",
    "catalog._elsewhere._foreign": "catalog.registry.elsewhere.foreign",
    "catalog._elsewhere._libraries": "catalog.registry.elsewhere.libraries",
    "catalog._elsewhere._table": "catalog.registry.elsewhere.table",
    "catalog._elsewhere._translate": "catalog.lookup.translate",
    "catalog._entry": "catalog.lookup.entry",
    "catalog._entry_text": "catalog.lookup.entry_text",
    "catalog._feed": "catalog.sources.base",
    "catalog._file_feed": "catalog.sources.files",
    "catalog._formula_text": "catalog.lookup.formula_text",
    "catalog._from_function": "catalog.registry.from_function",
    "catalog._from_loss": "catalog.registry.from_loss",
    "catalog._law_estimands": "catalog.laws.estimands",
    "catalog._law_facts": "catalog.laws.facts",
    "catalog._law_rows": "catalog.laws.rows",
    "catalog._law_trials": "catalog.laws.trials",
    "catalog._laws": "catalog.laws.check",
    "catalog._lazy_feed": "catalog.sources.lazy_frames",
    "catalog._measure": "catalog.measures.measure",
    "catalog._merge": "catalog.scoring.merge",
    "catalog._options": "catalog.scoring.options",
    "catalog._quantiles": "catalog.summaries.quantiles",
    "catalog._rank_areas": "catalog.measures.classification.rank_areas",
    "catalog._ranking": "catalog.summaries.ranking",
    "catalog._read": "catalog.scoring.read",
    "catalog._registry": "catalog.registry.names",
    "catalog._relevance": "catalog.lookup.relevance",
    "catalog._reliability": "catalog.summaries.reliability",
    "catalog._roles": "catalog.scoring.columns",
    "catalog._rows": "catalog.kinds.rows",
    "catalog._score": "catalog.score",
    "catalog._scoring": "catalog.scoring.scoring",
    "catalog._search": "catalog.lookup.search",
    "catalog._sorting": "catalog.summaries.sorting",
    "catalog._specs": "catalog.registry.specs",
    "catalog._stream": "catalog.scoring.stream",
    "catalog._summaries": "catalog.summaries.base",
    "catalog._sweep": "evaluation.curves.sweep",
    "catalog._tally": "catalog.scoring.tally",
    "catalog._tweedie": "catalog.summaries.tweedie",
    "catalog._views": "catalog.scoring.views",
    "catalog._wrapping": "adapters.display.wrapping",
    "evaluation._allocation": "evaluation.resampling.allocation",
    "evaluation._bootstrap": "evaluation.uncertainty.bootstrap",
    "evaluation._by_segment": "evaluation.results.by_segment",
    "evaluation._choice": "evaluation.tuning.choice",
    "evaluation._combine": "evaluation.folds.combine",
    "evaluation._compare": "evaluation.uncertainty.compare",
    "evaluation._compare_folds": "evaluation.results.compare_folds",
    "evaluation._curve": "evaluation.curves.curve",
    "evaluation._curve_kinds": "evaluation.curves.curve_kinds",
    "evaluation._curves": "evaluation.curves.functions",
    "evaluation._draws": "evaluation.uncertainty.draws",
    "evaluation._evaluate": "evaluation.results.evaluate",
    "evaluation._expansion": "evaluation.uncertainty.expansion",
    "evaluation._finding_plots": "evaluation.reports.report_plot",
    "evaluation._fold_curves": "evaluation.results.fold_curves",
    "evaluation._folds": "evaluation.resampling.folds",
    "evaluation._group_stream": "catalog.scoring.group_stream",
    "evaluation._interval": "evaluation.uncertainty.interval",
    "evaluation._judge": "evaluation.folds.fold_scorer",
    "evaluation._learning_curve": "evaluation.tuning.learning_curve",
    "evaluation._loss_plot": "evaluation.curves.loss_plot",
    "evaluation._machine": "evaluation.machine",
    "evaluation._nested_subsets": "evaluation.tuning.nested_subsets",
    "evaluation._operations": "evaluation.folds.response_methods",
    "evaluation._out_of_fold": "evaluation.folds.out_of_fold",
    "evaluation._parameter_plot": "evaluation.tuning.parameter_plot",
    "evaluation._range": "evaluation.tuning.range",
    "evaluation._redrawn": "evaluation.uncertainty.redrawn",
    "evaluation._remote_files": "catalog.sources.remote_files",
    "evaluation._report": "evaluation.reports.report",
    "evaluation._report_table": "evaluation.reports.report_table",
    "evaluation._resampling": "evaluation.resampling.strategies",
    "evaluation._result": "evaluation.results.result",
    "evaluation._result_tables": "evaluation.results.result_tables",
    "evaluation._row_terms": "evaluation.folds.row_terms",
    "evaluation._run": "evaluation.folds.run",
    "evaluation._sample": "evaluation.resampling.sample",
    "evaluation._scarce_classes": "evaluation.uncertainty.scarce_classes",
    "evaluation._searches": "evaluation.tuning.searches",
    "evaluation._segments": "catalog.scoring.groups",
    "evaluation._setup": "evaluation.folds.setup",
    "evaluation._shown": "evaluation.tables.shown",
    "evaluation._table": "evaluation.tables.table",
    "evaluation._target": "evaluation.folds.target",
    "evaluation._threshold_curve": "evaluation.curves.threshold_curve",
    "evaluation._training_size_curve": "evaluation.tuning.training_size_curve",
    "evaluation._trials": "evaluation.tuning.trials",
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
    "losses._arguments": "losses.arguments",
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
    "losses._sources": "losses.sources",
    "losses._stable": "losses.stable",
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
_FIELDS = {"_judge": "_fold_scorer", "_gauge": "_criterion", "_channel": "_response"}


class _StandIn(Loader):
    def exec_module(self, module: ModuleType) -> None:
        if new := _MOVED.get(module.__name__.removeprefix("lossary.")):
            names = vars(import_module(f"lossary.{new}"))
            vars(module).update({k: v for k, v in names.items() if not k.startswith("__")})
            vars(module).update({old: names[new] for old, new in _RENAMED.items() if new in names})
            vars(module).update(_restored=_restored, _imported=_imported)
            for name in vars(module).keys() & {"Evaluation", "_Scorer", "EvalMetric"}:
                vars(module)[name] = _renaming(vars(module)[name])


def _renaming(new: type) -> type:
    def set_state(self: object, state: dict[str, object]) -> None:
        object.__setattr__(self, "__class__", new)
        vars(self).update({_FIELDS.get(name, name): each for name, each in state.items()})

    return type(new.__name__, (new,), {"__setstate__": set_state})


def _restored(origin, name, key, given):  # type: ignore[no-untyped-def]
    return dataclasses.replace(origin[0](*origin[1:])._with(**given), name=name, _key=key)


def _imported(module, name):  # type: ignore[no-untyped-def]
    return import_module("lossary.catalog.measures.builtin").builtin_measure(name)


def spec_of(name: str) -> ModuleSpec | None:
    short = name.removeprefix("lossary.")
    known = short in _MOVED or short in _PACKAGES
    return ModuleSpec(name, _StandIn(), is_package=short in _PACKAGES) if known else None
