// Paper cannot scroll, unfold or switch tabs, and is as wide from a phone as from a desk. So each
// chart and table gets a copy made for it. A browser waits for nothing here: the data is loaded.

const PAPER_WIDTH = 700;
// Charts are drawn larger and tables may shrink, both to no less than 7.5 pt.
const CHART_WIDTH = 820;
const CHART_HEIGHT = 940;
const LEAST_TABLE_ZOOM = 0.89;
const MOST_ROWS_KEPT_TOGETHER = 15;
const MOST_VIEWS_PRINTED = 8;
const MOST_FOLDED_ROWS = 100;
const LONGEST_UNWRAPPED_ON_PAPER = 24;

const isPrinted = (node) => !node.closest(".unprinted");

// A chart is printed as the reader left it.
const printedState = (chart) => chart.seen ?? { view: viewsOf(chart)[0], hidden: [], zoom: [] };

function printedViews(chart) {
  const { view } = printedState(chart);
  return [view, ...viewsOf(chart).filter((each) => each !== view)].slice(0, MOST_VIEWS_PRINTED);
}

function loadForPaper() {
  const views = all("figure.chart").filter(isPrinted).flatMap(printedViews);
  return Promise.allSettled(views.map((view) => load(view.key)));
}

function clearPaper() {
  for (const copy of all(".on-paper")) copy.remove();
  for (const original of all(".copied")) original.classList.remove("copied");
}

function preparePaper() {
  clearPaper();
  const bench = document.body.appendChild(element("div", { className: "bench" }));
  for (const table of all(".bb-scroll > table, .bb-scroll > div > table").filter(isPrinted)) {
    table.closest(".bb-scroll").append(tableOnPaper(table, bench));
    table.classList.add("copied");
  }
  for (const chart of all("figure.chart").filter(isPrinted)) chartOnPaper(chart, bench);
  bench.remove();
  const folds = all("details:not([open])");
  for (const fold of folds) fold.open = true;
  addEventListener("afterprint", () => folds.forEach((fold) => (fold.open = false)), { once: true });
}

function chartOnPaper(chart, bench) {
  const state = printedState(chart);
  const views = printedViews(chart).filter((view) => loaded(view.key));
  if (views[0] !== state.view) return;
  const count = viewsOf(chart).length;
  const copies = views.map((view, position) => {
    const copy = element("div", { className: "on-paper view" });
    const extent = count > views.length ? ` The first ${views.length} are printed.` : "";
    const textContent = `${chart.dataset.title}: ${choiceIn(view)}. View ${position + 1} of ${count}.${extent}`;
    if (count > 1) copy.append(element("p", { className: "choice", textContent }));
    copy.append(picture(figureAsSeen({ ...state, view, zoom: position ? [] : state.zoom }), view, bench));
    return copy;
  });
  // The first stays with the heading; the others may go to the next sheet.
  chart.append(copies[0]);
  chart.after(...copies.slice(1));
  chart.classList.add("copied");
}

// An SVG that scales to the sheet.
function picture(figure, view, bench) {
  const plot = bench.appendChild(element("div"));
  const width = Math.max(CHART_WIDTH, leastWidth(figure));
  const layout = { ...figure.layout, width, height: Math.min(view.height, CHART_HEIGHT) };
  Plotly.newPlot(plot, figure.data, layout, { staticPlot: true }).then(() => Plotly.purge(plot));
  const svg = new DOMParser().parseFromString(Plotly.Snapshot.toSVG(plot), "image/svg+xml").documentElement;
  svg.setAttribute("viewBox", `0 0 ${layout.width} ${layout.height}`);
  return svg;
}

// A table too wide for the sheet becomes several, each with the columns that name the rows.
function tableOnPaper(original, bench) {
  const copy = bench.appendChild(element("div", { className: "on-paper" }));
  const table = copy.appendChild(original.cloneNode(true));
  const cut = original.closest("details:not([open])") ? rowsOf(table).slice(MOST_FOLDED_ROWS) : [];
  for (const each of [...cut, ...all(".to-run", table)]) each.remove();
  // A heading with buttons is not repeated on the next sheet.
  for (const button of all("th button", table)) button.replaceWith(...button.childNodes);
  for (const cell of all("td", table)) {
    cell.classList.toggle("wordy", cell.textContent.length > LONGEST_UNWRAPPED_ON_PAPER);
  }
  table.classList.toggle("short", rowsOf(table).length <= MOST_ROWS_KEPT_TOGETHER);
  const room = PAPER_WIDTH / LEAST_TABLE_ZOOM;
  nameRowsIfCrowded(table, room);
  if (isGrid(table) && table.offsetWidth > room) copy.replaceChildren(...partsOf(table, room));
  for (const part of copy.children) part.style.zoom = Math.min(1, PAPER_WIDTH / (part.offsetWidth + 1));
  const textContent = `${cut.length} more rows are printed if the table is unfolded first.`;
  if (cut.length) copy.append(element("p", { textContent }));
  return copy;
}

function partsOf(table, room) {
  for (const cell of all("th, td", table).filter((each) => !each.offsetWidth)) cell.remove();
  const headers = headersOf(table);
  const naming = namingHeaders(table).length ? namingHeaders(table) : headers.slice(0, 1);
  const groups = evenGroups(headers.filter((each) => !naming.includes(each)), room - widthOf(naming));
  return groups.map((group, position) => {
    const part = withColumns(table, [...naming, ...group].map((header) => header.cellIndex));
    if (position) part.createCaption().textContent = `The same rows, part ${position + 1} of ${groups.length}`;
    return part;
  });
}

// As few groups as fit, and of these the most even, so that no column is left to stand alone.
function evenGroups(headers, room) {
  const fewest = groupsThatFit(headers, room).length;
  while (room > 0 && groupsThatFit(headers, room - 20).length === fewest) room -= 20;
  return groupsThatFit(headers, room);
}

function groupsThatFit(headers, room) {
  const groups = [[]];
  for (const header of headers) {
    if (groups.at(-1).length && widthOf([...groups.at(-1), header]) > room) groups.push([]);
    groups.at(-1).push(header);
  }
  return groups;
}

function withColumns(table, positions) {
  const part = table.cloneNode(true);
  for (const row of part.rows) row.replaceChildren(...[...row.cells].filter((_, n) => positions.includes(n)));
  return part;
}
