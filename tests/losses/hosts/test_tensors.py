"""Measures in a training loop read tensors as they are."""

import numpy as np
import pytest
from sklearn import metrics

import lossary as lo

Y, PRED, WEIGHTS = [1.0, 2.0, 4.0], [1.5, 1.0, 4.25], [1, 2, 5]
MAE = (0.5 + 2 * 1 + 5 * 0.25) / 8


@pytest.mark.parametrize("dtype", ["float64", "float32", "float16", "bfloat16"])
def test_a_measure_reads_a_tensor_that_is_being_differentiated(host, dtype):
    y, weights, seen = host.array(Y, dtype), host.array(WEIGHTS, dtype), []

    def step(pred):
        running = lo.Accumulator("mae")
        running.update(y[:1], pred[:1], weights=weights[:1])
        running.update(y[1:], pred[1:, None], weights=weights[1:])
        seen.extend([lo.mae(y, pred, weights=weights), running.result()])
        seen.append(lo.mae(list(y), list(pred), weights=list(weights)))
        seen.append(lo.report("mae", y, pred, weights=weights, by=0 * pred)["value"][0])
        return pred * pred

    gradient = host.grad(step)(host.array(PRED, dtype))
    assert seen == [MAE] * 4
    assert host.numpy(gradient).tolist() == [3, 2, 8.5]


def test_classes_may_be_tensors_too(host):
    y, table = host.array([2, 5, 2], "int32"), host.array([[0.25, 0.75], [0.5, 0.5], [0, 1]])
    classes = host.array([5, 2], "int32")
    assert lo.recall(y, table, classes=classes, positive=classes[0]) == 1
    assert lo.accuracy(y, list(table), classes=classes, positive=classes[0]) == 1


def test_a_softmax_in_bfloat16_sums_to_one_within_its_rounding(torch):
    logits = torch.tensor(np.random.default_rng(0).normal(size=(300, 3)), requires_grad=True)
    y, table = torch.arange(300) % 3, logits.bfloat16().softmax(1)
    assert (table.float().sum(1) - 1).abs().max() > 0.002
    exact = metrics.log_loss(y, logits.detach().softmax(1))
    assert lo.log_loss(y, table) == pytest.approx(exact, rel=2e-3)
    with pytest.raises(lo.InputError, match="sum to 1"):
        lo.log_loss(y, table * 0.98)


def test_numpy_arrays_of_bfloat16(jax):
    assert lo.mae(Y, np.asarray(jax.numpy.array(PRED, "bfloat16")), weights=WEIGHTS) == MAE


def test_a_tensor_on_a_device_is_copied_from_it(torch):
    from torch._lazy import ts_backend

    ts_backend.init()  # A device that every build has, and that NumPy cannot read.
    pred = torch.tensor(PRED, requires_grad=True).to("lazy")
    assert lo.mae(Y, pred, weights=WEIGHTS) == MAE


def test_a_tensor_without_values_is_refused(torch, jax):
    with pytest.raises(lo.InputError, match=r"y_pred is a tensor .*to_torch"):
        lo.mae(Y, torch.empty(3, device="meta"))
    with pytest.raises(lo.InputError, match=r"y_pred is a tensor .*outside jit"):
        jax.jit(lambda pred: lo.mae(Y, pred))(np.ones(3))


def test_a_direct_call_gives_numpy_and_never_drops_a_gradient(host):
    y, pred = host.array(Y, "bfloat16"), host.array(PRED, "bfloat16")
    values = lo.L1DistLoss()(y, pred)
    assert (type(values), values.dtype, values.tolist()) == (np.ndarray, float, [0.5, 1, 0.25])
    with pytest.raises(lo.InputError, match=r"y_pred .* gradients.*to_torch"):
        host.grad(lambda pred: lo.L1DistLoss()(y, pred))(pred)
