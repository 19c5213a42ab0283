# Copy .env.example to .env and fill it in. Then, in this folder: docker compose up --detach --build
# Jenkins and MLflow listen on this machine's loopback only. ngrok lets in GitHub's signed webhook and nothing else.
name: tabwright

services:
  jenkins:
    build: { context: ., target: jenkins }
    restart: unless-stopped
    ports: ["127.0.0.1:8080:8080"]
    volumes: ["jenkins:/var/jenkins_home"]
    environment:
      JENKINS_ADMIN_PASSWORD: ${JENKINS_ADMIN_PASSWORD:?set it in .env}
      GITHUB_OWNER: ${GITHUB_OWNER:?set it in .env}
      GITHUB_REPOSITORY_NAME: ${GITHUB_REPOSITORY_NAME:?set it in .env}
      GITHUB_READ_TOKEN: ${GITHUB_READ_TOKEN:?set it in .env}
      GITHUB_WEBHOOK_SECRET: ${GITHUB_WEBHOOK_SECRET:?set it in .env}
      KAGGLE_API_TOKEN: ${KAGGLE_API_TOKEN:-}
      MLFLOW_TRACKING_URI: http://mlflow:5000

  mlflow:
    build: { context: ., target: tabwright }
    restart: unless-stopped
    ports: ["127.0.0.1:5000:5000"]
    volumes: ["mlflow:/work"]
    environment:
      MLFLOW_SERVER_ENABLE_JOB_EXECUTION: "false"
    command:
      - mlflow
      - server
      - --host=0.0.0.0 # of the container
      - --port=5000
      - --workers=1
      - --allowed-hosts=mlflow:5000,localhost:*,127.0.0.1:*
      - --backend-store-uri=sqlite:///mlflow.db
      - --artifacts-destination=artifacts

  ngrok:
    image: ngrok/ngrok:3
    restart: unless-stopped
    depends_on: [jenkins]
    environment:
      NGROK_AUTHTOKEN: ${NGROK_AUTHTOKEN:?set it in .env}
    configs:
      - { source: webhook-only, target: /etc/webhook-only.yaml }
    command:
      - http
      - jenkins:8080
      - --url=${NGROK_DOMAIN:?set it in .env}
      - --traffic-policy-file=/etc/webhook-only.yaml
      - --inspect=false

configs:
  webhook-only: # Written here, because Compose fills in the secret and ngrok would not.
    content: |
      on_http_request:
        - expressions: ["req.url.path != '/github-webhook/' || req.method != 'POST'"]
          actions:
            - type: deny
              config: { status_code: 404 }
        - actions:
            - type: verify-webhook
              config: { provider: github, secret: "${GITHUB_WEBHOOK_SECRET:?set it in .env}" }

volumes:
  jenkins:
  mlflow:
