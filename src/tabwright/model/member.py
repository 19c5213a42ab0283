"""A member: one fitted learner, frozen as a view, a chain of forms and a link."""

from typing import Literal

import numpy as np

from tabwright.common.plain import Plain, require
from tabwright.features.encoding import Batch, Encoding
from tabwright.features.preprocessing import Preprocessing
from tabwright.features.views import View
from tabwright.model.binned import BinnedForest
from tabwright.model.forest import Forest
from tabwright.model.gaussians import Gaussians
from tabwright.model.kernel import Kernel
from tabwright.model.neighbours import Neighbours
from tabwright.model.network import Dense, Periodic
from tabwright.model.support_vectors import SupportVectors

Form = Forest | Dense | Periodic | Kernel | BinnedForest | Gaussians | Neighbours | SupportVectors
Link = Literal["identity", "logits", "exp"]
CALL_NANOSECONDS = 5.0  # the interpreter's share of a step, spread over a chunk of rows


class Member(Plain, frozen=True):
    """Predicts outputs: the standardised target, the second class's probability, or one for each class."""

    view: View | Preprocessing
    forms: tuple[Form, ...]
    link: Link = "identity"
    offset: float = 0.0  # added after the link

    def __call__(self, batch: Batch) -> np.ndarray:
        return self.on_view(self.view(batch))

    def on_view(self, matrix: np.ndarray) -> np.ndarray:
        for form in self.forms:
            matrix = form(matrix)
        outputs = apply_link(self.link, matrix)
        return outputs + self.offset if self.offset else outputs

    @property
    def nanoseconds(self) -> float:
        """The modelled cost of a row on one core. Modelled, so that pruning repeats under a seed."""
        return self.view.nanoseconds + sum(form.nanoseconds + CALL_NANOSECONDS for form in self.forms)

    def check(self, encoding: Encoding, outputs: int) -> None:
        width = self.view.check(encoding)
        for form in self.forms:
            width = form.check(width)
        require(width == outputs, f"a member should have {outputs} outputs, found {width}")


def natural_link(classes: int) -> Link:
    return "logits" if classes else "identity"


def apply_link(link: Link, raw: np.ndarray) -> np.ndarray:
    raw = raw.astype(np.float64)
    if link == "identity":
        return raw
    if link == "exp":
        return np.exp(np.minimum(raw, 50))
    if raw.shape[-1] == 1:
        return 1 / (1 + np.exp(np.minimum(-raw, 700)))
    odds = np.exp(raw - raw.max(axis=-1, keepdims=True))
    return odds / odds.sum(axis=-1, keepdims=True)


def logits(probabilities: np.ndarray) -> np.ndarray:
    """The inverse of the link `logits`, kept finite."""
    clipped = np.clip(probabilities, 1e-7, 1 - 1e-7)
    return np.log(clipped / (1 - clipped) if clipped.shape[-1] == 1 else clipped)
