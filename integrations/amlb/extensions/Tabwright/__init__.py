"""The half of the extension that runs in the AutoML Benchmark's own environment."""

from amlb.utils import call_script_in_same_dir


def setup(*args, **kwargs):
    call_script_in_same_dir(__file__, "setup.sh", *args, **kwargs)


def run(dataset, config):
    from frameworks.shared.caller import run_in_venv

    files = {
        "train": dataset.train.data_path("parquet"),
        "test": dataset.test.data_path("parquet"),
        "target": dataset.target.name,
        "task": dataset.type.name,
    }
    return run_in_venv(__file__, "exec.py", input_data=files, dataset=dataset, config=config)
