// One page: its picture with regions, lines and stamps, beside its text.
// Confidences, region types and the words before correction are drawn by the style sheet, so that copied text lacks them.
const UNSURE = 0.8, UNKNOWN_LETTER = "\ufffd";
const NARROW = matchMedia("(max-width: 50rem)");
const VIEWER_KEYS = { "↑ ↓": "lines", "← →": "pan", "+ − 0 1": "zoom" };
const polygon = (kind, points) => svg("polygon", { class: kind, points: points.join(" ") });

function withCorrections(original, text) {
  const before = original.split(" "), after = text.split(" "), change = (old, now) => el("ins", { "data-was": old }, now);
  const spaced = (words) => words.map((word, n) => (n ? [" ", word] : word));
  if (before.length === after.length) return spaced(after.map((word, n) => (word === before[n] ? word : change(before[n], word))));
  const head = [], tail = [];
  while (before.length && before[0] === after[0]) { head.push(before.shift()); after.shift(); }
  while (before.length && before.at(-1) === after.at(-1)) { tail.unshift(before.pop()); after.pop(); }
  const changed = change(before.join(" "), after.join(" "));
  return after.length ? spaced([...head, changed, ...tail]) : [spaced(head), changed, head.length > 0 && tail.length > 0 && " ", spaced(tail)];
}

function drawLine({ line, row }, spans) {
  const earlier = line.checked ? line.machine ?? line.original : line.original, text = line.text ?? "";
  row.classList.toggle("unsure", !line.checked && (line.confidence ?? 1) < UNSURE);
  row.classList.toggle("checked", Boolean(line.checked));
  row.dataset.note = line.checked ? "✓ checked" : line.text == null ? "not read" : line.confidence == null ? "" : percent(line.confidence);
  refill(row, el("div", { class: "words", dir: "auto" }, spans ? marked(text, spans) : earlier ? withCorrections(earlier, text) : text));
}

// How far inside an outline a point lies; negative outside. Where outlines overlap, a click is for the line it is deepest in.
function depthIn(outline, { x, y }) {
  let least = Infinity, isInside = false;
  outline.forEach(([ax, ay], n) => {
    const [bx, by] = outline.at(n - 1), dx = bx - ax, dy = by - ay;
    const along = clamp(((x - ax) * dx + (y - ay) * dy) / (dx * dx + dy * dy || 1), 0, 1);
    least = Math.min(least, Math.hypot(ax + along * dx - x, ay + along * dy - y));
    if (ay > y !== by > y && x < ax + (dx * (y - ay)) / dy) isInside = !isInside;
  });
  return isInside ? least : -least;
}

function stampCard(stamp, page, image) {
  const box = boundsOf(stamp.outline), viewBox = [box.x, box.y, box.width, box.height].join(" ");
  return el("div", { class: "stamp-card" },
    svg("svg", { viewBox, style: `rotate:${quarterTurn(page)}deg`, role: "img", "aria-label": "The stamp" }, imageOf(page, image.url)),
    el("div", {}, el("strong", {}, stamp.name ?? "Stamp", checkedBadge(stamp.checked)),
      el("p", {}, dotted(stamp.colour, stamp.shape, percent(stamp.confidence)))));
}

function pageNotices(page, lines) {
  return [page.unreadable && notice("This page is in a writing system that the recognizer cannot read."),
    page.unreliable && notice(`This text is unreliable: only about ${percent(page.expected_accuracy)} of its letters are expected to be right.`),
    (page.warnings ?? []).map((warning) => notice(warning)),
    lines.some(({ line }) => line.text?.includes(UNKNOWN_LETTER))
      && hint(`${UNKNOWN_LETTER} stands for a sign that the recognizer has no letter for, such as one of another alphabet or an ornament.`),
    !lines.length && hint("No lines of text.")];
}

// `hit` has a line's id and, after a search, the `spans` in its text and the `boxes` on the image.
function pageViewer(page, image, hit = {}) {
  const regions = page.regions.map((region) => ({ region, lines: region.lines.map((line) => {
    const entry = { line, shape: polygon("line", line.outline) };
    entry.row = el("div", { class: "row", role: "listitem", tabindex: -1, onfocus: () => viewer.selected === entry || select(entry) });
    drawLine(entry, line.id === hit.line && hit.spans?.length ? hit.spans : null);
    return entry;
  }) }));
  const lines = regions.flatMap((entry) => entry.lines), boxes = hit.boxes ?? [];
  const typeOf = (region) => (region.type || region.kind) !== "text" && (region.type || region.kind).replaceAll("-", " ");
  const marks = svg("g", { class: "marks" },
    page.regions.map((region) => polygon(region.kind === "text" ? "region text" : "region", region.outline)),
    page.stamps.map((stamp) => polygon("stamp", stamp.outline)),
    lines.map(({ line, shape }) => [shape, line.baseline && svg("polyline", { class: "baseline", points: line.baseline.join(" ") })]),
    boxes.map(([x, y, right, bottom]) => svg("rect", { class: "hit", x, y, width: right - x, height: bottom - y })));
  const picture = zoomablePicture(page, image, marks, (point) => {
    const [depth, entry] = lines.map((entry) => [depthIn(entry.line.outline, point), entry]).sort((a, b) => b[0] - a[0])[0] ?? [];
    if (depth >= 0) select(entry, { reveal: false });
  });
  const stamps = page.stamps.map((stamp) => ({ stamp, card: stampCard(stamp, page, image) }));
  const reading = el("div", { class: "reading", role: "group", "aria-label": "The text", tabindex: !lines.length && 0 },
    pageNotices(page, lines), el("div", { class: "stamps" }, stamps.map(({ card }) => card)),
    regions.filter(({ region, lines }) => lines.length || !["text", "separator", "noise"].includes(region.kind)).map(({ region, lines }) =>
      el("div", { class: "block", "data-type": typeOf(region) }, lines.length > 0 && el("div", { role: "list" }, lines.map(({ row }) => row)))));

  function select(entry, { reveal = true, enlarge = NARROW.matches } = {}) {
    if (!entry) return;
    for (const [{ row, shape }, isLit] of [[viewer.selected ?? lines[0], false], [entry, true]]) {
      for (const part of [row, shape]) part.classList.toggle("lit", isLit);
      row.tabIndex = isLit ? 0 : -1;
      row.setAttribute("aria-current", isLit);
    }
    viewer.selected = entry;
    const top = entry.row.offsetTop - reading.scrollTop;
    if (top < 0 || top + entry.row.offsetHeight > reading.clientHeight) reading.scrollTop += top - reading.clientHeight / 2;
    entry.row.focus({ preventScroll: true });
    picture.follow(entry.line.outline);
    if (reveal) picture.reveal(entry.line.outline, enlarge);
    viewer.onSelect?.(entry.line);
  }
  function toggle(label, name) {
    const apply = (isOn) => element.classList.toggle(name, viewing[name] = isOn);
    apply(viewing[name]);
    return el("label", {}, el("input", { type: "checkbox", name, checked: viewing[name], onchange: (event) => apply(event.target.checked) }), label);
  }
  async function copy(event) {
    getSelection().selectAllChildren(reading);
    const text = regions.map((entry) => entry.lines.map(({ line }) => line.text).filter(Boolean).join("\n")).filter(Boolean).join("\n\n");
    await navigator.clipboard?.writeText(text).then(() => { getSelection().empty(); event.target.textContent = "Copied"; }, () => {});
  }
  const step = (by) => select(lines[viewer.selected ? lines.indexOf(viewer.selected) + by : 0]);
  const keys = { ...picture.keys, ArrowUp: () => step(-1), ArrowDown: () => step(1), Home: () => select(lines[0]), End: () => select(lines.at(-1)) };
  const element = el("div", { class: "viewer" }), tools = el("div", { class: "tools" });
  fill(tools, {}, [picture.controls, toggle("Outlines", "outlines"), toggle("Corrections", "corrections"), button("Copy the text", copy)]);
  fill(element, {}, [tools, picture.element, reading]);
  if (lines.length) lines[0].row.tabIndex = 0;

  const viewer = { element, tools, reading, lines, stamps, keys, select, selected: null,
    // To be called once it is in the document.
    start() {
      const entry = lines.find(({ line }) => line.id === hit.line);
      select(entry, { enlarge: NARROW.matches || boxes.length > 0 });
      if (boxes.length) picture.reveal([boxes[0].slice(0, 2), boxes[0].slice(2)]);
      if (!entry) element.focus({ preventScroll: true });
    } };
  element.tabIndex = -1;
  element.act = (event) => {
    const isPanning = event.target === picture.element || event.shiftKey;
    const action = (isPanning && picture.keys[event.key]) || keys[event.key];
    if (!action || (event.key === "Enter" && event.target.matches("a, button"))) return;
    event.preventDefault();
    action();
  };
  return viewer;
}

addEventListener("keydown", (event) => {
  if (!isTaken(event) && !main.inert) (event.target.closest?.(".viewer") ?? document.querySelector(".one-page .viewer"))?.act(event);
});
