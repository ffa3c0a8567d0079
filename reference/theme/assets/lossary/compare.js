// The Compare page. Its state is the URL: ?losses=HuberLoss:2,,L2DistLoss
// A loss's place in that list is its colour, so one that was removed leaves its place empty.
import { attachSlider, frameFor, say, showAt, showFrame, valuesOf } from "./charts.js";

const COLOURS = 8;
const MOST = 3 * COLOURS;

const squeezed = (name) => name.toLowerCase().replace(/[\s_-]/g, "");

export function startCompare(page) {
  const groups = [...page.querySelectorAll("section")].map((section) => group(section, page));
  const given = (new URLSearchParams(location.search).get("losses") ?? "").split(",");
  const asked = given.slice(0, MOST).map((text) => [text.trim(), ...text.split(":")]);
  const groupOf = (name) => groups.find((each) => each.nameOf(name));
  const first = asked.map(([, name]) => groupOf(name)).find(Boolean) ?? groups[0];
  const notes = given.length > MOST ? [`Only the first ${MOST} losses are drawn.`] : [];

  asked.forEach(([text, name, value], place) => {
    if (!text) return;
    const home = groupOf(name);
    if (!home) notes.push(`${text} is left out: it is not a loss that can be drawn here.`);
    else if (home !== first) notes.push(`${text} is left out: it has another axis, under ${home.title}.`);
    const remark = home?.add(home.nameOf(name), value, home === first ? place : undefined);
    if (remark && home === first) notes.push(`${text} ${remark}`);
  });
  say(page, notes);

  page.querySelectorAll("input[name=axis]").forEach((tab, i) => {
    groups[i].fill();
    groups[i].section.hidden = !(tab.checked = groups[i] === first);
    tab.addEventListener("change", () => {
      for (const each of groups) each.section.hidden = each !== groups[i];
      groups[i].remember();
    });
  });
}

/** One tab. Its rows and lines are patterns, copied each time that a loss is chosen. */
function group(section, page) {
  const boxes = [...section.querySelectorAll(".lo-picks input")];
  const body = section.querySelector("tbody");
  const rows = [...body.rows];
  const paths = [...section.querySelectorAll("path[data-frames]")].map((path) => [path, path.parentElement]);
  const chosen = []; // by colour, with holes
  for (const each of [...rows, ...paths.map(([path]) => path)]) each.remove();

  function add(name, value, wanted) {
    const place = wanted ?? [...chosen, null].findIndex((each) => !each);
    const style = `c${place % COLOURS}${place < COLOURS ? "" : " dashed"}`;
    const row = rows.find((each) => each.dataset.name === name).cloneNode(true);
    const lines = paths.filter(([path]) => path.dataset.label === name).map(([path, svg]) => {
      svg.prepend(path.cloneNode());
      return svg.firstChild;
    });
    for (const each of [row, ...lines]) each.setAttribute("class", style);
    const slider = row.querySelector("input");
    chosen[place] = { name, row, lines, slider, style };
    row.querySelector(".lo-remove").addEventListener("click", () => {
      change(() => remove(place));
      boxes.find((box) => box.value === name).focus();
    });
    if (!slider) return value === undefined ? "" : "is drawn without that number: it has no parameter.";
    const move = (frame) => {
      for (const line of lines) showFrame(line, frame);
      for (const line of lines) line.dataset.label = `${name}(${valuesOf(slider)[frame]})`;
      showAt(row, frame);
    };
    const [frame, remark] = value === undefined ? [Number(slider.value), ""] : frameFor(slider, value);
    move((slider.value = frame));
    attachSlider(slider, move);
    slider.addEventListener("change", remember);
    row.querySelector(".lo-again").addEventListener("click", () => {
      const values = valuesOf(slider);
      if (chosen.filter(Boolean).length < MOST) change(() => add(name, values[(Number(slider.value) + 2) % values.length]));
    });
    return remark;
  }

  function remove(place) {
    for (const each of [chosen[place].row, ...chosen[place].lines]) each.remove();
    delete chosen[place];
  }

  function paint() {
    for (const box of boxes) {
      const drawn = chosen.find((each) => each?.name === box.value);
      box.checked = Boolean(drawn);
      box.parentElement.className = `lo-chip ${drawn?.style ?? ""}`;
    }
    chosen.filter(Boolean).forEach(({ row }, i) => body.rows[i] === row || body.insertBefore(row, body.rows[i] ?? null));
  }

  function remember() {
    const specs = Array.from(chosen, (each) => {
      const moved = each?.slider && each.slider.value !== each.slider.defaultValue;
      return moved ? `${each.name}:${valuesOf(each.slider)[each.slider.value]}` : (each?.name ?? "");
    });
    history.replaceState(null, "", `?losses=${specs.join(",").replace(/,+$/, "")}`);
    say(page, []);
  }

  function change(action) {
    action();
    paint();
    remember();
  }

  for (const box of boxes) {
    box.addEventListener("change", () => change(() => {
      if (box.checked) add(box.value);
      else chosen.forEach(({ name }, place) => name === box.value && remove(place));
    }));
  }

  const nameOf = (text) => rows.find((row) => text && row.dataset.names.split(" ").includes(squeezed(text)))?.dataset.name;
  function fill() {
    if (!chosen.length) section.dataset.first.split(",").filter(nameOf).forEach((name) => add(name));
    paint();
  }
  return { section, title: section.querySelector("h2").textContent, nameOf, add, fill, remember };
}
