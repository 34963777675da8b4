// One press does one thing. A button of the class "once" changes the page, so the second half of a
// double click, or a key that is held, would reach whatever has moved into its place.
const PAUSE_MS = 500;

let timer = null;

// Touch screens and keyboards do not count presses, so these buttons also rest for a moment.
export function pausePresses() {
  const mark = (value) => document.querySelectorAll(".once").forEach((button) => (button.ariaDisabled = value));
  clearTimeout(timer);
  mark("true");
  timer = setTimeout(() => mark((timer = null)), PAUSE_MS);
}

function swallow(event) {
  event.preventDefault();
  event.stopPropagation();
}

addEventListener("click", (event) => {
  if (!event.target.closest(".once")) return;
  if (timer || event.detail > 1) swallow(event);
  // Once the button's own handler has drawn what follows.
  else addEventListener("click", pausePresses, { once: true });
}, true);

addEventListener("keydown", (event) => {
  if (event.repeat && ["Enter", " "].includes(event.key) && event.target.matches("button:not(#zoom-in, #zoom-out)")) swallow(event);
}, true);
