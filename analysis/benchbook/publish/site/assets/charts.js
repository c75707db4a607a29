// Draws the charts as the address says, and writes the reader's choices into it.

const PLOT_CONFIG = {
  displaylogo: false,
  showSendToCloud: false,
  modeBarButtonsToRemove: ["toImage", "select2d", "lasso2d", "autoScale2d", "zoomIn2d", "zoomOut2d"],
};
const FACET_WIDTH = 200;
const LETTER_WIDTH = 7;
const SMALL_LETTER_WIDTH = 5.5;
const LEAST_CELL_LETTERS = 9;
const MARGINS = 50;
const LEAST_PLOT_WIDTH = 170;
const LEAST_WIDE_CHART = 680;
const EXPORT_WIDTH = 960;
const LINE_HEIGHT = 17;
const AXIS_NAME = /^[xy]axis\d*$/;

// A user's own figure has no title of ours, and its points stand for no runs.
const isOurs = (chart) => "title" in chart.dataset;
const viewsOf = (chart) => (chart.views ??= JSON.parse(chart.dataset.views));
const choiceIn = (view) => Object.entries(view.selector).map((each) => each.join("=")).join(", ");

// State

const keyOf = (chart, what) => `${chart.dataset.name}.${what}`;

// Not every combination was measured: this is the first with the most of these values.
function closestView(views, wanted) {
  const score = (view) => wanted.filter(([label, value]) => (view.selector[label] ?? "") === value).length;
  return views.reduce((best, view) => (score(view) > score(best) ? view : best));
}

function stateOf(chart) {
  const wanted = all("select", chart).map(({ name }) => [name, recalled(keyOf(chart, `by.${name}`))[0]]);
  return {
    view: closestView(viewsOf(chart), wanted),
    hidden: recalled(keyOf(chart, "hide")),
    zoom: recalled(keyOf(chart, "zoom")),
  };
}

function chooseView(chart, changed) {
  const selects = all("select", chart);
  const views = viewsOf(chart).filter((view) => (view.selector[changed.name] ?? "") === changed.value);
  const { selector } = closestView(views, selects.map(({ name, value }) => [name, value]));
  const chosen = selects.map(({ name }) => [keyOf(chart, `by.${name}`), [selector[name] ?? ""]]);
  remember({ ...Object.fromEntries(chosen), [keyOf(chart, "zoom")]: [] });
  showChart(chart);
}

const seriesOf = ({ data, layout }) => [...data, ...(layout.shapes ?? [])];
const seriesName = (series, position) => series.legendgroup || series.name || `#${position}`;
const axisNames = (layout) => Object.keys(layout).filter((name) => AXIS_NAME.test(name));

function hiddenIn(figure) {
  const names = seriesOf(figure).map((each, n) => each.visible === "legendonly" && seriesName(each, n));
  return [...new Set(names.filter(Boolean))];
}

function rememberChart(chart, plot, figure) {
  const hidden = hiddenIn(plot);
  const zoomed = axisNames(plot.layout).filter((name) => {
    const { range, autorange } = plot.layout[name];
    return range && !autorange && String(range) !== String(figure.layout[name]?.range);
  });
  const rounded = (end) => (typeof end === "number" ? Number(end.toPrecision(7)) : end);
  remember({
    // An empty name says that a series which starts hidden is shown.
    [keyOf(chart, "hide")]: hidden.length || !hiddenIn(figure).length ? hidden : [""],
    [keyOf(chart, "zoom")]: zoomed.map((name) => [name, ...plot.layout[name].range.map(rounded)].join("_")),
  });
  chart.seen = stateOf(chart);
  chart.drawnAs = drawingOf(chart);
}

function copyWith(figure, hidden) {
  const copy = structuredClone(figure);
  seriesOf(copy).forEach((series, position) => {
    if (hidden.includes(seriesName(series, position))) series.visible = "legendonly";
    else if (hidden.length && series.visible) series.visible = true;
  });
  return copy;
}

// The ends of a date axis stay text.
const rangesOf = (zoom) =>
  zoom
    .map((each) => each.split("_").map((part) => (Number.isNaN(Number(part)) ? part : Number(part))))
    .filter(([name, ...range]) => AXIS_NAME.test(name) && range.length === 2);

// What the reader sees, for a picture that will not be zoomed out again.
function figureAsSeen({ view, hidden, zoom }) {
  const figure = copyWith(loaded(view.key), hidden);
  for (const [name, ...range] of rangesOf(zoom)) {
    figure.layout[name] = { ...figure.layout[name], range, autorange: false };
  }
  return figure;
}

// Size

const longestLine = (texts) =>
  Math.max(0, ...Array.from(texts ?? []).join("<br>").split("<br>").map((line) => line.length));
const xAxesOf = (layout) => axisNames(layout).filter((name) => name[0] === "x").map((name) => layout[name]);

// Narrower than this, texts would overlap or be cut off, so the chart scrolls instead.
function leastWidth({ data, layout }) {
  const columns = new Set(xAxesOf(layout).map((axis) => axis.domain?.[0] ?? 0)).size;
  const rowName = longestLine(layout.yaxis?.ticktext);
  if (data[0]?.type === "heatmap" && data[0].texttemplate) {
    const cell = Math.max(LEAST_CELL_LETTERS, longestLine(layout.xaxis?.ticktext));
    return (rowName + cell * (data[0].z?.[0]?.length ?? 0)) * LETTER_WIDTH + MARGINS;
  }
  if (columns > 1) return Math.max(LEAST_WIDE_CHART, rowName * LETTER_WIDTH + columns * FACET_WIDTH);
  const title = longestLine(layout.annotations?.map((each) => each.text ?? ""));
  return Math.max(rowName * SMALL_LETTER_WIDTH + LEAST_PLOT_WIDTH, title * LETTER_WIDTH + MARGINS);
}

// Titles and row captions would leave a phone no room for the data.
function compact(layout) {
  for (const title of layout.annotations ?? []) title.font = { size: 11 };
  if (longestLine(layout.yaxis?.ticktext) <= 12) return;
  layout.yaxis.tickfont = { size: 10 };
  for (const { title } of xAxesOf(layout)) {
    if (title?.text) Object.assign(title, { text: title.text.replace(" (", "<br>("), font: { size: 11 } });
  }
}

// Drawing

const drawingOf = (chart) => JSON.stringify([stateOf(chart), chart.clientWidth]);

// All that needs no data, so that the page has its height before any chart is drawn.
function prepareChart(chart) {
  const { view } = (chart.seen = stateOf(chart));
  chart.querySelector(".plot").style.height = `${view.height}px`;
  chart.onchange = ({ target }) => chooseView(chart, target);
  for (const select of all("select", chart)) select.value = view.selector[select.name] ?? "";
  for (const link of all("a[data-format]", chart)) {
    link.href = view.image ? `${view.image}.${link.dataset.format}` : "#";
    link.download = `${view.download}.${link.dataset.format}`;
    link.onclick = (event) => saveImage(chart, link.dataset.format, event);
  }
}

async function showChart(chart) {
  const plot = chart.querySelector(".plot");
  const state = stateOf(chart);
  const drawing = (chart.drawnAs = drawingOf(chart));
  prepareChart(chart);
  try {
    const figure = await load(state.view.key);
    if (chart.drawnAs === drawing) await draw(chart, plot, figure, state);
  } catch (error) {
    fail(plot, error);
  }
}

async function draw(chart, plot, figure, { hidden, zoom }) {
  const { data, layout } = copyWith(figure, hidden);
  const room = chart.clientWidth;
  layout.width = Math.max(room, leastWidth(figure));
  // On a touch screen a drag must scroll the page.
  if (matchMedia("(pointer: coarse)").matches) layout.dragmode = false;
  if (isOurs(chart) && room < LEAST_WIDE_CHART) compact(layout);
  plot.style.width = `${layout.width}px`;
  chart.classList.toggle("wide", layout.width > room);
  await Plotly.newPlot(plot, data, layout, PLOT_CONFIG);
  // Zooming afterwards leaves the whole figure as what a double click returns to.
  const ranges = rangesOf(zoom).map(([name, ...range]) => [`${name}.range`, range]);
  if (ranges.length) await Plotly.relayout(plot, Object.fromEntries(ranges));
  for (const change of ["plotly_restyle", "plotly_relayout", "plotly_update"]) {
    plot.on(change, () => rememberChart(chart, plot, figure));
  }
  if (isOurs(chart)) leadToRuns(plot);
}

// From a point to its runs

const runsOf = (point) => {
  const ids = String(point?.customdata?.[0] ?? "");
  return /^\d+(,\d+)*$/.test(ids) ? ids : "";
};

function leadToRuns(plot) {
  plot.on("plotly_hover", ({ points }) => plot.classList.toggle("on-point", points.some(runsOf)));
  plot.on("plotly_unhover", () => plot.classList.remove("on-point"));
  plot.on("plotly_click", ({ points }) => {
    const point = points.find(runsOf);
    if (!point) return;
    if (lastPress?.pointerType === "touch") return showReadout(plot, point);
    keepScroll();
    location.href = runHref(plot, runsOf(point));
  });
}

// A finger cannot hover, so a tap tells the value, and offers the runs.
let lastPress;
addEventListener("pointerdown", (press) => {
  lastPress = press;
  if (!press.target.closest(".readout")) closeReadout();
}, true);

const closeReadout = () => document.querySelector(".readout")?.remove();

function showReadout(plot, point) {
  const told = (point.hovertext ?? `${point.x}, ${point.y}`).replaceAll("<br>", "\n");
  const textContent = new DOMParser().parseFromString(told, "text/html").body.textContent;
  const link = runLink(plot, runsOf(point));
  link.prepend("Open ");
  const readout = element("div", { className: "readout", role: "status" });
  readout.append(element("p", { textContent }), link);
  // Away from the finger, whose tap would otherwise end on the link.
  readout.classList.toggle("above", lastPress.clientY > innerHeight / 2);
  closeReadout();
  document.body.append(readout);
}

// Saving

const plotlyText = (text) => text.replaceAll("&", "&amp;").replaceAll("<", "&lt;").replaceAll(">", "&gt;");

// The exported file serves, unless there is none or the reader has changed the figure.
async function saveImage(chart, format, click) {
  const state = stateOf(chart);
  if (state.view.image && !state.hidden.length && !state.zoom.length) return;
  click.preventDefault();
  await load(state.view.key);
  const figure = figureAsSeen(state);
  figure.layout.height = state.view.height;
  if (isOurs(chart)) addHeading(figure.layout, chart, state.view);
  const size = { width: Math.max(EXPORT_WIDTH, leastWidth(figure)), height: figure.layout.height };
  const scale = format === "png" ? 2 : 1;
  await Plotly.downloadImage(figure, { format, ...size, scale, filename: state.view.download });
}

function addHeading(layout, chart, view) {
  const title = chart.dataset.title + (choiceIn(view) && ` (${choiceIn(view)})`);
  const notes = chart.querySelector("header + .note")?.textContent.match(/\S.{0,135}(?=\s|$)|\S+/g) ?? [];
  const subtitle = { text: notes.map(plotlyText).join("<br>"), font: { size: 12, color: "#52606d" } };
  layout.title = { text: plotlyText(title), subtitle, x: 0.01, y: 1, yanchor: "top", pad: { t: 14 } };
  const added = 40 + LINE_HEIGHT * notes.length;
  layout.margin.t += added;
  layout.height += added;
}
