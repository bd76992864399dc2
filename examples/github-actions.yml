# Builds a site's locked stack, tests it, and adds it to a binary cache on GitHub's registry.
# It expects a runner that has hpcpkg on PATH, and stack.yaml, stack.lock and ci.pub in the
# repository. The secret HPCPKG_KEY holds the private key.
# Write your organisation, in lower case, for my-site. stack.yaml has the same name and cache:
#   name: 2027a
#   caches: [{url: "oci://ghcr.io/my-site/hpcpkg-cache", key: ci.pub}]
name: stack
on:
  pull_request:
  push:
    branches: [main]
permissions:
  contents: read
  packages: write
env:
  STACK: 2027a
  CACHE: oci://ghcr.io/my-site/hpcpkg-cache
  HPCPKG_REGISTRY_USER: ${{ github.actor }}
  HPCPKG_REGISTRY_PASSWORD: ${{ secrets.GITHUB_TOKEN }}
  HPCPKG_ROOT: ${{ github.workspace }}/root
jobs:
  stack:
    runs-on: self-hosted
    steps:
      - uses: actions/checkout@v4
      - name: Show what the change rebuilds
        if: github.event_name == 'pull_request'
        run: |
          git fetch origin "$GITHUB_BASE_REF"
          git show FETCH_HEAD:stack.lock > before.lock
          hpcpkg diff before.lock stack.lock
      - name: Build and test
        run: |
          hpcpkg install -f stack.yaml --locked --keep-going --junit out/build.xml --summary out/summary.json --logs out/logs
          hpcpkg test --stack "$STACK" --junit out/tests.xml
          hpcpkg sbom --stack "$STACK" > out/sbom.spdx.json
      - name: Push the binaries
        if: github.event_name == 'push'
        env:
          KEY_TEXT: ${{ secrets.HPCPKG_KEY }}
        run: |
          (umask 077 && printf '%s\n' "$KEY_TEXT" > "$RUNNER_TEMP/key")
          hpcpkg cache push --key "$RUNNER_TEMP/key" "$CACHE" --stack "$STACK"
      - uses: actions/upload-artifact@v4
        if: always()
        with:
          name: reports
          path: out/
