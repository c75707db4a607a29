// What every part uses: finding and making elements, and loading data.

const all = (selector, within = document) => [...within.querySelectorAll(selector)];
const element = (tag, properties) => Object.assign(document.createElement(tag), properties);
const isShown = (node) => node.getClientRects().length > 0;

function fail(place, error) {
  const text = `This could not be shown: ${error.message}. Copy the report's whole folder.`;
  place.replaceChildren(element("p", { className: "failure", textContent: text }));
}

// Data comes as scripts, since a page opened from file:// may not fetch.
const requests = new Map();
const shards = new Map();
window.benchbookReceive = (name, items) => shards.set(name, items);

function loadScript(name) {
  return new Promise((resolve, reject) => {
    const script = element("script", { src: `data/${name}.js`, onload: resolve });
    script.onerror = () => reject(new Error(`data/${name}.js is missing`));
    document.head.append(script);
  });
}

async function unpack(name, packed) {
  const bytes = Uint8Array.from(atob(packed.textContent), (character) => character.charCodeAt(0));
  const text = new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"));
  shards.set(name, await new Response(text).json());
}

// A key is a shard's name and the way into it, such as `9f3c:2:timeline`.
function loaded(key) {
  const [name, ...way] = key.split(":");
  return way.reduce((value, step) => value?.[step], shards.get(name));
}

async function load(key) {
  const [name] = key.split(":");
  const packed = document.getElementById(`shard-${name}`);
  if (!requests.has(name)) requests.set(name, packed ? unpack(name, packed) : loadScript(name));
  await requests.get(name);
  return loaded(key);
}
