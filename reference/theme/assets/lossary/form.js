// What the lookup and the Names page share: a form whose state is the URL, and the search behind it.
import { element } from "./charts.js";
import { loadIndex } from "./search/index.js";

export const UNLOADED = "The search could not be loaded, so only names as they are spelt will be found. Reload the page to try again.";

export const indexOrNothing = () => loadIndex().catch(() => null);

/** Keep a form and the URL the same, and call `show` with the fields whenever they change. */
export function bind(form, show) {
  const fields = () => new URLSearchParams([...new FormData(form)].filter(([, value]) => value));
  const address = () => (`${fields()}` ? `?${fields()}` : location.pathname);
  function restore() {
    const given = new URLSearchParams(location.search);
    form.q.value = given.get("q") ?? "";
    for (const box of form.querySelectorAll("[type=checkbox]")) box.checked = given.getAll(box.name).includes(box.value);
    show(fields());
  }
  form.addEventListener("input", () => {
    history.replaceState(null, "", address());
    show(fields());
  });
  form.addEventListener("reset", () => {
    history.pushState(null, "", location.pathname); // so that Back undoes it
    setTimeout(() => {
      restore();
      form.q.focus();
    });
  });
  // After the browser, which empties a form on the way back.
  for (const event of ["pageshow", "popstate"]) addEventListener(event, () => setTimeout(restore));
  if (`${fields()}`) history.replaceState(null, "", address()); // typed before this script ran
  restore();
  return () => show(fields());
}

/** What a name in the search stands for: its library, the conversion, and that in words. */
export function matchLine({ source, call, relation, words }) {
  const line = element("span", "", source && `${source} `);
  if (call) line.append(element("code", "", call), ` ${relation}`);
  if (words) line.append(element("em", "", words));
  return line;
}
