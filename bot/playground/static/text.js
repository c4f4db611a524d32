// Telegram's text and entities as DOM nodes. Offsets are UTF-16, as JavaScript's are. No text is ever read as HTML.

const TAGS = {
  bold: "b", italic: "i", underline: "u", strikethrough: "s", code: "code", pre: "pre",
  blockquote: "blockquote", expandable_blockquote: "blockquote",
};
const BLOCKS = new Set(["pre", "blockquote", "expandable_blockquote"]);
const LITERAL = new Set(["code", "pre", "text_link"]);
// Telegram finds addresses and commands in plain text by itself.
const FOUND = /(https?:\/\/[^\s<>"]*[^\s<>".,;:!?)\]}'。，）]|(?<!\S)\/[a-z]\w*(?![\w/]))/i;

export function element(tag, properties = {}, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  node.append(...children.filter(Boolean));
  return node;
}

export function link(url, ...children) {
  if (!/^https?:\/\//i.test(url)) return element("span", {}, ...children);
  return element("a", { href: url, dir: "auto", title: url, target: "_blank", rel: "noopener noreferrer" }, ...children);
}

export function formatted(text, entities) {
  const outerFirst = entities.toSorted(
    (a, b) => a.offset - b.offset || b.length - a.length || BLOCKS.has(b.type) - BLOCKS.has(a.type),
  );
  return nodes(text, 0, text.length, outerFirst, false);
}

function nodes(text, start, end, entities, literal) {
  const made = [];
  let at = start;
  while (entities.length && entities[0].offset < end) {
    const entity = entities.shift();
    const from = Math.max(entity.offset, at);
    const to = Math.min(entity.offset + entity.length, end);
    const block = BLOCKS.has(entity.type);
    made.push(...plain(text.slice(at, from), literal));
    made.push(wrap(entity, nodes(text, from, to, entities, literal || LITERAL.has(entity.type))));
    // A block ends its own line.
    at = block && to < end && text[to] === "\n" ? to + 1 : to;
  }
  return [...made, ...plain(text.slice(at, end), literal)];
}

function plain(text, literal) {
  if (literal) return [text];
  return text.split(FOUND).map((piece, index) => {
    if (index % 2 === 0) return piece;
    return piece.startsWith("/") ? element("button", { className: "command", value: piece }, piece) : link(piece, piece);
  });
}

function wrap(entity, children) {
  if (entity.type === "text_link") return link(entity.url, ...children);
  const node = element(TAGS[entity.type] ?? "span", { className: entity.type }, element("span", {}, ...children));
  if (entity.type === "expandable_blockquote" || entity.type === "spoiler") {
    const toggle = () => getSelection().isCollapsed && node.classList.toggle("open");
    node.tabIndex = 0;
    node.addEventListener("click", toggle);
    node.addEventListener("keydown", (event) => event.key === "Enter" && toggle());
  }
  return node;
}
