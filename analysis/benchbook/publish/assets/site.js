// Draws the charts, sorts the tables and shows the runs of a benchbook report.
"use strict";
(() => {
  const PLOT_CONFIG = {
    displaylogo: false,
    showSendToCloud: false,
    modeBarButtonsToRemove: ["select2d", "lasso2d", "autoScale2d", "zoomIn2d", "zoomOut2d"],
  };
  const PRINT_WIDTH = 700;
  const MOST_ROWS_UNSCROLLED = 25;
  const LONGEST_UNWRAPPED = 64;
  const FACET_WIDTH = 200;
  const LETTER_WIDTH = 7;
  const SMALL_LETTER_WIDTH = 5.5;
  const LEAST_CELL_LETTERS = 9;
  const MARGINS = 50;
  const LEAST_PLOT_WIDTH = 170;
  const LEAST_WIDE_CHART = 680;
  const isOneFile = document.body.classList.contains("one-file");
  const all = (selector, within = document) => [...within.querySelectorAll(selector)];
  const element = (tag, properties) => Object.assign(document.createElement(tag), properties);
  const runHref = (ids) => `${isOneFile ? "" : "run.html"}#run=${ids}`;

  // Data comes as scripts, since a page opened from file:// may not fetch.
  const shards = new Map();
  const received = new Map();
  window.benchbookReceive = (name, items) => received.set(name, items);

  function loadScript(name) {
    return new Promise((resolve, reject) => {
      const script = element("script", { src: `data/${name}.js` });
      script.onload = () => resolve(received.get(name));
      script.onerror = () => reject(new Error(`data/${name}.js is missing`));
      document.head.append(script);
    });
  }

  function unpack(name) {
    const packed = atob(document.getElementById(`shard-${name}`).textContent);
    const bytes = Uint8Array.from(packed, (character) => character.charCodeAt(0));
    const text = new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"));
    return new Response(text).json();
  }

  async function load(key) {
    const [name, position] = key.split(":");
    if (!shards.has(name)) shards.set(name, isOneFile ? unpack(name) : loadScript(name));
    return (await shards.get(name))[position];
  }

  function fail(place, error) {
    const text = `This could not be shown: ${error.message}. Copy the report's whole folder.`;
    place.replaceChildren(element("p", { className: "failure", textContent: text }));
  }

  // Charts

  const runsOf = (point) => {
    const ids = String(point?.customdata?.[0] ?? "");
    return /^\d+(,\d+)*$/.test(ids) ? ids : "";
  };

  const longestLine = (texts) =>
    Math.max(0, ...Array.from(texts ?? []).join("<br>").split("<br>").map((line) => line.length));
  const axesOf = (layout, letter) =>
    Object.keys(layout).filter((name) => name.startsWith(`${letter}axis`)).map((name) => layout[name]);

  // Narrower than this, texts would overlap or be cut off, so the chart scrolls instead.
  function leastWidth({ data, layout = {} }) {
    const columns = new Set(axesOf(layout, "x").map((axis) => axis.domain?.[0] ?? 0)).size;
    const rowName = longestLine(layout.yaxis?.ticktext);
    if (data?.[0]?.type === "heatmap" && data[0].texttemplate) {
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
    for (const { title } of axesOf(layout, "x")) {
      if (title?.text) Object.assign(title, { text: title.text.replace(" (", "<br>("), font: { size: 11 } });
    }
  }

  async function draw(plot, figure, leadsToRuns) {
    const layout = { ...structuredClone(figure.layout ?? {}), autosize: true, width: undefined };
    // On a touch screen a drag must scroll the page.
    if (matchMedia("(pointer: coarse)").matches) layout.dragmode = false;
    const room = plot.parentNode.clientWidth;
    const least = leastWidth(figure);
    if (leadsToRuns && room < LEAST_WIDE_CHART) compact(layout);
    plot.style.height = `${layout.height ?? 450}px`;
    plot.style.minWidth = `${least}px`;
    plot.closest("figure").classList.toggle("wide", least > room);
    await Plotly.newPlot(plot, structuredClone(figure.data), layout, PLOT_CONFIG);
    if (!leadsToRuns) return;
    plot.on("plotly_hover", ({ points }) => plot.classList.toggle("on-point", points.some(runsOf)));
    plot.on("plotly_unhover", () => plot.classList.remove("on-point"));
    plot.on("plotly_click", ({ points }) => {
      const ids = points.map(runsOf).find(Boolean);
      if (ids) location.href = runHref(ids);
    });
  }

  async function showView(chart, view) {
    const plot = chart.querySelector(".plot");
    chart.view = view;
    for (const select of all("select", chart)) select.value = view.selector[select.name] ?? "";
    for (const link of all("a[data-format]", chart)) {
      link.hidden = !view.image;
      if (view.image) link.href = `${view.image}.${link.dataset.format}`;
    }
    try {
      const figure = await load(view.key);
      if (chart.view === view) await draw(plot, figure, !("own" in chart.dataset));
    } catch (error) {
      fail(plot, error);
    }
  }

  function startChart(chart) {
    const views = JSON.parse(chart.dataset.views);
    const selects = all("select", chart);
    chart.addEventListener("change", ({ target }) => {
      // Not every combination was measured: keep the new choice, and as many others as can be.
      const agrees = (view, select) => (view.selector[select.name] ?? "") === select.value;
      const score = (view) => selects.filter((select) => agrees(view, select)).length;
      const candidates = views.filter((view) => agrees(view, target));
      showView(chart, candidates.reduce((best, view) => (score(view) > score(best) ? view : best)));
    });
    return showView(chart, views[0]);
  }

  // Tables

  const collator = new Intl.Collator("en", { numeric: true });

  function sortKey(cell) {
    const text = (cell?.dataset.value ?? cell?.textContent ?? "").trim();
    if (["", "–", "NaN", "nan"].includes(text)) return null;
    return Number.isNaN(Number(text)) ? text : Number(text);
  }

  function sortBy(header) {
    const table = header.closest("table");
    const direction = header.getAttribute("aria-sort") === "ascending" ? -1 : 1;
    for (const other of all("th[aria-sort]", table)) other.removeAttribute("aria-sort");
    header.setAttribute("aria-sort", direction > 0 ? "ascending" : "descending");
    const body = table.tBodies[0];
    const keyed = [...body.rows].map((row) => [sortKey(row.cells[header.cellIndex]), row]);
    keyed.sort(([a], [b]) => {
      // What is missing goes last in both directions.
      if (a === null || b === null) return (a === null) - (b === null);
      const numbers = typeof a === "number" && typeof b === "number";
      return direction * (numbers ? a - b : collator.compare(a, b));
    });
    body.append(...keyed.map(([, row]) => row));
  }

  function enliven(table) {
    const headers = table.tHead?.rows.length === 1 ? [...table.tHead.rows[0].cells] : [];
    const rows = [...(table.tBodies[0]?.rows ?? [])];
    if (rows.length > 1 && !table.querySelector("[rowspan], [colspan]")) {
      for (const header of headers.filter((each) => each.textContent.trim())) {
        const button = element("button", { type: "button", onclick: () => sortBy(header) });
        button.append(...header.childNodes);
        header.append(button);
      }
    }
    for (const cell of all("td", table)) {
      if (cell.textContent.length > LONGEST_UNWRAPPED) cell.classList.add("wordy");
    }
    const scroller = table.closest(".bb-scroll");
    if (scroller && rows.length > MOST_ROWS_UNSCROLLED) {
      const textContent = `${rows.length.toLocaleString("en")} rows. Scroll the table for the rest.`;
      scroller.classList.add("long");
      scroller.after(element("p", { className: "note row-count", textContent }));
    }
    if (!rows.some((row) => row.dataset.runs)) return;
    table.tHead?.rows[0].prepend(element("th", { className: "to-run", textContent: "Open" }));
    for (const row of rows) {
      const cell = element("td", { className: "to-run" });
      row.prepend(cell);
      if (row.dataset.runs) cell.append(linkTo(row.dataset.runs));
    }
  }

  function linkTo(ids) {
    const [first, ...others] = ids.split(",");
    const textContent = others.length ? `${others.length + 1} runs` : `run ${first}`;
    return element("a", { href: runHref(ids), textContent });
  }

  async function startTable(holder) {
    try {
      if (holder.dataset.key) holder.innerHTML = await load(holder.dataset.key);
      for (const table of all("table", holder)) enliven(table);
    } catch (error) {
      fail(holder, error);
    }
  }

  // What is in sight comes first. The rest follows, so that printing and searching find it.
  async function startVisible() {
    for (;;) {
      const waiting = all(".chart, .rows").filter((each) => !each.started && each.offsetParent);
      if (!waiting.length) return;
      const distance = (each) => Math.abs(each.getBoundingClientRect().top);
      const next = waiting.reduce((a, b) => (distance(b) < distance(a) ? b : a));
      next.started = true;
      await (next.matches(".chart") ? startChart(next) : startTable(next));
      await new Promise((resolve) => setTimeout(resolve));
    }
  }

  // Runs

  async function showRun(place, ids, shown) {
    const runs = await load(place.dataset.index);
    const run = runs[shown] ? await load(runs[shown].key) : null;
    if (place.wanted !== location.hash) return;
    for (const plot of all(".js-plotly-plot", place)) Plotly.purge(plot);
    if (!run) {
      place.replaceChildren(element("h1", { textContent: "There is no such run" }));
      return;
    }
    place.innerHTML = run.html;
    const offered = ids.filter((id) => runs[id]);
    const choice = place.querySelector(".run-choice");
    choice.hidden = offered.length < 2;
    const select = choice.querySelector("select");
    select.append(...offered.map((id) => new Option(`#${id}  ${runs[id].caption}`, id)));
    select.value = shown;
    select.onchange = () => location.replace(`#run=${ids}&show=${select.value}`);
    for (const table of all("table", place)) enliven(table);
    if (run.timeline) await draw(place.querySelector(".plot"), run.timeline, false);
  }

  async function route() {
    const asked = new URLSearchParams(location.hash.slice(1));
    const ids = asked.get("run")?.split(",");
    if (isOneFile) showPage(ids ? "run" : location.hash.slice(1));
    const place = document.getElementById("one-run");
    if (place) {
      const wasChoosing = document.activeElement?.closest(".run-choice");
      place.hidden = !ids;
      place.wanted = location.hash;
      document.getElementById("all-runs").hidden = Boolean(ids);
      if (ids) {
        await showRun(place, ids, asked.get("show") ?? ids[0]).catch((error) => fail(place, error));
        if (wasChoosing) place.querySelector("select")?.focus();
        else scrollTo(0, 0);
      }
    }
    await startVisible();
    document.body.dataset.ready = location.hash;
  }

  function showPage(id) {
    const target = document.getElementById(id);
    if (target?.matches("main")) return;
    const page = target?.closest(".page") ?? document.querySelector(".page");
    for (const each of all(".page")) each.hidden = each !== page;
    for (const link of all("nav a")) {
      if (link.hash === `#${page.id}`) link.setAttribute("aria-current", "page");
      else link.removeAttribute("aria-current");
    }
    if (target && target !== page) target.scrollIntoView();
    else scrollTo(0, 0);
    fit();
  }

  function listContents(page) {
    const headings = all("h2", page);
    if (headings.length < 3) return;
    const list = element("ul", { className: "contents" });
    headings.forEach((heading, position) => {
      heading.id = `${page.id}.${position + 1}`;
      const link = element("a", { href: `#${heading.id}`, textContent: heading.textContent });
      list.appendChild(element("li")).append(link);
    });
    document.querySelector(`nav [data-page="${page.id}"]`).after(list);
  }

  function fit(width) {
    for (const plot of all(".js-plotly-plot").filter((each) => each.offsetParent)) {
      const wanted = width ?? plot.clientWidth;
      plot.closest("figure").classList.toggle("wide", wanted > plot.parentNode.clientWidth);
      if (wanted !== plot._fullLayout.width) Plotly.relayout(plot, { width: wanted });
    }
  }

  addEventListener("hashchange", route);
  // Layouts that follow each other too closely leave plotly's legend out of place.
  let resizing;
  addEventListener("resize", () => {
    clearTimeout(resizing);
    resizing = setTimeout(() => matchMedia("print").matches || fit(), 150);
  });
  addEventListener("afterprint", () => fit());
  addEventListener("beforeprint", () => {
    fit(PRINT_WIDTH);
    for (const table of all(".rows table")) {
      table.style.width = "min-content";
      table.style.setProperty("--fit", Math.min(0.85, PRINT_WIDTH / (table.offsetWidth || 1)));
      table.style.removeProperty("width");
    }
  });
  addEventListener("DOMContentLoaded", () => {
    const current = document.querySelector("nav [aria-current]");
    if (current) current.closest("ul").scrollLeft = current.offsetLeft - innerWidth / 3;
    all(".page").forEach(listContents);
    if (!isOneFile) document.getElementById(location.hash.slice(1))?.scrollIntoView();
    for (const item of all("li[data-runs]")) {
      item.append(" ", Object.assign(linkTo(item.dataset.runs), { className: "to-run" }));
    }
    route();
  });
})();
