from tabwright.bench.worker.adapter_tools import log_outcomes


def test_outcomes_are_counted_by_their_last_line(capsys):
    crashes = [f"Traceback:\n  line {line}\nIndexError: no mode\n" for line in (1, 2)]
    log_outcomes(["ok", *crashes])
    assert capsys.readouterr().out == "Trials: 2 x IndexError: no mode\nTrials: 1 x ok\n"
