// Zoom for small print. The frame scrolls, so arrow keys, wheels and fingers move the picture by themselves.
import { $, make } from "./dom.js";

const STEP = 1.5;
const MOST_SCALE = 8;
const CLICK_SLACK = 4; // Pixels that a mouse may move in a click.

const frame = $("#frame");
const dialog = $("#enlarged");
let full = null; // The address of the picture with all its pixels, and its loading once it has begun.
let drag = null;
let pinch = 0;

export const isEnlarged = () => dialog.open;
const isZoomed = () => frame.classList.contains("zoomed");

export function resetZoom(address) {
  full = { address };
  dialog.close();
  fit();
}

function fit() {
  frame.classList.remove("zoomed");
  $("#picture").style.width = "";
  $("#scale").value = "";
}

// The page first shows a smaller picture, which loads faster. Resolves to whether it is still open.
async function loadFull() {
  const wanted = full;
  const picture = $("#picture");
  wanted.loading ??= (async () => {
    $("#scale").value = "Loading…";
    await make("img", { src: wanted.address }).decode();
    picture.src = wanted.address;
    await picture.decode();
  })();
  try {
    await wanted.loading;
  } catch {
    wanted.loading = null;
    if (wanted === full) $("#scale").value = "Not loaded. Try again.";
    return false;
  }
  return wanted === full;
}

// `rescale` turns the present scale into the new one. The spot at `point` stays where it is.
async function zoom(rescale, point) {
  if (!(await loadFull())) return;
  const picture = $("#picture");
  const { naturalWidth, naturalHeight } = picture;
  const outer = frame.getBoundingClientRect();
  const box = picture.getBoundingClientRect();
  const { clientX, clientY } = point ?? { clientX: outer.x + outer.width / 2, clientY: outer.y + outer.height / 2 };
  const scaleIn = ({ width, height }) => Math.min(width / naturalWidth, height / naturalHeight);
  const old = scaleIn(box);
  const fitting = scaleIn(outer);
  const least = Math.min(fitting, 1); // A small picture is stretched to fit.
  const scale = Math.max(least, Math.min(rescale(old), Math.max(MOST_SCALE, fitting * STEP)));
  if (scale === fitting) return fit();
  // In the picture's own pixels, from its centre.
  const x = (clientX - box.x - box.width / 2) / old;
  const y = (clientY - box.y - box.height / 2) / old;
  frame.classList.add("zoomed");
  picture.style.width = `${naturalWidth * scale}px`;
  const now = picture.getBoundingClientRect();
  frame.scrollBy(now.x + now.width / 2 + x * scale - clientX, now.y + now.height / 2 + y * scale - clientY);
  $("#scale").value = `${Math.round(scale * 100)}%`;
}

const zoomBy = (factor, point) => zoom((scale) => scale * factor, point);
const KEYS = { "+": () => zoomBy(STEP), "=": () => zoomBy(STEP), "-": () => zoomBy(1 / STEP), 0: fit, 1: () => zoom(() => 1) };

$("#zoom-in").onclick = KEYS["+"];
$("#zoom-out").onclick = KEYS["-"];
$("#zoom-fit").onclick = KEYS[0];
$("#zoom-full").onclick = KEYS[1];
$("#viewer").addEventListener("keydown", (event) => {
  if (event.ctrlKey || event.metaKey || event.altKey || !Object.hasOwn(KEYS, event.key)) return;
  event.preventDefault();
  KEYS[event.key]();
});

// A pinch on a touchpad arrives as Ctrl and the wheel.
frame.addEventListener("wheel", (event) => {
  if (!event.ctrlKey && !event.metaKey) return;
  event.preventDefault();
  zoomBy(STEP ** Math.max(-1, Math.min(1, -event.deltaY / 50)), event);
}, { passive: false });

frame.onpointerdown = (event) => {
  const isOnScrollbar = event.target === frame && (event.offsetX > frame.clientWidth || event.offsetY > frame.clientHeight);
  drag = event.pointerType === "touch" || event.button || isOnScrollbar ? null : { start: event, left: frame.scrollLeft, top: frame.scrollTop };
  if (drag) frame.setPointerCapture(event.pointerId);
};
frame.onpointermove = (event) => {
  if (!drag || !event.buttons) return;
  const [x, y] = [event.clientX - drag.start.clientX, event.clientY - drag.start.clientY];
  drag.moved ||= Math.hypot(x, y) > CLICK_SLACK;
  frame.scrollTo(drag.left - x, drag.top - y);
};
frame.onclick = (event) => {
  if (!drag?.moved && !isZoomed()) zoom((scale) => Math.max(1, scale * 2), event);
};

function followFingers(event) {
  const [one, other] = event.touches;
  const before = event.type === "touchmove" ? pinch : 0;
  pinch = other ? Math.hypot(one.clientX - other.clientX, one.clientY - other.clientY) : 0;
  if (!pinch) return;
  if (event.cancelable) event.preventDefault();
  if (before) zoomBy(pinch / before, { clientX: (one.clientX + other.clientX) / 2, clientY: (one.clientY + other.clientY) / 2 });
}
for (const type of ["touchstart", "touchmove"]) frame.addEventListener(type, followFingers, { passive: false });

$("#enlarge").onclick = () => {
  if (dialog.open) return dialog.close();
  fit();
  dialog.append($("#viewer"));
  dialog.showModal();
  $("#enlarge").textContent = "Close";
  frame.focus();
};
dialog.onclose = () => {
  $("#entry figure").prepend($("#viewer"));
  fit();
  $("#enlarge").textContent = "Fill the window";
  $("#enlarge").focus();
};
