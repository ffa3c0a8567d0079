"""A loss and its derivatives as formulas that a host can replay."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from lossary.integrations.hosts.tracing import Formula, TracingError, trace
from lossary.losses import DistanceLoss, Loss, ScaledLoss
from lossary.losses.errors import InputError

_DTYPES = {4: "float32", 8: "float64"}


class Kernels:
    """The formulas of the value (order 0) and of each derivative that the loss defines."""

    def __init__(self, loss: Loss, host: str) -> None:
        self.of_residual = _of_residual(loss)
        """Whether a derivative in the target is minus that in the prediction."""
        value = loss.row_value if loss._is_built_in else partial(_keeping_nan, loss.row_value)
        kernels: list[Callable[..., Any]] = [value, loss.row_deriv, loss.row_deriv2]
        self._formulas: dict[tuple[int, int, bool], Formula] = {}
        self.highest = 0
        """The order of the last formula. Beyond it the host differentiates for itself."""
        for order, what in enumerate(["value", "first derivative", "second derivative"]):
            try:
                for size, dtype in _DTYPES.items():
                    self._formulas[size, order, False] = trace([kernels[order]], dtype)
                    if order:
                        both = trace(kernels[order - 1 : order + 1], dtype)
                        self._formulas[size, order - 1, True] = both
            except Exception as error:
                if order == 2 and isinstance(error, NotImplementedError):
                    break
                why = str(error) if isinstance(error, TracingError) else f"raises {error!r}"
                raise InputError(
                    f"{loss} cannot run in {host}, because its {what} {why}. Write it with "
                    "operators and NumPy's elementwise functions, such as abs, exp, clip and where."
                ) from error
            self.highest = order

    def formula(self, dtype: Any, order: int, with_next: bool = False) -> Formula:
        """For a host's float32 or float64. `with_next` adds the next derivative to the results."""
        return self._formulas[dtype.itemsize, order, with_next]


def _of_residual(loss: Loss) -> bool:
    if type(loss) is ScaledLoss:
        return _of_residual(loss.loss)
    methods = ("row_value", "row_deriv", "row_deriv2")
    return all(getattr(type(loss), name) is getattr(DistanceLoss, name) for name in methods)


def _keeping_nan(row_value: Callable[[Any, Any], Any], y: Any, yhat: Any) -> Any:
    """A comparison in a user's kernel would hide a NaN."""
    return np.where(np.isnan(y) | np.isnan(yhat), np.nan, row_value(y, yhat))
