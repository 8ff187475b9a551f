// What is said of a document, a part or a page: its labels, date and imprint, in words and as cards.
const NAMES = new Map(Object.entries(vocabulary.names));
const LANGUAGES = new Intl.DisplayNames("en", { type: "language" });
const OLD_LANGUAGES = { fro: "Old French", frm: "Middle French", goh: "Old High German", gmh: "Middle High German",
  gml: "Middle Low German", dum: "Middle Dutch", ang: "Old English", enm: "Middle English", grc: "Ancient Greek" };  // Chromium lacks these
const INTERVAL = "The interval is meant to hold the true year 9 times in 10.";
const WITHHELD = "Each task has its own threshold for each kind of document, so one label can be withheld at a higher "
  + "confidence than another is given at.";

const nameOf = (label) => NAMES.get(label) ?? label;
const languageName = (code) => (/^[a-z]{3}$/.test(code ?? "") ? OLD_LANGUAGES[code] ?? LANGUAGES.of(code) : code);
const fieldName = (field) => capital(field.replace("imprint_", "imprint: "));
const yearsOf = (date) => (date.not_before === date.not_after ? `${date.year}` : `${date.not_before}–${date.not_after}`);
const verdictsOf = (result) => Object.entries(result ?? {}).filter(([, value]) => value?.candidates);
const shortlistOf = (verdict) => (verdict.shortlist ?? []).map(nameOf).join(" or ");
const checkedBadge = (time) => time && el("span", { class: "badge good", title: moment(time) }, "✓ checked");
const withheldBecause = (reason) => `Withheld: ${reason.replace(/^withheld: /, "")}.`;
const whyWithheld = (verdict) => (verdict.reason ? withheldBecause(verdict.reason)
  : `Withheld: ${percent(verdict.confidence)} is below the threshold. ${WITHHELD}`);
const candidateRow = (name, share, ...more) =>
  el("div", { class: "candidate" }, el("span", {}, name), meter(share), el("small", {}, percent(share)), more);

function verdictCard(task, verdict, checked) {
  const candidates = Object.entries(verdict.candidates).sort((a, b) => b[1] - a[1]).slice(0, 3);
  const isWithheld = !verdict.label && !checked;
  return el("div", { class: isWithheld ? "card withheld" : "card" }, el("h3", {}, task, checkedBadge(checked)),
    el("strong", {}, nameOf(verdict.label) ?? (checked ? "None" : shortlistOf(verdict) || "Withheld")),
    !checked && [candidates.map(([label, share]) => candidateRow(nameOf(label), share)),
      isWithheld ? el("p", {}, whyWithheld(verdict)) : verdict.reason && el("p", {}, sentence(verdict.reason))]);
}

function dateCard(date, checked) {
  return el("div", { class: "card" }, el("h3", {}, "date", checkedBadge(checked)), el("strong", {}, date.year),
    date.not_before < date.not_after && el("p", {}, `Between ${date.not_before} and ${date.not_after}. `, !checked && INTERVAL),
    !checked && date.reason && el("p", {}, sentence(date.reason)));
}

function imprintCard(imprint, checked) {
  const values = { ...imprint, city: imprint.place?.name };
  const given = ["title", "author", "city", "publisher", "year", "statement"].filter((name) => values[name]);
  return el("div", { class: "card imprint" }, el("h3", {}, "imprint"),
    el("dl", {}, given.map((name) => [el("dt", {}, capital(name)), el("dd", {}, values[name], checkedBadge(checked[`imprint_${name}`]))])),
    imprint.page && el("p", {}, `Read on page ${imprint.page}.`));
}

function cards(result) {
  const checked = result.checked ?? {};
  return [result.no_vote && hint(`No labels: ${vocabulary.no_vote[result.no_vote]}.`),
    el("div", { class: "cards" }, verdictsOf(result).map(([task, verdict]) => verdictCard(task, verdict, checked[task])),
      result.date && dateCard(result.date, checked.date), result.imprint && imprintCard(result.imprint, checked))];
}

function inBrief(result) {
  if (result?.no_vote) return vocabulary.no_vote[result.no_vote];
  return dotted(verdictsOf(result).map(([, verdict]) => nameOf(verdict.label) ?? shortlistOf(verdict)), result?.date && yearsOf(result.date));
}

const accuracyInWords = (share) => (share == null ? null : `text ${share > 0.99 ? `over ${percent(0.99)}` : `about ${percent(share)}`} right`);
const factsOf = (record) =>
  dotted(counted(record.pages.length, "page"), languageName(record.language), accuracyInWords(record.expected_accuracy), record.stamps);
const contradictionsOf = (record) => (record.contradictions ?? []).map((text) => notice(sentence(text)));
const partsOf = (record) => (record.parts ?? []).map((part, index) =>
  el("details", { class: "part", open: "" },
    el("summary", {}, `Part ${index + 1}, pages ${part.first} to ${part.last}: ${inBrief(part)}`), cards(part)));
