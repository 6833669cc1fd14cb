# The full stack, real MXNet included where it has a wheel (Linux and Intel macOS):
#     conda env create -f environment.yml && conda activate ndkit && ndkit lab
# Do not add CuPy to it: that needs NumPy 2, which breaks MXNet.
name: ndkit
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.11
  - numpy=1.26  # the last NumPy that MXNet 1.9.1 runs on
  - jupyterlab
  - ipywidgets
  - matplotlib-base
  - scikit-image
  - pip
  - pip:
      - numpy<2
      - .[lab,mxnet]
