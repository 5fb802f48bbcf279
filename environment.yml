name: nirlab
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python>=3.15
  - glslang
  - spirv-tools
  - pip
  # conda-forge has no pygraphviz for this Python, so the libraries come from PyPI.
  - pip:
      - ".[test]"
