"""The settings of LightGBM and XGBoost that a custom objective would lose or misread."""

from typing import Any, NamedTuple

from lossary.losses.errors import InputError, warn

_LOSS = "the loss takes its place"
_METRIC = "it would be computed on raw scores. Pass the Booster a metric="
_START = "training starts from the loss's best constant"
_BALANCE = "a custom objective never sees it. Use WeightedMarginLoss, or sample_weight"
_OUTPUT = "the Booster predicts from raw scores. Ask its estimator_ for other output"


class Setting(NamedTuple):
    names: str
    """Its name and its aliases, parted by spaces."""
    harmless: tuple[Any, ...] = ()
    """The values, beside None, that ask for nothing."""
    refusal: str = ""
    """Why it is refused. Without this it only shapes a built-in objective, and gets a warning."""


LIGHTGBM = (
    Setting("objective objective_type app application loss", (), _LOSS),
    Setting("metric metrics metric_types", (), _METRIC),
    Setting("is_unbalance unbalance unbalanced_sets", (False,), _BALANCE),
    Setting("scale_pos_weight", (1,), _BALANCE),
    Setting("pos_bagging_fraction pos_sub_row pos_subsample pos_bagging", (1,), _BALANCE),
    Setting("neg_bagging_fraction neg_sub_row neg_subsample neg_bagging", (1,), _BALANCE),
    Setting("boost_from_average", (True,), _START),
    Setting("reg_sqrt", (False,), _LOSS),
    Setting("sigmoid", (1,), _LOSS),
    Setting("predict_contrib is_predict_contrib contrib", (False,), _OUTPUT),
    Setting("predict_leaf_index is_predict_leaf_index leaf_index", (False,), _OUTPUT),
    Setting(
        "boosting_type boosting boost",
        ("gbdt", "gbrt", "dart", "goss"),
        "LightGBM's random forest takes no custom objective",
    ),
    Setting("alpha fair_c poisson_max_delta_step tweedie_variance_power"),
    Setting("label_gain lambdarank_norm lambdarank_truncation_level"),
    Setting("lambdarank_position_bias_regularization"),
)
XGBOOST = (
    Setting("objective", ("reg:squarederror", "binary:logistic"), _LOSS),
    Setting("eval_metric", (), _METRIC),
    Setting("base_score", (), _START),
    Setting("boost_from_average", (True,), _START),
    Setting("scale_pos_weight", (1,), _BALANCE),
    Setting("huber_slope quantile_alpha expectile_alpha tweedie_variance_power"),
    Setting("aft_loss_distribution aft_loss_distribution_scale ndcg_exp_gain"),
    Setting("lambdarank_pair_method lambdarank_num_pair_per_sample lambdarank_unbiased"),
    Setting("lambdarank_normalization lambdarank_score_normalization lambdarank_bias_norm"),
)


def check_settings(model: Any, settings: tuple[Setting, ...]) -> None:
    given, estimator = model.get_params(), type(model).__name__
    for names, harmless, refusal in settings:
        for name in names.split():
            if (value := given.get(name)) is None or value in harmless:
                continue
            if refusal:
                raise InputError(f"Leave {name} out of the {estimator}: {refusal}.")
            warn(
                f"{name} of the {estimator} has no effect in a Booster: it belongs to a built-in "
                "objective. Give the loss its own parameter, as in HuberLoss(2)."
            )
