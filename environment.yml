# conda env create -f environment.yml && conda activate benchbook && pip install --no-deps .
name: benchbook
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python>=3.11
  - pip
  - backports.zstd>=1.0
  - beautifulsoup4>=4.12
  - cryptography>=42
  - python-duckdb>=1.5
  - filelock>=3.13
  - httpx>=0.27
  - ipykernel>=6.29
  - ipywidgets>=8.1
  - jinja2>=3.1
  - jupyter_client>=8.6
  - jupyterlab>=4.2
  - loky>=3.4
  - markupsafe>=2.1
  - matplotlib-base>=3.9
  - nbconvert>=7.16.5
  - nbformat>=5.10
  - numpy>=2.0
  - pandas>=3.0
  - papermill>=2.6
  - plotly>=7.1
  - pyarrow>=25
  - pydantic>=2.9
  - python-calamine>=0.5
  - pyyaml>=6.0
  - rich>=13.7
  - scipy>=1.14
  - seaborn>=0.13.2
  - typer>=0.18
  - python-tzdata>=2024.1
  - webencodings>=0.5.1
