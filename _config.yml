title: "Bandits: from Optimism to Pessimism"
author: the course's authors
copyright: "2027"

# Both are needed to keep other files out of the build.
only_build_toc_files: true
exclude_patterns: [_build, .venv, build, grades, ".*", "**.ipynb_checkpoints"]

execute:
  execute_notebooks: cache # tools/book_extension.py empties and refills it for each build
  timeout: 300
  stderr_output: error

parse:
  myst_enable_extensions: [amsmath, dollarmath, colon_fence, deflist]

bibtex_bibfiles: [chapters/references.bib]

html:
  home_page_in_navbar: true
  extra_footer: Text and figures are licensed under CC BY 4.0, and code under the MIT licence.

launch_buttons:
  binderhub_url: "" # tools/book_extension.py sets this if the book has a public address

sphinx:
  extra_extensions: [sphinx_proof, sphinx_exercise, sphinx-mathjax-offline]
  local_extensions:
    tools.book_extension: .
  config:
    language: en_GB
    html_context: { default_mode: auto }
    nb_ipywidgets_js: {} # the static sliders need no widget manager from another host
    nb_merge_streams: true
    nb_execution_show_tb: true
    bibtex_default_style: plain
    myst_heading_anchors: 3
    # For the library reference.
    add_module_names: false
    autodoc_default_options: { members: true, member-order: bysource }
    autodoc_inherit_docstrings: false
    autodoc_typehints: none
    default_role: literal
