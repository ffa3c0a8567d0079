// The Names page, whose filter reads a search as the lookup does.
import { say } from "./charts.js";
import { UNLOADED, bind, indexOrNothing, matchLine } from "./form.js";
import { squeezed } from "./search/index.js";
import { readQuery } from "./search/query.js";
import { answer } from "./search/relevance.js";

export async function startNames(page) {
  const form = page.querySelector("form");
  const rows = [...page.querySelectorAll("tr[data-name]")];
  let index; // undefined while it loads, and null if it cannot
  form.addEventListener("submit", (event) => event.preventDefault());
  const refresh = bind(form, (fields) => {
    const [typed, libraries] = [(fields.get("q") ?? "").trim(), fields.getAll("library")];
    const offered = rows.filter((row) => !libraries.length || libraries.includes(row.dataset.library));
    const [shown, notes] = typed && index ? searched(typed, offered, index) : [
      offered.filter((row) => row.dataset.name.toLowerCase().includes(typed.toLowerCase())),
      index === null ? [UNLOADED] : [],
    ];
    for (const row of rows) row.hidden = !shown.includes(row);
    for (const link of page.querySelectorAll(".lo-letters a")) {
      const group = document.getElementById(link.textContent).closest("tbody");
      link.hidden = group.hidden = !group.querySelector("tr[data-name]:not([hidden])");
    }
    page.querySelector(".lo-empty").hidden = shown.length > 0;
    say(page, notes);
  });
  index = await indexOrNothing();
  refresh();
}

/** The rows of the names in the search, and those that lead to what it finds; and what to say. */
function searched(typed, rows, index) {
  const { mentions, library, code } = readQuery(typed, index);
  const { names, matches, notes } = answer(typed, index);
  const theirs = rows.filter(({ dataset }) => !library || dataset.library === library);
  const [part, named] = [squeezed(typed, index), matches.map(({ name }) => name)];
  const spelt = theirs.filter(({ dataset }) => mentions.some(({ key }) => key === dataset.key));
  const holding = rows.filter(({ dataset }) => part && dataset.key.includes(part));
  const leading = (wanted) => theirs.filter(({ dataset }) => wanted.includes(dataset.ours));
  const ours = mentions.some(({ key }) => key in index.own) && !code;
  const found = [...spelt, ...holding, ...(ours || !(spelt.length || holding.length) ? leading(named) : [])];
  const converted = matches.filter(({ source, call, words }) => source && (words || /[(@=]/.test(call)));
  const said = notes.filter((note) => !holding.length || mentions.length);
  return [found.length ? found : leading(names), [...said, ...converted.map(matchLine)]];
}
