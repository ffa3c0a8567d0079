// A measure's page. Everything on it follows the slider, whose place is in the URL: ?delta=2
import { attachSlider, element, frameFor, say, showAt, valuesOf } from "./charts.js";

export function startMeasure(page) {
  const adapter = page.querySelector(".lo-adapter");
  const adapt = () => adapter && showSteps(adapter, page);
  adapter?.addEventListener("input", adapt);
  adapt();
  const slider = page.querySelector(".lo-picture__foot input");
  if (!slider) return;
  const parameter = slider.closest("label").querySelector("code").textContent;
  const plots = () => [...page.querySelectorAll("[data-at]:not([hidden]) .lo-plot")];

  function move(frame) {
    const readings = plots().map((plot) => plot.classList.contains("reading") && plot.dataset.x);
    for (const plot of plots()) plot.classList.remove("reading");
    showAt(page, frame);
    plots().forEach((plot, i) => readings[i] && plot.dispatchEvent(new CustomEvent("read", { detail: Number(readings[i]) })));
    say(page, []);
    adapt();
  }

  const asked = new URLSearchParams(location.search).get(parameter);
  if (asked !== null) {
    const [frame, remark] = frameFor(slider, asked);
    move((slider.value = frame));
    say(page, remark ? [`${parameter} = ${asked} ${remark}`] : []);
  }
  attachSlider(slider, move);
  slider.addEventListener("change", () => {
    history.replaceState(null, "", `?${parameter}=${valuesOf(slider)[slider.value]}${location.hash}`);
  });
}

/** Show what the library makes of the chosen label and probability, and mark it on the charts. */
function showSteps(form, page) {
  const { spec, steps } = [...form.querySelectorAll("data")].find((each) => !each.closest("[hidden]")).dataset;
  const [label, link, percent] = ["label", "link", "percent"].map((name) => form.elements[name].value);
  const computed = Object.entries(JSON.parse(steps)[link][label]).map(([step, values]) => [step, values[percent - 1]]);
  const p = percent / 100;
  const texts = {
    ...Object.fromEntries(computed),
    label,
    p,
    sign: label === "churn" ? "+1" : "−1",
    rule: link === "linear" ? "2p − 1" : "ln(p / (1 − p))",
    call: `lo.score("${spec}", ["${label}"], [${p}], positive="churn", classes=["churn", "stay"]${link === "logit" ? ', link="logit"' : ""})`,
  };
  for (const each of form.querySelectorAll("[data-step]")) each.textContent = texts[each.dataset.step];
  form.elements.percent.setAttribute("aria-valuetext", p);
  for (const mark of page.querySelectorAll(".lo-mark.row")) mark.remove();
  for (const figure of page.querySelectorAll(".lo-chart")) {
    const [low, high] = JSON.parse(figure.dataset.chart).x;
    const step = figure.querySelector(".lo-chart__axis").textContent.split(" ")[0];
    const across = (Number(texts[step].replace("−", "-")) - low) / (high - low);
    if (across < 0 || across > 1) continue;
    const mark = element("span", "lo-mark row");
    mark.append(element("span", "", "the row below"));
    mark.style.left = `${100 * across}%`;
    figure.querySelector(".lo-plot").append(mark);
  }
}
