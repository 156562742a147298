# Checks merge requests, releases what a merge changed, and publishes the catalogue's site.
# Written by "cortex init --ci gitlab".
#
# The comment and the release need the masked CI/CD variable CORTEX_GITLAB_TOKEN: a project access
# token with the api scope. Without it the review is among the job's artifacts.

.cortex%SUFFIX%:
  image: python:3.12
  variables:
    CORTEX_SOURCE: %URL%
    CORTEX_FOLDER: %FOLDER%
  before_script:
    # From git, never by name: on a package index, that name may be someone else's.
    - |
      if [ -z "$CORTEX_SOURCE" ]; then
        echo "Set the CI/CD variable CORTEX_GIT_URL to Cortex's git URL."
        exit 1
      fi
      pip install --quiet "git+${CORTEX_SOURCE#git+}"
      cd "$CORTEX_FOLDER"

cortex-check%SUFFIX%:
  extends: .cortex%SUFFIX%
  stage: test
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
  script:
    - cortex ci --fail-on privilege
  artifacts:
    when: always
    expose_as: Cortex review
    paths: [cortex-review.md]
    reports:
      codequality: cortex-report.json

cortex-bump%SUFFIX%:
  extends: .cortex%SUFFIX%
  stage: deploy
  resource_group: cortex-bump
  variables:
    GIT_DEPTH: "0"
  rules:
    - if: $CI_COMMIT_BRANCH == $CI_DEFAULT_BRANCH && $CORTEX_GITLAB_TOKEN
  script:
    # If another merge lands first, the releases are worked out again on top of it.
    - |
      git config user.name "Cortex"
      git config user.email "cortex@noreply.$CI_SERVER_HOST"
      helper='!f() { echo username=cortex; echo "password=$CORTEX_GITLAB_TOKEN"; }; f'
      for _ in 1 2 3; do
        git fetch --quiet origin "$CI_DEFAULT_BRANCH"
        git reset --quiet --hard FETCH_HEAD
        cortex bump --base HEAD
        git add --all .
        if git diff --cached --quiet; then exit 0; fi
        git commit --quiet --message "Release the catalogue"
        if git -c credential.helper= -c credential.helper="$helper" push "$CI_PROJECT_URL.git" "HEAD:refs/heads/$CI_DEFAULT_BRANCH"; then exit 0; fi
      done
      echo "Cannot push to $CI_DEFAULT_BRANCH. If it is protected, bump inside merge requests instead."
      exit 1

# Add a pipeline schedule to turn this on. The check above posts the review on its merge request.
cortex-update%SUFFIX%:
  extends: .cortex%SUFFIX%
  stage: deploy
  rules:
    - if: $CI_PIPELINE_SOURCE == "schedule" && $CORTEX_GITLAB_TOKEN
  script:
    - |
      git config user.name "Cortex"
      git config user.email "cortex@noreply.$CI_SERVER_HOST"
      helper='!f() { echo username=cortex; echo "password=$CORTEX_GITLAB_TOKEN"; }; f'
      cortex update --major
      git add --all .
      if git diff --cached --quiet; then exit 0; fi
      # The same updates get the same branch, which may have someone's approval on it by now.
      topic="cortex/update%SUFFIX%-$(git diff --cached -- . ':!projects' | git hash-object --stdin | cut -c1-8)"
      if git ls-remote --exit-code --heads origin "$topic"; then exit 0; fi
      git commit --quiet --message "Update the agents' files"
      git -c credential.helper= -c credential.helper="$helper" push -o merge_request.create -o "merge_request.target=$CI_DEFAULT_BRANCH" "$CI_PROJECT_URL.git" "HEAD:refs/heads/$topic"

# A private project's site may be public, so this waits for the variable CORTEX_PAGES.
cortex-site%SUFFIX%:
  extends: .cortex%SUFFIX%
  stage: deploy
  variables:
    GIT_DEPTH: "0"
  rules:
    - if: $CI_COMMIT_BRANCH == $CI_DEFAULT_BRANCH && $CORTEX_PAGES
  script:
    - cortex site build --out "$CI_PROJECT_DIR/cortex-site"
  pages:
    publish: cortex-site
  artifacts:
    paths: [cortex-site]
