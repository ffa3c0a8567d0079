// The lookup page: a table of all measures, which the search orders and the filters thin out.
import { element, say } from "./charts.js";
import { UNLOADED, bind, indexOrNothing, matchLine } from "./form.js";
import { answer } from "./search/relevance.js";

const link = (text, href, className = "") => Object.assign(element("a", className, text), { href });
const listed = (items, between) => items.flatMap((item) => [between, item]).slice(1);
const pageOf = (name) => `measures/${name}/`;
const entryLinks = (names, between) => listed(names.map((name) => link(name, pageOf(name), "lo-name")), between);

/** Any one choice in a group will do, but every trait must hold: always, or with `some` at times. */
function passes({ dataset }, fields, some = false) {
  const among = (text) => (value) => text.split(" ").includes(value);
  const chosen = (key) => !fields.has(key) || fields.getAll(key).some(among(dataset[key]));
  const traits = some ? `${dataset.trait} ${dataset.varying}` : dataset.trait;
  return ["task", "prediction", "direction"].every(chosen) && fields.getAll("trait").every(among(traits));
}

export function startLookup(page) {
  const form = page.querySelector("form");
  const body = page.querySelector("tbody");
  const rows = new Map([...body.rows].map((row) => [row.dataset.name, row]));
  let [index, sections] = [undefined, []]; // undefined while it loads, and null if it cannot

  function search(query) {
    if (query && index) return answer(query, index);
    const names = [...rows.keys()].filter((name) => name.toLowerCase().includes(query.toLowerCase()));
    return { names, matches: [], notes: index === null ? [UNLOADED] : [], advice: [] };
  }

  const refresh = bind(form, (fields) => {
    const query = (fields.get("q") ?? "").trim();
    showActive(form);
    form.querySelector("[type=reset]").hidden = !`${fields}`;
    if (index === undefined) return;
    const { names, matches, notes, advice } = search(query);
    const found = names.map((name) => rows.get(name));
    const shown = found.filter((row) => passes(row, fields));
    for (const row of shown) explain(row, matches.filter(({ name }) => name === row.dataset.name));
    body.replaceChildren(...shown);
    const advised = advice.map((at) => index.advice[at]).filter(({ use }) => shown.some((row) => use.includes(row.dataset.name)));
    say(page, [...notes, ...advised.map(adviceLine)]);
    const some = found.filter((row) => !shown.includes(row) && passes(row, fields, true)).map((row) => row.dataset.name);
    page.querySelector(".lo-some").replaceChildren("Left out, as they pass only for some parameters: ", ...entryLinks(some, ", "), ".");
    page.querySelector(".lo-some").hidden = !some.length;
    form.querySelector("[role=status]").textContent = `${shown.length === rows.size ? "All" : `${shown.length} of`} ${rows.size} measures`;
    page.querySelector(".lo-results").hidden = !shown.length;
    page.querySelector(".lo-empty").hidden = shown.length > 0;
    listSections(page.querySelector(".lo-manual"), sections, query);
  });
  form.addEventListener("submit", async (event) => {
    event.preventDefault();
    await ready;
    if (form.q.value.trim()) body.querySelector("a")?.click();
  });
  page.addEventListener("keydown", (event) => step(event, [form.q, ...body.querySelectorAll("a")]));
  if (matchMedia("(pointer: fine)").matches) form.q.focus({ preventScroll: true });

  const manual = fetch(new URL("../../search/search_index.json", import.meta.url))
    .then((reply) => reply.json())
    .then(({ docs }) => docs.map(section), () => null);
  const ready = Promise.all([indexOrNothing(), manual]).then((loaded) => {
    [index, sections] = loaded;
    refresh();
  });
}

function adviceLine({ problem, use, why }) {
  const line = element("span", "");
  line.append(element("b", "", `${problem}: `), ...entryLinks(use, " or "), `. ${why}`);
  return line;
}

/** On a phone the filters scroll sideways, so those that are on are repeated beside the count. */
function showActive(form) {
  const buttons = [...form.querySelectorAll(":checked")].map((box) => {
    const title = box.parentElement.textContent;
    const button = Object.assign(element("button", "lo-chip", `${title} ×`), { type: "button", ariaLabel: `Remove the filter ${title}` });
    button.addEventListener("click", () => {
      box.click();
      box.focus();
    });
    return button;
  });
  form.querySelector(".lo-active").replaceChildren(...buttons);
}

/** Say on a row what the name that was typed means, and open its page at the parameters typed. */
function explain(row, matches) {
  const note = row.querySelector(".lo-match");
  note.replaceChildren(...matches.filter(({ call, words }) => call || words).map(matchLine));
  note.hidden = !note.children.length;
  const typed = /[(@=]/.test(matches[0]?.call ?? "") ? [...matches[0].spec.matchAll(/(\w+)=(-?[\d.]+)[,)]/g)] : [];
  const parameters = new URLSearchParams(typed.map(([, key, value]) => [key, value]));
  row.querySelector("a").href = pageOf(row.dataset.name) + (typed.length ? `?${parameters}` : "");
}

function step(event, stops) {
  const move = { ArrowDown: 1, ArrowUp: -1 }[event.key];
  if (!move || !stops.includes(event.target)) return;
  event.preventDefault();
  stops[stops.indexOf(event.target) + move]?.focus();
}

function section({ location, title, text }, _, all) {
  const plain = (html) => new DOMParser().parseFromString(html, "text/html").body.textContent;
  const page = all.find((each) => each.location === location.split("#")[0]);
  const trail = page && page.location !== location ? `${page.title} › ${title}` : title;
  return { location, title: title.toLowerCase(), text: text.toLowerCase(), trail: () => plain(trail) };
}

function listSections(box, sections, query) {
  const words = query.toLowerCase().split(/\s+/).filter((word) => word.length > 2);
  const inTitle = (each) => words.filter((word) => each.title.includes(word)).length;
  const found = (sections ?? [])
    .filter((each) => words.length && words.every((word) => each.title.includes(word) || each.text.includes(word)))
    .sort((a, b) => inTitle(b) - inTitle(a));
  const items = found.slice(0, 8).map((each) => {
    const item = element("li", "");
    item.append(link(each.trail(), each.location));
    return item;
  });
  if (!sections && query) items.push(element("li", "", "The manual's index could not be loaded. Reload the page to try again."));
  box.querySelector("ul").replaceChildren(...items);
  box.hidden = !items.length;
}
