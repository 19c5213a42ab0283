"""Early stopping: has the latest part of the search gained anything?"""

from dataclasses import dataclass, field

import numpy as np

LEAST_TRIALS = 30  # the whole portfolio, and a fair start at what follows it
LEAST_SLOW_TRIALS, SLOW_WORK = 12, 100.0  # fewer will do once they have taken this many seconds
LATEST_SHARE = 0.4  # of the work
LEAST_GAIN = 0.0015  # as a share of the loss


@dataclass
class Stopper:
    weights: np.ndarray
    _seen: list[tuple[float, np.ndarray]] = field(default_factory=list)

    def converged(self, work: float, trials: int, losses: np.ndarray) -> bool:
        """`losses` are the blend's cross-fitted ones for each row, after `work` seconds of fitting.

        The same rows are compared before and after, so the noise of the rows themselves cancels. The search
        goes on for as long as a gain worth having lies within half a standard error of the one found.
        """
        self._seen.append((work, losses.astype(np.float32)))
        earlier = [index for index, (then, _) in enumerate(self._seen) if then <= (1 - LATEST_SHARE) * work]
        if not earlier:
            return False
        del self._seen[: earlier[-1]]
        known = np.isfinite(losses)
        if trials < (LEAST_TRIALS if work < SLOW_WORK else LEAST_SLOW_TRIALS) or not known.any():
            return False
        gains = ((self._seen[0][1] - losses) * self.weights)[known]
        noise = gains.std() / np.sqrt(len(gains))
        return bool(gains.mean() + noise / 2 <= LEAST_GAIN * (losses * self.weights)[known].mean() + 1e-6)
