// Messages as bubbles. One that has not changed keeps its node, and so its selection and its open quotes.

import { element, formatted, link } from "./text.js";

const drawnFrom = new WeakMap();

export function drawMessages(list, messages, act) {
  const old = new Map([...list.children].map((node) => [drawnFrom.get(node), node]));
  const fresh = withAlbums(messages).map((message) => {
    const source = JSON.stringify(message);
    const node = old.get(source) ?? messageNode(message, act);
    old.delete(source);
    drawnFrom.set(node, source);
    return node;
  });
  old.forEach((node) => node.remove());
  fresh.forEach((node, index) => list.children[index] === node || list.insertBefore(node, list.children[index] ?? null));
}

// The messages of an album become one, whose `photos` they are.
function withAlbums(messages) {
  const joined = [];
  for (const message of messages) {
    if (!message.album || !message.file?.photo) joined.push(message);
    else if (joined.at(-1)?.album === message.album) joined.at(-1).photos.push(message);
    else joined.push({ ...message, file: null, text: "", entities: [], photos: [message] });
  }
  return joined;
}

export function draftNode(draft) {
  const dots = element("span", { className: "dots", ariaLabel: "Thinking" }, ...[1, 2, 3].map(() => element("i")));
  const content = draft.text ? formatted(draft.text, draft.entities) : [dots];
  return element("div", { className: "message in" }, element("div", { className: "bubble" }, ...content));
}

function messageNode(message, act) {
  const clock = new Date(message.date * 1000).toLocaleTimeString([], { timeStyle: "short" });
  const bubble = element(
    "div",
    { className: "bubble" },
    message.quoted && element("blockquote", { className: "reply" }, message.quoted),
    message.photos && element("div", { className: "album" }, ...message.photos.map(photoNode)),
    message.file && fileNode(message.file),
    message.phone && attachment("☎", "My phone number", message.phone),
    element("span", { className: "text" }, ...formatted(message.text, message.entities)),
    element("time", { dir: "ltr" }, message.edited ? `edited ${clock}` : clock),
  );
  const rows = message.rows.map((row) =>
    element("div", { className: "buttons" }, ...row.map((button) => buttonNode(message, button, act))),
  );
  const className = `message ${message.from_bot ? "in" : "out"}`;
  return element("div", { className }, bubble, ...rows, message.from_bot && thumbNode(message, act));
}

// Tab skips it, so that a card's buttons stay near the text field. A keyboard has /unhelpful.
function thumbNode({ id, reaction }, act) {
  return element("button", {
    className: "thumb", title: "Thumbs-down", ariaLabel: "Thumbs-down", ariaPressed: String(Boolean(reaction)), tabIndex: -1,
    onclick: () => act("thumbs-down", { message: id }),
  });
}

function buttonNode(message, button, act) {
  if (button.url) return link(button.url, `${button.text} ↗`);
  const node = element("button", { className: button.style ?? "", dir: "auto" }, button.text);
  // It stays enabled, as on Telegram: a double tap is for the bot to handle.
  node.onclick = async () => {
    node.ariaBusy = "true";
    await act("tap", { message: message.id, data: button.callback_data });
    node.ariaBusy = "false";
  };
  return node;
}

// Telegram's apps show a caption when its photo is opened. Here each stands under its own.
function photoNode({ file, text, entities }) {
  return element("figure", {}, fileNode(file), element("figcaption", {}, ...formatted(text, entities)));
}

function fileNode(file) {
  const href = `/files/${file.id}`;
  if (file.photo) return element("img", { src: href, alt: "Photo" });
  const size = file.bytes < 1024 ? `${file.bytes} B` : `${(file.bytes / 1024).toFixed(1)} KB`;
  return element("a", { href, download: file.name }, attachment("↓", file.name, size));
}

function attachment(sign, title, detail) {
  const words = element("span", { className: "who" }, element("b", {}, title), element("small", {}, detail));
  return element("span", { className: "attachment" }, element("span", { className: "avatar" }, sign), words);
}
