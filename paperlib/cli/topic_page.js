const PAGE = 20; // hits that are listed at a time
const BEFORE = 60, AFTER = 160; // characters shown around a hit

const [search, filter, count, list, more, example, reader, reading, json] =
  "search topic count hits more example reader reading data".split(" ").map((id) => document.getElementById(id));
const data = JSON.parse(json.textContent);
// `mixture` has [topic, percentage] pairs. `parts` are plain and coloured by turns, the latter by `topics`.
const texts = new Map(data.texts.map(([row, mixture, parts, topics]) => [row, { row, mixture, parts, topics }]));
let hits = [], terms = [];

// Drop what a reader would not type: case, accents, invisible characters, and the forms of quotation marks.
function fold(text) {
  return text
    .replace(/[‘’ʼ`´]/g, "'").replace(/[“”„]/g, '"').replace(/[‐‑–]/g, "-")
    .normalize("NFKD").toUpperCase()
    .replace(/[\u0300-\u036f\u0591-\u05bd\u0640\u064b-\u0652\p{Default_Ignorable_Code_Point}]/gu, "")
    .normalize("NFC").replace(/\s+/g, " ");
}

// Return how many of `characters` fold to no more than `length`.
function unfolded(characters, length) {
  let low = 0, high = characters.length;
  while (low < high) {
    const middle = Math.ceil((low + high) / 2);
    if (fold(characters.slice(0, middle).join("")).length <= length) low = middle;
    else high = middle - 1;
  }
  return low;
}

function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  for (const child of children.flat()) made.append(child);
  return made;
}

function tinted(tag, topic, text) {
  const made = element(tag, { className: "tinted", title: data.names[topic] }, text);
  made.style.setProperty("--hue", data.hues[topic]);
  made.dataset.topic = topic + 1;
  return made;
}

function named([topic, percentage]) {
  return data.kind === "topic" && percentage ? `${data.names[topic]} (${percentage}%)` : data.names[topic];
}

function about({ row, mixture }) {
  const main = mixture.length ? named(mixture[0]) : `No ${data.kind}`;
  return element("span", { className: "about" }, element("span", {}, `${data.unit} ${row}`), element("span", {}, main));
}

function show(text, place) {
  const { row, mixture, parts, topics } = text;
  const others = [...new Set(topics)].filter((topic) => !mixture.some(([own]) => own === topic));
  const key = [...mixture, ...others.map((topic) => [topic])].map((pair) => tinted("li", pair[0], named(pair)));
  const words = parts.map((part, at) => (at % 2 ? tinted("mark", topics[(at - 1) / 2], part) : part));
  place.replaceChildren(
    element("h3", {}, `${data.unit} ${row}`),
    element("ul", { className: "words" }, key.length ? key : element("li", {}, `No ${data.kind}`)),
    element("p", { className: "whole", dir: "auto" }, words),
  );
}

function snippet(text) {
  const characters = [...text.parts.join("")];
  const at = terms.length ? text.folded.indexOf(terms[0]) : 0;
  const [start, end] = [at, at + (terms[0]?.length ?? 0)].map((length) => unfolded(characters, length));
  const between = (from, to) => characters.slice(Math.max(from, 0), to).join("");
  return [
    (start > BEFORE ? "…" : "") + between(start - BEFORE, start),
    element("mark", {}, between(start, end)),
    between(end, end + AFTER) + (end + AFTER < characters.length ? "…" : ""),
  ];
}

function listMore() {
  for (const text of hits.slice(list.children.length, list.children.length + PAGE)) {
    const button = element("button", {}, element("span", { className: "text", dir: "auto" }, snippet(text)), about(text));
    button.dataset.row = text.row;
    list.append(element("li", {}, button));
  }
  more.hidden = list.children.length === hits.length;
}

function find() {
  terms = [...fold(search.value).matchAll(/"([^"]+)"|[^" ]+/g)].map(([word, phrase]) => phrase ?? word);
  const isAsked = terms.length > 0 || filter.value !== "";
  hits = [...(isAsked ? texts.values() : [])].filter(
    (text) =>
      ["", String(text.mixture[0]?.[0])].includes(filter.value) &&
      terms.every((term) => (text.folded ??= fold(text.parts.join(""))).includes(term)),
  );
  if (filter.value) hits.sort((one, other) => other.mixture[0][1] - one.mixture[0][1]);
  count.textContent = isAsked ? `${hits.length.toLocaleString("en")} found in ${data.searched}.` : "";
  list.replaceChildren();
  listMore();
}

addEventListener("input", find);
addEventListener("pageshow", find); // a browser may bring back what was typed
more.addEventListener("click", () => {
  const first = list.children.length;
  listMore();
  list.children[first].firstChild.focus();
});
addEventListener("click", ({ target }) => {
  const chosen = target.closest("[data-row]");
  if (!chosen) return;
  show(texts.get(Number(chosen.dataset.row)), reading);
  reader.showModal();
  reading.scrollTop = 0;
});
if (texts.size) show(texts.get(data.example), example);
