// Keeps a keyboard's place. A finger or a mouse has none, and on a phone the text field would bring up the keys.

const text = document.getElementById("text");

function focusedByKeyboard() {
  return document.querySelector(":focus-visible");
}

// For a button whose result comes in the chat, where the newest buttons are just before the text field.
export function moveOnToText() {
  if (focusedByKeyboard()) text.focus();
}

// If drawing removes or hides what had the focus, the text field gets it.
export function keepingFocus(draw) {
  const before = focusedByKeyboard();
  draw();
  if (before && !before.checkVisibility()) text.focus();
}
