# conda env create -f environment.yml, run in this folder. conda gives Python and pip gives the rest.
name: paperlib
channels: [conda-forge, nodefaults]
dependencies:
  - python=3.11
  - pip
  - pip:
      - --constraint constraints.txt
      - --editable .[dev]
