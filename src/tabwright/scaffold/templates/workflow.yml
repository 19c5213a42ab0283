# Runs job.toml on every push. Delete this file if Jenkins does that for you.
name: Tabwright

on:
  push:
  workflow_dispatch:

permissions:
  contents: read

concurrency:
  group: tabwright-${{ github.ref }}

jobs:
  fit:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version: "3.15"
          cache: pip
          cache-dependency-path: ci/requirements.txt
      - name: Environment
        run: python3 -m venv --clear .venv-job
      - name: Install
        run: .venv-job/bin/pip install --quiet --requirement ci/requirements.txt
      - name: Fit, test, track and gate
        run: .venv-job/bin/tabwright fit --config job.toml
        env: # Each secret is optional. Without a tracker, the run is logged to mlflow.db and uploaded below.
          KAGGLE_API_TOKEN: ${{ secrets.KAGGLE_API_TOKEN }}
          MLFLOW_TRACKING_URI: ${{ secrets.MLFLOW_TRACKING_URI }}
          MLFLOW_TRACKING_USERNAME: ${{ secrets.MLFLOW_TRACKING_USERNAME }}
          MLFLOW_TRACKING_PASSWORD: ${{ secrets.MLFLOW_TRACKING_PASSWORD }}
      - uses: actions/upload-artifact@v4
        if: ${{ !cancelled() }}
        with:
          name: run
          path: |
            runs/job/
            mlflow.db
