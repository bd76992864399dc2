# Builds a site's locked stack, tests it, and adds it to a binary cache on the project's registry.
# It expects a runner that has hpcpkg on PATH, and stack.yaml, stack.lock and ci.pub in the
# repository. HPCPKG_KEY is a protected CI variable of type File.
# stack.yaml has the same name and cache, with the value of CI_REGISTRY_IMAGE written out:
#   name: 2027a
#   caches: [{url: "oci://registry.example.org/group/project/hpcpkg-cache", key: ci.pub}]
variables:
  STACK: 2027a
  CACHE: oci://$CI_REGISTRY_IMAGE/hpcpkg-cache
  HPCPKG_REGISTRY_USER: $CI_REGISTRY_USER
  HPCPKG_REGISTRY_PASSWORD: $CI_REGISTRY_PASSWORD
  HPCPKG_ROOT: $CI_PROJECT_DIR/root

review:
  stage: build
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
  script:
    - git fetch origin "$CI_MERGE_REQUEST_TARGET_BRANCH_NAME"
    - git show FETCH_HEAD:stack.lock > before.lock
    - hpcpkg diff before.lock stack.lock

stack:
  stage: build
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
    - if: $CI_COMMIT_BRANCH == $CI_DEFAULT_BRANCH
  script:
    - hpcpkg install -f stack.yaml --locked --keep-going --junit out/build.xml --summary out/summary.json --logs out/logs
    - hpcpkg test --stack "$STACK" --junit out/tests.xml
    - hpcpkg sbom --stack "$STACK" > out/sbom.spdx.json
    - if [ "$CI_COMMIT_BRANCH" = "$CI_DEFAULT_BRANCH" ]; then hpcpkg cache push --key "$HPCPKG_KEY" "$CACHE" --stack "$STACK"; fi
  artifacts:
    when: always
    paths: [out/]
    reports:
      junit: out/*.xml
