// Elements are built from nodes and never from markup, so names and recognised text stay text.
const main = document.querySelector("main");

function fill(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else if (value !== false && value != null) element.setAttribute(name, value);
  }
  for (const child of children.flat(Infinity)) if (child !== false && child != null) element.append(child);
  return element;
}
const el = (tag, attributes = {}, ...children) => fill(document.createElement(tag), attributes, children);
const svg = (tag, attributes = {}, ...children) =>
  fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
const show = (...children) => { main.replaceChildren(); fill(main, {}, children); };

const percent = (share) => `${Math.round(100 * share)} %`;
const counted = (number, noun) => `${number.toLocaleString("en")} ${noun}${number === 1 ? "" : "s"}`;
const meter = (share) => el("span", { class: "meter" }, el("i", { style: `width:${100 * share}%` }));
const badge = (text, kind = "") => el("span", { class: `badge ${kind}` }, text);
const NO_VOTE = { "unknown-script": "writing in an unknown script", illegible: "illegible or mirrored writing",
  insert: "a library's or an owner's addition", blank: "no writing found" };

function dateCard(date) {
  return el("div", { class: "card" }, el("h3", {}, "date"), el("strong", {}, date.year),
    el("p", {}, `between ${date.not_before} and ${date.not_after}`), date.reason && el("p", {}, date.reason));
}

function verdictCard(task, verdict) {
  const candidates = Object.entries(verdict.candidates).sort((a, b) => b[1] - a[1]).slice(0, 3);
  return el("div", { class: verdict.label ? "card" : "card withheld" }, el("h3", {}, task),
    el("strong", {}, verdict.label ?? "withheld"),
    candidates.map(([name, share]) =>
      el("div", { class: "candidate" }, el("span", {}, name), meter(share), el("small", {}, percent(share)))),
    verdict.reason && el("p", {}, verdict.reason));
}

const verdictsOf = (result) => Object.entries(result ?? {}).filter(([, value]) => value?.candidates);

function cards(result) {
  return el("div", { class: "cards" }, verdictsOf(result).map(([task, verdict]) => verdictCard(task, verdict)),
    result?.date && dateCard(result.date), result?.no_vote && el("p", {}, `No labels: ${NO_VOTE[result.no_vote]}.`));
}

function inBrief(result) {
  if (result?.no_vote) return NO_VOTE[result.no_vote];
  const labels = verdictsOf(result).map(([, verdict]) => verdict.label).filter(Boolean);
  return [...labels, ...(result?.date ? [`${result.date.not_before}–${result.date.not_after}`] : [])].join(" · ");
}
