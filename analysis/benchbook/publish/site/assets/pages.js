// Opens the page that the address names, and starts everything else.

// Without this class all pages follow each other, with pictures in place of the charts.
document.documentElement.classList.add("scripted");

let openPage;
// The change of page under way, during which scrolling is none of the reader's doing.
let routing;

const tabOf = (page) => all("nav [data-page]").find((link) => link.dataset.page === page.id);

async function route() {
  const { place, anchor, runs } = address();
  const scrolled = history.state;
  const target = document.getElementById(anchor);
  const turn = (routing = {});
  delete document.body.dataset.ready;
  clearPaper();
  closeReadout();
  openPage = target?.closest(".page") ?? document.querySelector(".page");
  const runPlace = openPage.querySelector(".one-run");
  const run = runs && runPlace;
  const part = run || openPage.querySelector(".all-runs") || openPage;
  showOnly(part, run || openPage.closest(".frame") || document.body);
  if (run) await showRun(run, runs).catch((error) => fail(run, error));
  if (routing !== turn) return;

  const opened = recalled("open");
  all("details", part).forEach((fold, position) => (fold.open = opened.includes(String(position + 1))));
  all("figure.chart", part).forEach(prepareChart);
  showTables(part);
  carryState();
  if (scrolled) restoreScroll(scrolled);
  else if (target?.matches("h2")) target.scrollIntoView();
  else scrollTo(0, 0);
  routing = null;

  await Promise.all([showCharts(), loadForPaper()]);
  if (address().place === place || !place) document.body.dataset.ready = `#${place}`;
}

function showOnly(part, printed) {
  const isOutside = (node, of) => !node.contains(of) && !of.contains(node);
  for (const each of all(".frame, .page, .all-runs, .one-run")) {
    each.classList.toggle("away", isOutside(each, part));
    each.classList.toggle("unprinted", isOutside(each, printed) || (each.matches(".one-run") && each !== part));
  }
  document.body.classList.add("routed");
  document.title = openPage.dataset.title;
  const tab = tabOf(openPage);
  for (const link of all("nav [data-page]")) link.ariaCurrent = link === tab ? "page" : null;
  if (tab) tab.closest("ul").scrollLeft = tab.offsetLeft - innerWidth / 3;
}

function showTables(part) {
  all("table:not(.on-paper *)", part).forEach((table, position) => {
    showTable(table, `${table.closest("[data-name]")?.dataset.name ?? `table-${position + 1}`}.sort`);
  });
}

// What is in sight comes first.
async function showCharts() {
  for (;;) {
    const waiting = all("figure.chart", openPage).filter((each) => isShown(each) && each.drawnAs !== drawingOf(each));
    if (routing || !waiting.length) return;
    const distance = (each) => Math.abs(each.getBoundingClientRect().top);
    await showChart(waiting.reduce((a, b) => (distance(b) < distance(a) ? b : a)));
    await new Promise((resolve) => setTimeout(resolve));
  }
}

function listContents(page) {
  const headings = all("h2", page);
  if (headings.length < 3 || !tabOf(page)) return;
  const list = element("ul", { className: "contents" });
  headings.forEach((heading, position) => {
    heading.id = `${page.id}.${position + 1}`;
    const link = element("a", { href: `#${heading.id}`, textContent: heading.textContent });
    link.dataset.heading = heading.id;
    list.appendChild(element("li")).append(link);
  });
  tabOf(page).after(list);
}

const refitTables = () => all("table:not(.on-paper *)", openPage).filter((each) => each.unsorted).forEach(fitTable);

function onClick(click) {
  keepScroll();
  if (click.target.closest(".skip")) {
    click.preventDefault();
    openPage.closest("main").focus();
  } else if (click.target.closest("summary")) {
    // The fold opens after its click.
    setTimeout(() => {
      const open = all("details", openPage).flatMap((fold, position) => (fold.open ? [position + 1] : []));
      remember({ open });
      refitTables();
    });
  }
}

function whenSettled(action) {
  let timer;
  return () => {
    clearTimeout(timer);
    timer = setTimeout(action, 150);
  };
}

addEventListener("DOMContentLoaded", () => {
  history.scrollRestoration = "manual";
  all(".page").forEach(listContents);
  for (const item of all("li[data-runs]")) {
    item.append(" ", Object.assign(runLink(item, item.dataset.runs), { className: "to-run" }));
  }
  addEventListener("hashchange", route);
  addEventListener("click", onClick, true);
  addEventListener("scroll", whenSettled(keepScroll), true);
  addEventListener("resize", whenSettled(() => {
    if (matchMedia("print").matches) return;
    refitTables();
    showCharts();
  }));
  addEventListener("beforeprint", preparePaper);
  route();
});
