// Shows one run, of those that the address lists.

async function showRun(place, ids) {
  const asked = location.hash;
  const shown = recalled("show")[0] ?? ids[0];
  const runs = await load(place.dataset.index);
  const listed = Object.hasOwn(runs, shown) && runs[shown];
  const run = listed && (await load(listed.key));
  if (location.hash !== asked) return;
  const wasChoosing = document.activeElement?.closest(".run-choice");
  for (const plot of all(".js-plotly-plot", place)) Plotly.purge(plot);
  if (!run) return place.replaceChildren(element("h1", { textContent: "There is no such run" }));
  place.innerHTML = run.html;
  offerRuns(place.querySelector(".run-choice"), ids.filter((id) => runs[id]), runs, shown);
  if (wasChoosing) place.querySelector("select").focus();
  const chart = place.querySelector(".chart");
  if (!chart) return;
  const { height } = run.timeline.layout;
  chart.views = [{ selector: {}, key: `${listed.key}:timeline`, height, download: chart.dataset.download }];
}

function offerRuns(choice, ids, runs, shown) {
  choice.hidden = ids.length < 2;
  const select = choice.querySelector("select");
  select.append(...ids.map((id) => new Option(`#${id}  ${runs[id].caption}`, id)));
  select.value = shown;
  select.onchange = () => location.replace(hashOf(address().place, `show=${select.value}`));
}
