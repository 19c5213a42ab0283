"""Making a booster cheaper, by giving up first what costs it least."""

from collections.abc import Callable

from tabwright.learners.job import Options, Shape

LEAST_ROWS = 1000
SHORTFALL = 4  # in the end the deadline may stop the course at one part in so many


class Sizing:
    """A booster's options on their way to a `share` of their cost. `training` models its seconds."""

    def __init__(
        self,
        given: Options,
        defaults: Options,
        training: Callable[[Options, Shape], float],
        shape: Shape,
        share: float,
    ) -> None:
        self.options = {**defaults, **given}
        self._given, self._defaults, self._training, self._shape = given, defaults, training, shape
        self._allowed = share * (self._preparing + training(self.options, shape))
        if self.options["view"] == "derived" and self._preparing > 0.6 * self._allowed:
            self.options["view"] = "encoded"

    @property
    def need(self) -> float:
        """The time that training would take, over the time that it has."""
        return self._training(self.options, self._shape) / max(
            self._allowed - self._preparing, self._allowed / 2
        )

    def raise_rate(self, most: float) -> None:
        rate = self.options["rate"]
        self.options["rate"] = max(rate, min(rate * self.need, most))

    def sample(self) -> Options | None:
        """Last, fewer rows. Returns the options that were given or changed, if enough rows are left."""
        rows = self._shape.rows_for(self.options)
        share = min((SHORTFALL / self.need) ** (2 / 3), 0.7 * self._allowed / self._preparing)
        if share < 1 and rows > LEAST_ROWS:
            self.options["rows"] = int(rows * share)
        if self.options.get("rows", LEAST_ROWS) < LEAST_ROWS:
            return None
        stated = self.options.items()
        return {
            name: value for name, value in stated if name in self._given or value != self._defaults.get(name)
        }

    @property
    def _preparing(self) -> float:
        return self._shape.preparing_seconds(self.options)
