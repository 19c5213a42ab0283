import numpy as np
import pytest
from tables import mixed, quick

import tabwright
from tabwright.common import machine
from tabwright.search.spaces import Choice, Range, Space
from tabwright.search.stopping import LEAST_SLOW_TRIALS, LEAST_TRIALS, SLOW_WORK, Stopper
from tabwright.search.strategies import BayesianSearch, History, RandomSearch
from tabwright.search.trials import Trial


def explore(strategy, objective, trials, seed=0):
    finished = []
    for number in range(trials):
        candidate = strategy.propose(number, History(finished, []), np.random.default_rng([seed, number]))
        if candidate is None:
            break
        score = objective(**candidate.options)
        finished.append(Trial(number, candidate, "failed" if score is None else "ok", score=score))
    return finished


def test_bayesian_search_beats_random_search_and_learns_from_failures():
    space = Space(
        {"toy": {"x": Range(0, 1), "y": Range(0.001, 1, log=True), "kind": Choice(("a", "b", "c"))}}
    )

    def bowl(x, y, kind):
        return None if kind == "c" else (x - 0.3) ** 2 + (np.log10(y) / 3 + 0.5) ** 2 + 0.2 * (kind == "a")

    def outcome(strategy):
        runs = [explore(strategy, bowl, 30, seed) for seed in range(4)]
        best = np.mean([min(trial.score for trial in run if trial.status == "ok") for run in runs])
        return best, sum(trial.status == "failed" for run in runs for trial in run)

    bayesian, random = outcome(BayesianSearch(space, lambda trial: trial.score)), outcome(RandomSearch(space))
    assert bayesian[0] < random[0] / 3 and bayesian[1] < random[1]


def test_a_small_space_is_searched_once_through():
    space = Space(
        {"toy": {"a": Choice((1, 2)), "b": Range(5, 15, step=5, when=lambda options: options["a"] == 2)}}
    )
    trials = explore(BayesianSearch(space, lambda trial: trial.score), lambda a, b=0: a + b, 20)
    assert sorted(trial.score for trial in trials) == [1, 7, 12, 17]


def test_stopping_sees_a_small_steady_gain_under_much_larger_noise():
    losses = np.random.default_rng(0).exponential(size=300)

    def stops(gain):
        stopper = Stopper(np.ones(300))
        return [stopper.converged(work, LEAST_TRIALS, losses * (1 - gain * work)) for work in (1, 2)][-1]

    assert stops(0.0) and not stops(0.01)


def test_slow_trials_may_stop_sooner_than_quick_ones():
    def stops(work, trials):
        stopper = Stopper(np.ones(10))
        return [stopper.converged(done, trials, np.ones(10)) for done in (work / 2, work)][-1]

    assert stops(SLOW_WORK, LEAST_SLOW_TRIALS)
    assert not stops(SLOW_WORK / 2, LEAST_SLOW_TRIALS)
    assert not stops(SLOW_WORK, LEAST_SLOW_TRIALS - 1)


def test_a_seed_gives_the_same_model_on_any_number_of_cores(tmp_path):
    """Enough trials to leave the portfolio, so that proposals depend on results."""
    for cores in (1, 2):
        run = quick(mixed(rows=200), trials=22, cores=cores, learners=["boosting", "kernel_ridge"])
        run.model.save(tmp_path / str(cores))
    assert (tmp_path / "1").read_bytes() == (tmp_path / "2").read_bytes()


def test_a_run_stops_early_once_nothing_is_left_to_gain():
    table = mixed().assign(y=lambda frame: frame.visits > 2)
    with pytest.warns(tabwright.TabwrightWarning, match="gives the target away"):
        run = tabwright.fit(table, "y", time_budget=200, learners=["kernel_ridge"], metric="log_loss")
    assert run.record.reason == "the blend had stopped improving"


@pytest.mark.usefixtures("inline")
@pytest.mark.parametrize(("blend", "weights"), [("best", [1]), ("vote", [1 / 2] * 2)])
def test_other_blends_and_strategies(blend, weights):
    board = quick(
        mixed(), trials=5, strategy="random", blend=blend, learners=["kernel_ridge", "linear"]
    ).leaderboard
    assert board.weight[board.weight > 0].tolist() == weights and board.weight[0] > 0


@pytest.mark.usefixtures("inline")
def test_a_latency_limit_is_kept_on_a_machine_slower_than_modelled(monkeypatch):
    def seconds(model):
        return 5e-9 * sum(member.nanoseconds for part in model.blend.parts for member in part.members)

    monkeypatch.setattr("tabwright.runs.latency.Latency._measure", lambda self, model: seconds(model))
    table, settings = mixed("regression"), {"trials": 3, "learners": ["boosting", "kernel_ridge", "linear"]}
    free = seconds(quick(table, **settings).model)
    assert 0 < seconds(quick(table, max_latency=free / 4, **settings).model) <= free / 4
    with pytest.warns(tabwright.TabwrightWarning, match="keeps max_latency"):
        quick(table, max_latency=2e-8, **settings)


@pytest.mark.usefixtures("inline")
def test_a_generous_latency_limit_is_measured_and_changes_nothing():
    table = mixed()
    assert (
        quick(table, max_latency=1).model.predict_proba(table) == quick(table).model.predict_proba(table)
    ).all()


def test_a_containers_memory_cap_is_obeyed(tmp_path, monkeypatch):
    (tmp_path / "memory.max").write_text("max\n")
    monkeypatch.setattr(machine, "CGROUP", tmp_path)
    unlimited = machine.free_memory()
    (tmp_path / "memory.max").write_text("900000000\n")
    assert machine.free_memory() < min(9e8, unlimited)
    assert machine.usable_cores(64) == 1


def test_a_containers_cpu_quota_is_obeyed(monkeypatch):
    monkeypatch.setattr(machine, "cpu_count", lambda: 1)  # joblib's, which reads the quota
    assert machine.usable_cores(None) == machine.usable_cores(8) == 1


@pytest.mark.usefixtures("inline")
@pytest.mark.filterwarnings("ignore::tabwright.TabwrightWarning")
@pytest.mark.parametrize(
    ("spare", "status", "note"), [(2e5, "ok", "sampled to"), (0, "skipped", "would not fit")]
)
def test_a_candidate_too_large_for_memory_is_sampled_or_skipped(monkeypatch, spare, status, note):
    monkeypatch.setattr("tabwright.workers.inline.free_memory", lambda: machine.PROCESS_BYTES / 1.6 + spare)
    (row,) = quick(mixed(rows=2000)).leaderboard.itertuples()
    assert row.status == status and note in row.note
