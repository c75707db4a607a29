"""What leaves benchbook: the site, the notebooks in JupyterLab, and the data package."""
