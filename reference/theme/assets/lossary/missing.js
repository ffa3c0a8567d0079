// The page for an unknown address: what may have been meant.
import { element } from "./charts.js";
import { loadIndex, squeezed } from "./search/index.js";
import { distance } from "./search/query.js";
import { answer } from "./search/relevance.js";

export async function suggest(root) {
  const form = document.querySelector("form");
  form.action = document.querySelector("#home").href = root;
  const parts = location.href.slice(root.length).split(/[?#]/)[0].split("/").filter((part) => part && part !== "index.html");
  const typed = new URLSearchParams(`q=${parts.at(-1) ?? ""}`).get("q").replace(/\.(html|md|json)$/, "").slice(0, 200);
  form.q.value = typed;
  const index = await loadIndex();
  const key = squeezed(typed, index);
  const page = (name) => `${root}measures/${name}/`;
  const ours = index.own[key];
  if (parts[0] === "measures" && ours && page(ours) !== location.href.split(/[?#]/)[0]) return location.replace(page(ours));
  if (parts.join("/") === "measures") return location.replace(root);
  const { names, notes } = answer(typed, index);
  const near = Object.entries(index.pages).filter(([path]) => distance(key, squeezed(path, index)) <= key.length / 3);
  const links = [...near.map(([path, title]) => [title, `${root}${path}/`]), ...names.map((name) => [name, page(name)])]
    .slice(0, 3)
    .map(([text, href]) => Object.assign(element("a", "", text), { href }));
  const meant = document.querySelector("#meant");
  if (links.length) meant.append(" Did you mean ", ...links.flatMap((link) => [" or ", link]).slice(1), "?");
  else meant.append(` ${notes.join(" ")}`);
}
