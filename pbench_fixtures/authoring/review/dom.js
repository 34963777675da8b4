// Text from the draft only ever becomes text nodes and the values of fields.
export const $ = (selector, root = document) => root.querySelector(selector);

export function make(tag, properties = {}, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children);
  return element;
}

export const link = (text, onclick) => make("button", { className: "link", onclick }, text);
// A link that changes something. See presses.js.
export const actionLink = (text, onclick) => make("button", { className: "link once", onclick }, text);
export const counted = (number, one, many = `${one}s`) => `${number} ${number === 1 ? one : many}`;

export function say(selector, text) {
  Object.assign($(selector), { textContent: text, hidden: !text });
}
