// Sorts the tables as the address says, links their rows to runs, and fits them to the screen.

const LONGEST_UNWRAPPED = 64;
const collator = new Intl.Collator("en", { numeric: true });

const headersOf = (table) => (table.tHead?.rows.length === 1 ? [...table.tHead.rows[0].cells] : []);
const rowsOf = (table) => [...(table.tBodies[0]?.rows ?? [])];
const isGrid = (table) => headersOf(table).length > 0 && !table.querySelector("[rowspan], [colspan]");

// Takes the key of its sort in the address.
function showTable(table, key) {
  if (!table.unsorted) enliven(table, key);
  sort(table, recalled(key)[0] ?? "");
  fitTable(table);
}

function enliven(table, key) {
  const rows = (table.unsorted = rowsOf(table));
  if (rows.length > 1 && isGrid(table)) {
    for (const header of headersOf(table).filter((each) => each.textContent.trim())) {
      const button = element("button", { type: "button" });
      button.append(...header.childNodes);
      header.append(button);
      button.onclick = () => {
        const order = (header.ariaSort === "ascending" ? "-" : "") + columnName(header);
        remember({ [key]: [order] });
        sort(table, order);
      };
    }
  }
  for (const cell of all("td", table)) {
    if (cell.textContent.length > LONGEST_UNWRAPPED) cell.classList.add("wordy");
  }
  const textContent = `${rows.length.toLocaleString("en")} rows. Scroll the table for the rest.`;
  table.closest(".bb-scroll")?.after(element("p", { className: "note row-count", textContent, hidden: true }));
  if (!rows.some((row) => row.dataset.runs)) return;
  table.tHead?.rows[0].prepend(element("th", { className: "to-run", textContent: "Open" }));
  for (const row of rows) {
    const cell = element("td", { className: "to-run" });
    row.prepend(cell);
    if (row.dataset.runs) cell.append(runLink(table, row.dataset.runs));
  }
}

// Sorting

// Its heading, with a number if an earlier column has the same.
function columnName(header) {
  const alike = [...header.parentNode.cells].filter((each) => each.textContent === header.textContent);
  return header.textContent.trim() + (alike[0] === header ? "" : ` ${alike.indexOf(header) + 1}`);
}

function sortValue(cell) {
  const text = (cell?.dataset.value ?? cell?.textContent ?? "").trim();
  if (["", "–", "NaN", "nan"].includes(text)) return null;
  return Number.isNaN(Number(text)) ? text : Number(text);
}

// `order` is a column's name, after a minus for the highest first; or empty.
function sort(table, order) {
  if ((table.order ?? "") === order) return;
  table.order = order;
  const direction = order.startsWith("-") ? -1 : 1;
  const headers = headersOf(table);
  const header = order && headers.find((each) => columnName(each) === order.replace(/^-/, ""));
  for (const each of headers) each.ariaSort = null;
  if (!header) return table.tBodies[0]?.append(...table.unsorted);
  header.ariaSort = direction > 0 ? "ascending" : "descending";
  const valued = table.unsorted.map((row) => [sortValue(row.cells[header.cellIndex]), row]);
  valued.sort(([a], [b]) => {
    // What is missing goes last in both directions.
    if (a === null || b === null) return (a === null) - (b === null);
    const numbers = typeof a === "number" && typeof b === "number";
    return direction * (numbers ? a - b : collator.compare(a, b));
  });
  table.tBodies[0].append(...valued.map(([, row]) => row));
}

// Fitting

const namingHeaders = (table) => headersOf(table).filter((each) => "namesRow" in each.dataset);
const widthOf = (cells) => cells.reduce((sum, cell) => sum + cell.offsetWidth, 0);

function fitTable(table) {
  const scroller = table.closest(".bb-scroll");
  if (!scroller || !isShown(scroller) || table.fittedTo === innerWidth) return;
  table.fittedTo = innerWidth;
  nameRowsIfCrowded(table, scroller.clientWidth);
  scroller.nextElementSibling.hidden = scroller.scrollHeight <= scroller.clientHeight + 1;
}

// Where the labels would push the values out of sight, one narrow column says them all.
function nameRowsIfCrowded(table, room) {
  table.classList.remove("crowded");
  const naming = namingHeaders(table);
  const before = widthOf([...naming, ...all("th.to-run", table)]);
  if (!naming.length || table.offsetWidth <= room || before < 0.4 * room) return;
  if (!table.querySelector(".row-name")) addRowNames(table, naming);
  table.classList.add("crowded");
}

function addRowNames(table, naming) {
  const columns = naming.map((header) => [header.cellIndex, header.textContent]);
  for (const row of table.rows) {
    const isHead = row.parentNode === table.tHead;
    const parts = columns.map(([position, heading]) => {
      const cell = row.cells[position];
      cell.classList.add("named");
      // A bare number or a "yes" would not say what it is.
      const isBare = !isHead && /^(\d|(yes|no|on|off|true|false)$)/i.test(cell.textContent);
      return isBare ? `${heading}\u00a0${cell.textContent}` : cell.textContent;
    });
    const name = element(isHead ? "th" : "td", { className: "row-name" });
    const link = row.querySelector(".to-run a")?.cloneNode();
    if (link) name.append(link);
    (link ?? name).append(isHead ? "" : parts.filter(Boolean).join(", "));
    row.prepend(name);
  }
}
