"""Charts and blocks as what a reader sees: plotly, matplotlib, HTML and notebook outputs."""
