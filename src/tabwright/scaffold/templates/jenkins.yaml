# Jenkins, configured as code. Its variables come from .env, by way of compose.yaml.
jenkins:
  numExecutors: 1 # a fit takes every core
  slaveAgentPort: -1
  securityRealm:
    local:
      allowsSignup: false
      users:
        - id: admin
          password: ${JENKINS_ADMIN_PASSWORD}
  authorizationStrategy:
    loggedInUsersCanDoAnything:
      allowAnonymousRead: false

credentials:
  system:
    domainCredentials:
      - credentials:
          - string:
              id: github-webhook
              scope: GLOBAL
              secret: ${GITHUB_WEBHOOK_SECRET}
          - usernamePassword:
              id: github-read
              scope: GLOBAL
              username: x-access-token
              password: ${GITHUB_READ_TOKEN}

unclassified:
  location:
    url: http://localhost:8080/
  gitHubPluginConfig:
    hookSecretConfigs: # without one, Jenkins would check no signature
      - credentialsId: github-webhook

jobs:
  # Every branch of the repository itself. Pull requests from forks are not built: they would run strangers' code.
  - script: |
      multibranchPipelineJob('tabwright') {
        branchSources {
          branchSource {
            source {
              github {
                id('tabwright')
                repoOwner('${GITHUB_OWNER}')
                repository('${GITHUB_REPOSITORY_NAME}')
                repositoryUrl('https://github.com/${GITHUB_OWNER}/${GITHUB_REPOSITORY_NAME}')
                configuredByUrl(true)
                credentialsId('github-read')
                traits { gitHubBranchDiscovery { strategyId(3) } }
              }
            }
          }
        }
        triggers { periodicFolderTrigger { interval('1h') } }
        orphanedItemStrategy { discardOldItems { daysToKeep(30) } }
      }
