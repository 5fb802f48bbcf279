name: nirlab
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python>=3.11
  - anywidget>=0.9
  - ipywidgets>=8.1
  - jupyterlab>=4.2
  - networkx>=3.2
  - numpy>=2.0
  - pygraphviz>=1.14
  - python-graphviz>=0.20
  - tqdm>=4.66
  - glslang
  # For the tests.
  - hypothesis
  - nbclient
  - pytest>=8
  - pytest-xdist
  - spirv-tools
  - pip
  - pip:
      - "."
      - playwright
