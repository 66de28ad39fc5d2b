// Makes part of the page equal to its newer version by changing as little as
// it can, so that focus, selection, scrolling and typed text all stay.

const idOf = (node) => node.getAttribute?.("id");

function copyAttributes(old, next) {
  if (old.hasAttribute("data-held") && next.hasAttribute("data-held")) {
    if (old.value === next.value) delete old.dataset.latest;
    else old.dataset.latest = next.value;
    return;
  }
  for (const name of old.getAttributeNames()) {
    if (!next.hasAttribute(name) && name !== "open") old.removeAttribute(name);
  }
  for (const { name, value } of next.attributes) {
    if (old.getAttribute(name) !== value) old.setAttribute(name, value);
  }
}

function patch(old, next, known) {
  if (old.nodeType !== Node.ELEMENT_NODE) {
    if (old.nodeValue !== next.nodeValue) old.nodeValue = next.nodeValue;
    return;
  }
  copyAttributes(old, next);
  const spare = [...old.childNodes].filter((child) => !idOf(child));
  const pairs = [...next.childNodes].map((child) => {
    const id = idOf(child);
    const at = id ? -1 : spare.findIndex((other) => other.nodeName === child.nodeName);
    const match = at < 0 ? known.get(id) : spare.splice(at, 1)[0];
    known.delete(id);
    return [match?.nodeName === child.nodeName ? match : document.importNode(child), child];
  });
  // Removing first spares the nodes that stay from being moved, which would blur them.
  const kept = new Set(pairs.map(([match]) => match));
  for (const child of [...old.childNodes]) if (!kept.has(child)) child.remove();
  pairs.forEach(([match, child], i) => {
    if (old.childNodes[i] !== match) old.insertBefore(match, old.childNodes[i] ?? null);
    patch(match, child, known);
  });
}

function flash(element) {
  if (matchMedia("(prefers-reduced-motion: reduce)").matches) return;
  const colour = getComputedStyle(element).getPropertyValue("--hue");
  element.animate({ boxShadow: [`0 0 0 3px ${colour}`, "0 0 0 3px transparent"] }, { duration: 1400, easing: "ease-in" });
}

// placesOf says of each form where its buttons are, and what they do.
function placesOf(root) {
  const place = (button) => {
    const { left, top } = button.getBoundingClientRect();
    return [left, top, button.value];
  };
  return new Map([...root.querySelectorAll("form[method=post]")].map((form) => [form, [...form.querySelectorAll("button")].map(place).join()]));
}

// A decision that has just slid under the pointer must not take a click meant for another.
function settle(form) {
  form.animate({ pointerEvents: ["none", "none"], opacity: [0.4, 1] }, 600);
}

// morph returns what was typed into fields that no longer exist.
export function morph(old, next) {
  const focused = document.activeElement;
  // What is being sent is no draft: the update may be its own result, come ahead of the answer.
  const drafts = [...old.querySelectorAll("textarea")].filter((field) => field.value.trim() && !field.form?.sending);
  const statuses = [...old.querySelectorAll(".card, .node")].map((task) => [task, task.dataset.status]);
  const places = placesOf(old);
  patch(old, next, new Map([...old.querySelectorAll("[id]")].map((element) => [idOf(element), element])));
  if (focused?.isConnected && focused !== document.activeElement) focused.focus({ preventScroll: true });
  for (const [task, status] of statuses) if (task.isConnected && task.dataset.status !== status) flash(task);
  for (const [form, place] of placesOf(old)) if (places.get(form) !== place) settle(form);
  return drafts.filter((field) => !field.isConnected).map((field) => field.value);
}
