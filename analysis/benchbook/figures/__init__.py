"""Tables as figures and pages: a chart is described once, then drawn by plotly or matplotlib."""
