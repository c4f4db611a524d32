// Follows one person's chat, and passes on what the visitor does as that person.

import { draftNode, drawMessages } from "./messages.js";
import { element } from "./text.js";

const $ = (id) => document.getElementById(id);
const people = new Map([...$("people").children].map((button) => [button.dataset.id, button]));
const read = JSON.parse(sessionStorage.read ?? "{}");
const toggled = new Map(); // the turns and steps that the visitor opened or closed
const TOAST_MILLISECONDS = 3500;
let current, events, toastTimer;

function chatAs(id) {
  current = sessionStorage.person = id;
  people.forEach((button, each) => (button.ariaCurrent = String(each === id)));
  for (const part of ["messages", "draft", "steps"]) $(part).replaceChildren();
  $("text").placeholder = `Message as ${people.get(id).querySelector("b").textContent}`;
  $("scroller").scrollTop = 0;
  $("toast").hidden = true;
  events?.close();
  events = new EventSource(`/people/${id}/events`);
  const parts = {
    received: drawUnread, loading: drawLoading, notices: drawNotices, samples: drawSamples, chat: drawChat, steps: drawSteps,
  };
  for (const [name, draw] of Object.entries(parts)) {
    events.addEventListener(name, (event) => draw(JSON.parse(event.data)));
  }
  events.onerror = () => setStatus("not connected: is nodbot still running?", "lost");
}

function drawUnread(everyone) {
  for (const [id, received] of Object.entries(everyone)) {
    read[id] = id === current ? received : Math.min(read[id] ?? 0, received);
    const mark = people.get(id).querySelector(".unread");
    mark.textContent = received - read[id];
    mark.hidden = received === read[id];
  }
  sessionStorage.read = JSON.stringify(read);
}

function drawLoading(loading) {
  $("loading").hidden = !loading;
  if (!loading) return;
  const [label, bar] = $("loading").children;
  label.textContent = loading.label;
  if (loading.part === null) bar.removeAttribute("value");
  else bar.value = loading.part;
}

function drawNotices(html) {
  $("notices").innerHTML = html; // rendered and escaped by the server
}

function drawSamples(names) {
  drawChoices("samples", names, (name) => choice(() => act("fire", { name }), `Send event: ${name}`));
}

function drawChat(chat) {
  const busy = chat.typing || chat.draft;
  setStatus(busy ? "typing…" : "bot", busy ? "typing" : "");
  drawMessages($("messages"), chat.messages, (message, data) => act("tap", { message, data }));
  $("draft").replaceChildren(...(chat.draft ? [draftNode(chat.draft)] : []));
  $("empty").hidden = chat.messages.length > 0;
  $("stop").hidden = !chat.draft?.can_stop;
  $("menu").hidden = chat.commands.length === 0;
  drawChoices("phrases", chat.phrases, (phrase) => choice(() => send(phrase), phrase));
  drawChoices("commands", chat.commands, commandNode);
  drawChoices("keyboard", chat.keyboard, (key) => choice(() => pressKey(key), key.text));
}

// Redrawing an unchanged button would swallow a click that is under way.
function drawChoices(id, choices, draw) {
  const source = JSON.stringify(choices);
  if ($(id).dataset.source === source) return;
  $(id).dataset.source = source;
  $(id).replaceChildren(...choices.map(draw));
}

function choice(onclick, ...content) {
  return element("button", { type: "button", onclick }, ...content);
}

function commandNode({ command, description }) {
  const run = () => {
    $("commands").hidePopover();
    send(`/${command}`);
  };
  return choice(run, element("b", {}, `/${command}`), element("small", {}, description));
}

function pressKey(key) {
  if (!key.request_contact) return send(key.text);
  $("contact").returnValue = "";
  $("contact").showModal();
}

function drawSteps(html) {
  $("steps").innerHTML = html; // rendered and escaped by the server
  for (const details of $("steps").querySelectorAll("details")) details.open = toggled.get(details.id) ?? details.open;
}

function setStatus(text, className) {
  Object.assign($("status"), { textContent: text, className });
}

function toast(text) {
  Object.assign($("toast"), { textContent: text, hidden: false });
  clearTimeout(toastTimer);
  toastTimer = setTimeout(() => ($("toast").hidden = true), TOAST_MILLISECONDS);
}

async function act(action, fields = {}) {
  try {
    const response = await fetch(`/people/${current}/${action}`, { method: "POST", body: new URLSearchParams(fields) });
    const said = response.ok ? (await response.json()).toast : await response.text();
    if (said) toast(said);
    return response.ok;
  } catch {
    toast("Not sent: nodbot is not running.");
    return false;
  }
}

function send(text) {
  $("scroller").scrollTop = 0; // its end
  return act("send", { text });
}

$("composer").onsubmit = async (event) => {
  event.preventDefault();
  const text = $("text").value;
  if (!text.trim()) return;
  $("text").value = "";
  if (!(await send(text))) $("text").value ||= text;
};
$("text").onkeydown = (event) => {
  if (event.key !== "Enter" || event.shiftKey || event.isComposing) return;
  event.preventDefault();
  $("composer").requestSubmit();
};
$("stop").onclick = () => act("stop");
$("messages").addEventListener("click", ({ target }) => target.matches(".command") && send(target.value));
$("steps").onclick = ({ target }) => {
  const details = target.closest("summary")?.parentElement;
  if (details) toggled.set(details.id, !details.open);
};
$("contact").onclose = ({ target }) => target.returnValue && act("contact", { phone: target.querySelector("input").value });
people.forEach((button, id) => (button.onclick = () => chatAs(id)));
for (const button of document.querySelectorAll(".switch")) {
  button.addEventListener("click", () => document.body.classList.toggle("inspecting"));
}

chatAs(people.has(sessionStorage.person) ? sessionStorage.person : people.keys().next().value);
