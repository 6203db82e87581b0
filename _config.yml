title: paperlib
author: the paperlib authors
copyright: "2026"
only_build_toc_files: true
exclude_patterns: [.*, _build, benchmarks, dist, paperlib, runs, tests, "**/executed", "**/.ipynb_checkpoints"]

execute:
  execute_notebooks: cache # paperlib.publish.site.execution runs the chapters and keeps their outputs
  timeout: 900
  stderr_output: error

bibtex_bibfiles: [book/references.bib]

parse:
  myst_enable_extensions: [colon_fence, dollarmath]

sphinx:
  extra_extensions: [paperlib.publish.site.extension, sphinx-mathjax-offline, sphinx.ext.autodoc]
  config:
    nb_custom_formats:
      .py: [jupytext.reads, {fmt: "py:percent"}]
    nb_execution_show_tb: true
    myst_heading_anchors: 3
    default_role: code
    bibtex_reference_style: paperlib # paperlib.publish.site.citations
    bibtex_default_style: plain
    autodoc_typehints: none
    autodoc_member_order: bysource
    html_context: {default_mode: auto}
    html_static_path: [book/_static]
    html_css_files: [paperlib.css]
    html_js_files: [scrolling.js]
    html_theme_options:
      navbar_persistent: []
