// A page's image, turned upright, to zoom and pan.
// An image has a `url`, and perhaps a Deep Zoom pyramid in `tiles`, a function `whole` that fetches it in full, or `reduced`,
// the reason why it cannot be had in full.
const MOST_SCALE = 8, ZOOM_STEP = 1.5, PAN_STEP = 80, LEGIBLE_HEIGHT = 36;

// These last from page to page. `zoom` is 1 where the page fits; `x` and `y` are the centre, as shares of the page.
const viewing = { zoom: 1, x: 0.5, y: 0.5, outlines: true, corrections: true };

const quarterTurn = (page) => 90 * Math.round((page.orientation ?? 0) / 90);
const imageOf = (page, href) => svg("image", { href, width: page.width, height: page.height, preserveAspectRatio: "none" });

function boundsOf(points, matrix = new DOMMatrix()) {
  const moved = points.map(([x, y]) => matrix.transformPoint({ x, y }));
  const xs = moved.map((point) => point.x), ys = moved.map((point) => point.y);
  const left = Math.min(...xs), top = Math.min(...ys);
  return new DOMRect(left, top, Math.max(...xs) - left, Math.max(...ys) - top);
}

// Each of these two gives an element, and a function to call with the visible box and the screen's pixels to one of the scan.
function tileLayer(page, { tiles, tile_size: size, max_level: top }) {
  const levels = Array.from({ length: top + 1 }, () => svg("g")), shown = new Map();
  function add(level, box) {
    const step = 2 ** (top - level), side = size * step;
    const [width, height] = [page.width, page.height].map((length) => Math.ceil(length / step) * step);
    for (let row = Math.max(0, Math.floor(box.top / side)); row * side < Math.min(box.bottom, height); row++) {
      for (let column = Math.max(0, Math.floor(box.left / side)); column * side < Math.min(box.right, width); column++) {
        const href = `${tiles}${level}/${column}_${row}.${level === top ? "png" : "jpg"}`, x = column * side, y = row * side;
        if (shown.has(href)) continue;
        const place = { x, y, width: Math.min(side, width - x), height: Math.min(side, height - y) };
        shown.set(href, { level, ...place, tile: levels[level].appendChild(svg("image", { href, ...place, preserveAspectRatio: "none" })) });
      }
    }
  }
  const coarsest = Math.min(top, Math.log2(size));
  add(coarsest, new DOMRect(0, 0, page.width, page.height));
  return [svg("g", {}, levels), (box, density) => {
    const wanted = clamp(top + Math.ceil(Math.log2(density) - 1e-6), coarsest, top);
    for (const [href, { level, x, y, width, height, tile }] of shown) {
      const isOutside = x > box.right || y > box.bottom || x + width < box.left || y + height < box.top;
      if (level > wanted || (isOutside && level > coarsest)) { tile.remove(); shown.delete(href); }
    }
    add(wanted, box);
  }];
}

function plainLayer(page, image, say) {
  const element = imageOf(page, image.url);
  let held = Infinity;
  el("img", { src: image.url, onload: (event) => { held = event.target.naturalWidth; }, onerror: () => say("The image is missing.") });
  return [element, (_, density) => {
    if (held >= page.width || density * page.width <= held) return;
    held = Infinity;
    if (!image.whole) return say(image.reduced);
    image.whole().then((href) => element.setAttribute("href", href), (error) => say(error.message));
  }];
}

// `onPoint` is called with the page's pixel that was clicked. The zoom and the centre are kept in `kept`.
function zoomablePicture(page, image, marks, onPoint, kept = viewing) {
  const turn = quarterTurn(page), [width, height] = turn % 180 ? [page.height, page.width] : [page.width, page.height];
  const upright = new DOMMatrix().translate(width / 2, height / 2).rotate(turn).translate(-page.width / 2, -page.height / 2);
  const message = el("p", { class: "overlay", role: "status" }, image.tiles && image.reduced);
  const [layer, refine] = image.tiles ? tileLayer(page, image) : plainLayer(page, image, (text) => refill(message, text));
  const sheet = svg("g", {}, layer, marks), level = el("span", { class: "level" });
  const element = el("div", { class: "picture", tabindex: 0, role: "group", "aria-label": "The scan. Arrow keys move it, plus and minus zoom." },
    svg("svg", { "aria-hidden": "true" }, sheet), message);
  let { zoom, x, y } = kept, matrix, timer, waiting, followed;
  const fit = () => Math.min(element.clientWidth / width, element.clientHeight / height);
  const scale = () => zoom * fit();
  const allowed = (wanted) => clamp(wanted, Math.min(1, 1 / devicePixelRatio / fit()), Math.max(2, MOST_SCALE / fit()));

  function draw() {
    const { clientWidth: across, clientHeight: down } = element;
    if (!across || !down) return;
    zoom = allowed(zoom);
    const within = (centre, half) => (half >= 0.5 ? 0.5 : clamp(centre, half, 1 - half));
    [x, y] = [within(x, across / 2 / scale() / width), within(y, down / 2 / scale() / height)];
    Object.assign(kept, { zoom, x, y });
    matrix = new DOMMatrix().translate(across / 2, down / 2).scale(scale()).translate(-x * width, -y * height).multiply(upright);
    sheet.setAttribute("transform", `matrix(${[..."abcdef"].map((name) => matrix[name])})`);
    const density = scale() * devicePixelRatio, visible = boundsOf([[0, 0], [across, down]], matrix.inverse());
    level.textContent = percent(density);
    element.classList.toggle("pixels", density >= 3);
    clearTimeout(timer);
    timer = setTimeout(() => refine(visible, density), 40);
  }
  function pan(right, down) {
    x += right / scale() / width;
    y += down / scale() / height;
    draw();
  }
  // The point that lies `right` and `down` of the centre stays in its place.
  function magnify(factor, right = 0, down = 0) {
    const before = zoom;
    zoom = allowed(zoom * factor);
    kept.isChosen = zoom > 1;
    pan(right * (zoom / before - 1), down * (zoom / before - 1));
  }
  // Bring an outline into view and, if `enlarge`, to a size at which it can be read. A zoom that she chose is not reduced.
  function reveal(outline, enlarge) {
    if (!matrix) return void (waiting = () => reveal(outline, enlarge));
    const box = boundsOf(outline, upright), seen = boundsOf(outline, matrix), before = zoom;
    const legible = Math.min(0.92 * element.clientWidth / box.width, LEGIBLE_HEIGHT / box.height) / fit();
    if (enlarge) zoom = Math.max(kept.isChosen ? zoom : 1, legible);
    if (zoom !== before || seen.left < 0 || seen.right > element.clientWidth) {
      x = (box.left + Math.min(box.width, 0.92 * element.clientWidth / scale()) / 2) / width;
    }
    if (zoom !== before || seen.top < 0 || seen.bottom > element.clientHeight) y = (box.top + box.height / 2) / height;
    draw();
  }

  const inPane = (event) => {
    const box = element.getBoundingClientRect();
    return { x: event.clientX - box.left - element.clientLeft, y: event.clientY - box.top - element.clientTop };
  };
  const magnifyAt = (factor, point) => magnify(factor, point.x - element.clientWidth / 2, point.y - element.clientHeight / 2);
  const pointers = new Map(), apart = (a, b) => Math.hypot(a.x - b.x, a.y - b.y);
  let travel = 0;
  fill(element, {
    onwheel(event) {
      const before = zoom;
      magnifyAt(2 ** (-clamp(event.deltaY, -120, 120) / 240), inPane(event));
      if (zoom !== before || event.ctrlKey) event.preventDefault();  // at the end of its range, the wheel scrolls the window
    },
    ondblclick: (event) => magnifyAt(2, inPane(event)),
    onpointerdown(event) {
      if (event.button) return;
      element.setPointerCapture(event.pointerId);
      pointers.set(event.pointerId, inPane(event));
      travel = 0;
    },
    onpointermove(event) {
      const last = pointers.get(event.pointerId), now = inPane(event);
      if (!last) return;
      const other = [...pointers.values()].find((point) => point !== last);
      pointers.set(event.pointerId, now);
      travel += apart(last, now);
      if (other) magnifyAt(apart(now, other) / apart(last, other) || 1, other);
      else pan(last.x - now.x, last.y - now.y);
    },
    onlostpointercapture: (event) => pointers.delete(event.pointerId),
    onclick: (event) => travel < 5 && onPoint(matrix.inverse().transformPoint(inPane(event))),
  }, []);
  new ResizeObserver(() => {
    draw();
    if (matrix) { waiting?.(); waiting = null; }
  }).observe(element);

  // Keys and buttons zoom about the centre, but keep the selected line in view if it was.
  function zoomBy(factor) {
    const seen = followed && matrix && boundsOf(followed, matrix);
    magnify(factor);
    if (seen && seen.left >= 0 && seen.left < element.clientWidth && seen.bottom > 0 && seen.top < element.clientHeight) reveal(followed);
  }
  const keys = {
    "+": () => zoomBy(ZOOM_STEP), "=": () => zoomBy(ZOOM_STEP), "-": () => zoomBy(1 / ZOOM_STEP),
    0: () => zoomBy(1 / zoom), 1: () => zoomBy(1 / scale() / devicePixelRatio),
    ArrowLeft: () => pan(-PAN_STEP, 0), ArrowRight: () => pan(PAN_STEP, 0), ArrowUp: () => pan(0, -PAN_STEP), ArrowDown: () => pan(0, PAN_STEP),
  };
  const controls = el("span", { class: "zoom" }, button("−", keys["-"], { "aria-label": "Zoom out" }), level,
    button("+", keys["+"], { "aria-label": "Zoom in" }), button("Fit", keys[0]), button("1:1", keys[1], { title: "The scan’s own pixels" }));
  return { element, controls, keys, reveal, follow: (outline) => { followed = outline; } };
}
