// Follows one person's chat, and passes on what the visitor does as that person.

import { keepingFocus, moveOnToText } from "./focus.js";
import { draftNode, drawMessages } from "./messages.js";
import { element } from "./text.js";

const $ = (id) => document.getElementById(id);
const read = JSON.parse(sessionStorage.read ?? "{}");
const toggled = new Map(); // the turns and steps that the visitor opened or closed
const TOAST_MILLISECONDS = 4500;
const RETRY_MILLISECONDS = 2000;
const PARTS = {
  people: drawPeople, received: drawUnread, loading: drawLoading, notices: drawNotices, mistakes: drawMistakes,
  language: drawLanguage, samples: drawSamples, chat: drawChat, steps: drawSteps,
};
let current, socket, toastTimer;
let languageSet; // what the visitor does waits for this

function personButton(id) {
  return [...$("people").children].find((button) => button.dataset.id === id);
}

function chatAs(id) {
  current = sessionStorage.person = personButton(id) ? id : $("people").firstElementChild.dataset.id;
  markCurrent();
  for (const part of ["messages", "draft", "steps"]) $(part).replaceChildren();
  $("scroller").scrollTop = 0;
  $("toast").hidden = true;
  connect();
}

function markCurrent() {
  for (const button of $("people").children) button.ariaCurrent = String(button.dataset.id === current);
  $("text").placeholder = `Message as ${personButton(current).querySelector("b").textContent}`;
}

function connect() {
  socket?.close();
  const own = (socket = new WebSocket(`${location.origin.replace("http", "ws")}/people/${current}/events`));
  own.onmessage = ({ data }) => {
    const [part, value] = JSON.parse(data);
    if (own === socket) keepingFocus(() => PARTS[part](value));
  };
  own.onclose = () => {
    if (own !== socket) return;
    setStatus("not connected: is nodbot still running?", "lost");
    setTimeout(() => {
      if (own !== socket) return;
      setLanguage($("language").value); // it may be a new process
      connect();
    }, RETRY_MILLISECONDS);
  };
}

function drawPeople(html) {
  const fresh = element("nav", { innerHTML: html }); // rendered and escaped by the server
  const names = (list) => [...list.children].map((one) => one.dataset.id + one.querySelector(".who").textContent).join();
  if (names(fresh) === names($("people"))) return;
  $("people").replaceChildren(...fresh.children);
  chatAs(current);
}

function drawMistakes(mistakes) {
  $("mistakes").hidden = !mistakes;
  $("mistakes").querySelector("pre").textContent = mistakes;
}

// One that the bot has no words for is listed too: the operator's own texts may have it.
function drawLanguage(language) {
  const list = $("language");
  if (![...list.options].some((option) => option.value === language)) list.add(new Option(language, language));
  for (const option of list.options) {
    option.text = new Intl.DisplayNames([option.value], { type: "language" }).of(option.value);
  }
  list.value = language;
}

function setLanguage(language) {
  drawLanguage(language);
  languageSet = fetch("/language", { method: "POST", body: new URLSearchParams({ language }) }).catch(() => {});
}

function drawUnread(everyone) {
  for (const [id, received] of Object.entries(everyone)) {
    read[id] = id === current ? received : Math.min(read[id] ?? 0, received);
    const mark = personButton(id).querySelector(".unread");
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

function drawSamples(samples) {
  drawChoices("samples", samples, (one) => choice(() => post("/fire", one), `Send ${one.kind}: ${one.name}`));
}

function drawChat(chat) {
  const busy = chat.typing || chat.draft;
  setStatus(busy ? "typing…" : "bot", busy ? "typing" : "");
  drawMessages($("messages"), chat.messages, act);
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
  return element("button", { type: "button", dir: "auto", onclick }, ...content);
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
  const focused = document.activeElement.closest("#steps details")?.id;
  $("steps").innerHTML = html; // rendered and escaped by the server
  for (const details of $("steps").querySelectorAll("details")) details.open = toggled.get(details.id) ?? details.open;
  if (focused) $(focused)?.querySelector("summary").focus({ preventScroll: true });
}

function setStatus(text, className) {
  Object.assign($("status"), { textContent: text, className });
}

function toast(text) {
  Object.assign($("toast"), { textContent: text, hidden: false });
  clearTimeout(toastTimer);
  toastTimer = setTimeout(() => ($("toast").hidden = true), TOAST_MILLISECONDS);
}

// Returns the answer, or nothing if it failed.
async function post(path, fields = {}) {
  try {
    await languageSet;
    const response = await fetch(path, { method: "POST", body: new URLSearchParams(fields) });
    if (!response.ok) return toast(await response.text());
    const answer = await response.json();
    if (answer.toast) toast(answer.toast);
    return answer;
  } catch {
    toast("Not sent: nodbot is not running.");
  }
}

function act(action, fields) {
  moveOnToText();
  return post(`/people/${current}/${action}`, fields);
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
$("start").onclick = () => send("/start");
$("people").onclick = ({ target }) => {
  const button = target.closest(".person");
  if (!button) return;
  chatAs(button.dataset.id);
  moveOnToText();
};
$("language").onchange = ({ target }) => setLanguage((localStorage.language = target.value));
$("console").onclick = async () => {
  const tab = window.open(); // now, while the browser still counts it as the visitor's own click
  const answer = await post("/console");
  if (answer) (tab ?? window).location = answer.url;
  else tab?.close();
};
const switches = [...document.querySelectorAll(".switch")];
for (const button of switches) {
  button.onclick = () => {
    document.body.classList.toggle("inspecting");
    switches.find((other) => other !== button).focus();
  };
}

setLanguage(localStorage.language ?? navigator.language.split("-")[0].toLowerCase());
chatAs(sessionStorage.person);
