// Sends dropped files to the server, one at a time, and shows the answers.
const answers = el("div");
const chooser = el("input", { type: "file", multiple: true, accept: "image/*,.tif,.tiff,.jp2,.pdf", onchange: () => sendAll([...chooser.files]) });
show(el("label", { class: "drop" }, el("strong", {}, "Drop a scan here"), el("p", {}, "an image, a multi-page TIFF or a PDF"), chooser), answers);

async function sendAll(files) {
  const places = files.map((file) => el("div", {}, el("p", { class: "quiet", role: "status" }, `Reading ${file.name}…`)));
  if (files.length) answers.replaceChildren(...places);
  for (const [n, file] of files.entries()) if (places[n].isConnected) await send(file, places[n]);
}

async function send(file, answer) {
  const body = new FormData();
  body.append("file", file);
  try {
    const response = await fetch("analyse?preview=true", { method: "POST", body });
    const record = await response.json();
    if (!response.ok) throw new Error(record.detail);
    answer.replaceChildren(el("div", {}, el("h2", {}, file.name), cards(record),
      (record.failures ?? []).map((cause) => el("p", { class: "notice" }, cause)),
      record.pages.map((page) => pageViewer(page.layout, page.preview))));
  } catch (error) {
    answer.replaceChildren(el("p", { class: "notice" }, error.message));
  }
}

addEventListener("dragover", (event) => event.preventDefault());
addEventListener("drop", (event) => { event.preventDefault(); sendAll([...event.dataTransfer.files]); });
