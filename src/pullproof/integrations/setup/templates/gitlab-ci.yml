pullproof:
  stage: test
  image: python:3.13
  needs: []
  inherit:
    default: false
  variables:
    GIT_DEPTH: 0 # co-change reads the history
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
  before_script:
    - pip install "git+URL@REVISION"
  script:
    - pullproof check --output gitlab=pullproof.json --output html=pullproof.html
  artifacts:
    when: always
    paths: [pullproof.html]
    reports:
      codequality: pullproof.json
