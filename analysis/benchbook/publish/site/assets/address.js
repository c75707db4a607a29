// The address holds what the reader sees, so that Back, a reload and a link all show the same:
//   #saturation&throughput.by.engine=InnoDB&throughput.hide=gp2&plateaus.sort=-Threads
// First comes the place: a page, a heading, or runs as in `run=3,4`. Then the state of that page.

function address() {
  const [place, ...state] = location.hash.slice(1).split("&");
  const [[anchor, runs] = [""]] = new URLSearchParams(place);
  return { place, anchor, runs: runs ? runs.split(",") : null, state: new URLSearchParams(state.join("&")) };
}

const hashOf = (place, state) => `#${[place, String(state)].filter(Boolean).join("&")}`;
const recalled = (key) => address().state.getAll(key);

// Takes the values for each key. Back leaves the page, and does not undo each choice.
function remember(changes) {
  const { place, state } = address();
  for (const [key, values] of Object.entries(changes)) {
    state.delete(key);
    for (const value of values) state.append(key, value);
  }
  if (String(state) === String(address().state)) return;
  history.replaceState(history.state, "", hashOf(place || openPage.id, state));
  carryState();
}

// The links to this page and its headings keep its state.
function carryState() {
  const { runs, state } = address();
  const tab = tabOf(openPage);
  if (runs || !tab) return;
  for (const link of all("a", tab.parentNode)) {
    link.href = hashOf(link.dataset.page ?? link.dataset.heading, state);
  }
}

function runHref(from, ids) {
  const page = from.closest(".frame").dataset.runsAt;
  return `${page.startsWith("#") ? page : `${page}#run`}=${ids}`;
}

function runLink(from, ids) {
  const [first, ...others] = ids.split(",");
  const textContent = others.length ? `${others.length + 1} runs` : `run ${first}`;
  return element("a", { href: runHref(from, ids), textContent });
}

// How far the page and its tables are scrolled belongs to the history, not to a link.
const scrollers = () => all(".bb-scroll, .plot-holder", openPage);

function keepScroll() {
  if (routing) return;
  const inner = scrollers().map((each) => [each.scrollLeft, each.scrollTop]);
  history.replaceState({ top: scrollY, inner }, "");
}

function restoreScroll({ top, inner }) {
  scrollTo(0, top);
  scrollers().forEach((each, position) => each.scrollTo(...(inner[position] ?? [0, 0])));
}
