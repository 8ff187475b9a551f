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
const refill = (element, ...children) => { element.replaceChildren(); return fill(element, {}, children); };

const button = (label, onclick, attributes = {}) => el("button", { type: "button", onclick, ...attributes }, label);
const badge = (text, kind = "") => el("span", { class: `badge ${kind}` }, text);
const notice = (...children) => el("p", { class: "notice" }, children);
const hint = (...children) => el("p", { class: "hint" }, children);
const meter = (share) => el("span", { class: "meter" }, el("i", { style: `width:${100 * share}%` }));
const keyHelp = (keys) => el("p", { class: "keys" },
  Object.entries(keys).map(([names, action]) => el("span", {}, names.split(" ").map((name) => el("kbd", {}, name)), ` ${action}`)));

const percent = (share) => `${Math.round(100 * share)} %`;
const counted = (number, noun) => `${number.toLocaleString("en")} ${noun}${number === 1 ? "" : "s"}`;
const capital = (text) => text.charAt(0).toUpperCase() + text.slice(1);
const sentence = (text) => capital(text) + (/[.!?]$/.test(text) ? "" : ".");
const dotted = (...parts) => parts.flat().filter(Boolean).join(" · ");
const moment = (time) => new Date(time).toLocaleString("en-GB", { dateStyle: "medium", timeStyle: "short" });
const clamp = (value, least, most) => Math.max(least, Math.min(most, value));

// Whether a key is meant for a field or for the browser, and so is no shortcut.
const isTaken = (event) => event.altKey || event.ctrlKey || event.metaKey
  || event.target.matches?.("input:not([type=checkbox]), select, textarea");

// `spans` count code points.
function marked(text, spans) {
  const letters = [...text], parts = [];
  let at = 0;
  for (const [start, end] of spans) {
    parts.push(letters.slice(at, start).join(""), el("mark", {}, letters.slice(Math.max(at, start), end).join("")));
    at = Math.max(at, end);
  }
  return [parts, letters.slice(at).join("")];
}
