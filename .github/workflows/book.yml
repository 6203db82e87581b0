# Tests every change, and publishes the default branch's book to GitHub Pages.
name: Test and publish

on:
  push:
  pull_request:
  workflow_dispatch:

permissions:
  contents: read

concurrency:
  group: ${{ github.workflow }}-${{ github.ref }}
  cancel-in-progress: ${{ github.ref_name != github.event.repository.default_branch }}

jobs:
  test:
    runs-on: ubuntu-24.04
    timeout-minutes: 120
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
          fetch-depth: 0 # a test unpacks the released book
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
          cache: pip
          cache-dependency-path: constraints.txt
      - name: Lint, test and build the book
        run: .ci/run
        env:
          TORCH: cpu
          # These give each chapter an "Open in Colab" link, to a notebook that installs this commit.
          PAPERLIB_REPOSITORY: ${{ github.server_url }}/${{ github.repository }}
          PAPERLIB_COMMIT: ${{ github.sha }}
      - uses: actions/upload-pages-artifact@v3
        with:
          path: _build/html

  publish:
    if: github.event_name != 'pull_request' && github.ref == format('refs/heads/{0}', github.event.repository.default_branch)
    needs: test
    runs-on: ubuntu-24.04
    timeout-minutes: 10
    permissions:
      contents: write # for the branch `colab`
      pages: write
      id-token: write
    environment:
      name: github-pages
      url: ${{ steps.deploy.outputs.page_url }}
    steps:
      - id: deploy
        uses: actions/deploy-pages@v4
      - uses: actions/download-artifact@v4
        with:
          name: github-pages
      - name: Put the notebooks on the branch that Colab reads
        env:
          GH_TOKEN: ${{ github.token }}
        run: |
          tar --extract --file artifact.tar ./colab
          cd colab
          gh auth setup-git
          git init --initial-branch colab
          git add .
          git -c user.name=github-actions -c user.email=github-actions@github.com commit --message "Notebooks of $GITHUB_SHA"
          git push --force "$GITHUB_SERVER_URL/$GITHUB_REPOSITORY" colab
