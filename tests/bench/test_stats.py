import math

import pandas as pd
import pytest

from tabwright.bench import stats


def test_ties_share_their_ranks():
    scores = pd.DataFrame({"a": [3, 1], "b": [3, 2], "c": [0, 3]})
    assert stats.mean_ranks(scores).to_dict() == {"b": 1.75, "c": 2.0, "a": 2.25}


@pytest.mark.parametrize(("methods", "quantile"), [(2, 1.960), (4, 2.569), (10, 3.164)])
def test_the_critical_difference_matches_demsars_table(methods, quantile):
    expected = quantile * math.sqrt(methods * (methods + 1) / (6 * 14))
    assert stats.critical_difference(methods, 14) == pytest.approx(expected, abs=1e-3)


def test_friedman_on_a_unanimous_order_and_on_too_little():
    scores = pd.DataFrame({"a": [3] * 8, "b": [2] * 8, "c": [1] * 8})
    assert stats.rank_test(scores)[2:4] == pytest.approx((16, math.exp(-8)))
    assert all(
        math.isnan(stats.rank_test(part).p_value) for part in (scores[:1], scores[["a", "b"]], scores * 0)
    )


def test_cliques_are_the_longest_runs():
    assert stats.cliques(pd.Series([1.0, 1.5, 1.9, 2.8, 5.0]), 1.0) == [(0, 2), (2, 3)]


def test_pairs_use_the_tasks_that_both_have():
    ours, theirs = pd.Series([1, 8, 0, 0, None]), pd.Series([2, 1, 0, 5, 1])
    assert stats.tally(ours, theirs) == (4, 1, 1, 2)
    assert stats.loss_ratio(ours, theirs) == pytest.approx((1 / 2 * 8 * 1) ** (1 / 3))


def test_the_pareto_front():
    costs = pd.DataFrame({"loss": [1, 2, 2, 1, 0], "time": [5, 1, 3, 5, None]})
    assert list(stats.pareto_front(costs)) == [True, True, False, True, False]
