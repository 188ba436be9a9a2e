pullproof:
  stage: test
  image: python:3.13
  needs: []
  inherit:
    default: [tags] # the runners, and not the image or the scripts
  variables:
    GIT_DEPTH: 0 # co-change reads the history
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
  before_script:
    - pip install "pullproof[fast] @ git+URL@REVISION"
  script:
    - pullproof check --output gitlab=pullproof.json --output html=pullproof.html
  artifacts:
    when: always
    paths: [pullproof.html]
    reports:
      codequality: pullproof.json

# Code Quality shows only what differs from the target branch's report, so that needs one too.
pullproof-base:
  stage: test
  image: python:3.13
  needs: []
  inherit:
    default: [tags] # the runners, and not the image or the scripts
  variables:
    GIT_STRATEGY: none
  rules:
    - if: $CI_COMMIT_BRANCH == $CI_DEFAULT_BRANCH
  script:
    - echo '[]' > pullproof.json
  artifacts:
    reports:
      codequality: pullproof.json
