// One page: its picture with lines and stamps, beside its text.
const UNSURE = 0.8;
const pointList = (points) => points.map((point) => point.join(",")).join(" ");

function withCorrections(original, text) {
  let before = original.split(" "), after = text.split(" ");
  const change = (old, now) => [el("del", {}, old), " ", el("ins", {}, now), " "];
  if (before.length === after.length) return after.map((word, n) => (word === before[n] ? `${word} ` : change(before[n], word)));
  const head = [], tail = [];
  while (before.length && before[0] === after[0]) { head.push(before.shift(), " "); after.shift(); }
  while (before.length && before.at(-1) === after.at(-1)) { tail.unshift(before.pop(), " "); after.pop(); }
  return [head, change(before.join(" "), after.join(" ")), tail];
}

function lineViews(line) {
  const shape = svg("polygon", { class: "line", points: pointList(line.outline) });
  const unsure = line.confidence != null && line.confidence < UNSURE;
  const text = line.original == null ? line.text : withCorrections(line.original, line.text);
  const row = el("li", { class: unsure && "unsure" }, el("span", { dir: "auto" }, text ?? el("em", {}, "not read")),
    line.confidence != null && el("small", {}, percent(line.confidence)));
  for (const [one, other] of [[shape, row], [row, shape]]) {
    one.onmouseenter = one.onmouseleave = (event) =>
      [one, other].forEach((part) => part.classList.toggle("lit", event.type === "mouseenter"));
    one.onclick = () => other.scrollIntoView({ block: "center", inline: "center", behavior: "smooth" });
  }
  return { shape: [shape, line.baseline && svg("polyline", { class: "baseline", points: pointList(line.baseline) })], row };
}

const pictureOf = (page, address) =>
  svg("image", { href: address, width: page.width, height: page.height, preserveAspectRatio: "none" });

function stampView(stamp, page, address, turn) {
  const [xs, ys] = [0, 1].map((axis) => stamp.outline.map((point) => point[axis]));
  const [left, top] = [Math.min(...xs), Math.min(...ys)];
  const box = [left, top, Math.max(...xs) - left, Math.max(...ys) - top].join(" ");
  return el("div", { class: "stamp-card" }, svg("svg", { viewBox: box, style: `rotate:${turn}deg` }, pictureOf(page, address)),
    el("div", {}, el("strong", {}, stamp.name ?? "Stamp"),
      el("p", {}, [stamp.colour, stamp.shape, percent(stamp.confidence)].filter(Boolean).join(" · "))));
}

function pageViewer(page, address) {
  const regions = page.regions.map((region) => ({ ...region, views: region.lines.map(lineViews) }));
  const turn = 90 * Math.round((page.orientation ?? 0) / 90);
  const [width, height] = turn % 180 ? [page.height, page.width] : [page.width, page.height];
  const upright = `translate(${width / 2} ${height / 2}) rotate(${turn}) translate(${-page.width / 2} ${-page.height / 2})`;
  const drawing = svg("svg", { viewBox: `0 0 ${width} ${height}`, role: "img", "aria-label": "The page" },
    svg("g", { transform: upright }, pictureOf(page, address), svg("g", { class: "marks" },
      regions.map((region) => svg("polygon", { class: `region ${region.kind}`, points: pointList(region.outline) })),
      page.stamps.map((stamp) => svg("polygon", { class: "stamp", points: pointList(stamp.outline) })),
      regions.map((region) => region.views.map((view) => view.shape)))));
  const toggle = (label, name, checked) => el("label", {},
    el("input", { type: "checkbox", checked, onchange: () => viewer.classList.toggle(name) }), label);
  const written = regions.filter((region) => region.views.length);
  const viewer = el("div", { class: "viewer" },
    el("div", { class: "switches" }, toggle("Outlines", "bare", true), toggle("Corrections", "fair", true), toggle("Zoom", "zoomed", false)),
    el("div", { class: "picture" }, drawing),
    el("div", { class: "reading" },
      page.unreadable && el("p", { class: "notice" }, "This page is in a writing system that the recognizer cannot read."),
      page.warnings.map((warning) => el("p", { class: "notice" }, warning)),
      page.stamps.map((stamp) => stampView(stamp, page, address, turn)),
      written.map((region) => el("ol", {}, region.views.map((view) => view.row))),
      !written.length && el("p", { class: "quiet" }, "No lines of text.")));
  return viewer;
}
