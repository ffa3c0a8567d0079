// The numbers of every chart were computed by the library. This only shows them.

const parsed = new WeakMap();

function dataOf(element, key) {
  if (!parsed.has(element)) parsed.set(element, {});
  return (parsed.get(element)[key] ??= JSON.parse(element.dataset[key]));
}

const share = (value, [low, high]) => (value - low) / (high - low);
const number = (value) => (value === null ? "undefined" : String(value).replace("-", "−"));
const heights = (path) => dataOf(path, "frames")[path.dataset.frame];

export function element(tag, className, text = "") {
  return Object.assign(document.createElement(tag), { className, textContent: text });
}

/** Show these sentences, as text or as elements, in the page's place for notes. */
export function say(page, notes) {
  const lines = notes.map((note) => {
    const line = element("p", "");
    line.append(note);
    return line;
  });
  page.querySelector(".lo-notes").replaceChildren(...lines);
}

export const valuesOf = (slider) => slider.dataset.values.replaceAll("−", "-").split(" ");

/** The slider's position for a value from the URL, and what to say if it has no such value. */
export function frameFor(slider, text) {
  const [values, wanted] = [valuesOf(slider).map(Number), text.trim() ? Number(text) : NaN];
  if (!Number.isFinite(wanted)) return [Number(slider.value), `is not a number, so it is drawn at ${values[slider.value]}.`];
  const gaps = values.map((value) => Math.abs(value - wanted));
  const frame = gaps.indexOf(Math.min(...gaps));
  return [frame, gaps[frame] ? `is drawn at ${values[frame]}, the nearest value that was computed.` : ""];
}

/** Of the parts that each position of a slider has, show those of one. */
export function showAt(parent, frame) {
  for (const part of parent.querySelectorAll("[data-at]")) part.hidden = Number(part.dataset.at) !== frame;
}

export function showFrame(path, frame) {
  const { xs, x, y } = dataOf(path.closest(".lo-chart"), "chart");
  path.dataset.frame = frame;
  const steps = heights(path).map((value, i, all) => {
    if (value === null) return "";
    const top = Math.max(-9000, Math.min(9000, 1000 - 1000 * share(value, y)));
    const joined = i && all[i - 1] !== null && !dataOf(path, "gaps")[frame].includes(i);
    return `${joined ? "L" : "M"}${1000 * share(xs[i], x)} ${top}`;
  });
  path.setAttribute("d", steps.join(""));
  const plot = path.closest(".lo-plot.reading");
  plot?.dispatchEvent(new CustomEvent("read", { detail: Number(plot.dataset.x) }));
}

/** Call `moved` with the frame whenever a slider moves. */
export function attachSlider(input, moved) {
  const label = () => {
    const text = input.dataset.values.split(" ")[input.value];
    input.closest("label").querySelector("output").textContent = text;
    input.setAttribute("aria-valuetext", text);
  };
  label();
  input.addEventListener("input", () => {
    label();
    moved(Number(input.value));
  });
}

/** Show each line's value under the pointer, or where the arrow keys lead. */
export function attachReadout(figure) {
  const plot = figure.querySelector(".lo-plot");
  const { xs, x, y } = dataOf(figure, "chart");
  const cursor = element("div", "lo-cursor");
  const readout = element("div", "lo-readout");
  readout.setAttribute("role", "status");
  plot.append(cursor, readout);
  plot.tabIndex = 0;
  plot.setAttribute("role", "group");
  let at = xs.length >> 1;

  function show(index) {
    at = Math.max(0, Math.min(xs.length - 1, index));
    const across = share(xs[at], x);
    cursor.style.left = `${100 * across}%`;
    cursor.replaceChildren();
    readout.classList.toggle("left", across > 0.5);
    readout.replaceChildren(element("div", "lo-readout__x", `at ${number(xs[at])}`));
    for (const path of [...plot.querySelectorAll("path[data-frames]:not(.off)")].reverse()) {
      const [value, style] = [heights(path)[at], path.getAttribute("class")];
      const line = element("div", `lo-key ${style}`, `${path.dataset.label} `);
      line.append(element("b", "", number(value)));
      readout.append(line);
      if (value === null || value < y[0] || value > y[1]) continue;
      const dot = element("i", style);
      dot.style.bottom = `${100 * share(value, y)}%`;
      cursor.append(dot);
    }
    plot.classList.add("reading");
    plot.dataset.x = xs[at];
  }

  function showNearest(wanted) {
    show(xs.reduce((best, value, i) => (Math.abs(value - wanted) < Math.abs(xs[best] - wanted) ? i : best), 0));
  }

  function point(event) {
    const box = plot.getBoundingClientRect();
    showNearest(x[0] + ((x[1] - x[0]) * (event.clientX - box.left)) / box.width);
  }

  const hide = () => plot.classList.remove("reading");
  plot.addEventListener("read", (event) => showNearest(event.detail));
  plot.addEventListener("pointermove", point);
  plot.addEventListener("pointerdown", point);
  plot.addEventListener("pointerleave", (event) => event.pointerType === "mouse" && hide());
  plot.addEventListener("focus", () => show(at));
  plot.addEventListener("blur", hide);
  plot.addEventListener("keydown", (event) => {
    const step = { ArrowLeft: -1, ArrowRight: 1 }[event.key];
    if (!step) return;
    event.preventDefault();
    show(at + step * Math.ceil(xs.length / 60));
  });
}
