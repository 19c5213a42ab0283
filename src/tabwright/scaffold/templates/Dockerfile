# Two images, built from this folder. Neither runs as root.

# Jenkins, with a newer Python than its Debian has, from which a build makes its own environment.
FROM jenkins/jenkins:lts-jdk21 AS jenkins
USER root
RUN apt-get update \
    && apt-get install --yes --no-install-recommends libffi8 libgomp1 libsqlite3-0 \
    && rm -rf /var/lib/apt/lists/*
COPY --from=python:3.15-slim /usr/local /usr/local
RUN ldconfig && python3 -c "import bz2, ctypes, lzma, sqlite3, ssl"
USER jenkins
RUN jenkins-plugin-cli --plugins \
    configuration-as-code git github-branch-source job-dsl pipeline-graph-view plain-credentials workflow-aggregator
COPY jenkins.yaml /usr/share/jenkins/jenkins.yaml
ENV CASC_JENKINS_CONFIG=/usr/share/jenkins/jenkins.yaml \
    JAVA_OPTS=-Djenkins.install.runSetupWizard=false

# Tabwright and MLflow: the tracking server, and the job outside Jenkins.
FROM python:3.15-slim AS tabwright
RUN apt-get update \
    && apt-get install --yes --no-install-recommends git libgomp1 \
    && rm -rf /var/lib/apt/lists/*
WORKDIR /build
COPY requirements.txt *.whl ci/
RUN pip install --no-cache-dir --requirement ci/requirements.txt \
    && useradd --create-home --uid 1000 tabwright \
    && install --directory --owner tabwright /work
USER tabwright
WORKDIR /work
ENV MLFLOW_DISABLE_TELEMETRY=true
CMD ["tabwright", "fit", "--config", "job.toml"]
