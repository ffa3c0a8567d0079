"""Where another library's number is ours only on some data. The values came from running it."""

import pytest

import lossary as lo


def test_yardsticks_macro_f_measure_is_not_scored_as_ours_in_silence():
    with pytest.warns(lo.LossaryWarning, match=r"never predicted.* 0\.8 there"):
        value = lo.score("f_meas(estimator='macro')", list("aabbcc"), list("aabbab"))
    assert value == pytest.approx(8 / 15)
    assert lo.score("f_meas", [0, 1, 1], [0, 1, 0]) == pytest.approx(2 / 3)


@pytest.mark.parametrize(
    ("name", "remark"),
    [
        ("f_meas", "except where a class is never predicted"),
        ("multiclass_precision", "counts such a class as 0"),
        ("recall_macro", "except where a class is not in the truth"),
        ("TopKCategoricalAccuracy", "except where scores tie"),
    ],
)
def test_a_relation_that_fails_on_some_data_is_not_exact(name, remark):
    found = lo.translate(name)
    assert not found.exact
    assert remark in " ".join(str(found).split())


@pytest.mark.parametrize(
    "name",
    [
        *("BinaryCrossentropy", "CategoricalCrossentropy", "Poisson"),
        *("MeanSquaredLogarithmicError", "MeanAbsolutePercentageError"),
    ],
)
def test_a_keras_metric_has_the_caveat_of_its_loss(name):
    [loss, *_], [metric] = (
        lo.translate(f"keras.{each}.{name}").matches for each in ("losses", "metrics")
    )
    assert metric.note
    assert loss.note.startswith(metric.note)


@pytest.mark.parametrize(
    ("name", "library", "ours"),
    [
        ("mse", "yardstick", "mse"),
        ("markedness", "yardstick", "markedness"),
        ("ranked_prob_score", "yardstick", "ranked_probability_score"),
        ("weighted_interval_score", "yardstick", "weighted_interval_score"),
        ("average_precision", "mlj", "average_precision"),
    ],
)
def test_newer_names_translate(name, library, ours):
    assert lo.translate(name, library=library).name == ours


def test_a_library_that_was_added_later_changes_no_bare_name():
    assert lo.translate("ZeroOneLoss").name == "ZeroOneLoss"
    assert lo.translate("ZeroOneLoss", library="catboost").name == "misclassification_rate"
    assert lo.translate("TotalF1").spec == "f1(average='weighted')"


@pytest.mark.parametrize(
    ("code", "relation"),
    [
        ("error@0.7", "= misclassification_rate with threshold=0.7"),
        ('scoring="neg_max_error",', "= −max_error"),
        ("f1_score(y_true, y_pred, average='macro', sample_weight=w)", "= f1(average='macro')"),
        ("from torch.nn import L1Loss", "= mae"),
        ("catboost.Huber:delta=2", "= HuberLoss(delta=2)"),
    ],
)
def test_pasted_code_translates(code, relation):
    assert [row.relation for row in lo.translate(code).matches] == [relation]


def test_an_entry_is_at_the_arguments_of_a_foreign_name():
    assert lo.info("nn.HuberLoss(delta=2)").traits.kinks == (-2, 2)
